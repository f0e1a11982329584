//! From a kernel to its instructions.

mod effects;
mod pure;

use weir_ir::{
    Diagnostic, Exit, Kernel, Loop, LoopId, MemoryId, OpKind, Order, Place, SecondaryMap, Space, Stmt,
    Unroll, Value,
};

use crate::Checks;
use crate::code::{Claim, Code, ID_SLOTS, Instruction, Promise, Region, Slot, Words, push, word_widths};

const MAX_ON_CHIP_BYTES: u64 = 1 << 30;
const JUNK: u64 = 0xa5c3_9b6d_e187_d2b5;

pub fn compile(kernel: &Kernel, files: &[String], checks: Checks) -> Result<Code, Diagnostic> {
    let audit = checks == Checks::Passes;
    let junk = if audit { JUNK } else { 0 };
    let mut code = Code { registers: vec![0; ID_SLOTS], audit, junk, ..Code::default() };
    lay_out_memories(kernel, files, &mut code)?;
    let mut compiler = Compiler {
        kernel,
        zero: push(&mut code.registers, 0),
        code,
        values: SecondaryMap::new(),
        open_loops: Vec::new(),
        indexed: indexed_memories(kernel),
        used_bits: used_bits(kernel),
    };
    compiler.body(&kernel.body);
    compiler.emit(Instruction::End);
    Ok(compiler.code)
}

fn lay_out_memories(kernel: &Kernel, files: &[String], code: &mut Code) -> Result<(), Diagnostic> {
    for (id, memory) in &kernel.memories {
        if memory.bytes > MAX_ON_CHIP_BYTES - (code.private_bytes + code.shared_bytes) as u64 {
            let message =
                format!("with `{}`, on-chip memory passes the emulator's limit of 1 GiB", memory.name);
            return Err(Diagnostic::error(memory.span.position(files), message));
        }
        let shared = memory.space != Space::Private;
        let end = if shared { &mut code.shared_bytes } else { &mut code.private_bytes };
        code.regions.push(Region { memory: id, shared, start: *end as u32, bytes: memory.bytes as u32 });
        *end += memory.bytes as usize;
    }
    Ok(())
}

/// The memories that some access reaches at an address that varies even after unrolling. The rest
/// are mere variables.
fn indexed_memories(kernel: &Kernel) -> SecondaryMap<MemoryId, bool> {
    let (mut indexed, mut is_fixed) = (SecondaryMap::new(), SecondaryMap::<Value, bool>::new());
    kernel.walk(|stmt, _| match stmt {
        Stmt::Loop(id) => {
            let it = &kernel.loops[id];
            let is_unrolled = it.pragmas.unroll == Some(Unroll::Full);
            is_fixed[it.counter] = is_unrolled;
            it.carried
                .iter()
                .for_each(|carried| is_fixed[carried.current] = is_unrolled && is_fixed[carried.init]);
        }
        Stmt::Op(value) => {
            let op = &kernel.ops[value];
            if let Some(&Place::OnChip(memory)) = op.kind.access().map(|access| &access.place) {
                indexed[memory] |= !is_fixed[op.args[1]];
            }
            let is_computed = !op.args.is_empty() && !op.kind.takes_enable();
            is_fixed[value] =
                kernel.constant(value).is_some() || is_computed && op.args.iter().all(|&arg| is_fixed[arg]);
        }
    });
    indexed
}

/// How many bits of each value are used. A merged load may cover bytes that it has no use for.
fn used_bits(kernel: &Kernel) -> SecondaryMap<Value, u32> {
    let mut used = SecondaryMap::<Value, u32>::new();
    kernel.walk(|stmt, _| match stmt {
        Stmt::Op(value) => {
            let op = &kernel.ops[value];
            let bits = if matches!(op.kind, OpKind::Extract { .. }) { op.width } else { u32::MAX };
            op.args.iter().for_each(|&arg| used[arg] = used[arg].saturating_add(bits));
        }
        Stmt::Loop(id) => {
            let carried = kernel.loops[id].carried.iter();
            carried.flat_map(|it| [it.init, it.next]).for_each(|value| used[value] = u32::MAX);
        }
    });
    used
}

struct Compiler<'k> {
    kernel: &'k Kernel,
    code: Code,
    /// Values share registers where one is a whole word of another.
    values: SecondaryMap<Value, Words>,
    zero: Slot,
    open_loops: Vec<OpenLoop<'k>>,
    indexed: SecondaryMap<MemoryId, bool>,
    used_bits: SecondaryMap<Value, u32>,
}

struct OpenLoop<'k> {
    it: &'k Loop,
    /// Each with the one array that it is about, if it is not about all.
    promises: Vec<(u32, Option<&'k Place>)>,
}

impl<'k> Compiler<'k> {
    fn emit(&mut self, instruction: Instruction) {
        self.code.instructions.push(instruction);
    }

    fn constant(&mut self, word: u64) -> Slot {
        if word == 0 { self.zero } else { push(&mut self.code.registers, word) }
    }

    fn new_slot(&mut self) -> Slot {
        push(&mut self.code.registers, 0)
    }

    fn new_words(&mut self, width: u32) -> Words {
        Words { slots: word_widths(width).map(|_| self.new_slot()).collect(), width }
    }

    /// Emits an instruction that writes a new register.
    fn compute(&mut self, instruction: impl FnOnce(Slot) -> Instruction) -> Slot {
        let to = self.new_slot();
        self.emit(instruction(to));
        to
    }

