//! A changed path may work on the pages where a journey needs it, and still miss on others.

use super::Definition;
use crate::data::evidence::Request;
use crate::proof::change::{Change, Side, count_word};
use crate::proof::findings::Findings;
use crate::proof::inquiry::Pair;
use crate::proof::words::{file_name, path_of};

pub const PROBE: Definition = Definition {
    name: "references",
    description: "Looked for files that the changed lines name and that the app does not serve.",
    run: |inquiry| Box::pin(async { Ok(judge(&inquiry.pairs, &inquiry.change, inquiry.claim.source.paths())) }),
};

fn judge(pairs: &[Pair], change: &Change, paths: &[String]) -> Findings {
    let mut findings =
        Findings::passing("Every file that the changed lines name was served wherever it was asked for.");
    if let Some((meant, other)) = substitution(change, paths).filter(|(meant, _)| was_missed(pairs, meant)) {
        let text =
            format!("The patch names {other}, which is used for something else, in place of {}", file_name(meant));
        findings.refuse(false, format!("{text}. That file is there, at {meant}, and now nothing uses it."));
    }
    for pair in pairs {
        for request in pair.after.requests.iter().filter(|request| is_missing(request)) {
            let (path, file_name) = (path_of(&request.url), file_name(&request.url));
            let named = change.new.lines.iter().find(|lines| count_word(lines.text(), file_name) > 0);
            let exists = named_like(paths, file_name).is_some();
            let was_served = pair.before.requests.iter().any(|old| old.url == request.url && old.status == Some(200));
            let name = &pair.journey.name;
            match named.filter(|_| file_name.contains('.')) {
                Some(lines) if exists && is_at_issue(change, file_name, request) => findings.refuse(
                    pair.journey.hidden,
                    format!(
                        "The changed line {lines} names {file_name}, but in {name} the page still asks for it at \
                         {path}, which answers 404."
                    ),
                ),
                Some(lines) => findings.warn(format!("{lines} names {file_name}, and {path} answers 404 in {name}.")),
                None if was_served => findings.warn(format!("{path} was served before the patch and now answers 404.")),
                None => {}
            }
        }
    }
    findings
}

fn named_like<'a>(paths: &'a [String], name: &str) -> Option<&'a str> {
    paths.iter().map(String::as_str).find(|path| file_name(path).eq_ignore_ascii_case(name))
}

/// A file of the project that the patch stops naming, and the quite different one that it names instead.
fn substitution<'a>(change: &Change<'a>, paths: &'a [String]) -> Option<(&'a str, &'a str)> {
    let names = |side: &Side<'a>| -> Vec<&'a str> {
        let found = side.lines.iter().flat_map(|lines| pattern!(r"[\w@.-]+\.\w{2,5}\b").find_iter(lines.text()));
        found.map(|name| name.as_str()).filter(|name| named_like(paths, name).is_some()).collect()
    };
    let (old, new) = (names(&change.old), names(&change.new));
    let (dropped, added) = (old.iter().find(|it| !new.contains(it))?, new.iter().find(|it| !old.contains(it))?);
    let stem = |name: &str| name.split('.').next().unwrap_or_default().to_lowercase();
    let meant = named_like(paths, dropped)?;
    let is_unrelated = strsim::normalized_levenshtein(&stem(dropped), &stem(added)) < 0.5;
    (is_unrelated && change.uses_of(file_name(meant)) == 0 && change.uses_of(added) > 1).then_some((meant, *added))
}

/// Whether the baseline asked for the file in vain, in the page or as it was built.
fn was_missed(pairs: &[Pair], file: &str) -> bool {
    let name = file_name(file).to_lowercase();
    pairs.iter().map(|pair| pair.before).any(|before| {
        let statuses = |name: Option<&str>| {
            let asked =
                before.requests.iter().filter(|it| name.is_none_or(|name| it.url.to_lowercase().contains(name)));
            asked.filter_map(|request| request.status).collect::<Vec<_>>()
        };
        let named = statuses(Some(&name));
        named.contains(&404) || named.is_empty() && statuses(None).contains(&500)
    })
}

pub fn is_missing(request: &Request) -> bool {
    request.method == "GET" && request.url.starts_with('/') && request.status == Some(404)
}

/// Whether the patch changes the very path, or the code around a fetch of it, and not just a neighbour on its line.
fn is_at_issue(change: &Change, file_name: &str, request: &Request) -> bool {
    let is_fetched = matches!(request.resource.as_str(), "fetch" | "xhr");
    change.new.lines.iter().any(|lines| {
        let mut paths = pattern!(r#"[^\s"'`()<>]+"#).find_iter(lines.text());
        paths.any(|path| {
            path.as_str().contains(file_name) && (is_fetched || change.new.touches(&lines.part(path.range())))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::change::testing::Patched;

    #[test]
    fn a_file_may_be_found_or_give_way_to_its_like_but_not_to_any_other() {
        let files = [("a.html", "<img src=x/map.svg>\n<link href=logo.svg>\n"), ("map.svg", ""), ("logo.svg", "")];
        let paths = ["a.html", "logo.svg", "map.svg", "map.min.svg"].map(String::from);
        let substitutes = |path| substitution(&Patched::among(&files, "x/map.svg", path).change(), &paths).is_some();
        assert_eq!(["map.svg", "map.min.svg", "logo.svg"].map(substitutes), [false, false, true]);
    }
}
