//! `proofloop ci`, against a local preview and stand-ins for GitHub and GitLab.

mod action;
mod adoption;
mod base_tests;
mod change;
mod events;
mod forge;
mod github;
mod gitlab;
mod install;
mod previews;
mod pull_requests;
mod text;
