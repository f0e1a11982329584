//! Turns arrays that are only indexed by constants into plain and carried values.

use std::collections::{BTreeSet, HashMap};

use weir_analysis::Analysis;
use weir_ir::{
    Builder, Carried, Compare, Diagnostic, Kernel, LoopId, Memory, MemoryId, Nesting, OpKind, SecondaryMap,
    Space, Stmt, Storage, Value,
};

use crate::build::effects_within;
use crate::fold::covers;
use crate::induction::count_loops;
use crate::rewrite_bodies;
use crate::simplify::compacted;
use crate::unroll::{expand, in_full};

/// The longest loop that is unrolled unasked because it only fills or shifts such an array.
const MOST_MOVES: u64 = 1 << 15;

/// The largest array whose run-time indices are decoded.
const MOST_DECODED_BYTES: u64 = 128;
/// Each load at such an index is a multiplexer over the whole array.
const MOST_PICKS: usize = 2;

/// Takes and gives a simplified kernel. The memories stay in its table, unused.
pub(crate) fn promote_arrays(mut kernel: Kernel, files: &[String]) -> Result<Kernel, Diagnostic> {
    // One array may hold the index into another.
    loop {
        if let Some(unrolled) = unroll_moves(&kernel, files)? {
            kernel = compacted(&unrolled);
        }
        if let Some(decoded) = decode_indices(&kernel) {
            kernel = compacted(&decoded);
        }
        let mut cells = Cells::new(&kernel);
        if cells.edges.is_empty() {
            return Ok(kernel);
        }
        let body = std::mem::take(&mut kernel.body);
        let mut b = Builder::new(&mut kernel);
        cells.body(&mut b, &body);
        kernel.body = b.body;
        kernel = count_loops(compacted(&kernel));
    }
}

fn may_promote(kernel: &Kernel, memory: &Memory) -> bool {
    let wishes = &memory.attributes;
    let wants_ram =
        wishes.storage.map_or(*wishes != Default::default(), |storage| storage != Storage::Registers);
    !wants_ram && (memory.space == Space::Private || memory.space == Space::Local && !kernel.per_work_item)
}

/// Those that may become values.
pub(crate) fn accesses_by_memory(kernel: &Kernel) -> Vec<(MemoryId, Vec<Value>)> {
    let mut accesses = SecondaryMap::<MemoryId, Vec<Value>>::new();
    for access in effects_within(kernel, None) {
        kernel.memory_of(access).into_iter().for_each(|memory| accesses[memory].push(access));
    }
    (kernel.memories.iter())
        .filter(|&(id, memory)| {
            may_promote(kernel, memory) && !accesses[id].iter().any(|&access| kernel.is_volatile(access))
        })
        .map(|(id, _)| (id, accesses[id].clone()))
        .filter(|(_, accesses)| !accesses.is_empty())
        .collect()
}

fn fixed_address(kernel: &Kernel, access: Value) -> Option<u64> {
    kernel.small_constant(kernel.ops[access].args[1])
}

/// Unrolls the loops that alone keep an array out of registers, if they compute nothing.
fn unroll_moves(kernel: &Kernel, files: &[String]) -> Result<Option<Kernel>, Diagnostic> {
    let mut candidates = accesses_by_memory(kernel);
    candidates.retain(|(_, accesses)| {
        let fixed = accesses.iter().filter(|&&access| fixed_address(kernel, access).is_some()).count();
        (1..accesses.len()).contains(&fixed)
    });
    if candidates.is_empty() {
        return Ok(None);
    }
    let analysis = Analysis::new(kernel);
    let mut chosen = BTreeSet::new();
    for (memory, accesses) in candidates {
        let moving = accesses.into_iter().filter(|&access| fixed_address(kernel, access).is_none());
        let loops: Option<BTreeSet<_>> = moving.map(|access| analysis.nesting.of_value[access]).collect();
        chosen.extend(
            loops
                .filter(|loops| loops.iter().all(|&id| only_moves(&analysis, id, memory)))
                .into_iter()
                .flatten(),
        );
    }
    expand(&analysis, files, |id| analysis.trips(id).constant.filter(|_| chosen.contains(&id)), in_full)
}

fn only_moves(analysis: &Analysis, id: LoopId, memory: MemoryId) -> bool {
    let (kernel, it) = (analysis.kernel, &analysis.kernel.loops[id]);
    let is_move = |access: Value| {
        let args = &kernel.ops[access].args;
        kernel.memory_of(access) == Some(memory)
            && !analysis.varies_in(args[0], id)
            && analysis.affine(args[1]).atoms().all(|atom| atom == it.counter)
            && args
                .get(2)
                .is_none_or(|&data| !analysis.varies_in(data, id) || kernel.memory_of(data).is_some())
    };
    it.carried.is_empty()
        && it.pragmas.unroll.is_none()
        && analysis.trips(id).constant.is_some_and(|trips| trips <= MOST_MOVES)
        && kernel.own_ops(id).filter(|&value| kernel.ops[value].kind.takes_enable()).all(is_move)
        && kernel.is_innermost(id)
}

