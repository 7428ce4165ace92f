//! Turns the Recorder's selectors for an element into locators, the most robust first.

use std::sync::LazyLock;

use regex::Regex;

use super::recording::Selector;
use crate::data::journey::Locator;

/// The Recorder seldom says what role a name goes with, so a replay tries these.
const ROLES: &[&str] = &[
    "button",
    "link",
    "textbox",
    "checkbox",
    "radio",
    "combobox",
    "searchbox",
    "spinbutton",
    "tab",
    "menuitem",
    "option",
    "switch",
    "heading",
    "img",
    "cell",
];

static ARIA: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?s)^(.*?)(?:\[role=["']?([\w-]+)["']?\])?$"#));
static TEST_ID: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\w*\[data-testid=["']?([^"'\]\\]+)["']?\]$"#));
static STABLE_CSS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\w*(#[A-Za-z][A-Za-z_-]*\d?|\[(data-|name=)[^\]]+\])$"));
static XPATH_STEP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^([\w-]+|\*)(?:\[(\d+)\]|\[@([\w-]+=("[^"]*"|'[^']*'))\])?$"#));
static SECRET_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)pass[-_ ]?(word|wd|phrase|code|wort)|pwd|secret|api[-_ ]?key|token|kennwort|contrase|mot de passe|senha",
        r"|wachtwoord|пароль|密码|パスワード|(^|[^a-z])(pass|pw|pin|otp|cv[cv])([^a-z]|$)"
    ))
});

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a fixed pattern")
}

/// What a recording tells of one element.
#[derive(Clone, Default)]
pub struct Element {
    selectors: Vec<Selector>,
    name: Option<String>,
    role: Option<String>,
    text: Option<String>,
    /// Whether the name is that of an ancestor, as when the click fell on a button's icon.
    is_inside_named: bool,
    /// The stable ones first.
    pub css: Vec<String>,
    pub frame: Option<String>,
}

impl Element {
    pub fn new(selectors: &[Selector], frame: Option<String>) -> Element {
        let mut element = Element { selectors: selectors.to_vec(), frame, ..Element::default() };
        for parts in selectors.iter().map(Selector::parts) {
            let Some(last) = parts.last() else { continue };
            if last.starts_with("aria/") {
                element.note_aria(parts);
            } else if let Some(text) = last.strip_prefix("text/") {
                element.text.get_or_insert(tidy(text));
            } else {
                // A locator's CSS looks through shadow roots, so a path is just a chain of descendants.
                element
                    .css
                    .extend(parts.iter().map(|part| css_of(part)).collect::<Option<Vec<_>>>().map(|it| it.join(" ")));
            }
        }
        element.css.sort_by_key(|css| !STABLE_CSS.is_match(css));
        element
    }

    fn note_aria(&mut self, parts: &[String]) {
        let read = parts.iter().rev().filter_map(|part| ARIA.captures(part.strip_prefix("aria/")?));
        let named = read.enumerate().find(|(_, found)| !found[1].trim().is_empty());
        if let (None, Some((depth, found))) = (&self.name, named) {
            self.name = Some(tidy(&found[1]));
            self.role = found.get(2).map(|role| role.as_str().replace("image", "img"));
            self.role.take_if(|role| role == "generic" || role.starts_with(char::is_uppercase));
            self.is_inside_named = depth > 0;
        }
    }

    pub fn is(&self, other: &Element) -> bool {
        self.frame == other.frame && self.selectors.iter().any(|selector| other.selectors.contains(selector))
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        self.css.iter().any(|css| tags(css).next() == Some(tag))
    }

    pub fn takes_a_secret(&self) -> bool {
        let own_css = self.css.iter().filter_map(|css| css.split([' ', '>']).next_back());
        own_css.chain(self.name.as_deref()).any(|words| SECRET_FIELD.is_match(words))
    }

    /// The Recorder gives a field's value as its text.
    pub fn forget_text_with(&mut self, secret: &str) {
        self.text.take_if(|text| text.contains(secret) || secret.contains(text.as_str()));
    }

    /// The locators that can be trusted without seeing the page.
    pub fn locators(&self, is_field: bool) -> Vec<Locator> {
        let by = Locator::default;
        let name = self.name.clone();
        let test_id = self.css.iter().find_map(|css| Some(TEST_ID.captures(css)?[1].to_owned()));
        let css = |css: &String| Some(Locator { css: Some(css.clone()), ..by() });
        let (stable, positional) = self.css.split_at(self.css.partition_point(|css| STABLE_CSS.is_match(css)));
        let is_labelled = is_field || ["input", "select", "textarea"].iter().any(|tag| self.has_tag(tag));
        let label = name.clone().filter(|_| is_labelled && (is_field || self.text != name));
        // The Recorder cuts a text as short as it can be, so the whole name reads better.
        let whole = name.clone().filter(|name| self.text.as_ref().is_some_and(|text| name.contains(text.as_str())));
        let text = |text: &Option<String>| Some(Locator { text: Some(text.clone().filter(|_| !is_labelled)?), ..by() });
        let ranked = [
            self.known_role().filter(|_| name.is_some()).map(|role| self.with_role(role)),
            test_id.map(|test_id| Locator { test_id: Some(test_id), ..by() }),
            label.map(|label| exactly(Locator { label: Some(label), ..by() })),
            text(&whole).map(exactly),
        ];
        let ranked = ranked.into_iter().chain(stable.iter().map(css)).chain([text(&self.text)]);
        let last_resort = text(&name).map(exactly);
        let ranked = ranked.chain(positional.iter().map(css)).chain([last_resort]).flatten();
        ranked.map(|locator| Locator { frame: self.frame.clone(), ..locator }).collect()
    }

    /// Every locator that may find the element, for a replay to choose from.
    pub fn guesses(&self, is_field: bool) -> Vec<Locator> {
        let Some(name) = &self.name else { return self.locators(is_field) };
        let label = Locator { label: Some(name.clone()), ..Locator::default() };
        let placeholder = Locator { placeholder: Some(name.clone()), ..Locator::default() };
        let fields = [label, placeholder].map(exactly).into_iter().filter(|_| is_field);
        let roles = self.role.as_deref().into_iter().chain(ROLES.iter().copied()).map(|role| self.with_role(role));
        fields.chain(roles).chain(self.locators(is_field)).collect()
    }

    fn known_role(&self) -> Option<&str> {
        let depth = if self.is_inside_named { 4 } else { 1 };
        let from_tag = self.css.iter().flat_map(|css| tags(css).take(depth)).find_map(|tag| match tag {
            "a" => Some("link"),
            "button" => Some("button"),
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => Some("heading"),
            _ => None,
        });
        self.role.as_deref().or(from_tag)
    }

    fn with_role(&self, role: &str) -> Locator {
        exactly(Locator { role: Some(role.to_owned()), name: self.name.clone(), ..Locator::default() })
    }
}

/// The Recorder found the whole name to be unique. Capitals may come from the page's style, which locators ignore.
fn exactly(locator: Locator) -> Locator {
    let words = [&locator.name, &locator.label, &locator.placeholder, &locator.text].into_iter().flatten().next();
    Locator { exact: words.is_some_and(|words| *words != words.to_uppercase()), ..locator }
}

fn tidy(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The tag of each link in a chain, from the element upward. It is empty where the selector names none.
fn tags(css: &str) -> impl Iterator<Item = &str> {
    let links = css.rsplit([' ', '>']).filter(|link| !link.is_empty());
    links.map(|link| link.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next().unwrap_or_default())
}

fn css_of(part: &str) -> Option<String> {
    match part.split_once('/') {
        Some(("xpath", path)) => xpath_as_css(path),
        Some(("pierce", css)) => Some(css.to_owned()),
        Some(("aria" | "text", _)) => None,
        _ => Some(part.trim().to_owned()).filter(|css| !css.is_empty()),
    }
}

/// Only the plain paths that the Recorder writes.
fn xpath_as_css(path: &str) -> Option<String> {
    let link = |step| {
        let found = XPATH_STEP.captures(step)?;
        Some(match (&found[1], found.get(2), found.get(3)) {
            ("*", Some(index), _) => format!(":nth-child({})", index.as_str()),
            (tag, Some(index), _) => format!("{tag}:nth-of-type({})", index.as_str()),
            (tag, _, Some(attribute)) => format!("{}[{}]", tag.trim_matches('*'), attribute.as_str()),
            (tag, ..) => tag.to_owned(),
        })
    };
    Some(path.trim_start_matches('/').split('/').map(link).collect::<Option<Vec<_>>>()?.join(" > "))
}
