//! What a source is made of, for tools that watch or edit it.

use std::path::Path;

use weir_ir::Diagnostic;

use crate::clang::Clang;
use crate::dialect::tokens::{line_marker, unquoted};
use crate::flags::Flags;
use crate::{Options, refuse};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Survey {
    /// The source and what it includes, without the system's headers.
    pub files: Vec<String>,
    /// The definitions that were obeyed, in order.
    pub macros: Vec<Macro>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Macro {
    /// What follows `#define`, on one line.
    pub definition: String,
    /// `None` for one from the command line.
    pub file: Option<String>,
    pub line: u32,
}

/// Reads a `.cl` file.
pub fn survey(path: &Path, options: &Options) -> Result<Survey, Vec<Diagnostic>> {
    let mut flags = Flags::parse(&options.flags).map_err(|cause| refuse(path, cause))?;
    flags.preprocessor.push("-dD".to_owned());
    let mut clang = Clang { path, flags: &flags, warnings: Vec::new() };
    let headers = clang.own_headers()?;
    let text = clang.preprocess(path, &options.board, headers.path())?;

    let (mut survey, mut file, mut is_system, mut line) = (Survey::default(), None, false, 1u32);
    for whole in text.split(|&byte| byte == b'\n') {
        if let Some((number, name)) = whole.starts_with(b"# ").then(|| line_marker(whole)).flatten() {
            let name = unquoted(name);
            is_system = whole.ends_with(b" 3") || whole.ends_with(b" 3 4");
            if (survey.files.is_empty() || whole.ends_with(b"\" 1")) && !name.starts_with('<') {
                survey.files.extend((!survey.files.contains(&name)).then(|| name.clone()));
            }
            (file, line) = (Some(name).filter(|name| !name.starts_with('<')), number);
            continue;
        }
        if let Some(definition) = whole.strip_prefix(b"#define ").filter(|_| !is_system) {
            let definition = String::from_utf8_lossy(definition).into_owned();
            survey.macros.push(Macro { definition, file: file.clone(), line });
        }
        line = line.saturating_add(1);
    }
    Ok(survey)
}
