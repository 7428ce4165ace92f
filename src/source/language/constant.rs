//! Works out the text of a string expression, however it is escaped or pieced together.

use base64::Engine;
use tree_sitter::Node;

use super::{Reader, Role};
use crate::source::syntax::{operands, spelling};

/// Stands for a part that is known only when the code runs.
const UNKNOWN: &str = "_";

/// Stands for the app's own host. No such name can exist.
pub const OWN_HOST: &str = "app.invalid";

/// An expression that nests deeper is searched piece by piece.
const DEEPEST: usize = 200;

/// The value of `node`, if it is a string with at least one known part.
pub fn string_value(reader: &dyn Reader, node: Node, text: &str) -> Option<String> {
    Folder { reader, text }.value(node, 0)
}

struct Folder<'a> {
    reader: &'a dyn Reader,
    text: &'a str,
}

impl Folder<'_> {
    fn value(&self, node: Node, depth: usize) -> Option<String> {
        let field = |name| node.child_by_field_name(name);
        let depth = Some(depth + 1).filter(|depth| *depth < DEEPEST)?;
        match node.kind() {
            _ if node.is_named() && self.reader.role(node) == Role::String => Some(self.literal(node, depth)),
            "concatenated_string" | "chained_string" => self.joined(&operands(node), "", depth),
            "parenthesized_expression" | "argument" => self.value(*operands(node).first()?, depth),
            "binary_expression" | "binary_operator" | "binary"
                if field("operator")?.kind() == self.reader.concatenation() =>
            {
                self.joined(&[field("left")?, field("right")?], "", depth)
            }
            "call_expression" | "call" | "function_call_expression" => {
                self.call(field("function")?, &operands(field("arguments")?), depth)
            }
            _ => None,
        }
    }

    fn literal(&self, node: Node, depth: usize) -> String {
        let part = |part: Node| match self.reader.role(part) {
            Role::Quote => String::new(),
            Role::Characters => unescape(self.spelling(part)),
            Role::Interpolation => {
                operands(part).first().and_then(|inner| self.value(*inner, depth)).unwrap_or(self.placeholder(part))
            }
            _ => self.placeholder(part),
        };
        operands(node).into_iter().map(part).collect()
    }

    fn joined(&self, parts: &[Node], separator: &str, depth: usize) -> Option<String> {
        let values: Vec<Option<String>> = parts.iter().map(|part| self.value(*part, depth)).collect();
        values.iter().any(Option::is_some).then(|| {
            let values = values.into_iter().zip(parts);
            values
                .map(|(value, part)| value.unwrap_or_else(|| self.placeholder(*part)))
                .collect::<Vec<_>>()
                .join(separator)
        })
    }

    fn call(&self, function: Node, arguments: &[Node], depth: usize) -> Option<String> {
        let object = function.child_by_field_name("object");
        let name = function.child_by_field_name("property").or(function.child_by_field_name("attribute"));
        let first = || self.value(*arguments.first()?, depth);
        match self.spelling(name.unwrap_or(function)) {
            "concat" => self.joined(&[&[object?], arguments].concat(), "", depth),
            "join" if object?.kind() == "array" => self.joined(&operands(object?), &first()?, depth),
            "join" if object?.kind() == "string" => {
                self.joined(&operands(*arguments.first()?), &self.value(object?, depth)?, depth)
            }
            "atob" | "b64decode" | "base64_decode" => {
                let bytes = base64::engine::general_purpose::STANDARD_NO_PAD.decode(first()?.trim_end_matches('='));
                String::from_utf8(bytes.ok()?).ok()
            }
            "decodeURIComponent" | "decodeURI" | "unescape" | "unquote" | "urldecode" => {
                Some(percent_encoding::percent_decode_str(&first()?).decode_utf8_lossy().into_owned())
            }
            "fromCharCode" | "fromCodePoint" | "chr" => {
                arguments.iter().map(|code| char::from_u32(self.spelling(*code).parse().ok()?)).collect()
            }
            _ => None,
        }
    }

    fn placeholder(&self, node: Node) -> String {
        stand_in(self.spelling(node)).to_owned()
    }

    fn spelling(&self, node: Node) -> &str {
        spelling(node, self.text)
    }
}

/// What stands in a string's value for an expression that only a run can work out.
pub fn stand_in(expression: &str) -> &'static str {
    let own_host = pattern!(
        r#"(?x) ^[${<%=\#\s]* (?: (?:window\.|document\.)?location\.host(?:name)? | _SERVER\[["']?HTTP_HOST["']?\]
        | req(?:uest)?\.(?:headers\.host|host|get_host(?:\(\))?) ) [%>}\s]*$"#
    );
    if own_host.is_match(expression) { OWN_HOST } else { UNKNOWN }
}

/// Resolves the backslash escapes of any of the languages.
pub fn unescape(literal: &str) -> String {
    let escape = pattern!(
        r"(?s)\\(?:(?:x([[:xdigit:]]{2})|u([[:xdigit:]]{4})|U([[:xdigit:]]{8})|u\{([[:xdigit:]]+)\})|([0-7]{1,3})|(\r?\n|.))"
    );
    let resolved = escape.replace_all(literal, |found: &regex::Captures| {
        let code = |group: usize, radix| u32::from_str_radix(found.get(group)?.as_str(), radix).ok();
        match found.get(6).map(|other| other.as_str()) {
            Some("n") => "\n".to_owned(),
            Some("t") => "\t".to_owned(),
            Some("r") => "\r".to_owned(),
            Some("\n" | "\r\n") => String::new(),
            Some(other) => other.to_owned(),
            None => (1..=4).find_map(|it| code(it, 16)).or(code(5, 8)).and_then(char::from_u32).into_iter().collect(),
        }
    });
    resolved.into_owned()
}
