//! Confirms a plan without the algebra that proved it.
//!
//! It runs the source's own address arithmetic on numbers, for every value of its inputs where they
//! are few and for a spread of them otherwise, and places each word with [`Layout::locate`]. It checks:
//!
//! - an access touches no more words than it asks for, and those that share a request agree on the word;
//! - each word lies in a bank that its bundle reaches, and no two words of a bundle lie in one bank;
//! - each bundle has a site in every bank that it reaches, and no two sites of a body share a port and a turn.
//!
//! [`Layout::locate`]: crate::Layout::locate

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use weir_analysis::Analysis;
use weir_ir::{Binary, Op, OpKind, Sign, Unary, Value, word};

use crate::wiring::Wiring;

const MOST_POINTS: u64 = 256;
/// Bounds the points times the operations.
const EFFORT: u64 = 100_000;

pub fn check(analysis: &Analysis, wiring: &Wiring) -> Result<(), String> {
    check_seats(wiring)?;
    let mut stages: Vec<_> = wiring.array.uses.iter().map(|access| access.stage).collect();
    stages.sort_unstable();
    stages.dedup();
    let mut bundle_of = vec![0; wiring.words.requests.len()];
    for (index, bundle) in wiring.traffic.bundles.iter().enumerate() {
        bundle.requests.iter().for_each(|&request| bundle_of[request] = index);
    }
    let effort = EFFORT / stages.len() as u64;
    stages.into_iter().try_for_each(|stage| check_stage(analysis, wiring, &bundle_of, stage, effort))
}

fn check_seats(wiring: &Wiring) -> Result<(), String> {
    for (number, bank) in (0u64..).zip(&wiring.banks) {
        let bundles = wiring.traffic.bundles.iter().enumerate();
        let wanted = bundles.filter(|(_, bundle)| bundle.route.banks.binary_search(&number).is_ok());
        if !wanted.map(|(index, _)| index).eq(bank.seats.iter().map(|seat| seat.bundle)) {
            return Err(format!("bank {number} lacks a site"));
        }
        let mut taken = HashSet::new();
        for seat in &bank.seats {
            let body = wiring.request_of(seat.bundle).body;
            if seat.turn >= wiring.scored.ii[body] || !taken.insert((body, seat.port, seat.turn)) {
                return Err(format!("port {} of bank {number} is overbooked", seat.port));
            }
        }
    }
    Ok(())
}

fn check_stage(
    analysis: &Analysis,
    wiring: &Wiring,
    bundle_of: &[usize],
    stage: usize,
    effort: u64,
) -> Result<(), String> {
    let (array, layout) = (wiring.array, &wiring.scored.plan.layout);
    let uses = || array.uses.iter().zip(&wiring.words.placements).filter(|(access, _)| access.stage == stage);
    let address_of = |access: Value| analysis.kernel.ops[access].args[1];
    let mut cone = Cone { analysis, inputs: IndexSet::new(), steps: IndexSet::new() };
    uses().for_each(|(access, _)| cone.add(address_of(access.access)));
    let size = cone.steps.len() + uses().map(|(_, placement)| placement.requests.len()).sum::<usize>();
    for values in cone.points(array.memory.bytes, (effort / size as u64).clamp(4, MOST_POINTS)) {
        let (mut words, mut banks) = (HashMap::new(), HashMap::new());
        for (access, placement) in uses() {
            let Some(&address) = values.get(&address_of(access.access)) else { continue };
            let aligned = address % u64::from(analysis.alignment(access.access)) == 0;
            if !aligned || address.saturating_add(access.bytes) > array.memory.bytes {
                continue;
            }
            let touched = address / layout.word_bytes..(address + access.bytes).div_ceil(layout.word_bytes);
            for (part, word) in touched.enumerate() {
                let bank = layout.locate(word * layout.word_bytes).0;
                let sound = placement.requests.get(part).is_some_and(|&request| {
                    let bundle = bundle_of[request];
                    *words.entry(request).or_insert(word) == word
                        && wiring.traffic.bundles[bundle].route.banks.binary_search(&bank).is_ok()
                        && *banks.entry((bundle, bank)).or_insert(request) == request
                });
                if !sound {
                    let line = analysis.kernel.ops[access.access].span.line;
                    return Err(format!("the access on line {line} is not served at byte {address}"));
                }
            }
        }
    }
    Ok(())
}

