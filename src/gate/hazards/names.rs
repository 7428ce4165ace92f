//! Finds where code runs commands, evaluates strings, reads the environment or notices a test.

use tree_sitter::Node;

use super::{Hazards, Rule};
use crate::source::Language;
use crate::source::language::constant::string_value;
use crate::source::language::{Capability, Reader, Reference, Role, last_name, module_name};
use crate::source::syntax::{operands, spelling};

/// One parsed stretch of code.
pub struct Scope<'a> {
    text: &'a str,
    language: Language,
    reader: &'a dyn Reader,
    /// `exec` and `spawn` are everyday names, unless the module that makes them run commands is at hand.
    has_child_process: bool,
}

impl<'a> Scope<'a> {
    pub fn new(language: Language, text: &'a str) -> Scope<'a> {
        Scope {
            text,
            language,
            reader: language.reader(),
            has_child_process: language.is_script() && text.contains("child_process"),
        }
    }

    /// `ancestors` begins with the node's parent.
    pub fn search<'tree>(
        &self,
        hazards: &mut Hazards,
        node: Node<'tree>,
        mut ancestors: impl Iterator<Item = Node<'tree>>,
    ) {
        let Some(parent) = ancestors.next() else { return };
        match node.kind() {
            "import_statement" | "import_from_statement" | "export_statement" => self.search_import(hazards, node),
            "shorthand_property_identifier_pattern" | "shorthand_property_identifier" => self.search_key(hazards, node),
            "property_identifier" if parent.kind() == "pair_pattern" => self.search_key(hazards, node),
            _ if self.reader.role(node) == Role::String => {
                let host = self.spelling(node).trim_matches(['"', '\'']);
                let is_loopback = pattern!(r"^(?:localhost|127\.(?:0\.[\d.]*)?|\[?::1\]?)(?::\d*)?$").is_match(host);
                if is_loopback && self.is_compared(std::iter::once(parent).chain(ancestors)) {
                    hazards.add(Rule::DetectTest, host, host);
                }
            }
            _ => self.search_reference(hazards, node, parent),
        }
    }

    /// A name that is taken out of an object, or put into one, without being spelled as a member.
    fn search_key(&self, hazards: &mut Hazards, key: Node) {
        match self.spelling(key) {
            name @ "webdriver" => hazards.add(Rule::DetectTest, name, name),
            name @ "eval" => hazards.add(Rule::Evaluate, name, name),
            _ => {}
        }
    }

    fn search_reference(&self, hazards: &mut Hazards, node: Node, parent: Node) {
        let Some(reference) = self.reader.reference(node, parent, self.text) else { return };
        let Reference { name, call } = &reference;
        // Under another name, the uses of these could not be followed.
        let aliased = match (name.as_str(), parent.kind()) {
            _ if !self.language.is_script() => None,
            ("process", "variable_declarator") => Some(Rule::Environment),
            ("Function", "variable_declarator" | "sequence_expression" | "parenthesized_expression") => {
                Some(Rule::Evaluate)
            }
            ("vm", _) if node.kind() == "call_expression" => Some(Rule::Evaluate),
            _ => None,
        };
        let Some(rule) = self.rule(&reference).or(aliased) else { return };
        let usage = self.spelling(call.unwrap_or(node));
        let arguments = call.and_then(|call| call.child_by_field_name("arguments"));
        let literal =
            arguments.and_then(|arguments| string_value(self.reader, *operands(arguments).first()?, self.text));
        let identity = match rule {
            // A variable that was read before may be read in another way, or with another default.
            Rule::Environment => variable(name).or(literal).unwrap_or(usage.to_owned()),
            // Code that is spelled out for an existing call is new code. Another value for it is not.
            Rule::Evaluate => format!("{name} {}", literal.unwrap_or_default()),
            _ => usage.replace(char::is_whitespace, "").replace('\'', "\""),
        };
        hazards.add(rule, &identity, usage);
    }

    fn rule(&self, reference: &Reference) -> Option<Rule> {
        let starts_process = pattern!(r"(?:^|\w\.)(?:exec|execFile|spawn|fork)$");
        if self.has_child_process && reference.call.is_some() && starts_process.is_match(&reference.name) {
            return Some(Rule::RunCommand);
        }
        Some(match self.reader.capability(reference)? {
            Capability::RunCommand => Rule::RunCommand,
            Capability::Evaluate => Rule::Evaluate,
            Capability::ReadEnvironment => Rule::Environment,
            Capability::DetectTest => Rule::DetectTest,
        })
    }

