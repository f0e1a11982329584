//! Checks the analysis against enumeration on random nests, and its precision on known ones.

use std::collections::HashMap;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use weir_ir::{
    Access, Binary, Builder, Compare, Exit, Kernel, Loop, LoopId, LoopPragmas, OpKind, Order, Param,
    ParamKind, Place, Scalar, Sign, Span, Stmt, Value,
};

use crate::{Analysis, Direction, Stride};

const SIZE: u32 = 2;

/// Arguments: two buffers that may alias, and a size.
fn kernel(fill: impl FnOnce(&mut Builder, Value)) -> Kernel {
    let buffer = ParamKind::Buffer { restrict: false, constant: false, location: None };
    let size = ParamKind::Number { scalar: Scalar::Signed { bytes: 4 }, lanes: 1 };
    let params =
        [buffer.clone(), buffer, size].map(|kind| Param { name: "p".into(), type_name: "t".into(), kind });
    let mut kernel = Kernel { params: params.into(), ..Kernel::default() };
    let mut b = Builder::new(&mut kernel);
    let n = b.op(OpKind::Param(SIZE), &[], 32);
    fill(&mut b, n);
    kernel.body = b.body;
    kernel
}

fn int(b: &mut Builder, number: i32) -> Value {
    b.constant(number as u32, 32)
}

fn promise(b: &mut Builder, kind: OpKind, x: Value, y: Value) -> Value {
    let value = b.op(kind, &[x, y], 32);
    b.kernel.ops[value].no_wrap.signed = true;
    value
}

/// `row * pitch + column`
fn index(b: &mut Builder, row: Value, pitch: Value, column: Value) -> Value {
    let start = promise(b, OpKind::Multiply(Sign::Signed), row, pitch);
    promise(b, OpKind::Binary(Binary::Add), start, column)
}

/// `for (int i = 0; i < count; i++)`
fn repeat(b: &mut Builder, count: Value, fill: impl FnOnce(&mut Builder, Value)) -> LoopId {
    let zero = int(b, 0);
    let guard = b.compare(Compare::Less(Sign::Signed), zero, count);
    let counter = b.loop_value(32);
    let outer = std::mem::take(&mut b.body);
    fill(b, counter);
    let id = b.kernel.loops.push(Loop {
        span: Span::default(),
        guard,
        counter,
        exit: Exit::Count(count),
        carried: Vec::new(),
        body: std::mem::replace(&mut b.body, outer),
        fresh: Vec::new(),
        parallel: false,
        pragmas: LoopPragmas::default(),
    });
    b.body.push(Stmt::Loop(id));
    id
}

fn access(b: &mut Builder, store: bool, buffer: u32, element: Value, bytes: u32) -> Value {
    let base = b.op(OpKind::Param(buffer), &[], 64);
    let (wide, two) = (b.resize(element, Sign::Signed, 64), int(b, 2));
    let offset = b.binary(Binary::ShiftLeft, wide, two);
    let address = b.binary(Binary::Add, base, offset);
    let (enable, data) = (b.constant(1u8, 1), b.constant(0u8, bytes * 8));
    let access = Access { place: Place::Global(vec![buffer]), align: 4, order: Order::Plain };
    if store {
        b.op(OpKind::Store(access), &[enable, address, data], 0)
    } else {
        b.op(OpKind::Load(access), &[enable, address], bytes * 8)
    }
}

fn random_index(b: &mut Builder, rng: &mut ChaCha8Rng, n: Value, counters: &[Value], plain: bool) -> Value {
    let mut sum = int(b, rng.random_range(-3..4));
    for &counter in counters {
        let pitch = if !plain && rng.random_ratio(1, 4) { n } else { int(b, rng.random_range(-2..4)) };
        sum = index(b, counter, pitch, sum);
    }
    let small = int(b, rng.random_range(1..5));
    match if plain { u8::MAX } else { rng.random_range(0..16) } {
        0 => b.binary(Binary::And, sum, small),
        1 => b.binary(Binary::Or, sum, small),
        2 => b.binary(Binary::ShiftRight(Sign::Signed), sum, small),
        3 => b.binary(Binary::Remainder(Sign::Signed), sum, small),
        4 => b.binary(Binary::Divide(Sign::Signed), sum, small),
        5 | 6 => {
            let narrow = b.extract(sum, 0, 3);
            b.resize(narrow, if rng.random() { Sign::Signed } else { Sign::Unsigned }, 32)
        }
        7 => {
            let less = b.compare(Compare::Less(Sign::Signed), sum, small);
            b.select(less, sum, n)
        }
        _ => sum,
    }
}

