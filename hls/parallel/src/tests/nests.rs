//! Random loop nests whose accesses overlap in all the ways that make a reordering wrong.

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::{ELEMENTS, PARAMETERS};

pub struct Writer<'r> {
    random: &'r mut ChaCha8Rng,
    counters: Vec<String>,
    scalars: Vec<String>,
    /// Indices come back often, as they do in real kernels.
    indices: Vec<String>,
    names: usize,
}

pub fn kernel(random: &mut ChaCha8Rng, name: &str, restrict: bool) -> String {
    let mut writer =
        Writer { random, counters: Vec::new(), scalars: vec!["s".into()], indices: Vec::new(), names: 0 };
    let body = writer.nest(3);
    let parameters = PARAMETERS.replace('R', if restrict { "restrict" } else { "" });
    format!(
        "__kernel void {name}({parameters}) {{\nuint s = 1, t[64];\nfor (int i = 0; i < 64; i++) t[i] = i;\n{body}\
         for (int i = 0; i < 64; i++) c[i] = t[i] + s;\n}}\n"
    )
}

impl Writer<'_> {
    fn pick(&mut self, choices: &[&str]) -> String {
        (*choices.choose(self.random).unwrap()).to_owned()
    }

    fn counter(&mut self) -> String {
        self.counters.choose(self.random).cloned().unwrap_or_else(|| "0".into())
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn nest(&mut self, levels: u32) -> String {
        let (outer, counter) = (self.counter(), self.name("i"));
        let data = format!("(a[{outer}] & 7)");
        let first = self.pick(&["0", "0", "0", "0", "1", &outer]);
        let end =
            self.pick(&["n", "n", "m", "m", "n - 1", "3", "8", "13", "16", &format!("{outer} + 1"), &data]);
        let known = (self.scalars.len(), self.indices.len());
        self.counters.push(counter.clone());
        let body: String = (0..self.random.random_range(1..=3)).map(|_| self.statement(levels - 1)).collect();
        self.counters.pop();
        self.scalars.truncate(known.0);
        self.indices.truncate(known.1);
        match self.random.random_range(0..12) {
            0 => format!("for (int {counter} = {end}; {counter} > {first}; {counter}--) {{\n{body}}}\n"),
            1 => format!(
                "for (int {counter} = 0; {counter} < 9 && b[{outer} + {counter}] & 3; {counter}++) {{\n{body}}}\n"
            ),
            _ if end == data => {
                format!("for (int {counter} = 0, end = {end}; {counter} < end; {counter}++) {{\n{body}}}\n")
            }
            _ => format!("for (int {counter} = {first}; {counter} < {end}; {counter}++) {{\n{body}}}\n"),
        }
    }

    fn statement(&mut self, levels: u32) -> String {
        if levels > 0 && self.random.random_bool(0.55) {
            let (sum, start) = (self.name("s"), self.value());
            self.scalars.push(sum.clone());
            let nest = self.nest(levels);
            let keep = if self.random.random_bool(0.4) {
                format!("{} = {sum};\n", self.element(true))
            } else {
                String::new()
            };
            return format!("uint {sum} = {start};\n{nest}{keep}");
        }
        let (value, counter) = (self.value(), self.counter());
        let scalar = self.scalars
            [self.random.random_range(self.scalars.len().saturating_sub(2)..self.scalars.len())]
        .clone();
        let action = match self.random.random_range(0..12) {
            0..=3 => format!("{} = {value};", self.element(true)),
            4..=6 => format!("{} += {value};", self.element(true)),
            7 => format!("{scalar} += {value};"),
            8 => format!("{scalar} = {scalar} * 3 + {value};"),
            9 => format!("{scalar} = max({scalar}, {value});"),
            10 => format!("t[{value} & 63]++;"),
            _ => format!("{} = {scalar} ^ {value};", self.element(true)),
        };
        match self.random.random_range(0..8) {
            0 => format!("if ({} & 1) {action}\n", self.element(false)),
            1 => format!("if ({counter} > 2) {action}\n"),
            _ => action + "\n",
        }
    }

    fn value(&mut self) -> String {
        let first = self.element(false);
        match self.random.random_range(0..4) {
            0 => format!("(uint){first}"),
            1 => format!("((uint){first} + {})", self.counter()),
            _ => format!("((uint){first} {} {})", self.pick(&["*", "+", "^"]), self.element(false)),
        }
    }

    fn element(&mut self, is_written: bool) -> String {
        let (x, y) = (self.counter(), self.counter());
        let array = if is_written {
            self.pick(&["c", "c", "c", "b", "t"])
        } else {
            self.pick(&["a", "a", "a", "b", "c", "t"])
        };
        if array == "t" {
            return format!("t[{}]", self.pick(&[&x, &format!("{x} + 1"), &format!("{x} + {y}")]));
        }
        if self.indices.is_empty() || self.random.random_bool(0.4) {
            let innermost = self.counters.last().cloned().unwrap_or_default();
            let pitch = self.pick(&["n", "m", "m", "16", "20", "1", "-1", "2"]);
            let (row, gather) = (format!("{x} * {pitch} + {innermost}"), format!("(a[{x}] & 31)"));
            let creeping = [
                format!("clamp({innermost} + {x} - 2, 0, n - 1)"),
                format!("({innermost} + 1) / 2"),
                format!("min({x} >> 1, 5)"),
            ];
            let creeping =
                format!("{y} * {} + {}", self.pick(&["0", "m"]), creeping.choose(self.random).unwrap());
            let index =
                self.pick(&[&x, &creeping, &row, &row, &row, &format!("{x} * {pitch} + {y}"), &gather]);
            self.indices.push(index);
        }
        let index = self.indices.choose(self.random).unwrap().clone();
        let shift = self.pick(&["", "", "", "", "", " + 1", " - 1", " + m", " - 5"]);
        let cast = self.pick(&["uint", "uint", "uint", "uint", "uint", "uint", "uint", "uint", "uchar"]);
        format!("((__global {cast} *){array})[{} + {index}{shift}]", ELEMENTS / 2)
    }
}