    fn low(&self, value: Value) -> Slot {
        self.values[value].slots[0]
    }

    fn body(&mut self, body: &[Stmt]) {
        for &stmt in body {
            match stmt {
                Stmt::Loop(id) => self.whole_loop(id),
                Stmt::Op(value) => {
                    let op = &self.kernel.ops[value];
                    let slots = match op.kind {
                        OpKind::CopyIndex(memory) => {
                            let copies = self.kernel.memories[memory].copies;
                            let index = self.compute(|to| Instruction::Rotate { to, copies });
                            self.zero_extend(vec![index], op.width)
                        }
                        ref kind if kind.takes_enable() => self.effect(value),
                        _ => self.pure(value),
                    };
                    self.values[value] = Words { slots, width: op.width };
                }
            }
        }
    }

    fn whole_loop(&mut self, id: LoopId) {
        let it = &self.kernel.loops[id];
        for carried in &it.carried {
            let inits = self.values[carried.init].slots.clone().into_iter();
            let slots = inits.map(|from| self.compute(|to| Instruction::Copy { to, from })).collect();
            self.values[carried.current] = Words { slots, width: self.kernel.width(carried.current) };
            self.values[carried.result] = self.values[carried.current].clone();
        }
        self.values[it.counter] = self.new_words(self.kernel.width(it.counter));
        let (guard, counter) = (self.low(it.guard), self.low(it.counter));
        let count = if let Exit::Count(count) = it.exit { self.low(count) } else { guard };

        let promises = self.promises(it);
        promises.iter().for_each(|&(index, _)| self.emit(Instruction::ForgetAccesses(index)));
        let enter = push(&mut self.code.instructions, Instruction::End);
        promises.iter().for_each(|&(index, _)| self.emit(Instruction::BeginIteration(index)));
        self.spoil_fresh(it);
        self.open_loops.push(OpenLoop { it, promises });
        self.body(&it.body);
        self.open_loops.pop();

        let (top, width) = (enter + 1, self.kernel.width(it.counter).min(64));
        let next = match it.exit {
            Exit::Count(_) => Instruction::NextCounted { counter, count, top },
            Exit::While(again) => {
                let from = self.low(again);
                let again = self.compute(|to| Instruction::Copy { to, from });
                Instruction::NextWhile { counter, width, again, top }
            }
        };
        self.carry(it);
        let end = push(&mut self.code.instructions, next) + 1;
        self.code.instructions[enter as usize] = Instruction::Enter { guard, counter, count, end };
    }

    /// Moves every `next` to its `current` as if at once.
    fn carry(&mut self, it: &Loop) {
        let slots = |value: Value| self.values[value].slots.iter().copied();
        let moves = it.carried.iter().flat_map(|carried| slots(carried.current).zip(slots(carried.next)));
        let mut moves: Vec<_> = moves.filter(|(to, from)| to != from).collect();
        // The moves are in the order of their targets' registers.
        for index in 0..moves.len() {
            let from = moves[index].1;
            if moves[..index].binary_search_by_key(&from, |&(to, _)| to).is_ok() {
                moves[index].1 = self.compute(|to| Instruction::Copy { to, from });
            }
        }
        moves.into_iter().for_each(|(to, from)| self.emit(Instruction::Copy { to, from }));
    }

    fn spoil_fresh(&mut self, it: &Loop) {
        for &memory in &it.fresh {
            let region = self.region(memory);
            if self.code.audit && !(region.shared && self.kernel.per_work_item) {
                self.emit(Instruction::Spoil(region));
            }
        }
    }

    fn region(&self, memory: MemoryId) -> Region {
        self.code.regions[memory.as_u32() as usize]
    }

    fn promises(&mut self, it: &'k Loop) -> Vec<(u32, Option<&'k Place>)> {
        let ivdeps = (it.pragmas.ivdep.iter()).map(|ivdep| {
            (
                Claim::Ivdep { distance: ivdep.safelen.unwrap_or(u64::MAX), of_loads: ivdep.of_loads },
                ivdep.array.as_ref(),
            )
        });
        let written_once = it.pragmas.written_once.iter().map(|place| (Claim::WrittenOnce, Some(place)));
        let audit = self.code.audit;
        let by_passes = written_once.chain(it.parallel.then_some((Claim::Parallel, None))).filter(|_| audit);
        (ivdeps.chain(by_passes))
            .map(|(claim, array)| (push(&mut self.code.promises, Promise { span: it.span, claim }), array))
            .collect()
    }

    /// The promises that an access could break.
    fn promises_about(&self, access: Value, place: &Place, order: Order) -> Vec<u32> {
        let has_gaps = self.code.audit && self.used_bits[access] < self.kernel.width(access);
        let memory = match *place {
            _ if order != Order::Plain || has_gaps => return Vec::new(),
            Place::OnChip(memory) if !self.indexed[memory] => return Vec::new(),
            Place::OnChip(memory) => Some(memory),
            Place::Global(_) => None,
        };
        let is_about = |array: &Place| match (array, place) {
            (Place::Global(named), Place::Global(touched)) => {
                touched.iter().all(|param| named.contains(param))
            }
            _ => array == place,
        };
        (self.open_loops.iter().rev())
            .take_while(|open| memory.is_none_or(|memory| !open.it.fresh.contains(&memory)))
            .flat_map(|open| &open.promises)
            .filter(|(_, array)| array.is_none_or(is_about))
            .map(|&(index, _)| index)
            .collect()
    }
}