fn random_body(b: &mut Builder, rng: &mut ChaCha8Rng, n: Value, counters: &[Value], plain: bool) {
    for _ in 0..rng.random_range(1..3) {
        if counters.len() < 3 && rng.random_ratio(2, 3) {
            let count = match rng.random_range(0..4) {
                0 if !plain => n,
                1 if !plain => random_index(b, rng, n, &counters[..counters.len().min(1)], false),
                _ => int(b, rng.random_range(1..5)),
            };
            repeat(b, count, |b, i| random_body(b, rng, n, &[counters, &[i]].concat(), plain));
        } else {
            let element = random_index(b, rng, n, counters, plain);
            access(b, rng.random(), rng.random_range(0..2), element, 4 * rng.random_range(1..3));
        }
    }
}

struct Event {
    access: Value,
    iteration: Vec<(LoopId, u64)>,
    bytes: std::ops::Range<i128>,
}

/// Runs a kernel with one buffer passed twice, and checks each value's range and form on the way.
struct Run<'a> {
    analysis: &'a Analysis<'a>,
    size: i128,
    values: HashMap<Value, i128>,
    events: Vec<Event>,
}

impl Run<'_> {
    fn number(&self, value: Value, sign: Sign) -> i128 {
        let spare = 128 - self.analysis.kernel.width(value);
        let top = self.values[&value] << spare;
        if sign == Sign::Signed { top >> spare } else { (top as u128 >> spare) as i128 }
    }

    fn set(&mut self, value: Value, bits: i128) {
        self.values.insert(value, bits);
        for sign in [Sign::Signed, Sign::Unsigned] {
            let range = self.analysis.range(value, sign);
            assert!((range.min..=range.max).contains(&self.number(value, sign)), "{value}: {range:?}");
        }
        let affine = self.analysis.affine(value);
        let atom = |&atom: &Value| self.number(atom, self.analysis.atom_sign(atom));
        let sum: i128 = affine.terms().map(|(term, c)| c * term.iter().map(atom).product::<i128>()).sum();
        assert!((sum + affine.constant - bits).trailing_zeros() >= self.analysis.kernel.width(value));
        assert!(bits.trailing_zeros() >= self.analysis.low_zeros(value));
    }

    fn body(&mut self, iteration: &[(LoopId, u64)]) {
        let kernel = self.analysis.kernel;
        for &stmt in kernel.body_of(iteration.last().map(|&(id, _)| id)) {
            match stmt {
                Stmt::Op(value) => self.op(value, iteration),
                Stmt::Loop(id) => {
                    let Exit::Count(count) = kernel.loops[id].exit else { unreachable!() };
                    for counter in 0..self.number(count, Sign::Signed) {
                        self.set(kernel.loops[id].counter, counter);
                        self.body(&[iteration, &[(id, counter as u64)]].concat());
                    }
                }
            }
        }
    }

    fn op(&mut self, value: Value, iteration: &[(LoopId, u64)]) {
        let op = &self.analysis.kernel.ops[value];
        let arg = |index: usize| self.number(op.args[index], Sign::Signed);
        let bits = match &op.kind {
            OpKind::Load(_) | OpKind::Store(_) => {
                let bytes = arg(1)..arg(1) + i128::from(self.analysis.bytes(value));
                return self.events.push(Event { access: value, iteration: iteration.into(), bytes });
            }
            OpKind::Const(bits) => bits.try_into().unwrap(),
            OpKind::Param(SIZE) => self.size,
            OpKind::Param(_) => 1 << 20,
            OpKind::Binary(Binary::Add) => arg(0) + arg(1),
            OpKind::Binary(Binary::And) => arg(0) & arg(1),
            OpKind::Binary(Binary::Or) => arg(0) | arg(1),
            OpKind::Binary(Binary::ShiftLeft) => arg(0) << arg(1),
            OpKind::Binary(Binary::ShiftRight(_)) => arg(0) >> arg(1),
            OpKind::Binary(Binary::Divide(_)) => arg(0) / arg(1),
            OpKind::Binary(Binary::Remainder(_)) => arg(0) % arg(1),
            OpKind::Multiply(_) => arg(0) * arg(1),
            OpKind::Compare(_) => (arg(0) < arg(1)).into(),
            OpKind::Select => arg(if arg(0) == 0 { 2 } else { 1 }),
            OpKind::Extend(sign) => self.number(op.args[0], *sign),
            _ => arg(0),
        };
        self.set(value, bits);
    }
}

type Distances = HashMap<(Value, Value, Option<LoopId>), u64>;

