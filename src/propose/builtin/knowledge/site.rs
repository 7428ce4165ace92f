//! The addresses that the app answers at: its files and the routes that its source declares, in any language.

use std::collections::BTreeSet;

use crate::base::address::path_of;
use crate::data::config::Config;
use crate::data::evidence::JourneyResult;
use crate::diagnose::address::{decoded_path, file_for, segments};
use crate::diagnose::symptom::is_lost;
use crate::source::reading::{Document, Node, Project, Span, words};

pub struct Site<'a> {
    /// Each URL prefix with the folder that is served there.
    mounts: Vec<(String, String)>,
    pub routes: Vec<Route<'a>>,
    /// The paths that answered, and those that did not, in any journey.
    pub answered: BTreeSet<String>,
    pub lost: BTreeSet<String>,
}

/// An address that the source spells out.
pub struct Route<'a> {
    pub literal: Span<'a>,
    /// It begins with `/` or `#`, and has a hole for each placeholder.
    pub address: String,
    /// Whether the app answers here, rather than goes here.
    pub declared: bool,
    pub takes_post: bool,
}

impl<'a> Site<'a> {
    pub fn new(config: &Config, project: &Project, documents: &[&'a Document], results: &[JourneyResult]) -> Self {
        let requests = || results.iter().flat_map(|result| &result.requests).filter(|r| r.url.starts_with('/'));
        let answered = requests().filter(|r| !is_lost(r) && r.status.is_some_and(|status| status < 400));
        let answered: BTreeSet<String> = answered.map(|request| decoded_path(&request.url)).collect();
        let lost = requests().filter(|request| is_lost(request)).map(|request| decoded_path(&request.url));
        let lost = lost.filter(|path| !answered.contains(path)).collect();
        let literals = documents.iter().filter(|d| !d.is_data() && !d.is_style_sheet()).flat_map(|d| d.literals());
        let mounts = mounts(config, project.source.paths(), &answered);
        Site { mounts, routes: literals.filter_map(Route::at).collect(), answered, lost }
    }

    /// Where a file is probably served. A template is not.
    pub fn address_of(&self, file: &str) -> Option<String> {
        if file.split('/').any(|part| ["templates", "views", "node_modules"].contains(&part) || part.starts_with('.')) {
            return None;
        }
        let mounted = self.mounts.iter().filter_map(|(prefix, folder)| Some((prefix, file.strip_prefix(folder)?)));
        let mounted = mounted.min_by_key(|(_, rest)| rest.len()).map(|(prefix, rest)| format!("{prefix}{rest}"));
        let below = |folder| format!("/{file}").rsplit_once(folder).map(|(_, rest): (_, &str)| rest.to_owned());
        let public = below("/public/").map(|rest| format!("/{rest}"));
        let by_habit = public.or_else(|| Some(format!("/static/{}", below("/static/")?)));
        // Vite serves the project's folder and its `public` folder at the same root.
        mounted.filter(|address| !address.starts_with("/public/") || self.uses("/public/")).or(by_habit)
    }

    fn uses(&self, prefix: &str) -> bool {
        self.answered.iter().any(|path| path.starts_with(prefix))
    }

    /// Whether any link, form or script leads to the address.
    pub fn is_linked(&self, address: &str) -> bool {
        let leads_there = |route: &Route| crate::diagnose::address::spelling(route.literal.text(), address) > 0.9;
        self.routes.iter().any(|route| !route.declared && (route.address == address || leads_there(route)))
    }
}

fn mounts(config: &Config, paths: &[String], answered: &BTreeSet<String>) -> Vec<(String, String)> {
    let folder = |parts: &[&str]| parts.iter().map(|part| format!("{part}/")).collect::<String>();
    let mut mounts = Vec::new();
    if let Some(served) = config.app.static_folder.as_ref().filter(|_| config.app.build.is_none()) {
        let prefix = folder(&segments(config.app.base_path.as_deref().unwrap_or_default()));
        let served = served.strip_prefix(&config.folder).unwrap_or(served);
        return vec![(format!("/{prefix}"), folder(&segments(&served.to_string_lossy())))];
    }
    for path in answered.iter().filter(|path| path.contains('.')) {
        let Some(file) = file_for(paths, path) else { continue };
        let (asked, own) = (segments(path), segments(file));
        let shared = asked.iter().rev().zip(own.iter().rev()).take_while(|(one, other)| one == other).count();
        let mount = (format!("/{}", folder(&asked[..asked.len() - shared])), folder(&own[..own.len() - shared]));
        if !mounts.contains(&mount) {
            mounts.push(mount);
        }
    }
    mounts
}

impl<'a> Route<'a> {
    fn at(literal: Span<'a>) -> Option<Self> {
        let line = literal.lines();
        let before = literal.lead();
        let text = words::skeleton(literal.text().trim_start_matches('^').trim_end_matches('$'));
        let django = pattern!(r#"\b(re_)?path\(\s*r?["']$"#).is_match(before);
        let address = match text.as_str() {
            text if django => format!("/{text}"),
            text if pattern!(r"^#!?/\S*$").is_match(text) => text.split('?').next()?.to_owned(),
            text if pattern!(r"^/($|[\w\x01<:(|])\S*$").is_match(text) => path_of(text).to_owned(),
            text if pattern!(r"^[\w./-]+\.html?($|[?#])").is_match(text) && is_link(before) => {
                format!("/{}", segments(path_of(text)).join("/"))
            }
            _ => return None,
        };
        let registered = pattern!(r#"(?i)(route\w*|url_rule|mapping|nest|handle\w*|match|startswith)\(\s*r?["'`]\^?$"#);
        let by_method =
            pattern!(r#"(?i)(@\w+|app|router|server|routes?|bp)\.(get|post|put|patch|delete|all|use)\(["'`]$"#);
        let compared = pattern!(r#"([=!]==?|\bcase|\bpath\s*[:=]|\bin\s*\()\s*["'`]$"#);
        let keyed = pattern!(r#"^["']\s*(:|=>)"#).is_match(literal.following()) && !before.contains('?');
        let declared = django || keyed || [registered, by_method, compared].iter().any(|form| form.is_match(before));
        let function = literal.document.node_at(literal).and_then(Node::function).and_then(Node::function_name);
        let takes_post =
            words::has_word(line.text(), &["post"]) || function.is_some_and(|f| words::has_word(f.text(), &["post"]));
        Some(Route { literal, address, declared, takes_post: declared && takes_post })
    }
}

fn is_link(before: &str) -> bool {
    pattern!(r#"(?i)(href|action|location|assign|replace|redirect|open)\s*[=(:]\s*["'`]?$"#).is_match(before)
}

/// The way from the page or file at `base` to `target`. Both are absolute paths.
pub fn relative(base: &str, target: &str) -> String {
    let folder = segments(&base[..base.rfind('/').unwrap_or(0)]);
    let wanted: Vec<&str> = target.trim_start_matches('/').split('/').collect();
    let shared = folder.iter().zip(&wanted[..wanted.len() - 1]).take_while(|(one, other)| one == other).count();
    let way = format!("{}{}", "../".repeat(folder.len() - shared), wanted[shared..].join("/"));
    if way.is_empty() { "./".to_owned() } else { way }
}

/// The absolute path that a reference on the page or in the file at `base` leads to.
pub fn resolve(base: &str, reference: &str) -> Option<String> {
    let base = url::Url::parse("app://app").ok()?.join(base).ok()?;
    Some(decoded_path(base.join(reference).ok()?.path()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_way_leads_to_its_target() {
        for (base, target) in [("/a/b.html", "/a/c.html"), ("/a/b/", "/x/y.js"), ("/", "/a/b"), ("/a/b", "/a/")] {
            assert_eq!(resolve(base, &relative(base, target)).unwrap(), target);
        }
    }
}
