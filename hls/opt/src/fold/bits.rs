//! Slices, concatenations, extensions, shifts and masks.

use weir_ir::{Binary, OpKind, Sign, Unary, Value, ones};

use super::Folder;

/// Wider values are vectors and structs, in which there is no arithmetic to hide.
const WIDEST_NUMBER: u32 = 64;

impl Folder {
    pub fn extract(&mut self, a: Value, low: u32, width: u32) -> Value {
        self.op(OpKind::Extract { low }, &[a], width)
    }

    pub(super) fn above(&mut self, a: Value, low: u32) -> Value {
        self.extract(a, low, self.width(a) - low)
    }

    pub(super) fn concat(&mut self, parts: &[Value]) -> Value {
        self.op(OpKind::Concat, parts, parts.iter().map(|&part| self.width(part)).sum())
    }

    pub(super) fn resize(&mut self, a: Value, sign: Sign, width: u32) -> Value {
        if width > self.width(a) {
            self.op(OpKind::Extend(sign), &[a], width)
        } else {
            self.extract(a, 0, width)
        }
    }

    fn is_wired(&self, value: Value) -> bool {
        self.wiring || self.width(value) > WIDEST_NUMBER
    }

    /// How many low bits are wired to 0, if some but not all are.
    pub(super) fn wired_zeros(&self, value: Value) -> Option<u32> {
        let op = &self.kernel.ops[value];
        let zeros = match op.kind {
            _ if !self.wiring => return None,
            OpKind::Concat | OpKind::Extend(_) if self.is_zero(op.args[0]) => self.width(op.args[0]),
            OpKind::Concat | OpKind::Extend(_) => self.wired_zeros(op.args[0])?,
            _ => self.bits(value)?.trailing_zeros()? as u32,
        };
        (zeros > 0).then_some(zeros)
    }

    /// What a value extends, and how.
    pub(super) fn extended(&self, value: Value) -> Option<(Sign, Value)> {
        let op = &self.kernel.ops[value];
        if let OpKind::Extend(sign) = op.kind { Some((sign, op.args[0])) } else { None }
    }

    pub(super) fn extension(&mut self, sign: Sign, a: Value, width: u32) -> Option<Value> {
        let (inner, source) = self.extended(a)?;
        (inner == sign || inner == Sign::Unsigned).then(|| self.resize(source, inner, width))
    }

    /// The value that this is a slice of, and where in it the slice starts.
    fn source(&self, value: Value) -> (Value, u32) {
        let op = &self.kernel.ops[value];
        if let OpKind::Extract { low } = op.kind { (op.args[0], low) } else { (value, 0) }
    }

    fn amount(&self, by: Value) -> Option<u32> {
        self.bits(by).map(|bits| bits.try_into().unwrap_or(u32::MAX))
    }

    pub(super) fn slice(&mut self, a: Value, low: u32, width: u32) -> Option<Value> {
        let op = &self.kernel.ops[a];
        if width == op.width {
            return Some(a);
        }
        let (first, end) = (*op.args.first()?, low + width);
        match op.kind {
            OpKind::Extract { low: inner } => Some(self.extract(first, inner + low, width)),
            OpKind::Extend(sign) => {
                let top = self.width(first) - 1;
                if low > top && sign == Sign::Unsigned {
                    return Some(self.constant(0u8, width));
                }
                let start = low.min(top);
                let kept = self.extract(first, start, width.min(top + 1 - start));
                Some(self.resize(kept, sign, width))
            }
            OpKind::Concat => {
                let (mut start, mut pieces) = (0, Vec::new());
                for part in op.args.clone() {
                    let (from, to) = (low.max(start), end.min(start + self.width(part)));
                    if from < to {
                        pieces.push(self.extract(part, from - start, to - from));
                    }
                    start += self.width(part);
                }
                Some(self.concat(&pieces))
            }
            OpKind::Binary(Binary::ShiftRight(_)) => {
                let by = self.amount(op.args[1]).filter(|&by| by <= op.width - end)?;
                Some(self.extract(first, low + by, width))
            }
            OpKind::Binary(Binary::ShiftLeft) => match self.amount(op.args[1])? {
                by if by <= low => Some(self.extract(first, low - by, width)),
                by => (by >= end).then(|| self.constant(0u8, width)),
            },
            // C does the arithmetic of small types in `int`.
            OpKind::Binary(kind @ (Binary::Add | Binary::Sub)) if low == 0 => {
                let is_small = |&arg: &Value| {
                    self.bits(arg).is_some()
                        || self.extended(arg).is_some_and(|(_, source)| self.width(source) == width)
                };
                let args = [first, op.args[1]];
                let [a, b] =
                    args.iter().all(is_small).then_some(args)?.map(|arg| self.extract(arg, 0, width));
                Some(self.binary(kind, a, b))
            }
            _ => None,
        }
    }

    pub(super) fn joined(&mut self, parts: &[Value], width: u32) -> Option<Value> {
        let mut merged = Vec::with_capacity(parts.len());
        for &part in parts {
            self.push_part(&mut merged, part);
        }
        match merged.as_slice() {
            &[only] => Some(only),
            [low @ .., top] if self.is_zero(*top) => {
                let low = self.concat(low);
                Some(self.resize(low, Sign::Unsigned, width))
            }
            _ => (merged != parts)
                .then(|| self.intern(OpKind::Concat, merged.into(), width, Default::default())),
        }
    }

