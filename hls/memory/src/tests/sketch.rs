//! Small kernels around one array, and their comparison before and after mapping.

use std::fmt::Write;

use rand::seq::IndexedRandom;
use rand::{Rng, RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;
use weir_boards::Target;
use weir_interp::{Buffers, Launch};
use weir_ir::{EntityRef, Kernel, MemoryAttributes, MemoryId, Program, Storage};

use crate::Mapped;

/// An element's number in iteration `i`.
#[derive(Clone, Copy, Debug)]
pub enum Index {
    /// `step * i + start`
    Linear { step: u64, start: u64 },
    /// `(step * i + start) % modulus + base`
    Wrapped { step: u64, start: u64, modulus: u64, base: u64 },
    /// Read from a buffer.
    Data,
}

/// Reads or writes `bytes` from `offset` bytes into an element. A write adds to what was read last.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub index: Index,
    pub offset: u64,
    pub bytes: u64,
    pub writes: bool,
}

impl Touch {
    pub fn read(index: Index) -> Self {
        Self { index, offset: 0, bytes: 4, writes: false }
    }
}

/// Fills an array, touches it in a loop, and copies it out if that changed it.
#[derive(Clone, Debug, Default)]
pub struct Sketch {
    pub element_bytes: u64,
    pub shape: Vec<u64>,
    pub trips: u64,
    pub touches: Vec<Touch>,
    pub attributes: MemoryAttributes,
    /// Does it all three times, on a fresh array.
    pub repeats: bool,
    pub is_rom: bool,
}

pub fn target() -> Target {
    Target::named("a10gx").unwrap()
}

#[derive(Default)]
struct Text {
    lines: String,
    values: usize,
    loops: usize,
}

impl Text {
    fn op(&mut self, width: u64, op: String) -> String {
        self.values += 1;
        writeln!(self.lines, "v{0}:{width} = {op} @{0}:1", self.values).unwrap();
        format!("v{}", self.values)
    }

    fn constant(&mut self, number: u64) -> String {
        self.op(64, format!("const {number}"))
    }

    fn with(&mut self, op: &str, value: &str, number: u64) -> String {
        let number = self.constant(number);
        self.op(64, format!("{op} {value}, {number}"))
    }

    fn scaled(&mut self, value: &str, times: u64, plus: u64) -> String {
        let product = self.with("umul", value, times);
        self.with("add", &product, plus)
    }

    fn global(&mut self, buffer: &str, offset: &str) -> String {
        self.op(64, format!("add {buffer}, {offset}"))
    }

    fn repeat(&mut self, trips: u64, marks: &str, body: impl FnOnce(&mut Self, &str)) {
        let count = self.constant(trips);
        (self.values, self.loops) = (self.values + 1, self.loops + 1);
        let (counter, id) = (format!("v{}", self.values), self.loops - 1);
        writeln!(self.lines, "loop l{id} if v0 for {counter}:64 below {count} {marks} {{").unwrap();
        body(self, &counter);
        self.lines += "}\n";
    }
}

impl Sketch {
    pub fn of_ints(shape: &[u64], trips: u64, touches: impl IntoIterator<Item = Touch>) -> Self {
        let touches = touches.into_iter().collect();
        Self { element_bytes: 4, shape: shape.to_vec(), trips, touches, ..Self::default() }
    }

    fn elements(&self) -> u64 {
        self.shape.iter().product()
    }

    pub fn bytes(&self) -> u64 {
        self.element_bytes * self.elements()
    }

