//! Turns the body of one work-item into loops over groups and over their work-items.
//!
//! Barriers cut the body into phases, each with its own loops over the work-items. A loop with a
//! barrier stands outside them, and so does every value that the work-items share.

mod phases;
mod private;
mod uniform;

use weir_ir::{Binary, Builder, Exit, Kernel, Launch, LoopId, NoWrap, OpKind, Sign, Space, Stmt, Value};

use crate::trips::is_observable;

/// aoc's limit for a kernel that has a barrier and states no size.
const DEFAULT_GROUP_SIZE: u32 = 256;

/// Where work-items keep something across a barrier, the result has a limit on its group size.
pub(crate) fn lower(source: &Kernel) -> Kernel {
    let mut old = source.clone();
    uniform::converge(&mut old);
    let old = crate::simplify::compacted(&old);
    let mut kernel = Kernel { per_work_item: false, ..old.clone() };
    let mut b = Builder::new(&mut kernel);
    let grid = Grid::new(&mut b, &old);
    let (body, mut phases) = b.nested(|b| phases::Phases::split(b, &old, &grid));
    let group_loop = nest(&mut b, grid.group, grid.groups, body)[0];
    kernel.body = b.body;
    phases.finish(&mut kernel, group_loop);
    kernel
}

/// The shape of a launch, by dimension.
struct Grid {
    group: [Value; 3],
    groups: [Value; 3],
    /// The work-items of a group.
    size: [Value; 3],
    offset: [Value; 3],
}

impl Grid {
    fn new(b: &mut Builder, kernel: &Kernel) -> Self {
        let ops = kernel.ops_within(None);
        let uses =
            |wanted: &dyn Fn(&OpKind) -> bool| ops.iter().any(|&value| wanted(&kernel.ops[value].kind));
        let is_local = |&value: &Value| {
            kernel.memory_of(value).is_some_and(|id| kernel.memories[id].space == Space::Local)
        };
        let has_groups = ops.iter().any(is_local)
            || uses(&|kind| {
                matches!(kind, OpKind::Barrier { .. }) || is_observable(kind) && kind.access().is_none()
            });
        // Otherwise work-items that cannot tell themselves apart all do the same, and one will do.
        let each_counts = uses(&is_observable);
        let one = b.number(1, 32);
        let mut grid = Self { group: [one; 3], groups: [one; 3], size: [one; 3], offset: [one; 3] };
        for axis in 0..3u8 {
            let at = usize::from(axis);
            let [global, group, local] =
                [OpKind::GlobalId(axis), OpKind::GroupId(axis), OpKind::LocalId(axis)]
                    .map(|id| uses(&|kind| *kind == id));
            let mut launch = |what| b.op(OpKind::Launch(what), &[], 32);
            if !(has_groups || group || local) {
                grid.size[at] = if global || each_counts { launch(Launch::GlobalSize(axis)) } else { one };
            } else {
                if global || group || each_counts {
                    grid.groups[at] = launch(Launch::Groups(axis));
                }
                if global || local || each_counts {
                    grid.size[at] = match kernel.attributes.required_group_size {
                        Some(size) => b.number(size[at].into(), 32),
                        None => launch(Launch::LocalSize(axis)),
                    };
                }
            }
            grid.group[at] = b.loop_value(32);
            grid.offset[at] = match kernel.attributes.no_global_offset {
                true => b.number(0, 64),
                false => b.op(OpKind::Launch(Launch::Offset(axis)), &[], 64),
            };
        }
        grid
    }

    fn global_id(&self, b: &mut Builder, axis: usize, local: Value) -> Value {
        let within_launch = scaled_sum(b, self.group[axis], self.size[axis], local);
        let within_launch = b.resize(within_launch, Sign::Unsigned, 64);
        b.binary(Binary::Add, self.offset[axis], within_launch)
    }

    /// A work-item's number within its group.
    fn slot(&self, b: &mut Builder, local: [Value; 3]) -> Value {
        let row = scaled_sum(b, local[2], self.size[1], local[1]);
        scaled_sum(b, row, self.size[0], local[0])
    }
}

/// `high * size + low`, which cannot wrap.
fn scaled_sum(b: &mut Builder, high: Value, size: Value, low: Value) -> Value {
    let product = b.times(high, size);
    let sum = b.binary(Binary::Add, product, low);
    [product, sum]
        .into_iter()
        .for_each(|value| b.kernel.ops[value].no_wrap = NoWrap { signed: false, unsigned: true });
    sum
}

/// Appends parallel loops over three dimensions, and gives them with the innermost first.
fn nest(b: &mut Builder, counters: [Value; 3], counts: [Value; 3], mut body: Vec<Stmt>) -> [LoopId; 3] {
    let loops = [0, 1, 2].map(|axis| {
        let inside = std::mem::take(&mut body);
        let id;
        (body, id) = b.nested(|b| b.plain_loop(counters[axis], Exit::Count(counts[axis]), inside));
        b.kernel.loops[id].parallel = true;
        id
    });
    b.body.extend(body);
    loops
}
