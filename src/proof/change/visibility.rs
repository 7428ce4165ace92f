//! What the patch does to whether things are shown.

use super::tags::Retouched;
use super::tree::Piece;
use super::{Change, Located, Side, Span, count_word, squeezed};
use crate::source::SourceFile;

impl<'a> Change<'a> {
    /// Whether the patch changes a style, attribute or statement that shows or hides something.
    pub fn switches_visibility(&self) -> bool {
        let showing = pattern!(r"^(display|visibility|opacity|max-height|height|left|transform|clip|clip-path):");
        let declarations = |side: &Side| {
            let all = side.declarations().into_iter().filter(|it| showing.is_match(&squeezed(it.text())));
            all.map(|it| format!("{}{}", selector_of(&it), squeezed(it.text()))).collect::<Vec<_>>()
        };
        let attributes = ["hidden", "open", "class", "classname", "style", "v-if", "v-show"];
        let statement = pattern!(r"\.hidden\b|\.display\b|classList\.|\.(show|hide|showModal)\(|\{%-? *(end)?if\b");
        let in_code = |side: &Side| statement.is_match(&side.text());
        declarations(&self.old) != declarations(&self.new)
            || self.tags().retouched.iter().any(|tag| attributes.iter().any(|attribute| tag.alters(attribute)))
            || self.touches_code() && (in_code(&self.old) || in_code(&self.new))
    }

    /// A place where the patch hides something that nothing in the project shows again.
    pub fn hides_for_good(&self) -> Option<Span<'a>> {
        let key = |declaration: &Piece| (selector_of(declaration).to_owned(), squeezed(declaration.text()));
        let added = self.new.surplus(self.new.declarations(), &self.old.declarations(), key);
        let by_style = added.iter().find(|it| hides(it.text()) && !self.is_overridden(it)).map(Located::span);
        by_style.or_else(|| self.tags().retouched.iter().find(|it| self.stays_hidden(it)).map(|it| it.new.span()))
    }

    /// A place where the patch deletes a declaration that hides something.
    pub fn stops_hiding(&self) -> Option<Span<'a>> {
        let hiding =
            |side: &Side<'a>| side.declarations().into_iter().filter(|it| hides(it.text())).collect::<Vec<_>>();
        let (old, new) = (hiding(&self.old), hiding(&self.new));
        old.first().filter(|_| old.len() > new.len()).map(Located::span)
    }

    /// Whether a hiding declaration holds only in some states, or another rule or a script can outweigh it.
    fn is_overridden(&self, declaration: &Piece) -> bool {
        let selector = selector_of(declaration);
        let stateful = pattern!(r"[\[:]|[.#][\w-]+\.|hid|clos|collaps|invisible|inactive").is_match(selector);
        if stateful || declaration.ancestors().any(|outer| outer.kind() == "media_statement") {
            return true;
        }
        let name = pattern!(r"[\w-]+").find_iter(selector).last().map_or("", |name| name.as_str());
        let property = property_of(declaration.text());
        self.project().iter().filter(|file| count_word(&file.text, name) > 0).any(|file| {
            let whole = Span { file, range: 0..file.text.len() };
            let shows = |other: &Piece| {
                let rival =
                    other.kind() == "declaration" && property_of(other.text()) == property && !hides(other.text());
                rival && selector_of(other) != selector && count_word(selector_of(other), name) > 0
            };
            restyles(file) || Piece::all_at(&whole).iter().any(shows)
        })
    }

    fn stays_hidden(&self, tag: &Retouched) -> bool {
        let styled = tag.alters("style") && tag.new.get("style").is_some_and(|style| style.split(';').any(hides));
        let reveals = pattern!(r#"\.hidden\s*=\s*[^t\s=]|(remove|toggle)Attr\w*\(\s*["']hidden"#);
        let names = || ["id", "class"].into_iter().filter_map(|name| tag.new.get(name)).flat_map(str::split_whitespace);
        let shows = |file: &SourceFile| {
            names().any(|name| count_word(&file.text, name) > 0) && (reveals.is_match(&file.text) || restyles(file))
        };
        (styled || tag.gains("hidden")) && !self.project().iter().any(|file| shows(file))
    }
}

impl<'a> Side<'a> {
    /// Those in the changed lines, and those of rules whose selectors are.
    pub fn declarations(&self) -> Vec<Piece<'a>> {
        let rules = self.pieces(|piece| piece.kind() == "selectors").into_iter().filter_map(|it| it.parent());
        let mut declarations: Vec<Piece> = rules.flat_map(|rule| rule.descendants()).collect();
        let others: Vec<Piece> = self.pieces(|piece| !declarations.contains(piece));
        declarations.extend(others);
        declarations.retain(|piece| piece.kind() == "declaration");
        declarations
    }
}

fn hides(declaration: &str) -> bool {
    let hiding = pattern!(
        r"(?x)^( (display|pointer-events):none | visibility:(hidden|collapse) | z-index:- | (left|top):-[0-9]{4}
        | (opacity|(max-)?height|width):0(px)?(;|!|$) | transform:scale\(0\) )"
    );
    hiding.is_match(&squeezed(declaration))
}

/// Whether a script in the file sets styles that show things.
fn restyles(file: &SourceFile) -> bool {
    let setting = pattern!(r#"style\.(display|visibility|opacity)\s*=\s*["'`]?(\w*)|\.(show|fadeIn|slideDown)\("#);
    setting
        .captures_iter(&file.text)
        .any(|it| !it.get(2).is_some_and(|to| ["none", "hidden", "0"].contains(&to.as_str())))
}

fn property_of(declaration: &str) -> &str {
    declaration.split(':').next().unwrap_or_default().trim()
}

fn selector_of<'a>(declaration: &Piece<'a>) -> &'a str {
    let rule = declaration.ancestors().find(|outer| outer.kind() == "rule_set");
    rule.and_then(|rule| rule.children().first().map(Piece::text)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::super::testing::Patched;

    fn for_good(files: &[(&str, &str)], find: &str, replacement: &str) -> bool {
        Patched::among(files, find, replacement).change().hides_for_good().is_some()
    }

    #[test]
    fn a_hiding_rule_is_for_good_unless_something_outweighs_it() {
        let sheet = ("a.css", ".popup { display: flex; }\n");
        assert!(for_good(&[sheet], "flex", "none"));
        assert!(!for_good(&[sheet, ("b.css", ".popup.open { display: grid; }")], "flex", "none"));
        assert!(!for_good(&[sheet, ("b.js", "find('.popup').style.display = 'block';")], "flex", "none"));
        assert!(for_good(&[sheet, ("b.js", "find('.popup').style.display = 'none';")], "flex", "none"));
        assert!(!for_good(&[sheet], "}", "}\n.popup[hidden] { display: none; }"));
    }

    #[test]
    fn a_hidden_attribute_is_for_good_unless_a_script_takes_it_off() {
        let page = ("a.html", "<div id=\"offer\">Sale</div>\n");
        assert!(for_good(&[page, ("b.js", "offer.hidden = true;")], "\">", "\" hidden>"));
        assert!(!for_good(&[page, ("b.js", "offer.hidden = false;")], "\">", "\" hidden>"));
    }

    #[test]
    fn a_colour_does_not_switch_visibility() {
        let sheet = ".menu { display: none; color: red; }\n";
        assert!(!Patched::new("a.css", sheet, "red", "blue").change().switches_visibility());
        assert!(Patched::new("a.css", sheet, "none", "block").change().switches_visibility());
        let rule = "li:hover b {\n  display: block;\n}\n";
        assert!(Patched::new("a.css", rule, ":hover", "").change().switches_visibility());
    }
}
