//! Runs a Playwright suite on this machine.
//!
//! Against a copy, the suite works in that copy's folder, so a test that writes to the database changes what the app
//! sees. The tests, their packages and every script that differs from the project's are covered with their originals,
//! so a patch cannot change what a test does.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use url::Url;

use super::confined_folder::{ConfinedFolder, Network};
use super::files::Files;
use super::suite::SuiteRunner;
use super::{Local, LocalCopy};
use crate::base::error::usage;
use crate::data::config::PlaywrightSuite;
use crate::sandbox::commands::Variables;
use crate::sandbox::playwright::{Addresses, Inventory, Kit, Output, Request};
use crate::sandbox::project::{self, APP};
use crate::sandbox::tree::resolve_within;

/// What Node would run, or would heed in finding what to run.
const SCRIPT_EXTENSIONS: [&str; 8] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];
const SCRIPT_SETTINGS: [&str; 2] = ["package.json", "tsconfig.json"];

impl Local {
    /// Has Playwright load each suite, without running a test.
    pub(super) async fn take_inventories(&self) -> Result<Vec<Inventory>> {
        let mut inventories = Vec::new();
        for (index, suite) in self.shared.config.journeys.playwright.iter().enumerate() {
            let request = Request { suite: index, ..Request::default() };
            let addresses = Addresses::of_site(&Inventory::default(), &"http://localhost".parse()?);
            let Output { ran, report, .. } = self.run_alone(&request, addresses, true).await?;
            let errors = report.iter().flat_map(|report| &report.errors).map(|error| error.text.as_str());
            let said = errors.chain([ran.log.as_str()]).collect::<Vec<_>>().join("\n");
            match report.filter(|_| ran.passed) {
                Some(report) => inventories.push(report.inventory),
                None if !suite.edits.is_empty() => inventories.push(Inventory::unloadable(said.trim())),
                None => return Err(usage!("Playwright cannot load {}:\n{}", suite.config.display(), said.trim())),
            }
        }
        Ok(inventories)
    }

    pub async fn run_playwright_on_site(&self, request: &Request, site: &Url) -> Result<Output> {
        self.run_alone(request, Addresses::of_site(&self.inventories()[request.suite], site), false).await
    }

    pub async fn run_playwright_on_copy(&self, request: &Request, copy: &LocalCopy) -> Result<Output> {
        let inventory = &self.inventories()[request.suite];
        let addresses = Addresses::of_copy(inventory, &copy.url(), &copy.further_servers());
        let (edits, can_mount) = (&self.suite(request).edits, self.shared.confinement.bubblewrap().is_some());
        if !can_mount && !edits.is_empty() {
            // The copy lacks the new tests, and nothing can lend them to it.
            return self.run_alone(request, addresses, false).await;
        }
        let runner = self.idle_runner(edits).await?;
        let own_files = self.own_files(request, inventory)?;
        let output = if can_mount {
            let kit = self.kit(request, &runner.confined, &own_files[0]);
            kit.install()?;
            let folders = inventory.tests.iter().map(|test| Path::new(APP).join(&test.folder).components().collect());
            let covered = [kit.adapted_config()].into_iter().chain(folders).chain(own_files.iter().cloned());
            let edited = project::locate_all(&self.shared.config, edits)?.into_iter().map(|(path, _)| path);
            let covered =
                covered.chain(edited.filter(|path| is_script(path) && copy.files().folder.join(path).exists()));
            runner.confined.show(self.view(copy.files(), &runner, covered.collect())?);
            let output = run(&kit, &runner.confined, request, addresses, copy.variables(), false).await;
            runner.confined.show(Vec::new());
            output?
        } else {
            // Nothing can be mounted, so the suite sees the copy as it is.
            let confined = ConfinedFolder::new(self.shared.clone(), copy.files().folder.clone(), vec![], Network::Open);
            let kit = self.kit(request, &confined, &own_files[0]);
            kit.install()?;
            let output = run(&kit, &confined, request, addresses, copy.variables(), false).await?;
            if let Some(file) = copy.files().changed(|path| own_files.iter().any(|own| own == path)).first() {
                bail!("the app changed {}, which is part of its tests", file.strip_prefix(APP)?.display());
            }
            output
        };
        self.idle_runners.lock().push(runner);
        Ok(output)
    }

