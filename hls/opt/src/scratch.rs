//! Finds the arrays that are declared outside a loop but filled anew by each of its iterations, and
//! makes them `fresh` there, so that iterations can overlap.

use std::collections::{BTreeMap, HashMap};

use weir_analysis::{Affine, Analysis};
use weir_ir::{Exit, Kernel, LoopId, MemoryId, Sign, Value};

/// Each load is held against each store.
const MOST_ACCESSES: usize = 256;

pub(crate) fn privatise(old: &Kernel) -> Option<Kernel> {
    let mut users: BTreeMap<MemoryId, Vec<Value>> = BTreeMap::new();
    for value in old.ops_within(None) {
        old.memory_of(value).into_iter().for_each(|memory| users.entry(memory).or_default().push(value));
    }
    // Arrays that are to be merged must live equally long.
    users.retain(|&memory, accesses| {
        accesses.len() <= MOST_ACCESSES
            && old.is_store(accesses[0])
            && old.memories[memory].attributes.merge.is_none()
    });
    users.first_key_value()?;
    let (analysis, mut kernel) = (Analysis::new(old), None);
    for (memory, accesses) in users {
        let holds_all =
            |&id: &LoopId| accesses.iter().all(|&it| analysis.is_within(analysis.nesting.of_value[it], id));
        let Some(holder) = path(&analysis, accesses[0]).into_iter().rev().find(holds_all) else { continue };
        let is_served = |(at, &access): (usize, &Value)| {
            !old.is_volatile(access)
                && (old.is_store(access) || Load::new(&analysis, access).follows(&accesses[..at]))
        };
        if !old.loops[holder].fresh.contains(&memory) && accesses.iter().enumerate().all(is_served) {
            let kernel = kernel.get_or_insert_with(|| old.clone());
            kernel.loops.values_mut().for_each(|it| it.fresh.retain(|&held| held != memory));
            kernel.loops[holder].fresh.push(memory);
        }
    }
    kernel
}

fn path(analysis: &Analysis, access: Value) -> Vec<LoopId> {
    analysis.nesting.path(analysis.nesting.of_value[access])
}

struct Load<'a> {
    analysis: &'a Analysis<'a>,
    value: Value,
    path: Vec<LoopId>,
    /// What holds whenever it happens.
    literals: Vec<(Value, bool)>,
}

impl<'a> Load<'a> {
    fn new(analysis: &'a Analysis<'a>, value: Value) -> Self {
        Self { analysis, value, path: path(analysis, value), literals: analysis.literals_at(value) }
    }

    fn implies(&self, condition: Value) -> bool {
        self.analysis.kernel.is_true(condition) || self.literals.contains(&(condition, true))
    }

    /// Whether the stores among `earlier` write all that it reads, within one iteration of the loops around both.
    fn follows(&self, earlier: &[Value]) -> bool {
        let (analysis, kernel) = (self.analysis, self.analysis.kernel);
        let is_sure =
            |&&it: &&Value| kernel.is_store(it) && self.implies(kernel.ops[it].args[0]) && self.is_placed(it);
        let mut neighbours: HashMap<_, Vec<_>> = HashMap::new();
        for &store in earlier.iter().filter(is_sure) {
            let address = analysis.address(store);
            let key = (analysis.nesting.of_value[store], address.without_constant());
            neighbours.entry(key).or_default().push((address.constant, i128::from(analysis.bytes(store))));
        }
        neighbours.into_iter().any(|((body, base), mut parts)| {
            parts.sort_unstable();
            let mut runs = parts.chunk_by(|(start, bytes), (next, _)| start + bytes == *next);
            runs.any(|run| {
                let filled =
                    self.filled(body, base.clone() + run[0].0, run.iter().map(|(_, bytes)| bytes).sum());
                filled.is_some_and(|(start, bytes)| self.lies_within(&start, &bytes))
            })
        })
    }

    /// Whether the form of its address tells every byte of the array from every other.
    fn is_placed(&self, access: Value) -> bool {
        1 << self.analysis.address_bits(access).min(64) >= self.array_bytes()
    }

    fn array_bytes(&self) -> i128 {
        let kernel = self.analysis.kernel;
        kernel.memories[kernel.memory_of(self.value).expect("it is on chip")].bytes.into()
    }

    /// The first byte and the size of what a store fills without a gap, over the loops that are around it alone.
    fn filled(&self, body: Option<LoopId>, mut start: Affine, bytes: i128) -> Option<(Affine, Affine)> {
        let (analysis, kernel) = (self.analysis, self.analysis.kernel);
        let mut loops = analysis.nesting.path(body);
        loops.retain(|id| !self.path.contains(id));
        let (outermost, mut size) = (loops.first().copied(), Affine::from(bytes));
        while !loops.is_empty() {
            let step = |id: LoopId| start.divide_by_atom(kernel.loops[id].counter);
            let id = loops.remove(loops.iter().position(|&id| step(id).0 == size)?);
            (start, size) = (step(id).1, &size * self.trips(id)?);
        }
        let is_steady = |atom| outermost.is_none_or(|id| !analysis.varies_in(atom, id));
        let is_fixed = start.atoms().chain(size.atoms()).all(is_steady);
        is_fixed.then_some((start, size))
    }

    /// Of an earlier loop, wherever the load happens.
    fn trips(&self, id: LoopId) -> Option<&Affine> {
        let (analysis, it) = (self.analysis, &self.analysis.kernel.loops[id]);
        let (Exit::Count(count), true) = (it.exit, self.implies(it.guard)) else { return None };
        let has_run = self.path.iter().any(|&own| analysis.kernel.loops[own].exit == it.exit);
        if has_run { analysis.count(id) } else { analysis.exact(count, Sign::Unsigned) }
    }

    fn lies_within(&self, start: &Affine, bytes: &Affine) -> bool {
        let analysis = self.analysis;
        let offset = analysis.address(self.value) - start;
        let left = (bytes - &offset) + -i128::from(analysis.bytes(self.value));
        // What is known of a loop counts elements, not bytes.
        let is_natural = |form: &Affine| {
            let (elements, rest) = form.divide(analysis.bytes(self.value).into());
            let least = |form| self.path.last().map_or(-1, |&id| analysis.range_within(form, id).min);
            least(&elements) >= 0 && least(&rest) >= 0
        };
        bytes.as_constant() == Some(self.array_bytes())
            || self.is_placed(self.value) && is_natural(&offset) && is_natural(&left)
    }
}
