//! Verilator as an engine, and its faults in a user's words.

use std::collections::VecDeque;

use weir_boards::Target;
use weir_ir::{BigUint, ChannelId, Diagnostic, Position, Program, SecondaryMap};
use weir_launch::Launch;
use weir_rtl::manifest::Probe;
use weir_sim::{BuildError, Cache, Event, Fault, Memory, Options, Printed, Simulation};

use crate::{Engine, Hardware, Progress, Record, error};

const CYCLES_AT_ONCE: u64 = 2048;

pub struct Simulator {
    simulation: Simulation,
    /// For each `io` channel in use, its index among the manifest's streams.
    streams: SecondaryMap<ChannelId, Option<usize>>,
    channel_bytes: SecondaryMap<ChannelId, usize>,
    kernels: Vec<(String, Position)>,
    emulator_knows_more: bool,
    has_channels: bool,
    /// What waited when the design last stood still.
    waits: Vec<(String, Probe)>,
}

impl Simulator {
    /// Builds the design, unless the cache has it.
    pub fn new(
        program: &Program,
        hardware: &Hardware,
        target: &Target,
        options: &Options,
    ) -> Result<Self, Diagnostic> {
        let Hardware { rtl, manifest, .. } = hardware;
        let simulation = Simulation::new(rtl, manifest, target, &Cache::from_environment(), options);
        let (mut streams, mut channel_bytes) = (SecondaryMap::new(), SecondaryMap::new());
        for (id, channel) in &program.channels {
            streams[id] = manifest.streams.iter().position(|stream| Some(&stream.id) == channel.io.as_ref());
            channel_bytes[id] = channel.width.div_ceil(8) as usize;
        }
        let kernels =
            program.kernels.iter().map(|kernel| (kernel.name.clone(), kernel.span.position(&program.files)));
        let simulation = simulation.map_err(|error| explain_build(&error))?;
        Ok(Self {
            simulation,
            streams,
            channel_bytes,
            kernels: kernels.collect(),
            waits: Vec::new(),
            emulator_knows_more: false,
            has_channels: !program.channels.is_empty(),
        })
    }

    /// Whether it has failed in a way of which the emulator can tell more: the line of a stray write,
    /// or which kernels wait for each other and what depth would free them.
    pub fn emulator_knows_more(&self) -> bool {
        self.emulator_knows_more
    }

    fn stream(&mut self, channel: ChannelId) -> Option<&mut VecDeque<Vec<u8>>> {
        Some(self.simulation.stream(self.streams[channel]?))
    }

    fn explain(&mut self, fault: Fault, memory: &Memory) -> Diagnostic {
        match fault {
            Fault::Trap { kernel, trap } => {
                Diagnostic::error(position(&trap), format!("kernel `{kernel}` stops here: {}", trap.message))
            }
            Fault::WriteOutside { kernels, at } => {
                self.emulator_knows_more = true;
                let names = if kernels.is_empty() {
                    "a kernel".into()
                } else {
                    format!("kernel `{}`", kernels.join("` or `"))
                };
                let suspect = self.kernels.iter().find(|(name, _)| kernels.contains(name));
                let report = error(format!("{names} writes outside every buffer, {}", memory.describe(at)));
                Diagnostic { at: suspect.map(|(_, at)| at.clone()), ..report }
                    .with_help("the emulator names the line")
            }
            Fault::CycleLimit(limit) => error(format!("the run has not ended after {limit} cycles")),
            Fault::Design(cause) => Diagnostic::bug(format!("in cycle {}, {cause}", self.simulation.cycle())),
        }
    }
}

impl Engine for Simulator {
    fn start(&mut self, id: usize, launch: Launch) -> Result<(), Diagnostic> {
        self.simulation.start(id, launch);
        Ok(())
    }

    fn advance(&mut self, memory: &mut Memory) -> Result<Progress, Diagnostic> {
        Ok(
            match self
                .simulation
                .advance(memory, CYCLES_AT_ONCE)
                .map_err(|fault| self.explain(fault, memory))?
            {
                Event::Finished(run) => Progress::Finished { id: run.id, cycles: Some([run.start, run.end]) },
                Event::Paused => Progress::Paused,
                Event::Stuck(waits) => {
                    self.waits = waits;
                    Progress::Still
                }
            },
        )
    }

    fn explain_hang(&mut self, _: &mut Memory) -> Diagnostic {
        let report =
            error(format!("the run hangs: nothing moves any more at cycle {}", self.simulation.cycle()));
        let describe =
            |(kernel, wait): &(String, Probe)| format!("{}: `{kernel}` {}", wait.position, wait.message);
        let waits = &self.waits;
        self.emulator_knows_more = self.has_channels;
        let mut help: Vec<String> = waits.iter().map(describe).collect();
        help.dedup();
        Diagnostic { at: waits.first().map(|(_, wait)| position(wait)), help, ..report }
    }

    fn cycle(&self) -> Option<u64> {
        Some(self.simulation.cycle())
    }

    fn take_printed(&mut self) -> Vec<u8> {
        let text = |Printed { format, values }| {
            let values: Vec<_> =
                values.iter().map(|(bytes, width)| (BigUint::from_bytes_le(bytes), *width)).collect();
            weir_interp::printf(&format, &values)
        };
        self.simulation.take_printed().into_iter().flat_map(text).collect()
    }

    fn feed(&mut self, channel: ChannelId, value: &[u8]) {
        self.stream(channel).into_iter().for_each(|stream| stream.push_back(value.to_vec()));
    }

    fn capture(&mut self, channel: ChannelId) -> Option<Vec<u8>> {
        let mut value = self.stream(channel)?.pop_front()?;
        value.resize(self.channel_bytes[channel], 0);
        Some(value)
    }

    fn add_counts(&self, record: &mut Record) {
        record.stalls.extend(self.simulation.stalls());
        record.banks.extend(self.simulation.traffic());
    }
}

fn explain_build(failure: &BuildError) -> Diagnostic {
    match failure {
        BuildError::Missing { .. } => {
            error(failure.to_string()).with_help("`weir doctor` says how to get it")
        }
        BuildError::Starved { .. } => error(failure.to_string()),
        BuildError::Cache { .. } | BuildError::Load(_) => {
            error(failure.to_string()).with_help("WEIR_CACHE names another folder")
        }
        BuildError::Failed { .. } => Diagnostic::bug(failure.to_string()),
    }
}

/// Reads `file:line:column` back, of which the last two may be missing.
fn position(probe: &Probe) -> Position {
    fn split(text: &str) -> Option<(&str, u32)> {
        text.rsplit_once(':').and_then(|(rest, number)| Some((rest, number.parse().ok()?)))
    }
    let (rest, last) = split(&probe.position).unwrap_or((&probe.position, 0));
    let (file, line, column) = split(rest).map_or((rest, last, 0), |(file, line)| (file, line, last));
    Position { file: file.to_owned(), line, column }
}
