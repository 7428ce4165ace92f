//! A commit's files in a scratch folder, as a project that can be run. The repository is only read.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::base::scratch::{Scratch, remove_all};
use crate::data::config::{self, Config};
use crate::data::patch::Overwrite;
use crate::data::settings::Settings;
use crate::{git, source};

/// The scratch folder stands for `/`, so that a path such as `../journeys` leads to the right place.
pub struct Checkout {
    scratch: Scratch,
    pub commit: String,
    /// These three are paths in the working tree.
    repository: PathBuf,
    config_path: PathBuf,
    /// What git does not hold but the config names, such as installed packages. Both sides share it.
    shared: Vec<PathBuf>,
    /// Whether the config is the commit's own.
    pub has_own_config: bool,
}

impl Checkout {
    /// The config is the working tree's if the commit has none, or with `takes_config`.
    pub fn new(config_path: &Path, commit: &str, takes_config: bool) -> Result<Checkout> {
        let folder = config_path.parent().unwrap_or(config_path);
        let mut checkout = Checkout {
            scratch: Scratch::new()?,
            commit: commit.to_owned(),
            repository: git::top(folder)?,
            config_path: config_path.to_owned(),
            shared: Vec::new(),
            has_own_config: false,
        };
        git::borrow(folder, commit, &checkout.place(&checkout.repository))?;
        checkout.check_out(folder)?;
        checkout.has_own_config = !takes_config && checkout.place(config_path).exists();
        if !checkout.has_own_config {
            checkout.copy(config_path)?;
        }

        let config = config::read_unchecked(&checkout.place(config_path))?;
        let real = |path: &PathBuf| source::absolute(folder, &path.to_string_lossy());
        let root = real(&config.app.root.clone().unwrap_or_default());
        if root != folder {
            checkout.check_out(&root)?;
        }
        let mut shared: BTreeSet<PathBuf> =
            config.app.include.iter().chain(&config.browser.storage_state).map(real).collect();
        for place in config.journey_paths().iter().chain(&config.journeys.hidden).map(real) {
            if place.starts_with(&checkout.repository) && !git::is_ignored(&checkout.repository, &place) {
                checkout.bring_journeys(&place, &root)?;
            } else {
                shared.insert(place);
            }
        }
        // A folder sorts before what is in it, which is then shared already.
        for place in shared {
            checkout.share(&place)?;
        }
        // Checking `root` out has written the commit's config again.
        if !checkout.has_own_config {
            checkout.copy(config_path)?;
        }
        Ok(checkout)
    }

    /// The folder that stands for `/`.
    pub fn path(&self) -> &Path {
        self.scratch.path()
    }

    pub fn config(&self, settings: &Settings) -> Result<Config> {
        let config = Config::load(&Settings { config: Some(self.place(&self.config_path)), ..settings.clone() })?;
        Ok(Config { checkout: Some(self.path().to_owned()), ..config })
    }

    /// Where a path of the working tree is here.
    pub fn place(&self, real: &Path) -> PathBuf {
        self.path().join(real.strip_prefix("/").unwrap_or(real))
    }

    pub fn is_shared(&self, real: &Path) -> bool {
        self.shared.iter().any(|shared| real.starts_with(shared))
    }

    pub fn write(&self, overwrites: &[Overwrite]) -> Result<()> {
        for Overwrite { path, bytes } in overwrites {
            let file = self.cleared(&source::absolute(self.config_path.parent().unwrap_or(&self.config_path), path))?;
            bytes.iter().try_for_each(|bytes| fs::write(&file, bytes))?;
        }
        Ok(())
    }

    /// Takes a file, or all that a folder holds, from the working tree.
    pub fn copy(&self, real: &Path) -> Result<()> {
        self.cleared(real)?;
        let walk = ignore::WalkBuilder::new(real).hidden(false).filter_entry(|it| it.file_name() != ".git").build();
        for file in walk.flatten().filter(|entry| entry.path().is_file()) {
            fs::copy(file.path(), self.cleared(file.path())?)
                .with_context(|| format!("cannot copy {}", file.path().display()))?;
        }
        Ok(())
    }

    /// The place for a file, with nothing at it and a folder above it. All writing goes through here, since a link
    /// in the checkout may lead to the user's own files.
    fn cleared(&self, real: &Path) -> Result<PathBuf> {
        let place = self.place(real);
        let nearest = place.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok());
        ensure!(nearest.is_some_and(|it| it.starts_with(self.path())), "{} is reached through a link", real.display());
        remove_all(&place)?;
        fs::create_dir_all(place.parent().unwrap_or(&place))?;
        Ok(place)
    }

    /// A submodule is another repository, so both sides have it as it is now.
    fn check_out(&mut self, real: &Path) -> Result<()> {
        let inside = real.strip_prefix(&self.repository).unwrap_or(Path::new(""));
        for submodule in git::check_out(&self.place(&self.repository), inside)? {
            let submodule = self.repository.join(submodule);
            self.copy(&submodule)?;
            self.shared.push(submodule);
        }
        Ok(())
    }

    /// A place that is new is empty here.
    fn bring_journeys(&mut self, real: &Path, root: &Path) -> Result<()> {
        if !real.starts_with(root) {
            self.check_out(real)?;
        }
        match self.place(real).exists() {
            false if real.is_dir() => fs::create_dir(self.cleared(real)?)?,
            false if real.is_file() => fs::write(self.cleared(real)?, "")?,
            _ => {}
        }
        Ok(())
    }

    fn share(&mut self, real: &Path) -> Result<()> {
        let place = self.place(real);
        if self.is_shared(real) || place.is_symlink() {
            return Ok(());
        }
        if place.is_dir() {
            for file in git::ignored_files(real) {
                self.copy(&file)?;
                self.shared.push(file);
            }
        } else if real.exists() && !place.exists() {
            symlink(real, self.cleared(real)?)?;
            self.shared.push(real.to_owned());
        }
        Ok(())
    }
}
