//! Flattens a deep network of shifts and exclusive ors on a recurrence, as in a CRC or a shift
//! register with feedback. Each bit of its result is the parity of some of its inputs.

use std::collections::{BTreeSet, HashMap, HashSet};

use weir_ir::{BigUint, Binary, Builder, Kernel, LoopId, OpKind, SecondaryMap, Sign, Stmt, Unary, Value};

use crate::build::changed;
use crate::rewrite_bodies;

const WIDEST: u32 = 64;
const MOST_INPUTS: usize = 96;
/// In gates. A shallower network fits in a cycle as it is.
const SHALLOWEST: u32 = 5;

#[derive(Clone, Default, PartialEq)]
struct Parity {
    /// Each a value and one of its bits.
    inputs: BTreeSet<(Value, u32)>,
    is_inverted: bool,
}

impl Parity {
    fn xor(&self, other: &Self) -> Self {
        Self { inputs: &self.inputs ^ &other.inputs, is_inverted: self.is_inverted != other.is_inverted }
    }
}

#[derive(Clone)]
struct Network {
    bits: Vec<Parity>,
    depth: u32,
}

impl Network {
    fn constant(bits: &BigUint, width: u32) -> Self {
        let bit = |at: u32| Parity { inputs: BTreeSet::new(), is_inverted: bits.bit(at.into()) };
        Self { bits: (0..width).map(bit).collect(), depth: 0 }
    }

    /// Flips the bits of `pattern` wherever `condition` holds.
    fn flip(&mut self, pattern: impl Fn(usize) -> bool, condition: &Parity) {
        self.bits
            .iter_mut()
            .enumerate()
            .filter(|&(at, _)| pattern(at))
            .for_each(|(_, bit)| *bit = bit.xor(condition));
    }
}

/// Takes a kernel whose wires are spelled out.
pub(super) fn flatten_parities(old: &Kernel) -> Option<Kernel> {
    let uses = old.use_counts();
    let roots: HashMap<_, _> =
        old.loops_inside(None).into_iter().flat_map(|id| roots(old, id, &uses)).collect();
    let mut kernel = (!roots.is_empty()).then(|| old.clone())?;
    rewrite_bodies(&mut kernel, |b, stmt| match stmt {
        Stmt::Op(value) if roots.contains_key(&value) => {
            let bits: Vec<_> = roots[&value].bits.iter().map(|bit| build(b, bit)).collect();
            let whole = b.concat(&bits);
            b.redefine(value, whole);
        }
        _ => b.body.push(stmt),
    });
    changed(old, kernel)
}

/// The ends of the networks that start at a loop's carried values and would get shallower.
fn roots(kernel: &Kernel, id: LoopId, uses: &SecondaryMap<Value, u32>) -> Vec<(Value, Network)> {
    let it = &kernel.loops[id];
    let ops = || kernel.own_ops(id);
    if !ops().any(|value| kernel.ops[value].kind == OpKind::Binary(Binary::Xor) && kernel.width(value) > 1) {
        return Vec::new();
    }
    let currents: HashSet<_> = it.carried.iter().map(|c| c.current).collect();
    let (mut networks, mut inner_uses) =
        (HashMap::<Value, Network>::new(), SecondaryMap::<Value, u32>::new());
    for value in ops() {
        let args = &kernel.ops[value].args;
        let is_fed = args.iter().any(|arg| currents.contains(arg) || networks.contains_key(arg));
        if let Some(network) = is_fed.then(|| derive(kernel, value, &networks)).flatten() {
            args.iter().for_each(|&arg| inner_uses[arg] += 1);
            networks.insert(value, network);
        }
    }
    let gains = |network: &Network| {
        let widest = network.bits.iter().map(|bit| bit.inputs.len()).max().unwrap_or(0);
        network.depth >= SHALLOWEST && widest.next_power_of_two().ilog2() + 1 < network.depth
    };
    let nexts: HashSet<_> = it.carried.iter().map(|c| c.next).collect();
    let feeds_back = |value: Value| {
        nexts.contains(&value)
            || nexts
                .iter()
                .any(|&next| kernel.ops[next].args.contains(&value) && !networks.contains_key(&next))
    };
    let is_root = |&(&value, network): &(&Value, &Network)| {
        uses[value] > inner_uses[value] && gains(network) && feeds_back(value)
    };
    networks.iter().filter(is_root).map(|(&value, network)| (value, network.clone())).collect()
}

