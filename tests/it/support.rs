//! Temporary projects, and the binary run on them.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

/// The variables that a test inherits. A developer's keys and collectors must not reach the binary.
const INHERITED: &[&str] = &["PATH", "HOME", "LANG", "USER", "PYENV_ROOT", "NVM_DIR", "PROOFLOOP_CHROMIUM"];

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A project in a temporary folder, with its own temp, data and cache folders beside it.
pub struct Project {
    scratch: tempfile::TempDir,
}

/// What the binary printed, and how it exited.
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Project {
        let project = Project { scratch: tempfile::tempdir().unwrap() };
        fs::create_dir(project.folder()).unwrap();
        fs::create_dir(project.beside("tmp")).unwrap();
        for (path, text) in files {
            project.write(path, text);
        }
        project
    }

    /// A copy of a folder of the repository, such as `cases/sites/shop`.
    pub fn copy_of(path: &str) -> Project {
        let project = Project::new(&[]);
        let status = Command::new("cp").arg("-R").arg(repository(path).join(".")).arg(project.folder()).status();
        assert!(status.unwrap().success());
        project
    }

    /// The name has a space and an accent, so that every test covers such paths.
    pub fn folder(&self) -> PathBuf {
        self.beside("my café")
    }

    /// A path outside the project that is removed with it.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.scratch.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.folder().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.folder().join(path)).unwrap()
    }

    /// Replaces text that occurs exactly once.
    pub fn replace(&self, path: &str, find: &str, replacement: &str) {
        let text = self.read(path);
        assert_eq!(text.matches(find).count(), 1, "{find} in {path}");
        self.write(path, text.replace(find, replacement));
    }

    pub fn git(&self, args: &[&str]) -> String {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
        let ran = Ran::from(Command::new("git").args(identity).args(args).current_dir(self.folder()).output().unwrap());
        assert_eq!(ran.code, 0, "git {args:?}: {}", ran.stderr);
        ran.stdout
    }

    /// Commits everything, making the repository if need be, and returns the commit.
    pub fn commit(&self, message: &str) -> String {
        self.git(&["init", "-q", "-b", "main"]);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self.git(&["rev-parse", "HEAD"]).trim().to_owned()
    }

    /// The binary, set to run in the project with a clean environment.
    pub fn command(&self, args: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_proofloop"));
        command.args(args).current_dir(self.folder()).env_clear();
        command.envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.env("TMPDIR", self.beside("tmp"));
        command.env("XDG_DATA_HOME", self.beside("data")).env("XDG_CACHE_HOME", self.beside("cache"));
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.run_with(args, &[])
    }

    pub fn run_with(&self, args: &[&str], env: &[(&str, &str)]) -> Ran {
        self.command(args).envs(env.iter().copied()).output().unwrap().into()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        Ran {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, code, "{}", self.tail());
        self
    }

    /// Asserts that stdout or stderr holds `words`.
    #[track_caller]
    pub fn says(self, words: &str) -> Ran {
        assert!(self.stdout.contains(words) || self.stderr.contains(words), "no {words:?} in\n{}", self.tail());
        self
    }

    /// Stdout of a run with `--json`.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in\n{}", self.tail()))
    }

    fn tail(&self) -> String {
        format!("stdout:\n{}\nstderr:\n{}", self.stdout.chars().take(3000).collect::<String>(), self.stderr)
    }
}
