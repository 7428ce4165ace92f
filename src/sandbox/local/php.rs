//! Points PHP at a copy's temp folder. It keeps sessions in a folder such as `/var/lib/php/sessions`, and a lock in
//! `/tmp`, where a confined app may not write. Without sessions PHP only warns, and nobody stays signed in.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::sandbox::commands::Variables;

const FOLDER: &str = "proofloop-php";
const SETTINGS: &str = "session.save_path = \"${TMPDIR}\"\nopcache.lockfile_path = \"${TMPDIR}\"\n";
const SCANNED: &str = "PHP_INI_SCAN_DIR";

/// Writes the settings into a copy's temp folder, in which nothing may be running.
pub fn write_settings(temp: &Path) -> io::Result<()> {
    match fs::create_dir(temp.join(FOLDER)) {
        Ok(()) => fs::write(temp.join(FOLDER).join("places.ini"), SETTINGS),
        // The app has had that place since, and may have made it a link.
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        Err(error) => Err(error),
    }
}

/// Has PHP read them after its usual ones, for which an empty entry stands. The app sees its temp folder at `temp`.
pub fn load_settings(variables: &mut Variables, temp: &Path) {
    *variables.entry(SCANNED.to_owned()).or_default() += &format!(":{}", temp.join(FOLDER).display());
}