fn derive(kernel: &Kernel, value: Value, known: &HashMap<Value, Network>) -> Option<Network> {
    let op = &kernel.ops[value];
    op.args.iter().chain([&value]).all(|&value| kernel.width(value) <= WIDEST).then_some(())?;
    let arg = |index: usize| {
        let (arg, width) = (op.args[index], kernel.width(op.args[index]));
        let input = |at| Parity { inputs: BTreeSet::from([(arg, at)]), is_inverted: false };
        let unknown = || Network { bits: (0..width).map(input).collect(), depth: 0 };
        known
            .get(&arg)
            .cloned()
            .or_else(|| Some(Network::constant(kernel.constant(arg)?, width)))
            .unwrap_or_else(unknown)
    };
    let depth = op.args.iter().filter_map(|arg| Some(known.get(arg)?.depth)).max().unwrap_or(0);
    let wired = |bits: Vec<Parity>| Some(Network { bits, depth });
    let width = op.width as usize;
    let gated = match &op.kind {
        OpKind::Extract { low } => return wired(arg(0).bits[*low as usize..][..width].to_vec()),
        OpKind::Concat => return wired((0..op.args.len()).flat_map(|index| arg(index).bits).collect()),
        OpKind::Extend(sign) => {
            let mut bits = arg(0).bits;
            bits.resize(width, bits.last().filter(|_| *sign == Sign::Signed).cloned().unwrap_or_default());
            return wired(bits);
        }
        OpKind::Unary(Unary::Not) => {
            return wired(
                arg(0).bits.into_iter().map(|bit| Parity { is_inverted: !bit.is_inverted, ..bit }).collect(),
            );
        }
        OpKind::Binary(kind) if *kind == Binary::Xor || *kind == Binary::Sub && width == 1 => {
            arg(0).bits.iter().zip(&arg(1).bits).map(|(a, b)| a.xor(b)).collect()
        }
        OpKind::Select => {
            let (chosen, mut other) = (arg(1), arg(2));
            let differences: Vec<_> = chosen.bits.iter().zip(&other.bits).map(|(a, b)| a.xor(b)).collect();
            differences.iter().all(|difference| difference.inputs.is_empty()).then_some(())?;
            other.flip(|at| differences[at].is_inverted, &arg(0).bits[0]);
            other.bits
        }
        OpKind::Table(entries) => look_up(entries, &arg(0), op.width)?,
        _ => return None,
    };
    gated
        .iter()
        .all(|bit: &Parity| bit.inputs.len() <= MOST_INPUTS)
        .then_some(Network { bits: gated, depth: depth + 1 })
}

/// For a full table in which each bit of the index flips its own pattern.
fn look_up(entries: &[BigUint], index: &Network, width: u32) -> Option<Vec<Parity>> {
    (entries.len().is_power_of_two() && entries.len().ilog2() as usize == index.bits.len()).then_some(())?;
    let pattern = |at: usize| &entries[at] ^ &entries[0];
    (1..entries.len())
        .all(|at| pattern(at) == pattern(at & (at - 1)) ^ pattern(1 << at.trailing_zeros()))
        .then_some(())?;
    let mut result = Network::constant(&entries[0], width);
    for (bit, condition) in index.bits.iter().enumerate() {
        let flips = pattern(1 << bit);
        result.flip(|at| flips.bit(at as u64), condition);
    }
    Some(result.bits)
}

/// Two trees, since only the carried inputs are on the recurrence.
fn build(b: &mut Builder, parity: &Parity) -> Value {
    let mut result = b.number(parity.is_inverted.into(), 1);
    let (carried, fed): (Vec<_>, Vec<_>) =
        parity.inputs.iter().partition(|(value, _)| b.kernel.ops[*value].kind == OpKind::FromLoop);
    for inputs in [fed, carried] {
        let mut bits: Vec<_> =
            inputs.into_iter().map(|&(value, at)| b.extract(value, at, 1)).chain([result]).collect();
        while bits.len() > 1 {
            bits = bits
                .chunks(2)
                .map(|pair| pair.iter().copied().reduce(|x, y| b.binary(Binary::Xor, x, y)).unwrap_or(result))
                .collect();
        }
        result = bits[0];
    }
    result
}
