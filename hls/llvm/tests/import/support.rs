use std::fs;

use weir_frontend::{Loaded, Options};
use weir_ir::{Diagnostic, Program};

/// Loads the first file, with the others beside it. `--top=NAME` may stand among the flags, and `$`
/// in them is the folder.
pub fn load_files(files: &[(&str, &[u8])], flags: &str) -> Result<Loaded, Vec<Diagnostic>> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, contents)| fs::write(folder.path().join(name), contents).unwrap());
    let mut options = Options { board: "a10gx".to_owned(), ..Options::default() };
    for flag in flags.split_whitespace() {
        match flag.strip_prefix("--top=") {
            Some(top) => options.top = Some(top.to_owned()),
            None => options.flags.push(flag.replace('$', folder.path().to_str().unwrap())),
        }
    }
    let loaded = weir_frontend::load(&folder.path().join(files[0].0), &options)?;
    weir_ir::verify(&loaded.program).unwrap();
    Ok(loaded)
}

#[track_caller]
pub fn load_as(name: &str, source: &str, flags: &str) -> Program {
    load_files(&[(name, source.as_bytes())], flags).unwrap_or_else(|errors| panic!("{}", errors[0])).program
}

#[track_caller]
pub fn load(source: &str) -> Program {
    load_as("test.cl", source, "")
}
