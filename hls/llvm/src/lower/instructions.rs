//! Lowers one instruction.

use weir_ir::{Binary, Compare, Float, NoWrap, OpKind, Sign, Value};

use super::Lowering;
use crate::Result;
use crate::ll::{IntPredicate, Opcode, Type, Val};

impl Lowering<'_> {
    pub(super) fn locate(&mut self, instruction: Val) {
        self.emit.span = self.sources.span_of(instruction).unwrap_or(self.emit.span);
    }

    pub(super) fn instruction(&mut self, instruction: Val) -> Result<()> {
        if instruction.callee_name().starts_with("llvm.dbg.") {
            return Ok(());
        }
        self.locate(instruction);
        self.check_type(instruction.ty())?;
        let leaves = self.compute(instruction)?;
        self.bind(instruction, leaves);
        Ok(())
    }

    /// An instruction or a constant expression.
    pub(super) fn compute(&mut self, at: Val) -> Result<Vec<Value>> {
        use Opcode::*;
        let opcode = at.opcode().expect("the value is computed");
        match opcode {
            LLVMRet if !at.operands().is_empty() => {
                let message = "a kernel's result is dropped; store it through a pointer argument to keep it";
                self.sources.warn(self.emit.span, message);
                Ok(Vec::new())
            }
            LLVMRet | LLVMBr | LLVMSwitch | LLVMUnreachable => Ok(Vec::new()),
            LLVMAlloca => Ok(self.address_of(at).to_vec()),
            LLVMGetElementPtr if at.ty().is_pointer() => self.element_address(at),
            LLVMLoad => self.load(at),
            LLVMStore => self.store(at),
            LLVMAtomicRMW | LLVMAtomicCmpXchg => self.atomic(at),
            LLVMFence => Ok(vec![self.effect(OpKind::Fence, &[], 0)]),
            LLVMCall => self.call(at),
            LLVMFreeze | LLVMAddrSpaceCast => self.leaves(at.operand(0)),
            LLVMBitCast if at.ty().is_pointer() => self.leaves(at.operand(0)),
            LLVMBitCast => {
                let bits = self.packed(at.operand(0))?;
                Ok(self.unpacked(bits, at))
            }
            LLVMPtrToInt | LLVMIntToPtr => {
                let width = self.layout.bits(at.ty().lanes().0);
                let lanes = self.stored_leaves(at.operand(0))?;
                let lanes =
                    lanes.into_iter().map(|lane| self.emit.resize(lane, Sign::Unsigned, width)).collect();
                Ok(self.loaded_leaves(lanes, at))
            }
            LLVMICmp if at.operand(0).ty().is_pointer() => self.compare_pointers(at),
            LLVMSelect => {
                let conditions = self.leaves(at.operand(0))?;
                let pairs = self.leaves(at.operand(1))?.into_iter().zip(self.leaves(at.operand(2))?);
                Ok(pairs
                    .zip(conditions.into_iter().cycle())
                    .map(|((a, b), c)| self.emit.select(c, a, b))
                    .collect())
            }
            LLVMExtractElement | LLVMInsertElement | LLVMShuffleVector => self.move_lanes(at, opcode),
            LLVMExtractValue | LLVMInsertValue => {
                let mut leaves = self.leaves(at.operand(0))?;
                let range = self.member_leaves(at.operand(0).ty(), &at.member_path());
                if opcode == LLVMExtractValue {
                    return Ok(self.loaded_leaves(leaves[range].to_vec(), at));
                }
                leaves[range].copy_from_slice(&self.stored_leaves(at.operand(1))?);
                Ok(leaves)
            }
            LLVMIndirectBr | LLVMCallBr => Err(self.refuse("a computed goto cannot become hardware")),
            _ => self.by_lane(&at.operands(), |this, lane| this.arithmetic(at, opcode, lane))?.ok_or_else(
                || self.refuse(format!("weir has no hardware for the instruction `{}`", at.text().trim())),
            ),
        }
    }

    /// Applies a scalar operation to each lane. An operand that is no vector serves every lane.
    pub(super) fn by_lane(
        &mut self,
        operands: &[Val],
        mut apply: impl FnMut(&mut Self, &[Value]) -> Option<Value>,
    ) -> Result<Option<Vec<Value>>> {
        let leaves = operands.iter().map(|&operand| self.leaves(operand)).collect::<Result<Vec<_>>>()?;
        let results = (0..leaves.first().map_or(1, Vec::len)).map(|lane| {
            let lane: Vec<_> =
                leaves.iter().filter_map(|all| all.get(lane).or(all.first()).copied()).collect();
            apply(self, &lane)
        });
        Ok(results.collect())
    }

    fn arithmetic(&mut self, at: Val, opcode: Opcode, lane: &[Value]) -> Option<Value> {
        use Opcode::*;
        use Sign::{Signed, Unsigned};
        let kind = match opcode {
            LLVMTrunc | LLVMZExt | LLVMSExt => {
                let sign = if opcode == LLVMSExt { Signed } else { Unsigned };
                return Some(self.emit.resize(lane[0], sign, self.layout.bits(at.ty().lanes().0)));
            }
            LLVMICmp => return Some(self.compare_integers(at.int_predicate(), lane[0], lane[1], None)),
            LLVMFCmp => return Some(self.emit.compare_floats(at.float_predicate(), lane[0], lane[1])),
            LLVMFNeg => return Some(self.emit.negate_float(lane[0])),
            LLVMFSub => {
                let negated = self.emit.negate_float(lane[1]);
                return Some(self.emit.float(Float::Add, &[lane[0], negated]));
            }
            LLVMXor if self.emit.width(lane[0]) == 1 && self.emit.known(lane[1]) == Some(1) => {
                return Some(self.emit.not(lane[0]));
            }
            LLVMOr if at.is_disjoint() => {
                let promise = NoWrap { signed: true, unsigned: true };
                return Some(self.emit.promising(
                    OpKind::Binary(Binary::Add),
                    lane,
                    self.emit.width(lane[0]),
                    promise,
                ));
            }
            LLVMAdd => OpKind::Binary(Binary::Add),
            LLVMSub => OpKind::Binary(Binary::Sub),
            LLVMMul => OpKind::Multiply(Unsigned),
            LLVMUDiv => OpKind::Binary(Binary::Divide(Unsigned)),
            LLVMSDiv => OpKind::Binary(Binary::Divide(Signed)),
            LLVMURem => OpKind::Binary(Binary::Remainder(Unsigned)),
            LLVMSRem => OpKind::Binary(Binary::Remainder(Signed)),
            LLVMShl => OpKind::Binary(Binary::ShiftLeft),
            LLVMLShr => OpKind::Binary(Binary::ShiftRight(Unsigned)),
            LLVMAShr => OpKind::Binary(Binary::ShiftRight(Signed)),
            LLVMAnd => OpKind::Binary(Binary::And),
            LLVMOr => OpKind::Binary(Binary::Or),
            LLVMXor => OpKind::Binary(Binary::Xor),
            LLVMFAdd => OpKind::Float(Float::Add),
            LLVMFMul => OpKind::Float(Float::Multiply),
            LLVMFDiv => OpKind::Float(Float::Divide),
            LLVMFPTrunc | LLVMFPExt => OpKind::Float(Float::Resize),
            LLVMFPToUI => OpKind::Float(Float::ToInteger(Unsigned)),
            LLVMFPToSI => OpKind::Float(Float::ToInteger(Signed)),
            LLVMUIToFP => OpKind::Float(Float::FromInteger(Unsigned)),
            LLVMSIToFP => OpKind::Float(Float::FromInteger(Signed)),
            _ => return None,
        };
        let may_promise = matches!(opcode, LLVMAdd | LLVMSub | LLVMMul | LLVMShl);
        let (signed, unsigned) = if may_promise { at.wrap_flags() } else { (false, false) };
        Some(self.emit.promising(
            kind,
            lane,
            self.layout.bits(at.ty().lanes().0),
            NoWrap { signed, unsigned },
        ))
    }

    /// A `sign` overrides the predicate's own.
    pub(super) fn compare_integers(
        &mut self,
        predicate: IntPredicate,
        a: Value,
        b: Value,
        sign: Option<Sign>,
    ) -> Value {
        use IntPredicate::*;
        let is_signed = matches!(predicate, LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE);
        let sign = sign.unwrap_or(if is_signed { Sign::Signed } else { Sign::Unsigned });
        match predicate {
            LLVMIntEQ => self.emit.compare(Compare::Equal, a, b),
            LLVMIntNE => self.emit.compare(Compare::NotEqual, a, b),
            LLVMIntULT | LLVMIntSLT => self.emit.compare(Compare::Less(sign), a, b),
            LLVMIntULE | LLVMIntSLE => self.emit.compare(Compare::LessOrEqual(sign), a, b),
            LLVMIntUGT | LLVMIntSGT => self.emit.compare(Compare::Less(sign), b, a),
            LLVMIntUGE | LLVMIntSGE => self.emit.compare(Compare::LessOrEqual(sign), b, a),
        }
    }

    fn move_lanes(&mut self, at: Val, opcode: Opcode) -> Result<Vec<Value>> {
        let mut lanes = self.leaves(at.operand(0))?;
        if opcode == Opcode::LLVMShuffleVector {
            lanes.extend(self.leaves(at.operand(1))?);
            let unused = self.emit.constant(0u8, self.emit.width(lanes[0]));
            return Ok(at
                .shuffle_mask()
                .into_iter()
                .map(|from| from.map_or(unused, |from| lanes[from]))
                .collect());
        }
        if opcode == Opcode::LLVMExtractElement {
            let index = self.scalar(at.operand(1))?;
            let chosen = self.emit.choose(index, &lanes);
            return Ok(self.loaded_leaves(vec![chosen], at));
        }
        let (new, index) = (self.stored_leaves(at.operand(1))?[0], self.scalar(at.operand(2))?);
        for (position, lane) in lanes.iter_mut().enumerate() {
            let here = self.emit.compare_with(Compare::Equal, index, position);
            *lane = self.emit.select(here, new, *lane);
        }
        Ok(lanes)
    }

    /// Which of an aggregate's leaves belong to one of its members.
    fn member_leaves(&self, mut ty: Type, path: &[u32]) -> std::ops::Range<usize> {
        let mut first = 0;
        for &index in path {
            let members = self.layout.members(ty);
            first +=
                members[..index as usize].iter().map(|&(ty, _)| self.layout.leaves(ty).len()).sum::<usize>();
            ty = members[index as usize].0;
        }
        first..first + self.layout.leaves(ty).len()
    }

    /// The value's bits as they lie in memory, with zeros for padding.
    pub(super) fn packed(&mut self, value: Val) -> Result<Value> {
        let (mut parts, mut end) = (Vec::new(), 0);
        for (leaf, part) in self.layout.leaves(value.ty()).into_iter().zip(self.stored_leaves(value)?) {
            if leaf.low > end {
                parts.push(self.emit.constant(0u8, leaf.low - end));
            }
            parts.push(part);
            end = leaf.low + leaf.width;
        }
        if parts.is_empty() {
            Err(self.refuse("this value has no bytes"))
        } else {
            Ok(self.emit.concat(&parts))
        }
    }

    /// The leaves of `value`, from its bits as they lie in memory.
    pub(super) fn unpacked(&mut self, bits: Value, value: Val) -> Vec<Value> {
        let leaves = self.layout.leaves(value.ty());
        let leaves = leaves.into_iter().map(|leaf| self.emit.extract(bits, leaf.low, leaf.width)).collect();
        self.loaded_leaves(leaves, value)
    }
}