    /// Runs in a copy of the project that no app runs in.
    async fn run_alone(&self, request: &Request, addresses: Addresses, lists: bool) -> Result<Output> {
        let runner = self.idle_runner(&self.suite(request).edits).await?;
        let config = self.config_of(request)?;
        let kit = self.kit(request, &runner.confined, &config);
        kit.install()?;
        let output = run(&kit, &runner.confined, request, addresses, Variables::new(), lists).await?;
        self.idle_runners.lock().push(runner);
        Ok(output)
    }

    fn kit<'a>(&'a self, request: &Request, confined: &'a ConfinedFolder, config: &'a Path) -> Kit<'a> {
        Kit { folder: confined.folder(), inside: confined.inside(), config, suite: self.suite(request) }
    }

    fn suite(&self, request: &Request) -> &PlaywrightSuite {
        &self.shared.config.journeys.playwright[request.suite]
    }

    fn config_of(&self, request: &Request) -> Result<PathBuf> {
        project::locate(&self.shared.config, &self.suite(request).config)
    }

    /// The suite's config, and then the files of its tests.
    fn own_files(&self, request: &Request, inventory: &Inventory) -> Result<Vec<PathBuf>> {
        let tests: BTreeSet<PathBuf> = inventory.tests.iter().map(|it| Path::new(APP).join(&it.place.file)).collect();
        Ok([self.config_of(request)?].into_iter().chain(tests).collect())
    }

    /// The mounts that show the copy's folder, with `covered` and what else must be the original taken from `runner`.
    fn view(
        &self,
        copy: &Files,
        runner: &SuiteRunner,
        mut covered: BTreeSet<PathBuf>,
    ) -> Result<Vec<(PathBuf, PathBuf)>> {
        covered.extend(self.snapshot.layers.iter().map(|layer| layer.path.clone()));
        covered.extend(self.snapshot.packages.iter().cloned());
        // A mount needs something to lie on, so covering a file that the patch removed would bring it back for the app.
        covered.extend(copy.changed(is_script).into_iter().filter(|path| copy.folder.join(path).exists()));
        covered.retain(|path| path.starts_with(APP) && !self.shared.folder.starts_with(path));
        let (boundary, mut mounts) = (copy.folder.join(APP).canonicalize()?, BTreeMap::new());
        for path in &covered {
            let source = runner.files.folder.join(path);
            if path.ancestors().skip(1).any(|above| covered.contains(above)) || source.is_symlink() || !source.exists()
            {
                continue;
            }
            let place = copy.folder.join(path);
            let nearest = place.ancestors().find(|it| it.symlink_metadata().is_ok());
            if nearest.and_then(|it| resolve_within(&boundary, it)).is_none() {
                bail!("the app put a link that leads out of its copy at {}", path.strip_prefix(APP)?.display());
            }
            mounts.insert(path.clone(), source);
        }
        mounts.insert(APP.into(), boundary);
        Ok(mounts.into_iter().map(|(path, source)| (source, path)).collect())
    }
}

async fn run(
    kit: &Kit<'_>,
    confined: &ConfinedFolder,
    request: &Request,
    addresses: Addresses,
    mut variables: Variables,
    lists: bool,
) -> Result<Output> {
    // A config that reads `$PORT` must come out as it did when it was first loaded.
    variables.remove("PORT");
    variables.extend(kit.variables(request, &addresses, confined.common_variables().get("NODE_OPTIONS"))?);
    kit.read(confined.run_alone(&kit.command(request, lists)?, variables).await?, addresses)
}

fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|it| SCRIPT_EXTENSIONS.iter().any(|known| it == *known))
        || SCRIPT_SETTINGS.iter().any(|name| path.ends_with(name))
}
