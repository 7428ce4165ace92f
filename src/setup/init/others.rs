//! Recognises PHP and Rails apps.

use super::recipe::{Folder, Recipe};

const IN_A_COPY: &str = "runs in a private copy of this folder";

pub fn php(folder: &Folder) -> Option<Recipe> {
    let served = ["public", "web", "."].into_iter().find(|place| folder.has(&format!("{place}/index.php")))?;
    let is_laravel = folder.has("artisan");
    let mut recipe = Recipe::new(if is_laravel { "a Laravel app" } else { "a PHP app" });
    if folder.has("composer.json") {
        recipe.install(folder, vec!["vendor".into()], "composer install --no-interaction");
    }
    if is_laravel && folder.read(".env").contains("DB_CONNECTION=sqlite") {
        recipe.set("build", "php artisan migrate --force --seed", "makes the copy's own database");
    }
    recipe.set("start", format!("php -S 127.0.0.1:$PORT -t {served}"), IN_A_COPY);
    recipe.allow = folder.globs(".", &["php", "twig", "html", "css", "js"]);
    Some(recipe)
}

pub fn rails(folder: &Folder) -> Option<Recipe> {
    if !folder.has("bin/rails") {
        return None;
    }
    let mut recipe = Recipe::new("a Rails app");
    recipe.add_to_setup("bundle check || (bundle config set --local path vendor/bundle && bundle install)".into());
    if folder.read("config/database.yml").contains("adapter: sqlite3") {
        recipe.set("build", "bin/rails db:prepare", "makes the copy's own database");
    } else {
        recipe.advice.push("If the app needs a database server, name it in `services`.".to_owned());
    }
    recipe.set("start", "bin/rails server --binding 127.0.0.1 --port $PORT", IN_A_COPY);
    recipe.timeout_ms = Some(15_000);
    recipe.allow = ["app", "lib"].iter().flat_map(|top| folder.globs(top, &["rb", "erb", "css", "js"])).collect();
    recipe.allow.push("config/routes.rb".to_owned());
    Some(recipe)
}
