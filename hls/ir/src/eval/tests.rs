use num_bigint::BigUint;

use super::{eval, float, wide, word};
use crate::Sign::{Signed, Unsigned};
use crate::{Binary, Compare, Float, OpKind, Unary};

fn edges(width: u32) -> Vec<u64> {
    let top = 1 << (width - 1);
    [0, 1, 2, 7, 63, 64, top - 1, top, top + 1, u64::MAX, 0x9e37_79b9_7f4a_7c15]
        .map(|bits| bits & word::mask(width))
        .into()
}

fn assert_paths_agree(kind: &OpKind, args: &[(u64, u32)], width: u32) {
    let big: Vec<BigUint> = args.iter().map(|arg| arg.0.into()).collect();
    let big: Vec<_> = big.iter().zip(args).map(|(bits, arg)| (bits, arg.1)).collect();
    assert_eq!(wide::eval(kind, &big, width), word::eval(kind, args, width).into(), "{kind:?} {args:x?}");
}

#[test]
fn words_and_unbounded_integers_agree() {
    for (width, sign) in [1, 5, 32, 63, 64].into_iter().flat_map(|width| [(width, Signed), (width, Unsigned)])
    {
        for a in edges(width).into_iter().map(|bits| (bits, width)) {
            for op in [Unary::Not, Unary::LeadingZeros, Unary::CountOnes] {
                assert_paths_agree(&OpKind::Unary(op), &[a], width);
            }
            assert_paths_agree(&OpKind::Extend(sign), &[a], 64);
            for format in [16, 32, 64] {
                assert_paths_agree(&OpKind::Float(Float::FromInteger(sign)), &[a], format);
                let number = (a.0.rotate_left(format - 2) & word::mask(format), format);
                assert_paths_agree(&OpKind::Float(Float::ToInteger(sign)), &[number], width);
            }
            for b in edges(width).into_iter().map(|bits| (bits, width)) {
                use Binary::*;
                for op in [Add, Sub, And, Or, Xor, ShiftLeft, ShiftRight(sign), Divide(sign), Remainder(sign)]
                {
                    assert_paths_agree(&OpKind::Binary(op), &[a, b], width);
                }
                for op in [Compare::Equal, Compare::NotEqual, Compare::Less(sign), Compare::LessOrEqual(sign)]
                {
                    assert_paths_agree(&OpKind::Compare(op), &[a, b], 1);
                }
                assert_paths_agree(&OpKind::Multiply(sign), &[a, (b.0 & 7, 3)], 40);
            }
        }
    }
}

#[test]
fn division_is_total() {
    let divide = |a, b| word::binary(Binary::Divide(Signed), a, b, 8);
    assert_eq!([divide(5, 0), divide(0xfb, 0), divide(0x80, 0xff), divide(0xf9, 2)], [0xff, 1, 0x80, 0xfd]);
    assert_eq!(word::binary(Binary::Remainder(Signed), 0xf9, 0, 8), 0xf9);
}

#[test]
fn singles_flush_and_doubles_do_not() {
    let half = 0.5f32.to_bits().into();
    assert_eq!(word::float(Float::Multiply, [0x8080_0000, half, 0], 32, 32), 0x8000_0000);
    assert_eq!(word::float(Float::Multiply, [0x00ff_ffff, half, 0], 32, 32), 0x0080_0000);
    assert_eq!(word::float(Float::Add, [0x007f_ffff, 0x007f_ffff, 0], 32, 32), 0);
    assert_eq!(word::float(Float::Add, [1, 1, 0], 64, 64), 2);
    assert_eq!(word::float(Float::Add, [0xffc0_0001, 0, 0], 32, 32), 0x7fc0_0000);
}

#[test]
fn halves_round_to_even() {
    for bits in 0..0x7c00 {
        let above = if bits == 0x7bff { 65536.0 } else { float::decode(bits + 1, 16) };
        let tie = (float::decode(bits, 16) + above) / 2.0;
        let round = |value: f64| word::float(Float::Resize, [value.to_bits(), 0, 0], 64, 16);
        assert_eq!([tie.next_down(), tie, tie.next_up()].map(round), [bits, bits + bits % 2, bits + 1]);
    }
    assert_eq!(float::decode(0xc100, 16), -2.5);
}

#[test]
fn wide_integers_round_once() {
    let just_over_a_tie = (1u128 << 120) + (1 << 96) + 1;
    let single = eval(&OpKind::Float(Float::FromInteger(Unsigned)), &[(&just_over_a_tie.into(), 128)], 32);
    assert_eq!(single, (just_over_a_tie as f32).to_bits().into());
    let back = eval(&OpKind::Float(Float::ToInteger(Signed)), &[(&single, 32)], 100);
    assert_eq!(back, ((1u128 << 99) - 1).into());
}
