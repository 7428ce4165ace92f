//! Works out the text of a string expression in JavaScript or Python, however it is escaped or pieced together.

use base64::Engine;
use tree_sitter::Node;

use super::{names, urls};

/// Stands for a part that is known only when the code runs.
pub const UNKNOWN: &str = "_";

/// An expression that nests deeper is searched piece by piece.
const DEEPEST: usize = 200;

/// The value of `node`, if it is a string with at least one known part.
pub fn string_value(node: Node, text: &str) -> Option<String> {
    Folder { text }.value(node, 0)
}

struct Folder<'a> {
    text: &'a str,
}

impl Folder<'_> {
    fn value(&self, node: Node, depth: usize) -> Option<String> {
        let field = |name| node.child_by_field_name(name);
        let depth = Some(depth + 1).filter(|depth| *depth < DEEPEST)?;
        match node.kind() {
            "string" | "template_string" if node.is_named() => Some(self.literal(node, depth)),
            "concatenated_string" => self.joined(&operands(node), "", depth),
            "parenthesized_expression" => self.value(*operands(node).first()?, depth),
            "binary_expression" | "binary_operator" if field("operator")?.kind() == "+" => {
                self.joined(&[field("left")?, field("right")?], "", depth)
            }
            "call_expression" | "call" => self.call(field("function")?, &operands(field("arguments")?), depth),
            _ => None,
        }
    }

    fn literal(&self, node: Node, depth: usize) -> String {
        let part = |part: Node| match part.kind() {
            "string_start" | "string_end" => String::new(),
            "template_substitution" | "interpolation" => {
                operands(part).first().and_then(|inner| self.value(*inner, depth)).unwrap_or(self.placeholder(part))
            }
            _ => unescape(self.spelling(part)),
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
            "atob" | "b64decode" => {
                let bytes = base64::engine::general_purpose::STANDARD_NO_PAD.decode(first()?.trim_end_matches('='));
                String::from_utf8(bytes.ok()?).ok()
            }
            "decodeURIComponent" | "decodeURI" | "unescape" | "unquote" => {
                Some(percent_encoding::percent_decode_str(&first()?).decode_utf8_lossy().into_owned())
            }
            "fromCharCode" | "fromCodePoint" | "chr" => {
                arguments.iter().map(|code| char::from_u32(self.spelling(*code).parse().ok()?)).collect()
            }
            _ => None,
        }
    }

    fn placeholder(&self, node: Node) -> String {
        if names::is_own_host(self.spelling(node)) { urls::OWN_HOST } else { UNKNOWN }.to_owned()
    }

    fn spelling(&self, node: Node) -> &str {
        &self.text[node.byte_range()]
    }
}

/// The children that are neither punctuation nor comments.
pub fn operands(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

/// Resolves the backslash escapes that JavaScript and Python share, and those of either.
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
