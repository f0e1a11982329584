//! Random OpenCL kernels that are free of races and undefined behaviour, and stay so when shrunk.
//!
//! Each seed turns on only some features, so that plain nests, which the optimiser rewrites most,
//! are as common as tangled ones.

mod arrays;
mod channels;
mod expression;
mod groups;
mod idioms;
mod index;
mod kernel;
mod loops;
mod memories;
mod nest;
mod statement;
mod types;
mod wavefront;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub use memories::FIRST_SEED as FIRST_MEMORY_SEED;
use types::{DOUBLE, Element, FLOAT, INT, Type, UCHAR, UINT, ULONG, USHORT};

/// The launches of one seed have this many queues to themselves.
pub const QUEUES: u32 = 4;

/// How the name of a kernel with barriers starts.
pub const WITH_BARRIERS: &str = "group";

/// A source and its job.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// The first, if several were joined.
    pub seed: u64,
    pub source: String,
    pub(crate) buffers: String,
    pub(crate) launches: Vec<String>,
}

impl Case {
    /// One case in which all of these run at once.
    pub fn join(cases: &[Case]) -> Self {
        Self {
            seed: cases[0].seed,
            source: cases.iter().map(|case| &*case.source).collect(),
            buffers: cases.iter().map(|case| &*case.buffers).collect(),
            launches: cases.iter().flat_map(|case| case.launches.clone()).collect(),
        }
    }

    pub fn job(&self, source_file: &str) -> String {
        format!("source = {source_file:?}\n\n[buffers]\n{}\n{}", self.buffers, self.launches.join("\n"))
    }
}

/// One kernel, or a few that are joined by channels. Every name at file scope holds the seed, and
/// the source carries the marks of [`crate::shrink`] until [`finish`] has seen it.
pub fn generate(seed: u64) -> Case {
    if seed >= FIRST_MEMORY_SEED {
        return memories::generate(seed);
    }
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let features = Features::draw(seed, &mut rng);
    Generator {
        rng,
        features,
        seed,
        case: Case { seed, ..Case::default() },
        names: 0,
        state: KernelState::default(),
    }
    .unit()
}

/// Other compilers get queues that are long enough for the kernels to run one after another.
const CHANNELS: &str = "\
#ifdef INTELFPGA_CL
#pragma OPENCL EXTENSION cl_intel_channels : enable
#define CHANNEL(type, name, n) channel type name __attribute__((depth(n)));
#else
#define CHANNEL(type, name, n) __global struct { int head, tail; type values[512]; } name;
#define write_channel_intel(c, value) (c.values[c.tail++] = (value))
#define read_channel_intel(c) c.values[c.head++]
#define write_channel_nb_intel(c, value) (write_channel_intel(c, value), 1)
#define read_channel_nb_intel(c, ok) (*(ok) = true, read_channel_intel(c))
#endif
";

/// Makes generated source into a whole file.
pub fn finish(marked: &str) -> String {
    let text = crate::shrink::render(marked);
    let needed = [("CHANNEL(", CHANNELS), ("record", types::RECORD), ("overlay", types::OVERLAY)];
    needed.iter().filter(|(word, _)| text.contains(word)).map(|it| it.1).collect::<String>() + &text
}

struct Features {
    types: Vec<Type>,
    vectors: bool,
    aggregates: bool,
    branches: bool,
    jumps: bool,
    irregular_loops: bool,
    gathers: bool,
    pointers: bool,
    aliasing: bool,
    on_chip: bool,
    tables: bool,
    division: bool,
    built_ins: bool,
    atomics: bool,
    pragmas: bool,
    attributes: bool,
    /// Regular nests count down, in steps, or over half of their range.
    other_counting: bool,
    unsigned_indices: bool,
    /// The guard of a do-while loop tests a value that only follows its index.
    loose_guards: bool,
    /// Regular nests always stand in a loop over time.
    time_steps: bool,
    /// They may work on the rows of a private array.
    private_rows: bool,
    /// They may read a row or an element that one of their iterations writes.
    pivots: bool,
    /// They may fill a table in place, from the neighbours of each cell.
    wavefronts: bool,
    expression_depth: u32,
    block_length: u32,
    /// How often one statement may run in a launch.
    max_runs: i64,
}

impl Features {
    fn draw(seed: u64, rng: &mut ChaCha8Rng) -> Self {
        let all = [UINT, UINT, INT, INT, FLOAT, FLOAT, UCHAR, UCHAR.signed(), USHORT, USHORT.signed()];
        let rare = [ULONG, ULONG.signed(), DOUBLE];
        let types = (0..rng.random_range(1..=3))
            .map(|_| {
                *if rng.random_bool(0.1) { &rare[..] } else { &all }.choose(rng).expect("there are types")
            })
            .collect();
        let density = [0.1, 0.3, 0.6][rng.random_range(0..3)];
        let mut on = |weight: f64| rng.random_bool(density * weight);
        Self {
            types,
            vectors: on(0.5),
            aggregates: on(0.7),
            branches: on(1.5),
            jumps: on(1.0),
            irregular_loops: on(1.2),
            gathers: on(1.2),
            pointers: on(0.7),
            aliasing: on(1.0),
            on_chip: on(1.6),
            tables: on(0.8),
            division: on(0.5),
            built_ins: on(0.8),
            atomics: on(0.4),
            pragmas: on(1.0),
            attributes: on(1.0),
            other_counting: seed % 5 < 2,
            unsigned_indices: seed.is_multiple_of(5),
            loose_guards: seed % 11 == 3,
            time_steps: seed % 11 == 5,
            private_rows: seed % 11 == 7,
            wavefronts: seed % 11 == 1,
            pivots: seed % 11 == 9,
            expression_depth: rng.random_range(1..=2),
            block_length: rng.random_range(1..=3),
            max_runs: if rng.random_bool(0.2) { 12_000 } else { 2500 },
        }
    }
}

