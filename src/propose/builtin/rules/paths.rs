//! Addresses and file names that lead nowhere.

use std::collections::BTreeMap;

use super::prelude::*;
use crate::base::address::path_of;
use crate::data::evidence::Request;
use crate::diagnose::address::{decoded_path, is_variable, literals_spelling, segments, spelling};
use crate::diagnose::symptom::{Symptom, describe_request};
use crate::propose::builtin::knowledge::site::{relative, resolve};

functions! {
    Project: lost_address, misnamed_route, missing_file;
    Tag: base_address;
}

const SCRIPT_ENDINGS: &[&str] =
    &["", ".js", ".jsx", ".ts", ".tsx", ".mjs", ".vue", ".json", "/index.js", "/index.ts", "/index.jsx", "/index.tsx"];
const KINDS_OF_FILE: &[&[&str]] = &[
    &["js", "mjs", "cjs", "jsx", "ts", "tsx", "vue"],
    &["html", "htm"],
    &["png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "ico"],
    &["woff", "woff2", "ttf", "otf"],
    &["css", "scss"],
];

fn lost_address(facts: &Facts) -> Vec<Offer> {
    let mut offers = Vec::new();
    for (path, (symptom, request)) in lost(facts) {
        let targets = targets(facts, symptom, request, &path);
        // The address is surely wrong, so the best target is worth an early trial however unlike it is.
        let best = targets.first().map_or(1.0, |(_, likelihood)| *likelihood);
        let lift = (0.6 + 0.4 * best) / best;
        // A picture that is missing rarely fails a journey, and nor does what passing journeys miss too.
        let harmless = facts.results.iter().any(|r| r.passed && r.requests.iter().any(|r| r.url == request.url));
        let weight = match request.resource.as_str() {
            "image" | "font" | "media" => 0.4,
            _ if harmless => 0.75,
            _ => 1.0,
        };
        for (literal, share) in literals_spelling(facts.project, &path).into_iter().take(12) {
            if facts.declared_routes().any(|route| route.literal == literal) && share > 0.9 {
                continue;
            }
            for (target, likelihood) in &targets {
                let Some(text) = respell(facts, symptom, literal, &path, target) else { continue };
                let why = format!("{}, but {target} exists.", describe_request(request));
                offers.push(Browser.offer(weight * share * likelihood * lift, literal.becomes(text), why));
            }
        }
    }
    offers
}

fn lost<'a>(facts: &Facts<'a>) -> BTreeMap<String, (&'a Symptom<'a>, &'a Request)> {
    let lost = facts.symptoms.iter().flat_map(|symptom| symptom.lost_requests().map(move |request| (symptom, request)));
    lost.map(|(symptom, request)| (decoded_path(&request.url), (symptom, request))).take(40).collect()
}

/// The addresses that the request may have been meant for, likeliest first.
fn targets(facts: &Facts, symptom: &Symptom, request: &Request, path: &str) -> Vec<(String, f64)> {
    let mut targets: BTreeMap<String, f64> = BTreeMap::new();
    let mut offer = |target: String, bonus: f64| {
        let loaded = request.resource != "document" && symptom.result.requests.iter().any(|r| r.url == target);
        let expected = super::links::fit_to_step(facts, symptom, &target);
        let (near, same_name) = (nearness(path, &target), last_segment(path) == last_segment(&target));
        let likelihood = (0.15 + 0.6 * near + bonus + 0.2 * expected) * if loaded && !same_name { 0.4 } else { 1.0 };
        if target != path && (!facts.site.lost.contains(&target)) {
            let best = targets.entry(target).or_default();
            *best = best.max(likelihood.min(1.0));
        }
    };
    let page = request.resource == "document";
    for file in facts.project.source.paths().iter().filter(|_| request.method == "GET") {
        let fits = same_kind(path, file) || (page && file.ends_with(".html"));
        let fits = fits || (extension(path).is_empty() && stem(path) == stem(file));
        if let Some(address) = fits.then(|| facts.site.address_of(file).or_else(|| beside(path, file))).flatten() {
            let unused = facts.related.iter().all(|document| !document.text().contains(last_segment(file)));
            offer(address, if unused { 0.2 } else { 0.05 });
        }
    }
    if ["script", "stylesheet", "image", "font"].contains(&request.resource.as_str()) {
        return best_few(4, targets);
    }
    for route in facts.site.routes.iter().filter(|route| route.address.starts_with('/')) {
        let right_method = request.method == "POST" && route.takes_post;
        let bonus = 0.1 * f64::from(route.declared) + 0.3 * f64::from(right_method);
        let unused = route.declared && !facts.site.is_linked(&route.address);
        let resembles = route.declared || extension(&route.address) == extension(path);
        for target in variants(&route.address, path).into_iter().filter(|_| resembles) {
            offer(target, bonus + 0.1 * f64::from(unused));
        }
    }
    offer(path.strip_suffix('/').map_or(format!("{path}/"), str::to_owned), -0.6);
    best_few(6, targets)
}

