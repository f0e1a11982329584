//! Where each word of an array lives: its bank, and its row in the bank.

use weir_report::{Axis, Banking, Skew};

use crate::algebra::{Algebra, Expr};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// A power of two.
    pub word_bytes: u64,
    /// Of one copy of the array.
    pub words: u64,
    pub banking: Banking,
}

/// How one digit of a bank's number moves at run time: by `step * amount`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Motion {
    pub amount: Expr,
    pub shape: MotionShape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MotionShape {
    /// The digit's weight in the bank's number.
    pub weight: u64,
    pub modulus: u64,
    pub step: u64,
    /// The amount is below this.
    pub reach: u64,
    /// Rather than adding.
    pub xor: bool,
}

impl MotionShape {
    pub fn apply(self, bank: u64, amount: u64) -> u64 {
        let (digit, by) = (bank / self.weight % self.modulus, self.step * amount);
        let moved = if self.xor { digit ^ by } else { (digit + by) % self.modulus };
        bank - digit * self.weight + moved * self.weight
    }

    pub fn amount_bits(self) -> u32 {
        self.reach.next_power_of_two().ilog2()
    }
}

impl Layout {
    /// `axes` are strides in words with their numbers of banks, in any order.
    pub fn new(bytes: u64, word_bytes: u64, axes: &[(u64, u64)], skew: Option<Skew>) -> Option<Self> {
        let mut given = axes.to_vec();
        given.sort_unstable();
        let mut axes = vec![Axis { stride: 1, banks: 1 }];
        for (stride, banks) in given.into_iter().filter(|&(_, banks)| banks > 1) {
            let last = axes.last_mut()?;
            let span = last.stride.checked_mul(last.banks)?;
            if stride == span {
                last.banks = last.banks.checked_mul(banks)?;
            } else if stride > span && stride % last.stride == 0 {
                axes.push(Axis { stride, banks });
            } else {
                return None;
            }
        }
        if let Some(Skew { stride, factor }) = skew {
            let lowest = *axes.iter().find(|axis| axis.banks > 1)?;
            let below = axes.iter().rposition(|axis| axis.stride <= stride)?;
            let nests = stride % axes[below].stride == 0
                && axes.get(below + 1).is_none_or(|above| above.stride % stride == 0)
                && stride >= lowest.stride * lowest.banks;
            if !nests || (factor.is_none() && !lowest.banks.is_power_of_two()) {
                return None;
            }
            if axes[below].stride != stride {
                (stride >= axes[below].stride * axes[below].banks).then_some(())?;
                axes.insert(below + 1, Axis { stride, banks: 1 });
            }
        }
        Some(Self { word_bytes, words: bytes.div_ceil(word_bytes).max(1), banking: Banking { axes, skew } })
    }

    pub fn banks(&self) -> u64 {
        self.banking.axes.iter().map(|axis| axis.banks).product()
    }

    /// Of each bank, for one copy.
    pub fn rows(&self) -> u64 {
        self.axes().map(|(axis, extent)| extent.div_ceil(axis.banks)).product()
    }

    /// The bank and the row that hold a byte.
    pub fn locate(&self, byte_address: u64) -> (u64, u64) {
        let word = byte_address / self.word_bytes;
        let (mut bank, mut row, mut banks, mut rows) = (0, 0, 1, 1);
        for (index, (axis, extent)) in self.axes().enumerate() {
            let above = self.banking.axes.get(index + 1);
            let coordinate = above.map_or(word, |above| word % above.stride) / axis.stride;
            let digit = match self.skew_of(index) {
                None => coordinate,
                Some(Skew { stride, factor: Some(factor) }) => coordinate + word / stride * factor,
                Some(Skew { stride, factor: None }) => coordinate ^ (word / stride),
            };
            bank += digit % axis.banks * banks;
            row += coordinate / axis.banks * rows;
            (banks, rows) = (banks * axis.banks, rows * extent.div_ceil(axis.banks));
        }
        (bank, row)
    }