    pub fn random(seed: u64, longest: u64) -> Self {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let element_bytes = *[1, 2, 3, 4, 4, 4, 6, 8, 12, 20].choose(rng).unwrap();
        let shape: Vec<_> = (0..2).map(|_| rng.random_range(2..=longest)).collect();
        let (row, elements) = (shape[1], shape[0] * shape[1]);
        let (trips, is_rom) = (rng.random_range(2..=shape[0]), rng.random_ratio(1, 6));
        let mut touches = Vec::new();
        for _ in 0..rng.random_range(1..=3) {
            let (writes, kind) = (!is_rom && rng.random_ratio(1, 3), rng.random_range(0..4));
            let offset = if rng.random_ratio(1, 3) { rng.random_range(0..element_bytes) } else { 0 };
            let [step, gap] = [(); 2].map(|()| *[1, 1, 2, 3, row].choose(rng).unwrap());
            for lane in 0..rng.random_range(1..=4) {
                let start = lane * gap;
                let index = match kind {
                    0 => Index::Data,
                    1 => Index::Wrapped { step, start, modulus: row, base: lane % shape[0] * row },
                    _ if step * (trips - 1) + start < elements => Index::Linear { step, start },
                    _ => Index::Wrapped { step, start, modulus: elements, base: 0 },
                };
                touches.push(Touch { index, offset, bytes: element_bytes - offset, writes });
            }
        }
        let repeats = !is_rom && rng.random_ratio(1, 3);
        Self { element_bytes, shape, trips, touches, repeats, is_rom, ..Self::default() }
    }

    pub fn with_random_attributes(self, seed: u64) -> Self {
        let rng = &mut ChaCha8Rng::seed_from_u64(!seed);
        let mut maybe = |numbers: &[u64]| numbers.choose(rng).copied().filter(|_| rng.random_ratio(1, 3));
        let mut attributes = MemoryAttributes {
            bank_width_bytes: maybe(&[1, 2, 4, 8, 64]),
            max_replicates: maybe(&[1, 2]),
            read_ports: maybe(&[1, 3]),
            write_ports: maybe(&[1, 2]),
            private_copies: maybe(&[1, 2, 3]),
            double_pump: maybe(&[0, 1]).map(|on| on > 0),
            force_pow2_depth: maybe(&[0, 1]).map(|on| on > 0),
            storage: maybe(&[0, 1, 2])
                .map(|index| [Storage::Registers, Storage::LutRam, Storage::BlockRam][index as usize]),
            ..MemoryAttributes::default()
        };
        let own = |name: &str, numbers: &[u64]| (name.to_owned(), numbers.to_vec());
        match rng.random_range(0..8) {
            0 => attributes.banks = Some(1 << rng.random_range(0..4)),
            1 => attributes.bank_bits = Some(vec![rng.random_range(2..5), rng.random_range(0..2)]),
            2 => attributes.own = vec![own("weir_bank", &[rng.random_range(1..6), rng.random_range(2..6)])],
            3 => attributes.own = vec![own("weir_bank", &[1, 3]), own("weir_skew", &[7, 2])],
            4 => attributes.own = vec![own("weir_bank", &[1, 4]), own("weir_xor", &[8])],
            5 => attributes.own = vec![own("weir_bank", &[1, 2]), own("weir_bank", &[5, 3])],
            _ => {}
        }
        Self { attributes, ..self }
    }

    pub fn kernel(&self) -> Kernel {
        let (size, bytes) = (self.element_bytes, self.bytes());
        let mut text = Text::default();
        let [input, output] = [0, 1].map(|index| text.op(64, format!("param {index}")));
        let work = |text: &mut Text, round: &str| {
            let [from, to] = [1, 1 << 14].map(|spacing| text.scaled(round, spacing, 0));
            let (input, output) = (text.global(&input, &from), text.global(&output, &to));
            text.repeat(self.elements(), "", |text, i| {
                let offset = text.scaled(i, size, 0);
                let from = text.global(&input, &offset);
                let data = text.op(size * 8, format!("load global [0] align 1 v0, {from}"));
                if !self.is_rom {
                    text.op(0, format!("store m0 align 1 v0, {offset}, {data}"));
                }
            });
            text.repeat(self.trips, "", |text, i| self.touch_all(text, i, &input, &output));
            if self.touches.iter().all(|touch| !touch.writes) {
                return;
            }
            text.repeat(self.elements(), "", |text, i| {
                let [offset, beyond] = [0, 1 << 13].map(|start| text.scaled(i, size, start));
                let data = text.op(size * 8, format!("load m0 align 1 v0, {offset}"));
                let to = text.global(&output, &beyond);
                text.op(0, format!("store global [1] align 1 v0, {to}, {data}"));
            });
        };
        if self.repeats {
            text.repeat(3, "fresh m0", work);
        } else {
            let round = text.constant(0);
            work(&mut text, &round);
        }
        let (space, contents) = match self.is_rom {
            true => ("constant", format!("contents {:?}", noise(bytes as usize))),
            false => ("private", String::new()),
        };
        let source = format!(
            "file \"k.cl\"\nkernel \"k\" {{\nparam \"in\" \"char*\" buffer restrict\n\
             param \"out\" \"char*\" buffer restrict\n\
             memory m0 \"a\" {space} {bytes} element {size} shape {:?} {contents} @1:1\nv0:1 = const 1\n{}}}\n",
            self.shape, text.lines
        );
        let mut kernel = weir_ir::parse("sketch", &source).unwrap().kernels.remove(0);
        kernel.memories[MemoryId::new(0)].attributes = self.attributes.clone();
        kernel
    }

