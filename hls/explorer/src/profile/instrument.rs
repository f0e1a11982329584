//! Makes a program print what it does, and reads that back.

use std::collections::BTreeMap;
use std::mem;

use weir_ir::{Binary, Builder, Carried, Compare, Kernel, LoopId, OpKind, Place, Program, Sign, Stmt, Value};

use super::Touch;

/// A loop's first iterations are traced: as many as make this many touches, within the range.
const TOUCHES_OF_A_LOOP: u64 = 4096;
const ON_CHIP_ITERATIONS: (u64, u64) = (16, 256);
const GLOBAL_ITERATIONS: (u64, u64) = (64, 4096);

pub enum Event {
    Touch(Touch),
    /// At the end of a launch, for each loop.
    Iterations(LoopId, u64),
    End,
}

/// For some loops, the value that counts their iterations so far.
type Tallies = BTreeMap<LoopId, Value>;

pub fn instrument(program: &Program) -> Program {
    let mut program = program.clone();
    for (index, kernel) in program.kernels.iter_mut().enumerate() {
        let (loops, body) = (kernel.loops_inside(None), mem::take(&mut kernel.body));
        let mut b = Builder::new(kernel);
        let (zero, always) = (b.constant(0u8, 64), b.constant(1u8, 1));
        let mut tallies = loops.into_iter().map(|id| (id, zero)).collect();
        let mut tracer = Tracer { b, index };
        tracer.body(&body, zero, &mut tallies);
        tallies.iter().for_each(|(id, &tally)| tracer.print(always, 'L', id.as_u32(), &[tally]));
        tracer.print(always, 'E', 0, &[]);
        kernel.body = tracer.b.body;
    }
    program
}

/// Each with the index of its kernel.
pub fn events(log: &[u8]) -> impl Iterator<Item = (usize, Event)> {
    let event = |line: &[u8]| {
        let (kind, numbers) = str::from_utf8(line).ok()?.split_once(' ')?;
        let mut numbers = numbers.split(' ').flat_map(str::parse::<u64>);
        let (kernel, id) = (numbers.next()? as usize, numbers.next()? as u32);
        Some(match kind {
            "T" => {
                let (access, iteration, address) = (Value::from_u32(id), numbers.next()?, numbers.next()?);
                (kernel, Event::Touch(Touch { access, iteration, address }))
            }
            "L" => (kernel, Event::Iterations(LoopId::from_u32(id), numbers.next()?)),
            _ => (kernel, Event::End),
        })
    };
    log.split(|&byte| byte == b'\n').filter_map(event)
}

/// `None` for a statement that is no load or store.
fn is_on_chip(kernel: &Kernel, stmt: Stmt) -> Option<bool> {
    let Stmt::Op(value) = stmt else { return None };
    kernel.ops[value].kind.access().map(|access| matches!(access.place, Place::OnChip(_)))
}

struct Tracer<'k> {
    b: Builder<'k>,
    index: usize,
}

impl Tracer<'_> {
    fn body(&mut self, body: &[Stmt], iteration: Value, tallies: &mut Tallies) {
        let is_early =
            [(false, GLOBAL_ITERATIONS), (true, ON_CHIP_ITERATIONS)].map(|(on_chip, (least, most))| {
                let accesses =
                    body.iter().filter(|&&stmt| is_on_chip(self.b.kernel, stmt) == Some(on_chip)).count();
                let limit =
                    self.b.constant((TOUCHES_OF_A_LOOP / accesses.max(1) as u64).clamp(least, most), 64);
                self.b.compare(Compare::Less(Sign::Unsigned), iteration, limit)
            });
        for &stmt in body {
            match stmt {
                Stmt::Loop(id) => self.whole_loop(id, tallies),
                Stmt::Op(value) if matches!(self.b.kernel.ops[value].kind, OpKind::Print { .. }) => continue,
                Stmt::Op(value) => {
                    if let Some(on_chip) = is_on_chip(self.b.kernel, stmt) {
                        self.touch(value, iteration, is_early[usize::from(on_chip)]);
                    }
                }
            }
            self.b.body.push(stmt);
        }
    }

    fn whole_loop(&mut self, id: LoopId, outer: &mut Tallies) {
        let loops = self.b.kernel.loops_within(id);
        let currents: Tallies = loops.into_iter().map(|id| (id, self.b.loop_value(64))).collect();
        let (mut nexts, around) = (currents.clone(), mem::take(&mut self.b.body));
        let body = mem::take(&mut self.b.kernel.loops[id].body);
        self.body(&body, currents[&id], &mut nexts);
        let one = self.b.constant(1u8, 64);
        nexts.insert(id, self.b.binary(Binary::Add, currents[&id], one));
        self.b.kernel.loops[id].body = mem::replace(&mut self.b.body, around);
        for (counted, current) in currents {
            let (init, next, result) = (outer[&counted], nexts[&counted], self.b.loop_value(64));
            self.b.kernel.loops[id].carried.push(Carried { current, init, next, result });
            outer.insert(counted, result);
        }
    }

    fn touch(&mut self, access: Value, iteration: Value, is_early: Value) {
        let [lanes, address] = [0, 1].map(|place| self.b.kernel.ops[access].args[place]);
        let none = self.b.constant(0u8, self.b.width(lanes));
        let is_enabled = self.b.compare(Compare::Less(Sign::Unsigned), none, lanes);
        let enable = self.b.binary(Binary::And, is_enabled, is_early);
        let address = self.b.resize(address, Sign::Unsigned, 64);
        self.print(enable, 'T', access.as_u32(), &[iteration, address]);
    }

    fn print(&mut self, enable: Value, kind: char, id: u32, values: &[Value]) {
        let format = format!("{kind} {} {id}{}\n", self.index, " %lu".repeat(values.len())).into_bytes();
        self.b.op(OpKind::Print { format }, &[&[enable], values].concat(), 0);
    }
}
