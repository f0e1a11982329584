//! A design in Verilator, with the host on one side and the board's memory on the other.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::Instant;

use serde::Serialize;
use verilator_sys::{Model, Port};
use weir_boards::Target;
use weir_rtl::RtlFile;
use weir_rtl::harness::harness;
use weir_rtl::manifest::{Manifest, Probe, StallKind};

use crate::build::{Upgrade, build_model};
use crate::host::Host;
use crate::pins::{BankPins, ControlPins, ProbePins, pin};
use crate::stream::StreamModel;
use crate::{BankFault, BankModel, BuildError, Cache, Finished, Launch, Memory, Outside, Traffic};

const RESET_CYCLES: u32 = 32;
/// Far longer than any pipeline: after this many cycles in which nothing moves, nothing will.
const STILL_CYCLES: u64 = 20_000;
/// How long launched kernels may wait for autorun kernels, which may well spin for ever.
const AUTORUN_CYCLES: u64 = 2_000_000;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub stall_seed: Option<u64>,
    /// Where an FST waveform goes.
    pub trace: Option<PathBuf>,
    pub max_cycles: Option<u64>,
}

/// Why [`Simulation::advance`] returned.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Finished(Finished),
    /// The cycles that it was given have passed.
    Paused,
    /// Nothing moves, though a new launch may change that. It holds each wait with its kernel.
    Stuck(Vec<(String, Probe)>),
}

/// What ends a simulation for good.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    Trap {
        kernel: String,
        trap: Probe,
    },
    /// One of these kernels did it.
    WriteOutside {
        kernels: Vec<String>,
        at: Outside,
    },
    CycleLimit(u64),
    /// The design broke a rule of its ports, or of Verilog.
    Design(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct StallCount {
    pub kernel: String,
    pub kind: StallKind,
    pub name: String,
    pub line: u32,
    pub cycles: u64,
}

/// One run of a `printf`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Printed {
    pub format: Vec<u8>,
    /// Little-endian, each with its width in bits.
    pub values: Vec<(Vec<u8>, u32)>,
}

pub struct Simulation {
    model: Model,
    upgrade: Option<Upgrade>,
    manifest: Manifest,
    /// The values of `clk` and `clk2x` through one cycle.
    edges: &'static [[u64; 2]],
    clocks: [Port; 2],
    inspect: Port,
    control: ControlPins,
    host: Host,
    banks: Vec<(BankPins, BankModel)>,
    streams: Vec<StreamModel>,
    probes: Vec<ProbePins>,
    printed: Vec<Printed>,
    max_cycles: u64,
    cycle: u64,
    picoseconds: u64,
    edge_picoseconds: u64,
    /// The last cycle in which a launch got on, and that in which anything did.
    launch_moved: u64,
    anything_moved: u64,
}

impl Simulation {
    /// Builds the design unless the cache has it, and resets it.
    pub fn new(
        rtl: &[RtlFile],
        manifest: &Manifest,
        target: &Target,
        cache: &Cache,
        options: &Options,
    ) -> Result<Self, BuildError> {
        let harness = harness(manifest, &target.board);
        let files = [std::slice::from_ref(&harness.file), rtl].concat();
        let (mut model, upgrade) =
            build_model(cache, &files, &harness.file.module, &harness.ports, options.trace.as_deref())?;
        let layout = &target.board.memory;
        let bank = |index| {
            (
                BankPins::new(&mut model, index),
                BankModel::new(layout, index, target.clock_mhz, options.stall_seed),
            )
        };
        let banks = (0..layout.banks.len()).map(bank).collect();
        let stream = |(index, stream)| StreamModel::new(&mut model, index, stream, options.stall_seed);
        let streams = manifest.streams.iter().enumerate().map(stream).collect();
        let kernels = manifest.kernels.iter().enumerate();
        let edges: &[_] =
            if manifest.double_clock { &[[0, 1], [0, 0], [1, 1], [1, 0]] } else { &[[0, 0], [1, 0]] };
        let mut simulation = Self {
            banks,
            streams,
            printed: Vec::new(),
            probes: kernels.map(|(index, kernel)| ProbePins::new(&mut model, index, kernel)).collect(),
            clocks: ["clk", "clk2x"].map(|name| pin(&mut model, name)),
            inspect: pin(&mut model, "inspect"),
            control: ControlPins::new(&mut model),
            host: Host::new(manifest),
            manifest: manifest.clone(),
            model,
            upgrade,
            edges,
            max_cycles: options.max_cycles.unwrap_or(u64::MAX),
            cycle: 0,
            picoseconds: 0,
            edge_picoseconds: u64::from(target.period().0) / edges.len() as u64,
            launch_moved: 0,
            anything_moved: 0,
        };
        simulation.reset().map_err(BuildError::Load)?;
        Ok(simulation)
    }

