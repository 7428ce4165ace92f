//! The signals, each on a small project.
