//! How many low bits of each value are built, and at what width each operation reads its operands.

use smallvec::{SmallVec, smallvec};
use weir_analysis::Analysis;
use weir_ir::{
    Binary, Compare, Exit, Float, Kernel, LoopId, OpKind, Place, SecondaryMap, Sign, Stmt, Unary, Value, ones,
};

use super::fit::{Fit, Fits};
use crate::build::bits_for;
use crate::dead::carriers;

/// An operation in its narrow form. Each operand is cut, or extended with its sign, to its bits.
pub(super) struct Shape {
    pub kind: OpKind,
    pub operands: SmallVec<[Fit; 3]>,
    pub width: u32,
}

pub(super) struct Demand<'a> {
    analysis: &'a Analysis<'a>,
    pub fits: Fits<'a>,
    needs: SecondaryMap<Value, u32>,
    global_address_bits: u32,
}

impl<'a> Demand<'a> {
    pub fn new(analysis: &'a Analysis<'a>, global_address_bits: u32) -> Self {
        let kernel = analysis.kernel;
        let mut demand =
            Self { analysis, fits: Fits::new(analysis), needs: SecondaryMap::new(), global_address_bits };
        let mut pending = Vec::new();
        kernel.walk(|stmt, _| match stmt {
            Stmt::Op(value) if !kernel.ops[value].kind.is_pure() => pending.push((value, u32::MAX)),
            Stmt::Op(_) => {}
            Stmt::Loop(id) => {
                let it = &kernel.loops[id];
                pending.push((it.guard, 1));
                pending.push(match it.exit {
                    Exit::Count(count) => (count, demand.counter_bits(id)),
                    Exit::While(again) => (again, 1),
                });
            }
        });
        let carriers = carriers(kernel);
        // The latest value first, so that most have heard from all of their users.
        let mut pending = std::collections::BinaryHeap::from(pending);
        while let Some((value, bits)) = pending.pop() {
            let bits =
                if kernel.ops[value].kind.is_pure() { bits.min(demand.fits.get(value).bits) } else { bits };
            if bits <= demand.needs[value] {
                continue;
            }
            demand.needs[value] = bits;
            if let Some((id, index)) = carriers[value] {
                let c = kernel.loops[id].carried[index];
                pending.extend([(c.current, bits), (c.result, bits)]);
                pending.extend([c.init, c.next].map(|source| (source, demand.bits(value))));
            } else {
                let operands = demand.shape(value).operands;
                pending
                    .extend(kernel.ops[value].args.iter().zip(operands).map(|(&arg, fit)| (arg, fit.bits)));
            }
        }
        demand
    }

    /// The bits to build. Those above are copies of the sign, zeros, or of no use.
    pub fn bits(&self, value: Value) -> u32 {
        self.needs[value].min(self.fits.get(value).bits).max(1)
    }

    pub fn counter_bits(&self, id: LoopId) -> u32 {
        let it = &self.analysis.kernel.loops[id];
        let width = self.analysis.kernel.width(it.counter);
        match it.exit {
            Exit::Count(count) => {
                let by_trips = self.analysis.trips(id).at_most.map_or(width, bits_for);
                by_trips.min(self.fits.read_as(count, Sign::Unsigned).bits)
            }
            Exit::While(_) => self.bits(it.counter),
        }
    }

    pub fn shape(&self, value: Value) -> Shape {
        let kernel: &Kernel = self.analysis.kernel;
        let op = &kernel.ops[value];
        let (bits, mut kind) = (self.bits(value), op.kind.clone());
        let low = |bits| Fit { bits, sign: Sign::Unsigned };
        let read = |index: usize, sign| self.fits.read_as(op.args[index], sign);
        let mut operands: SmallVec<[Fit; 3]> = op.args.iter().map(|&arg| low(kernel.width(arg))).collect();
        let mut width = bits;
        match &mut kind {
            OpKind::Unary(Unary::Not)
            | OpKind::Binary(Binary::Add | Binary::Sub | Binary::And | Binary::Or | Binary::Xor) => {
                operands.fill(low(bits));
            }
            OpKind::Select => operands[1..].fill(low(bits)),
            OpKind::Binary(Binary::ShiftLeft) => operands = smallvec![low(bits), read(1, Sign::Unsigned)],
            OpKind::Binary(Binary::ShiftRight(sign)) => {
                let reach = kernel
                    .small_constant(op.args[1])
                    .map_or(u32::MAX, |by| by.min(op.width.into()) as u32 + bits);
                let source = read(0, *sign);
                (*sign, width) = (source.sign, source.bits.min(reach).max(bits));
                operands = smallvec![Fit { bits: width, ..source }, read(1, Sign::Unsigned)];
            }
            OpKind::Binary(divide @ (Binary::Divide(_) | Binary::Remainder(_))) => {
                let (Binary::Divide(sign) | Binary::Remainder(sign)) = *divide else { unreachable!() };
                let both = read(0, sign).union(read(1, sign));
                // The least number over -1 needs one more bit.
                width = (both.bits + u32::from(both.sign == Sign::Signed)).min(op.width);
                let is_quotient = *divide == Binary::Divide(sign);
                if is_quotient && both.sign == Sign::Signed && self.analysis.range(op.args[1], sign).min <= 0
                {
                    width = op.width;
                }
                *divide = if is_quotient { Binary::Divide(both.sign) } else { Binary::Remainder(both.sign) };
                operands.fill(Fit { bits: width, ..both });
            }
            OpKind::Multiply(sign) => {
                let factor = |index: usize| match kernel.width(op.args[index]) >= bits {
                    true => self.fits.get(op.args[index]),
                    false => read(index, *sign),
                };
                let factors = [factor(0), factor(1)];
                let has_sign = factors.iter().any(|fit| fit.sign == Sign::Signed && fit.bits < bits);
                *sign = if has_sign { Sign::Signed } else { Sign::Unsigned };
                operands =
                    factors.iter().map(|fit| Fit { bits: fit.bits_as(*sign).min(bits), ..*fit }).collect();
            }
            OpKind::Compare(compare) => {
                let both = match compare {
                    Compare::Less(sign) | Compare::LessOrEqual(sign) => {
                        let both = read(0, *sign).union(read(1, *sign));
                        *sign = both.sign;
                        both
                    }
                    _ => self.fits.get(op.args[0]).union(self.fits.get(op.args[1])),
                };
                operands.fill(low(both.bits.min(kernel.width(op.args[0]))));
            }
            OpKind::Extend(sign) => {
                operands[0] = Fit { bits, sign: *sign };
                kind = OpKind::Extract { low: 0 };
            }
            OpKind::Extract { low: start } => operands[0] = low(*start + bits),
            OpKind::Concat => {
                let mut left = bits;
                operands.retain(|part| {
                    part.bits = part.bits.min(left);
                    left -= part.bits;
                    part.bits > 0
                });
            }
            OpKind::Table(entries) => {
                entries.iter_mut().for_each(|entry| *entry &= ones(bits));
                operands[0] = read(0, Sign::Unsigned);
            }
            OpKind::Float(Float::FromInteger(sign)) => {
                operands[0] = read(0, *sign);
                (*sign, width) = (operands[0].sign, op.width);
            }
            OpKind::Load(access) | OpKind::Store(access) => {
                let most = match access.place {
                    Place::OnChip(memory) => bits_for(kernel.memories[memory].bytes.saturating_sub(1)),
                    Place::Global(_) => self.global_address_bits,
                };
                (operands[1].bits, width) = (operands[1].bits.min(most), op.width);
            }
            _ => width = op.width,
        }
        Shape { kind, operands, width }
    }
}
