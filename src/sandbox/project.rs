//! What of a project goes into a sandbox.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::relocate;
use super::tree::{self, Entry, Listing, Mirror, normalize};
use crate::base::error::usage;
use crate::base::{dotenv, input};
use crate::data::config::Config;
use crate::data::patch::Overwrite;

/// The folder of a copy that stands for the project's root.
pub const APP: &str = "app";

/// Where tools keep code that they compiled from the app's source. It could be served in place of an edit.
pub const COMPILED_CACHES: &[&str] = &[
    "__pycache__",
    ".angular/cache",
    ".next/cache",
    ".next/dev",
    ".nx/cache",
    ".parcel-cache",
    ".sass-cache",
    ".turbo",
    "node_modules/.cache",
    "node_modules/.vite",
    "tmp/cache/assets",
    "tmp/cache/bootsnap",
    "var/cache/dev",
    "var/cache/prod",
];

/// The files to copy, by their paths in a copy.
pub struct Contents {
    pub listing: Listing,
    /// Included folders of installed packages, with where each really is. Of those that are to be overlaid, the listing
    /// holds only what must differ from the original.
    pub packages: Vec<(PathBuf, PathBuf)>,
}

/// The project's folder in a copy.
pub fn folder(config: &Config) -> Result<PathBuf> {
    let root = config.root();
    let folder = config.folder.canonicalize().unwrap_or_else(|_| config.folder.clone());
    let below = folder.strip_prefix(&root).map_err(|_| usage!("app.root must be the project's folder or above it"))?;
    Ok(Path::new(APP).join(below).components().collect())
}

/// Where a path that is relative to the project's folder lies in a copy.
pub fn locate(config: &Config, path: &Path) -> Result<PathBuf> {
    let located = match path.strip_prefix(config.root()) {
        Ok(below) => Path::new(APP).join(below),
        Err(_) => folder(config)?.join(path),
    };
    normalize(&located)
        .filter(|located| located.starts_with(APP))
        .ok_or_else(|| usage!("{} is outside the folder that is copied; widen app.root", path.display()))
}

/// Each overwrite's place in a copy, and its bytes.
pub fn locate_all(config: &Config, overwrites: &[Overwrite]) -> Result<Vec<(PathBuf, Option<Vec<u8>>)>> {
    overwrites.iter().map(|it| Ok((locate(config, it.path.as_ref())?, it.bytes.clone()))).collect()
}

impl Contents {
    pub fn list(config: &Config, is_overlaid: &dyn Fn(&Path) -> bool) -> Result<Contents> {
        let root = config.root();
        let mut contents = Contents { listing: Listing::new(), packages: Vec::new() };
        tree::insert(&mut contents.listing, folder(config)?, Entry::Folder);
        for file in crate::source::list_files(config)? {
            let path = Path::new(APP).join(file.strip_prefix(&root)?);
            if let Some(entry) = Entry::at(&file).filter(|_| !path.ancestors().any(is_bytecode)) {
                tree::insert(&mut contents.listing, path, entry);
            }
        }
        contents.add_empty_folders(config);
        for included in &config.app.include {
            contents.include(config, &locate(config, included)?, is_overlaid)?;
        }
        relocate::mend_links(&mut contents.listing, &config.in_working_tree(&root), &contents.packages);
        Ok(contents)
    }

    /// Copies the files to `folder`, which commands will see at `inside`.
    pub fn write(self, config: &Config, folder: &Path, inside: &Path) -> Result<Mirror> {
        let included = self.packages.iter().map(|(path, source)| (source.clone(), inside.join(path)));
        let moves: Vec<_> = included.chain([(config.in_working_tree(&config.root()), inside.join(APP))]).collect();
        let packages: BTreeSet<_> =
            self.packages.into_iter().map(|(path, _)| path).chain(package_folders(&self.listing)).collect();
        let mut mirror = Mirror::new(folder.to_owned(), Arc::new(self.listing));
        mirror.restore()?;
        for (path, entry) in mirror.listing().iter() {
            if dotenv::is_named_like_one(path) && matches!(entry, Entry::File(_)) {
                withhold_own_keys(config, &folder.join(path))?;
            }
        }
        for path in packages {
            relocate::mend_files(&folder.join(path), &moves)?;
        }
        mirror.accept_changes();
        Ok(mirror)
    }

