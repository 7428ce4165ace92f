//! `init`: writes a config for the app in a folder, and a first journey that is known to pass.

mod first_journey;
mod node;
mod others;
mod playwright;
mod python;
mod recipe;

use std::path::PathBuf;

use anyhow::{Context, Result};

use self::recipe::{Folder, Recipe};
use super::{create, journeys_folder, with_app};
use crate::base::error::usage;
use crate::base::text::{count, nearby};
use crate::data::config::{self, Config};
use crate::data::journey::Suite;
use crate::data::settings::Settings;
use crate::trial::Lab;

/// Tells of each step through `say`, and returns the config's path. What is already there is kept.
pub async fn init(settings: &Settings, say: impl Fn(String)) -> Result<PathBuf> {
    let path = match &settings.config {
        Some(given) if given.is_dir() => given.join(config::FILE_NAME),
        Some(given) => given.clone(),
        None => config::FILE_NAME.into(),
    };
    let path = std::path::absolute(path)?;
    let folder = Folder::at(path.parent().unwrap_or(&path));
    let mut written = None;
    if path.symlink_metadata().is_ok() {
        say(format!("Kept {}, which is already there.", nearby(&path)));
    } else {
        let recipe = written.insert(recognise(&folder)?);
        create(&path, &recipe.to_toml())?;
        say(format!("Found {}. Wrote {}.", recipe.kind, nearby(&path)));
        recipe.advice.iter().cloned().for_each(&say);
    }

    let config = Config::load(&Settings { config: Some(path.clone()), ..settings.clone() })?;
    if !config.journeys.playwright.is_empty() {
        let look = async |lab: &Lab| {
            first_journey::trouble_at_root(lab).await?.into_iter().for_each(&say);
            if let Some(recipe) = &mut written {
                playwright::learn_from_server(&folder, recipe, lab).await?;
                std::fs::write(&path, recipe.to_toml())?;
            }
            Ok(lab.sandbox().inventories().await?.iter().map(|inventory| inventory.tests.len()).sum())
        };
        let tests = with_app(&config, settings, look).await;
        let tests =
            tests.with_context(|| format!("the app could not be tried; mend {} and run init again", nearby(&path)))?;
        say(format!("The app starts, and Playwright lists {}. Each counts as a journey.", count(tests, "test")));
        return Ok(path);
    }
    let file = journeys_folder(&config).join("home.toml");
    if file.symlink_metadata().is_ok() || !Suite::load(&config)?.journeys.is_empty() {
        say("Kept the journeys that are already there.".to_owned());
        return Ok(path);
    }
    let journey = with_app(&config, settings, async |lab| first_journey::find(lab, &say).await).await;
    let journey =
        journey.with_context(|| format!("no journey was written; mend {} and run init again", nearby(&path)))?;
    create(&file, &journey.to_toml())?;
    say(format!("Wrote {}, which passes.", nearby(&file)));
    Ok(path)
}

fn recognise(folder: &Folder) -> Result<Recipe> {
    let kinds = [
        python::django,
        python::flask,
        others::rails,
        others::php,
        node::app,
        static_site,
        node::start_script,
        served_by_suite,
    ];
    let mut recipe = kinds.iter().find_map(|kind| kind(folder)).ok_or_else(|| {
        usage!(
            "found no static site, and no Node.js, Flask, Django, PHP or Rails app, in {}. Run init in the app's own \
             folder, or write {} with\n\n[app]\nstart = \"the command that serves your app on $PORT\"\n\nand run \
             init again for a first journey",
            folder.path.display(),
            config::FILE_NAME
        )
    })?;
    playwright::add_suite(folder, &mut recipe);
    recipe.add_env_files(folder);
    Ok(recipe)
}

/// An app of any other kind, if its Playwright config says how it is started.
fn served_by_suite(folder: &Folder) -> Option<Recipe> {
    playwright::config_file(folder).filter(|file| playwright::has_web_server(folder, file))?;
    let mut recipe = Recipe::new("an app that Playwright starts");
    recipe.allow = folder.globs(".", &[node::EXTENSIONS, &["py", "php", "rb", "erb"]].concat());
    Some(recipe)
}

