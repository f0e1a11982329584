//! Logic without registers, as a list of steps that each fit a clock cycle.

use weir_boards::{Cost, Device, Logic, Picoseconds, Target};

use super::bits::{Bit, Bits, ZERO};

pub struct Step {
    pub name: &'static str,
    pub width: usize,
    /// Verilog in which `#0`, `#1` and so on stand for the operands. An input port has none.
    pub expression: Option<String>,
    pub operands: Vec<Bits>,
    pub cost: Cost,
}

pub struct Datapath<'a> {
    pub device: &'a Device,
    /// What a cycle has for logic.
    pub cycle: Picoseconds,
    /// Each reads earlier ones only.
    pub steps: Vec<Step>,
}

/// No step is cut below this width, whatever the clock.
const NARROWEST_PIECE: usize = 4;

impl<'a> Datapath<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self { device: &target.device, cycle: target.device.logic_time(target.period()), steps: Vec::new() }
    }

    pub fn input(&mut self, name: &'static str, width: usize) -> Bits {
        self.push(Step { name, width, expression: None, operands: Vec::new(), cost: Cost::default() })
    }

    pub fn step(
        &mut self,
        name: &'static str,
        width: usize,
        expression: &str,
        operands: &[&Bits],
        cost: Cost,
    ) -> Bits {
        if width == 0 {
            return Bits::default();
        }
        let operands = operands.iter().map(|&operand| operand.clone()).collect();
        self.push(Step { name, width, expression: Some(expression.to_owned()), operands, cost })
    }

    fn push(&mut self, new: Step) -> Bits {
        let step = self.steps.len();
        let bits = Bits((0..new.width).map(|index| Bit::Of { step, index }).collect());
        self.steps.push(new);
        bits
    }

    pub fn cost(&self, logic: Logic, width: usize) -> Cost {
        self.device.logic(logic, width as u32)
    }

    /// Whether `logic` of this width can be one step.
    pub fn fits(&self, logic: Logic, width: usize) -> bool {
        width <= NARROWEST_PIECE || self.cost(logic, width).delay <= self.cycle
    }

    /// A bitwise `expression`. An operand of one bit goes to every position.
    pub fn gate(&mut self, name: &'static str, expression: &str, operands: &[&Bits]) -> Bits {
        let width = operands.iter().map(|operand| operand.width()).max().unwrap_or(0);
        let spread: Vec<Bits> =
            operands.iter().map(|operand| operand.repeat(width / operand.width())).collect();
        let varying = operands.iter().filter(|operand| operand.sources().next().is_some()).count();
        let cost = self.cost(Logic::Table { address_bits: varying as u32 }, width);
        // A lone inverter disappears into the LUT that reads it.
        let cost = if varying <= 1 { Cost::default() } else { cost };
        self.step(name, width, expression, &spread.iter().collect::<Vec<_>>(), cost)
    }

    pub fn select(&mut self, name: &'static str, condition: &Bits, if_true: &Bits, if_false: &Bits) -> Bits {
        let differing = if_true.0.iter().zip(&if_false.0).filter(|(a, b)| a != b).count();
        let cost = self.cost(Logic::Mux { inputs: 2 }, differing);
        if let Bit::Constant(holds) = condition.0[0] {
            return if holds { if_true } else { if_false }.clone();
        }
        self.step(name, if_true.width(), "#0 ? #1 : #2", &[condition, if_true, if_false], cost)
    }

    /// Whether some bit is set.
    pub fn any(&mut self, name: &'static str, bits: &Bits) -> Bits {
        let bits = Bits(bits.0.iter().copied().filter(|&bit| bit != ZERO).collect());
        if bits.0.contains(&Bit::Constant(true)) {
            return Bits::ones(1);
        }
        if bits.width() == 0 { Bits::zeros(1) } else { self.reduce(name, "|#0", &bits) }
    }

    /// Whether every bit is set.
    pub fn all(&mut self, name: &'static str, bits: &Bits) -> Bits {
        if bits.0.contains(&ZERO) { Bits::zeros(1) } else { self.reduce(name, "&#0", bits) }
    }

    fn reduce(&mut self, name: &'static str, expression: &str, bits: &Bits) -> Bits {
        // An equality test of half the width has as many inputs.
        let half = bits.width().div_ceil(2);
        if bits.width() == 1 {
            bits.clone()
        } else if self.fits(Logic::Equal, half) {
            self.step(name, 1, expression, &[bits], self.cost(Logic::Equal, half))
        } else {
            let quarters = bits.0.chunks(half.div_ceil(2));
            let parts: Vec<Bits> =
                quarters.map(|part| self.reduce(name, expression, &Bits(part.to_vec()))).collect();
            self.reduce(name, expression, &Bits::join(&parts))
        }
    }
}
