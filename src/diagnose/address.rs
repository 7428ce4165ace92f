//! Relates the addresses that the browser asked for to the literals that spell them and the files that answer them.

use percent_encoding::percent_decode_str;

use crate::base::address::path_of;
use crate::source::reading::words::{HOLE, skeleton};
use crate::source::reading::{Project, Span};

/// How many files are parsed in search of one address.
const MAX_FILES: usize = 80;

pub fn decoded_path(url: &str) -> String {
    percent_decode_str(path_of(url)).decode_utf8_lossy().into_owned()
}

pub fn segments(path: &str) -> Vec<&str> {
    path.split('/').filter(|segment| !matches!(*segment, "" | "." | "..")).collect()
}

/// The project's file that a URL, a source map's entry or a path in a traceback stands for: the one that shares the
/// longest ending with it, where one path ends in the whole of the other.
pub fn file_for<'a>(paths: &'a [String], url: &str) -> Option<&'a str> {
    let mut path = decoded_path(url);
    if path.ends_with('/') {
        path += "index.html";
    }
    let wanted = segments(&path);
    let name = wanted.last()?;
    let shared = |file: &'a String| {
        let own = segments(file);
        let shared = own.iter().rev().zip(wanted.iter().rev()).take_while(|(one, other)| one == other).count();
        let fits = shared == own.len() || shared == wanted.len() || (shared > 0 && shared + 1 == wanted.len());
        (fits && shared > 0).then_some(((shared, std::cmp::Reverse(own.len())), file.as_str()))
    };
    paths.iter().filter(|file| file.ends_with(name)).filter_map(shared).max().map(|(_, file)| file)
}

/// Whether a segment of a route or a template stands for any value.
pub fn is_variable(segment: &str) -> bool {
    segment.contains([HOLE, '<', '(', '*', '[', '\\']) || segment.starts_with(':')
}

/// From 0 to 1: how much of the path the literal spells. It may be relative, hold placeholders, or be only a part.
pub fn spelling(literal: &str, path: &str) -> f64 {
    let skeleton = skeleton(literal);
    let (written, asked) = (segments(path_of(&skeleton)), segments(path));
    if written.is_empty() || written.iter().all(|segment| segment.chars().all(|letter| !letter.is_alphanumeric())) {
        return 0.0;
    }
    let agrees = |written: &str, asked: &str| match written.split_once(HOLE) {
        Some((start, rest)) => asked.starts_with(start) && asked.ends_with(rest.rsplit(HOLE).next().unwrap_or(rest)),
        None => written == asked || is_variable(written),
    };
    // A leading placeholder is a base address, which may be empty.
    let written = if written[0] == HOLE.to_string() { &written[1..] } else { &written[..] };
    let fits = |window: &[&str]| written.iter().zip(window).all(|(written, asked)| agrees(written, asked));
    match asked.windows(written.len()).rposition(fits) {
        Some(0) if written.len() == asked.len() => 1.0,
        Some(at) if at + written.len() == asked.len() && !skeleton.starts_with('/') => {
            if literal.contains(['.', '/']) {
                0.95
            } else {
                0.6
            }
        }
        Some(_) if literal.contains('/') => 0.5,
        _ if asked.last().is_some_and(|name| name.split('.').next() == Some(literal)) => 0.45,
        _ => 0.0,
    }
}

/// The literals that spell the path or a part of it, best first.
pub fn literals_spelling<'a>(project: &'a Project, path: &str) -> Vec<(Span<'a>, f64)> {
    let stems = segments(path).into_iter().filter_map(|segment| segment.split('.').next());
    let mut holders: Vec<_> = stems.filter(|stem| !stem.is_empty()).map(|stem| project.containing(stem)).collect();
    holders.sort_by_key(Vec::len);
    let mut documents: Vec<_> = holders.into_iter().flatten().filter(|d| !d.is_data()).take(MAX_FILES).collect();
    documents.sort_by_key(|document| document.path());
    documents.dedup_by_key(|document| document.path());
    let literals = documents.into_iter().flat_map(|document| document.literals()).filter(|l| l.text().len() < 200);
    let mut found: Vec<_> = literals.map(|literal| (literal, spelling(literal.text(), path))).collect();
    found.retain(|(_, share)| *share > 0.0);
    found.sort_by(|one, other| other.1.total_cmp(&one.1));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_names_the_file_with_the_longest_shared_ending() {
        let paths = ["index.html", "lib/app.js", "web/js/app.js", "web/my page.html"].map(String::from);
        assert_eq!(file_for(&paths, "/js/app.js?v=2"), Some("web/js/app.js"));
        assert_eq!(file_for(&paths, "/tmp/copy/lib/app.js"), Some("lib/app.js"));
        assert_eq!(file_for(&paths, "/my%20page.html"), Some("web/my page.html"));
        assert_eq!(file_for(&paths, "/"), Some("index.html"));
        assert_eq!(file_for(&paths, "/usr/lib/python/http/app.js"), None);
    }

    #[test]
    fn literals_spell_a_path_wholly_or_in_part() {
        assert_eq!(spelling("/a/${id}/b?x=1", "/a/7/b"), 1.0);
        assert_eq!(spelling("/a/<int:id>/b", "/a/7/b"), 1.0);
        assert!(spelling("../img/x.png", "/site/img/x.png") > 0.9);
        assert!(spelling("/api", "/api/things") > 0.0);
        assert_eq!(spelling("/a/c", "/a/b"), 0.0);
        assert_eq!(spelling("${anything}", "/a"), 0.0);
    }
}
