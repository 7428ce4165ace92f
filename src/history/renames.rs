//! Recognises renamed files, so that the changes inside one can be searched and its old name can be followed.

use std::collections::HashSet;

use crate::data::patch::{Edit, Overwrite};
use crate::source::Source;

/// The share of lines that two files must have in common. Git asks for as much.
const LIKENESS: f64 = 0.5;

pub struct Rename<'a> {
    pub old_path: &'a str,
    pub new_path: &'a str,
    pub old_bytes: &'a [u8],
}

pub fn find<'a>(source: &Source, to_base: &'a [Overwrite]) -> Vec<Rename<'a>> {
    let deleted: Vec<(&str, &[u8])> = (to_base.iter().filter(|file| !source.contains(&file.path)))
        .filter_map(|file| Some((file.path.as_str(), file.bytes.as_deref()?)))
        .collect();
    let added = to_base.iter().filter(|file| file.bytes.is_none() && !deleted.is_empty());
    let added: Vec<(&str, HashSet<Vec<u8>>)> = added
        .filter_map(|file| Some((file.path.as_str(), lines(&std::fs::read(source.absolute(&file.path)).ok()?))))
        .collect();
    let mut pairs = Vec::new();
    for (old_path, old_bytes) in deleted {
        let old = lines(old_bytes);
        for (new_path, new) in &added {
            let likeness = old.intersection(new).count() as f64 / old.len().max(new.len()).max(1) as f64;
            if likeness >= LIKENESS {
                pairs.push((likeness, Rename { old_path, new_path, old_bytes }));
            }
        }
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut renames: Vec<Rename> = Vec::new();
    for (_, pair) in pairs {
        if renames.iter().all(|taken| taken.old_path != pair.old_path && taken.new_path != pair.new_path) {
            renames.push(pair);
        }
    }
    renames
}

/// The edits that make what still names `old_path` name `new_path`, if anything editable does.
pub fn follow(source: &Source, old_path: &str, new_path: &str) -> Option<Vec<Edit>> {
    // References leave out the folders that the two paths share, or some of them.
    let shared = old_path.split_inclusive('/').zip(new_path.split_inclusive('/')).take_while(|(old, new)| old == new);
    let shared: usize = shared.map(|(folder, _)| folder.len()).sum();
    let (old, new) = (&old_path[shared..], &new_path[shared..]);
    let mut spellings = vec![(old, new, r#"["'`)?#\s>]"#)];
    // Bundlers let an import leave out the extension.
    if let (Some((old, "js" | "jsx" | "ts" | "tsx")), Some((new, _))) = (old.rsplit_once('.'), new.rsplit_once('.')) {
        spellings.push((old, new, r#"["']"#));
    }
    spellings.into_iter().find_map(|(old, new, end)| {
        let start = if old.contains('.') { r#"[/"'`(=]"# } else { r"\./(?:[\w.-]+/)*" };
        let reference = regex::Regex::new(&format!("({start}){}({end})", regex::escape(old))).ok()?;
        let editable = source.paths().iter().filter(|path| source.is_editable(path)).filter_map(|it| source.file(it));
        let edits = editable.flat_map(|file| {
            let followed = reference.replace_all(&file.text, |it: &regex::Captures| [&it[1], new, &it[2]].concat());
            Edit::between(&file.path, &file.text, &followed)
        });
        Some(edits.collect::<Vec<_>>()).filter(|edits| !edits.is_empty())
    })
}

fn lines(bytes: &[u8]) -> HashSet<Vec<u8>> {
    bytes.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).map(Vec::from).collect()
}
