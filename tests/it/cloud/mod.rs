//! Runs in the cloud, through stand-ins for its services.
#![cfg(target_os = "linux")]

mod daytona;
mod endings;
mod runs;
