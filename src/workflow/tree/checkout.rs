//! A commit's files in a scratch folder, as a project that can be run. The repository is only read.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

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
        for place in config.journey_paths().iter().chain(&config.journeys.hidden).map(real) {
            checkout.bring_journeys(&place, &root)?;
        }
        for place in config.app.include.iter().chain(&config.browser.storage_state).map(real) {
            checkout.share(&place)?;
        }
        // The config may be a file that is checked out a second time with `root`.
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
            let file = self.place(&source::absolute(self.config_path.parent().unwrap_or(&self.config_path), path));
            match bytes {
                Some(bytes) => with_folder(&file).and_then(|file| fs::write(file, bytes))?,
                None => remove_all(&file)?,
            }
        }
        Ok(())
    }

    /// Takes a file, or all that a folder holds, from the working tree.
    pub fn copy(&self, real: &Path) -> Result<()> {
        remove_all(&self.place(real))?;
        let walk = ignore::WalkBuilder::new(real).hidden(false).filter_entry(|it| it.file_name() != ".git").build();
        for file in walk.flatten().filter(|entry| entry.path().is_file()) {
            let copied = with_folder(&self.place(file.path())).and_then(|copy| fs::copy(file.path(), copy));
            copied.with_context(|| format!("cannot copy {}", file.path().display()))?;
        }
        Ok(())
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

    /// Journeys that git does not look after are taken as they are. A place that is new is empty here.
    fn bring_journeys(&mut self, real: &Path, root: &Path) -> Result<()> {
        let is_in_git = real.starts_with(&self.repository) && !git::is_ignored(&self.repository, real);
        if !is_in_git {
            return self.share(real);
        }
        if !real.starts_with(root) {
            self.check_out(real)?;
        }
        match self.place(real) {
            place if place.exists() => {}
            place if real.is_dir() => fs::create_dir_all(place)?,
            place if real.is_file() => with_folder(&place).and_then(|file| fs::write(file, ""))?,
            _ => {}
        }
        Ok(())
    }

    fn share(&mut self, real: &Path) -> Result<()> {
        let place = self.place(real);
        if place.is_dir() && !place.is_symlink() {
            for file in git::ignored_files(real) {
                self.copy(&file)?;
                self.shared.push(file);
            }
        } else if real.exists() && place.symlink_metadata().is_err() {
            with_folder(&place).and_then(|link| symlink(real, link))?;
            self.shared.push(real.to_owned());
        }
        Ok(())
    }
}

/// Makes the folder that the file is to be in.
fn with_folder(file: &Path) -> std::io::Result<PathBuf> {
    fs::create_dir_all(file.parent().unwrap_or(file)).map(|()| file.to_owned())
}
