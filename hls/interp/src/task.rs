//! A launch under way: its groups one after another, and their work-items in turn between barriers.

use weir_ir::{Diagnostic, Kernel, Launch as Setting, OpKind};

use crate::code::{Code, GLOBAL_ID, GROUP_ID, LOCAL_ID};
use crate::dependence::History;
use crate::execute::{Context, Frame, Stop, World};
use crate::memory::to_word;
use crate::{Launch, Range};

/// Work-items that wait at a barrier each keep their registers and private arrays.
const MAX_GROUP_BYTES: u128 = 1 << 31;

pub struct Task {
    /// An autorun kernel has none.
    pub id: Option<usize>,
    pub launch: Launch,
    /// The channel operation that it last stopped at, if it has not moved since.
    pub blocked: Option<u32>,
    /// The work-items to run: one, unless the kernel is `per_work_item`.
    range: Range,
    group: [u32; 3],
    local: [u32; 3],
    /// One for each work-item of a group, or one for all where there is no barrier.
    frames: Vec<Frame>,
    frame: usize,
    /// Where the group's first work-item stopped.
    leader: Stop,
    shared: Vec<u8>,
}

impl Task {
    pub fn new(id: Option<usize>, mut launch: Launch, kernel: &Kernel, code: &Code) -> Result<Self, String> {
        launch.arguments.resize(kernel.params.len(), Vec::new());
        for (bytes, param) in launch.arguments.iter_mut().zip(&kernel.params) {
            bytes.resize(param.bytes() as usize, 0);
        }
        let range = if kernel.per_work_item { launch.range } else { Range::TASK };
        let items = if code.barriers.is_empty() { 1 } else { range.local.map(u128::from).iter().product() };
        if items * (code.private_bytes + 8 * code.registers.len()) as u128 > MAX_GROUP_BYTES {
            return Err(format!("a group of {items} work-items passes the emulator's limit of 2 GiB"));
        }
        let frame = Frame {
            next: 0,
            registers: initial_registers(code, &launch),
            private: vec![code.junk as u8; code.private_bytes],
            histories: vec![History::default(); code.promises.len()],
        };
        let mut shared = vec![code.junk as u8; code.shared_bytes];
        for (region, memory) in code.regions.iter().zip(kernel.memories.values()) {
            if let Some(contents) = &memory.contents {
                shared[region.start as usize..][..contents.len()].copy_from_slice(contents);
            }
        }
        let (frames, group, local) = (vec![frame; items as usize], [0; 3], [0; 3]);
        Ok(Self {
            id,
            launch,
            blocked: None,
            range,
            group,
            local,
            frames,
            frame: 0,
            leader: Stop::End,
            shared,
        })
    }

