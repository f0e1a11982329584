//! Tests at launch that a nest's sizes are small. An unsigned index such as `i * n + j` may wrap, and
//! only then are its rows sure to lie apart.

use weir_analysis::Analysis;
use weir_ir::{Binary, Builder, Compare, Kernel, LoopId, OpKind, ParamKind, Scalar, Sign, Stmt, Value};
use weir_opt::Copier;

use crate::emit;
use crate::model::SHORT_LOOP;
use crate::premises::lasting_dependences;
use crate::version;

/// The first two leave room for constant factors, and the others for a product of two or three sizes.
const SIZE_BITS: [u32; 4] = [28, 22, 15, 10];
const MOST_SIZES: usize = 8;
/// Of a margin, as in `n - 2`.
const WIDEST_MARGIN: i128 = 16;

#[derive(Clone, Copy, PartialEq)]
struct Size {
    param: usize,
    value: Value,
    least: i128,
}

/// The kernel with the loosest tests that rid the nest of the most dependences, and those tests in words.
pub fn with_small_sizes(kernel: &Kernel, root: LoopId) -> Option<(Kernel, String)> {
    let mut sizes = Some(sizes(kernel, root)).filter(|sizes| (1..=MOST_SIZES).contains(&sizes.len()))?;
    let before = lasting_dependences(kernel, root).filter(|&count| count > 0)?;
    let long = long_loops(kernel, root);
    let left = |sizes: &[Size], bits| {
        let bounded = bounded(kernel, root, sizes, bits);
        lasting_dependences(&bounded, root).filter(|_| long_loops(&bounded, root) == long)
    };
    let fewest = SIZE_BITS.into_iter().rev().find_map(|bits| left(&sizes, bits)).filter(|&it| it < before)?;
    let suffices = |sizes: &[Size], bits| left(sizes, bits).is_some_and(|count| count <= fewest);
    let bits = SIZE_BITS.into_iter().find(|&bits| suffices(&sizes, bits))?;
    for size in sizes.clone() {
        let others: Vec<_> = sizes.iter().copied().filter(|&other| other != size).collect();
        if !others.is_empty() && suffices(&others, bits) {
            sizes = others;
        }
    }
    let describe = |size: &Size| {
        format!("`{}` is from {} to {}", kernel.params[size.param].name, size.least, (1u32 << bits) - 1)
    };
    let tests: Vec<_> = sizes.iter().map(describe).collect();
    Some((bounded(kernel, root, &sizes, bits), tests.join(" and ")))
}

/// A bound that makes one of them short, as it can one over `n / 1024` blocks, would only seem to gain.
fn long_loops(kernel: &Kernel, root: LoopId) -> usize {
    let analysis = Analysis::new(kernel);
    let is_long = |&id: &LoopId| analysis.trips(id).may_exceed(SHORT_LOOP);
    kernel.loops_inside(Some(root)).into_iter().filter(is_long).count()
}

/// The integer arguments that the nest's addresses and counts are computed from.
fn sizes(kernel: &Kernel, root: LoopId) -> Vec<Size> {
    let accesses = kernel.ops_within(root).into_iter().filter(|&it| kernel.ops[it].kind.access().is_some());
    let addresses = kernel.pure_cone(accesses.map(|access| kernel.ops[access].args[1]));
    let loops = kernel.loops_inside(Some(root)).into_iter().map(|id| &kernel.loops[id]);
    let bounds = kernel.pure_cone(loops.flat_map(|it| [it.guard, it.exit.value()]));
    let needed = |size: Value, user: Value| {
        let op = &kernel.ops[user];
        (op.args.first() == Some(&size)).then_some(())?;
        let constant = i128::try_from(kernel.constant(*op.args.get(1)?)?).ok()?;
        match op.kind {
            OpKind::Binary(Binary::Add) => Some((1 << op.width) - constant).filter(|&it| it <= WIDEST_MARGIN),
            // Whether a loop runs at all.
            OpKind::Compare(_) if constant <= 2 && bounds.contains(&user) => Some(constant.max(1)),
            _ => None,
        }
    };
    let least = |size| addresses.union(&bounds).filter_map(|&user| needed(size, user)).max().unwrap_or(0);
    let size = |value: Value| {
        let OpKind::Param(index) = kernel.ops[value].kind else { return None };
        let is_size = matches!(
            kernel.params[index as usize].kind,
            ParamKind::Number { scalar: Scalar::Signed { .. } | Scalar::Unsigned { .. }, lanes: 1 }
        ) && [u32::BITS, u64::BITS].contains(&kernel.width(value))
            && (addresses.contains(&value) || bounds.contains(&value));
        is_size.then(|| Size { param: index as usize, value, least: least(value) })
    };
    outside(kernel, root).filter_map(size).collect()
}

/// The pure operations that stand before the nest.
fn outside(kernel: &Kernel, root: LoopId) -> impl Iterator<Item = Value> {
    let before = kernel.body.iter().take_while(move |&&stmt| stmt != Stmt::Loop(root));
    before.filter_map(|stmt| stmt.op()).filter(|&value| kernel.ops[value].kind.is_pure())
}

/// The nest runs where each size equals its clamped copy, and computes with the copies.
fn bounded(old: &Kernel, root: LoopId, sizes: &[Size], bits: u32) -> Kernel {
    let (mut kernel, mut copier) = (old.clone(), Copier::default());
    emit::replace(&mut kernel, None, Stmt::Loop(root), |b| {
        sizes.iter().for_each(|&size| copier.set(size.value, clamped(b, size, bits)));
        for value in outside(old, root) {
            if old.ops[value].args.iter().any(|arg| copier.values.contains_key(arg)) {
                copier.op(b, value);
            }
        }
        let (body, ()) = b.nested(|b| copier.body(b, &old.loops[root].body));
        b.kernel.loops[root].body = body;
        b.kernel.loops[root].carried.iter_mut().for_each(|carried| carried.next = copier.get(carried.next));
        b.body.push(Stmt::Loop(root));
    });
    version::require(&mut kernel, root, |b| {
        sizes.iter().map(|size| b.compare(Compare::Equal, size.value, copier.get(size.value))).collect()
    });
    weir_opt::simplify(&weir_opt::decide(&kernel).unwrap_or(kernel))
}

/// The register keeps it one atom, which all its extensions share.
fn clamped(b: &mut Builder, size: Size, bits: u32) -> Value {
    let width = b.width(size.value);
    let (low, least) = (b.with_number(Binary::And, size.value, (1 << bits) - 1), b.number(size.least, width));
    let is_less = b.compare(Compare::Less(Sign::Unsigned), low, least);
    let clamped = b.select(is_less, least, low);
    b.op(OpKind::Register, &[clamped], width)
}
