//! `install.sh`, against releases in a folder.

use std::process::Command;

use crate::support::{Project, Ran, repository};

const TARGETS: &str = "x86_64-unknown-linux-musl aarch64-unknown-linux-musl x86_64-apple-darwin aarch64-apple-darwin";

pub struct Releases {
    pub project: Project,
}

impl Releases {
    /// One release, whose program only prints its version.
    pub fn of(version: &str) -> Releases {
        let releases =
            Releases { project: Project::new(&[("program", &format!("#!/bin/sh\necho proofloop {version}\n"))]) };
        releases.shell(&format!(
            "mkdir -p download/v{version} latest && ln -s ../download/v{version} latest/download && cd latest/download
            for target in {TARGETS}; do
              name=proofloop-v{version}-$target
              mkdir $name && cp ../../program $name/proofloop && tar -czf $name.tar.gz $name
            done
            shasum -a 256 *.tar.gz > SHA256SUMS"
        ));
        releases
    }

    pub fn address(&self) -> String {
        url::Url::from_file_path(self.project.folder()).unwrap().to_string()
    }

    pub fn spoil(&self) {
        self.shell("for archive in latest/download/*.tar.gz; do echo >> $archive; done");
    }

    fn shell(&self, script: &str) {
        Ran::from(Command::new("sh").args(["-ec", script]).current_dir(self.project.folder()).output().unwrap())
            .exits(0);
    }
}

#[test]
fn the_latest_release_is_installed_unless_it_fails_its_checksum() {
    let releases = Releases::of("7.0.0");
    let install = |folder: &str| {
        let mut sh = Command::new("sh");
        sh.arg(repository("install.sh")).env("PROOFLOOP_RELEASES", releases.address());
        Ran::from(sh.env("PROOFLOOP_INSTALL_DIR", releases.project.beside(folder)).output().unwrap())
    };

    install("my tools").exits(0).says("Installed proofloop 7.0.0").says("Add that folder to your PATH");
    releases.spoil();
    install("other").exits(1).says("does not match its checksum");
    assert!(!releases.project.beside("other").exists());
}
