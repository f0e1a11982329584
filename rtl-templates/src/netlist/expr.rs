//! Verilog expressions of known width. Constants fold where control logic makes them common.

use num_bigint::BigUint;
use weir_ir::{Binary, Compare, Sign, ones};

use super::Net;

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub(super) form: Form,
    pub width: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Form {
    Constant(BigUint),
    Bits {
        net: Net,
        low: u32,
    },
    Not(Box<Expr>),
    Infix {
        operator: &'static str,
        sign: Sign,
        operands: Vec<Expr>,
    },
    ShiftSigned(Box<[Expr; 2]>),
    Select(Box<[Expr; 3]>),
    /// Least significant first.
    Concat(Vec<Expr>),
    Repeat(Box<Expr>),
}

impl From<Net> for Expr {
    fn from(net: Net) -> Self {
        Self { form: Form::Bits { net, low: 0 }, width: net.width }
    }
}

impl From<bool> for Expr {
    fn from(level: bool) -> Self {
        Self::constant(u8::from(level), 1)
    }
}

impl std::ops::Not for Expr {
    type Output = Self;

    fn not(self) -> Self {
        match self.form {
            Form::Constant(bits) => Self::constant(bits ^ ones(self.width), self.width),
            Form::Not(inner) => *inner,
            _ => Self { width: self.width, form: Form::Not(Box::new(self)) },
        }
    }
}