    /// Git knows nothing of an empty `uploads`, but the app may count on it.
    fn add_empty_folders(&mut self, config: &Config) {
        let root = config.root();
        let folders = self.listing.iter().filter(|(_, entry)| **entry == Entry::Folder);
        let empty: Vec<PathBuf> = folders
            .flat_map(|(path, _)| fs::read_dir(original(&root, path)).into_iter().flatten().flatten())
            .filter(|child| child.file_type().is_ok_and(|kind| kind.is_dir()) && !is_left_out(config, &child.path()))
            .filter(|child| fs::read_dir(child.path()).is_ok_and(|mut inside| inside.next().is_none()))
            .filter_map(|child| Some(Path::new(APP).join(child.path().strip_prefix(&root).ok()?)))
            .collect();
        self.listing.extend(empty.into_iter().map(|path| (path, Entry::Folder)));
    }

    fn include(&mut self, config: &Config, path: &Path, is_overlaid: &dyn Fn(&Path) -> bool) -> Result<()> {
        let named = original(&config.root(), path);
        // An included link is followed, or the copies would share what it leads to.
        let source = match named.canonicalize() {
            Ok(source) => source,
            Err(_) if config.app.setup.is_some() => return Ok(()),
            Err(_) => return Err(usage!("app.include names {}, which does not exist", named.display())),
        };
        self.listing.retain(|listed, _| !listed.starts_with(path));
        if path.ends_with("node_modules") || holds_packages(&source) {
            self.packages.push((path.to_owned(), source.clone()));
            if is_overlaid(path) {
                tree::insert(&mut self.listing, path.to_owned(), Entry::Folder);
                for pointer in relocate::possible_pointers(&source) {
                    let entry = Entry::at(&source.join(&pointer));
                    entry.into_iter().for_each(|entry| tree::insert(&mut self.listing, path.join(&pointer), entry));
                }
                return Ok(());
            }
        }
        // A `.env` is left out for the keys in it, which are taken out of the copy of one that is asked for.
        let is_dotenv = path.ends_with(dotenv::FILE_NAME) && source.is_file();
        tree::scan(&mut self.listing, &source, path, &|source, _| !is_dotenv && is_left_out(config, source))
    }
}

/// Where a path of a copy lies in the project.
pub fn original(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix(APP).unwrap_or(path))
}

fn is_left_out(config: &Config, source: &Path) -> bool {
    source.ends_with(".git") || config.excluded.iter().any(|excluded| excluded == source)
}

/// Whether the folder is a `node_modules` or a virtualenv.
pub fn holds_packages(folder: &Path) -> bool {
    folder.ends_with("node_modules") || folder.join("pyvenv.cfg").is_file()
}

/// The virtualenvs and `node_modules` that hold scripts.
pub fn package_folders(listing: &Listing) -> Vec<PathBuf> {
    let marks = listing.keys().filter(|path| path.ends_with("pyvenv.cfg") || path.ends_with("node_modules/.bin"));
    marks.filter_map(|mark| mark.parent()).map(Path::to_owned).collect()
}

/// Advice for a command that failed, if the project has packages that its copies lack.
pub fn missing_packages_hint(config: &Config) -> Option<String> {
    let is_provided = config.app.setup.is_some() || !config.app.include.is_empty();
    let folder = config.in_working_tree(&config.folder);
    let installed = ["node_modules", ".venv", "venv"].into_iter().find(|name| folder.join(name).is_dir());
    let name = installed.filter(|_| !is_provided)?;
    Some(format!(
        "[Folders that git ignores are not copied. If the app needs {name}, add include = [\"{name}\"] to [app].]"
    ))
}

fn is_bytecode(path: &Path) -> bool {
    path.ends_with("__pycache__")
}

pub fn is_compiled_cache(path: &Path) -> bool {
    COMPILED_CACHES.iter().any(|cache| path.ends_with(cache)) || path.extension().is_some_and(|it| it == "tsbuildinfo")
}

/// Takes proofloop's own keys out of a copied `.env`, unless the config names them as the app's secrets.
fn withhold_own_keys(config: &Config, file: &Path) -> Result<()> {
    let is_own = |line: &&str| {
        let name = line.split('=').next().unwrap_or_default().trim().trim_start_matches("export ").trim();
        let is_key = dotenv::is_service_credential(name) || (name.starts_with("OTEL_") && name.ends_with("_HEADERS"));
        is_key && !config.app.secrets.iter().any(|secret| secret == name)
    };
    let bytes = fs::read(file)?;
    let text = input::decode(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned());
    let (own, kept): (Vec<&str>, Vec<&str>) = text.split_inclusive('\n').partition(is_own);
    if own.is_empty() {
        return Ok(());
    }
    fs::write(file, kept.concat()).with_context(|| format!("cannot write {}", file.display()))
}
