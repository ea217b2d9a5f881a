//! The lowest layer: errors, text, files and processes. It knows nothing of reviews.

pub mod agent;
pub mod ancestors;
pub mod dirs;
pub mod error;
pub mod files;
mod id_types;
pub mod ids;
pub mod interrupt;
pub mod paths;
pub mod process;
pub mod text;