/// The integer arithmetic that leads to some addresses.
struct Cone<'a> {
    analysis: &'a Analysis<'a>,
    inputs: IndexSet<Value>,
    /// Each after its operands.
    steps: IndexSet<Value>,
}

impl Cone<'_> {
    fn add(&mut self, root: Value) {
        let kernel = self.analysis.kernel;
        let mut stack = vec![(root, false)];
        while let Some((value, operands_done)) = stack.pop() {
            let op = &kernel.ops[value];
            let arithmetic = matches!(
                op.kind,
                OpKind::Const(_)
                    | OpKind::Binary(_)
                    | OpKind::Unary(Unary::Not)
                    | OpKind::Multiply(_)
                    | OpKind::Extend(_)
                    | OpKind::Extract { .. }
                    | OpKind::Concat
            );
            if !arithmetic || op.args.iter().chain([&value]).any(|&arg| kernel.width(arg) > u64::BITS) {
                self.inputs.insert(value);
            } else if operands_done {
                self.steps.insert(value);
            } else if !self.steps.contains(&value) {
                stack.push((value, true));
                stack.extend(op.args.iter().map(|&arg| (arg, false)));
            }
        }
    }

    /// The values at each point. One that breaks a promise of the source is left out.
    fn points(&self, bytes: u64, most: u64) -> impl Iterator<Item = HashMap<Value, u64>> {
        let (analysis, kernel) = (self.analysis, self.analysis.kernel);
        // Each input's least number, the distance between numbers, and how many there are to try.
        let domain = |&input: &Value| {
            let range = analysis.range(input, analysis.atom_sign(input));
            let step = 1i128 << analysis.low_zeros(input).min(32);
            let first = range.min.max(-2).min(range.max).div_euclid(step)
                + i128::from(range.min.rem_euclid(step) > 0);
            (first * step, step, (range.max / step).saturating_sub(first).clamp(0, bytes.into()) as u64 + 1)
        };
        let domains: Vec<_> = self.inputs.iter().map(domain).collect();
        let all = domains.iter().fold(1u64, |all, domain| all.saturating_mul(domain.2));
        (0..all.min(most)).map(move |point: u64| {
            let mut values = HashMap::new();
            let mut rest = point;
            for (index, (&input, &(first, step, count))) in (1u64..).zip(self.inputs.iter().zip(&domains)) {
                let scrambled = (point + 1).wrapping_mul(index * 2 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                // Small numbers are the likelier to stay in bounds.
                let pick = if all <= most { rest } else { scrambled >> (44 + (scrambled >> 20) % 20) };
                let number = first + step * i128::from(pick % count);
                values.insert(input, number as u64 & word::mask(kernel.width(input).min(u64::BITS)));
                rest /= count;
            }
            for &value in &self.steps {
                let op = &kernel.ops[value];
                let args = op.args.iter().map(|arg| Some((*values.get(arg)?, kernel.width(*arg))));
                let Some(args) = args.collect::<Option<Vec<_>>>() else { continue };
                let result = word::eval(&op.kind, &args, op.width);
                if keeps_promises(op, &args, result) {
                    values.insert(value, result);
                }
            }
            values
        })
    }
}

fn keeps_promises(op: &Op, args: &[(u64, u32)], result: u64) -> bool {
    let number = |(bits, width): (u64, u32), sign| match sign {
        Sign::Signed => i128::from(word::signed(bits, width)),
        Sign::Unsigned => i128::from(bits),
    };
    let promises = [(op.no_wrap.signed, Sign::Signed), (op.no_wrap.unsigned, Sign::Unsigned)];
    promises.into_iter().filter(|&(promised, _)| promised).all(|(_, sign)| {
        let (a, b) = (number(args[0], sign), number(args[1], sign));
        let exact = match op.kind {
            OpKind::Binary(Binary::Add) => a.checked_add(b),
            OpKind::Binary(Binary::Sub) => a.checked_sub(b),
            OpKind::Binary(Binary::ShiftLeft) => a.checked_mul(1 << args[1].0.min(64)),
            _ => a.checked_mul(b),
        };
        exact == Some(number((result, op.width), sign))
    })
}
