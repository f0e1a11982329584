//! Pure operations. Those that only move or mask bits work word by word at any width.

use weir_ir::{Binary, Compare, Float, NoWrap, Op, OpKind, Sign, Unary, Value, word};

use super::Compiler;
use crate::code::{
    GLOBAL_ID, GROUP_ID, General, Instruction, LOCAL_ID, Operands, Slot, Words, push, word_widths,
};

impl Compiler<'_> {
    pub(super) fn pure(&mut self, value: Value) -> Vec<Slot> {
        let op = &self.kernel.ops[value];
        let args: Vec<Words> = op.args.iter().map(|&arg| self.values[arg].clone()).collect();
        let words = word_widths(op.width).enumerate();
        let fits_word = op.width <= 64 && args.iter().all(|arg| arg.width <= 64);
        match op.kind {
            OpKind::Const(ref bits) => {
                let slots = bits.iter_u64_digits().map(|word| self.constant(word)).collect();
                self.zero_extend(slots, op.width)
            }
            OpKind::Param(_) | OpKind::Launch(_) => {
                let words = self.new_words(op.width);
                self.code.inputs.push((op.kind.clone(), words.clone()));
                words.slots
            }
            OpKind::GroupId(dimension) => vec![GROUP_ID + Slot::from(dimension)],
            OpKind::LocalId(dimension) => vec![LOCAL_ID + Slot::from(dimension)],
            OpKind::GlobalId(dimension) => vec![GLOBAL_ID + Slot::from(dimension)],
            OpKind::Register => args[0].slots.clone(),
            OpKind::Extend(Sign::Unsigned) => self.zero_extend(args[0].slots.clone(), op.width),
            OpKind::Extract { low } => {
                words.map(|(index, width)| self.field(&args[0], low + 64 * index as u32, width)).collect()
            }
            OpKind::Concat => self.concat(&args),
            OpKind::Select => {
                let condition = args[0].slots[0];
                (args[1].slots.iter().zip(&args[2].slots))
                    .map(|(&if_true, &if_false)| {
                        self.compute(|to| Instruction::Select { to, condition, if_true, if_false })
                    })
                    .collect()
            }
            OpKind::Unary(Unary::Not) => words
                .map(|(index, width)| {
                    let (a, b) = (args[0].slots[index], self.constant(word::mask(width)));
                    self.compute(|to| Instruction::Xor(Operands { to, a, b, width }))
                })
                .collect(),
            OpKind::Binary(kind @ (Binary::And | Binary::Or | Binary::Xor)) => words
                .map(|(index, width)| {
                    let (a, b) = (args[0].slots[index], args[1].slots[index]);
                    self.compute(|to| binary(kind, Operands { to, a, b, width }))
                })
                .collect(),
            _ => {
                let result = self.new_words(op.width);
                let on_words = fits_word.then(|| self.on_words(op, &args, result.slots[0])).flatten();
                let check_wrap = self.code.audit && fits_word && op.no_wrap != NoWrap::default();
                let index = self.code.general.len() as u32;
                if on_words.is_none() || check_wrap {
                    push(&mut self.code.general, General { op: value, args, result: result.clone() });
                }
                self.emit(on_words.unwrap_or(Instruction::General(index)));
                self.code.instructions.extend(check_wrap.then_some(Instruction::CheckWrap(index)));
                result.slots
            }
        }
    }

    fn on_words(&mut self, op: &Op, args: &[Words], to: Slot) -> Option<Instruction> {
        let [a, b, c] = [0, 1, 2].map(|index| args.get(index).map_or(self.zero, |arg| arg.slots[0]));
        let (from, width) = (args[0].width, op.width);
        let operands = Operands { to, a, b, width };
        let compared = Operands { width: from, ..operands };
        Some(match op.kind {
            OpKind::Unary(kind) => Instruction::Unary(kind, operands),
            OpKind::Binary(kind) => binary(kind, operands),
            OpKind::Multiply(sign) => {
                let [a, b] = [&args[0], &args[1]].map(|arg| match (arg.slots[0], arg.width) {
                    (a, from) if sign == Sign::Signed && from < width => {
                        self.compute(|to| Instruction::SignExtend { to, a, from, width })
                    }
                    (a, _) => a,
                });
                Instruction::Multiply(Operands { a, b, ..operands })
            }
            OpKind::Compare(Compare::Equal) => Instruction::Equal(compared),
            OpKind::Compare(Compare::Less(Sign::Signed)) => Instruction::LessSigned(compared),
            OpKind::Compare(Compare::Less(Sign::Unsigned)) => Instruction::LessUnsigned(compared),
            OpKind::Compare(kind) => Instruction::Compare(kind, compared),
            OpKind::Extend(Sign::Signed) => Instruction::SignExtend { to, a, from, width },
            OpKind::Float(Float::Add) if width == 32 => Instruction::AddSingles(operands),
            OpKind::Float(Float::Multiply) if width == 32 => Instruction::MultiplySingles(operands),
            OpKind::Float(op) => {
                Instruction::Float { op, to, args: [a, b, c], from: from as u8, width: width as u8 }
            }
            _ => return None,
        })
    }

    pub(super) fn zero_extend(&self, mut slots: Vec<Slot>, width: u32) -> Vec<Slot> {
        slots.resize(width.div_ceil(64) as usize, self.zero);
        slots
    }

    /// At most a word of a value's bits, from `low` upwards.
    pub(super) fn field(&mut self, of: &Words, low: u32, width: u32) -> Slot {
        let (a, shift) = (of.slots[low as usize / 64], low % 64);
        let left_in_word = (of.width - low).min(64 - shift);
        if width > left_in_word {
            let (a, b) =
                (self.field(of, low, left_in_word), self.field(of, low + left_in_word, width - left_in_word));
            self.compute(|to| Instruction::Join(Operands { to, a, b, width: left_in_word }))
        } else if shift == 0 && width == left_in_word {
            a
        } else {
            self.compute(|to| Instruction::Field { to, a, low: shift, width })
        }
    }

    pub(super) fn concat(&mut self, parts: &[Words]) -> Vec<Slot> {
        let (mut slots, mut filled) = (Vec::new(), 0);
        for part in parts {
            let mut low = 0;
            while low < part.width {
                let width = (part.width - low).min(64 - filled);
                let b = self.field(part, low, width);
                match slots.last_mut() {
                    Some(a) if filled > 0 => {
                        *a = self.compute(|to| Instruction::Join(Operands { to, a: *a, b, width: filled }));
                    }
                    _ => slots.push(b),
                }
                (low, filled) = (low + width, (filled + width) % 64);
            }
        }
        slots
    }
}

fn binary(kind: Binary, operands: Operands) -> Instruction {
    match kind {
        Binary::Add => Instruction::Add(operands),
        Binary::Sub => Instruction::Sub(operands),
        Binary::And => Instruction::And(operands),
        Binary::Or => Instruction::Or(operands),
        Binary::Xor => Instruction::Xor(operands),
        Binary::ShiftLeft => Instruction::ShiftLeft(operands),
        _ => Instruction::Binary(kind, operands),
    }
}
