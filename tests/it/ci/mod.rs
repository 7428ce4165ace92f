//! `proofloop ci`, against a local preview and stand-ins for GitHub and GitLab.

mod action;
mod adoption;
mod change;
mod events;
mod forge;
mod github;
mod gitlab;
mod previews;
mod pull_requests;
mod text;