    fn reset(&mut self) -> Result<(), String> {
        let [reset_n, watch] = ["reset_n", "watch"].map(|name| pin(&mut self.model, name));
        [reset_n, watch, self.inspect].into_iter().for_each(|port| self.model.set(port, 0));
        self.banks.iter().for_each(|(pins, bank)| pins.drive(&mut self.model, bank));
        (0..RESET_CYCLES).try_for_each(|_| self.tick())?;
        self.model.set(reset_n, 1);
        // The design may pass reset through registers of its own.
        (0..RESET_CYCLES).try_for_each(|_| self.tick())?;
        self.model.set(watch, 1);
        Ok(())
    }

    #[inline]
    fn tick(&mut self) -> Result<(), String> {
        for &[clk, clk2x] in self.edges {
            self.model.set(self.clocks[0], clk);
            self.model.set(self.clocks[1], clk2x);
            self.picoseconds += self.edge_picoseconds;
            self.model.eval(self.picoseconds)?;
        }
        Ok(())
    }

    /// The cycles since reset.
    pub fn cycle(&self) -> u64 {
        self.cycle
    }

    /// The launch has to fit its kernel. `id` comes back in [`Finished`].
    pub fn start(&mut self, id: usize, launch: Launch) {
        self.host.submit(id, launch);
        (self.launch_moved, self.anything_moved) = (self.cycle, self.cycle);
    }

    /// Runs for at most that many cycles.
    pub fn advance(&mut self, memory: &mut Memory, cycles: u64) -> Result<Event, Fault> {
        if let Some(upgrade) = self.upgrade.take_if(|upgrade| upgrade.after.is_zero()) {
            // If it cannot be built, as in a cache that is read-only, the run is only slower.
            let _ = upgrade.apply(&mut self.model);
        }
        let began = Instant::now();
        let event = self.run(memory, cycles);
        self.upgrade
            .iter_mut()
            .for_each(|upgrade| upgrade.after = upgrade.after.saturating_sub(began.elapsed()));
        event
    }

    fn run(&mut self, memory: &mut Memory, cycles: u64) -> Result<Event, Fault> {
        for _ in 0..cycles {
            if self.cycle >= self.max_cycles {
                return Err(Fault::CycleLimit(self.max_cycles));
            }
            let stuck = self.cycle - self.anything_moved > STILL_CYCLES
                || self.cycle - self.launch_moved > AUTORUN_CYCLES;
            self.model.set(self.inspect, stuck.into());
            if let Some(finished) = self.step(memory)? {
                return Ok(Event::Finished(finished));
            }
            if stuck {
                return Ok(Event::Stuck(self.waits()));
            }
        }
        Ok(Event::Paused)
    }

