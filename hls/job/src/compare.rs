//! Compares a buffer with what it should hold.

use crate::{Array, Number};

const SHOWN: usize = 5;

/// Lines that count the wrong elements and show the first; none if all are right. The elements are
/// of the wanted array's type. Floats may be off by `tolerance * (1 + |wanted|)`, and all NaNs are alike.
pub fn differences(name: &str, got: &[u8], wanted: &Array, tolerance: f64) -> Vec<String> {
    if got == wanted.bytes {
        return Vec::new();
    }
    let (size, scalar) = (wanted.element_bytes(), wanted.scalar());
    let close = |got, wanted| {
        let Some(scalar) = scalar else { return false };
        let [got, wanted] = [got, wanted].map(|bytes| Number::decode(bytes, scalar).float());
        let near =
            tolerance > 0.0 && wanted.is_finite() && (got - wanted).abs() <= tolerance * (1.0 + wanted.abs());
        near || got.is_nan() && wanted.is_nan()
    };
    let show = |bytes| {
        scalar.map_or_else(|| format!("{bytes:02x?}"), |scalar| Number::decode(bytes, scalar).to_string())
    };
    let pairs = got.chunks(size).zip(wanted.bytes.chunks(size)).enumerate();
    let mut wrong = pairs.filter(|&(_, (got, wanted))| got != wanted && !close(got, wanted));
    let describe = |(index, (got, wanted))| format!("{name}[{index}] is {}, not {}", show(got), show(wanted));
    let mut lines: Vec<String> = wrong.by_ref().take(SHOWN).map(describe).collect();
    if !lines.is_empty() {
        lines.push(format!("{} of {} elements differ", lines.len() + wrong.count(), got.len() / size));
    }
    lines
}
