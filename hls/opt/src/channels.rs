//! Widens a channel that both ends use several times in a row, as unrolled loops do, so that those
//! values pass in one cycle.

use std::collections::{BTreeMap, HashMap};

use weir_ir::{ChannelId, Kernel, OpKind, Program, SecondaryMap, Stmt, Value};

use crate::build::changed;
use crate::rewrite_bodies;
use crate::simplify::compacted;

/// A wider channel would cost more than the cycles that it saves.
const WIDEST_BITS: usize = 1 << 14;

/// Operations of one body on one end of a channel, with one enable and no fence or loop between them.
struct Run {
    kernel: usize,
    channel: ChannelId,
    writes: bool,
    /// Each with its place among the channel operations of the whole program.
    ops: Vec<(usize, Value)>,
}

pub(crate) fn widen_channels(program: &mut Program) {
    let (runs, mut factors) = survey(program);
    while let Some(channel) = unsafe_to_delay(&runs, &factors) {
        factors[channel] = 1;
    }
    for (id, channel) in program.channels.iter_mut().filter(|(id, _)| factors[*id] > 1) {
        // A word more makes up for a write that now comes later than one to another channel.
        (channel.width, channel.depth) =
            (channel.width * factors[id] as u32, channel.depth.div_ceil(factors[id] as u32) + 1);
    }
    for (index, kernel) in program.kernels.iter_mut().enumerate() {
        let own = runs.iter().filter(|run| run.kernel == index && factors[run.channel] > 1);
        let words = own.flat_map(|run| run.ops.chunks(factors[run.channel]));
        let word_of: HashMap<_, _> =
            words.flat_map(|word| word.iter().map(move |&(_, op)| (op, word))).collect();
        if let Some(merged) = merge(kernel, &word_of) {
            *kernel = compacted(&merged);
        }
    }
}

/// Gives the runs, and for each channel the most values that all of its runs can pass at once.
fn survey(program: &Program) -> (Vec<Run>, SecondaryMap<ChannelId, usize>) {
    let (mut runs, mut factors, mut place) = (Vec::<Run>::new(), SecondaryMap::new(), 0);
    for (index, kernel) in program.kernels.iter().enumerate() {
        for body in kernel.bodies() {
            let mut open = HashMap::new();
            for &stmt in kernel.body_of(body) {
                let Stmt::Op(value) = stmt else {
                    open.clear();
                    continue;
                };
                let (channel, writes) = match kernel.ops[value].kind {
                    OpKind::ChannelRead { channel, blocking: true } => (channel, false),
                    OpKind::ChannelWrite { channel, blocking: true } => (channel, true),
                    OpKind::ChannelRead { channel, .. } | OpKind::ChannelWrite { channel, .. } => {
                        factors[channel] = 1;
                        open.clear();
                        continue;
                    }
                    OpKind::Fence => {
                        open.clear();
                        continue;
                    }
                    _ => continue,
                };
                let enable = kernel.ops[value].args[0];
                if open.get(&channel).is_none_or(|&(_, alike)| alike != (enable, writes)) {
                    open.insert(channel, (runs.len(), (enable, writes)));
                    runs.push(Run { kernel: index, channel, writes, ops: Vec::new() });
                }
                runs[open[&channel].0].ops.push((place, value));
                place += 1;
            }
        }
    }
    for (id, channel) in &program.channels {
        let lengths = || runs.iter().filter(|run| run.channel == id).map(|run| run.ops.len());
        let most = if factors[id] == 1 || channel.io.is_some() { 1 } else { lengths().min().unwrap_or(1) };
        let fits = |&factor: &usize| {
            factor * channel.width as usize <= WIDEST_BITS && lengths().all(|length| length % factor == 0)
        };
        factors[id] = (2..=most).rfind(fits).unwrap_or(1);
    }
    (runs, factors)
}

/// Reads merge where the first stood, which is safe since their values all come at once. Writes
/// merge where the last stood, and must not thereby wait for what might need an earlier one.
fn unsafe_to_delay(runs: &[Run], factors: &SecondaryMap<ChannelId, usize>) -> Option<ChannelId> {
    let words =
        || runs.iter().flat_map(|run| run.ops.chunks(factors[run.channel]).map(move |word| (run, word)));
    let merged: BTreeMap<_, _> =
        words().map(|(run, word)| (word[if run.writes { word.len() - 1 } else { 0 }].0, run)).collect();
    let is_unsafe = |&(run, word): &(&Run, &[(usize, Value)])| {
        let mut passed = merged.range(word[0].0..word[word.len() - 1].0);
        run.writes && passed.any(|(_, other)| !other.writes || factors[other.channel] != factors[run.channel])
    };
    words().find(is_unsafe).map(|(run, _)| run.channel)
}

fn merge(old: &Kernel, word_of: &HashMap<Value, &[(usize, Value)]>) -> Option<Kernel> {
    let mut kernel = (!word_of.is_empty()).then(|| old.clone())?;
    rewrite_bodies(&mut kernel, |b, stmt| {
        let Some((&value, word)) =
            (if let Stmt::Op(value) = stmt { word_of.get_key_value(&value) } else { None })
        else {
            return b.body.push(stmt);
        };
        let op = &old.ops[value];
        if op.args.len() == 1 && value == word[0].1 {
            let whole = b.op(op.kind.clone(), &op.args, op.width * word.len() as u32);
            for (&(_, read), index) in word.iter().zip(0..) {
                let part = b.extract(whole, index * op.width, op.width);
                b.redefine(read, part);
            }
        } else if op.args.len() == 2 && value == word[word.len() - 1].1 {
            let whole = b.concat(&word.iter().map(|&(_, write)| old.ops[write].args[1]).collect::<Vec<_>>());
            b.op(op.kind.clone(), &[op.args[0], whole], 0);
        }
    });
    changed(old, kernel)
}
