//! End-to-end tests: the built binary with real git and real pi. Only the model is scripted.
//!
//! `TEST_PI`, `TEST_NODE` and `TEST_GIT` name another pi, Node or git program to run the suite with.
#![cfg(unix)]

mod harness;

mod ahead;
mod branch;
mod credentials;
mod desktops;
mod disputes;
mod doctor;
mod exclusions;
mod faults;
mod forges;
mod formats;
mod gate;
mod git_states;
mod install;
mod large;
mod lookups;
mod managers;
mod mechanical;
mod merges;
mod packaging;
mod pi_failures;
mod privacy;
mod providers;
mod reference;
mod reports;
mod repositories;
mod rounds;
mod rules;
mod samples;
mod scripted_model;
mod stored;
mod targets;
mod trail;
