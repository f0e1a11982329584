//! Pipelined operators, as deep as the clock needs.
//!
//! Each is described once as logic without registers, in a `Datapath` that knows the delay and area
//! of every step. `pipeline` places the registers, and `verilog` writes the module.

mod adders;
mod bits;
mod datapath;
mod divider;
mod float;
mod float_format;
mod hard_float;
mod multiplier;
mod pipeline;
mod shifters;
mod verilog;

use weir_boards::Target;
use weir_ir::{Binary, Compare, Float, OpKind, Sign, Unary};

use self::bits::Bits;
use self::datapath::Datapath;
pub use self::hard_float::{HARD_FLOAT_BLOCK, accumulator};
use self::pipeline::Pipeline;
use crate::{Cell, Operator, RtlFile};

/// Synthesis packs a float operator's many small steps together. Yosys left 82% to 95% of their LUTs.
const PACKED_PERCENT: u64 = 87;

/// Each computes what the IR's operation of that name does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Sub,
    Compare(Compare),
    ShiftLeft,
    ShiftRight(Sign),
    Multiply(Sign),
    Divide(Sign),
    Remainder(Sign),
    LeadingZeros,
    CountOnes,
    Float(Float),
    /// Floating-point `a * b + c`, rounded after each of the two.
    MultiplyAdd,
}

impl Arithmetic {
    /// The operator that computes `kind`, if there is one.
    pub fn of(kind: &OpKind) -> Option<Self> {
        Some(match *kind {
            OpKind::Binary(Binary::Add) => Self::Add,
            OpKind::Binary(Binary::Sub) => Self::Sub,
            OpKind::Binary(Binary::ShiftLeft) => Self::ShiftLeft,
            OpKind::Binary(Binary::ShiftRight(sign)) => Self::ShiftRight(sign),
            OpKind::Binary(Binary::Divide(sign)) => Self::Divide(sign),
            OpKind::Binary(Binary::Remainder(sign)) => Self::Remainder(sign),
            OpKind::Unary(Unary::LeadingZeros) => Self::LeadingZeros,
            OpKind::Unary(Unary::CountOnes) => Self::CountOnes,
            OpKind::Compare(compare) => Self::Compare(compare),
            OpKind::Multiply(sign) => Self::Multiply(sign),
            OpKind::Float(float) => Self::Float(float),
            _ => return None,
        })
    }

    fn name(self) -> String {
        let signed = |name: &str, sign| match sign {
            Sign::Signed => format!("{name}_signed"),
            Sign::Unsigned => name.to_owned(),
        };
        match self {
            Self::Add => "add".into(),
            Self::Sub => "subtract".into(),
            Self::Compare(Compare::Equal) => "equal".into(),
            Self::Compare(Compare::NotEqual) => "not_equal".into(),
            Self::Compare(Compare::Less(sign)) => signed("less", sign),
            Self::Compare(Compare::LessOrEqual(sign)) => signed("less_or_equal", sign),
            Self::ShiftLeft => "shift_left".into(),
            Self::ShiftRight(sign) => signed("shift_right", sign),
            Self::Multiply(sign) => signed("multiply", sign),
            Self::Divide(sign) => signed("divide", sign),
            Self::Remainder(sign) => signed("remainder", sign),
            Self::LeadingZeros => "leading_zeros".into(),
            Self::CountOnes => "count_ones".into(),
            Self::Float(Float::Add) => "float_add".into(),
            Self::Float(Float::Multiply) => "float_multiply".into(),
            Self::Float(Float::Divide) => "float_divide".into(),
            Self::Float(Float::Sqrt) => "float_sqrt".into(),
            Self::Float(Float::Fma) => "float_fma".into(),
            Self::Float(Float::Resize) => "float_resize".into(),
            Self::Float(Float::FromInteger(sign)) => signed("float_from_integer", sign),
            Self::Float(Float::ToInteger(sign)) => signed("float_to_integer", sign),
            Self::Float(Float::Compare(when)) => {
                let outcomes = [
                    (when.less, "_less"),
                    (when.equal, "_equal"),
                    (when.greater, "_greater"),
                    (when.unordered, "_unordered"),
                ];
                let held: String =
                    outcomes.iter().filter(|(holds, _)| *holds).map(|(_, name)| *name).collect();
                format!("float_compare{held}")
            }
            Self::MultiplyAdd => "float_multiply_add".into(),
        }
    }

    fn describe(self, path: &mut Datapath, operands: &[Bits], width: usize) -> Bits {
        let a = &operands[0];
        let b = || &operands[1];
        match self {
            Self::Add => path.add("sum", a, b()),
            Self::Sub => path.subtract("difference", a, b()),
            Self::Compare(compare) => path.compare(compare, a, b()),
            Self::ShiftLeft => path.shift_left("shifted", a, b()),
            Self::ShiftRight(sign) => path.shift_right("shifted", a, b(), sign),
            Self::Multiply(sign) => path.multiply(a, b(), sign, width),
            Self::Divide(sign) => path.divide(a, b(), sign).quotient,
            Self::Remainder(sign) => path.divide(a, b(), sign).remainder,
            Self::LeadingZeros => path.leading_zeros_or_width(a),
            Self::CountOnes => path.count_ones(a).zero_extend(width),
            Self::Float(float) => path.float(float, operands, width),
            Self::MultiplyAdd => {
                let product = path.float(Float::Multiply, &operands[..2], width);
                path.float(Float::Add, &[product, operands[2].clone()], width)
            }
        }
    }
}

/// The cell that computes `arithmetic`. Its ports are `a`, `b` and `c` for as many operands as it
/// has, `y` for the result, and `clk` if its latency is above 0. It takes operands in every cycle,
/// and has neither enable nor reset. For one target, modules of one name are the same.
pub fn operator(
    arithmetic: &Arithmetic,
    operand_widths: &[u32],
    result_width: u32,
    target: &Target,
) -> Operator {
    operator_with_constants(arithmetic, operand_widths, &[], result_width, target)
}

/// As [`operator`], built for the operands that `constants` gives. It ignores their ports.
pub fn operator_with_constants(
    arithmetic: &Arithmetic,
    operand_widths: &[u32],
    constants: &[Option<u64>],
    result_width: u32,
    target: &Target,
) -> Operator {
    if let Some(operator) = hard_float::operator(*arithmetic, result_width, target) {
        return operator;
    }
    let mut path = Datapath::new(target);
    let mut operands: Vec<Bits> = ["a", "b", "c"]
        .iter()
        .zip(operand_widths)
        .map(|(name, &width)| path.input(name, width as usize))
        .collect();
    let mut widths: Vec<String> = operand_widths.iter().map(u32::to_string).collect();
    for (place, bits) in constants.iter().enumerate().filter_map(|(place, &bits)| Some((place, bits?))) {
        operands[place] = Bits::constant(bits as i64, operands[place].width());
        widths[place] += &format!("h{bits:x}");
    }
    let result = arithmetic.describe(&mut path, &operands, result_width as usize);
    let pipeline = Pipeline::new(&path, result);

    let module = format!("weir_{}_{}_to_{result_width}", arithmetic.name(), widths.join("x"));
    let file =
        RtlFile { text: verilog::module(&module, &pipeline, target.clock_mhz), module: module.clone() };
    let mut area = pipeline.area();
    if matches!(arithmetic, Arithmetic::Float(_) | Arithmetic::MultiplyAdd) && result_width > 1 {
        area.luts = area.luts * PACKED_PERCENT / 100;
    }
    Operator {
        cell: Cell { module, parameters: Vec::new(), files: vec![file], area },
        timing: pipeline.timing(),
    }
}