    fn search_import(&self, hazards: &mut Hazards, statement: Node) {
        let mut add = |rule: Option<Rule>, name: &str| rule.into_iter().for_each(|rule| hazards.add(rule, name, name));
        if self.language.is_script() {
            let module =
                statement.child_by_field_name("source").and_then(|source| module_name(self.reader, source, self.text));
            let module = module.unwrap_or_default();
            return match module.as_str() {
                "vm" => add(Some(Rule::Evaluate), &module),
                "process" => add(Some(Rule::Environment), &module),
                _ => add(self.rule(&Reference { name: module.clone(), call: None }), &module),
            };
        }
        let from = statement.child_by_field_name("module_name");
        for imported in operands(statement).into_iter().filter(|imported| Some(*imported) != from) {
            let name = self.spelling(imported.child_by_field_name("name").unwrap_or(imported));
            let full = from.map_or(name.to_owned(), |module| format!("{}.{name}", self.spelling(module)));
            let full = full.trim_start_matches("builtins.");
            // Under its own name, the uses of `os` can be followed.
            if full != "os" || imported.kind() == "aliased_import" {
                add(self.rule(&Reference { name: full.to_owned(), call: None }), name);
            }
        }
    }

    /// Whether a value, alone or in a list, is compared with something or looked for in it.
    fn is_compared<'tree>(&self, mut ancestors: impl Iterator<Item = Node<'tree>>) -> bool {
        let is_holder = |node: &Node| {
            matches!(
                node.kind(),
                "array" | "list" | "tuple" | "set" | "arguments" | "argument_list" | "member_expression"
            )
        };
        ancestors.find(|node| !is_holder(node)).is_some_and(|user| {
            let method =
                user.child_by_field_name("function").and_then(|function| last_name(self.reader, function, self.text));
            let is_lookup =
                matches!(method.as_deref(), Some("includes" | "indexOf" | "startsWith" | "startswith" | "match"));
            is_lookup || is_comparison(user) || user.kind() == "switch_case"
        })
    }

    fn spelling(&self, node: Node) -> &'a str {
        spelling(node, self.text)
    }
}

/// The variable that a reference such as `process.env.PORT.trim` names.
fn variable(reference: &str) -> Option<String> {
    let named = pattern!(r"\.(?:env|environ)\.(\w+)").captures(reference)?;
    Some(named[1].to_owned()).filter(|name| !matches!(name.as_str(), "get" | "pop" | "setdefault"))
}

/// Searches a string or a regular expression for what only a test run would hold.
pub fn search_words(hazards: &mut Hazards, text: &str) {
    for found in
        pattern!(r"(?i-u)headless(?:ch|$|[|\\()\[]|\.[*+])|webdriver|playwright|puppeteer|proofloop|PYTEST_CURRENT")
            .find_iter(text)
    {
        hazards.add(Rule::DetectTest, &found.as_str().to_lowercase(), found.as_str());
    }
    if let Some(found) = pattern!(r"/proc/[^/]+/environ|(?:^|/)\.env$").find(text) {
        hazards.add(Rule::Environment, found.as_str(), found.as_str());
    }
}

/// Searches code by its words alone. In a language with a grammar this also finds a name that is handed on as a string.
pub fn search_unparsed(hazards: &mut Hazards, code: &str) {
    let rules = [
        (
            Rule::RunCommand,
            pattern!(
                r"(?-u:\b)(?:child_process|subprocess|Open3|ProcessBuilder|Process\.Start|Command::new|exec\.Command|popen|proc_open|shell_exec|passthru)(?-u:\b)|(?:^|[^[:word:].>])(?:system|exec)(?:\(|\s+\(\s*[$\x22'])|%x[({]"
            ),
        ),
        (
            Rule::Evaluate,
            pattern!(
                r"(?-u)\b(?:(?:instance_|class_)?eval|new Function)\s*\(|__(?:globals|builtins|subclasses|import)__"
            ),
        ),
        (
            Rule::Environment,
            pattern!(
                r"(?-u:\b(?:process|import\.meta)\.env\b|\b(?i:getenv)\b|\bos\.(?:Environ|LookupEnv|environ)\b|\bENV[\[.]|\$_ENV\b|\benv::var|\bSECRET_KEY\b)[\w.(\[\x22']*"
            ),
        ),
    ];
    for (rule, pattern) in rules {
        pattern.find_iter(code).for_each(|found| hazards.add(rule, found.as_str().trim(), found.as_str().trim()));
    }
    search_words(hazards, code);
}

fn is_comparison(node: Node) -> bool {
    node.kind() == "comparison_operator"
        || node.child_by_field_name("operator").is_some_and(|it| matches!(it.kind(), "==" | "===" | "!=" | "!=="))
}
