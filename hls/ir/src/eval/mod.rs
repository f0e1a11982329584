//! What the pure operations compute.

mod float;
mod wide;
pub mod word;

#[cfg(test)]
mod tests;

use num_bigint::BigUint;
use smallvec::SmallVec;

use crate::OpKind;

/// The result of a pure operation on arguments that each come with their width.
///
/// # Panics
/// If the operation is not a function of its arguments: it has an effect, or a launch or loop sets it.
pub fn eval(kind: &OpKind, args: &[(&BigUint, u32)], width: u32) -> BigUint {
    if width > u64::BITS || args.iter().any(|&(_, width)| width > u64::BITS) {
        return wide::eval(kind, args, width);
    }
    let words: SmallVec<[_; 3]> = args.iter().map(|&(bits, width)| (word::low(bits), width)).collect();
    word::eval(kind, &words, width).into()
}
