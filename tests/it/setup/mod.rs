//! `init`, `import` and `doctor`.

mod doctor;
mod import;
mod init;
