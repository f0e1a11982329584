//! Sorts the on-chip accesses of each body into stages. Those of one stage do not depend on each
//! other, so they may share a word or a crossbar.

use std::collections::HashMap;

use weir_analysis::Dependence;
use weir_ir::{Access, Kernel, Order, Place, SecondaryMap, Stmt, Value};

/// Reorders each body so that the accesses of a stage stand together, and numbers the stages.
pub fn sort_into_stages(kernel: &mut Kernel, dependences: &[Dependence]) -> SecondaryMap<Value, usize> {
    let mut earlier: HashMap<Value, Vec<Value>> = HashMap::new();
    for dependence in dependences.iter().filter(|dependence| dependence.carrier.is_none()) {
        earlier.entry(dependence.to).or_default().push(dependence.from);
    }
    let bodies = kernel.bodies();
    let mut sorter = Sorter { earlier, stages: SecondaryMap::new(), count: 0 };
    for id in bodies {
        let mut body = kernel.body_of(id).to_vec();
        for run in body.chunk_by_mut(|&a, &b| may_move(kernel, a) && may_move(kernel, b)) {
            sorter.sort(kernel, run);
        }
        *id.map_or(&mut kernel.body, |id| &mut kernel.loops[id].body) = body;
    }
    sorter.stages
}

/// Nothing moves past a loop, or past what may block or be seen from outside.
fn may_move(kernel: &Kernel, stmt: Stmt) -> bool {
    let Stmt::Op(value) = stmt else { return false };
    match kernel.ops[value].kind.access() {
        Some(Access { place: Place::Global(_), order: Order::Volatile, .. }) => false,
        Some(_) => true,
        None => kernel.ops[value].kind.is_pure(),
    }
}

struct Sorter {
    earlier: HashMap<Value, Vec<Value>>,
    stages: SecondaryMap<Value, usize>,
    count: usize,
}

impl Sorter {
    /// Loads go as early as they can and stores as late, which brings unrolled lanes together.
    fn sort(&mut self, kernel: &Kernel, run: &mut [Stmt]) {
        let ops = run.iter().filter_map(|stmt| stmt.op());
        let mut ops: Vec<_> = ops.collect();
        let is_access = |value| kernel.memory_of(value).is_some();
        if !ops.iter().any(|&value| is_access(value)) {
            return;
        }
        let before = |value: Value| {
            kernel.ops[value].args.iter().chain(self.earlier.get(&value).into_iter().flatten())
        };
        let mut levels: HashMap<Value, usize> = HashMap::new();
        for &value in &ops {
            let after = |&other: &Value| Some(levels.get(&other)? + usize::from(is_access(other)));
            let level = before(value).filter_map(after).max().unwrap_or(0);
            levels.insert(value, level);
        }
        let last = ops.iter().map(|value| levels[value]).max().unwrap_or(0);
        let mut latest: HashMap<Value, usize> = HashMap::new();
        for &value in ops.iter().rev() {
            if is_access(value) && kernel.is_store(value) {
                levels.insert(value, latest.get(&value).copied().unwrap_or(last));
            }
            for &other in before(value) {
                let limit = latest.entry(other).or_insert(last);
                *limit = levels[&value].saturating_sub(1).min(*limit);
            }
        }
        ops.sort_by_key(|&value| (levels[&value], is_access(value)));
        for (slot, value) in run.iter_mut().zip(ops) {
            *slot = Stmt::Op(value);
            self.stages[value] = self.count + levels[&value];
        }
        self.count += last + 1;
    }
}
