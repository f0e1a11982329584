//! Job files: the buffers and launches of one run, and what is expected of it.

mod array;
mod bind;
mod buffer;
mod compare;
pub mod file;
mod number;
mod range;

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

pub use array::Array;
pub use bind::{Argument, Step};
pub use compare::differences;
use indexmap::IndexMap;
pub use number::Number;
pub use range::{RangeError, Sizes, group_limit};
use weir_ir::{Diagnostic, Position};

use crate::file::{BufferEntry, JobFile, Spanned};

pub const FORMAT: u32 = 1;
/// Of all buffers together. A run holds them three times over.
const MAX_BYTES: u64 = 1 << 30;
const MAX_TEXT_BYTES: u64 = 16 << 20;

pub struct Job {
    pub path: PathBuf,
    pub file: JobFile,
    text: String,
}

/// A job's data before its run.
pub struct Buffer {
    pub array: Array,
    pub bank: Option<usize>,
    pub at: Position,
}

pub struct Expectation {
    pub buffer: String,
    pub array: Array,
    pub tolerance: f64,
    pub at: Position,
}

impl Job {
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let refuse = |cause: &str| Diagnostic::error(whole(path), cause);
        let is_source =
            |given: &OsStr| ["cl", "ll", "bc", "aocx"].iter().any(|known| given.eq_ignore_ascii_case(known));
        if path.extension().is_some_and(is_source) {
            let help = "a job names the source and gives its data; `weir example` writes one";
            return Err(refuse("this is no job file").with_help(help));
        }
        let text = File::open(path).and_then(|file| io::read_to_string(file.take(MAX_TEXT_BYTES + 1)));
        let text = text.map_err(|error| refuse(&format!("cannot read the job file: {error}")))?;
        if text.len() as u64 > MAX_TEXT_BYTES {
            return Err(refuse("it passes the limit of 16 MiB for a job file")
                .with_help("large data goes in .npy files"));
        }
        Self::parse(path, text)
    }

    /// The files that the text names are relative to `path`.
    pub fn parse(path: &Path, text: String) -> Result<Self, Diagnostic> {
        let file: JobFile = toml::from_str(&text).map_err(|error| {
            Diagnostic::error(
                position(path, &text, error.span().unwrap_or_default()),
                error.message().trim_end(),
            )
        })?;
        let job = Self { path: path.to_owned(), file, text };
        match &job.file.format {
            Some(format) if *format.get_ref() != FORMAT => {
                Err(job.refuse(format.span(), format!("this weir reads job files of format {FORMAT}")))
            }
            _ if job.file.launches.is_empty() && job.file.io.is_empty() => {
                Err(job.refuse(0..0, "the job has no [[launch]]"))
            }
            _ => Ok(job),
        }
    }

    pub fn source(&self) -> PathBuf {
        self.resolve(self.file.source.get_ref())
    }

    /// The words of `options`, with each folder of `-I` or `-L` made relative to the job.
    pub fn flags(&self) -> Result<Vec<String>, Diagnostic> {
        let Some(options) = &self.file.options else { return Ok(Vec::new()) };
        let words = shlex::split(options.get_ref());
        let mut words =
            words.ok_or_else(|| self.refuse(options.span(), "a quote is not closed"))?.into_iter();
        let mut flags = Vec::new();
        while let Some(word) = words.next() {
            flags.push(match word.split_at_checked(2) {
                Some((flag @ ("-I" | "-L"), folder)) => {
                    let folder =
                        if folder.is_empty() { words.next().unwrap_or_default() } else { folder.into() };
                    format!("{flag}{}", self.resolve(Path::new(&folder)).display())
                }
                _ => word,
            });
        }
        Ok(flags)
    }

    /// The job itself, its source and its data.
    pub fn input_files(&self) -> Vec<PathBuf> {
        let buffers = self.file.buffers.values().chain(self.file.expect.values());
        let data = buffers.filter_map(|buffer| buffer.get_ref().file.as_ref()).map(|file| self.resolve(file));
        [self.path.clone(), self.source()].into_iter().chain(data).collect()
    }

    pub fn buffers(&self) -> Result<IndexMap<String, Buffer>, Diagnostic> {
        self.check_size(&self.file.buffers)?;
        let buffers = self.file.buffers.iter().map(|(name, entry)| {
            let refuse = |cause: String| self.refuse(entry.span(), format!("buffer `{name}`: {cause}"));
            if name.is_empty() || name.len() > 200 || name.contains(['/', '\0']) {
                return Err(refuse("this cannot be the name of its output file".into()));
            }
            if entry.get_ref().tolerance.is_some() {
                return Err(refuse("`tolerance` belongs under [expect]".into()));
            }
            let array = entry.get_ref().make(name, self).map_err(refuse)?;
            Ok((name.clone(), Buffer { array, bank: entry.get_ref().bank, at: self.position(entry.span()) }))
        });
        buffers.collect()
    }

    pub fn expectations(&self, buffers: &IndexMap<String, Buffer>) -> Result<Vec<Expectation>, Diagnostic> {
        self.check_size(&self.file.expect)?;
        let expectations = self.file.expect.iter().map(|(name, entry)| {
            let refuse = |cause: String| self.refuse(entry.span(), format!("expected `{name}`: {cause}"));
            let buffer = buffers.get(name).ok_or_else(|| refuse("there is no such buffer".into()))?;
            let mut wanted = entry.get_ref().clone();
            if wanted.file.is_none() {
                wanted.element = wanted.element.or(self.file.buffers[name].get_ref().element);
            }
            let array = wanted.make(name, self).map_err(refuse)?;
            let (bytes, buffer_bytes) = (array.bytes.len(), buffer.array.bytes.len());
            if bytes != buffer_bytes {
                return Err(refuse(format!("it has {bytes} bytes, and the buffer has {buffer_bytes}")));
            }
            let (tolerance, at) = (wanted.tolerance.unwrap_or(0.0), self.position(entry.span()));
            Ok(Expectation { buffer: name.clone(), array, tolerance, at })
        });
        expectations.collect()
    }

    fn check_size(&self, entries: &IndexMap<String, Spanned<BufferEntry>>) -> Result<(), Diagnostic> {
        let mut room = MAX_BYTES;
        for (name, entry) in entries {
            room = room.checked_sub(entry.get_ref().bytes(self)).ok_or_else(|| {
                self.refuse(
                    entry.span(),
                    format!("buffer `{name}`: it passes the limit of 1 GiB for a job's buffers"),
                )
            })?;
        }
        Ok(())
    }

    /// An error at some bytes of the job's text.
    pub fn refuse(&self, span: Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.position(span), message)
    }

    pub fn position(&self, span: Range<usize>) -> Position {
        position(&self.path, &self.text, span)
    }

    fn resolve(&self, file: &Path) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(file)
    }
}

fn whole(path: &Path) -> Position {
    Position { file: path.display().to_string(), line: 0, column: 0 }
}

fn position(path: &Path, text: &str, span: Range<usize>) -> Position {
    let before = &text[..text.floor_char_boundary(span.start)];
    let line = before.rsplit('\n').next().unwrap_or_default();
    Position {
        line: before.matches('\n').count() as u32 + 1,
        column: line.chars().count() as u32 + 1,
        ..whole(path)
    }
}