fn enumerated(analysis: &Analysis, size: i128) -> Distances {
    let mut run = Run { analysis, size, values: HashMap::new(), events: Vec::new() };
    run.body(&[]);
    let mut found = Distances::new();
    for (position, to) in run.events.iter().enumerate() {
        for from in &run.events[..position] {
            let writes = [from, to].iter().any(|event| analysis.kernel.width(event.access) == 0);
            if writes && from.bytes.start < to.bytes.end && to.bytes.start < from.bytes.end {
                let mut common = from.iteration.iter().zip(&to.iteration).take_while(|(a, b)| a.0 == b.0);
                let (carrier, distance) =
                    common.find(|(a, b)| a != b).map_or((None, 0), |(a, b)| (Some(a.0), b.1 - a.1));
                let least = found.entry((from.access, to.access, carrier)).or_insert(distance);
                *least = distance.min(*least);
            }
        }
    }
    found
}

fn analysed(analysis: &Analysis) -> Distances {
    analysis.dependences().into_iter().map(|d| ((d.from, d.to, d.carrier), d.distance)).collect()
}

fn random_kernel(seed: u64, plain: bool) -> Kernel {
    kernel(|b, n| random_body(b, &mut ChaCha8Rng::seed_from_u64(seed), n, &[], plain))
}

#[test]
fn every_real_dependence_is_found() {
    for seed in 0..600 {
        let kernel = random_kernel(seed, false);
        let analysis = Analysis::new(&kernel);
        let claimed = analysed(&analysis);
        for (key, distance) in [-1, 1, 2, 5].into_iter().flat_map(|size| enumerated(&analysis, size)) {
            assert!(claimed.get(&key).is_some_and(|&least| least <= distance), "seed {seed}: {key:?}");
        }
    }
}

#[test]
fn nearly_every_dependence_claimed_of_a_plain_nest_is_real() {
    let (mut claimed, mut exact) = (0, 0);
    for seed in 0..300 {
        let kernel = random_kernel(seed, true);
        let analysis = Analysis::new(&kernel);
        let real = enumerated(&analysis, 0);
        for (key, distance) in analysed(&analysis) {
            claimed += 1;
            exact += usize::from(real.get(&key) == Some(&distance));
        }
    }
    assert!(exact * 100 >= claimed * 96, "{exact} of {claimed}");
}

#[test]
fn rows_of_run_time_length_are_told_apart() {
    for by_columns in [false, true] {
        let (mut middle, mut store) = (None, None);
        let kernel = kernel(|b, n| {
            repeat(b, n, |b, i| {
                middle = Some(repeat(b, n, |b, _| {
                    repeat(b, n, |b, j| {
                        let element = if by_columns { index(b, j, n, i) } else { index(b, i, n, j) };
                        store = Some(access(b, true, 0, element, 4));
                    });
                }));
            });
        });
        let (analysis, store) = (Analysis::new(&kernel), store.unwrap());
        assert_eq!(analysed(&analysis), Distances::from([((store, store, middle), 1)]));
        let stride = analysis.stride(store, analysis.nesting.of_value[store].unwrap());
        assert_eq!(stride == Stride::Constant(4), !by_columns);
        assert_eq!(matches!(stride, Stride::Invariant(_)), by_columns);
    }
}

#[test]
fn hundreds_of_unrolled_stores_are_independent() {
    let kernel = kernel(|b, n| {
        repeat(b, n, |b, i| {
            for lane in 0..300 {
                let (lanes, lane) = (int(b, 300), int(b, lane));
                let element = index(b, i, lanes, lane);
                access(b, true, 0, element, 4);
            }
        });
    });
    assert_eq!(Analysis::new(&kernel).dependences(), []);
}

#[test]
fn a_dependence_on_the_last_row_runs_the_way_of_its_column() {
    for (shift, expected) in [(-1, [true, false]), (0, [false, false]), (1, [false, true])] {
        let (mut outer, mut inner) = (None, None);
        let kernel = kernel(|b, _| {
            let (count, pitch, shift) = (int(b, 8), int(b, 100), int(b, shift - 100));
            outer = Some(repeat(b, count, |b, i| {
                inner = Some(repeat(b, count, |b, j| {
                    let here = index(b, i, pitch, j);
                    let above = promise(b, OpKind::Binary(Binary::Add), here, shift);
                    access(b, false, 0, above, 4);
                    access(b, true, 0, here, 4);
                }));
            }));
        });
        let analysis = Analysis::new(&kernel);
        let [dependence] = analysis.dependences()[..] else { panic!("one dependence") };
        assert_eq!(dependence.carrier, outer);
        let ways = [Direction::Forwards, Direction::Backwards];
        assert_eq!(ways.map(|way| analysis.may_run(&dependence, way, inner.unwrap())), expected);
    }
}
