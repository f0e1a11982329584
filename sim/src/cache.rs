//! A folder of built things, each named by a hash of what it was built from.
//!
//! An entry is built in a scratch folder and then renamed into place, so it is whole or absent
//! however a run ends. A lock only saves two runs from building the same entry. No entry holds a
//! path into the cache, so the folder can be moved.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::BuildError;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const KEEP_UNUSED_DAYS: u32 = 30;
/// In each entry, the name and size of each of its other files.
const LISTING: &str = "listing";

#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

impl Cache {
    /// `WEIR_CACHE`, or else `weir` in the user's cache folder.
    pub fn from_environment() -> Self {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let shared = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        Self::new(
            &variable("WEIR_CACHE").unwrap_or_else(|| shared.unwrap_or_else(std::env::temp_dir).join("weir")),
        )
    }

    pub fn new(root: &Path) -> Self {
        Self { root: std::path::absolute(root).unwrap_or_else(|_| root.to_owned()) }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn has(&self, kind: &str, inputs: &[&str]) -> bool {
        is_whole(&self.root.join("entries").join(name(kind, inputs)))
    }

    /// The folder of an entry. If it is missing, `build` gets a scratch folder and an empty one to fill.
    pub(crate) fn entry(
        &self,
        kind: &str,
        inputs: &[&str],
        build: impl FnOnce(&Path, &Path) -> Result<(), BuildError>,
    ) -> Result<PathBuf, BuildError> {
        let name = name(kind, inputs);
        let entry = self.root.join("entries").join(&name);
        if is_whole(&entry) {
            // This only puts off eviction, and a read-only cache is still good to use.
            let _ = File::open(&entry).and_then(|folder| folder.set_modified(SystemTime::now()));
            return Ok(entry);
        }
        let failed = |error| BuildError::Cache { folder: self.root.clone(), error };
        let _lock = self.lock(&name).map_err(failed)?;
        if !is_whole(&entry) {
            let _ = fs::remove_dir_all(&entry);
            self.evict();
            let scratch = tempfile::tempdir_in(self.root.join("scratch")).map_err(failed)?;
            let result = scratch.path().join("result");
            fs::create_dir(&result).map_err(failed)?;
            build(scratch.path(), &result)?;
            publish(&result, &entry).map_err(failed)?;
        }
        Ok(entry)
    }

    fn lock(&self, name: &str) -> io::Result<File> {
        fs::create_dir_all(self.root.join("entries"))?;
        fs::create_dir_all(self.root.join("scratch"))?;
        let lock = File::create(self.root.join("scratch").join(name))?;
        // Some network file systems have no locks. There, runs may build the same entry twice.
        let _ = lock.lock();
        Ok(lock)
    }

    /// Drops old entries, and what killed runs left behind. Another run may be doing the same.
    fn evict(&self) {
        let older = |folder, age| {
            let items = fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten();
            let age_of = |item: &fs::DirEntry| item.metadata().ok()?.modified().ok()?.elapsed().ok();
            items.filter(move |item| age_of(item) > Some(age))
        };
        for entry in older("entries", DAY * KEEP_UNUSED_DAYS) {
            let _ = fs::rename(
                entry.path(),
                self.root.join("scratch").join(entry.file_name()).with_extension("old"),
            );
        }
        for item in older("scratch", DAY) {
            let _ = fs::remove_dir_all(item.path()).or_else(|_| fs::remove_file(item.path()));
        }
    }
}

fn name(kind: &str, inputs: &[&str]) -> String {
    let mut hash = blake3::Hasher::new();
    for input in inputs.iter().chain(&[std::env::consts::ARCH, LISTING]) {
        hash.update(&input.len().to_le_bytes()).update(input.as_bytes());
    }
    format!("{kind}-{}", &hash.finalize().to_hex()[..32])
}

/// A cleaner of old files, a copy that was cut short or a loss of power may have damaged it.
fn is_whole(entry: &Path) -> bool {
    fs::read_to_string(entry.join(LISTING))
        .is_ok_and(|wanted| listing(entry).is_ok_and(|found| found == wanted))
}

fn listing(entry: &Path) -> io::Result<String> {
    let mut lines = Vec::new();
    for file in fs::read_dir(entry)?.flatten().filter(|file| file.file_name() != LISTING) {
        lines.push(format!("{} {}\n", file.file_name().display(), file.metadata()?.len()));
    }
    lines.sort();
    Ok(lines.concat())
}

fn publish(result: &Path, entry: &Path) -> io::Result<()> {
    fs::write(result.join(LISTING), listing(result)?)?;
    fs::rename(result, entry).or_else(|error| if entry.exists() { Ok(()) } else { Err(error) })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    #[test]
    fn eight_users_of_a_cold_cache_build_once_and_damage_does_not_last() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path());
        let half_done = cache.entry("thing", &["a"], |_, result| {
            fs::write(result.join("file"), "half").unwrap();
            Err(BuildError::Load("stopped".to_owned()))
        });
        assert!(half_done.is_err());

        let builds = AtomicU32::new(0);
        let build = |_: &Path, result: &Path| {
            builds.fetch_add(1, Ordering::Relaxed);
            fs::write(result.join("file"), "whole").map_err(|error| BuildError::Load(error.to_string()))
        };
        let read = || fs::read_to_string(cache.entry("thing", &["a"], build).unwrap().join("file")).unwrap();
        std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| assert_eq!(read(), "whole")))));
        assert_eq!(builds.load(Ordering::Relaxed), 1);

        fs::write(cache.entry("thing", &["a"], build).unwrap().join("file"), "cut").unwrap();
        assert_eq!(read(), "whole");
    }
}
