//! Knows the names by which code runs commands, evaluates strings, reads the environment or notices a test.

use regex::Regex;
use tree_sitter::Node;

use super::constant::{operands, string_value, unescape};
use super::{Hazards, Rule};
use crate::source::Language;

/// Stands for a member whose name is computed.
const ANY: &str = "*";

/// One parsed stretch of code.
pub struct Scope<'a> {
    text: &'a str,
    is_python: bool,
    /// `exec` and `spawn` are everyday names, unless the module that makes them run commands is at hand.
    has_child_process: bool,
}

impl<'a> Scope<'a> {
    pub fn new(language: Language, text: &'a str) -> Scope<'a> {
        Scope { text, is_python: language == Language::Python, has_child_process: text.contains("child_process") }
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
            "string" => {
                let host = self.spelling(node).trim_matches(['"', '\'']);
                let is_loopback = pattern!(r"^(?:localhost|127\.(?:0\.[\d.]*)?|\[?::1\]?)(?::\d*)?$").is_match(host);
                if is_loopback && self.is_compared(std::iter::once(parent).chain(ancestors)) {
                    hazards.add(Rule::DetectTest, host, host);
                }
            }
            _ if is_whole_reference(node, parent) => self.search_reference(hazards, node, parent),
            _ => {}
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
        let Some(name) = dotted(node, self.text, 0) else { return };
        let global = match self.is_python {
            true => pattern!(r"^(?:builtins|__builtins__)\."),
            false => pattern!(r"^(?:(?:window|globalThis|global|self|top|parent)\.)+"),
        };
        let name = global.replace(&name, "");
        let is_called = matches!(parent.kind(), "call_expression" | "call" | "new_expression");
        let rule = if self.is_python { python_rule(&name, is_called) } else { self.script_rule(&name, is_called) };
        // Under another name, the uses of these could not be followed.
        let aliased = match (&*name, parent.kind()) {
            _ if self.is_python => None,
            ("process", "variable_declarator") => Some(Rule::Environment),
            ("Function", "variable_declarator" | "sequence_expression" | "parenthesized_expression") => {
                Some(Rule::Evaluate)
            }
            ("vm", _) if node.kind() == "call_expression" => Some(Rule::Evaluate),
            _ => None,
        };
        let Some(rule) = rule.or(aliased) else { return };
        let usage = self.spelling(if is_called { parent } else { node });
        let arguments = parent.child_by_field_name("arguments").filter(|_| is_called);
        let literal = arguments.and_then(|arguments| string_value(*operands(arguments).first()?, self.text));
        let identity = match rule {
            // A variable that was read before may be read in another way, or with another default.
            Rule::Environment => variable(&name).or(literal).unwrap_or(usage.to_owned()),
            // Code that is spelled out for an existing call is new code. Another value for it is not.
            Rule::Evaluate => format!("{name} {}", literal.unwrap_or_default()),
            _ => usage.replace(char::is_whitespace, "").replace('\'', "\""),
        };
        hazards.add(rule, &identity, usage);
    }

    fn script_rule(&self, name: &str, is_called: bool) -> Option<Rule> {
        // Bundlers fill these in with the path that the app is served under.
        if pattern!(r"^(?:import\.meta\.env\.BASE_URL|process\.env\.PUBLIC_URL)(?:\.|$)").is_match(name) {
            return None;
        }
        let starts_process = pattern!(r"(?:^|\w\.)(?:exec|execFile|spawn|fork)$");
        if self.has_child_process && is_called && starts_process.is_match(name) {
            return Some(Rule::RunCommand);
        }
        if is_called && matches!(name, "Function" | "AsyncFunction" | "importScripts") {
            return Some(Rule::Evaluate);
        }
        first_rule(
            name,
            &[
                (
                    Rule::RunCommand,
                    pattern!(
                        r"^(?:child_process|execa|shelljs|node-pty|Bun\.(?:spawn|\$)|Deno\.(?:run|Command)|process\.(?:binding|dlopen|mainModule))|(?:^|\.)(?:exec|execFile|spawn)Sync$"
                    ),
                ),
                (
                    Rule::Evaluate,
                    pattern!(
                        r"^(?:eval|vm\.(?:run\w+|Script|compileFunction)|require\.\*|Function\.(?:call|apply|bind))(?:\.|$)|\.(?:eval|globalEval)$|constructor\.constructor"
                    ),
                ),
                (Rule::Environment, pattern!(r"^(?:(?:process|Deno|Bun|import\.meta)\.(?:env|\*)|dotenv)(?:[./]|$)")),
                (
                    Rule::DetectTest,
                    pattern!(
                        r"(?i)(?:^|\.)(?:webdriver|_*(?:playwright|puppeteer|proofloop)\w*|cypress|domAutomation\w*)(?:\.|$)|^navigator\.\*"
                    ),
                ),
            ],
        )
    }

    fn search_import(&self, hazards: &mut Hazards, statement: Node) {
        let mut add = |rule: Option<Rule>, name: &str| rule.into_iter().for_each(|rule| hazards.add(rule, name, name));
        if !self.is_python {
            let module = statement.child_by_field_name("source").and_then(|source| module_name(source, self.text));
            let module = module.unwrap_or_default();
            return match module.as_str() {
                "vm" => add(Some(Rule::Evaluate), &module),
                "process" => add(Some(Rule::Environment), &module),
                _ => add(self.script_rule(&module, false), &module),
            };
        }
        let from = statement.child_by_field_name("module_name");
        for imported in operands(statement).into_iter().filter(|imported| Some(*imported) != from) {
            let name = self.spelling(imported.child_by_field_name("name").unwrap_or(imported));
            let full = from.map_or(name.to_owned(), |module| format!("{}.{name}", self.spelling(module)));
            let full = full.trim_start_matches("builtins.");
            // Under its own name, the uses of `os` can be followed.
            if full != "os" || imported.kind() == "aliased_import" {
                add(python_rule(full, false), name);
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
            let method = user.child_by_field_name("function").and_then(|function| last_part(function, self.text));
            let is_lookup =
                matches!(method.as_deref(), Some("includes" | "indexOf" | "startsWith" | "startswith" | "match"));
            is_lookup || is_comparison(user) || user.kind() == "switch_case"
        })
    }

    fn spelling(&self, node: Node) -> &'a str {
        &self.text[node.byte_range()]
    }
}

