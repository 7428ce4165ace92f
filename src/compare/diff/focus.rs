//! Where a change points a walk: the controls and pages that it names, and the kinds of walk that it calls for.

use std::collections::BTreeSet;

use regex::Regex;

use super::Diff;
use crate::data::config::Config;
use crate::page::moves::Move;
use crate::page::view::Control;
use crate::page::words;

const MAX_ENTRIES: usize = 8;
/// A longer line is generated, and would name everything.
const MAX_LINE: usize = 400;

#[derive(Default)]
pub struct Focus {
    /// The names in the hunks, in the definitions around them and in their files' paths.
    nearby: BTreeSet<String>,
    /// The same as words in their order, between spaces.
    phrases: String,
    /// The names in the changed lines alone.
    edited: BTreeSet<String>,
    /// Addresses of routes in or around the hunks.
    routes: Vec<String>,
    pub style_sheets: BTreeSet<String>,
    /// It may change what fits on a narrow screen.
    pub layout: bool,
    /// It changes more than styles and wording.
    pub logic: bool,
    /// It may change which values are refused.
    pub checks: bool,
    /// It changes how text is escaped, other than by formatting it.
    pub escaping: bool,
}

impl Focus {
    /// Takes in one hunk. `above` is its file up to there, and `unified` has its context.
    pub(super) fn add(&mut self, path: &str, above: &str, [removed, added]: [&str; 2], unified: &str) {
        let first_line = removed.lines().chain(added.lines()).find(|line| !line.trim().is_empty());
        let lines = enclosing(above, first_line.unwrap_or_default()).into_iter().chain(unified.lines().skip(1));
        let around = lines.filter(|line| line.len() <= MAX_LINE).collect::<Vec<_>>().join("\n");
        let edited = format!("{removed}\n{added}");
        self.nearby.extend(names(&around).chain(names(path)).chain(words::words(path)));
        self.phrases += &format!(" {} ", words::words(&around).join(" "));
        self.edited.extend(names(&edited));
        let routes = pattern!(r#"(?m)^[^+].*?(?:route|get|path)\W{1,3}(/[A-Za-z][A-Za-z/_-]*)["']"#);
        self.routes.extend(routes.captures_iter(&around).map(|found| found[1].to_owned()));

        let is_style = pattern!(r"(?i)\.(css|s[ac]ss|less|styl)$").is_match(path);
        let is_markup = pattern!(r"(?i)\.html?$").is_match(path);
        let logic = !(is_style || (is_markup && behaviour(removed) == behaviour(added)));
        let looks = |lines| {
            let rules = pattern!(
                r#"(?i)(class(name|list)?|style)\W{1,3}[^"'<>]*|@media.*|matchmedia.*|(inner|client)width.*|viewport.*|(display|position|width|z-index|visibility):.*"#
            );
            rules.find_iter(lines).map(|found| found.as_str()).collect::<Vec<_>>()
        };
        self.layout |= is_style || looks(removed) != looks(added);
        self.style_sheets.extend(is_style.then(|| path.to_owned()));
        self.logic |= logic;
        self.escaping |= pattern!("(?i)safe|escape|innerhtml|adjacenthtml|markup|v-html|raw").is_match(&edited)
            && !pattern!("(?i)markdown|sanit|purif|bleach").is_match(added);
        self.checks |= logic
            && (pattern!(r"(?i)(?-u:\b)(if|unless)(?-u:\b)|max|min|limit|len|trim|strip|match|pattern|regex|require")
                .is_match(removed)
                || pattern!(r"(?i)valid|error|raise|throw|abort|(?-u:\b)4(00|22)").is_match(&around));
    }

    pub(super) fn forget_names(&mut self) {
        (self.nearby, self.phrases, self.edited, self.routes) = Default::default();
    }

    /// Whether the change names one of the move's controls, or the page that it leads to.
    pub fn touches(&self, offer: &Move) -> bool {
        offer.controls().any(|control| self.names(control))
    }

    /// Whether a name in the changed lines matches.
    pub fn edits(&self, pattern: &Regex) -> bool {
        self.edited.iter().any(|name| pattern.is_match(name))
    }

    fn names(&self, control: &Control) -> bool {
        let page = control.href.as_deref().map(words::page_of).unwrap_or_default();
        let page = page.rsplit('/').find(|segment| *segment != "*").unwrap_or_default().trim_end_matches(".html");
        let mut own = [control.id.as_str(), &control.field.key, page].into_iter().filter(|name| name.len() >= 4);
        own.any(|name| self.nearby.contains(&name.to_lowercase()))
            || (control.skeleton.len() >= 4 && self.phrases.contains(&format!(" {} ", control.skeleton)))
            || control.class.split_whitespace().any(|class| class.len() >= 6 && self.edited.contains(class))
    }
}

impl Diff {
    /// Addresses of the changed pages and routes, which no link need lead to.
    pub fn entries(&self, config: &Config) -> Vec<String> {
        let folder = config.app.static_folder.as_ref().map(|folder| folder.to_string_lossy());
        let pages = self.files.iter().filter(|file| file.before.is_some() && file.after.is_some());
        let served = pages.filter(|file| file.path.ends_with(".html")).filter_map(|file| {
            let path = file.path.strip_prefix(folder.as_deref()?.trim_matches(['.', '/']))?;
            Some(format!("/{}", path.trim_start_matches('/')))
        });
        let routes = self.focus.routes.iter().filter(|url| !pattern!("(?i)^/api/|out$|delete").is_match(url));
        let mut seen = BTreeSet::new();
        served.chain(routes.cloned()).filter(|url| seen.insert(url.clone())).take(MAX_ENTRIES).collect()
    }
}

fn names(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_').map(str::to_lowercase)
}

/// The lines that open the blocks around `line`, going by indentation, and the decorators of the outermost.
fn enclosing<'a>(above: &'a str, line: &str) -> Vec<&'a str> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (mut depth, mut found, mut follows_opener) = (indent(line), Vec::new(), false);
    for earlier in above.lines().rev().filter(|earlier| !earlier.trim().is_empty()) {
        follows_opener = indent(earlier) < depth || (follows_opener && earlier.trim_start().starts_with('@'));
        if follows_opener {
            depth = indent(earlier).min(depth);
            found.push(earlier);
        } else if depth == 0 {
            break;
        }
    }
    found
}

