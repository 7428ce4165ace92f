//! The machine behind a stand-in sandbox: namespaces of its own, with no network and none of the test's files.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

/// A file that exists in the sandbox once its network policy is in force.
pub const NETWORK_POLICY: &str = "/tmp/network-policy.json";

pub struct Machine {
    folder: tempfile::TempDir,
    toolbox: Child,
}

impl Machine {
    pub fn boot() -> Machine {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(folder.path().join("tmp/home")).unwrap();
        let listener = UnixListener::bind(folder.path().join("socket")).unwrap();
        let mut command = Command::new("bwrap");
        command.args(["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "--bind"]);
        command.arg(folder.path().join("tmp")).args(["/tmp", "--chdir", "/", "--die-with-parent"]);
        command.args(["python3", "-c", include_str!("toolbox.py")]);
        command.env_clear().env("PATH", "/usr/local/bin:/usr/bin:/bin").env("HOME", "/tmp/home");
        let toolbox = command.stdin(Stdio::piped()).stdout(OwnedFd::from(listener)).spawn().expect("bwrap runs");
        Machine { folder, toolbox }
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.path().join("socket")
    }

    pub fn apply_policy(&self, policy: &serde_json::Value) {
        std::fs::write(self.folder.path().join(&NETWORK_POLICY[1..]), policy.to_string()).unwrap();
    }
}

impl Drop for Machine {
    /// Waiting closes the toolbox's stdin. It then ends, and with it every process of the namespace.
    fn drop(&mut self) {
        self.toolbox.wait().ok();
    }
}
