//! Finds, reads and checks the config.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use super::{Config, FILE_NAME};
use crate::base::document::Document;
use crate::base::error::{did_you_mean, usage};
use crate::base::input::MEGABYTE;
use crate::base::{dotenv, hash, placeholder, redact};
use crate::data::record::{PROBE_NAMES, RETIRED_PROBE_NAMES};
use crate::data::settings::Settings;

/// A dotted key, and what is wrong with its value.
type Mistake = (&'static str, String);

/// The absolute path of the config that `--config` names, or of the nearest one upward.
pub fn locate(settings: &Settings) -> Result<PathBuf> {
    if let Some(given) = &settings.config {
        let file = if given.is_dir() { given.join(FILE_NAME) } else { given.clone() };
        let missing = |cause| usage!("cannot read the config {}: {cause}", file.display());
        file.metadata().map_err(missing)?;
        // The file itself may be a link to a shared config; paths are relative to where the link is.
        let absolute = std::path::absolute(&file).map_err(missing)?;
        let folder = absolute.parent().unwrap_or(&absolute).canonicalize().map_err(missing)?;
        return Ok(folder.join(absolute.file_name().unwrap_or_default()));
    }
    let here = std::env::current_dir().context("cannot tell the current folder")?;
    here.ancestors()
        .map(|folder| folder.join(FILE_NAME))
        .find(|file| file.is_file())
        .ok_or_else(|| usage!("there is no {FILE_NAME} in {} or above it; `proofloop init` writes one", here.display()))
}

/// What a config says, while the files that it names may not be there yet.
pub fn read_unchecked(path: &Path) -> Result<Config> {
    read(path)?.parse()
}

impl Config {
    /// Reads the config that `settings` point to, and applies the flags that override it.
    pub fn load(settings: &Settings) -> Result<Config> {
        let path = locate(settings)?;
        let document = read(&path)?;
        let mut config: Config = document.parse()?;
        config.folder = path.parent().unwrap_or(&path).to_owned();
        config.path = path;
        config.sha256 = hash::sha256(document.text());
        config.gate.max_edits = settings.max_edits.unwrap_or(config.gate.max_edits);
        config.gate.max_chars = settings.max_chars.unwrap_or(config.gate.max_chars);
        if settings.any_size {
            (config.gate.max_edits, config.gate.max_chars) = (u32::MAX as usize, u32::MAX as usize);
        }
        config.repair.budget_seconds = settings.budget.unwrap_or(config.repair.budget_seconds);
        config.check().map_err(|(key, message)| document.error_at_key(key, message))?;
        config.excluded = config.paths_to_exclude()?;
        Ok(config)
    }

    /// Registers the secrets that the config names. An unset one is a usage error.
    pub fn require_secrets(&self) -> Result<()> {
        if let Some(name) = self.app.secrets.iter().find(|name| redact::env_secret(name).is_none()) {
            return Err(self.error_at("app.secrets", placeholder::unset(name)));
        }
        for file in self.app.include.iter().filter(|path| dotenv::is_named_like_one(path)) {
            dotenv::register_secrets(&self.folder.join(file))?;
        }
        let check = |value: &String| placeholder::check(value).map_err(|cause| self.error_at("browser.headers", cause));
        self.browser.headers.values().try_for_each(check)
    }

    pub fn require_app(&self) -> Result<()> {
        if self.app.static_folder.is_none() && self.app.start.is_none() && self.journeys.playwright.is_empty() {
            return Err(self.error_at("app", "[app] needs `static` (a folder to serve) or `start` (a command)"));
        }
        Ok(())
    }

    pub fn require_allowlist(&self) -> Result<()> {
        if self.gate.allow.is_empty() {
            let advice = "no file may be edited; list the ones that may in [gate] as allow = [\"src/**\"]";
            return Err(self.error_at("gate.allow", advice));
        }
        Ok(())
    }

    /// A usage error that points at a dotted key of the file.
    pub fn error_at(&self, key: &str, message: impl std::fmt::Display) -> anyhow::Error {
        read(&self.path).map_or_else(|error| error, |document| document.error_at_key(key, message))
    }

    /// The visible journeys' files and folders, as the config writes them.
    pub fn journey_paths(&self) -> Vec<PathBuf> {
        self.journeys.paths.clone().unwrap_or_else(|| vec!["acceptance".into()])
    }

    fn paths_to_exclude(&self) -> Result<Vec<PathBuf>> {
        let mut excluded = Vec::new();
        for place in self.journey_paths().iter().chain(&self.journeys.hidden) {
            let Ok(place) = self.folder.join(place).canonicalize() else { continue };
            // Journeys may lie among the app's own files, which must still be copied.
            if self.folder.starts_with(&place) {
                excluded.extend(crate::data::journey::files_in(&place)?);
            } else {
                excluded.push(place);
            }
        }
        excluded.extend(["artifacts/runs", "artifacts/suite", "artifacts/bench"].map(|runs| self.folder.join(runs)));
        excluded.extend(self.browser.storage_state.iter().filter_map(|it| self.folder.join(it).canonicalize().ok()));
        // The candidate runs untrusted code, and gets only the secrets that the config names.
        if dotenv::read(&self.folder)?.iter().any(|(name, _)| dotenv::is_service_credential(name)) {
            excluded.push(self.folder.join(dotenv::FILE_NAME));
        }
        Ok(excluded)
    }

    fn check(&self) -> Result<(), Mistake> {
        self.check_app()?;
        self.check_gate()?;
        let counts = [
            ("journeys.timeout_ms", self.journeys.timeout_ms, 3_600_000),
            ("gate.max_edits", self.gate.max_edits as u64, u64::from(u32::MAX)),
            ("gate.max_chars", self.gate.max_chars as u64, u64::from(u32::MAX)),
            ("repair.attempts", self.repair.attempts.into(), 100),
            ("repair.repeats", self.repair.repeats.into(), 100),
            ("repair.budget_seconds", self.repair.budget_seconds, 86_400),
            ("model.samples", self.model.samples.into(), 100),
        ];
        if let Some((key, _, most)) = counts.into_iter().find(|(_, count, most)| !(1..=*most).contains(count)) {
            return Err((key, format!("{key} must be from 1 to {most}")));
        }
        if let Some(suite) = self.journeys.playwright.iter().find(|it| !self.folder.join(&it.config).is_file()) {
            return Err(("journeys.playwright", format!("there is no file {}", suite.config.display())));
        }
        let is_probe = |name: &str| PROBE_NAMES.contains(&name) || RETIRED_PROBE_NAMES.contains(&name);
        if let Some(name) = self.proof.waive.iter().find(|name| !is_probe(name)) {
            return Err(("proof.waive", format!("unknown probe `{name}`{}", did_you_mean(name, PROBE_NAMES))));
        }
        for (name, value) in &self.browser.headers {
            if axum::http::HeaderName::try_from(name).is_err() || value.contains(['\r', '\n']) {
                return Err(("browser.headers", format!("`{name}` is not a valid header")));
            }
        }
        if let Some(host) = self.browser.allow_hosts.iter().flatten().find(|host| host.contains('/')) {
            return Err(("browser.allow_hosts", format!("give `{host}` as a host name, with no scheme or path")));
        }
        match &self.browser.storage_state {
            Some(file) if !self.folder.join(file).is_file() => {
                Err(("browser.storage_state", format!("there is no file {}", file.display())))
            }
            _ => Ok(()),
        }
    }

    fn check_app(&self) -> Result<(), Mistake> {
        let app = &self.app;
        if app.static_folder.is_some() && app.start.is_some() {
            return Err(("app.start", "give either `static` or `start`, not both".into()));
        }
        if app.start.as_ref().is_some_and(|command| command.trim().is_empty()) {
            return Err(("app.start", "the command is empty".into()));
        }
        for (key, value) in [("app.fallback", &app.fallback), ("app.base_path", &app.base_path)] {
            if value.is_some() && app.static_folder.is_none() {
                return Err((key, format!("{key} only works with `static`")));
            }
        }
        if !self.root().is_dir() || !self.folder.starts_with(self.root()) {
            return Err(("app.root", "`root` must be this file's folder or one above it, such as \"../..\"".into()));
        }
        if let Some(folder) = &app.static_folder {
            match self.folder.join(folder).canonicalize() {
                Ok(served) if !served.is_dir() => return Err(("app.static", "`static` must be a folder".into())),
                Ok(served) if !served.starts_with(self.root()) => {
                    return Err(("app.static", "this folder is outside what is copied; set `root` above it".into()));
                }
                Err(_) if app.build.is_none() && app.setup.is_none() => {
                    return Err(("app.static", format!("there is no folder {}", folder.display())));
                }
                _ => {}
            }
        }
        let has_port = |service: &str| service.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        match app.services.iter().find(|service| !has_port(service) || service.contains('/')) {
            Some(service) => Err(("app.services", format!("write `{service}` as host:port"))),
            None => Ok(()),
        }
    }

    fn check_gate(&self) -> Result<(), Mistake> {
        for (key, globs) in [("gate.allow", &self.gate.allow), ("gate.context", &self.gate.context)] {
            for glob in globs {
                globset::Glob::new(glob).map_err(|error| (key, error.to_string()))?;
                let leaves = |part| matches!(part, Component::ParentDir | Component::RootDir);
                if key == "gate.allow" && Path::new(glob).components().any(leaves) {
                    return Err((key, format!("`{glob}` is outside this file's folder, where no edit may go")));
                }
            }
        }
        Ok(())
    }
}

fn read(path: &Path) -> Result<Document> {
    Document::read(path, "config", MEGABYTE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::record::ProofStrength;

    fn load(text: &str) -> Result<Config> {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join(FILE_NAME), text)?;
        Config::load(&Settings { config: Some(folder.path().to_owned()), ..Settings::default() })
    }

    #[test]
    fn the_proof_takes_a_strength_and_both_present_and_retired_probe_names() {
        let config = load("[proof]\nrequire = 'experiments'\nwaive = ['vary-patch', 'paging']").unwrap();
        assert_eq!(config.proof.require, Some(ProofStrength::Experiments));
        for (mistake, hint) in [("require = 'strong'", "reference"), ("waive = ['vary-pach']", "vary-patch")] {
            let error = format!("{:#}", load(&format!("[proof]\n{mistake}")).unwrap_err());
            assert!(error.contains(hint), "{error}");
        }
    }
}
