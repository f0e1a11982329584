//! What operations, RAM and global memory units cost on the target.

use std::cell::RefCell;
use std::collections::HashMap;

use weir_analysis::Analysis;
use weir_boards::{Area, Logic, Picoseconds, Target};
use weir_ir::{Binary, Kernel, OpKind, Sign, Unary, Value};
use weir_rtl::arithmetic::{Arithmetic, operator};
use weir_rtl::global::{self, LoadSpec, Pattern, Reuse, StoreSpec};

/// Cycles that a jump in address holds DRAM for, and so the words that a load unit reads at once.
const LINE_WORDS: f64 = 4.0;
/// What a load unit and the interconnect add to the bank's latency.
const UNIT_LATENCY: f64 = 14.0;

/// With the widths of its operands and of its result.
type Signature = (Arithmetic, Vec<u32>, u32);

#[derive(Clone, Copy, Default)]
pub struct Price {
    pub area: Area,
    /// Fractions of a cycle add up along a chain.
    pub cycles: f64,
}

pub struct Prices<'t> {
    pub target: &'t Target,
    pub word_bytes: f64,
    pub line_words: f64,
    /// Of all banks together.
    pub words_per_cycle: f64,
    /// From a load's address to its data.
    pub round_trip: f64,
    pub is_dram: bool,
    operators: RefCell<HashMap<Signature, Price>>,
    units: RefCell<HashMap<(bool, u32, u32, bool), Area>>,
}

pub fn logic(luts: f64, ffs: f64) -> Area {
    Area { luts: luts as u64, ffs: ffs as u64, ..Area::default() }
}

impl<'t> Prices<'t> {
    pub fn new(target: &'t Target) -> Self {
        let bank = &target.board.memory.banks[0];
        let word_bytes = f64::from(bank.beat_bytes());

        Self {
            target,
            word_bytes,
            line_words: if bank.fixed_latency { 1.0 } else { LINE_WORDS },
            words_per_cycle: (target.bytes_per_cycle() / word_bytes).max(0.01),
            round_trip: f64::from(bank.latency) + UNIT_LATENCY,
            is_dram: !bank.fixed_latency,
            operators: RefCell::default(),
            units: RefCell::default(),
        }
    }

    /// One figure for an area: the mean of its shares of the device's resources.
    pub fn share(&self, area: Area) -> f64 {
        area.shares_of(self.target.device.resources).iter().sum::<f64>() / 4.0
    }

    fn cycles(&self, delay: Picoseconds) -> f64 {
        f64::from(delay.0) / f64::from(self.target.device.logic_time(self.target.period()).0.max(1))
    }

    fn plain(&self, kind: Logic, width: u32) -> Price {
        let cost = self.target.device.logic(kind, width);
        Price { area: cost.area, cycles: self.cycles(cost.delay) }
    }

    pub fn operator(&self, arithmetic: Arithmetic, operands: Vec<u32>, width: u32) -> Price {
        *self.operators.borrow_mut().entry((arithmetic, operands, width)).or_insert_with_key(|key| {
            let built = operator(&key.0, &key.1, width, self.target);
            let ends = self.cycles(built.timing.input + built.timing.output);
            Price { area: built.cell.area, cycles: f64::from(built.timing.latency) + ends }
        })
    }

