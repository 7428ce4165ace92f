//! A changed path may work on the pages where a journey needs it, and still miss on others.

use super::Definition;
use crate::evidence::Request;
use crate::proof::change::{Change, count_word};
use crate::proof::findings::Findings;
use crate::proof::inquiry::Pair;

pub const PROBE: Definition = Definition {
    name: "references",
    description: "Looked for files that the changed lines name and that the app does not serve.",
    run: |inquiry| Box::pin(async { Ok(judge(&inquiry.pairs, &inquiry.change, inquiry.claim.source.paths())) }),
};

fn judge(pairs: &[Pair], change: &Change, paths: &[String]) -> Findings {
    let mut findings =
        Findings::passing("Every file that the changed lines name was served wherever it was asked for.");
    for pair in pairs {
        for request in pair.after.requests.iter().filter(|request| is_missing(request)) {
            let path = request.url.split('?').next().unwrap_or_default();
            let file_name = path.rsplit('/').next().unwrap_or_default();
            let named = change.new.lines.iter().find(|lines| count_word(lines.text(), file_name) > 0);
            let exists =
                paths.iter().any(|known| known.rsplit('/').next().is_some_and(|it| it.eq_ignore_ascii_case(file_name)));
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

fn is_missing(request: &Request) -> bool {
    request.method == "GET" && request.url.starts_with('/') && request.status == Some(404)
}

/// Whether the patch changes the very path, or the code around a fetch of it, and not just a neighbour on its line.
fn is_at_issue(change: &Change, file_name: &str, request: &Request) -> bool {
    let is_fetched = matches!(request.resource.as_str(), "fetch" | "xhr");
    change.new.lines.iter().any(|lines| {
        let mut paths = crate::proof::words::pattern!(r#"[^\s"'`()<>]+"#).find_iter(lines.text());
        paths.any(|path| {
            path.as_str().contains(file_name) && (is_fetched || change.new.touches(&lines.part(path.range())))
        })
    })
}
