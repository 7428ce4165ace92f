//! The strongest confinement that this system offers.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow};

use super::bubblewrap::{self, Bubblewrap};
use super::host::View;
use super::seatbelt::Seatbelt;
use super::services::Services;
use crate::base::error::usage;
use crate::data::config::Config;
use crate::sandbox::supervisor::landlock;
use crate::sandbox::supervisor::protocol::Grants;

/// Names the most confinement to use, for an app that cannot run under more.
const CEILING: &str = "PROOFLOOP_ISOLATION";
const DEVICES: &[&str] = &["/dev/full", "/dev/null", "/dev/ptmx", "/dev/pts", "/dev/shm", "/dev/zero"];

pub struct Confinement {
    executable: PathBuf,
    means: Means,
    /// Why the confinement is not the full one.
    pub shortfall: Option<String>,
}

enum Means {
    Bubblewrap(Bubblewrap),
    Landlock { readable: Vec<PathBuf>, limits_ports: bool },
    Seatbelt(Seatbelt),
    Processes,
}

impl Confinement {
    pub fn detect(config: &Config) -> Result<Confinement> {
        let executable = std::env::current_exe().context("cannot find proofloop's own program")?;
        let ceiling = std::env::var(CEILING).unwrap_or_default();
        let view = View::new(config);
        let bubblewrap = match ceiling.as_str() {
            "" | "bubblewrap" => Bubblewrap::detect(&executable, view.clone()),
            "landlock" | "process" => Err(anyhow!("{CEILING} is set to {ceiling}")),
            _ => return Err(usage!("{CEILING} must be bubblewrap, landlock or process, not {ceiling:?}")),
        };
        let shortfall = bubblewrap.as_ref().err().map(|reason| format!("{reason:#}"));
        let means = match bubblewrap {
            Ok(bubblewrap) => Means::Bubblewrap(bubblewrap),
            _ if ceiling == "process" => Means::Processes,
            _ if landlock::limits_files() => {
                let readable = view.visible_parts().into_iter().chain([executable.clone()]).collect();
                Means::Landlock { readable, limits_ports: landlock::limits_ports() }
            }
            _ => Seatbelt::detect(&executable, view).map_or(Means::Processes, Means::Seatbelt),
        };
        Ok(Confinement { executable, means, shortfall })
    }

    pub fn bubblewrap(&self) -> Option<&Bubblewrap> {
        if let Means::Bubblewrap(bubblewrap) = &self.means { Some(bubblewrap) } else { None }
    }

    /// One word for what was achieved, and then what that means.
    pub fn describe(&self) -> &'static str {
        match &self.means {
            Means::Bubblewrap(_) => "bubblewrap: own files, processes and network",
            Means::Landlock { limits_ports: true, .. } => {
                "landlock: own files; the network is limited only by TCP port"
            }
            Means::Landlock { .. } => "landlock: own files; the network is not confined",
            Means::Seatbelt(_) => "seatbelt: own files; the network is limited only by TCP port",
            Means::Processes => "process: own copy and environment; files and network are not confined",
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

    /// Runs this program confined to the copy in `folder` and, if they are given, to `services` or their `ports`.
    pub fn confine(
        &self,
        folder: &Path,
        services: Option<&Services>,
        ports: Option<&[u16]>,
        mounts: &[(PathBuf, PathBuf)],
    ) -> Result<Command> {
        match &self.means {
            Means::Bubblewrap(bubblewrap) => bubblewrap.confine(folder, services, mounts),
            Means::Seatbelt(seatbelt) => Ok(seatbelt.confine(folder, ports)),
            Means::Landlock { .. } | Means::Processes => Ok(Command::new(&self.executable)),
        }
    }

    /// What a supervisor must limit itself to, where nothing outside it can do that.
    pub fn grants(&self, folder: &Path, ports: Option<Vec<u16>>) -> Option<Grants> {
        let Means::Landlock { readable, limits_ports } = &self.means else { return None };
        let write = DEVICES.iter().map(PathBuf::from).chain([folder.to_owned()]).collect();
        Some(Grants { read: readable.clone(), write, ports: ports.filter(|_| *limits_ports) })
    }
}
