//! aoc's RTL libraries. weir builds each function from its C model, so a library is OpenCL C.

use std::fs;
use std::path::{Path, PathBuf};

use weir_ir::Diagnostic;

use crate::flags::Flags;
use crate::{read, refuse};

const HEADER: &[u8] = b"// weir library, format 1\n";

/// The contents of an `.aoco` or `.aoclib` file, from `RTL_SPEC` XML files, OpenCL C files and other
/// such libraries.
pub fn pack_library(parts: &[PathBuf]) -> Result<Vec<u8>, Vec<Diagnostic>> {
    let mut packed = HEADER.to_vec();
    for part in parts {
        for model in models_in(part)? {
            packed.extend(read(&model)?);
            packed.push(b'\n');
        }
    }
    Ok(packed)
}

/// The OpenCL C files behind the `-l` options.
pub(crate) fn models(source: &Path, flags: &Flags) -> Result<Vec<PathBuf>, Vec<Diagnostic>> {
    let mut all = Vec::new();
    for name in &flags.libraries {
        let folders =
            flags.library_folders.iter().map(Path::new).chain([Path::new("")]).chain(source.parent());
        let named = folders.map(|folder| folder.join(name));
        let found = named.flat_map(candidates).find(|path| path.is_file());
        let missing = || refuse(source, format!("cannot find the library `{name}`; name its folder with -L"));
        all.extend(models_in(&found.ok_or_else(missing)?)?);
    }
    Ok(all)
}

/// A specification is preferred to the `.aoclib` beside it, which may be aoc's own.
fn candidates(path: PathBuf) -> Vec<PathBuf> {
    match path.extension() {
        Some(extension) if extension != "aoclib" => vec![path],
        _ => vec![path.with_extension("xml"), path.with_extension("aoclib")],
    }
}

fn models_in(path: &Path) -> Result<Vec<PathBuf>, Vec<Diagnostic>> {
    let has = |extension| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
    if has("xml") {
        models_of_specification(path).map_err(|cause| refuse(path, cause))
    } else if has("cl") || read(path)?.starts_with(HEADER) {
        Ok(vec![path.to_owned()])
    } else {
        Err(refuse(path, "this library is not one of weir's; give its RTL_SPEC XML file instead"))
    }
}

fn models_of_specification(path: &Path) -> Result<Vec<PathBuf>, String> {
    let text = fs::read_to_string(path).map_err(|error| format!("cannot read the file: {error}"))?;
    let document = roxmltree::Document::parse(&text).map_err(|error| error.to_string())?;
    let mut models = Vec::new();
    for function in document.descendants().filter(|node| node.has_tag_name("FUNCTION")) {
        let name = function.attribute("name").unwrap_or_default();
        let within = |tag: &'static str| function.descendants().filter(move |node| node.has_tag_name(tag));
        if within("HAS_SIDE_EFFECTS").any(|node| node.attribute("value") == Some("yes")) {
            return Err(format!("`{name}` has side effects, which its C model cannot show"));
        }
        let files =
            within("C_MODEL").flat_map(|model| model.children()).filter_map(|file| file.attribute("name"));
        let files: Vec<_> = files.map(|file| path.parent().unwrap_or(path).join(file)).collect();
        if files.is_empty() {
            return Err(format!("`{name}` has no C_MODEL, from which weir would build it"));
        }
        for file in files {
            if !models.contains(&file) {
                models.push(file);
            }
        }
    }
    Ok(models)
}
