//! Places where the patch writes a constant instead of something that was worked out.

use super::tokens::{Kind, Token};
use super::{Change, Span};

pub struct Freezing<'a> {
    pub expression: Span<'a>,
    pub constant: Span<'a>,
    /// The variables and functions that the expression read.
    pub names: Vec<&'a str>,
}

impl Freezing<'_> {
    pub fn empties(&self) -> bool {
        matches!(self.constant.text().trim(), "[]" | "{}")
    }
}

impl<'a> Change<'a> {
    pub fn freezings(&self) -> Vec<Freezing<'a>> {
        let constant = pattern!(r"^\s*([tT]rue|[fF]alse|null|None|undefined|-?[0-9][0-9._]*|\[\]|\{\})\s*$");
        let (old, new) = (self.old.tokens(), self.new.tokens());
        let places = self.old.places.iter().zip(&self.new.places).filter_map(|(expression, place)| {
            let is_code = new.iter().any(|token| token.kind != Kind::Text && place.holds(&token.span));
            let is_read = |token: &&Token| {
                token.kind == Kind::Name && expression.holds(&token.span) && !constant.is_match(token.value())
            };
            let names: Vec<&str> =
                old.iter().filter(is_read).filter(|it| it.previous != ".").map(Token::value).collect();
            (is_code && constant.is_match(place.text()) && !names.is_empty()).then(|| Freezing {
                expression: expression.clone(),
                constant: place.clone(),
                names,
            })
        });
        places.collect()
    }
}
