//! Runs a job on an engine.

use weir_boards::GlobalMemory;
use weir_ir::{Diagnostic, Position, Program, Variables};
use weir_job::{Array, Buffer, Expectation, Job, Step, differences};
use weir_sim::Memory;

use crate::{Engine, IoChannel, Progress, Record, drain};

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
    channel: IoChannel,
    buffer: usize,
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
            let found = IoChannel::all(program).into_iter().find(|channel| channel.id == *id);
            let channel = found.ok_or_else(|| refuse("the source has none of that id".into()))?;
            let (buffer, _, data) = buffers
                .get_full(name.get_ref())
                .ok_or_else(|| refuse(format!("there is no buffer `{name}`")))?;
            let value_bytes = channel.value_bytes;
            if !data.array.bytes.len().is_multiple_of(value_bytes) {
                return Err(refuse(format!("`{name}` is no whole number of values of {value_bytes} bytes")));
            }
            streams.push(Stream { channel, buffer, at: job.position(name.span()) });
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
        let (inputs, outputs): (Vec<_>, Vec<_>) =
            self.streams.iter().partition(|stream| stream.channel.input);
        for stream in inputs {
            stream.channel.feed(engine, &self.buffers[stream.buffer].1.array.bytes);
        }
        let mut advance = |engine: &mut dyn Engine, memory: &mut Memory| {
            let progress = engine.advance(memory);
            watch(engine);
            progress
        };
        let mut record = self.launch_all(engine, &mut memory, &addresses, &mut advance)?;
        engine.add_counts(&mut record);

        if !outputs.is_empty() {
            drain(|| {
                advance(engine, &mut memory)?;
                let mut came = false;
                for stream in &outputs {
                    let (bytes, size) = (stream.channel.capture(engine), stream.channel.value_bytes as u64);
                    let count = record.captured.entry(stream.channel.id.clone()).or_default();
                    let written = memory.write(addresses[stream.buffer] + *count * size, &bytes);
                    written.map_err(|_| self.overflow(stream))?;
                    *count += bytes.len() as u64 / size;
                    came |= !bytes.is_empty();
                }
                Ok(came)
            })?;
        }
        let result = |((name, buffer), &address): (&(String, Buffer), &u64)| {
            (name.clone(), buffer.array.with_bytes(memory.free(address)))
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

    fn overflow(&self, stream: &Stream) -> Diagnostic {
        let (id, (name, buffer)) = (&stream.channel.id, &self.buffers[stream.buffer]);
        let count = buffer.array.bytes.len() / stream.channel.value_bytes;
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
