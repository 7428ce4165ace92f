//! Values for fields: ones that fit what a field declares, and ones that it should refuse.

use regex::Regex;

use super::view::{Control, Field};
use super::words::{UNIQUE, has_digit};
use crate::data::journey::{Journey, Locator};

const WORDS: [&str; 16] = [
    "Amber", "Birch", "Cedar", "Dune", "Ember", "Fjord", "Grove", "Heron", "Iris", "Juniper", "Kelp", "Lotus", "Maple",
    "Nutmeg", "Opal", "Poppy",
];
/// Stands in for `{{unique}}` while a value is checked against a field.
const TOKEN: &str = "a1b2c3d4";

/// Ends for typed text, which show a slip in encoding or in escaping.
pub const AWKWARD: &str = " & l'été";
pub const MARKUP: &str = " & l'été <wbr>";

/// Typed into a field that nothing is known about. It passes for an amount, and mostly for a name too.
const ANY_VALUE: &str = "25";

/// What the project's visible journeys enter, and where. Never a secret.
#[derive(Clone, Debug, Default)]
pub struct Samples(Vec<(Locator, String)>);

impl Samples {
    pub fn of(journeys: &[Journey]) -> Samples {
        let steps = journeys.iter().filter(|journey| !journey.hidden).flat_map(|journey| &journey.steps);
        let entries = steps.filter_map(|step| Some((step.action.target()?.clone(), step.action.entry()?.to_owned())));
        Samples(entries.filter(|(_, value)| !value.is_empty() && !value.contains("{{env")).collect())
    }