/// Whether a loop writes the array at a pace that its ports would slow: under `#pragma ii`, or at
/// fixed places from which it picks by an index, as when it takes a wide value apart.
fn is_hurried(kernel: &Kernel, nesting: &Nesting, memory: MemoryId, accesses: &[Value]) -> bool {
    let (moving, fixed): (Vec<Value>, Vec<Value>) =
        accesses.iter().partition(|&&access| fixed_address(kernel, access).is_none());
    let stores_in = |access: Value| nesting.of_value[access].filter(|_| kernel.is_store(access));
    let is_refilled_around = |&load: &Value| {
        let around = nesting.of_value[load].filter(|&id| !kernel.loops[id].fresh.contains(&memory));
        !kernel.is_store(load) && around.is_some() && fixed.iter().any(|&store| stores_in(store) == around)
    };
    moving.iter().any(|&access| stores_in(access).is_some_and(|id| kernel.loops[id].pragmas.ii.is_some()))
        || (1..=MOST_PICKS).contains(&moving.len()) && moving.iter().all(is_refilled_around)
}

/// Makes an access for each address that an index may give, in a small array that is in a hurry.
/// As values, its elements pass between iterations without a port's delay.
fn decode_indices(old: &Kernel) -> Option<Kernel> {
    let (nesting, mut hurried) = (Nesting::new(old), accesses_by_memory(old));
    hurried.retain(|(id, accesses)| {
        old.memories[*id].bytes <= MOST_DECODED_BYTES && is_hurried(old, &nesting, *id, accesses)
    });
    if hurried.is_empty() {
        return None;
    }
    let (analysis, mut starts) = (Analysis::new(old), HashMap::new());
    for (id, accesses) in hurried {
        let memory = &old.memories[id];
        let choices = |&access: &Value| {
            let (op, bytes) = (&old.ops[access], u64::from(old.data_width(access) / 8));
            let address = analysis.affine(op.args[1]);
            let zeros = address.terms().map(|(_, times)| times.trailing_zeros()).min()?;
            let step = 1 << zeros.min(old.width(op.args[1])).min(MOST_DECODED_BYTES.ilog2());
            let first = address.constant.rem_euclid(step) as u64;
            let reach = analysis.range(op.args[1], weir_ir::Sign::Unsigned);
            let all = (first..=memory.bytes.checked_sub(bytes)?)
                .step_by(step as usize)
                .filter(|&start| (reach.min..=reach.max).contains(&start.into()));

            (old.width(op.args[0]) == 1).then(|| (access, all.collect::<Vec<_>>()))
        };
        let moving = accesses.iter().filter(|&&access| fixed_address(old, access).is_none());
        starts.extend(moving.map(choices).collect::<Option<Vec<_>>>().unwrap_or_default());
    }
    if starts.is_empty() {
        return None;
    }
    let mut kernel = old.clone();
    rewrite_bodies(&mut kernel, |b, stmt| match stmt {
        Stmt::Op(access) if starts.contains_key(&access) => {
            let (op, mut loaded) = (&old.ops[access], None);
            for &start in &starts[&access] {
                let (mut args, chosen) =
                    (op.args.clone(), b.compare_to(Compare::Equal, op.args[1], start.into()));
                (args[0], args[1]) = (b.and(args[0], chosen), b.number(start.into(), b.width(args[1])));
                let one = b.op(op.kind.clone(), &args, op.width);
                if op.width > 0 {
                    loaded = Some(loaded.map_or(one, |other| b.select(chosen, one, other)));
                }
            }
            if op.width > 0 {
                let loaded = loaded.unwrap_or_else(|| b.number(0, op.width));
                b.redefine(access, loaded);
            }
        }
        _ => b.body.push(stmt),
    });
    Some(kernel)
}

/// What a load with that enable finds in a cell. Where one of the last few stores is sure to have
/// happened, older contents play no part, so a temporary owes nothing to the iteration before.
fn surely_stored(b: &mut Builder, contents: Value, enable: Value) -> Value {
    const MOST_STORES: usize = 4;
    let (mut conditions, mut data, mut older) = (Vec::new(), Vec::new(), contents);
    while let (OpKind::Select, &[condition, stored, before]) =
        (&b.kernel.ops[older].kind, &b.kernel.ops[older].args[..])
        && conditions.len() < MOST_STORES
    {
        conditions.push(condition);
        if covers(b.kernel, &conditions, enable) {
            let later = conditions.into_iter().zip(data);
            return later.rfold(stored, |earlier, (condition, stored)| b.select(condition, stored, earlier));
        }
        data.push(stored);
        older = before;
    }
    contents
}

/// A stretch of bytes that no access splits: its memory and its first byte.
type Cell = (MemoryId, u64);