fn static_site(folder: &Folder) -> Option<Recipe> {
    let places = [".", "public", "site", "www", "docs", "src", "dist"];
    let served = places.into_iter().find(|place| folder.has(&format!("{place}/index.html")))?;
    let mut recipe = Recipe::new("a static site");
    recipe.set("static", served, "the folder to serve");
    recipe.allow = folder.globs(served, &["html", "css", "js", "mjs"]);
    if folder.has("node_modules") && folder.read(&format!("{served}/index.html")).contains("node_modules/") {
        node::add_packages(folder, &mut recipe);
    }
    Some(recipe)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config_for(files: &[(&str, &str)]) -> Config {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(path, text)| create(&folder.path().join(path), text).unwrap());
        toml::from_str(&recognise(&Folder::at(folder.path())).unwrap().to_toml()).unwrap()
    }

    #[test]
    fn next_is_set_up_with_the_projects_own_package_manager() {
        let config = config_for(&[
            ("package.json", r#"{ "dependencies": { "next": "16" } }"#),
            ("pnpm-lock.yaml", ""),
            ("app/page.tsx", ""),
            ("app/page.test.tsx", ""),
            ("next.config.js", ""),
        ]);
        assert_eq!(config.app.setup.unwrap(), "pnpm install --frozen-lockfile");
        assert!(config.app.start.unwrap().contains("next dev"));
        assert_eq!(config.gate.allow, ["app/**/*.tsx"]);
    }

    #[test]
    fn an_express_app_that_ignores_the_port_variable_keeps_its_own() {
        let package = r#"{ "main": "app.js", "dependencies": { "express": "5" } }"#;
        let config = config_for(&[("package.json", package), ("app.js", "const port = 3000;\napp.listen(port);")]);
        assert_eq!((config.app.start.as_deref(), config.app.port), (Some("node app.js"), Some(3000)));
    }

    #[test]
    fn a_web_server_in_playwrights_config_starts_the_app_unless_it_is_in_a_comment() {
        for (line, is_static) in [("webServer: { command: 'x' },", false), ("// webServer: { command: 'x' },", true)] {
            let playwright = format!("export default {{\n  {line}\n}};");
            let config = config_for(&[("index.html", ""), ("playwright.config.ts", &playwright)]);
            assert_eq!((config.journeys.playwright.len(), config.app.static_folder.is_some()), (1, is_static));
        }
    }

    #[test]
    fn what_git_ignores_is_taken_from_here_and_made_in_a_fresh_checkout() {
        let config = config_for(&[
            ("package.json", r#"{ "devDependencies": { "@sveltejs/kit": "2", "vite": "8" } }"#),
            (".gitignore", "node_modules\npackage-lock.json\n.env.local\n.env.production"),
            ("node_modules/.bin/vite", ""),
            ("package-lock.json", ""),
            (".env.example", ""),
            (".env.local", ""),
            (".env.production", ""),
        ]);
        assert_eq!(config.app.include, ["node_modules", ".env.local"].map(PathBuf::from));
        let setup = "(test -e node_modules || npm install) && (test -e .env.local || cp .env.example .env.local)";
        assert_eq!(config.app.setup.unwrap(), setup);
    }

    #[test]
    fn a_framework_is_known_before_the_bundler_that_it_uses() {
        let vite = ("package.json", r#"{ "devDependencies": { "vite": "8" } }"#);
        for (marker, start) in [("public/index.php", "php -S"), ("bin/rails", "bin/rails server")] {
            assert!(config_for(&[vite, (marker, "")]).app.start.unwrap().starts_with(start));
        }
        for name in ["astro", "nuxt"] {
            let package = format!(r#"{{ "dependencies": {{ "{name}": "5", "vite": "8" }} }}"#);
            assert!(config_for(&[("package.json", &package)]).app.start.unwrap().contains(&format!("{name} dev")));
        }
    }
}
