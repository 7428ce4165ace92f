//! The project as `setup` left it: what every copy starts from.
//!
//! Like a copy, it is a folder that holds `app`, `home` and `tmp`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::confinement::Confinement;
use super::{host, overlay};
use crate::config::Config;
use crate::sandbox::project::{self, APP, Contents};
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
    sources: Arc<Listing>,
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
        let Contents { mut listing, packages } = Contents::list(config, &|path| overlays.allow(path))?;
        listing.extend(["home", "tmp"].map(|name| (name.into(), Entry::Folder)));
        for (path, place) in host::home_toolchains() {
            tree::insert(&mut listing, Path::new("home").join(path), Entry::Link(place));
        }
        let (folder, sources) = (scratch.join("snapshot"), Arc::new(listing));
        let mut mirror = Mirror::new(folder.clone(), sources.clone());
        mirror.restore()?;
        project::withhold_own_keys(config, &folder)?;

        let inside = confinement.inside(&folder);
        let included = packages.iter().map(|(path, source)| (source.clone(), inside.join(path)));
        let moves: Vec<_> = included.chain([(config.root(), inside.join(APP))]).collect();
        for path in packages.iter().map(|(path, _)| path.clone()).chain(package_folders(&sources)) {
            relocate::mend_files(&folder.join(path), &moves)?;
        }
        mirror.accept_changes();
        let overlaid = packages.into_iter().filter(|(path, _)| overlays.allow(path)).collect();
        Ok(Draft { folder, overlaid, mirror, overlays, sources })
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
        let is_bulky =
            || project::holds_packages(&source) || (path.starts_with("home") && !self.sources.contains_key(path));
        if original.is_some() || (self.overlays.allow(path) && is_bulky()) {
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

fn package_folders(listing: &Listing) -> Vec<PathBuf> {
    let marks = listing.keys().filter(|path| path.ends_with("pyvenv.cfg") || path.ends_with("node_modules/.bin"));
    marks.filter_map(|mark| mark.parent()).map(Path::to_owned).collect()
}