struct Cells {
    /// Where the cells of each promoted memory begin and end.
    edges: HashMap<MemoryId, BTreeSet<u64>>,
    /// A cell that is missing may hold anything.
    contents: HashMap<Cell, Value>,
}

impl Cells {
    fn new(kernel: &Kernel) -> Self {
        let edges_of = |(memory, accesses): (MemoryId, Vec<Value>)| {
            let mut edges = BTreeSet::new();
            for access in accesses {
                let (start, lanes) =
                    (fixed_address(kernel, access)?, kernel.width(kernel.ops[access].args[0]));
                let lane_bytes = u64::from(kernel.data_width(access) / 8 / lanes);
                edges.extend((0..=u64::from(lanes)).map(|lane| start.saturating_add(lane * lane_bytes)));
            }
            Some((memory, edges))
        };
        Self {
            edges: accesses_by_memory(kernel).into_iter().filter_map(edges_of).collect(),
            contents: HashMap::new(),
        }
    }

    /// The cells of an access to a promoted memory, each with its first bit and its width.
    fn cells(&self, kernel: &Kernel, access: Value) -> Option<Vec<(Cell, u32, u32)>> {
        let memory = kernel.memory_of(access)?;
        let (edges, start) = (self.edges.get(&memory)?, fixed_address(kernel, access)?);
        let edges = edges.range(start..=start.saturating_add(u64::from(kernel.data_width(access) / 8)));
        let cell = |(&from, &to)| ((memory, from), (from - start) as u32 * 8, (to - from) as u32 * 8);
        Some(edges.clone().zip(edges.skip(1)).map(cell).collect())
    }

    fn get(&self, b: &mut Builder, cell: Cell, width: u32) -> Value {
        self.contents.get(&cell).copied().unwrap_or_else(|| b.number(0, width))
    }

    fn body(&mut self, b: &mut Builder, body: &[Stmt]) {
        for &stmt in body {
            match stmt {
                Stmt::Loop(id) => self.whole_loop(b, id),
                Stmt::Op(value) => match self.cells(b.kernel, value) {
                    Some(cells) => self.access(b, value, &cells),
                    None => b.body.push(stmt),
                },
            }
        }
    }

    fn access(&mut self, b: &mut Builder, access: Value, cells: &[(Cell, u32, u32)]) {
        let op = b.kernel.ops[access].clone();
        b.span = op.span;
        if let OpKind::Load(_) = op.kind {
            let mut parts: Vec<_> = cells.iter().map(|&(cell, _, width)| self.get(b, cell, width)).collect();
            parts.iter_mut().for_each(|part| *part = surely_stored(b, *part, op.args[0]));
            let whole = if parts.is_empty() { b.number(0, op.width) } else { b.concat(&parts) };
            let whole = b.resize(whole, weir_ir::Sign::Unsigned, op.width);
            return b.redefine(access, whole);
        }
        let lane_width = b.width(op.args[2]) / b.width(op.args[0]);
        for &(cell, low, width) in cells {
            let (enable, data) =
                (b.extract(op.args[0], low / lane_width, 1), b.extract(op.args[2], low, width));
            let value = self.contents.get(&cell).map_or(data, |&old| b.select(enable, data, old));
            self.contents.insert(cell, value);
        }
    }

    fn whole_loop(&mut self, b: &mut Builder, id: LoopId) {
        let stores =
            effects_within(b.kernel, Some(id)).into_iter().filter(|&effect| b.kernel.is_store(effect));
        let mut written: BTreeSet<_> = stores
            .flat_map(|store| self.cells(b.kernel, store))
            .flatten()
            .map(|(cell, _, width)| (cell, width))
            .collect();
        let mut fresh = b.kernel.loops[id].fresh.clone();
        b.kernel.walk_within(Some(id), &mut |stmt, _| {
            if let Stmt::Loop(inner) = stmt {
                fresh.extend(&b.kernel.loops[inner].fresh);
            }
        });
        written.retain(|(cell, _)| !fresh.contains(&cell.0));
        b.span = b.kernel.loops[id].span;
        let mut carried = Vec::new();
        for (cell, width) in written {
            let init = self.get(b, cell, width);
            let c = b.carried(init);
            let memory = &b.kernel.memories[cell.0];
            b.kernel.ops[c.current].name =
                Some(format!("{}[{}]", memory.name, cell.1 / memory.element_bytes.max(1)));
            self.contents.insert(cell, c.current);
            carried.push((cell, c));
        }
        let body = std::mem::take(&mut b.kernel.loops[id].body);
        b.kernel.loops[id].body = b.nested(|b| self.body(b, &body)).0;
        for (cell, c) in carried {
            let next = self.contents.insert(cell, c.result).unwrap_or(c.current);
            b.kernel.loops[id].carried.push(Carried { next, ..c });
        }
        b.body.push(Stmt::Loop(id));
    }
}
