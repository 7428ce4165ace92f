//! Start tags in the changed lines, wherever they stand: in markup, in JSX or in a string.

use std::collections::BTreeMap;

use super::{Change, Located, Side, Span, squeezed};
use crate::source::SourceFile;

#[derive(Clone)]
pub struct Tag<'a> {
    pub name: String,
    pub span: Span<'a>,
    /// By their names in lower case. Each span is the whole attribute.
    pub attributes: BTreeMap<String, Span<'a>>,
}

/// One tag, before and after the patch.
pub struct Retouched<'a> {
    pub old: Tag<'a>,
    pub new: Tag<'a>,
}

/// How the patch changes the tags.
pub struct TagChanges<'a> {
    pub retouched: Vec<Retouched<'a>>,
    pub removed: Vec<Tag<'a>>,
    pub added: Vec<Tag<'a>>,
}

impl<'a> Tag<'a> {
    pub fn all_in(file: &'a SourceFile) -> Vec<Tag<'a>> {
        let tag = pattern!(r#"<([a-zA-Z][\w-]*)((?:\s(?:"[^"]*"|'[^']*'|\{[^<}]*\}|[^<>"'{])*)?)/?>"#);
        let attribute = pattern!(r#"([\w:@.-]+)(?:\s*=\s*(?:"[^"]*"|'[^']*'|\{[^}]*\}|[^\s>]+))?"#);
        let tags = tag.captures_iter(&file.text).filter_map(|found| {
            let inside = Span { file, range: found.get(2)?.range() };
            let attributes = attribute.captures_iter(inside.text());
            let attributes = attributes.filter_map(|it| Some((it[1].to_lowercase(), inside.part(it.get(0)?.range()))));
            let span = Span { file, range: found.get(0)?.range() };
            Some(Tag { name: found[1].to_lowercase(), span, attributes: attributes.collect() })
        });
        tags.collect()
    }

    /// An attribute without a value has the empty one.
    pub fn get(&self, name: &str) -> Option<&'a str> {
        let value = self.attributes.get(name)?.text().split_once('=').map_or("", |(_, value)| value);
        Some(value.trim().trim_matches(['"', '\'']))
    }

    /// The name or id that tells a field from its neighbours.
    pub fn key(&self) -> Option<&'a str> {
        self.get("name").or_else(|| self.get("id"))
    }
}

impl<'a> Located<'a> for Tag<'a> {
    fn span(&self) -> Span<'a> {
        self.span.clone()
    }
}

impl Retouched<'_> {
    pub fn gains(&self, attribute: &str) -> bool {
        self.old.get(attribute).is_none() && self.new.get(attribute).is_some()
    }

    pub fn loses(&self, attribute: &str) -> bool {
        self.old.get(attribute).is_some() && self.new.get(attribute).is_none()
    }

    pub fn alters(&self, attribute: &str) -> bool {
        self.old.get(attribute) != self.new.get(attribute)
    }
}

impl<'a> Change<'a> {
    pub fn tags(&self) -> TagChanges<'a> {
        let in_lines = |side: &Side, file: &'a SourceFile| {
            let mut tags = Tag::all_in(file);
            tags.retain(|tag| side.lines.iter().any(|lines| lines.meets(&tag.span)));
            tags
        };
        let old: Vec<Tag> = self.files.iter().flat_map(|file| in_lines(&self.old, &file.before)).collect();
        let new: Vec<Tag> = self.files.iter().flat_map(|file| in_lines(&self.new, &file.after)).collect();
        let text = |tag: &Tag| squeezed(tag.span.text());
        let mut changes =
            TagChanges { retouched: Vec::new(), removed: Vec::new(), added: self.new.surplus(new.clone(), &old, text) };
        for old in self.old.surplus(old.clone(), &new, text) {
            let alike = changes.added.iter().enumerate().filter(|(_, new)| new.name == old.name);
            match alike.min_by_key(|(_, new)| strsim::levenshtein(new.span.text(), old.span.text())) {
                Some((index, _)) => changes.retouched.push(Retouched { old, new: changes.added.remove(index) }),
                None => changes.removed.push(old),
            }
        }
        changes
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::Patched;

    #[test]
    fn a_tag_over_several_lines_is_paired_with_its_old_self() {
        let patched =
            Patched::new("a.html", "<b>x</b>\n<input name='zip'\n  required\n  size=5>\n", "  required\n", "");
        let tags = patched.change().tags();
        assert!(tags.retouched[0].loses("required"));
        assert_eq!(tags.retouched[0].new.key(), Some("zip"));
        assert!(tags.removed.is_empty() && tags.added.is_empty());
    }

    #[test]
    fn jsx_attributes_are_read_like_those_of_markup() {
        let patched =
            Patched::new("a.jsx", "const f = <form onSubmit={(e) => go(e)}></form>;\n", "}>", "} noValidate>");
        assert!(patched.change().tags().retouched[0].gains("novalidate"));
    }
}