    /// A word's bank: the one that it starts from, and how that moves at run time.
    pub(crate) fn bank(&self, algebra: &mut Algebra, word: Expr) -> (u64, Vec<Motion>) {
        let (mut start, mut weight, mut motions) = (0, 1, Vec::new());
        for (index, axis) in self.banking.axes.iter().enumerate().filter(|(_, axis)| axis.banks > 1) {
            let modulus = i128::from(axis.banks);
            let mut coordinate = self.coordinate(algebra, word, index);
            let mut xor_with = None;
            if let Some(Skew { stride, factor }) = self.skew_of(index) {
                let (above, _) = algebra.divide(word, stride.into());
                match factor {
                    Some(factor) => coordinate = algebra.add_scaled(coordinate, above, factor.into()),
                    None => xor_with = Some(algebra.congruence(above, modulus)),
                }
            }
            let own = algebra.congruence(coordinate, modulus);
            let (digit, step, amount) = match xor_with {
                None => (own.constant, own.step, algebra.divide(own.variable, modulus / own.step).1),
                Some(other) => {
                    let step = own.step.min(other.step);
                    let [a, b] = [own, other].map(|side| {
                        let moving = side.variable + side.constant / side.step;
                        let (_, moving) = algebra.divide(moving, modulus / side.step);
                        algebra.add_scaled(0.into(), moving, side.step / step)
                    });
                    ((own.constant % own.step) ^ (other.constant % other.step), step, algebra.xor(a, b))
                }
            };
            start += digit as u64 * weight;
            let reach = algebra.range(amount).max as u64 + 1;
            if reach > 1 {
                let xor = xor_with.is_some();
                let shape = MotionShape { weight, modulus: axis.banks, step: step as u64, reach, xor };
                motions.push(Motion { amount, shape });
            }
            weight *= axis.banks;
        }
        (start, motions)
    }

    pub(crate) fn row(&self, algebra: &mut Algebra, word: Expr) -> Expr {
        let (mut row, mut rows) = (Expr::default(), 1);
        for (index, (axis, extent)) in self.axes().enumerate() {
            let coordinate = self.coordinate(algebra, word, index);
            let (digit, _) = algebra.divide(coordinate, axis.banks.into());
            row = algebra.add_scaled(row, digit, rows.into());
            rows *= extent.div_ceil(axis.banks);
        }
        row
    }

    /// The bits of the word address that pick the bank, lowest first, if that is all there is to it.
    pub fn bank_bits(&self) -> Option<Vec<u64>> {
        let Banking { axes, skew } = &self.banking;
        let plain = axes.iter().all(|axis| axis.stride.is_power_of_two() && axis.banks.is_power_of_two());
        let bits = |axis: &Axis| axis.stride.ilog2()..(axis.stride * axis.banks).ilog2();
        (plain && skew.is_none()).then(|| axes.iter().flat_map(bits).map(u64::from).collect())
    }

    /// The bank of word `w`, as a formula for people.
    pub fn describe(&self) -> String {
        let axes = &self.banking.axes;
        let digit = |(index, axis): (usize, &Axis)| {
            let wraps = axes.get(index + 1).filter(|above| above.stride % (axis.stride * axis.banks) != 0);
            let mut text = wraps.map_or("w".to_owned(), |above| format!("w % {}", above.stride));
            if axis.stride > 1 {
                text = format!("{text} / {}", axis.stride);
            }
            match self.skew_of(index) {
                None => {}
                Some(Skew { stride, factor: Some(1) }) => text = format!("({text} + w / {stride})"),
                Some(Skew { stride, factor: Some(factor) }) => {
                    text = format!("({text} + w / {stride} * {factor})")
                }
                Some(Skew { stride, factor: None }) => text = format!("({text} ^ w / {stride})"),
            }
            format!("{text} % {}", axis.banks)
        };
        let digits: Vec<_> =
            axes.iter().enumerate().filter(|(_, axis)| axis.banks > 1).map(digit).rev().collect();
        if digits.is_empty() { "0".to_owned() } else { digits.join(", ") }
    }

    /// Each with the number of values that its coordinate takes.
    fn axes(&self) -> impl Iterator<Item = (Axis, u64)> {
        let axes = &self.banking.axes;
        axes.iter().enumerate().map(|(index, &axis)| {
            let span = axes.get(index + 1).map_or(self.words, |above| above.stride.min(self.words));
            (axis, span.div_ceil(axis.stride))
        })
    }

    fn skew_of(&self, index: usize) -> Option<Skew> {
        self.banking.skew.filter(|_| self.banking.axes.iter().position(|axis| axis.banks > 1) == Some(index))
    }

    fn coordinate(&self, algebra: &mut Algebra, word: Expr, index: usize) -> Expr {
        let axes = &self.banking.axes;
        let within = axes.get(index + 1).map_or(word, |above| algebra.divide(word, above.stride.into()).1);
        algebra.divide(within, axes[index].stride.into()).0
    }
}
