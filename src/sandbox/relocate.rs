//! Turns what points at the original project into what points at the copy.
//!
//! A virtualenv holds absolute paths, and so may a link. Copied as they are, they would run the original's code while
//! the edit lay unused beside it.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use regex::bytes::{Captures, Regex};

use super::project::{APP, original};
use super::tree::{Entry, Listing, normalize};

/// Scripts and path files are small. Anything larger is a program.
const LARGEST_POINTER: u64 = 256 * 1024;

/// The files and links in a folder of packages that installers write absolute paths into, relative to it.
pub fn possible_pointers(packages: &Path) -> Vec<PathBuf> {
    let children = |folder: &Path| -> Vec<PathBuf> {
        let entries = fs::read_dir(packages.join(folder)).into_iter().flatten().flatten();
        entries.map(|child| folder.join(child.file_name())).collect()
    };
    let named =
        |path: &Path, start: &str| path.file_name().is_some_and(|it| it.as_bytes().starts_with(start.as_bytes()));
    let top = children(Path::new(""));
    let scoped = top.iter().filter(|path| named(path, "@")).flat_map(|scope| children(scope));
    let links = top.iter().cloned().chain(scoped).filter(|path| packages.join(path).is_symlink());

    let scripts = ["bin", ".bin"].into_iter().flat_map(|folder| children(Path::new(folder)));
    let path_files = children(Path::new("lib")).into_iter().flat_map(|python| children(&python.join("site-packages")));
    let path_files = path_files.filter(|path| {
        path.extension().is_some_and(|it| it == "pth" || it == "egg-link") || named(path, "__editable__")
    });
    let is_small = |path: &PathBuf| {
        fs::symlink_metadata(packages.join(path)).is_ok_and(|it| !it.is_dir() && it.len() <= LARGEST_POINTER)
    };
    links.chain(scripts).chain(path_files).filter(is_small).collect()
}

/// Makes links into the project relative, and links out of it absolute, so that both hold wherever the copy is.
/// `elsewhere` pairs folders of the copy with where they really are.
pub fn mend_links(listing: &mut Listing, root: &Path, elsewhere: &[(PathBuf, PathBuf)]) {
    let homes: Vec<(&Path, &Path)> =
        elsewhere.iter().map(|(path, source)| (&**path, &**source)).chain([(Path::new(APP), root)]).collect();
    let translate = |path: &Path, from: &Path, to: &Path| Some(to.join(path.strip_prefix(from).ok()?));
    for (path, entry) in listing.iter_mut().filter(|(path, _)| path.starts_with(APP)) {
        let (Entry::Link(target), Some(folder)) = (&*entry, path.parent()) else { continue };
        let real_folder = homes.iter().find_map(|(path, source)| translate(folder, path, source));
        let Some(absolute) = normalize(&real_folder.unwrap_or_else(|| original(root, folder)).join(target)) else {
            continue;
        };
        let real = absolute.canonicalize().unwrap_or_else(|_| absolute.clone());
        let in_copy = |place: &Path| homes.iter().find_map(|(path, source)| translate(place, source, path));
        *entry = match in_copy(&absolute).or_else(|| in_copy(&real)) {
            Some(destination) => Entry::Link(relative(folder, &destination)),
            None => Entry::Link(absolute),
        };
    }
}

fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let path: PathBuf = from.iter().skip(shared).map(|_| "..".as_ref()).chain(to.iter().skip(shared)).collect();
    if path.as_os_str().is_empty() { ".".into() } else { path }
}

/// Rewrites the paths in a copied folder of packages. Each move is from one folder to another, the first that fits.
pub fn mend_files(packages: &Path, moves: &[(PathBuf, PathBuf)]) -> Result<()> {
    let places: Vec<String> = moves.iter().map(|(from, _)| regex::escape(&from.to_string_lossy())).collect();
    let pattern = Regex::new(&format!(r#"(?m)(^|[\s'"=:!(])({})($|[/\s'":)])"#, places.join("|")))?;
    let moved = |found: &Captures| {
        let to = moves.iter().find(|(from, _)| from.as_os_str().as_bytes() == &found[2]);
        [&found[1], to.map_or(&found[2], |(_, to)| to.as_os_str().as_bytes()), &found[3]].concat()
    };
    for file in possible_pointers(packages).into_iter().map(|path| packages.join(path)).filter(|it| !it.is_symlink()) {
        let bytes = fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
        if !bytes.contains(&0) && pattern.is_match(&bytes) {
            fs::write(&file, pattern.replace_all(&bytes, moved))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_into_the_project_stay_in_the_copy_and_links_out_of_it_keep_their_target() {
        let link = |path: &str, target: &str| (PathBuf::from(path), Entry::Link(target.into()));
        let mut listing = Listing::from([
            link("app/node_modules/ui", "/nowhere/site/packages/ui"),
            link("app/node_modules/self", "../../site"),
            link("app/common", "../common"),
            link("app/twin", "/nowhere/site-two"),
        ]);
        mend_links(&mut listing, Path::new("/nowhere/site"), &[]);
        let expected = [
            link("app/node_modules/ui", "../packages/ui"),
            link("app/node_modules/self", ".."),
            link("app/common", "/nowhere/common"),
            link("app/twin", "/nowhere/site-two"),
        ];
        assert_eq!(listing, Listing::from(expected));
    }

    #[test]
    fn only_whole_paths_are_rewritten() {
        let venv = tempfile::tempdir().unwrap();
        let file = venv.path().join("lib/python3/site-packages/site.pth");
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, "/my café/src\n/my café2\n/usr/my café\nMAP = {'a': '/my café'}\n").unwrap();
        mend_files(venv.path(), &[("/my café".into(), "/copy".into())]).unwrap();
        assert_eq!(fs::read_to_string(file).unwrap(), "/copy/src\n/my café2\n/usr/my café\nMAP = {'a': '/copy'}\n");
    }
}