/// The file's address if it lies in the folder that the lost path names. When an app's entry is lost, nothing else
/// is asked for that could show where files are served.
fn beside(path: &str, file: &str) -> Option<String> {
    let ((asked, _), (folder, name)) = (path.rsplit_once('/')?, file.rsplit_once('/')?);
    (!asked.is_empty() && format!("/{folder}").ends_with(asked)).then(|| format!("{asked}/{name}"))
}

/// The route with its variables taken from the lost path. A route may also be only the end of an address, below a
/// prefix, or a pattern, whose words then stand in for a part of the path that is like them.
fn variants(route: &str, path: &str) -> Vec<String> {
    let (parts, asked) = (segments(route), segments(path));
    let mut variants = Vec::new();
    if !route.contains(['(', '|']) {
        let mut values = asked.iter().filter(|segment| segment.contains(|letter: char| letter.is_ascii_digit()));
        let fill = |(at, part): (usize, &&str)| match is_variable(part) {
            true => values.next().or(asked.get(at)).map(|value| format!("/{value}")),
            false => Some(format!("/{part}")),
        };
        if let Some(filled) = parts.iter().enumerate().map(fill).collect::<Option<String>>() {
            let filled = filled + if route.ends_with('/') { "/" } else { "" };
            if asked.len() > parts.len() && !parts.is_empty() && likeness(last_segment(path), &filled) > 0.4 {
                variants.push(format!("/{}{filled}", asked[..asked.len() - parts.len()].join("/")));
            }
            variants.push(filled);
        }
        return variants;
    }
    for word in pattern!(r"/([A-Za-z][\w-]+)").captures_iter(route) {
        let unknown = asked.iter().filter(|part| !route.contains(**part) && part.parse::<u64>().is_err());
        variants.extend(unknown.map(|part| path.replacen(&format!("/{part}"), &format!("/{}", &word[1]), 1)));
    }
    variants
}

/// The literal as it must be written to lead to `target` instead of `path`.
fn respell(facts: &Facts, symptom: &Symptom, literal: Span, path: &str, target: &str) -> Option<String> {
    let text = literal.text();
    let (written, rest) = text.split_at(path_of(text).len());
    if !words::has_placeholder(written) {
        if decoded_path(written) == path {
            return Some(format!("{}{rest}", target.replace(' ', "%20")));
        }
        let own = facts.site.address_of(literal.path());
        let pages = symptom.result.requests.iter().filter(|r| r.resource == "document").map(|r| r.url.as_str());
        let mut bases = own.as_deref().into_iter().chain(pages).chain([symptom.result.url.as_str()]);
        if let Some(base) = bases.find(|base| resolve(base, written).as_deref() == Some(path)) {
            // What many pages share cannot be relative to one of them.
            if own.as_deref() != Some(base) && (literal.document.is_markup() || spelling(written, target) > 0.9) {
                return Some(format!("{target}{rest}"));
            }
            let way = relative(path_of(base), target);
            let imported = pattern!(r#"\b(from|import)\s*\(?["']$"#).is_match(literal.preceding());
            let dot = if (written.starts_with("./") || imported) && !way.starts_with('.') { "./" } else { "" };
            return Some(format!("{dot}{way}{rest}"));
        }
    }
    let rooted = format!("/{}", text.trim_start_matches(['.', '/']));
    if rooted != text && text.contains('/') && spelling(&rooted, target) == 1.0 {
        return Some(rooted);
    }
    replace_difference(text, path, target)
}

/// Makes in `text` the change that turns `path` into `target`, if it holds the part that changes.
fn replace_difference(text: &str, path: &str, target: &str) -> Option<String> {
    let pieces = |path| pattern!(r"[/.]?[^/.]+|/").find_iter(path).map(|piece| piece.as_str()).collect::<Vec<_>>();
    let (old, new) = (pieces(path), pieces(target));
    let start = old.iter().zip(&new).take_while(|(one, other)| one == other).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(one, other)| one == other).count();
    // Something that is only inserted needs a neighbour to hold on to.
    let widenings = [(0, 0), (0, 1), (1, 0)].into_iter().filter(|(left, right)| *left <= start && *right <= end);
    widenings.into_iter().find_map(|(left, right)| {
        let old = old[start - left..old.len() - end + right].concat();
        let new = new[start - left..new.len() - end + right].concat();
        let rooted = format!("/{}", text.strip_prefix('/').unwrap_or(text));
        let is_whole = |at: &usize| !rooted[at + old.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '-');
        let at = rooted.rmatch_indices(&old).map(|(at, _)| at).find(is_whole).filter(|_| !old.is_empty())?;
        let changed = format!("{}{new}{}", &rooted[..at], &rooted[at + old.len()..]);
        Some(if text.starts_with('/') { changed } else { changed.trim_start_matches('/').to_owned() })
    })
}

