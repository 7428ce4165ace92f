//! The globs of `gate.allow` and `gate.context`.

use anyhow::Result;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::base::error::usage;

pub struct Patterns {
    globs: GlobSet,
    /// For each glob, how many folders it climbs. A wildcard never stands for `..`.
    climbs: Vec<usize>,
    written: Vec<String>,
}

impl Patterns {
    /// `*` stays within a folder and `**` crosses folders. A plain folder name covers all that is in it.
    pub fn new(key: &str, patterns: &[String]) -> Result<Patterns> {
        let mut globs = GlobSetBuilder::new();
        let mut climbs = Vec::new();
        for written in patterns {
            let pattern = written.trim_start_matches("./").trim_end_matches('/');
            let mut spellings = vec![pattern.to_owned()];
            if matches!(pattern, "" | ".") {
                spellings.push("**".into());
            } else if written.ends_with('/') || !pattern.contains(['*', '?']) {
                // Frameworks put brackets in real names, as in `pages/[id].vue`.
                spellings.extend([format!("{pattern}/**"), globset::escape(pattern)]);
            }
            for spelling in spellings {
                let glob = GlobBuilder::new(&spelling).literal_separator(true).build();
                globs.add(glob.map_err(|cause| usage!("`{written}` in {key} is not a valid glob: {}", cause.kind()))?);
                climbs.push(climb(pattern));
            }
        }
        Ok(Patterns { globs: globs.build()?, climbs, written: patterns.to_vec() })
    }

    /// Whether a glob spells out a folder of this name.
    pub fn names(&self, folder: &str) -> bool {
        self.written.iter().any(|pattern| pattern.split('/').any(|part| part == folder))
    }

    pub fn covers(&self, path: &str) -> bool {
        self.globs.matches(path).into_iter().any(|glob| self.climbs[glob] == climb(path))
    }
}

fn climb(path: &str) -> usize {
    path.split('/').filter(|part| *part == "..").count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_covers_what_it_says_and_no_more() {
        for (pattern, path, covered) in [
            ("*.html", "index.html", true),
            ("*.html", "admin/index.html", false),
            ("**/*.html", "index.html", true),
            ("./src/**/*.{js,jsx}", "src/a/b.jsx", true),
            ("templates", "templates/a/b.html", true),
            ("pages/[id].vue", "pages/[id].vue", true),
            ("**", "../secret.js", false),
            ("*/*.js", "../secret.js", false),
            ("../ui/**", "../ui/button.js", true),
            ("../ui/**", "../ui/../secret.js", false),
        ] {
            let patterns = Patterns::new("gate.allow", &[pattern.into()]).unwrap();
            assert_eq!(patterns.covers(path), covered, "{pattern} against {path}");
        }
    }
}
