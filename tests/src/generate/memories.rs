//! Kernels that do little but use on-chip arrays, of any element type and shape, under any attributes.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Case, QUEUES, WITH_BARRIERS};
use crate::shrink::optional;

/// Seeds from here on draw these kernels.
pub const FIRST_SEED: u64 = 1 << 40;
/// The elements of each buffer.
const BUFFER: u32 = 1024;
const ROUNDS: u32 = 3;

/// A type, and the paths to its scalars.
const ELEMENTS: [(&str, &[&str]); 11] = [
    ("uchar", &[""]),
    ("ushort", &[""]),
    ("uint", &[""]),
    ("uint", &[""]),
    ("ulong", &[""]),
    ("uchar __attribute__((ext_vector_type(4)))", &[".x", ".y", ".z", ".w"]),
    ("uint __attribute__((ext_vector_type(3)))", &[".x", ".y", ".z"]),
    ("struct { uchar a[3]; }", &[".a[0]", ".a[1]", ".a[2]"]),
    ("struct { ushort a; uint b; }", &[".a", ".b"]),
    ("struct { uint a, b; ushort c; }", &[".a", ".b", ".c"]),
    ("struct __attribute__((packed)) { uchar a; uint b; ushort c; }", &[".a", ".b", ".c"]),
];

const BANKINGS: [&str; 12] = [
    "numbanks(1)",
    "numbanks(2)",
    "numbanks(4)",
    "numbanks(8)",
    "bank_bits(2)",
    "bank_bits(3, 1)",
    "bank_bits(4, 3), numbanks(4)",
    "weir_bank(1, 3)",
    "weir_bank(3, 5)",
    "weir_bank(1, 2), weir_bank(6, 3)",
    "weir_bank(1, 3), weir_skew(7, 2)",
    "weir_bank(1, 4), weir_xor(8)",
];

/// A set has at most one of each.
const ATTRIBUTES: [&[&str]; 8] = [
    &BANKINGS,
    &["bankwidth(1)", "bankwidth(2)", "bankwidth(4)", "bankwidth(8)", "bankwidth(32)"],
    &["register", "memory", "memory(\"MLAB\")", "memory(\"BLOCK_RAM\")"],
    &["singlepump", "doublepump"],
    &["max_replicates(1)", "max_replicates(2)", "numreadports(1)", "numreadports(2), numwriteports(2)"],
    &["simple_dual_port", "numwriteports(1)"],
    &["private_copies(1)", "private_copies(2)", "private_copies(3)"],
    &["force_pow2_depth(0)", "force_pow2_depth(1)"],
];

struct Array {
    name: String,
    element: String,
    members: &'static [&'static str],
    rows: u32,
    columns: u32,
}

struct Drawer {
    rng: ChaCha8Rng,
    /// Those at file scope.
    declarations: String,
}

pub fn generate(seed: u64) -> Case {
    let mut drawer = Drawer { rng: ChaCha8Rng::seed_from_u64(seed), declarations: String::new() };
    let items = drawer.pick(&[0, 0, 4, 6]);
    let merge = drawer.pick(&["", "", "", "width", "depth"]);
    let count = if merge.is_empty() { drawer.pick(&[1, 1, 2]) } else { 2 };
    let arrays: Vec<_> = (0..count).map(|index| drawer.array(format!("a{index}_{seed}"))).collect();
    let table = drawer.rng.random_bool(0.3).then(|| drawer.table(format!("table_{seed}")));
    let space = if items > 0 { "__local " } else { drawer.pick(&["", "", "__local "]) };
    let declared: String = arrays.iter().map(|array| drawer.declare(space, array, merge) + ";\n").collect();

    // Work-items write their own elements before a barrier, and only read after it.
    let (me, step) = if items > 0 { ("get_local_id(0)", items) } else { ("0", 1) };
    let barrier = if items > 0 { "barrier(CLK_LOCAL_MEM_FENCE);\n" } else { "" };
    let mut round: String = arrays.iter().map(|array| drawer.fill(array, me, step)).collect();
    round += barrier;
    for _ in 0..drawer.pick(&[1, 1, 2]) {
        let mut touches = String::new();
        for _ in 0..drawer.pick(&[1, 2, 3]) {
            let array = arrays.choose(&mut drawer.rng).expect("there is an array");
            touches += &optional(drawer.touch(array, items == 0));
        }
        touches.extend(table.iter().map(|table| optional(drawer.touch(table, false))));
        round += &optional(format!(
            "for (uint i = {me}; i < n; i += {step}) {{\nuint v = in[i + round];\n{touches}}}\n"
        ));
    }
    for array in arrays.iter().filter(|_| items == 0) {
        let (place, all) = (array.nth("i"), array.rows * array.columns);
        let sums: String = array.members.iter().map(|it| format!("sum = sum * 3 + {place}{it};\n")).collect();
        round += &optional(format!("for (uint i = 0; i < {all}; i++) {{\n{sums}}}\n"));
    }
    let (outside, inside) = if space.is_empty() { ("", &*declared) } else { (&*declared, "") };
    let (name, id, range) = match items {
        0 => (format!("task_{seed}"), "0", String::new()),
        _ => {
            let range = format!("global = [{}]\nlocal = [{items}]\n", 3 * items);
            (format!("{WITH_BARRIERS}_{seed}"), "get_global_id(0)", range)
        }
    };
    let source = format!(
        "{}__kernel void {name}(__global const uint *restrict in, __global uint *restrict out, int n) {{\n\
         {outside}for (uint round = 0; round < {ROUNDS}; round++) {{\n{inside}uint sum = 0;\n{round}\
         out[{id} * {ROUNDS} + round] = sum;\n{barrier}}}\n}}\n",
        drawer.declarations
    );
    let buffers = format!(
        "in_{seed} = {{ type = \"uint\", count = {BUFFER}, random = [0, 4000000000] }}\n\
         out_{seed} = {{ type = \"uint\", count = {BUFFER} }}\n"
    );
    let launch = format!(
        "[[launch]]\nkernel = \"{name}\"\nqueue = {}\n{range}args = [\"in_{seed}\", \"out_{seed}\", {}]\n",
        seed as u32 % 1024 * QUEUES,
        drawer.rng.random_range(8..60)
    );
    Case { seed, source, buffers, launches: vec![launch] }
}

