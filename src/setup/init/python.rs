//! Recognises Flask and Django apps.

use std::process::Command;

use regex::Regex;

use super::recipe::{Folder, Recipe};

const EXTENSIONS: &[&str] = &["py", "html", "jinja", "j2", "css", "js"];
/// An app is made near the top of its project, so only the shallowest files are read.
const FILES_READ: usize = 300;

pub fn django(folder: &Folder) -> Option<Recipe> {
    if !folder.read("manage.py").contains("django") {
        return None;
    }
    let mut recipe = Recipe::new("a Django app");
    let python = interpreter(folder, &mut recipe, "django");
    if python_files(folder).any(|(path, code)| path.contains("settings") && code.contains("sqlite3")) {
        recipe.set("build", format!("{python} manage.py migrate --noinput"), "makes the copy's own database");
    } else {
        recipe.advice.push("If the app needs a database server, name it in `services`.".to_owned());
    }
    let start = format!("{python} manage.py runserver --noreload 127.0.0.1:$PORT");
    recipe.set("start", start, "runs in a private copy of this folder");
    recipe.allow = folder.globs(".", EXTENSIONS);
    // At the top of a Django project there is only manage.py.
    recipe.allow.retain(|glob| glob != "*.py");
    Some(recipe)
}

pub fn flask(folder: &Folder) -> Option<Recipe> {
    let makes_app = Regex::new(r"=\s*(flask\.)?Flask\(").ok()?;
    let (file, _) = python_files(folder).find(|(_, code)| makes_app.is_match(code))?;
    let app = file.strip_suffix("/__init__.py").or(file.strip_suffix(".py"))?;
    let mut recipe = Recipe::new("a Flask app");
    let flask = format!("{} -m flask --app {}", interpreter(folder, &mut recipe, "flask"), shlex::try_quote(app).ok()?);
    recipe.set("start", format!("{flask} run --port $PORT"), "runs in a private copy of this folder");
    // Only a database file in the copy is safe to wipe unasked.
    let command = Regex::new(r#"command\(\s*["'](init[-_]?db)["']"#).ok()?;
    let uses_sqlite = python_files(folder).any(|(_, code)| code.contains("sqlite"));
    if let Some(name) = python_files(folder).find_map(|(_, code)| Some(command.captures(&code)?[1].to_owned()))
        && uses_sqlite
    {
        recipe.set("reset", format!("{flask} {name}"), "before every journey");
    }
    recipe.allow = folder.globs(".", EXTENSIONS);
    Some(recipe)
}

fn python_files(folder: &Folder) -> impl Iterator<Item = (&String, String)> {
    folder.sources.iter().filter(|file| file.ends_with(".py")).take(FILES_READ).map(|file| (file, folder.read(file)))
}

/// The project's own environment, or the one on the PATH if it has `package`, or else one that `setup` makes.
fn interpreter(folder: &Folder, recipe: &mut Recipe, package: &str) -> String {
    let own = [".venv", "venv", "env"].into_iter().find(|name| folder.has(&format!("{name}/pyvenv.cfg")));
    // With -I nothing of the project is imported, since this runs outside the sandbox.
    let imports = || Command::new("python3").args(["-I", "-c", &format!("import {package}")]).output();
    if own.is_none() && imports().is_ok_and(|output| output.status.success()) {
        return "python3".to_owned();
    }
    let wanted = match () {
        () if folder.has("requirements.txt") => "-r requirements.txt",
        () if folder.read("pyproject.toml").contains("[build-system]") || folder.has("setup.py") => "-e .",
        () => package,
    };
    let name = own.unwrap_or(".venv");
    let make = format!("(python3 -m venv {name} && {name}/bin/pip install -q {wanted})");
    recipe.install(folder, own.map(str::to_owned).into_iter().collect(), &make);
    format!("{name}/bin/python")
}