    /// `made_up` is a word for a plain text field, which a field for an amount refuses. Likelier to pass is something
    /// like what the field holds, else what a journey types there, else a number.
    pub fn likely(&self, control: &Control, made_up: String) -> String {
        let Field { r#type, min_length, .. } = &control.field;
        let is_word = made_up.contains(&format!(" {UNIQUE}")) && r#type == "text" && min_length.is_none();
        match self.0.iter().find(|(target, _)| control.answers_to(target)) {
            Some((_, typed)) if control.value.is_empty() && !control.is_password() => typed.clone(),
            _ if !is_word => made_up,
            _ if control.value.is_empty() => ANY_VALUE.to_owned(),
            _ => alike(&control.value),
        }
    }

    /// For a form that has refused made-up values. Unless a journey knows better, it takes the field's own example, and
    /// days and hours that are near and in order. `place` counts the form's earlier fields of this type.
    pub fn second_guess(&self, control: &Control, made_up: String, place: usize) -> String {
        // A field may still hold what was refused.
        let is_model = has_digit(&control.value) && !control.value.contains(UNIQUE);
        let control =
            &Control { value: if is_model { control.value.clone() } else { String::new() }, ..control.clone() };
        let Field { r#type, min, max, placeholder, .. } = &control.field;
        let example = pattern!(r"\S*[0-9].*").find(placeholder).map(|found| found.as_str().to_owned());
        let usual = match r#type.as_str() {
            "date" | "time" if !control.value.is_empty() => control.value.clone(),
            "date" if min.is_empty() && max.is_empty() => {
                (chrono::Local::now().date_naive() + chrono::Days::new(2 * place as u64)).to_string()
            }
            "time" if min.is_empty() && max.is_empty() => format!("{}:00", 12 + place.min(11)),
            "text" | "tel" if control.value.is_empty() => example.unwrap_or(made_up),
            _ => made_up,
        };
        self.likely(control, usual)
    }
}

/// A text of the same form: "AB-123" gives "AB-124", and "Pears" gives "Qears".
pub fn alike(value: &str) -> String {
    let plain = value.find("{{").unwrap_or(value.len());
    let last_digit = value[..plain].rfind(|c: char| c.is_ascii_digit());
    let place = last_digit.or_else(|| value[..plain].find(|c: char| c.is_ascii_alphabetic()));
    let Some(place) = place else { return format!("b{value}") };
    let next = match value.as_bytes()[place] {
        last @ (b'9' | b'z' | b'Z') => last - 1,
        other => other + 1,
    };
    format!("{}{}{}", &value[..place], char::from(next), &value[place + 1..])
}

/// A value that should be refused.
pub struct BadValue {
    pub value: String,
    /// Goes before the field's name: "an empty".
    pub flaw: &'static str,
    /// It breaks a rule that the field declares.
    pub declared: bool,
}

fn clues(control: &Control) -> String {
    let Field { key, r#type, hint, placeholder, .. } = &control.field;
    format!("{} {} {key} {type} {hint} {placeholder}", control.name, control.id).to_lowercase()
}

pub fn is_search(control: &Control) -> bool {
    pattern!("search|filter|query|find").is_match(&clues(control)) || control.field.key == "q"
}

/// Whether the field asks for a code that only the app knows, such as a voucher's.
pub fn wants_code(control: &Control) -> bool {
    pattern!("coupon|promo|voucher|discount|gift|invit|referral").is_match(&clues(control))
}

/// The first thing in a page or one of its files that looks like such a code.
pub fn find_code(text: &str) -> Option<String> {
    let codes = pattern!(r"(?-u:\b)[A-Z]{4,}-?[0-9]{1,4}[A-Z]*(?-u:\b)").find_iter(text);
    codes.map(|code| code.as_str().to_owned()).next()
}

/// A value that the field should accept and does not hold yet. `variant` tells one field's text from another's.
pub fn fitting(control: &Control, variant: usize) -> Option<String> {
    let field = &control.field;
    let mut words = WORDS.iter().cycle().skip(variant % WORDS.len()).take(WORDS.len());
    let word = words.find(|word| !control.value.to_lowercase().contains(&word.to_lowercase())).unwrap_or(&WORDS[0]);
    let within = |usual: &str| {
        [&field.min, &field.max].into_iter().find(|end| !end.is_empty()).map_or(usual, |end| end).to_owned()
    };
    let usual = match field.r#type.as_str() {
        "file" => return None,
        "number" | "range" => return Some(number(control, variant)),
        "date" => return Some(within("2031-03-14")),
        "datetime-local" => return Some(within("2031-03-14T10:30")),
        "month" => return Some(within("2031-03")),
        "week" => return Some(within("2031-W11")),
        "time" => return Some(within("10:30")),
        "color" => return Some("#336699".into()),
        "password" => "Sample-phrase-42".to_owned(),
        _ => by_purpose(control, word, variant),
    };
    let example = field.placeholder.trim_start_matches("e.g.").trim().to_owned();
    let padded = format!("{usual} {}", "and so on ".repeat(field.min_length.unwrap_or(0).min(2000) / 10 + 1));
    let padded =
        padded.chars().take(field.min_length.unwrap_or(0) + UNIQUE.len()).collect::<String>().trim().to_owned();
    let plain = [word.to_string(), format!("{}{UNIQUE}", word.to_lowercase()), "Sample-phrase-42".into(), example];
    let shapes =
        ["202-555-0142", "+12025550142", "AB1 2CD", "AB-1234", "ABC-123", "AB1234", "ABC123", "12/31", "12.50"];
    let runs = (1..=20)
        .flat_map(|length| ["1234567890", "ABCDEFGHIJ", "abcdefghij"].map(|run| run.repeat(2)[..length].to_owned()));
    let rule = rule(field);
    let mut candidates = [usual, padded].into_iter().chain(plain).chain(shapes.map(String::from)).chain(runs);
    candidates.find(|value| !value.is_empty() && fits(field, rule.as_ref(), value))
}

fn by_purpose(control: &Control, word: &str, variant: usize) -> String {
    let clues = clues(control);
    let is = |pattern: &Regex| pattern.is_match(&clues);
    let lower = word.to_lowercase();
    match () {
        _ if is(pattern!("e-?mail")) => format!("{lower}.{UNIQUE}@example.com"),
        _ if is(pattern!(r"(?-u:\b)url|website")) => format!("https://example.com/{lower}"),
        _ if is(pattern!(r"(?-u:\b)tel(?-u:\b)|phone")) => "2025550142".into(),
        _ if is(pattern!("zip|post.?code|postal")) => "12345".into(),
        _ if is(pattern!("user.?name|slug|handle")) => format!("{lower}_{UNIQUE}"),
        _ if is(pattern!(r"numeric|decimal|amount|price|quantity|qty|(?-u:\b)age(?-u:\b)")) => number(control, variant),
        _ if is(pattern!(r"(?-u:\b)date(?-u:\b)|yyyy")) => "2031-03-14".into(),
        _ => format!("{word} {UNIQUE}"),
    }
}

fn number(control: &Control, variant: usize) -> String {
    let bound = |text: &str, open: f64| text.parse::<f64>().ok().filter(|value| value.is_finite()).unwrap_or(open);
    let (min, max) = (bound(&control.field.min, f64::MIN), bound(&control.field.max, f64::MAX));
    let wanted = [3.0 + (variant % 3) as f64, 2.0, max, min].into_iter().map(|value| value.max(min).min(max));
    let mut texts = wanted.filter(|value| value.abs() < 1e15).map(|value| value.to_string());
    texts.find(|text| *text != control.value).unwrap_or_else(|| control.value.clone())
}

fn rule(field: &Field) -> Option<Regex> {
    (!field.pattern.is_empty()).then(|| Regex::new(&format!("^(?:{})$", field.pattern)).ok()).flatten()
}

fn fits(field: &Field, rule: Option<&Regex>, value: &str) -> bool {
    let value = value.replace(UNIQUE, TOKEN);
    let lengths = field.min_length.unwrap_or(0)..=field.max_length.unwrap_or(usize::MAX);
    lengths.contains(&value.chars().count()) && rule.is_none_or(|rule| rule.is_match(&value))
}

/// Values that the field should refuse: first those that it declares, then those that only the app may check.
/// `may_be_optional` says that its form marks the fields that it needs, so that an unmarked one takes any text.
pub fn unfitting(control: &Control, may_be_optional: bool) -> Vec<BadValue> {
    let field = &control.field;
    let is_needed = field.required || !(may_be_optional || wants_code(control));
    let is_text = is_needed && matches!(field.r#type.as_str(), "text" | "textarea" | "search");
    let past = |end: &str, by: f64| end.parse::<f64>().ok().filter(|_| field.r#type == "number").map(|end| end + by);
    let malformed = match rule(field) {
        Some(rule) => ["1", "x", "!?"].into_iter().find(|value| !rule.is_match(value)),
        None => (field.r#type == "url" || clues(control).contains("email")).then_some("not valid"),
    };
    let is_typed = !field.pattern.is_empty() || matches!(field.r#type.as_str(), "url" | "email");
    let is_free = is_text && field.pattern.is_empty();
    let found = [
        (malformed.map(String::from), "a malformed", is_typed),
        (past(&field.min, -1.0).map(|value| value.to_string()), "too low a", true),
        (past(&field.max, 1.0).map(|value| value.to_string()), "too high a", true),
        (field.min_length.filter(|length| *length > 1).map(|_| "x".into()), "too short a", true),
        (is_needed.then(String::new), "an empty", field.required),
        (wants_code(control).then(|| "NO-SUCH-CODE".into()), "an unknown", false),
        (is_free.then(|| "   ".into()), "a blank", false),
        ((is_free && field.min_length.is_none()).then(|| "x".into()), "a one-letter", false),
        (
            (is_free && field.r#type == "text" && field.max_length.is_none()).then(|| "long ".repeat(52)),
            "a very long",
            false,
        ),
        ((field.r#type == "number" && field.min.is_empty()).then(|| "-1".into()), "a negative", false),
    ];
    found.into_iter().filter_map(|(value, flaw, declared)| Some(BadValue { value: value?, flaw, declared })).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn control(field: Value) -> Control {
        serde_json::from_value(json!({ "kind": "field", "field": field })).unwrap()
    }

    #[test]
    fn a_value_fits_what_the_field_declares() {
        let value = |field| fitting(&control(field), 0).unwrap();
        assert_eq!(value(json!({ "type": "text" })), "Amber {{unique}}");
        assert_eq!(value(json!({ "type": "email" })), "amber.{{unique}}@example.com");
        assert_eq!(value(json!({ "type": "text", "pattern": "[0-9]{4}" })), "1234");
        assert_eq!(value(json!({ "type": "text", "pattern": "[A-Z]{2}-\\d{4}" })), "AB-1234");
        assert_eq!(value(json!({ "type": "text", "max_length": 6 })), "Amber");
        assert_eq!(value(json!({ "type": "number", "min": "18", "max": "99" })), "18");
        assert!(value(json!({ "type": "textarea", "min_length": 50 })).replace(UNIQUE, TOKEN).len() >= 50);
    }

    #[test]
    fn an_edit_gets_a_value_that_the_field_does_not_hold() {
        let filled = Control { value: "Amber {{unique}}".into(), ..control(json!({ "type": "text" })) };
        assert_eq!(fitting(&filled, 0).unwrap(), "Birch {{unique}}");
    }

    #[test]
    fn declared_limits_are_overstepped_first() {
        let bad = unfitting(&control(json!({ "type": "number", "min": "1", "max": "9", "required": true })), true);
        assert_eq!(bad.iter().map(|bad| bad.value.as_str()).collect::<Vec<_>>(), ["0", "10", ""]);
    }
}
