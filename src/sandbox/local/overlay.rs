//! Gives a copy a private, writable view of a large folder without copying it.
//!
//! Only recent versions of bubblewrap mount overlays, and those flush the whole disk at every unmount. So the mounts are
//! made here, in a namespace that bubblewrap then starts from.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use nix::sys::stat::{Mode, SFlag, mknod};

use crate::base::scratch::remove_all;

pub struct Overlay {
    /// What is seen, the topmost first.
    pub lower: Vec<PathBuf>,
    /// Where changes go.
    pub upper: PathBuf,
    /// A folder for the kernel's own use, which is made anew.
    pub work: PathBuf,
    pub target: PathBuf,
}

/// Whether `command` runs with an overlay of folders that are made in `scratch`.
pub fn is_supported(mut command: Command, scratch: &Path) -> bool {
    let [lower, upper, work] = ["lower", "upper", "work"].map(|name| scratch.join("overlay-trial").join(name));
    let overlay = Overlay { lower: vec![lower.clone()], target: lower.clone(), upper, work };
    fs::create_dir_all(&lower).is_ok()
        && hide(&lower.join("hidden")).is_ok()
        && mount_before(&mut command, &[overlay]).is_ok()
        && command.output().is_ok_and(|ran| ran.status.success())
}

/// Makes a layer hide what the layers below it have at this path.
pub fn hide(path: &Path) -> io::Result<()> {
    remove_all(path)?;
    Ok(mknod(path, SFlag::S_IFCHR, Mode::empty(), 0)?)
}

/// Makes `command` start with these mounts, which no other process sees.
pub fn mount_before(command: &mut Command, overlays: &[Overlay]) -> Result<()> {
    for overlay in overlays {
        remove_all(&overlay.work)?;
        fs::create_dir_all(&overlay.work)?;
        fs::create_dir_all(&overlay.upper)?;
    }
    if overlays.is_empty() { Ok(()) } else { system::mount_before(command, overlays) }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn mount_before(_: &mut super::Command, _: &[super::Overlay]) -> anyhow::Result<()> {
        anyhow::bail!("overlays exist only on Linux")
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::ffi::{CStr, CString};
    use std::io;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::Command;
    use std::ptr::null;

    use nix::errno::Errno;
    use nix::fcntl::{OFlag, open};
    use nix::sys::stat::Mode;
    use nix::unistd::{getegid, geteuid, write};

    use super::Overlay;

    pub fn mount_before(command: &mut Command, overlays: &[Overlay]) -> anyhow::Result<()> {
        let prepare = |overlay: &Overlay| Ok((CString::new(overlay.target.as_os_str().as_bytes())?, options(overlay)?));
        let mounts: Vec<(CString, CString)> = overlays.iter().map(prepare).collect::<anyhow::Result<_>>()?;
        let [user, group] = [geteuid().as_raw(), getegid().as_raw()].map(|id| format!("{id} {id} 1"));
        // SAFETY: between fork and exec this only makes system calls, on strings that were built beforehand.
        unsafe {
            command.pre_exec(move || {
                // Root needs no user namespace, and in one could not change files that others own.
                if libc::unshare(libc::CLONE_NEWNS) != 0 {
                    Errno::result(libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNS))?;
                    write_to(c"/proc/self/setgroups", "deny")?;
                    write_to(c"/proc/self/uid_map", &user)?;
                    write_to(c"/proc/self/gid_map", &group)?;
                }
                Errno::result(libc::mount(null(), c"/".as_ptr(), null(), libc::MS_REC | libc::MS_SLAVE, null()))?;
                let kind = c"overlay".as_ptr();
                for (target, options) in &mounts {
                    Errno::result(libc::mount(kind, target.as_ptr(), kind, 0, options.as_ptr().cast()))?;
                }
                Ok(())
            });
        }
        Ok(())
    }

    fn options(overlay: &Overlay) -> anyhow::Result<CString> {
        let escape = |path: &Path| path.to_string_lossy().replace('\\', r"\\").replace(',', r"\,").replace(':', r"\:");
        let lower: Vec<String> = overlay.lower.iter().map(|path| escape(path)).collect();
        let (lower, upper, work) = (lower.join(":"), escape(&overlay.upper), escape(&overlay.work));
        Ok(CString::new(format!("lowerdir={lower},upperdir={upper},workdir={work},userxattr,volatile"))?)
    }

    fn write_to(path: &CStr, text: &str) -> io::Result<()> {
        write(open(path, OFlag::O_WRONLY | OFlag::O_CLOEXEC, Mode::empty())?, text.as_bytes())?;
        Ok(())
    }
}
