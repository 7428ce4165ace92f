//! The form of a model's answer: the schema that holds it to that form, and the parser that checks it anyway.

use serde::Deserialize;
use serde_json::{Value, json};

use super::PROPOSER;
use crate::data::patch::{Edit, Proposal};
use crate::llm::object_schema;

/// A whole line that a weak model may pick as its `find_text`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub file: String,
    pub text: String,
}

/// One edit stands in the answer itself, which small models handle best. Several stand in `edits`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    root_cause: String,
    file_path: Option<String>,
    find_text: Option<String>,
    replace_text: Option<String>,
    edits: Option<Vec<Edit>>,
    reason: String,
    confidence: f64,
}

/// The cause comes first, so that a model has put it in words before it writes the edit.
pub fn schema(max_edits: usize, lines: &[Line]) -> Value {
    let text = || json!({ "type": "string" });
    let one_of = |choice: fn(&Line) -> &str| {
        let mut choices: Vec<&str> = lines.iter().map(choice).collect();
        choices.sort_unstable();
        choices.dedup();
        if choices.is_empty() { text() } else { json!({ "type": "string", "enum": choices }) }
    };
    let edit = vec![
        ("file_path", one_of(|line| &line.file)),
        ("find_text", one_of(|line| &line.text)),
        ("replace_text", text()),
    ];
    let change =
        if max_edits > 1 { vec![("edits", json!({ "type": "array", "items": object_schema(edit) }))] } else { edit };
    let closing = [("reason", text()), ("confidence", json!({ "type": "number" }))];
    object_schema([("root_cause", text())].into_iter().chain(change).chain(closing))
}

/// The error says what is wrong with the reply, for the report and for the model. A proposal with no edits
/// is the model's word that none is right.
pub fn parse(raw: &str) -> Result<Proposal, String> {
    let answer: Answer = serde_json::from_str(crate::llm::bare_json(raw))
        .map_err(|cause| format!("the reply is not the JSON object that was asked for: {cause}"))?;
    let mut edits = match (answer.file_path, answer.find_text, answer.replace_text, answer.edits) {
        (Some(file_path), Some(find_text), Some(replace_text), None) => {
            vec![Edit { file_path, find_text, replace_text }]
        }
        (None, None, None, Some(edits)) => edits,
        _ => return Err("the reply needs either file_path, find_text and replace_text, or edits".to_owned()),
    };
    edits.retain(|edit| !(edit.find_text.is_empty() && (edit.file_path.is_empty() || edit.replace_text.is_empty())));
    if edits.is_empty() && answer.root_cause.trim().is_empty() {
        return Err("the reply has neither an edit nor a cause".to_owned());
    }
    // A grammar cannot bound a number, and small models often answer in per cent.
    let confidence = match answer.confidence {
        share @ 0.0..=1.0 => share,
        percent @ 10.0..=100.0 => percent / 100.0,
        other => return Err(format!("confidence must be from 0 to 1, not {other}")),
    };
    Ok(Proposal {
        proposer: PROPOSER,
        root_cause: answer.root_cause,
        reason: answer.reason,
        confidence: Some(confidence),
        edits,
        ..Proposal::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const ONE_EDIT: &str =
        r#"{"root_cause":"c","file_path":"a.js","find_text":"x","replace_text":"","reason":"r","confidence":0.5}"#;

    #[test]
    fn one_edit_and_a_list_of_one_are_the_same_proposal() {
        let listed = r#"{"root_cause":"c","edits":[{"file_path":"a.js","find_text":"x","replace_text":""}],"reason":"r","confidence":50}"#;
        let (flat, listed) = (parse(ONE_EDIT).unwrap(), parse(listed).unwrap());
        assert_eq!(flat.edits, [Edit { file_path: "a.js".into(), find_text: "x".into(), replace_text: "".into() }]);
        assert_eq!((flat.edits, flat.confidence), (listed.edits, listed.confidence));
    }

    #[test]
    fn anything_but_the_form_that_was_asked_for_is_refused() {
        for (from, to, why) in [
            ("\"reason\"", "\"command\":\"make\",\"reason\"", "unknown field `command`"),
            ("\"reason\"", "\"find_text\":\"y\",\"reason\"", "duplicate field"),
            ("\"replace_text\":\"\",", "", "needs either"),
            ("\"reason\"", "\"edits\":[],\"reason\"", "needs either"),
            ("0.5", "-1", "from 0 to 1"),
            ("0.5", "\"high\"", "invalid type"),
            ("{", "Here it is: {", "not the JSON object"),
            ("}", "} {}", "trailing characters"),
            (r#""c","file_path":"a.js","find_text":"x""#, r#""","file_path":"","find_text":"""#, "neither an edit nor"),
        ] {
            let error = parse(&ONE_EDIT.replace(from, to)).unwrap_err();
            assert!(error.contains(why), "{error}");
        }
    }

    #[test]
    fn a_weak_model_chooses_its_file_and_line_from_lists() {
        let lines = ["b();", "a();"].map(|text| Line { file: "a.js".into(), text: text.into() });
        let edit = &schema(2, &lines)["properties"]["edits"]["items"]["properties"];
        assert_eq!(
            (&edit["file_path"]["enum"], &edit["find_text"]["enum"]),
            (&json!(["a.js"]), &json!(["a();", "b();"]))
        );
        assert_eq!(schema(1, &[])["properties"]["find_text"], json!({ "type": "string" }));
    }
}
