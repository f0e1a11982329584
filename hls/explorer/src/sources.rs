//! Source files, as the pages show them.

use std::fs;
use std::path::Path;

use serde::Serialize;

const MOST_BYTES: u64 = 4 << 20;
/// Debug information and `#line` may name any file, and only these are shown.
const EXTENSIONS: [&str; 11] = ["cl", "clh", "h", "hpp", "inc", "c", "cc", "cpp", "cxx", "rs", "ll"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Source {
    pub name: String,
    /// `None` where it cannot be shown.
    pub text: Option<String>,
}

impl Source {
    pub fn new(name: &str, bytes: Option<&[u8]>) -> Self {
        Self { name: name.to_owned(), text: bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned()) }
    }

    /// For a file that only a position names.
    pub fn named_by_position(name: &str) -> Self {
        let is_source = EXTENSIONS.iter().any(|known| has_extension(Path::new(name), known));
        Self::new(name, is_source.then(|| read(Path::new(name))).flatten().as_deref())
    }
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|given| given.eq_ignore_ascii_case(wanted))
}

pub fn read(path: &Path) -> Option<Vec<u8>> {
    fs::metadata(path).ok().filter(|about| about.is_file() && about.len() <= MOST_BYTES)?;
    fs::read(path).ok()
}
