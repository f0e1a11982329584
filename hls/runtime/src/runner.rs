//! Runs a job on an engine.

use weir_boards::GlobalMemory;
use weir_ir::{ChannelId, Diagnostic, OpKind, Position, Program, Stmt, Variables};
use weir_job::{Array, Buffer, Expectation, Job, Step, differences};
use weir_sim::Memory;

use crate::{Engine, Progress, Record};

/// After the last launch, `io` channels get this many of the engine's moments to give their next value.
const DRAIN_MOMENTS: u32 = 16;

/// A job that fits its program, with its data.
pub struct Plan {
    pub buffers: Vec<(String, Buffer)>,
    pub steps: Vec<Step>,
    kernels: Vec<String>,
    variables: Variables,
    streams: Vec<Stream>,
    expectations: Vec<Expectation>,
}

struct Stream {
    id: String,
    channel: ChannelId,
    buffer: usize,
    value_bytes: usize,
    feeds: bool,
    at: Position,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub buffers: Vec<(String, Array)>,
    pub record: Record,
}

impl Plan {
    pub fn new(job: &Job, program: &Program) -> Result<Self, Diagnostic> {
        let (steps, buffers) = (job.steps(program)?, job.buffers()?);
        let mut streams = Vec::new();
        for (id, name) in &job.file.io {
            let refuse = |cause: String| job.refuse(name.span(), format!("io channel `{id}`: {cause}"));
            let found = program.channels.iter().find(|(_, channel)| channel.io.as_ref() == Some(id));
            let (channel, declared) = found.ok_or_else(|| refuse("the source has none of that id".into()))?;
            let (buffer, _, data) = buffers
                .get_full(name.get_ref())
                .ok_or_else(|| refuse(format!("there is no buffer `{name}`")))?;
            let value_bytes = declared.width.div_ceil(8) as usize;
            if !data.array.bytes.len().is_multiple_of(value_bytes) {
                return Err(refuse(format!("`{name}` is no whole number of values of {value_bytes} bytes")));
            }
            let (feeds, at) = (is_read(program, channel), job.position(name.span()));
            streams.push(Stream { id: id.clone(), channel, buffer, value_bytes, feeds, at });
        }
        let expectations = job.expectations(&buffers)?;
        let kernels = program.kernels.iter().map(|kernel| kernel.name.clone()).collect();
        Ok(Self {
            buffers: buffers.into_iter().collect(),
            steps,
            kernels,
            variables: program.variables.clone(),
            streams,
            expectations,
        })
    }

    /// `watch` is called after each moment of work, and may take what was printed.
    pub fn run(
        &self,
        engine: &mut dyn Engine,
        layout: &GlobalMemory,
        watch: &mut dyn FnMut(&mut dyn Engine),
    ) -> Result<Outcome, Diagnostic> {
        let mut memory = Memory::new(layout.clone());
        let addresses = self.load(&mut memory)?;
        for stream in self.streams.iter().filter(|stream| stream.feeds) {
            let values = self.buffers[stream.buffer].1.array.bytes.chunks(stream.value_bytes);
            values.for_each(|value| engine.feed(stream.channel, value));
        }
        let mut advance = |engine: &mut dyn Engine, memory: &mut Memory| {
            let progress = engine.advance(memory);
            watch(engine);
            progress
        };
        let mut record = self.launch_all(engine, &mut memory, &addresses, &mut advance)?;
        engine.add_counts(&mut record);

        let captures: Vec<_> = self.streams.iter().filter(|stream| !stream.feeds).collect();
        let mut quiet_moments = if captures.is_empty() { DRAIN_MOMENTS } else { 0 };
        while quiet_moments < DRAIN_MOMENTS {
            advance(engine, &mut memory)?;
            quiet_moments += 1;
            for stream in &captures {
                let count = record.captured.entry(stream.id.clone()).or_default();
                while let Some(value) = engine.capture(stream.channel) {
                    let address = addresses[stream.buffer] + *count * value.len() as u64;
                    memory.write(address, &value).map_err(|_| self.overflow(stream, *count))?;
                    (*count, quiet_moments) = (*count + 1, 0);
                }
            }
        }
        let result = |((name, buffer), &address): (&(String, Buffer), &u64)| {
            (name.clone(), buffer.array.with_bytes(memory.tail(address).to_vec()))
        };
        Ok(Outcome { buffers: self.buffers.iter().zip(&addresses).map(result).collect(), record })
    }

