//! Writes results so that an error or a kill leaves the earlier ones whole.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use weir_ir::Diagnostic;

use crate::file_error;

/// In each output folder, the names of the files that weir wrote there. It deletes no others.
const WRITTEN: &str = ".weir-files";
const STAGING: &str = ".weir-staging-";

static PUBLISHING: RwLock<()> = RwLock::new(());

/// The contents of an output folder, by relative path.
#[derive(Clone, Debug, Default)]
pub struct Files(BTreeMap<String, Vec<u8>>);

impl Files {
    pub fn add(&mut self, name: impl Into<String>, contents: impl Into<Vec<u8>>) {
        self.0.insert(name.into(), contents.into());
    }

    /// Replaces what weir wrote to the folder before, except for `inputs`. All is written aside first,
    /// and then renamed into place.
    pub fn publish(mut self, folder: &Path, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
        let inputs: Vec<_> = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
        let is_input = |name: &str| folder.join(name).canonicalize().is_ok_and(|path| inputs.contains(&path));
        let changes = |(name, new): &(&String, &Vec<u8>)| {
            is_input(name) && fs::read(folder.join(name)).ok().as_ref() != Some(new)
        };
        if let Some((name, _)) = self.0.iter().find(changes) {
            let refusal = file_error(&folder.join(name), "a result would replace this input");
            return Err(refusal.with_help("name another folder with -o"));
        }
        self.0.retain(|name, _| !is_input(name));

        let earlier = fs::read(folder.join(WRITTEN)).unwrap_or_default();
        let mut stale: Vec<String> = serde_json::from_slice(&earlier).unwrap_or_default();
        let inside =
            |name: &str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        stale.retain(|name| inside(name) && !self.0.contains_key(name) && !is_input(name));
        let written = serde_json::to_vec(&self.0.keys().collect::<Vec<_>>()).expect("names are strings");
        self.add(WRITTEN, written);
        self.replace(folder, &stale)
            .map_err(|error| file_error(folder, format!("cannot write the results: {error}")))
    }

    fn replace(&self, folder: &Path, stale: &[String]) -> io::Result<()> {
        let _publishing = PUBLISHING.read();
        fs::create_dir_all(folder)?;
        let staging = tempfile::Builder::new().prefix(STAGING).tempdir_in(folder)?;
        let mut moves = Vec::new();
        for (index, (name, contents)) in self.0.iter().enumerate() {
            let (from, to) = (staging.path().join(index.to_string()), folder.join(name));
            fs::write(&from, contents)?;
            fs::create_dir_all(to.parent().unwrap_or(folder))?;
            if to.is_dir() {
                return Err(io::Error::other(format!("{name} is a folder")));
            }
            moves.push((from, to));
        }
        moves.iter().try_for_each(|(from, to)| fs::rename(from, to))?;
        stale.iter().for_each(|name| drop(fs::remove_file(folder.join(name))));
        Ok(())
    }
}

/// Replaces one file in one step.
pub fn publish_file(path: &Path, contents: &[u8]) -> Result<(), Diagnostic> {
    let write = || {
        // Such as /dev/stdout, which must not be replaced.
        if path.exists() && !path.is_file()
            || path.starts_with("/dev/fd")
            || path.parent() == Some(Path::new("/dev"))
        {
            return fs::write(path, contents);
        }
        let _publishing = PUBLISHING.read();
        // A link stays a link.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.with_file_name("");
        fs::create_dir_all(&folder)?;
        let mut builder = tempfile::Builder::new();
        let mut file =
            builder.prefix(STAGING).permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(contents)?;
        file.into_temp_path().persist(path).map_err(io::Error::from)
    };
    write().map_err(|error| file_error(path, format!("cannot write the file: {error}")))
}

/// For a process that is about to end: waits for what is being published, and lets nothing else begin.
pub fn finish_publishing() {
    std::mem::forget(PUBLISHING.write().unwrap_or_else(PoisonError::into_inner));
}
