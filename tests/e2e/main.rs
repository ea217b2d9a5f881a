//! End-to-end tests: the built binary with real git and real pi. Only the model is scripted.
//!
//! `TEST_PI` and `TEST_GIT` name another pi or git program to run the suite with.
#![cfg(unix)]

mod harness;

mod scripted_model;
