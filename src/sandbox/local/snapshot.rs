//! The project as `setup` left it: what every copy starts from.
//!
//! Like a copy, it is a folder that holds `app`, `home` and `tmp`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::confinement::Confinement;
use super::{host, overlay};
use crate::data::config::Config;
use crate::sandbox::project::{self, APP, Contents, package_folders};
use crate::sandbox::relocate;
use crate::sandbox::tree::{self, Entry, Listing, Mirror};

/// The project, copied but not yet set up.
pub struct Draft {
    pub folder: PathBuf,
    /// Folders that were not copied, each with the original that shows through it.
    pub overlaid: Vec<(PathBuf, PathBuf)>,
    pub mirror: Mirror,
    overlays: Overlays,
    /// The files that came from the project.
    pub sources: Arc<Listing>,
}

pub struct Snapshot {
    pub folder: PathBuf,
    /// What is copied.
    pub listing: Arc<Listing>,
    /// What is overlaid instead.
    pub layers: Vec<Layer>,
    /// The copied folders of installed packages.
    pub packages: Vec<PathBuf>,
}

pub struct Layer {
    pub path: PathBuf,
    pub lower: Vec<PathBuf>,
}

/// Which folders may be overlaid.
struct Overlays {
    supported: bool,
    /// The static server runs outside the sandbox, where overlays do not show.
    served: Option<PathBuf>,
}

impl Overlays {
    fn allow(&self, path: &Path) -> bool {
        self.supported && !self.served.as_ref().is_some_and(|it| it.starts_with(path) || path.starts_with(it))
    }
}

impl Draft {
    pub fn take(config: &Config, confinement: &Confinement, scratch: &Path) -> Result<Draft> {
        let wanted = config.app.setup.is_some() || !config.app.include.is_empty();
        let overlays = Overlays {
            supported: wanted && confinement.bubblewrap().is_some_and(|it| overlay::is_supported(it.trial(), scratch)),
            served: config.app.static_folder.as_ref().map(|folder| project::locate(config, folder)).transpose()?,
        };
        let mut contents = Contents::list(config, &|path| overlays.allow(path))?;
        let overlaid = contents.packages.iter().filter(|(path, _)| overlays.allow(path)).cloned().collect();
        contents.listing.extend(["home", "tmp"].map(|name| (name.into(), Entry::Folder)));
        furnish_home(&mut contents.listing, scratch)?;
        let folder = scratch.join("snapshot");
        let mirror = contents.write(config, &folder, confinement.inside(&folder))?;
        Ok(Draft { folder, overlaid, sources: mirror.listing().clone(), mirror, overlays })
    }

    /// Adds the file or folder at `source`, which must stay as it is for the rest of the run.
    pub fn add(&mut self, path: &Path, source: &Path) -> Result<()> {
        let target = self.folder.join(path);
        match Entry::at(source).context("a file is missing")? {
            Entry::Folder if self.suits_overlay(path, source) => {
                self.overlaid.push((path.to_owned(), source.to_owned()));
                Ok(fs::create_dir(target)?)
            }
            Entry::Folder => {
                let mut listing = Listing::new();
                for child in fs::read_dir(source)? {
                    let child = child?;
                    tree::scan(&mut listing, &child.path(), child.file_name().as_ref(), &|_, _| false)?;
                }
                Mirror::new(target, Arc::new(listing)).restore()
            }
            entry => Ok(entry.create(&target)?),
        }
    }

    /// Mends what was installed while the snapshot was at `from`.
    pub fn relocate(&self, from: &Path, to: &Path) -> Result<()> {
        if from == to {
            return Ok(());
        }
        let mut listing = Listing::new();
        tree::scan(&mut listing, &self.folder.join(APP), APP.as_ref(), &|_, _| false)?;
        for (path, entry) in &listing {
            if let Entry::Link(target) = entry
                && let Ok(below) = target.strip_prefix(from)
            {
                fs::remove_file(self.folder.join(path))?;
                Entry::Link(to.join(below)).create(&self.folder.join(path))?;
            }
        }
        let moves = [(from.to_owned(), to.to_owned())];
        package_folders(&listing).iter().try_for_each(|path| relocate::mend_files(&self.folder.join(path), &moves))
    }

    /// Installed packages are many files that seldom change, and so is whatever `setup` left in the home folder.
    fn suits_overlay(&self, path: &Path, source: &Path) -> bool {
        let is_installed =
            project::holds_packages(source) || (path.starts_with("home") && !self.sources.contains_key(path));
        is_installed && self.overlays.allow(path)
    }

    /// Lists the folder as it now is, without compiled caches. Commands have seen it at `inside`.
    pub fn finish(self, inside: &Path) -> Result<Snapshot> {
        let mut listing = Listing::from([("tmp".into(), Entry::Folder)]);
        let mut layers = Vec::new();
        for part in [APP, "home"] {
            self.list(Path::new(part), &mut listing, &mut layers)?;
        }
        relocate::mend_links(&mut listing, &inside.join(APP), &[]);
        Ok(Snapshot { packages: package_folders(&listing), listing: Arc::new(listing), layers, folder: self.folder })
    }

    fn list(&self, path: &Path, listing: &mut Listing, layers: &mut Vec<Layer>) -> Result<()> {
        let source = self.folder.join(path);
        let Some(entry) = Entry::at(&source) else { return Ok(()) };
        listing.insert(path.to_owned(), entry.clone());
        if entry != Entry::Folder {
            return Ok(());
        }
        let original = self.overlaid.iter().find(|(overlaid, _)| overlaid == path).map(|(_, original)| original);
        if original.is_some() || self.suits_overlay(path, &source) {
            let lower: Vec<PathBuf> = [&source].into_iter().chain(original).cloned().collect();
            hide_caches(path, &lower)?;
            layers.push(Layer { path: path.to_owned(), lower });
            return Ok(());
        }
        for child in fs::read_dir(&source)? {
            let child = path.join(child?.file_name());
            if !is_stale(&child) {
                self.list(&child, listing, layers)?;
            }
        }
        Ok(())
    }
}

/// Installed packages keep their bytecode: no edit touches them, and compiling them slows every start.
fn is_stale(path: &Path) -> bool {
    project::is_compiled_cache(path) && !path.iter().any(|name| name == "site-packages")
}

fn hide_caches(path: &Path, lower: &[PathBuf]) -> Result<()> {
    for child in lower.iter().flat_map(|layer| fs::read_dir(layer).into_iter().flatten().flatten()) {
        if project::is_compiled_cache(&path.join(child.file_name())) {
            overlay::hide(&lower[0].join(child.file_name()))?;
        }
    }
    Ok(())
}

/// The private home folder has links to the user's toolchains, and knows the user's registries.
fn furnish_home(listing: &mut Listing, scratch: &Path) -> Result<()> {
    for (path, place) in host::home_toolchains() {
        tree::insert(listing, Path::new("home").join(path), Entry::Link(place));
    }
    for (index, (path, text)) in host::registry_settings().into_iter().enumerate() {
        let file = scratch.join(format!("settings-{index}"));
        fs::write(&file, text)?;
        tree::insert(listing, Path::new("home").join(path), Entry::File(file));
    }
    Ok(())
}
