//! The fewest low bits from which each value can be extended.

use weir_analysis::{Analysis, Range};
use weir_ir::{Binary, Builder, OpKind, SecondaryMap, Sign, Stmt, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fit {
    pub bits: u32,
    pub sign: Sign,
}

impl Fit {
    const ZERO: Self = Self { bits: 1, sign: Sign::Unsigned };

    pub fn of(range: Range) -> Self {
        let magnitude =
            |number: i128| i128::BITS - (if number < 0 { !number } else { number }).leading_zeros();
        let bits = magnitude(range.min).max(magnitude(range.max));
        match range {
            Range::ANY => Self { bits: u32::MAX, sign: Sign::Signed },
            _ if range.min < 0 => Self { bits: bits + 1, sign: Sign::Signed },
            _ => Self { bits: bits.max(1), sign: Sign::Unsigned },
        }
    }

    /// The bits that it takes if read with that sign.
    pub fn bits_as(self, sign: Sign) -> u32 {
        self.bits.saturating_add((self.sign != sign).into())
    }

    /// What holds both.
    pub fn union(self, other: Self) -> Self {
        let sign = if self.sign == other.sign { self.sign } else { Sign::Signed };
        Self { bits: self.bits_as(sign).max(other.bits_as(sign)), sign }
    }

    /// Cuts a value that is known to fit and extends it again, which shows that to later passes.
    pub fn impose(self, b: &mut Builder, value: Value) -> Value {
        let width = b.width(value);
        let low = b.extract(value, 0, self.bits.min(width));
        b.resize(low, self.sign, width)
    }

    fn within(self, width: u32) -> Self {
        if self.bits < width { self } else { Self { bits: width, sign: Sign::Signed } }
    }
}

pub(super) struct Fits<'a> {
    analysis: &'a Analysis<'a>,
    fits: SecondaryMap<Value, Fit>,
}

impl<'a> Fits<'a> {
    /// Ranges say nothing of carried values. Those, and the choices among them, start from the
    /// narrowest fit and grow until nothing changes.
    pub fn new(analysis: &'a Analysis<'a>) -> Self {
        let kernel = analysis.kernel;
        let mut limits = SecondaryMap::with_default(Fit::ZERO);
        let mut heirs = SecondaryMap::<Value, Vec<Value>>::new();
        let mut fits = limits.clone();
        let mut pending = Vec::new();
        let mut define = |value: Value, sources: &[Value]| {
            let [signed, unsigned] =
                [Sign::Signed, Sign::Unsigned].map(|sign| Fit::of(analysis.range(value, sign)));
            limits[value] =
                if unsigned.bits <= signed.bits { unsigned } else { signed }.within(kernel.width(value));
            sources.iter().for_each(|&source| heirs[source].push(value));
            if sources.is_empty() {
                fits[value] = limits[value];
            }
            pending.push(value);
        };
        kernel.walk(|stmt, _| match stmt {
            Stmt::Op(value) => match (&kernel.ops[value].kind, kernel.ops[value].args.as_slice()) {
                (OpKind::Select, [_, sources @ ..])
                | (OpKind::Binary(Binary::And | Binary::Or | Binary::Xor), sources) => define(value, sources),
                _ => define(value, &[]),
            },
            Stmt::Loop(id) => {
                define(kernel.loops[id].counter, &[]);
                for c in &kernel.loops[id].carried {
                    [c.current, c.result].into_iter().for_each(|value| define(value, &[c.init, c.next]));
                }
            }
        });
        while let Some(source) = pending.pop() {
            for &heir in &heirs[source] {
                let grown = fits[heir].union(fits[source]);
                let grown = if grown.bits < limits[heir].bits { grown } else { limits[heir] };
                if grown != fits[heir] && fits[heir] != limits[heir] {
                    fits[heir] = grown;
                    pending.push(heir);
                }
            }
        }
        Self { analysis, fits }
    }

    pub fn get(&self, value: Value) -> Fit {
        self.fits[value]
    }

    /// Of the number that the value's bits spell with that sign.
    pub fn read_as(&self, value: Value, sign: Sign) -> Fit {
        let (fit, width) = (self.fits[value], self.analysis.kernel.width(value));
        if fit.bits < width && (fit.sign == Sign::Unsigned || sign == Sign::Signed) {
            fit
        } else {
            Fit { bits: width, sign }
        }
    }
}
