//! Confinement by bubblewrap: namespaces of its own for files, processes and the network.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::host::View;
use super::services::Services;
use crate::sandbox::collector;

/// Where every copy appears. With one path for all, what `setup` installed holds in each of them.
pub const INSIDE: &str = "/proofloop";
pub const EXECUTABLE: &str = "/proofloop/bin/proofloop";
pub const SERVICES: &str = "/proofloop/services";

pub struct Bubblewrap {
    program: PathBuf,
    executable: PathBuf,
    view: View,
}

impl Bubblewrap {
    /// Finds bubblewrap and tries it. The error says why it cannot be used and how to mend that.
    pub fn detect(executable: &Path, view: View) -> Result<Bubblewrap> {
        if !cfg!(target_os = "linux") {
            bail!("bubblewrap exists only for Linux");
        }
        let Ok(program) = which::which("bwrap") else {
            bail!("bubblewrap is not installed (on Debian and Ubuntu: sudo apt-get install bubblewrap)");
        };
        let bubblewrap = Bubblewrap { program, executable: executable.to_owned(), view };
        let tried = bubblewrap.trial().output().context("bubblewrap cannot be run")?;
        if tried.status.success() {
            return Ok(bubblewrap);
        }
        let restricted = fs::read_to_string("/proc/sys/kernel/apparmor_restrict_unprivileged_userns");
        let remedy = match restricted.as_deref().map(str::trim) {
            Ok("1") => "AppArmor restricts user namespaces here, so give bwrap a profile that allows them",
            _ => "it needs user namespaces, which containers often forbid",
        };
        bail!("bubblewrap is not permitted ({}); {remedy}", String::from_utf8_lossy(&tried.stderr).trim())
    }

    /// A command that succeeds if confinement works.
    pub fn trial(&self) -> Command {
        let mut command = self.isolated();
        command.args(["--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "/bin/sh", "-c", ":"]);
        command.stdin(Stdio::null()).env_clear();
        command
    }

    /// Runs this program with the copy in `folder`. With `services` it reaches those alone, and else the whole network.
    pub fn confine(
        &self,
        folder: &Path,
        services: Option<&Services>,
        mounts: &[(PathBuf, PathBuf)],
    ) -> Result<Command> {
        let mut command = self.isolated();
        command.args(["--proc", "/proc", "--dev", "/dev", "--bind"]).arg(folder.join("tmp")).arg("/tmp");
        let covered = self.mount_view(&mut command)?;
        for part in ["app", "home"] {
            command.arg("--bind").arg(folder.join(part)).arg(Path::new(INSIDE).join(part));
        }
        for (source, path) in mounts {
            command.arg("--bind").arg(source).arg(Path::new(INSIDE).join(path));
        }
        command.arg("--bind-try").arg(folder.join(collector::FOLDER)).arg(Path::new(INSIDE).join(collector::FOLDER));
        command.arg("--ro-bind").arg(&self.executable).arg(EXECUTABLE);
        if let Some(services) = services {
            admit(&mut command, services);
        } else {
            command.arg("--share-net");
        }
        for place in covered.into_iter().chain([Path::new("/")]) {
            command.arg("--remount-ro").arg(place);
        }
        command.args(["--chdir", "/", EXECUTABLE]);
        Ok(command)
    }

    fn isolated(&self) -> Command {
        let mut command = Command::new(&self.program);
        // As the first process, the supervisor cannot be signalled by the app, and takes the app with it when it ends.
        command.args(["--unshare-all", "--new-session", "--as-pid-1", "--cap-drop", "ALL"]);
        command
    }

    /// Mounts the machine's files, outer rules first. Returns the folders that were covered with empty ones.
    fn mount_view(&self, command: &mut Command) -> Result<Vec<&Path>> {
        for entry in fs::read_dir("/")? {
            let place = entry?.path();
            if self.view.hides(&place) || ["/proc", "/dev", "/tmp", INSIDE].map(Path::new).contains(&&*place) {
                continue;
            }
            match fs::read_link(&place) {
                Ok(target) => command.arg("--symlink").arg(target).arg(&place),
                Err(_) if fs::read_dir(&place).is_ok() => command.arg("--ro-bind-try").arg(&place).arg(&place),
                Err(_) => command,
            };
        }
        let mut covered = Vec::new();
        for place in self.view.hidden.union(&self.view.shown) {
            let Some(parent) = place.parent().filter(|parent| parent.parent().is_some()) else { continue };
            match (self.view.hides(parent), self.view.hides(place)) {
                (true, false) => command.arg("--ro-bind-try").arg(place).arg(place),
                (false, true) if place.is_dir() => {
                    covered.push(place.as_path());
                    command.arg("--tmpfs").arg(place)
                }
                (false, true) if place.exists() => command.args(["--ro-bind", "/dev/null"]).arg(place),
                _ => command,
            };
        }
        Ok(covered)
    }
}

fn admit(command: &mut Command, services: &Services) {
    command.arg("--ro-bind").arg(services.folder()).arg(SERVICES);
    if let Some(hosts) = services.hosts_file() {
        command.arg("--ro-bind").arg(hosts).arg("/etc/hosts");
    }
    if services.need_privileges() {
        // Bubblewrap gives power over the new network only to the namespace's root.
        command.args(["--uid", "0", "--gid", "0", "--cap-add", "CAP_NET_ADMIN", "--cap-add", "CAP_NET_BIND_SERVICE"]);
    }
}