    /// Runs until the fuel is spent or a channel blocks, and says whether the launch is complete.
    /// One that is complete would start again.
    pub fn take_turn(&mut self, kernel: &Kernel, code: &Code, world: &mut World) -> Result<bool, Diagnostic> {
        let mut context = Context { kernel, code, launch: &self.launch, shared: &mut self.shared, world };
        let groups = self.range.groups();
        self.blocked = None;
        if groups.contains(&0) {
            return Ok(true);
        }
        while context.world.fuel > 0 {
            let frame = &mut self.frames[self.frame];
            let before = frame.next;
            if before == 0 {
                set_ids(&mut frame.registers, &self.range, self.group, self.local);
            }
            let stop =
                context.execute(frame).map_err(|fault| name_item(fault, &self.range, &frame.registers))?;
            context.world.fuel -= frame.next.saturating_sub(before) as i64;
            match stop {
                Stop::Paused => break,
                Stop::Blocked(index) => {
                    self.blocked = Some(index);
                    break;
                }
                Stop::End => frame.next = 0,
                Stop::Barrier(_) => {}
            }
            if self.local == [0; 3] {
                self.leader = stop;
            } else if self.frames.len() > 1 {
                check_convergence(
                    &context,
                    [(self.leader, &self.frames[0]), (stop, &self.frames[self.frame])],
                )?;
            }
            self.frame = if self.frame + 1 < self.frames.len() { self.frame + 1 } else { 0 };
            if count(&mut self.local, self.range.local) && stop == Stop::End && count(&mut self.group, groups)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn initial_registers(code: &Code, launch: &Launch) -> Vec<u64> {
    let mut registers = code.registers.clone();
    for (kind, words) in &code.inputs {
        match *kind {
            OpKind::Param(index) => {
                words.write(&mut registers, launch.arguments[index as usize].chunks(8).map(to_word));
            }
            OpKind::Launch(setting) => words.write(&mut registers, [setting_of(&launch.range, setting)]),
            _ => unreachable!("{kind} is no input"),
        }
    }
    registers
}

fn setting_of(range: &Range, setting: Setting) -> u64 {
    match setting {
        Setting::Dimensions => range.dimensions.into(),
        Setting::GlobalSize(dimension) => range.global[usize::from(dimension)].into(),
        Setting::LocalSize(dimension) => range.local[usize::from(dimension)].into(),
        Setting::Groups(dimension) => range.groups()[usize::from(dimension)].into(),
        Setting::Offset(dimension) => range.offset[usize::from(dimension)],
    }
}

fn set_ids(registers: &mut [u64], range: &Range, group: [u32; 3], local: [u32; 3]) {
    for dimension in 0..3 {
        let (group, local) = (u64::from(group[dimension]), u64::from(local[dimension]));
        registers[GROUP_ID as usize + dimension] = group;
        registers[LOCAL_ID as usize + dimension] = local;
        registers[GLOBAL_ID as usize + dimension] =
            range.offset[dimension].wrapping_add(group * u64::from(range.local[dimension]) + local);
    }
}

/// Steps to the next index, and says whether that wrapped to the first.
fn count(index: &mut [u32; 3], sizes: [u32; 3]) -> bool {
    for dimension in 0..3 {
        index[dimension] += 1;
        if index[dimension] < sizes[dimension] {
            return false;
        }
        index[dimension] = 0;
    }
    true
}

fn item_name(dimensions: u32, registers: &[u64]) -> String {
    let id = &registers[GLOBAL_ID as usize..][..dimensions.clamp(1, 3) as usize];
    format!("work-item ({})", id.iter().map(u64::to_string).collect::<Vec<_>>().join(", "))
}

fn name_item(fault: Diagnostic, range: &Range, registers: &[u64]) -> Diagnostic {
    if *range == Range::TASK {
        fault
    } else {
        fault.with_help(format!("in {}", item_name(range.dimensions, registers)))
    }
}

/// Two work-items of a group are to stop at one barrier in one iteration, or both to end.
fn check_convergence(context: &Context, items: [(Stop, &Frame); 2]) -> Result<(), Diagnostic> {
    let [leader, other] = items;
    let (index, waiting, missing) = match (leader.0, other.0) {
        (Stop::Barrier(index), _) => (index, leader, other),
        (_, Stop::Barrier(index)) => (index, other, leader),
        _ => return Ok(()),
    };
    let barrier = &context.code.barriers[index as usize];
    let agree = |&slot: &u32| waiting.1.registers[slot as usize] == missing.1.registers[slot as usize];
    let instead = match missing.0 {
        stop if stop == waiting.0 && barrier.counters.iter().all(agree) => return Ok(()),
        stop if stop == waiting.0 => "reaches it in another iteration".into(),
        Stop::Barrier(other) => {
            format!("waits at {}", context.code.barriers[other as usize].span.position(context.world.files))
        }
        _ => "ends without it".into(),
    };
    let [waiting, missing] =
        [waiting, missing].map(|(_, frame)| item_name(context.launch.range.dimensions, &frame.registers));
    let error = context.error(barrier.span, "has a barrier that not all work-items of a group reach".into());
    Err(error.with_help(format!("{waiting} waits here, and {missing} {instead}")))
}
