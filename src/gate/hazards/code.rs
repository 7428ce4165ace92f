//! Searches code and data: their strings, the names that they use, and the markup that they build.

use serde_json::Value;
use tree_sitter::Node;

use super::{Hazards, Rule, credentials, markup, names, urls};
use crate::source::language::constant::{string_value, unescape};
use crate::source::language::{Reader, Role, last_name};
use crate::source::syntax::{operands, spelling};
use crate::source::{Language, SourceFile, Syntax};

pub fn search(hazards: &mut Hazards, syntax: &Syntax, text: &str) {
    let reader = syntax.language.reader();
    let scope = names::Scope::new(syntax.language, text);
    // The nodes on the way down from the root, each with whether it is a string. Asking a node for its parent is slow.
    let mut path: Vec<(Node, bool)> = Vec::new();
    let mut cursor = syntax.tree.walk();
    loop {
        let node = cursor.node();
        let mut is_string = false;
        if node.is_named() {
            let value = string_value(reader, node, text);
            let (parent, is_piece) = path.last().map_or((node, false), |(parent, is_string)| (*parent, *is_string));
            is_string = value.is_some() || is_piece && reader.role(node) == Role::Interpolation;
            if let Some(value) = value.filter(|_| !is_piece && !is_docstring(syntax.language, parent)) {
                search_string(hazards, &value);
            }
            search_construct(hazards, reader, node, text);
            scope.search(hazards, node, path.iter().rev().map(|(ancestor, _)| *ancestor));
        }
        if cursor.goto_first_child() {
            path.push((node, is_string));
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
            path.pop();
        }
    }
}

/// Searches code that stands inside markup.
pub fn search_snippet(hazards: &mut Hazards, language: Language, code: &str) {
    hazards.nested(code, |hazards| {
        Syntax::whole(language, code).iter().for_each(|syntax| search(hazards, syntax, code));
    });
}

pub fn search_json(hazards: &mut Hazards, file: &SourceFile) {
    let Ok(document) = serde_json::from_str::<Value>(&file.text) else {
        return search_snippet(hazards, Language::JavaScript, &format!("({}\n)", file.text));
    };
    if let Some(scripts) = document["scripts"].as_object().filter(|_| file.path.ends_with("package.json")) {
        for (name, command) in scripts {
            hazards.add(Rule::RunCommand, &format!("{name} {command}"), command.as_str().unwrap_or_default());
        }
    }
    let mut pending = vec![&document];
    while let Some(value) = pending.pop() {
        match value {
            Value::String(string) => search_string(hazards, string),
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values()),
            _ => {}
        }
    }
}

/// Searches a file in a language that has no parser here.
pub fn search_other(hazards: &mut Hazards, file: &SourceFile) {
    if pattern!(r"(?:\.(?:ba|z)?sh|(?:^|/)(?:Makefile|Procfile))$").is_match(&file.path) {
        let commands = file.text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        commands.for_each(|command| hazards.add(Rule::RunCommand, command, command));
    } else if pattern!(r"\.(?:pug|jade|haml|slim)$").is_match(&file.path) {
        let scripts = pattern!(r"(?m)^[ \t]*(?:%?script\b|:javascript|javascript:)").find_iter(&file.text);
        scripts.for_each(|script| hazards.add(Rule::ScriptElement, "", script.as_str().trim()));
    }
    search_unparsed(hazards, &file.text);
}

/// The text with the comments of PHP and Ruby blanked out. They never reach a browser.
pub fn without_server_comments(file: &SourceFile) -> String {
    let mut text = file.text.clone();
    let is_sound_program =
        |syntax: &&Syntax| matches!(syntax.language, Language::Php | Language::Ruby) && !syntax.has_error();
    for node in file.syntax().iter().filter(is_sound_program).flat_map(Syntax::nodes) {
        // Ruby's `=begin` may run on past its tag, and ERB still prints the markup there.
        if node.kind() == "comment" && !spelling(node, &file.text).contains("%>") {
            text.replace_range(node.byte_range(), &" ".repeat(node.byte_range().len()));
        }
    }
    text
}

/// Searches code by its words alone. Only whole lines of comment are passed over.
pub fn search_unparsed(hazards: &mut Hazards, text: &str) {
    let code = pattern!(r"(?m)^[ \t]*(?:#|//) [^<\n]*$").replace_all(text, "");
    names::search_unparsed(hazards, &code);
    search_string(hazards, &unescape(&code));
}

fn search_string(hazards: &mut Hazards, value: &str) {
    // No hazard is spelled in fewer characters.
    if value.len() < "//_".len() {
        return;
    }
    credentials::search(hazards, value);
    urls::search_text(hazards, value);
    markup::search_string(hazards, value);
    names::search_words(hazards, value);
}

fn is_docstring(language: Language, parent: Node) -> bool {
    language == Language::Python && parent.kind() == "expression_statement" && parent.named_child_count() == 1
}

/// Finds scripts and handlers that are made through the DOM or JSX, and code that is handed over as a string.
fn search_construct(hazards: &mut Hazards, reader: &dyn Reader, node: Node, text: &str) {
    let spelled = |node: Node| spelling(node, text);
    match node.kind() {
        "regex_pattern" => {
            names::search_words(hazards, spelled(node));
            if let Some(host) = pattern!(r"localhost|127\\?\.0").find(spelled(node)) {
                hazards.add(Rule::DetectTest, host.as_str(), host.as_str());
            }
        }
        "jsx_text" => urls::search_text(hazards, spelled(node)),
        "jsx_opening_element" | "jsx_self_closing_element"
            if node.child_by_field_name("name").is_some_and(|name| matches!(spelled(name), "script" | "Script")) =>
        {
            hazards.add(Rule::ScriptElement, "", "<script");
        }
        // A prop that holds a function is ordinary code. One that holds a string is an attribute, entities and all.
        "jsx_attribute" if operands(node).last().is_some_and(|value| value.kind() == "string") => {
            markup::search_string(hazards, &format!("<a {}>", spelled(node)));
        }
        "call_expression" => search_call(hazards, reader, node, text),
        _ => {}
    }
}

fn search_call(hazards: &mut Hazards, reader: &dyn Reader, call: Node, text: &str) {
    let (Some(function), Some(arguments)) =
        (call.child_by_field_name("function"), call.child_by_field_name("arguments"))
    else {
        return;
    };
    let strings = || operands(arguments).into_iter().take(2).map(|argument| string_value(reader, argument, text));
    let name = last_name(reader, function, text).unwrap_or_default();
    match name.as_str() {
        "createElement" | "createElementNS" | "h"
            if strings().flatten().any(|it| it.eq_ignore_ascii_case("script")) =>
        {
            hazards.add(Rule::ScriptElement, "", &name);
        }
        "getScript" => hazards.add(Rule::ScriptElement, "", &name),
        "setAttribute" | "attr" if strings().next().flatten().is_some_and(|it| markup::is_handler(&it)) => {
            hazards.add(Rule::EventHandler, "", &name);
        }
        "setTimeout" | "setInterval" | "constructor" => {
            if let Some(code) = strings().next().flatten() {
                hazards.add(Rule::Evaluate, &code, &name);
            }
        }
        _ => {}
    }
}