    fn step(&mut self, memory: &mut Memory) -> Result<Option<Finished>, Fault> {
        let (mut finished, mut moved) = (None, false);
        if !self.host.is_idle() || self.control.irq(&self.model) {
            finished = self.host.clock(self.cycle, self.control.reply(&self.model));
            let access = self.host.access();
            self.control.drive(&mut self.model, access);
            moved = access.is_some();
        }
        for (pins, bank) in &mut self.banks {
            match bank.clock(pins.request(&self.model), memory) {
                Ok(()) => pins.drive(&mut self.model, bank),
                Err(BankFault::Protocol(cause)) => return Err(Fault::Design(cause)),
                Err(BankFault::Outside(at)) => return Err(self.write_outside(memory, at)),
            }
            moved |= bank.is_busy();
        }
        for stream in &mut self.streams {
            moved |= stream.clock(&mut self.model);
        }
        self.tick().map_err(Fault::Design)?;
        self.cycle += 1;

        for (index, (kernel, pins)) in self.manifest.kernels.iter().zip(&self.probes).enumerate() {
            for (print, (ran, values)) in kernel.prints.iter().zip(&pins.prints) {
                if self.model.get(*ran) == 1 {
                    let values = values.iter().zip(&print.values);
                    let values = values.map(|(&pin, signal)| (self.model.bytes(pin).to_vec(), signal.width));
                    self.printed.push(Printed { format: print.format.clone(), values: values.collect() });
                }
            }
            if !kernel.traps.is_empty()
                && let Some(trap) = self.model.get(pins.trap).checked_sub(1)
            {
                return Err(Fault::Trap {
                    kernel: kernel.name.clone(),
                    trap: kernel.traps[trap as usize].clone(),
                });
            }
            if self.model.get(pins.progress) == 1 {
                self.anything_moved = self.cycle;
                moved |= self.host.running(index).is_some();
            }
        }
        if moved {
            (self.launch_moved, self.anything_moved) = (self.cycle, self.cycle);
        }
        Ok(finished)
    }

    /// A port does not tell who wrote, so this blames the running kernels that have the nearest buffer.
    fn write_outside(&self, memory: &Memory, at: Outside) -> Fault {
        let nearest =
            memory.nearest(at.0).map(|buffer| buffer.address.to_le_bytes().to_vec()).unwrap_or_default();
        let mut suspects: Vec<_> =
            (0..self.probes.len()).filter_map(|kernel| self.host.running(kernel)).collect();
        if suspects.iter().any(|launch| launch.arguments.contains(&nearest)) {
            suspects.retain(|launch| launch.arguments.contains(&nearest));
        }
        let kernels =
            suspects.iter().map(|launch| self.manifest.kernels[launch.kernel].name.clone()).collect();
        Fault::WriteOutside { kernels, at }
    }

    fn waits(&self) -> Vec<(String, Probe)> {
        let mut waits = Vec::new();
        for (index, (kernel, pins)) in self.manifest.kernels.iter().zip(&self.probes).enumerate() {
            if kernel.control_address.is_none() || self.host.running(index).is_some() {
                let holding =
                    kernel.waits.iter().zip(&pins.waits).filter(|(_, pin)| self.model.get(**pin) == 1);
                waits.extend(holding.map(|(wait, _)| (kernel.name.clone(), wait.clone())));
            }
        }
        waits
    }

    /// What has been printed since the last call.
    pub fn take_printed(&mut self) -> Vec<Printed> {
        std::mem::take(&mut self.printed)
    }

    /// What the design has yet to read from the manifest's stream of that index, or what it has written.
    pub fn stream(&mut self, index: usize) -> &mut VecDeque<Vec<u8>> {
        &mut self.streams[index].values
    }

    pub fn stalls(&self) -> Vec<StallCount> {
        let kernels = self.manifest.kernels.iter().zip(&self.probes);
        let counts = kernels.flat_map(|(kernel, pins)| {
            kernel.stalls.iter().zip(&pins.stalls).map(|(stall, &pin)| StallCount {
                kernel: kernel.name.clone(),
                kind: stall.kind,
                name: stall.name.clone(),
                line: stall.line,
                cycles: self.model.get(pin),
            })
        });
        counts.collect()
    }

    /// By bank.
    pub fn traffic(&self) -> Vec<Traffic> {
        self.banks.iter().map(|(_, bank)| bank.traffic()).collect()
    }
}