/// Markup without its wording and styling. A line with no tag may be a script's, and stays.
fn behaviour(markup: &str) -> String {
    let dressing = pattern!(r#"\s(class|style|title|alt|placeholder|aria-label)="[^"{]*"|>[^<>{}$;=\n]*"#);
    dressing.replace_all(markup, "").split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use super::super::tests::diff;
    use super::*;

    fn calls_for(path: &str, before: &str, after: &str) -> [bool; 3] {
        let Focus { layout, logic, checks, .. } = diff(path, before, after).focus;
        [layout, logic, checks]
    }

    #[test]
    fn a_change_calls_only_for_the_walks_that_could_show_it() {
        assert_eq!(calls_for("a.html", "<h1>Hello</h1>\n", "<h1>Welcome</h1>\n"), [false, false, false]);
        assert_eq!(calls_for("a.html", "<a class=\"x\">Go</a>\n", "<a class=\"y\">Go</a>\n"), [true, false, false]);
        assert_eq!(calls_for("a.scss", "a { color: red }\n", "a { color: tan }\n"), [true, false, false]);
        assert_eq!(calls_for("a.html", "<b>{{ a }}</b>\n", "<b>{{ b }}</b>\n"), [false, true, false]);
        assert_eq!(calls_for("a.py", "if len(name) > 9:\n", "if len(name) > 99:\n"), [false, true, true]);
    }

    #[test]
    fn a_hunk_names_the_route_and_function_around_it() {
        let view = |last: &str| {
            let body = "    a()\n".repeat(6);
            format!("def other():\n    b()\n@app.route('/team/invite')\ndef send_invite():\n{body}    {last}\n")
        };
        let focus = diff("app.py", &view("c()"), &view("d()")).focus;
        assert_eq!(focus.routes, ["/team/invite"]);
        let link = |href: &str| Control { href: Some(href.into()), ..Control::default() };
        assert!(focus.names(&link("/team/invite/7")) && !focus.names(&link("/other")));
    }
}