fn misnamed_route(facts: &Facts) -> Vec<Offer> {
    let mut offers = Vec::new();
    for (path, (symptom, request)) in lost(facts) {
        let typed = symptom.actions.iter().any(|it| matches!(it, Action::Goto(url) if path_of(url) == path));
        let callers = literals_spelling(facts.project, &path).iter().filter(|(_, share)| *share > 0.9).count();
        let path_is_right = typed || callers > 1 || super::links::fit_to_step(facts, symptom, &path) >= 1.0;
        let unused = facts.declared_routes().filter(|route| !facts.site.is_linked(&route.address));
        let renames = unused.filter(|route| !facts.site.answered.contains(&route.address)).filter_map(|route| {
            let now = variants(&route.address, &path).into_iter().next()?;
            Some(((route.literal, replace_difference(route.literal.text(), &now, &path)?), nearness(&path, &now)))
        });
        offers.extend(nearest(2, renames, |(literal, text), near| {
            let why = format!("{}, and nothing leads to the route {literal}.", describe_request(request));
            Browser.offer(if path_is_right { 0.6 + 0.6 * near } else { 0.4 * near }, literal.becomes(text), why)
        }));
    }
    offers
}

fn missing_file(facts: &Facts) -> Vec<Offer> {
    let literals = facts.suspects.iter().flat_map(|document| document.literals());
    literals.filter_map(|literal| other_files(literal, facts)).flatten().collect()
}

/// If the literal names a file that the project does not have: the files most like it.
fn other_files(literal: Span, facts: &Facts) -> Option<Vec<Offer>> {
    let (name, own, paths) = (literal.text(), format!("/{}", literal.path()), facts.project.source.paths());
    let imported = name.starts_with('.') && pattern!(r#"\b(from|import|require)\s*\(?["']$"#).is_match(literal.lead());
    let opens = pattern!(r"\b(render\w*|extends|include|template\w*|static|open|readFile\w*|sendFile)\b");
    let opened = opens.is_match(literal.lead()) && pattern!(r"^[\w/-]+\.\w{2,5}$").is_match(name);
    let wanted = if imported { resolve(&own, name)? } else { format!("/{name}") };
    let is_it = |file: &String| match imported {
        true => file.strip_prefix(&wanted[1..]).is_some_and(|ending| SCRIPT_ENDINGS.contains(&ending)),
        false => format!("/{file}").ends_with(&wanted),
    };
    if !(imported || opened) || paths.iter().any(is_it) {
        return None;
    }
    let bare = extension(name).is_empty();
    let alike = paths.iter().filter(|file| same_kind(if bare { ".js" } else { name }, file) && **file != own[1..]);
    Some(nearest(3, alike.map(|file| (file, 0.2 + 0.8 * nearness(&wanted, file))), |file, near| {
        let text = if imported { relative(&own, &format!("/{file}")) } else { below_lookup_folder(file, name) };
        let text = if imported && !text.starts_with('.') { format!("./{text}") } else { text };
        let text = if bare { text.trim_end_matches(extension(file)).trim_end_matches('.') } else { &text };
        let why = format!("There is no {name}, but there is {file}.");
        Browser.only_if(facts.error_says(name)).offer(0.9 * near, literal.becomes(text), why)
    }))
}

/// The name that a template or static file goes by: its path below the folder that is searched for such files.
fn below_lookup_folder(file: &str, like: &str) -> String {
    let parts = segments(file);
    let folder = parts.iter().rposition(|part| ["templates", "views", "static", "public"].contains(part));
    parts[folder.map_or(parts.len().saturating_sub(segments(like).len()), |at| at + 1)..].join("/")
}

fn base_address(tag: Tag, facts: &Facts) -> Option<Offer> {
    let href = tag.attribute("href").filter(|_| tag.is("base") && !facts.site.lost.is_empty())?.value;
    let root = facts.config.app.base_path.as_deref().unwrap_or_default().trim_matches('/');
    let root = if root.is_empty() { "/".to_owned() } else { format!("/{root}/") };
    Some(Browser.offer(0.9, href.becomes(&root), format!("The base address is {href}, but the site is at {root}.")))
}

fn last_segment(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

fn extension(path: &str) -> &str {
    last_segment(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

fn stem(path: &str) -> &str {
    last_segment(path).split('.').next().unwrap_or_default()
}

fn same_kind(one: &str, other: &str) -> bool {
    let (one, other) = (extension(one).to_lowercase(), extension(other).to_lowercase());
    !one.is_empty() && (one == other || KINDS_OF_FILE.iter().any(|it| it.contains(&&*one) && it.contains(&&*other)))
}

/// From 0 to 1. The name counts for more than the folders.
fn nearness(one: &str, other: &str) -> f64 {
    let whole = if last_segment(one).eq_ignore_ascii_case(last_segment(other)) { 1.0 } else { 0.9 };
    0.7 * whole * likeness(stem(one), stem(other)) + 0.3 * likeness(one, other)
}
