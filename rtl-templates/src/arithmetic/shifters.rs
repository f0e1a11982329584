//! Shifts by an amount that varies, and the count of leading zeros.

use weir_boards::Logic;
use weir_ir::Sign;

use super::bits::{Bits, bits_for};
use super::datapath::Datapath;

/// The bits of the amount that one level of multiplexers takes.
const LEVEL_BITS: usize = 2;

pub struct LeadingZeros {
    /// Has no meaning where `all` is set.
    pub count: Bits,
    pub all: Bits,
}

/// Each level's share of `amount`, and the places that 1 in it stands for; the coarsest first.
fn levels(amount: &Bits) -> impl Iterator<Item = (Bits, usize)> + '_ {
    (0..amount.width()).step_by(LEVEL_BITS).rev().map(|low| (amount.slice(low..low + LEVEL_BITS), 1 << low))
}

impl Datapath<'_> {
    pub fn shift_left(&mut self, name: &'static str, a: &Bits, amount: &Bits) -> Bits {
        self.shift(name, "#0 << #1", a, amount, &Bits::zeros(1))
    }

    pub fn shift_right(&mut self, name: &'static str, a: &Bits, amount: &Bits, sign: Sign) -> Bits {
        let expression = if sign == Sign::Signed { "$signed(#0) >>> #1" } else { "#0 >> #1" };
        self.shift(name, expression, a, amount, &a.fill(sign))
    }

    fn shift(&mut self, name: &'static str, expression: &str, a: &Bits, amount: &Bits, fill: &Bits) -> Bits {
        let useful = bits_for(a.width() - 1);
        let mut value = a.clone();
        for (share, places) in levels(&amount.low(useful)) {
            value = self.shift_level(name, expression, &value, &share, places);
        }
        let too_far = self.any("too_far", &amount.above(useful));
        if too_far.is_zero() { value } else { self.select(name, &too_far, &fill.repeat(a.width()), &value) }
    }

    fn shift_level(
        &mut self,
        name: &'static str,
        expression: &str,
        a: &Bits,
        share: &Bits,
        places: usize,
    ) -> Bits {
        let mut cost = self.cost(Logic::Mux { inputs: 1 << share.width() }, a.width());
        // Where LUTs are small, neighbouring bits share the first half of their multiplexers.
        cost.area.luts = cost.area.luts.min((share.width() * a.width()) as u64);
        self.step(name, a.width(), expression, &[a, &share.shifted_up(places.ilog2() as usize)], cost)
    }

    /// An unsigned shift whose lowest bit also says whether any set bit was lost.
    pub fn shift_right_sticky(&mut self, name: &'static str, a: &Bits, amount: &Bits) -> Bits {
        let useful = bits_for(a.width() - 1);
        let too_far = self.any("too_far", &amount.above(useful));
        let amount = self.gate("distance", "#0 | #1", &[&amount.low(useful), &too_far]);
        let mut value = a.clone();
        let mut lost = Bits::default();
        for (share, places) in levels(&amount) {
            let (odd, far) = (share.bit(0), share.zero_extend(2).bit(1));
            let [first, second, third] =
                [0, 1, 2].map(|group| self.any("group", &value.slice(group * places..(group + 1) * places)));
            let expression = "(#0 | #1) & #2 | #1 & (#3 | #0 & #4)";
            lost.0.extend(self.gate("lost", expression, &[&odd, &far, &first, &second, &third]).0);
            value = self.shift_level(name, "#0 >> #1", &value, &share, places);
        }
        let sticky = self.any("sticky", &Bits::join([&lost, &value.bit(0)]));
        Bits::join([&sticky, &value.above(1)])
    }

    pub fn leading_zeros(&mut self, a: &Bits) -> LeadingZeros {
        let flagged = self.flagged_leading_zeros(&a.top(a.width().next_power_of_two().max(4)));
        LeadingZeros { count: flagged.without_top_bit(), all: flagged.top_bit() }
    }

    /// As wide as `a`.
    pub fn leading_zeros_or_width(&mut self, a: &Bits) -> Bits {
        self.leading_zeros(&Bits::join([&Bits::ones(1), a])).count.zero_extend(a.width())
    }

    /// The count, and above it whether all are zero. The width of `a` is a power of two.
    fn flagged_leading_zeros(&mut self, a: &Bits) -> Bits {
        let count_bits = a.width().ilog2() as usize;
        if a.is_zero() {
            return Bits::ones(count_bits + 1);
        }
        if a.width() == 4 {
            let bits = a.reversed();
            let expression = "#0 ? 3'd0 : #1 ? 3'd1 : #2 ? 3'd2 : #3 ? 3'd3 : 3'd7";
            let cost = self.cost(Logic::Table { address_bits: 4 }, 3);
            return self.step(
                "zeros",
                3,
                expression,
                &[&bits.bit(0), &bits.bit(1), &bits.bit(2), &bits.bit(3)],
                cost,
            );
        }
        let high = self.flagged_leading_zeros(&a.above(a.width() / 2));
        let low = self.flagged_leading_zeros(&a.low(a.width() / 2));
        let in_low = Bits::join([&low.without_top_bit(), &Bits::ones(1), &low.top_bit()]);
        let in_high = high.without_top_bit().zero_extend(count_bits + 1);
        self.select("zeros", &high.top_bit(), &in_low, &in_high)
    }
}
