//! OpenCL's scalar types. A value is its bits.

use rand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Signed(u32),
    Unsigned(u32),
    Half,
    Float,
    Double,
}

use Type::{Double, Float, Half, Signed, Unsigned};

pub const INT: Type = Signed(32);
pub const INTEGERS: [Type; 8] =
    [Signed(8), Unsigned(8), Signed(16), Unsigned(16), Signed(32), Unsigned(32), Signed(64), Unsigned(64)];
pub const REALS: [Type; 2] = [Float, Double];

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Signed(bits) | Unsigned(bits) => bits,
            Half => 16,
            Float => 32,
            Double => 64,
        }
    }

    pub fn name(self) -> String {
        match self {
            Signed(bits) => ["char", "short", "int", "long"][bits.ilog2() as usize - 3].to_owned(),
            Unsigned(bits) => format!("u{}", Signed(bits).name()),
            _ => format!("{self:?}").to_lowercase(),
        }
    }

    pub fn is_real(self) -> bool {
        matches!(self, Half | Float | Double)
    }

    pub fn range(self) -> (i128, i128) {
        let least = if matches!(self, Signed(_)) { -1 << (self.bits() - 1) } else { 0 };
        (least, least + (1 << self.bits()) - 1)
    }

    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & u64::MAX >> (64 - self.bits())
    }

    pub fn saturate(self, value: i128) -> i128 {
        value.clamp(self.range().0, self.range().1)
    }

    pub fn integer(self, bits: u64) -> i128 {
        i128::from(bits) - if i128::from(bits) > self.range().1 { 1 << self.bits() } else { 0 }
    }

    /// Exact for a float, and rounded for a wide integer.
    pub fn real(self, bits: u64) -> f64 {
        match self {
            Double => f64::from_bits(bits),
            Float => f32::from_bits(bits as u32).into(),
            Half => {
                let (exponent, fraction) = (bits as i32 >> 10 & 31, (bits & 1023) as f64);
                let magnitude = match exponent {
                    0 => fraction * 2f64.powi(-24),
                    31 if fraction == 0.0 => f64::INFINITY,
                    31 => f64::NAN,
                    _ => (fraction + 1024.0) * 2f64.powi(exponent - 25),
                };
                if bits >> 15 == 1 { -magnitude } else { magnitude }
            }
            _ => self.integer(bits) as f64,
        }
    }

    pub fn nearest(self, value: f64) -> u64 {
        if self == Double { value.to_bits() } else { (value as f32).to_bits().into() }
    }

    /// What weir may take a value for: a subnormal `float` counts as zero.
    pub fn flushed(self, bits: u64) -> u64 {
        if self == Float && f32::from_bits(bits as u32).is_subnormal() { bits & 1 << 31 } else { bits }
    }

    pub fn is_within(self, result: u64, exact: f64, ulps: f64) -> bool {
        let (got, rounded) = (self.real(result), self.real(self.nearest(exact)));
        let (least, greatest, epsilon) = match self {
            Double => (f64::MIN_POSITIVE, f64::MAX, f64::EPSILON),
            _ => (f32::MIN_POSITIVE.into(), f32::MAX.into(), f32::EPSILON.into()),
        };
        if exact.is_nan() || got.is_nan() {
            return exact.is_nan() && got.is_nan();
        }
        if exact == 0.0 && self == Float || exact.is_infinite() || got == rounded {
            return got.to_bits() == rounded.to_bits() || exact != 0.0 && got == rounded;
        }
        let binade = f64::from_bits(exact.abs().clamp(least, greatest).to_bits() >> 52 << 52);
        let allowed = ulps * (binade * epsilon);
        let may_flush = self == Float && exact.abs() - allowed < least;
        (got.clamp(-greatest, greatest) - exact).abs() <= allowed || may_flush && got == 0.0
    }

    /// The most telling come first.
    pub fn edges(self) -> Vec<u64> {
        if !self.is_real() || self == Half {
            let (least, most) = Signed(self.bits()).range();
            let near = [0, 1, -1, least, most, 2, -2, least + 1, most - 1, 3, 7, 127, 128, 255, 256, -129];
            let far = [
                0x7c00,
                0xfc00,
                0x3c00,
                0x400,
                (1 << 24) + 1,
                (1 << 24) + 3,
                (1 << 53) + 1,
                1 << 31,
                1 << 32,
            ];
            return near.into_iter().chain(far).map(|value| self.wrap(value)).collect();
        }
        let (infinity, normal) = (self.nearest(f64::INFINITY), 1 << if self == Float { 23 } else { 52 });
        let one = self.nearest(1.0);
        let plain = [0.0, 1.0, f64::INFINITY, f64::NAN, 0.5, 2.5, 3.0].map(|value| self.nearest(value));
        let odd = [infinity - 1, normal, normal - 1, 1, one - 1, one + 1];
        let more = [2.0, 1.5, 0.25, 10.0, 88.5, 127.5, 255.5, 709.5, 65504.0, 65520.0, 1e-7, 1e10, 1e22];
        // Just above and below the least normal float.
        let more = [1.8332687545209818e-38].into_iter().chain(more).chain([1e-40]);
        let powers = [23, 24, 31, 32, 63, 64].map(|exponent| 2f64.powi(exponent));
        // The last is the float that lies closest to a multiple of pi/2.
        let angles = [std::f64::consts::FRAC_PI_2, std::f64::consts::PI, 16367173.0 * 2f64.powi(72)];
        let rest = more.chain(powers).chain(angles).map(|value| self.nearest(value));
        plain
            .into_iter()
            .chain(odd)
            .chain(rest)
            .flat_map(|bits| [bits, bits | 1 << (self.bits() - 1)])
            .collect()
    }

    pub fn random(self, random: &mut impl Rng) -> u64 {
        let any = self.wrap(random.random::<u64>().into());
        match (self, random.random_range(0..4)) {
            (Half, _) | (_, 0) => any,
            (Float | Double, 1) => self.nearest(random.random_range(-1.0..2.0)),
            (Float | Double, _) => {
                self.nearest(random.random_range(-1.0..1.0) * 2f64.powi(random.random_range(-12..12)))
            }
            _ => self.wrap(self.integer(any) >> random.random_range(0..self.bits())),
        }
    }
}
