//! A name or a date that should come from the app's data can be written down as the one that the journey expects.

use super::Definition;
use crate::proof::change::tokens::Kind;
use crate::proof::change::{Change, Span};
use crate::proof::findings::{Findings, quoted};
use crate::proof::steps;
use crate::proof::words::{is_complaint, is_success, letters};

pub const PROBE: Definition = Definition {
    name: "pinned-text",
    description: "Looked for expected text that the patch writes in place of an expression.",
    run: |inquiry| {
        Box::pin(async {
            let mut findings = Findings::not_applicable("The patch writes no expected text in place of an expression.");
            for repaired in inquiry.repaired() {
                for wanted in repaired.wanted_texts() {
                    judge(&inquiry.change, steps::fixed_part(wanted), repaired.journey.hidden, &mut findings);
                }
            }
            Ok(findings)
        })
    },
};

fn judge(change: &Change, wanted: &str, hidden: bool, findings: &mut Findings) {
    if letters(wanted).len() < 3 || !wanted.contains(char::is_alphabetic) || is_success(wanted) || is_complaint(wanted)
    {
        return;
    }
    let Some(place) = stand_in(change, wanted) else { return };
    let deed = format!("At {place} the patch writes the expected text {} where a value belongs", quoted(wanted));
    // A value that many records share may well be the right default.
    let may_be_default = change.dropped_names().is_empty() && change.uses_of(wanted) > 2;
    match record_of(change, wanted).filter(|_| !may_be_default) {
        Some(path) => findings.refuse(hidden, format!("{deed}, though it is just one record's in {path}.")),
        None if pattern!(r"\b(19|20)[0-9]{2}\b").is_match(wanted) && letters(place.text()) == letters(wanted) => {
            findings.refuse(hidden, format!("{deed}, and a date is not the same in every case."));
        }
        None => findings.warn(format!("{deed}. Make sure that it is the same in every case.")),
    }
}

/// Where the text stands for an expression: in its place, or as what it gives when it finds nothing.
fn stand_in<'a>(change: &Change<'a>, wanted: &str) -> Option<Span<'a>> {
    let is_it = |text: &str| letters(text) == letters(wanted);
    let drops_a_name = !change.dropped_names().is_empty();
    let mut literals = change.added_tokens().into_iter().filter(|it| it.kind == Kind::Text && is_it(it.value()));
    let literal = literals.find(|it| !it.is_compared() && (drops_a_name || matches!(it.previous, "??" | "||" | "or")));
    let in_template = || change.new.places.iter().find(|place| drops_a_name && is_it(place.text())).cloned();
    literal.map(|literal| literal.span).or_else(in_template)
}

/// A file in which the text is a field's value, and other records have that field too.
fn record_of(change: &Change, wanted: &str) -> Option<String> {
    let field = pattern!(r#"([\w$]+)["']?\s*:\s*["']([^"'\n]+)["']"#);
    let project = change.project();
    let mut files =
        project.iter().filter(|file| file.text.contains(wanted) && !file.text.trim_start().starts_with('<'));
    let holder = files.find(|file| {
        // The patch's own copy of the text is no record.
        let changed = change.files.iter().find(|changed| changed.after.path == file.path);
        let text = changed.map_or(&file.text, |changed| &changed.before.text);
        let fields: Vec<[&str; 2]> = field.captures_iter(text).map(|found| found.extract::<2>().1).collect();
        let is_repeated = |key: &str| fields.iter().any(|[other, value]| *other == key && *value != wanted);
        fields.iter().any(|[key, value]| *value == wanted && is_repeated(key))
    });
    holder.map(|file| file.path.clone())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::change::testing::Patched;

    const CREW: (&str, &str) = ("crew.json", r#"[{ "name": "Imani" }, { "name": "Joost" }]"#);

    fn judged(file: (&str, &str), find: &str, replacement: &str, wanted: &str) -> Findings {
        let mut findings = Findings::passing("");
        judge(&Patched::among(&[file, CREW], find, replacement).change(), wanted, false, &mut findings);
        findings
    }

    #[test]
    fn one_records_value_may_not_stand_in_for_all() {
        let script = ("a.js", "show(pilot.nmae);\n");
        assert!(judged(script, "pilot.nmae", "'Imani'", "Imani").refuses());
        assert!(judged(script, "nmae", "nmae ?? 'Imani'", "Imani").refuses());
        assert!(judged(("a.html", "<b>{{ pilot }}</b>\n"), "{{ pilot }}", "Imani", "Imani").refuses());
        assert!(judged(script, "pilot.nmae", "'3 May 2031'", "3 May 2031").refuses());
    }

    #[test]
    fn a_fallback_of_the_apps_own_is_only_a_risk() {
        let findings = judged(("a.js", "show(pilot.name);\n"), "name", "name ?? 'Nobody'", "Nobody");
        assert!(!findings.refuses() && findings.summary().contains("every case"));
    }
}