impl Array {
    fn nth(&self, index: &str) -> String {
        format!("{0}[({index}) / {1}][({index}) % {1}]", self.name, self.columns)
    }
}

impl Drawer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).expect("there are choices")
    }

    fn array(&mut self, name: String) -> Array {
        let (definition, members) = self.pick(&ELEMENTS);
        let element = format!("{name}_element");
        self.declarations += &format!("typedef {definition} {element};\n");
        let [rows, columns] = [(); 2].map(|()| self.pick(&[2, 2, 3, 3, 4, 4, 5, 8]));
        Array { name, element, members, rows, columns }
    }

    fn table(&mut self, name: String) -> Array {
        let table = self.array(name);
        let (rows, columns) = (table.rows, table.columns);
        let mut entry = || {
            let numbers: Vec<_> = table.members.iter().map(|_| self.rng.random::<u8>().to_string()).collect();
            if numbers.len() > 1 { format!("{{{}}}", numbers.join(", ")) } else { numbers.concat() }
        };
        let mut row = || format!("{{{}}}", (0..columns).map(|_| entry()).collect::<Vec<_>>().join(", "));
        let contents = (0..rows).map(|_| row()).collect::<Vec<_>>().join(", ");
        let declared = self.declare("__constant ", &table, "");
        self.declarations += &format!("{declared} = {{{contents}}};\n");
        table
    }

    fn declare(&mut self, space: &str, array: &Array, merge: &str) -> String {
        let density = self.pick(&[0.0, 0.3, 0.3, 0.6]);
        let mut chosen = Vec::new();
        for group in ATTRIBUTES {
            chosen.extend(self.rng.random_bool(density).then(|| self.pick(group).to_owned()));
        }
        chosen.extend((!merge.is_empty()).then(|| format!("merge(\"both\", \"{merge}\")")));
        let attributes: String =
            chosen.iter().map(|it| optional(format!(" __attribute__(({it}))"))).collect();
        format!("{space}{} {}[{}][{}]{attributes}", array.element, array.name, array.rows, array.columns)
    }

    fn fill(&mut self, array: &Array, me: &str, step: u32) -> String {
        let Array { name, rows, columns, members, .. } = array;
        let set = |place: &str, index: &str| -> String {
            let member = |(shift, it)| format!("{place}{it} = in[{index} + round] >> {shift};\n");
            members.iter().enumerate().map(member).collect()
        };
        let (outer, inner, place) = match self.rng.random_range(0..4) {
            0 => (*rows, *columns, format!("{name}[i][k]")),
            1 => (*columns, *rows, format!("{name}[k][i]")),
            _ => (rows * columns, 1, array.nth("i")),
        };
        format!(
            "for (uint i = {me}; i < {outer}; i += {step}) {{\n#pragma unroll\nfor (uint k = 0; k < {inner}; k++) {{\n\
             {}}}\n}}\n",
            set(&place, &format!("i * {inner} + k"))
        )
    }

    /// Some lanes, `k`, of one pattern.
    fn touch(&mut self, array: &Array, may_write: bool) -> String {
        let place = self.place(array);
        let member = self.pick(array.members);
        let statement = match self.rng.random_range(0..if may_write { 7 } else { 3 }) {
            0 => format!("sum = sum * 5 + {place}{member};"),
            1 => format!("if (v >> k & 1) sum += {place}{member};"),
            2 => {
                let members: String = array.members.iter().map(|it| format!(" + whole{it}")).collect();
                format!("{} whole = {place};\nsum = sum * 5{members};", array.element)
            }
            3 => format!("{place}{member} = v + k;"),
            4 => format!("{place}{member} += v >> k;"),
            5 => format!("if (v >> k & 2) {place}{member} = sum;"),
            _ => format!("{place} = {};", self.place(array)),
        };
        let lanes = self.pick(&[1, 1, 1, 2, 2, 3, 4]);
        format!("#pragma unroll\nfor (uint k = 0; k < {lanes}; k++) {{\n{statement}\n}}\n")
    }

    fn place(&mut self, array: &Array) -> String {
        let indices =
            ["i", "i", "k", "k", "i + k", "i * 2 + k", "i * 4 + k", "i + 2 * k", "i / 2", "v >> k * 3", "1"];
        if self.rng.random_bool(0.2) {
            return array.nth(&format!("({}) % {}", self.pick(&indices), array.rows * array.columns));
        }
        let [row, column] =
            [array.rows, array.columns].map(|extent| format!("({}) % {extent}", self.pick(&indices)));
        format!("{}[{row}][{column}]", array.name)
    }
}
