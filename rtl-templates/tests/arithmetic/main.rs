//! Every operator against the interpreter's arithmetic. `make check-floats` runs the long version.

mod bench;
mod operands;

use bench::{Case, check};
use weir_boards::Target;
use weir_ir::Sign::{Signed, Unsigned};
use weir_ir::{Binary, Compare, Float, FloatCompare, OpKind, Unary};

fn target(board: &str, clock_mhz: u32) -> Target {
    Target { clock_mhz, ..Target::named(board).unwrap() }
}

fn float(float: Float, operands: &[u32], width: u32) -> Case {
    Case::new(OpKind::Float(float), operands, width)
}

fn add_and_multiply(width: u32) -> Vec<Case> {
    vec![
        float(Float::Add, &[width; 2], width),
        float(Float::Multiply, &[width; 2], width),
        Case { kind: None, operands: vec![width; 3], width, constant: None },
    ]
}

fn floats(width: u32) -> Vec<Case> {
    let mut cases = add_and_multiply(width);
    cases.extend([
        float(Float::Divide, &[width; 2], width),
        float(Float::Sqrt, &[width], width),
        float(Float::Fma, &[width; 3], width),
    ]);
    // Between them, these two tell all four outcomes apart.
    for [less, equal, greater, unordered] in [[true, true, false, false], [true, false, false, true]] {
        cases.push(float(Float::Compare(FloatCompare { less, equal, greater, unordered }), &[width; 2], 1));
    }
    cases.extend(
        [16, 32, 64].into_iter().filter(|&to| to != width).map(|to| float(Float::Resize, &[width], to)),
    );
    cases.into_iter().chain(conversions(width, &[32, 64])).collect()
}

fn conversions(width: u32, integers: &[u32]) -> Vec<Case> {
    let both_ways = |integer, sign| {
        [float(Float::FromInteger(sign), &[integer], width), float(Float::ToInteger(sign), &[width], integer)]
    };
    integers
        .iter()
        .flat_map(|&integer| [both_ways(integer, Signed), both_ways(integer, Unsigned)])
        .flatten()
        .collect()
}

fn integers(width: u32) -> Vec<Case> {
    let binary = |binary| Case::new(OpKind::Binary(binary), &[width; 2], width);
    let compare = |compare| Case::new(OpKind::Compare(compare), &[width; 2], 1);
    let unary = |unary| Case::new(OpKind::Unary(unary), &[width], width);
    let shift = |shift, amount| Case::new(OpKind::Binary(shift), &[width, amount], width);
    let mut cases = vec![
        binary(Binary::Add),
        binary(Binary::Sub),
        compare(Compare::Equal),
        compare(Compare::NotEqual),
        unary(Unary::LeadingZeros),
        unary(Unary::CountOnes),
        shift(Binary::ShiftLeft, 9),
    ];
    for (sign, amount) in [(Signed, 8), (Unsigned, 3)] {
        cases.extend([compare(Compare::Less(sign)), compare(Compare::LessOrEqual(sign))]);
        cases.push(shift(Binary::ShiftRight(sign), amount));
        if width <= 64 {
            cases.extend([binary(Binary::Divide(sign)), binary(Binary::Remainder(sign))]);
        }
    }
    cases
}

#[test]
fn floats_of_half_precision() {
    check(&target("ecp5_sram", 50), &floats(16));
}

#[test]
fn floats_of_single_precision() {
    check(&target("ecp5_sram", 100), &floats(32));
}

#[test]
fn floats_of_double_precision() {
    check(&target("a10gx", 240), &floats(64));
}

#[test]
fn floats_in_the_hard_dsp() {
    check(&target("a10gx", 240), &add_and_multiply(32));
}

#[test]
fn products_with_constants_spare_multipliers() {
    let target = target("ecp5_sram", 100);
    let with = |case: Case, factor: f32| Case { constant: Some(factor.to_bits().into()), ..case };
    let product = |factor| with(float(Float::Multiply, &[32; 2], 32), factor);
    assert_eq!([8.0, 1.5, 1.25, 0.01].map(|by| product(by).operator(&target).cell.area.dsps), [0, 0, 2, 4]);
    let factors = [8.0, -0.5, 1.5, 1.25, 3e38, f32::MIN_POSITIVE, 1e-40, -0.0, f32::INFINITY, f32::NAN];
    let mut cases: Vec<_> = factors.into_iter().map(product).collect();
    cases.extend([2.0, -0.75].map(|factor| with(float(Float::Fma, &[32; 3], 32), factor)));
    check(&target, &cases);
}

#[test]
fn the_slowest_and_the_fastest_clock() {
    check(&target("a10gx", 1), &add_and_multiply(32));
    check(&target("ecp5_sram", 1), &add_and_multiply(16)[..2]);
    check(&target("ecp5_sram", 2000), &add_and_multiply(32)[..2]);
    check(&target("ecp5_sram", 2000), &integers(13));
}

#[test]
fn conversions_of_odd_integers() {
    check(
        &target("a10gx", 240),
        &[16, 32].into_iter().flat_map(|width| conversions(width, &[1, 2, 9, 131])).collect::<Vec<_>>(),
    );
}

#[test]
fn integers_of_any_width() {
    check(&target("a10gx", 300), &[1, 2, 3, 32, 200].into_iter().flat_map(integers).collect::<Vec<_>>());
}

#[test]
fn products_of_any_widths() {
    let shapes = [
        [1, 1, 1],
        [1, 1, 3],
        [2, 9, 16],
        [40, 2, 20],
        [8, 8, 32],
        [18, 18, 36],
        [19, 18, 37],
        [20, 36, 35],
        [5, 40, 20],
        [27, 28, 60],
        [32, 32, 32],
        [32, 32, 64],
        [64, 64, 8],
        [64, 64, 128],
    ];
    let products = |[a, b, width]: [u32; 3]| {
        [Signed, Unsigned].map(|sign| Case::new(OpKind::Multiply(sign), &[a, b], width))
    };
    let cases: Vec<Case> = shapes.into_iter().flat_map(products).collect();
    check(&target("ecp5_sram", 100), &cases);
    check(&target("a10gx", 240), &cases);
}

#[test]
fn a_faster_clock_gives_more_stages_that_each_fit_it() {
    for case in floats(32) {
        let timings = [50, 100, 125].map(|clock_mhz| {
            let target = target("ecp5_sram", clock_mhz);
            let timing = case.operator(&target).timing;
            assert!(timing.input.max(timing.output) <= target.device.logic_time(target.period()));
            timing.latency
        });
        assert!(timings.is_sorted());
    }
}
