//! Keeps the parts of the manual that are made from the code up to date.

/// Asserts that all of the page after `marker` is `text`. With `UPDATE_MANUAL=1`, it writes that there instead.
pub fn assert_current(page: &str, marker: &str, text: &str) {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(page);
    let found = std::fs::read_to_string(&path).unwrap();
    let wanted = format!("{}{marker}{text}", found.split_once(marker).unwrap().0);
    if std::env::var_os("UPDATE_MANUAL").is_some() {
        std::fs::write(path, wanted).unwrap();
    } else {
        assert!(found == wanted, "{page} is out of date: run this test with UPDATE_MANUAL=1");
    }
}
