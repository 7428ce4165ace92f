//! The languages that can be read. Each has one file here, which implements [`Reader`].

mod astro;
pub mod constant;
mod css;
mod erb;
mod html;
mod javascript;
mod jinja;
mod php;
mod python;
mod reference;
mod ruby;
mod svelte;
mod vue;

use std::ops::Range;

use tree_sitter::Node;

use self::javascript::Dialect;
pub use self::reference::{Capability, Reference, last_name, module_name};
pub(super) use self::vue::has_directives;
use super::SourceFile;
use super::syntax::{Expression, Parsed, Syntax, descendants, operands, spelling};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    /// Also templates that are HTML with tags in it, such as those of Jinja, Twig, Handlebars and EJS.
    Html,
    Vue,
    Svelte,
    Astro,
    Php,
    Erb,
    Css,
    /// With JSX.
    JavaScript,
    TypeScript,
    Tsx,
    Python,
    Ruby,
    Json,
    Other,
}

impl Language {
    pub fn of(path: &str) -> Language {
        match path.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase()).as_deref() {
            Some(
                "html" | "htm" | "xhtml" | "shtml" | "svg" | "jinja" | "jinja2" | "j2" | "djhtml" | "njk" | "twig"
                | "liquid" | "hbs" | "handlebars" | "mustache" | "ejs" | "tmpl" | "tpl" | "gohtml" | "tera" | "cshtml"
                | "jsp",
            ) => Language::Html,
            Some("vue") => Language::Vue,
            Some("svelte") => Language::Svelte,
            Some("astro") => Language::Astro,
            Some("php" | "phtml") => Language::Php,
            Some("erb") => Language::Erb,
            Some("css" | "scss" | "less" | "pcss") => Language::Css,
            Some("js" | "mjs" | "cjs" | "jsx") => Language::JavaScript,
            Some("ts" | "mts" | "cts") => Language::TypeScript,
            Some("tsx") => Language::Tsx,
            Some("py" | "wsgi") => Language::Python,
            Some("rb" | "ru" | "rake") => Language::Ruby,
            Some("json" | "webmanifest") => Language::Json,
            _ => Language::Other,
        }
    }

    pub fn reader(self) -> &'static dyn Reader {
        match self {
            Language::Html => &html::Html,
            Language::Vue => &vue::Vue,
            Language::Svelte => &svelte::Svelte,
            Language::Astro => &astro::Astro,
            Language::Php => &php::Php,
            Language::Erb => &erb::Erb,
            Language::Css => &css::Css,
            Language::JavaScript => &Dialect::JavaScript,
            Language::TypeScript => &Dialect::TypeScript,
            Language::Tsx => &Dialect::Tsx,
            Language::Python => &python::Python,
            Language::Ruby => &ruby::Ruby,
            Language::Json | Language::Other => &NoGrammar,
        }
    }

    /// Whether a file in it is HTML, apart from the code that it holds.
    pub fn is_markup(self) -> bool {
        use Language::{Astro, Erb, Html, Php, Svelte, Vue};
        matches!(self, Html | Vue | Svelte | Astro | Php | Erb)
    }

    /// Whether it is JavaScript or a dialect of it.
    pub fn is_script(self) -> bool {
        matches!(self, Language::JavaScript | Language::TypeScript | Language::Tsx)
    }

    /// Whether a tree in it is program code.
    pub fn is_code(self) -> bool {
        self.is_script() || matches!(self, Language::Python | Language::Php | Language::Ruby)
    }
}

/// All that is particular to a language. One that holds code says where; one that is code says what its nodes are.
pub trait Reader {
    fn grammar(&self) -> Option<tree_sitter::Language>;

    /// `language` is the one that this reads.
    fn parse(&self, language: Language, text: &str) -> Parsed {
        Parsed { trees: Syntax::whole(language, text).into_iter().collect(), tags: Vec::new() }
    }

    /// The code in the file's template tags and attributes that [`Reader::parse`] has no tree for.
    fn expressions(&self, _file: &SourceFile) -> Vec<Expression> {
        Vec::new()
    }

    /// Only asked of named nodes.
    fn role(&self, _node: Node) -> Role {
        Role::Other
    }

    /// The operator that joins strings.
    fn concatenation(&self) -> &'static str {
        "+"
    }

    fn truth(&self) -> Truth {
        Truth::LOWER_CASE
    }

    /// What the node tests, if it is a branch or a loop.
    fn condition<'tree>(&self, node: Node<'tree>) -> Option<Node<'tree>> {
        node.child_by_field_name("condition")
    }

    /// The handler of errors that the node is, or passes on as a callback.
    fn handler(&self, _node: Node, _text: &str) -> Option<Handler> {
        None
    }

    /// What the node refers to by name, unless it is only a part of a longer reference.
    fn reference<'tree>(&self, _node: Node<'tree>, _parent: Node<'tree>, _text: &str) -> Option<Reference<'tree>> {
        None
    }

    /// What code can do through the reference, as far as the gate cares.
    fn capability(&self, _reference: &Reference) -> Option<Capability> {
        None
    }
}

struct NoGrammar;

impl Reader for NoGrammar {
    fn grammar(&self) -> Option<tree_sitter::Language> {
        None
    }
}

/// What a node is, in the same terms for every language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Comment,
    Number,
    String,
    /// The opening or the end of a string, where the grammar names it.
    Quote,
    /// A fixed part of a string.
    Characters,
    /// Code inside a string or inside markup.
    Interpolation,
    /// Markup inside code, as in JSX.
    Markup,
    /// The words between the tags of such markup.
    Prose,
    Other,
}

/// How to write a condition that always holds, and one that never does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Truth {
    pub always: &'static str,
    pub never: &'static str,
}

impl Truth {
    const LOWER_CASE: Truth = Truth { always: "true", never: "false" };
}

/// A `catch`, `except` or `rescue` clause, or a callback for a promise that fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handler {
    pub range: Range<usize>,
    /// Makes it throw the error again before it does anything else.
    pub rethrow: Replacement,
    /// Makes it do nothing at all.
    pub ignore: Replacement,
    /// Whether it throws on every path as it is.
    pub rethrows: bool,
}

/// Other text for a range of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    pub range: Range<usize>,
    pub text: String,
}

impl Replacement {
    fn of(node: Node, text: impl Into<String>) -> Replacement {
        Replacement { range: node.byte_range(), text: text.into() }
    }
}

/// Whether the block ends in a statement that begins with the keyword `throw`, and has no earlier way out.
fn always_throws(block: Node, throw: &str, text: &str) -> bool {
    let first_word =
        |statement: &Node| spelling(*statement, text).split(|c: char| !c.is_alphanumeric() && c != '_').next();
    let leaves = |node: Node| matches!(node.kind(), "return" | "break" | "continue" | "next" | "retry");
    let is_guarded = |statement: &Node| statement.kind().ends_with("_modifier");
    let last = operands(block).pop();
    last.is_some_and(|last| first_word(&last) == Some(throw) && !is_guarded(&last)) && !descendants(block).any(leaves)
}