    /// A pure operation once it is narrowed, with its share of the pipeline's registers.
    pub fn op(&self, analysis: &Analysis, value: Value) -> Price {
        let (kernel, op) = (analysis.kernel, &analysis.kernel.ops[value]);
        let bits = |value| significant_bits(analysis, value);
        let constant = op.args.iter().rev().find_map(|&arg| kernel.constant(arg));
        let ones = constant.map(|constant| constant.count_ones());
        let by_constant = op.args.last().is_some_and(|&arg| kernel.constant(arg).is_some());
        let (width, widest) = (bits(value), op.args.iter().map(|&arg| bits(arg)).max().unwrap_or(1));
        let mut price = match (&op.kind, Arithmetic::of(&op.kind)) {
            (OpKind::Binary(Binary::ShiftLeft | Binary::ShiftRight(_)), _) if by_constant => {
                return Price::default();
            }
            (OpKind::Binary(Binary::And | Binary::Or | Binary::Xor), _) if constant.is_some() => {
                return Price::default();
            }
            (OpKind::Multiply(_), _) if ones == Some(1) => return Price::default(),
            (OpKind::Multiply(_), _) if ones == Some(2) => self.plain(Logic::Add, width),
            (OpKind::Binary(Binary::Divide(_) | Binary::Remainder(_)), _)
                if by_constant && ones == Some(1) =>
            {
                self.plain(Logic::Add, width)
            }
            (OpKind::Binary(Binary::Divide(sign) | Binary::Remainder(sign)), _) if by_constant => {
                self.operator(Arithmetic::Multiply(*sign), vec![widest; 2], 2 * widest)
            }
            (OpKind::Binary(Binary::Add | Binary::Sub), _) => self.plain(Logic::Add, width),
            (OpKind::Compare(_), _) => self.plain(Logic::Compare, widest),
            (OpKind::Multiply(_), Some(kind)) => {
                self.operator(kind, op.args.iter().map(|&arg| bits(arg)).collect(), width)
            }
            (_, Some(kind)) => {
                self.operator(kind, op.args.iter().map(|&arg| kernel.width(arg)).collect(), op.width)
            }
            (OpKind::Select, _) => self.plain(Logic::Mux { inputs: 2 }, width),
            (OpKind::Table(entries), _) => {
                self.plain(Logic::Table { address_bits: entries.len().next_power_of_two().ilog2() }, width)
            }
            (OpKind::Binary(_) | OpKind::Unary(Unary::Not), _) => self.plain(Logic::Bitwise, width),
            _ => return Price::default(),
        };
        price.area.ffs += u64::from(width);
        price
    }

    /// The operations that stand in a kernel's own body.
    pub fn outside_loops(&self, kernel: &Kernel) -> Area {
        let analysis = Analysis::new(kernel);
        kernel.own_ops(None).map(|value| self.op(&analysis, value).area).sum()
    }

    /// A load or store unit with its address, and the queues in which other values wait for it.
    pub fn unit(&self, store: bool, bytes: u32, align: u32, is_one_pass: bool) -> Area {
        *self.units.borrow_mut().entry((store, bytes, align, is_one_pass)).or_insert_with(|| {
            let (pattern, streams, once) =
                (if is_one_pass { Pattern::Sequential } else { Pattern::Strided }, 1, false);
            let unit = if store {
                global::store(&StoreSpec { bytes, align, pattern, streams, once, lanes: 1 }, self.target)
            } else {
                let (reuse, cacheable) = (Reuse::None, true);
                global::load(
                    &LoadSpec { bytes, align, pattern, streams, reuse, cacheable, awaited: true, once },
                    self.target,
                )
            };
            let port = if store { 4.0 * self.word_bytes } else { 20.0 + 2.0 * self.round_trip };
            unit.cell.area + logic(150.0 + port, 200.0 + 16.0 * f64::from(bytes))
        })
    }

    /// The cheaper of block RAM and LUT RAM.
    pub fn ram(&self, bytes: f64, port_bits: f64) -> Area {
        let device = &self.target.device;
        let (depth, width) = ((8.0 * bytes / port_bits).ceil().max(1.0) as u64, port_bits as u32);
        let in_blocks = device.block_ram.area(depth, width);
        let deep = depth.div_ceil(device.lut_ram.shapes[0].depth) - 1;
        let in_luts = device.lut_ram.area(depth, width) + logic(deep as f64 * port_bits / 2.0, port_bits);
        // Only some of the logic can be RAM.
        let scarcity = (in_luts.luts / device.lut_ram.block.luts) as f64 / device.lut_ram.count as f64 / 4.0;
        if self.share(in_luts) + scarcity < self.share(in_blocks) { in_luts } else { in_blocks }
    }
}

fn significant_bits(analysis: &Analysis, value: Value) -> u32 {
    let width = analysis.kernel.width(value);
    let range = analysis.range(value, Sign::Signed);
    let magnitude = range.max.max(!range.min).max(1).ilog2() + 1;
    if width > 64 { width } else { width.min(magnitude + u32::from(range.min < 0)).max(1) }
}
