//! The strongest confinement that this system offers.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::bubblewrap::{self, Bubblewrap};
use super::host::View;
use super::services::Services;
use crate::config::Config;

pub struct Confinement {
    executable: PathBuf,
    means: Means,
}

enum Means {
    Bubblewrap(Bubblewrap),
    /// Process groups and a clean environment, with the reason why there is no more.
    Processes(String),
}

impl Confinement {
    pub fn detect(config: &Config) -> Result<Confinement> {
        let executable = std::env::current_exe().context("cannot find proofloop's own program")?;
        let means = match Bubblewrap::detect(&executable, View::new(config)) {
            Ok(bubblewrap) => Means::Bubblewrap(bubblewrap),
            Err(reason) => Means::Processes(format!("{reason:#}")),
        };
        Ok(Confinement { executable, means })
    }

    pub fn bubblewrap(&self) -> Option<&Bubblewrap> {
        match &self.means {
            Means::Bubblewrap(bubblewrap) => Some(bubblewrap),
            Means::Processes(_) => None,
        }
    }

    /// Why the confinement is not the full one.
    pub fn shortfall(&self) -> Option<&str> {
        match &self.means {
            Means::Bubblewrap(_) => None,
            Means::Processes(reason) => Some(reason),
        }
    }

    /// One word for what was achieved, and then what that means.
    pub fn describe(&self) -> &'static str {
        match &self.means {
            Means::Bubblewrap(_) => "bubblewrap: own files, processes and network",
            Means::Processes(_) => "process: own copy and environment, but files and network are not confined",
        }
    }

    /// Where commands see the copy that is in `folder`.
    pub fn inside<'a>(&self, folder: &'a Path) -> &'a Path {
        if self.bubblewrap().is_some() { Path::new(bubblewrap::INSIDE) } else { folder }
    }

    /// Where commands see the copy's temp folder.
    pub fn temp_folder(&self, folder: &Path) -> PathBuf {
        if self.bubblewrap().is_some() { "/tmp".into() } else { folder.join("tmp") }
    }

    /// Where commands see this program.
    pub fn executable(&self) -> &Path {
        if self.bubblewrap().is_some() { Path::new(bubblewrap::EXECUTABLE) } else { &self.executable }
    }

    /// Runs this program confined to the copy in `folder` and, if they are given, to `services`.
    pub fn confine(&self, folder: &Path, services: Option<&Services>) -> Result<Command> {
        match &self.means {
            Means::Bubblewrap(bubblewrap) => bubblewrap.confine(folder, services),
            Means::Processes(_) => Ok(Command::new(&self.executable)),
        }
    }
}