    fn touch_all(&self, text: &mut Text, i: &str, input: &str, output: &str) {
        let mut last = i.to_owned();
        let (mut last_bits, mut data_address) = (64, None);
        for (number, touch) in (0..).zip(&self.touches) {
            let index = match touch.index {
                Index::Linear { step, start } => text.scaled(i, step, start),
                Index::Wrapped { step, start, modulus, base } => {
                    let whole = text.scaled(i, step, start);
                    let wrapped = text.with("urem", &whole, modulus);
                    text.with("add", &wrapped, base)
                }
                Index::Data => data_address.take().filter(|_| touch.writes).unwrap_or_else(|| {
                    let offset = text.scaled(i, 1, number * 16);
                    let from = text.global(input, &offset);
                    let data = text.op(16, format!("load global [0] align 1 v0, {from}"));
                    let data = text.op(64, format!("zext {data}"));
                    text.with("urem", &data, self.elements())
                }),
            };
            let (address, bits) = (text.scaled(&index, self.element_bytes, touch.offset), touch.bytes * 8);
            if touch.writes {
                let doubled = text.op(last_bits + bits, format!("zext {last}"));
                let low = text.op(bits, format!("extract 0 {doubled}"));
                let step = text.op(bits, format!("const {}", number + 1));
                let data = text.op(bits, format!("add {low}, {step}"));
                text.op(0, format!("store m0 align 1 v0, {address}, {data}"));
            } else {
                (last, last_bits) = (text.op(bits, format!("load m0 align 1 v0, {address}")), bits);
                data_address = matches!(touch.index, Index::Data).then_some(index);
                let place = text.scaled(i, self.touches.len() as u64, number);
                let offset = text.scaled(&place, self.element_bytes, 0);
                let to = text.global(output, &offset);
                text.op(0, format!("store global [1] align 1 v0, {to}, {last}"));
            }
        }
    }

    /// Panics unless the mapped kernel computes what the sketch does.
    pub fn map(&self) -> Mapped {
        let kernel = self.kernel();
        let mapped = crate::map(&kernel, &["k.cl".to_owned()], &target());
        let mapped = mapped.unwrap_or_else(|error| panic!("{error}\n{self:?}"));
        let same = outcome(&mapped.kernel) == outcome(&kernel);
        assert!(same, "{:?}\n{self:?}\n{:?}", outcome(&mapped.kernel).err(), mapped.reports[0].attributes);
        mapped
    }
}

fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    ChaCha8Rng::seed_from_u64(1).fill_bytes(&mut bytes);
    bytes
}

fn outcome(kernel: &Kernel) -> Result<Buffers, weir_ir::Diagnostic> {
    let program = Program { files: vec!["k.cl".into()], kernels: vec![kernel.clone()], ..Program::default() };
    let mut memory = Buffers::default();
    let arguments = [memory.add(noise(1 << 16)), memory.add(vec![0; 1 << 17])];
    weir_interp::run(&program, &[Launch::task(0, &arguments)], &mut memory).map(|_| memory)
}