impl Expr {
    pub fn constant(bits: impl Into<BigUint>, width: u32) -> Self {
        Self { form: Form::Constant(bits.into() & ones(width)), width }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.form, Form::Constant(_))
    }

    /// Whether it is wires alone, so that naming it gains nothing.
    pub fn is_atom(&self) -> bool {
        matches!(self.form, Form::Constant(_) | Form::Bits { .. })
    }

    /// Some bits of an atom.
    pub fn slice(&self, from: u32, width: u32) -> Self {
        match &self.form {
            Form::Constant(bits) => Self::constant(bits >> from, width),
            &Form::Bits { net, low } => Self { form: Form::Bits { net, low: low + from }, width },
            _ => panic!("only a net or a constant can be sliced"),
        }
    }

    /// Extends or truncates an atom.
    pub fn resize(&self, sign: Sign, width: u32) -> Self {
        let fill = match (width.saturating_sub(self.width), sign) {
            (0, _) => return self.slice(0, width),
            (more, Sign::Unsigned) => Self::constant(0u8, more),
            (more, Sign::Signed) => {
                Self { form: Form::Repeat(Box::new(self.slice(self.width - 1, 1))), width: more }
            }
        };
        Self::concat([self.clone(), fill])
    }

    /// Least significant first.
    pub fn concat(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut parts: Vec<_> = parts.into_iter().filter(|part| part.width > 0).collect();
        match parts.len() {
            0 => Self::constant(0u8, 0),
            1 => parts.remove(0),
            _ => Self { width: parts.iter().map(|part| part.width).sum(), form: Form::Concat(parts) },
        }
    }

    pub fn all(bits: impl IntoIterator<Item = Self>) -> Self {
        Self::reduce("&&", true, bits)
    }

    pub fn any(bits: impl IntoIterator<Item = Self>) -> Self {
        Self::reduce("||", false, bits)
    }

    fn reduce(operator: &'static str, neutral: bool, bits: impl IntoIterator<Item = Self>) -> Self {
        let mut operands: Vec<_> = bits.into_iter().filter(|bit| *bit != neutral.into()).collect();
        match operands.len() {
            _ if operands.iter().any(Self::is_constant) => (!neutral).into(),
            0 => neutral.into(),
            1 => operands.remove(0),
            _ => Self { form: Form::Infix { operator, sign: Sign::Unsigned, operands }, width: 1 },
        }
    }

    pub fn select(condition: Self, if_true: Self, if_false: Self) -> Self {
        match condition.is_constant() {
            true if condition == true.into() => if_true,
            true => if_false,
            false => {
                Self { width: if_true.width, form: Form::Select(Box::new([condition, if_true, if_false])) }
            }
        }
    }

    /// The value whose condition holds, where no two do, as a balanced tree.
    pub fn one_of(mut choices: Vec<(Self, Self)>) -> Self {
        if choices.iter().all(|(_, value)| *value == choices[0].1) {
            return choices.swap_remove(0).1;
        }
        let upper = choices.split_off(choices.len() / 2);
        let is_lower = Self::any(choices.iter().map(|(condition, _)| condition.clone()));
        Self::select(is_lower, Self::one_of(choices), Self::one_of(upper))
    }

    /// Division is left to the pipelined operators.
    pub fn binary(op: Binary, a: Self, b: Self) -> Self {
        let (operator, width) = match op {
            Binary::Add => ("+", a.width),
            Binary::Sub => ("-", a.width),
            Binary::And => ("&", a.width),
            Binary::Or => ("|", a.width),
            Binary::Xor => ("^", a.width),
            Binary::ShiftLeft => ("<<", a.width),
            Binary::ShiftRight(Sign::Unsigned) => (">>", a.width),
            Binary::ShiftRight(Sign::Signed) => {
                return Self { width: a.width, form: Form::ShiftSigned(Box::new([a, b])) };
            }
            Binary::Divide(_) | Binary::Remainder(_) => panic!("a division is no plain expression"),
        };
        Self { form: Form::Infix { operator, sign: Sign::Unsigned, operands: vec![a, b] }, width }
    }

    pub fn compare(op: Compare, a: Self, b: Self) -> Self {
        let (operator, sign) = match op {
            Compare::Equal => ("==", Sign::Unsigned),
            Compare::NotEqual => ("!=", Sign::Unsigned),
            Compare::Less(sign) => ("<", sign),
            Compare::LessOrEqual(sign) => ("<=", sign),
        };
        Self { form: Form::Infix { operator, sign, operands: vec![a, b] }, width: 1 }
    }

    /// Writes it without outer parentheses. `name` is told each net, and whether all of it is read.
    pub(super) fn spell(&self, name: &mut impl FnMut(Net, bool) -> String) -> String {
        match &self.form {
            Form::Constant(bits) if self.width == 1 => format!("1'b{bits}"),
            Form::Constant(bits) => format!("{}'h{bits:x}", self.width),
            &Form::Bits { net, .. } if self.width == net.width => name(net, true),
            &Form::Bits { net, low } if self.width == 1 => format!("{}[{low}]", name(net, false)),
            &Form::Bits { net, low } => format!("{}[{}:{low}]", name(net, false), low + self.width - 1),
            Form::Not(inner) => format!("{}{}", if self.width == 1 { "!" } else { "~" }, inner.operand(name)),
            Form::Infix { operator, sign, operands } => {
                let spelt = operands.iter().map(|operand| match sign {
                    Sign::Signed => format!("$signed({})", operand.spell(name)),
                    Sign::Unsigned => operand.operand(name),
                });
                list(spelt, &format!(" {operator}"))
            }
            Form::ShiftSigned(operands) => {
                format!("$unsigned($signed({}) >>> {})", operands[0].spell(name), operands[1].operand(name))
            }
            Form::Select(operands) => {
                let [condition, if_true, if_false] = operands.each_ref().map(|operand| operand.operand(name));
                format!("{condition} ? {if_true} : {if_false}")
            }
            Form::Concat(parts) => {
                format!("{{{}}}", list(parts.iter().rev().map(|part| part.operand(name)), ","))
            }
            Form::Repeat(bit) => format!("{{{}{{{}}}}}", self.width, bit.spell(name)),
        }
    }

    fn operand(&self, name: &mut impl FnMut(Net, bool) -> String) -> String {
        match self.form {
            Form::Infix { .. } | Form::Select(_) => format!("({})", self.spell(name)),
            _ => self.spell(name),
        }
    }
}

/// Breaks a long list into lines, since tools limit the tokens in one.
fn list(items: impl Iterator<Item = String>, separator: &str) -> String {
    const ITEMS_IN_A_LINE: usize = 6;
    let items: Vec<_> = items.collect();
    let lines: Vec<_> =
        items.chunks(ITEMS_IN_A_LINE).map(|line| line.join(&format!("{separator} "))).collect();
    lines.join(&format!("{separator}\n      "))
}