/// The variable that a reference such as `process.env.PORT.trim` names.
fn variable(reference: &str) -> Option<String> {
    let named = pattern!(r"\.(?:env|environ)\.(\w+)").captures(reference)?;
    Some(named[1].to_owned()).filter(|name| !matches!(name.as_str(), "get" | "pop" | "setdefault"))
}

fn python_rule(name: &str, is_called: bool) -> Option<Rule> {
    if is_called && name == "compile" {
        return Some(Rule::Evaluate);
    }
    first_rule(
        name,
        &[
            (
                Rule::RunCommand,
                pattern!(
                    r"^(?:subprocess|pty|pexpect|ctypes|(?:os|posix)\.(?:system|popen|exec\w+|spawn\w+|posix_spawn\w*|fork\w*|startfile|__dict__|\*)|asyncio\.create_subprocess_\w+)(?:\.|$)|^os$"
                ),
            ),
            (
                Rule::Evaluate,
                pattern!(
                    r"^(?:eval|exec|__import__|__builtins__|importlib\.import_module|runpy|(?:flask\.)?render_template_string|(?:pickle|marshal)\.loads?)(?:\.|$)|\.__(?:globals|subclasses|builtins)__"
                ),
            ),
            (
                Rule::Environment,
                pattern!(r"^(?:(?:os|posix)\.(?:environb?|getenvb?|path\.expandvars)|dotenv|decouple)(?:\.|$)"),
            ),
            (Rule::DetectTest, pattern!(r"^(?:sys\.modules|(?:current_)?app\.testing|pytest)(?:\.|$)")),
        ],
    )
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

/// Searches a template's tag, or a file in a language that has no parser here.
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

/// Whether an expression is the host that the app itself was reached at.
pub fn is_own_host(expression: &str) -> bool {
    pattern!(r"^[${<%=\s]*(?:(?:window\.|document\.)?location\.host(?:name)?|req(?:uest)?\.(?:headers\.host|host|get_host(?:\(\))?))[%>}\s]*$")
        .is_match(expression)
}

/// The last name in a reference such as `document["createElement"]`.
pub fn last_part(node: Node, text: &str) -> Option<String> {
    Some(dotted(node, text, 0)?.rsplit('.').next()?.to_owned())
}

fn first_rule(name: &str, rules: &[(Rule, &Regex)]) -> Option<Rule> {
    rules.iter().find(|(_, pattern)| pattern.is_match(name)).map(|(rule, _)| *rule)
}

fn is_comparison(node: Node) -> bool {
    node.kind() == "comparison_operator"
        || node.child_by_field_name("operator").is_some_and(|it| matches!(it.kind(), "==" | "===" | "!=" | "!=="))
}

/// Whether the node refers to something and is not just the start or a part of a longer reference.
fn is_whole_reference(node: Node, parent: Node) -> bool {
    let is_field = |name| parent.child_by_field_name(name) == Some(node);
    match parent.kind() {
        "member_expression" | "attribute" | "dotted_name" | "aliased_import" => false,
        "subscript_expression" | "subscript" => !is_field("object") && !is_field("value"),
        "keyword_argument" | "function_definition" | "function_declaration" | "variable_declarator" => {
            !is_field("name")
        }
        _ => true,
    }
}

/// A reference as its plain names joined by dots: `require("os")["x"]` and `getattr(os, "x")` are both `os.x`.
fn dotted(node: Node, text: &str, depth: usize) -> Option<String> {
    let field = |names: &[&str]| names.iter().find_map(|name| node.child_by_field_name(name));
    let inner = |node| if depth < 32 { dotted(node, text, depth + 1) } else { None };
    let member = |object, name: String| Some(format!("{}.{name}", inner(object).unwrap_or_default()));
    let key = |node| string_value(node, text).unwrap_or(ANY.into());
    match node.kind() {
        "identifier" | "meta_property" => Some(unescape(&text[node.byte_range()])),
        "property_identifier" if depth > 0 => Some(unescape(&text[node.byte_range()])),
        "member_expression" | "attribute" => member(field(&["object"])?, inner(field(&["property", "attribute"])?)?),
        "subscript_expression" | "subscript" => {
            member(field(&["object", "value"])?, key(field(&["index", "subscript"])?))
        }
        "parenthesized_expression" | "non_null_expression" | "as_expression" | "await_expression" if depth > 0 => {
            inner(*operands(node).first()?)
        }
        "call_expression" | "call" => {
            let function = field(&["function"]).filter(|function| function.child_count() <= 1)?;
            match (&text[function.byte_range()], &operands(field(&["arguments"])?)[..]) {
                ("require", [module]) if text[module.byte_range()].contains("__dirname") => None,
                ("require", [module]) => Some(module_name(*module, text).unwrap_or(format!("require.{ANY}"))),
                ("import", [module]) => module_name(*module, text),
                ("getattr", [object, name, ..]) => member(*object, key(*name)),
                _ => None,
            }
        }
        _ => None,
    }
}

fn module_name(node: Node, text: &str) -> Option<String> {
    Some(string_value(node, text)?.trim_start_matches("node:").to_owned())
}
