//! End-to-end tests: the built binary with real git and real pi. Only the model is scripted.
//!
//! `TEST_PI`, `TEST_NODE` and `TEST_GIT` name another pi, Node or git program to run the suite with.
#![cfg(unix)]

mod harness;

mod doctor;
mod gate;
mod install;
mod managers;
mod packaging;
mod scripted_model;
