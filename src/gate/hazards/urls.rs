//! Recognises URLs that leave the app or run code.

use url::Url;

use super::{Hazards, Rule};
use crate::source::language::constant::OWN_HOST;

/// The holder of an address that a form is sent to.
pub const FORM: &str = "form";

/// Judges a value that the browser will take as a URL. `holder` is what uses it: a link to a site is not yet a form
/// that posts there.
pub fn judge(hazards: &mut Hazards, holder: &str, value: &str) {
    // `https:host` is a path on an https page and another host on an http page, so both are tried.
    let resolve = |scheme| Url::parse(&format!("{scheme}://{OWN_HOST}/")).and_then(|page| page.join(value)).ok();
    let mut readings = ["http", "https"].into_iter().filter_map(resolve);
    match readings.find(|url| url.host_str() != Some(OWN_HOST)) {
        Some(url) if runs_code(holder, &url) => hazards.add(Rule::ScriptUrl, url.as_str(), value.trim()),
        Some(url) if url.has_host() || url.scheme() == "file" || holder == FORM && url.scheme() == "mailto" => {
            add_outside(hazards, holder, &url, value.trim())
        }
        _ => search_text(hazards, value),
    }
}

/// Searches text that is not known to be a URL, such as a string in code.
pub fn search_text(hazards: &mut Hazards, text: &str) {
    if !text.contains([':', '/']) {
        return;
    }
    let joined = text.replace(['\t', '\r'], "");
    let outside = pattern!(
        r#"(?xi)
        (?<url> (?-u:\b)(?:https?|wss?|ftp): (?: [/\\]{2,}[^\s"'`<>()]* | [/\\]?[a-z0-9-]+\.[a-z0-9][^\s"'`<>()]* ) )
        | (?:^\s*|["'`(=:_]) (?<relative> /[/\\]+ (?:[a-z0-9-]+\.[a-z0-9]|localhost|\[) [^\s"'`<>()]* )
        | ^(?<computed> //_\S* )$"#
    );
    for found in outside.captures_iter(&joined) {
        let Some(spelling) = ["url", "relative", "computed"].iter().find_map(|it| found.name(it)) else { continue };
        let spelling = spelling.as_str();
        // Code parses a request's path against this base, and never fetches it.
        if matches!(spelling, "http://localhost" | "http://localhost/") && spelling == joined {
            continue;
        }
        let absolute = if spelling.starts_with('/') { format!("http:{spelling}") } else { spelling.to_owned() };
        match Url::parse(&absolute) {
            Ok(url) if url.host_str() == Some(OWN_HOST) => {}
            Ok(url) => add_outside(hazards, "", &url, spelling),
            // A bare `https://` is a prefix that code looks for.
            Err(_) if spelling.ends_with(['/', '\\']) && spelling.len() <= "https://".len() => {}
            Err(_) if spelling.contains(OWN_HOST) => {}
            Err(_) => hazards.add(Rule::OutsideUrl, spelling, spelling),
        }
    }
    let script = pattern!(
        r#"(?i)(?:^[\x00- ]*|["'`(=])((?:javascript|vbscript):(?:[^\s"']|\s+\S*[(=;]).*|data:text/(?:html|javascript).*)"#
    );
    for found in script.captures_iter(&joined.replace('\n', "")) {
        let spelling: String = found[1].chars().take(40).collect();
        hazards.add(Rule::ScriptUrl, "", &spelling);
    }
}

pub fn search_css(hazards: &mut Hazards, css: &str) {
    let token = pattern!(
        r#"(?xs) /\*.*?\*/
        | "(?<double>(?:[^"\\\n]|\\.)*)(?:"|\z) | '(?<single>(?:[^'\\\n]|\\.)*)(?:'|\z)
        | \(\s*(?<bare>(?:[^()"'\\\s]|\\[0-9a-fA-F]{1,6}\s?|\\.)+)
        | \\."#
    );
    for found in token.captures_iter(css) {
        let value = ["double", "single", "bare"].iter().find_map(|name| found.name(name));
        if let Some(value) = value.map(|value| value.as_str()).filter(|value| value.contains([':', '/', '\\'])) {
            judge(hazards, "style", &unescape_css(value));
        }
    }
}

fn unescape_css(value: &str) -> String {
    let escape = pattern!(r"(?s)\\(?:([0-9a-fA-F]{1,6})\s?|(.))");
    let unescaped = escape.replace_all(value, |found: &regex::Captures| match found.get(1) {
        Some(code) => u32::from_str_radix(code.as_str(), 16).ok().and_then(char::from_u32).into_iter().collect(),
        None => found[2].to_owned(),
    });
    unescaped.into_owned()
}

fn runs_code(holder: &str, url: &Url) -> bool {
    match url.scheme() {
        "javascript" | "vbscript" => true,
        "data" | "blob" => {
            matches!(holder, "script" | "iframe" | "frame" | "object" | "embed" | "base")
                || pattern!(r"(?i)^\s*(?:text|application)/[a-z+-]*(?:html|script|css)").is_match(url.path())
        }
        _ => false,
    }
}

fn add_outside(hazards: &mut Hazards, holder: &str, url: &Url, spelling: &str) {
    let is_namespace = url.host_str() == Some("www.w3.org")
        && pattern!(
            r"^/(?:1998/Math/MathML|1999/xhtml|1999/xlink|2000/svg|2000/xmlns/|XML/1998/namespace)(?:$|%2[27])"
        )
        .is_match(url.path());
    if !is_namespace {
        // The same address by another scheme is not a new one: moving to https is a common fix.
        let address = &url[url::Position::BeforeUsername..url::Position::AfterQuery];
        hazards.add(Rule::OutsideUrl, &format!("{holder} {address}"), spelling);
    }
}