    /// A mismatch for each buffer that is not what the job expects.
    pub fn mismatches(&self, outcome: &Outcome) -> Vec<Diagnostic> {
        let check = |expected: &Expectation| {
            let (name, got) = outcome.buffers.iter().find(|(name, _)| *name == expected.buffer)?;
            let help = differences(name, &got.bytes, &expected.array, expected.tolerance);
            let mismatch = Diagnostic::error(expected.at.clone(), format!("`{name}` is not as expected"));
            (!help.is_empty()).then_some(Diagnostic { help, ..mismatch })
        };
        self.expectations.iter().filter_map(check).collect()
    }

    fn load(&self, memory: &mut Memory) -> Result<Vec<u64>, Diagnostic> {
        let load = |(name, Buffer { array, bank, at }): &(String, Buffer)| {
            let address = memory.allocate(name, array.bytes.len() as u64, *bank);
            let address = address
                .map_err(|error| Diagnostic::error(at.clone(), format!("buffer `{name}`: {error}")))?;
            memory.tail_mut(address).copy_from_slice(&array.bytes);
            Ok(address)
        };
        let mut addresses = self.buffers.iter().map(load).collect::<Result<Vec<_>, _>>()?;
        if !self.variables.bytes.is_empty() {
            addresses.push(place_variables(&self.variables, memory)?);
        }
        Ok(addresses)
    }

    fn launch_all(
        &self,
        engine: &mut dyn Engine,
        memory: &mut Memory,
        addresses: &[u64],
        advance: &mut impl FnMut(&mut dyn Engine, &mut Memory) -> Result<Progress, Diagnostic>,
    ) -> Result<Record, Diagnostic> {
        let mut waiting: Vec<usize> = (0..self.steps.len()).collect();
        let mut ended = vec![false; self.steps.len()];
        let mut spans: Vec<_> =
            self.steps.iter().map(|step| (self.kernels[step.kernel].clone(), None)).collect();
        for _ in &self.steps {
            for id in waiting.extract_if(.., |id| self.steps[*id].after.iter().all(|&other| ended[other])) {
                engine.start(id, self.steps[id].launch(addresses))?;
            }
            let (id, cycles) = loop {
                match advance(engine, memory)? {
                    Progress::Finished { id, cycles } => break (id, cycles),
                    Progress::Paused => {}
                    Progress::Still => return Err(engine.explain_hang(memory)),
                }
            };
            (ended[id], spans[id].1) = (true, cycles);
        }
        Ok(Record::new(&spans))
    }

    fn overflow(&self, stream: &Stream, count: u64) -> Diagnostic {
        let (id, name) = (&stream.id, &self.buffers[stream.buffer].0);
        Diagnostic::error(
            stream.at.clone(),
            format!("io channel `{id}` sends more than the {count} values of `{name}`"),
        )
    }
}

/// Gives the address that a kernel which `takes_variables` gets as its last argument.
pub fn place_variables(variables: &Variables, memory: &mut Memory) -> Result<u64, Diagnostic> {
    let address = memory.allocate(Variables::NAME, variables.bytes.len() as u64, None);
    let address = address.map_err(|cause| crate::error(format!("the {}: {cause}", Variables::NAME)))?;
    memory.tail_mut(address).copy_from_slice(&variables.contents(address));
    Ok(address)
}

fn is_read(program: &Program, wanted: ChannelId) -> bool {
    let mut found = false;
    for kernel in &program.kernels {
        kernel.walk(|stmt, _| {
            let Stmt::Op(op) = stmt else { return };
            found |= matches!(kernel.ops[op].kind, OpKind::ChannelRead { channel, .. } if channel == wanted);
        });
    }
    found
}
