//! One program on a board of its own, which is lent the buffers that its kernels are given.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use weir_ir::Diagnostic;
use weir_runtime::{Checks, Emulator, Engine, Progress, Simulator, drain, error, place_variables};
use weir_sim::Memory;

use super::io::Outputs;
use super::replay::Replay;
use super::{Launch, NOW, now};
use crate::event::Event;
use crate::kernel::Argument;
use crate::memory::{Mem, Storage};
use crate::object::{Object, Ref};
use crate::platform::Device;
use crate::program::Image;

pub struct Board {
    image: Weak<Image>,
    /// There is none once the board is closed.
    engine: Option<Box<dyn Engine>>,
    memory: Memory,
    outputs: Outputs,
    lent: Vec<Lent>,
    /// The address of the program's variables.
    variables: Option<u64>,
    running: BTreeMap<usize, (Ended, u64)>,
    launches: usize,
    still: bool,
    clock_mhz: u32,
    /// A cycle, and the device's time in it.
    epoch: (u64, u64),
    patience: Duration,
    replay: Option<Replay>,
}

struct Lent {
    buffer: Weak<Object<Mem>>,
    address: u64,
    storage: Arc<Storage>,
}

pub struct Ended {
    pub event: Ref<Event>,
    pub launch: Arc<Launch>,
}

impl Board {
    pub fn new(image: &Arc<Image>, device: &Device) -> Result<Self, Diagnostic> {
        let binary = &image.binary;
        let Device { stall_seed, max_cycles, .. } = *device;
        let mut engine: Box<dyn Engine> = match binary.hardware.as_ref().filter(|_| !device.emulates) {
            Some(hardware) => {
                let options = weir_sim::Options { stall_seed, max_cycles, trace: device.trace.clone() };
                Box::new(Simulator::new(&binary.program, hardware, &binary.target(), &options)?)
            }
            None => Box::new(Emulator::new(&binary.program, Checks::Source, max_cycles)?),
        };
        if binary.hardware.is_none() && !device.emulates {
            crate::tell("note: this program was built with -march=emulator, so the emulator runs it");
        }
        let (mut memory, variables) = (Memory::new(binary.board.memory.clone()), &binary.program.variables);
        Ok(Self {
            variables: (!variables.bytes.is_empty())
                .then(|| place_variables(variables, &mut memory))
                .transpose()?,
            image: Arc::downgrade(image),
            outputs: Outputs::open(&binary.program, &mut *engine)?,
            engine: Some(engine),
            memory,
            lent: Vec::new(),
            running: BTreeMap::new(),
            launches: 0,
            still: false,
            clock_mhz: binary.clock_mhz,
            epoch: (0, now()),
            patience: device.patience,
            replay: device.run_folder.as_ref().map(|folder| Replay::new(folder, image)),
        })
    }

    pub fn runs(&self, image: &Arc<Image>) -> bool {
        std::ptr::eq(self.image.as_ptr(), Arc::as_ptr(image))
    }

