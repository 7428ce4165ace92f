//! Comments and statuses on GitHub and GitLab.
