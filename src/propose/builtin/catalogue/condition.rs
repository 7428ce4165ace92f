//! What a row asks of the code that its pattern matched, such as `b.parent.kind = ["arguments"]`.
//!
//! A key is a way from the match to a node or a text, and ends in a test. A test holds if any of its values does.

use regex::Regex;
use serde::Deserialize;

use super::pattern::Match;
use crate::propose::builtin::facts::Facts;
use crate::propose::builtin::knowledge::{guards, roles};
use crate::source::reading::Node;
use crate::source::reading::words::{brief, has_word};

#[derive(Default, Deserialize)]
#[serde(try_from = "toml::Table")]
pub struct Conditions(Vec<(Vec<Step>, Test)>);

#[derive(Clone, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Step {
    /// The match itself.
    Code,
    Parent,
    Previous,
    Statement,
    /// What a statement evaluates.
    Expression,
    Function,
    /// The name of a call or a function.
    Name,
    Receiver,
    Unbracketed,
    /// What a variable was declared as.
    Origin,
    /// The name of the nearest function around it that has one.
    Owner,
    Line,
    /// What stands before it on its line.
    Before,
    After,
    /// The function around it, or else its file.
    Scope,
    File,
    /// A `$name` of the pattern.
    #[serde(untagged)]
    Capture(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Test {
    Is(Vec<Role>),
    /// The grammar's name for the node.
    Kind(Vec<String>),
    /// The grammar's name for its place in its parent.
    Fills(Vec<String>),
    Calls(Vec<String>),
    PassedTo(Vec<String>),
    Text(Vec<Template>),
    Contains(Vec<Template>),
    Words(Vec<String>),
    Matches(Expression),
    ErrorSays(Vec<String>),
    PageShows(Vec<String>),
    Any(Vec<Conditions>),
}

/// What takes more than a look at the text to tell. The functions that they stand for say what each means.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Role {
    AccessCheck,
    Arithmetic,
    Assigned,
    Block,
    Collection,
    Connective,
    Data,
    Discarded,
    FunctionName,
    GuardVerdict,
    InLoop,
    InMarkup,
    InScript,
    Initialization,
    Jsx,
    Member,
    Negation,
    NeededByGuard,
    NotCallable,
    Number,
    OddData,
    Operation,
    Python,
    SoundTest,
    Thrown,
    Unconditional,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Expression(Regex);

/// A text in which `{b.parent}` stands for the code that those steps lead to.
#[derive(Deserialize)]
pub struct Template(String);

#[derive(Clone, Copy)]
enum Subject<'a> {
    Node(Node<'a>),
    Text(&'a str),
}

impl TryFrom<String> for Expression {
    type Error = regex::Error;

    fn try_from(source: String) -> Result<Self, regex::Error> {
        Regex::new(&source).map(Expression)
    }
}

impl TryFrom<toml::Table> for Conditions {
    type Error = toml::de::Error;

    fn try_from(table: toml::Table) -> Result<Self, Self::Error> {
        let mut conditions = Vec::new();
        for (key, value) in table {
            if let toml::Value::Table(inner) = value {
                for (mut steps, test) in Conditions::try_from(inner)?.0 {
                    steps.insert(0, Step::named(&key));
                    conditions.push((steps, test));
                }
            } else {
                conditions.push((Vec::new(), toml::Table::from_iter([(key, value)]).try_into()?));
            }
        }
        Ok(Conditions(conditions))
    }
}

impl Conditions {
    pub fn all_hold(&self, found: &Match, facts: &Facts) -> bool {
        self.results(found, facts).all(|holds| holds)
    }

    pub fn any_holds(&self, found: &Match, facts: &Facts) -> bool {
        self.results(found, facts).any(|holds| holds)
    }

    /// A condition does not hold if its steps lead nowhere.
    fn results(&self, found: &Match, facts: &Facts) -> impl Iterator<Item = bool> {
        self.0.iter().map(|(steps, test)| follow(steps, found, facts).is_some_and(|it| test.holds(it, found, facts)))
    }
}

fn follow<'a>(steps: &[Step], found: &Match<'a>, facts: &Facts<'a>) -> Option<Subject<'a>> {
    steps.iter().try_fold(Subject::Node(found.code), |subject, step| step.take(subject.node()?, found, facts))
}

impl Step {
    fn named(name: &str) -> Step {
        toml::Value::from(name).try_into().expect("any other name is that of a capture")
    }

    fn take<'a>(&self, node: Node<'a>, found: &Match<'a>, facts: &Facts<'a>) -> Option<Subject<'a>> {
        Some(match self {
            Step::Code => Subject::Node(node),
            Step::Parent => Subject::Node(node.parent()?),
            Step::Previous => Subject::Node(node.previous()?),
            Step::Statement => Subject::Node(node.statement()),
            Step::Expression => Subject::Node(node.expression()?),
            Step::Function => Subject::Node(node.function()?),
            Step::Name => Subject::Node(node.call().map(|call| call.name).or_else(|| node.function_name())?),
            Step::Receiver => Subject::Node(node.call()?.receiver?),
            Step::Unbracketed => Subject::Node(node.unbracketed()),
            Step::Origin => Subject::Node(facts.scopes.value_of(node)),
            Step::Capture(name) => Subject::Node(found.capture(name).expect("the pattern has this `$name`")),
            Step::Owner => Subject::Text(node.owner()),
            Step::Line => Subject::Text(node.span().lines().text()),
            Step::Before => Subject::Text(node.span().lead()),
            Step::After => Subject::Text(node.span().following()),
            Step::Scope => Subject::Text(node.function().map_or(node.document.text(), Node::text)),
            Step::File => Subject::Text(node.document.text()),
        })
    }
}