    pub fn is_busy(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn can_move(&self) -> bool {
        self.is_busy() && !self.still
    }

    pub fn is_wanted(&self) -> bool {
        self.image.strong_count() > 0
    }

    pub fn start(&mut self, event: &Ref<Event>, launch: &Arc<Launch>) -> Result<(), Diagnostic> {
        self.return_dead_buffers();
        let params = &launch.image.binary.program.kernels[launch.kernel].params;
        let mut arguments = Vec::new();
        for (argument, param) in launch.arguments.iter().zip(params) {
            arguments.push(match argument {
                Argument::Buffer(buffer) => self.address(buffer, &param.name)?.to_le_bytes().into(),
                Argument::Local(bytes) => bytes.to_le_bytes().into(),
                Argument::Bytes(bytes) => bytes.clone(),
            });
        }
        let variables = self.variables.filter(|_| params.len() > arguments.len());
        arguments.extend(variables.map(|address| address.to_le_bytes().into()));
        let Some(engine) = &mut self.engine else { return Ok(()) };
        engine.start(
            self.launches,
            weir_launch::Launch { kernel: launch.kernel, range: launch.range, arguments },
        )?;
        if self.running.is_empty() {
            self.epoch = (engine.cycle().unwrap_or(0), now());
        }
        self.replay.iter_mut().for_each(|replay| replay.start(launch));
        self.running.insert(self.launches, (Ended { event: event.clone(), launch: launch.clone() }, now()));
        (self.launches, self.still) = (self.launches + 1, false);
        Ok(())
    }

    /// A buffer takes its name from the first argument that it is given to.
    fn address(&mut self, buffer: &Ref<Mem>, name: &str) -> Result<u64, Diagnostic> {
        let whole = buffer.parent.as_ref().unwrap_or(buffer);
        if let Some(lent) = self.lent.iter().find(|lent| Arc::ptr_eq(&lent.storage, &whole.storage)) {
            return Ok(lent.address + buffer.offset as u64);
        }
        let bank = whole.bank_in(self.memory.layout());
        // SAFETY: `lent` keeps the storage, and only this thread runs commands.
        let address = unsafe { self.memory.lend(name, whole.storage.bytes(), bank) };
        let address = address.map_err(|cause| error(format!("the buffer for `{name}`: {cause}")))?;
        self.lent.push(Lent { buffer: Arc::downgrade(whole), address, storage: whole.storage.clone() });
        Ok(address + buffer.offset as u64)
    }

    fn return_dead_buffers(&mut self) {
        for dead in self.lent.extract_if(.., |lent| lent.buffer.strong_count() == 0) {
            self.memory.free(dead.address);
        }
    }

    pub fn advance(&mut self) -> Result<Option<Ended>, Diagnostic> {
        self.return_dead_buffers();
        let can_move = self.can_move();
        let Some(engine) = self.engine.as_mut().filter(|_| can_move) else { return Ok(None) };
        let began = Instant::now();
        let progress = engine.advance(&mut self.memory);
        self.outputs.write(&mut **engine)?;
        if matches!(progress, Ok(Progress::Finished { .. }))
            && self.running.len() == 1
            && !self.outputs.is_empty()
        {
            drain(|| engine.advance(&mut self.memory).and_then(|_| self.outputs.write(&mut **engine)))?;
        }
        print(&engine.take_printed());
        engine.take_warnings().iter().for_each(crate::tell);
        match engine.cycle() {
            Some(cycle) => NOW.fetch_max(self.time_of(cycle), Ordering::Relaxed),
            None => NOW.fetch_add(began.elapsed().as_nanos() as u64, Ordering::Relaxed),
        };
        let progress = progress?;
        self.still = progress == Progress::Still;
        let Progress::Finished { id, cycles } = progress else { return Ok(None) };
        let (ended, started) = self.running.remove(&id).expect("only what was started ends");
        ended
            .event
            .set_span(cycles.map_or([started, now()], |cycles| cycles.map(|cycle| self.time_of(cycle))));
        self.replay.iter_mut().for_each(|replay| replay.end(id, &ended.launch, cycles));
        Ok(Some(ended))
    }

    fn time_of(&self, cycle: u64) -> u64 {
        self.epoch.1 + (cycle - self.epoch.0) * 1000 / u64::from(self.clock_mhz)
    }

    /// Fails if its launches are stuck, and the host has waited long enough.
    pub fn give_up_after(&mut self, waited: Duration) -> Result<Option<Ended>, Diagnostic> {
        self.return_dead_buffers();
        match self.engine.as_mut().filter(|_| self.still && waited > self.patience) {
            Some(engine) => Err(engine.explain_hang(&mut self.memory)),
            None => Ok(None),
        }
    }

    pub fn take_running(&mut self) -> Vec<Ended> {
        std::mem::take(&mut self.running).into_values().map(|(ended, _)| ended).collect()
    }

    /// Ends the waveform, and writes the run's folder.
    pub fn close(&mut self) {
        if let (Some(engine), Some(replay)) = (self.engine.take(), self.replay.take()) {
            replay.save(&*engine).unwrap_or_else(crate::tell);
        }
    }
}

/// Through C's `stdout`, to keep its place among what the host prints.
fn print(text: &[u8]) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    if !text.is_empty() {
        // SAFETY: the text is valid, and C locks the stream.
        unsafe {
            libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
            libc::fflush(stdout);
        }
    }
}
