//! Products, as a sum of tiles that each fill one DSP multiplier.

use weir_boards::{Area, Cost, DspShape};
use weir_ir::Sign;

use super::bits::Bits;
use super::datapath::Datapath;

/// A factor of up to this many bits is not worth a DSP.
const WIDEST_IN_LOGIC: usize = 2;

/// Part of a factor.
#[derive(Clone)]
struct Digit {
    bits: Bits,
    place: usize,
    sign: Sign,
}

/// `factor` in digits that a multiplier input of `width` bits takes. Only the top one has a sign,
/// but in a signed product the others need room for a zero above them.
fn digits(factor: &Bits, sign: Sign, width: usize) -> Vec<Digit> {
    let stride = if sign == Sign::Signed { width - 1 } else { width };
    let mut digits = Vec::new();
    let mut place = 0;
    while factor.width() - place > width {
        digits.push(Digit { bits: factor.slice(place..place + stride), place, sign: Sign::Unsigned });
        place += stride;
    }
    digits.push(Digit { bits: factor.above(place), place, sign });
    digits
}

/// The pairs of digits that reach the low `width` bits of the product, without their bits that do not.
fn tiles(a: &Bits, b: &Bits, sign: Sign, width: usize, shape: DspShape) -> Vec<[Digit; 2]> {
    let mut tiles = Vec::new();
    for x in digits(a, sign, shape.a as usize) {
        for y in digits(b, sign, shape.b as usize).iter().filter(|y| x.place + y.place < width) {
            let reach = width - x.place - y.place;
            tiles.push([&x, y].map(|digit| Digit {
                bits: digit.bits.low(reach),
                place: digit.place,
                sign: if digit.bits.width() >= reach { Sign::Unsigned } else { digit.sign },
            }));
        }
    }
    tiles
}

fn needs_dsp(tile: &[Digit; 2]) -> bool {
    tile.iter().all(|digit| digit.bits.width() > WIDEST_IN_LOGIC)
}

impl Datapath<'_> {
    /// The low `width` bits of the product.
    pub fn multiply(&mut self, a: &Bits, b: &Bits, sign: Sign, width: usize) -> Bits {
        if let Some((zeros, odd, other)) = [(a, b), (b, a)].into_iter().find_map(|(x, y)| {
            (1..x.width().min(width))
                .contains(&x.low_zeros())
                .then(|| (x.low_zeros(), x.above(x.low_zeros()), y))
        }) {
            return self.multiply(other, &odd, sign, width - zeros).shifted_up(zeros);
        }
        let sign = if a.width().min(b.width()) >= width { Sign::Unsigned } else { sign };
        let exact = width.min(a.width() + b.width());
        let (a, b) = (a.low(exact), b.low(exact));
        let choices = self.device.dsp.shapes.iter().map(|&shape| (shape, tiles(&a, &b, sign, exact, shape)));
        let (shape, tiles) = choices
            .min_by_key(|(shape, tiles)| {
                (
                    tiles.iter().filter(|tile| needs_dsp(tile)).count().div_ceil(shape.per_block as usize),
                    tiles.len(),
                )
            })
            .expect("a device has a multiplier");

        let mut terms = Vec::new();
        let mut multipliers = 0;
        for tile in &tiles {
            let place = tile[0].place + tile[1].place;
            let products = if needs_dsp(tile) {
                let opens_block = multipliers % shape.per_block == 0;
                multipliers += 1;
                vec![self.dsp_product(tile, exact - place, opens_block)]
            } else {
                self.logic_products(tile, exact - place)
            };
            terms.extend(products.iter().map(|product| product.shifted_up(place)));
        }
        self.sum(terms).extend(sign, width)
    }

    fn dsp_product(&mut self, tile: &[Digit; 2], reach: usize, opens_block: bool) -> Bits {
        let width = reach.min(tile[0].bits.width() + tile[1].bits.width());
        let area = Area { dsps: opens_block.into(), ..Area::default() };
        let cost = Cost { delay: self.device.dsp.delay, area };
        if tile.iter().all(|digit| digit.sign == Sign::Unsigned) {
            return self
                .step("product", width, "#0 * #1", &[&tile[0].bits, &tile[1].bits], cost)
                .zero_extend(reach);
        }
        let [x, y] = tile.each_ref().map(|digit| match digit.sign {
            Sign::Signed => digit.bits.clone(),
            Sign::Unsigned => digit.bits.zero_extend(width.min(digit.bits.width() + 1)),
        });
        self.step("product", width, "$signed(#0) * $signed(#1)", &[&x, &y], cost).extend(Sign::Signed, reach)
    }

    /// One term of `reach` bits for each bit of the narrower digit.
    fn logic_products(&mut self, [x, y]: &[Digit; 2], reach: usize) -> Vec<Bits> {
        let (wide, narrow) = if x.bits.width() >= y.bits.width() { (x, y) } else { (y, x) };
        let row = |index: usize| {
            let row = self.gate("row", "#0 & #1", &[&wide.bits, &narrow.bits.bit(index)]);
            let row = row.extend(wide.sign, reach - index);
            let is_negative = narrow.sign == Sign::Signed && index + 1 == narrow.bits.width();
            let row =
                if is_negative { self.subtract("negated", &Bits::zeros(row.width()), &row) } else { row };
            row.shifted_up(index)
        };
        (0..narrow.bits.width()).map(row).collect()
    }
}