    fn push_part(&mut self, parts: &mut Vec<Value>, part: Value) {
        let op = &self.kernel.ops[part];
        let width = op.width;
        match op.kind {
            OpKind::Concat => op.args.clone().into_iter().for_each(|inner| self.push_part(parts, inner)),
            OpKind::Extend(Sign::Unsigned) => {
                let inner = op.args[0];
                let zeros = self.constant(0u8, width - self.width(inner));
                [inner, zeros].into_iter().for_each(|piece| self.push_part(parts, piece));
            }
            _ => match parts.last().and_then(|&last| self.fused(last, part)) {
                Some(both) => drop(parts.splice(parts.len() - 1.., [both])),
                None => parts.push(part),
            },
        }
    }

    fn fused(&mut self, low: Value, high: Value) -> Option<Value> {
        let width = self.width(low) + self.width(high);
        if let Some((a, b)) = self.bits(low).zip(self.bits(high)) {
            return Some(self.constant(a | (b << self.width(low)), width));
        }
        let (source, start) = self.source(low);
        (self.source(high) == (source, start + self.width(low))).then(|| self.extract(source, start, width))
    }

    pub(super) fn shifted_left(&mut self, a: Value, by: u32) -> Value {
        let parts = [self.constant(0u8, by), self.extract(a, 0, self.width(a) - by)];
        self.concat(&parts)
    }

    pub(super) fn shift(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let width = self.width(a);
        if self.is_zero(a) || self.is_zero(b) {
            return Some(a);
        }
        if let Some((Sign::Unsigned, narrow)) = self.extended(b) {
            return Some(self.binary(op, a, narrow));
        }
        let by = self.amount(b)?;
        match op {
            _ if by >= width && op != Binary::ShiftRight(Sign::Signed) => Some(self.constant(0u8, width)),
            Binary::ShiftRight(sign) if self.is_wired(a) => {
                let kept = self.above(a, by.min(width - 1));
                Some(self.resize(kept, sign, width))
            }
            _ => self.is_wired(a).then(|| self.shifted_left(a, by)),
        }
    }

    pub(super) fn negated(&mut self, a: Value) -> Option<Value> {
        self.args_of(a, OpKind::Unary(Unary::Not)).map(|[inner]| inner)
    }

    pub(super) fn bitwise(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        match (op, self.is_zero(b), self.is_ones(b)) {
            (Binary::And, true, _) | (Binary::Or, _, true) => return Some(b),
            (Binary::Xor, _, true) => return Some(self.not(a)),
            (_, true, _) | (_, _, true) => return Some(a),
            _ if a == b => {
                return Some(if op == Binary::Xor { self.constant(0u8, self.width(a)) } else { a });
            }
            _ if self.width(a) == 1 => return self.by_truth_table(&OpKind::Binary(op), &[a, b]),
            _ => {}
        }
        if let Some([x, first]) = self.args_of(a, OpKind::Binary(op))
            && self.bits(first).and(self.bits(b)).is_some()
        {
            let total = self.binary(op, first, b);
            return Some(self.binary(op, x, total));
        }
        if let (Binary::And, Some((Sign::Unsigned, inner))) = (op, self.extended(a))
            && self.bits(b).is_some_and(|mask| mask & ones(self.width(inner)) == ones(self.width(inner)))
        {
            return Some(a);
        }
        self.is_wired(a).then(|| self.piecewise(op, a, b)).flatten()
    }

    /// Cuts a bitwise operation where an operand turns constant, since those pieces need no gate.
    fn piecewise(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let width = self.width(a);
        let mut cuts = vec![0, width];
        [a, b].into_iter().for_each(|operand| self.constant_edges(operand, op != Binary::Xor, &mut cuts));
        cuts.sort_unstable();
        cuts.dedup();
        if cuts.len() == 2 {
            return None;
        }
        let piece = |ends: &[u32]| {
            let [a, b] = [a, b].map(|operand| self.extract(operand, ends[0], ends[1] - ends[0]));
            self.binary(op, a, b)
        };
        let pieces: Vec<_> = cuts.windows(2).map(piece).collect();
        Some(self.concat(&pieces))
    }

    fn constant_edges(&self, value: Value, within_constants: bool, cuts: &mut Vec<u32>) {
        let op = &self.kernel.ops[value];
        match &op.kind {
            OpKind::Const(bits) if within_constants => {
                cuts.extend((1..op.width).filter(|&at| bits.bit(at.into()) != bits.bit((at - 1).into())));
            }
            OpKind::Extend(Sign::Unsigned) => cuts.push(self.width(op.args[0])),
            OpKind::Concat => {
                let mut start = 0;
                for &part in &op.args {
                    let end = start + self.width(part);
                    cuts.extend(self.bits(part).map(|_| [start, end]).into_iter().flatten());
                    start = end;
                }
            }
            _ => {}
        }
    }
}
