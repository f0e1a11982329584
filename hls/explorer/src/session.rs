//! The source that is explored, as it changes.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use weir_compiler::{Options, Survey};
use weir_ir::{Diagnostic, Program};
use weir_job::Job;
use weir_runtime::{Plan, file_error};

use crate::array::{self, Array};
use crate::evaluate::Evaluation;
use crate::profile::Profiles;
use crate::sources::{self, Source, has_extension};
use crate::{Result, worker};

/// What the command line names.
#[derive(Clone, Debug)]
pub struct Subject {
    pub source: PathBuf,
    pub job: Option<PathBuf>,
    /// Without those of the job.
    pub options: Options,
}

/// One version of the source that the front end accepts, and what has been found out about it.
pub struct Design {
    pub arrays: Vec<Array>,
    pub(crate) source: PathBuf,
    pub(crate) options: Options,
    pub(crate) program: Program,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) survey: Survey,
    pub(crate) job: Option<Plan>,
    pub(crate) profiles: Profiles,
    /// By the array's key and the text of its attributes.
    pub(crate) evaluations: Mutex<HashMap<(String, String), Arc<Evaluation>>>,
    /// The key of the array whose sweep is wanted. Any other sweep gives up.
    pub(crate) swept: Mutex<Option<String>>,
    job_files: Vec<PathBuf>,
}

impl Subject {
    /// `file` is a source, or a job that names one.
    pub fn new(file: &Path, job: Option<&Path>, options: Options) -> Result<Self> {
        let names_job = has_extension(file, "toml");
        if names_job && job.is_some() {
            return Err(file_error(file, "this is a job already; leave --job out"));
        }
        let source = if names_job { Job::read(file)?.source() } else { file.to_owned() };
        fs::metadata(&source)
            .map_err(|error| file_error(&source, format!("cannot read the file: {error}")))?;
        Ok(Self { source, job: job.or(names_job.then_some(file)).map(Path::to_owned), options })
    }

    pub fn load(&self) -> std::result::Result<Design, Vec<Diagnostic>> {
        let one = |error| vec![error];
        let (source, mut options) = (self.source.clone(), self.options.clone());
        let job = self.job.as_deref().map(Job::read).transpose().map_err(one)?;
        if let Some(job) = &job {
            options.flags.splice(0..0, job.flags().map_err(one)?);
            options.top = options.top.or(job.file.launches.first().map(|it| it.kernel.get_ref().clone()));
        }
        let loaded = weir_compiler::load(&source, &options)?;
        let survey = match has_extension(&source, "cl") {
            true => weir_compiler::survey(&source, &options)?,
            false => Survey::default(),
        };
        Ok(Design {
            arrays: array::declared(&loaded.program),
            job: job.as_ref().map(|job| Plan::new(job, &loaded.program)).transpose().map_err(one)?,
            job_files: job.iter().flat_map(Job::input_files).collect(),
            source,
            options,
            program: loaded.program,
            warnings: loaded.warnings,
            survey,
            profiles: Profiles::default(),
            evaluations: Mutex::default(),
            swept: Mutex::default(),
        })
    }
}

impl Design {
    /// Finds an array by its name or its key.
    pub fn array(&self, wanted: &str) -> Result<&Array> {
        let found: Vec<_> = self.arrays.iter().filter(|it| it.key == wanted || it.name == wanted).collect();
        let list = |names: Vec<&str>| format!("`{}`", names.join("`, `"));
        match found[..] {
            [array] => Ok(array),
            [] if self.arrays.is_empty() => {
                Err(file_error(&self.source, format!("there is no on-chip array `{wanted}`, nor any other")))
            }
            [] => Err(file_error(&self.source, format!("there is no on-chip array `{wanted}`"))
                .with_help(format!("it has {}", list(self.arrays.iter().map(|it| &*it.name).collect())))),
            _ => Err(file_error(&self.source, format!("more than one array is named `{wanted}`"))
                .with_help(format!("name one of {}", list(found.iter().map(|it| &*it.key).collect())))),
        }
    }
}

/// Tells whether a file has changed.
#[derive(PartialEq)]
enum Stamp {
    Contents(Vec<u8>),
    /// Of one that is large or missing.
    Time(Option<SystemTime>),
}

impl Stamp {
    fn of(path: &Path) -> Self {
        let time = || Self::Time(fs::metadata(path).and_then(|about| about.modified()).ok());
        sources::read(path).map_or_else(time, Self::Contents)
    }
}

pub struct Session {
    pub subject: Subject,
    /// Goes up with each change to the files.
    pub version: u64,
    /// The last that compiled.
    pub design: Option<Arc<Design>>,
    /// Why the files, as they are now, do not.
    pub errors: Vec<Diagnostic>,
    stamps: HashMap<PathBuf, Stamp>,
}

impl Session {
    pub fn new(subject: Subject) -> Self {
        // A page that outlives its server must not take the next one's versions for those that it has seen.
        let version = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64);
        let mut session = Self { subject, version, design: None, errors: Vec::new(), stamps: HashMap::new() };
        session.reload();
        session
    }

    pub fn follow_edits(&mut self) {
        if self.stamps.iter().any(|(path, stamp)| Stamp::of(path) != *stamp) {
            self.reload();
        }
    }

    /// Those that positions count into come first, in their order.
    pub fn sources(&self) -> Vec<Source> {
        let mut names = self.design.as_ref().map(|design| design.program.files.clone()).unwrap_or_default();
        let own = self.own_files();
        for name in own.iter().map(|path| path.display().to_string()) {
            names.extend((!names.contains(&name)).then_some(name));
        }
        let source = |name: &String| match self.stamps.get(Path::new(name)) {
            Some(Stamp::Contents(bytes)) if !has_extension(Path::new(name), "bc") => {
                Source::new(name, Some(bytes))
            }
            _ if has_extension(&self.subject.source, "cl") => Source::new(name, None),
            _ => Source::named_by_position(name),
        };
        names.iter().map(source).collect()
    }

    fn own_files(&self) -> Vec<PathBuf> {
        let included = self.design.iter().flat_map(|design| &design.survey.files).map(PathBuf::from);
        [self.subject.source.clone()].into_iter().chain(included).collect()
    }

    fn watched_files(&self) -> Vec<PathBuf> {
        let data = self.design.iter().flat_map(|design| design.job_files.clone());
        // A header that was broken from the start is known only from its error.
        let blamed = self.errors.iter().filter_map(|error| Some(PathBuf::from(&error.at.as_ref()?.file)));
        self.own_files().into_iter().chain(self.subject.job.clone()).chain(data).chain(blamed).collect()
    }

    fn reload(&mut self) {
        // Taken first, so that an edit during the load is seen afterwards.
        let mut before: HashMap<_, _> =
            self.watched_files().into_iter().map(|path| (path.clone(), Stamp::of(&path))).collect();
        match worker::guard(|| Ok(self.subject.load())).unwrap_or_else(|bug| Err(vec![bug])) {
            Ok(design) => {
                let old = self.design.replace(Arc::new(design));
                old.inspect(|old| *worker::lock(&old.swept) = None);
                self.errors.clear();
            }
            Err(errors) => self.errors = errors,
        }
        let mut files = self.watched_files();
        files.sort();
        files.dedup();
        let stamp = |path: PathBuf| (path.clone(), before.remove(&path).unwrap_or_else(|| Stamp::of(&path)));
        self.stamps = files.into_iter().map(stamp).collect();
        self.version += 1;
    }
}
