//! A folder that shows a bug in weir again, on any machine.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs, io};

static INPUTS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// The command has read these files.
pub fn note_inputs(files: impl IntoIterator<Item = impl Into<PathBuf>>) {
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner).extend(files.into_iter().map(Into::into));
}

/// Gives the last words of the command.
pub fn save(message: &str) -> String {
    match write(message) {
        Ok(folder) => {
            format!("This is a bug in weir. Please report it with the folder {}\n", folder.display())
        }
        Err(error) => {
            format!("This is a bug in weir. No folder that reproduces it could be written: {error}\n")
        }
    }
}

/// The inputs lie below `files` as they do below the root, so that relative paths keep their meaning.
fn write(message: &str) -> io::Result<PathBuf> {
    let folder = tempfile::Builder::new().prefix("weir-bug-").tempdir()?.keep();
    let mirror = |path: &Path| -> io::Result<PathBuf> {
        let path = std::path::absolute(path)?;
        Ok(Path::new("files")
            .join(path.components().filter(|part| *part != Component::RootDir).collect::<PathBuf>()))
    };
    let inputs = INPUTS.lock().unwrap_or_else(PoisonError::into_inner);
    for input in inputs.iter().filter(|input| input.is_file()) {
        let copy = folder.join(mirror(input)?);
        fs::create_dir_all(copy.with_file_name(""))?;
        fs::copy(input, copy)?;
    }
    let start = mirror(&env::current_dir()?)?;
    fs::create_dir_all(folder.join(&start))?;

    let quote = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
    let mut words = env::args_os().map(PathBuf::from);
    let program = words.next().and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
    let arguments = words.map(|word| {
        let root = if word.is_absolute() { "\"$root\"" } else { "" };
        format!(" {root}{}", quote(&word.to_string_lossy()))
    });
    let command = program.unwrap_or_default() + &arguments.collect::<String>();
    let start = quote(&start.to_string_lossy());
    let script = format!("cd \"$(dirname \"$0\")\" && root=$PWD/files && cd {start} && exec {command}\n");
    fs::write(folder.join("reproduce.sh"), script)?;
    fs::write(folder.join("message.txt"), format!("weir {}\n{message}", env!("CARGO_PKG_VERSION")))?;
    Ok(folder)
}