impl<'a> Subject<'a> {
    fn node(self) -> Option<Node<'a>> {
        if let Subject::Node(node) = self { Some(node) } else { None }
    }

    fn text(self) -> &'a str {
        match self {
            Subject::Node(node) => node.text(),
            Subject::Text(text) => text,
        }
    }
}

impl Test {
    fn holds(&self, subject: Subject, found: &Match, facts: &Facts) -> bool {
        let filled = |template: &Template| template.fill(found, facts, str::to_owned);
        let text = subject.text();
        match (self, subject.node()) {
            (Test::Is(roles), Some(node)) => roles.iter().any(|role| role.is_played_by(node, facts)),
            (Test::Kind(kinds), Some(node)) => kinds.iter().any(|kind| node.kind == kind),
            (Test::Fills(fields), Some(node)) => fields.iter().any(|field| node.fills(field)),
            (Test::Calls(names), Some(node)) => names.iter().any(|name| node.calls(&[name])),
            (Test::PassedTo(names), Some(node)) => names.iter().any(|name| node.is_passed_to(&[name])),
            (Test::Is(_) | Test::Kind(_) | Test::Fills(_) | Test::Calls(_) | Test::PassedTo(_), None) => false,
            (Test::Text(texts), _) => texts.iter().any(|other| text == filled(other)),
            (Test::Contains(parts), _) => parts.iter().any(|part| text.contains(&filled(part))),
            (Test::Words(words), _) => has_word(text, words),
            (Test::Matches(Expression(regex)), _) => regex.is_match(text),
            (Test::ErrorSays(parts), _) => parts.iter().any(|part| facts.error_says(part)),
            (Test::PageShows(parts), _) => parts.iter().any(|part| facts.shows(part)),
            (Test::Any(cases), _) => cases.iter().any(|case| case.all_hold(found, facts)),
        }
    }
}

impl Role {
    fn is_played_by(&self, node: Node, facts: &Facts) -> bool {
        match self {
            Role::AccessCheck => guards::guards_access(node),
            Role::Arithmetic => roles::arithmetic(node).is_some(),
            Role::Assigned => node.is_assigned(),
            Role::Block => node.is_block(),
            Role::Collection => roles::is_collection(node),
            Role::Connective => guards::is_connective(node),
            Role::Data => roles::is_data(node),
            Role::Discarded => roles::is_discarded(node),
            Role::FunctionName => roles::names_a_function(facts, node),
            Role::GuardVerdict => guards::is_verdict(facts, node),
            Role::InLoop => roles::is_in_loop(node),
            Role::InMarkup => node.document.is_markup(),
            Role::InScript => roles::is_in_script(node),
            Role::Initialization => roles::is_initialization(facts, node),
            Role::Jsx => node.kind.starts_with("jsx"),
            Role::Member => node.member().is_some(),
            Role::Negation => node.negated().is_some(),
            Role::NeededByGuard => guards::needs_connective(facts, node),
            Role::NotCallable => roles::is_not_callable(facts, node),
            Role::Number => node.is_number(),
            Role::OddData => guards::blames_data(facts, node),
            Role::Operation => node.binary().is_some(),
            Role::Python => node.is_python(),
            Role::SoundTest => guards::is_sound(facts, node),
            Role::Thrown => facts.throws_at(node),
            Role::Unconditional => roles::is_unconditional(node),
        }
    }
}

impl Template {
    /// The text for a report, with long code cut short.
    pub fn sentence(&self, found: &Match, facts: &Facts) -> String {
        self.fill(found, facts, brief)
    }

    fn fill(&self, found: &Match, facts: &Facts, quote: fn(&str) -> String) -> String {
        let code = |way: &regex::Captures| {
            let steps: Vec<Step> = way[1].split('.').map(Step::named).collect();
            quote(follow(&steps, found, facts).map_or("", Subject::text))
        };
        pattern!(r"\{([a-z.]+)\}").replace_all(&self.0, code).into_owned()
    }
}