struct Generator {
    rng: ChaCha8Rng,
    features: Features,
    seed: u64,
    case: Case,
    names: u32,
    state: KernelState,
}

#[derive(Default)]
struct KernelState {
    scope: Scope,
    /// The `int` arguments with their values, which the compiler does not know.
    sizes: Vec<Bounded>,
    /// How many elements each buffer argument needs.
    extents: Vec<i64>,
    /// In an NDRange kernel, the linear global id.
    item: Option<Bounded>,
    may_return: bool,
    /// A buffer that only a tile between barriers may lie in.
    exchange: Option<Array>,
    /// The atomic function that this kernel uses, with its target. One alone commutes with itself.
    atomic: Option<(&'static str, String)>,
}

/// What a statement can see. A block restores it when it ends.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<(String, Type)>,
    arrays: Vec<Array>,
    /// Ids and loop counters, outermost first.
    counters: Vec<Counter>,
    /// How many times the present statement runs, at most.
    runs: i64,
    depth: u32,
    may_break: bool,
    may_continue: bool,
    labels: Vec<String>,
}

/// An `int` expression, and the least and greatest values that it takes.
#[derive(Clone, Debug)]
struct Bounded {
    text: String,
    low: i64,
    high: i64,
}

#[derive(Clone)]
struct Counter {
    value: Bounded,
    /// Above every value, and the same throughout the launch.
    extent: Bounded,
}

#[derive(Clone)]
struct Array {
    name: String,
    space: &'static str,
    element: Element,
    shape: Shape,
    writable: bool,
}

#[derive(Clone)]
enum Shape {
    Fixed(Vec<i64>),
    /// The buffer argument of that index, which grows to fit.
    Buffer(usize),
}

type Maker<'a, T> = &'a dyn Fn(&mut Generator) -> Option<T>;

impl Generator {
    fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability)
    }

    /// Both ends included.
    fn between(&mut self, low: i64, high: i64) -> i64 {
        self.rng.random_range(low..=high)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.rng).expect("there is a choice").clone()
    }

    /// Calls one of the makers, by weight, until one gives something.
    fn one_of<T>(&mut self, makers: &[(u32, Maker<T>)]) -> T {
        loop {
            let (_, make) = makers.choose_weighted(&mut self.rng, |maker| maker.0).expect("one has weight");
            if let Some(made) = make(self) {
                return made;
            }
        }
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn file_scope_name(&mut self, prefix: &str) -> String {
        format!("{}_{}", self.name(prefix), self.seed)
    }

    fn scalar_type(&mut self) -> Type {
        self.pick(&self.features.types.clone())
    }

    fn any_type(&mut self) -> Type {
        let scalar = self.scalar_type();
        let as_vector = self.features.vectors && scalar.kind != types::Kind::Signed && self.chance(0.5);
        if as_vector { scalar.with_lanes(self.pick(&[2, 4, 4])) } else { scalar }
    }

    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.state.scope.clone();
        let made = inside(self);
        self.state.scope = outer;
        made
    }
}

/// A weight that is 0 where a feature is off.
fn weight(on: bool, weight: u32) -> u32 {
    u32::from(on) * weight
}

impl Bounded {
    fn exactly(text: impl ToString, value: i64) -> Self {
        Self { text: text.to_string(), low: value, high: value }
    }

    fn constant(value: i64) -> Self {
        Self::exactly(value, value)
    }

    fn plus(&self, other: &Self) -> Self {
        let text = match (self.text.as_str(), other.text.as_str()) {
            ("0", text) | (text, "0") => text.into(),
            (a, b) => format!("{a} + {b}"),
        };
        Self { text, low: self.low + other.low, high: self.high + other.high }
    }

    fn times(&self, other: &Self) -> Self {
        let factor = |text: &str| if text.contains(' ') { format!("({text})") } else { text.into() };
        let text = match (self.text.as_str(), other.text.as_str()) {
            ("0", _) | (_, "0") => "0".into(),
            ("1", text) | (text, "1") => text.into(),
            (a, b) => format!("{} * {}", factor(a), factor(b)),
        };
        let mut corners =
            [self.low * other.low, self.low * other.high, self.high * other.low, self.high * other.high];
        corners.sort_unstable();
        Self { text, low: corners[0], high: corners[3] }
    }
}
