//! Confinement by Landlock, which Linux offers to any user, even where namespaces are forbidden.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::ptr::null;

use nix::errno::Errno;

use super::protocol::Grants;

const ASK_VERSION: u32 = 1;
const PATH_RULE: u32 = 1;
const PORT_RULE: u32 = 2;

const EXECUTE: u64 = 1 << 0;
const WRITE_FILE: u64 = 1 << 1;
const READ_FILE: u64 = 1 << 2;
const READ_FOLDER: u64 = 1 << 3;
/// The rights up to moving files between folders, without which no package manager works.
const RIGHTS_OF_VERSION_2: u64 = (1 << 14) - 1;
const TRUNCATE: u64 = 1 << 14;
const CONNECT_TCP: u64 = 1 << 1;
const SCOPE_SIGNALS: u64 = 1 << 1;

#[repr(C)]
struct Handled {
    files: u64,
    network: u64,
    scoped: u64,
}

#[repr(C, packed)]
struct PathRule {
    rights: u64,
    place: i32,
}

#[repr(C)]
struct PortRule {
    rights: u64,
    port: u64,
}

/// The kernel's version of Landlock, if it is one that apps can live with.
pub fn version() -> Option<i64> {
    // SAFETY: with this flag the call reads nothing.
    let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, null::<Handled>(), 0_usize, ASK_VERSION) };
    (version >= 2).then_some(version as i64)
}

/// Holds this thread and all that it starts to `grants`, for good.
pub fn restrict(grants: &Grants) -> io::Result<()> {
    let version = version().ok_or(Errno::ENOSYS)?;
    let since = |first: i64, rights: u64| if version >= first { rights } else { 0 };
    let handled = Handled {
        files: RIGHTS_OF_VERSION_2 | since(3, TRUNCATE),
        network: if grants.ports.is_some() { CONNECT_TCP } else { 0 },
        scoped: since(6, SCOPE_SIGNALS),
    };
    // SAFETY: the call reads `handled`, whose size it is told, and returns a descriptor that nobody else owns.
    let rules = unsafe {
        let made = libc::syscall(libc::SYS_landlock_create_ruleset, &handled, size_of::<Handled>(), 0_u32);
        OwnedFd::from_raw_fd(Errno::result(made)? as i32)
    };
    for place in &grants.read {
        allow_path(&rules, place, EXECUTE | READ_FILE | READ_FOLDER)?;
    }
    for place in &grants.write {
        allow_path(&rules, place, handled.files)?;
    }
    for port in grants.ports.iter().flatten() {
        add(&rules, PORT_RULE, &PortRule { rights: CONNECT_TCP, port: (*port).into() })?;
    }
    nix::sys::prctl::set_no_new_privs()?;
    // SAFETY: the call takes only numbers.
    Errno::result(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, rules.as_raw_fd(), 0_u32) })?;
    Ok(())
}

fn allow_path(rules: &OwnedFd, place: &Path, rights: u64) -> io::Result<()> {
    let Ok(opened) = File::options().read(true).custom_flags(libc::O_PATH).open(place) else { return Ok(()) };
    let rights = if place.is_dir() { rights } else { rights & (EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE) };
    add(rules, PATH_RULE, &PathRule { rights, place: opened.as_raw_fd() })
}

fn add<Rule>(rules: &OwnedFd, kind: u32, rule: &Rule) -> io::Result<()> {
    // SAFETY: each caller passes the structure that its kind of rule is read as.
    Errno::result(unsafe { libc::syscall(libc::SYS_landlock_add_rule, rules.as_raw_fd(), kind, rule, 0_u32) })?;
    Ok(())
}
