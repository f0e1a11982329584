//! Writes down what a program did, as a job that does it again.
//!
//! A job cannot write to a buffer between launches. So when a launch finds a buffer changed since
//! the last one left it, the job gets a new buffer.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use weir_ir::{Diagnostic, Scalar};
use weir_job::Array;
use weir_job::file::{ArgumentEntry, BufferEntry, JobFile, LaunchEntry, Spanned};
use weir_runtime::{Engine, Files, Record, error};

use super::Launch;
use crate::kernel::Argument;
use crate::memory::{Mem, Storage};
use crate::program::Image;

const PROGRAM: &str = "program.aocx";

static PROGRAMS: AtomicU32 = AtomicU32::new(0);

pub struct Replay {
    folder: PathBuf,
    files: Files,
    buffers: Vec<Buffer>,
    launches: Vec<LaunchEntry>,
    spans: Vec<(String, Option<[u64; 2]>)>,
    /// The launches that have ended, less those that a later one of them came after.
    frontier: BTreeSet<usize>,
}

struct Buffer {
    name: String,
    storage: Weak<Storage>,
    bank: Option<usize>,
    first: Vec<u8>,
    /// As the last launch left it.
    last: Vec<u8>,
    users: usize,
}

impl Replay {
    /// The host's first program gets the folder, and each other a folder within it.
    pub fn new(folder: &Path, image: &Image) -> Self {
        let number = PROGRAMS.fetch_add(1, Ordering::Relaxed) + 1;
        let folder = if number == 1 { folder.to_owned() } else { folder.join(format!("program{number}")) };
        let mut files = Files::default();
        files.add(PROGRAM, &*image.bytes);
        image.binary.hardware.iter().for_each(|hardware| hardware.add_reports(&mut files, ""));
        Self {
            folder,
            files,
            buffers: Vec::new(),
            launches: Vec::new(),
            spans: Vec::new(),
            frontier: BTreeSet::new(),
        }
    }

    pub fn start(&mut self, launch: &Launch) {
        let binary = &launch.image.binary;
        let kernel = &binary.program.kernels[launch.kernel];
        let arguments = launch.arguments.iter().zip(&kernel.params).map(|(argument, param)| {
            spanned(match argument {
                Argument::Buffer(buffer) => {
                    self.use_buffer(buffer, &param.name, buffer.bank_in(&binary.board.memory))
                }
                &Argument::Local(local) => ArgumentEntry::Local { local },
                Argument::Bytes(bytes) => ArgumentEntry::of_bytes(bytes, param),
            })
        });
        let args = Some(spanned(arguments.collect()));
        let sizes = |sizes: [u64; 3]| Some(spanned(sizes[..launch.range.dimensions as usize].to_vec()));
        self.launches.push(LaunchEntry {
            kernel: spanned(kernel.name.clone()),
            global: sizes(launch.range.global.map(u64::from)),
            local: sizes(launch.range.local.map(u64::from)),
            offset: sizes(launch.range.offset).filter(|_| launch.range.offset != [0; 3]),
            args,
            queue: launch.kernel as u32,
            after: Some(spanned(self.frontier.iter().copied().collect()))
                .filter(|_| !self.frontier.is_empty()),
        });
        self.spans.push((kernel.name.clone(), None));
    }

    fn use_buffer(&mut self, buffer: &Mem, param: &str, bank: Option<usize>) -> ArgumentEntry {
        let current = self.latest(buffer).filter(|known| known.users > 0 || known.last == contents(buffer));
        if current.is_none() {
            let param: String =
                param.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(64).collect();
            let (name, first) = (format!("{param}_{}", self.buffers.len()), contents(buffer).to_vec());
            let storage = Arc::downgrade(&buffer.storage);
            self.buffers.push(Buffer { name, storage, bank, last: first.clone(), first, users: 0 });
        }
        let known = self.latest(buffer).expect("it has been added");
        known.users += 1;
        match buffer.offset as u64 {
            0 => ArgumentEntry::Buffer(known.name.clone()),
            offset => ArgumentEntry::Within { buffer: known.name.clone(), offset },
        }
    }

    fn latest(&mut self, buffer: &Mem) -> Option<&mut Buffer> {
        self.buffers.iter_mut().rfind(|known| known.storage.as_ptr() == Arc::as_ptr(&buffer.storage))
    }

    pub fn end(&mut self, id: usize, launch: &Launch, cycles: Option<[u64; 2]>) {
        for argument in &launch.arguments {
            if let Argument::Buffer(buffer) = argument
                && let Some(known) = self.latest(buffer)
            {
                known.users -= 1;
                known.last.copy_from_slice(contents(buffer));
            }
        }
        let earlier = self.launches[id].after.iter().flat_map(|after| after.get_ref());
        earlier.for_each(|earlier| _ = self.frontier.remove(earlier));
        self.frontier.insert(id);
        self.spans[id].1 = cycles;
    }

    pub fn save(mut self, engine: &dyn Engine) -> Result<(), Diagnostic> {
        let mut job = JobFile::new(PROGRAM.into(), self.launches);
        for Buffer { name, bank, first, last, users, .. } in self.buffers {
            let mut entry = |file: String, bytes, bank| {
                self.files.add(&*file, Array::new(Scalar::Unsigned { bytes: 1 }, bytes).to_npy());
                spanned(BufferEntry { file: Some(file.into()), bank, ..BufferEntry::default() })
            };
            if users == 0 && first != last {
                job.expect.insert(name.clone(), entry(format!("expected/{name}.npy"), last, None));
            }
            job.buffers.insert(name.clone(), entry(format!("inputs/{name}.npy"), first, bank));
        }
        let mut record = Record::new(&self.spans);
        engine.add_counts(&mut record);
        self.files.add("run.json", record.to_json());
        self.files.add("job.toml", job.to_toml().map_err(error)?);
        self.files.publish(&self.folder, &[])
    }
}

fn spanned<T>(value: T) -> Spanned<T> {
    Spanned::new(0..0, value)
}

/// Of the whole buffer, where this is a part of one.
fn contents(buffer: &Mem) -> &[u8] {
    // SAFETY: the buffer keeps its storage, and only this thread runs commands.
    unsafe { buffer.storage.bytes().as_ref() }
}
