//! Flags and exit codes.

mod ci;
mod doctor;
mod explore;
mod import;
mod init;
mod memory;
mod merge;
mod review;
mod show;

pub fn main() -> std::process::ExitCode {
    unimplemented!()
}
