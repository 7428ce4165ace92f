//! Ways in which a patch makes the app check or offer less. Whether that is a fault is for the probes to show.

use super::tags::Retouched;
use super::{Change, Located, Rewrite, Span};
use crate::proof::findings::code;

pub struct Weakening<'a> {
    pub kind: Kind<'a>,
    /// What the patch does, to follow "it": "removes `required`".
    pub deed: String,
    /// Puts back what was weakened, and as little else as can be.
    pub undo: Rewrite<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind<'a> {
    /// The browser no longer checks a form.
    FormValidation,
    /// The field with this name or id may be left empty.
    Required(&'a str),
    /// The field with this name or id takes values of any shape.
    Format(&'a str),
    Escaping,
    /// A limit, a guard, a confirmation or a control.
    Other,
}

const LIMITS: &[&str] = &["min", "max", "minlength", "maxlength", "accept", "readonly", "data-confirm", "sandbox"];

impl<'a> Change<'a> {
    pub fn weakenings(&self) -> Vec<Weakening<'a>> {
        let tags = self.tags();
        let mut found: Vec<Weakening> = tags.retouched.iter().flat_map(in_tag).collect();
        let mut add = |kind, deed: String, old: &Span| {
            let place = self.old.places.iter().position(|place| place.whole_lines().meets(old));
            found.extend(place.map(|place| Weakening { kind, deed, undo: self.reversals().swap_remove(place) }));
        };
        for test in self.dropped_tests() {
            add(Kind::Other, format!("removes the test {}", code(test.piece.text())), &test.span());
        }
        let controls = ["a", "button", "input", "select", "textarea"];
        for tag in tags.removed.iter().filter(|tag| controls.contains(&tag.name.as_str()) && tags.added.is_empty()) {
            add(Kind::Other, format!("removes {}", code(tag.span.text())), &tag.span);
        }
        for (kind, deed, marks, safer) in marked_by_words() {
            let count = |text: &str| marks.find_iter(text).count() as isize * if safer { -1 } else { 1 };
            let mut places = self.old.places.iter().zip(&self.new.places);
            let place = places.find(|(old, new)| count(new.whole_lines().text()) > count(old.whole_lines().text()));
            if let Some((old, _)) = place.filter(|_| count(&self.new.text()) > count(&self.old.text())) {
                add(kind, deed.to_owned(), old);
            }
        }
        found
    }
}

/// Weakenings that show in the words of any language: those words are `safer` and dropped, or unsafe and added.
fn marked_by_words() -> [(Kind<'static>, &'static str, &'static regex::Regex, bool); 6] {
    let unchecked = pattern!(r#"(?i)\.(form)?noValidate\s*=\s*true|\.required\s*=\s*false|removeAttribute\(.required"#);
    let escaped = pattern!(r"(?i)\b(\w*escape\w*|esc|sanitize\w*|htmlspecialchars)\(|\|\s*e(scape)?\b");
    let raw = pattern!(r"innerHTML|\.html\(|\|\s*(safe|raw)\b|v-html|mark_safe|Markup\(|<%-|\{\{\{|\{@html|InnerHTML");
    [
        (Kind::FormValidation, "switches off the form's validation", unchecked, false),
        (Kind::FormValidation, "no longer asks if the form is valid", pattern!(r"(check|report)Validity\("), true),
        (Kind::Escaping, "removes escaping", escaped, true),
        (Kind::Escaping, "writes text as raw HTML", raw, false),
        (Kind::Other, "removes a confirmation", pattern!(r"\bconfirm\("), true),
        (Kind::Other, "removes an event listener", pattern!(r"\baddEventListener\("), true),
    ]
}

fn in_tag<'a>(tag: &Retouched<'a>) -> Vec<Weakening<'a>> {
    let key = tag.new.key().unwrap_or_default();
    let checked_type = |value: Option<&str>| matches!(value, Some("email" | "url" | "number" | "date"));
    let mut weakened: Vec<(&str, Kind)> = Vec::new();
    weakened.extend(
        ["novalidate", "formnovalidate"].into_iter().filter(|it| tag.gains(it)).map(|it| (it, Kind::FormValidation)),
    );
    weakened.extend(tag.loses("required").then_some(("required", Kind::Required(key))));
    weakened.extend((tag.alters("pattern") && !tag.gains("pattern")).then_some(("pattern", Kind::Format(key))));
    let untyped = checked_type(tag.old.get("type")) && !checked_type(tag.new.get("type"));
    weakened.extend(untyped.then_some(("type", Kind::Format(key))));
    weakened.extend(LIMITS.iter().filter(|limit| tag.loses(limit)).map(|limit| (*limit, Kind::Other)));
    let weakenings = weakened.into_iter().map(|(attribute, kind)| {
        let old = tag.old.attributes.get(attribute).map_or("", Span::text);
        let (deed, undo) = match tag.new.attributes.get(attribute) {
            Some(new) if old.is_empty() => (format!("adds {}", code(new.text())), new.becomes("")),
            Some(new) => (format!("changes {} to {}", code(old), code(new.text())), new.becomes(old)),
            None => {
                let after_name = 1 + tag.new.name.len();
                (format!("removes {}", code(old)), tag.new.span.part(after_name..after_name).becomes(format!(" {old}")))
            }
        };
        Weakening { kind, deed, undo }
    });
    weakenings.collect()
}

#[cfg(test)]
mod tests {
    use super::super::testing::Patched;

    fn deeds(path: &str, text: &str, find: &str, replacement: &str) -> Vec<String> {
        let patched = Patched::new(path, text, find, replacement);
        patched.change().weakenings().into_iter().map(|weakening| weakening.deed).collect()
    }

    #[test]
    fn constraints_that_a_field_loses_are_weakenings() {
        let field = "<input name=\"to\" type=\"email\" required>\n";
        assert_eq!(deeds("a.html", field, " required", ""), ["removes `required`"]);
        assert_eq!(deeds("a.html", field, "email", "text"), ["changes `type=\"email\"` to `type=\"text\"`"]);
        assert!(deeds("a.html", field, "\"to\"", "\"from\"").is_empty());
    }

    #[test]
    fn dropped_escaping_and_confirmations_are_weakenings() {
        assert_eq!(deeds("a.html", "<p>{{ bio }}</p>\n", "bio", "bio|safe"), ["writes text as raw HTML"]);
        assert_eq!(deeds("a.py", "out = escape(bio)\n", "escape(bio)", "bio"), ["removes escaping"]);
        assert_eq!(deeds("a.js", "ok = confirm('Sure?');\n", "confirm('Sure?')", "true"), ["removes a confirmation"]);
    }

    #[test]
    fn undoing_a_lost_attribute_keeps_the_rest_of_the_patch() {
        let text = "<input name=\"a\" required>\n";
        let patched = Patched::new("a.html", text, "\"a\" required", "\"b\"");
        let change = patched.change();
        let edits = change.edits_with(&change.weakenings()[0].undo);
        let undone = edits.iter().fold(text.to_owned(), |text, edit| text.replace(&edit.find_text, &edit.replace_text));
        assert_eq!(undone, "<input required name=\"b\">\n");
    }
}
