//! Kernels with barriers.

use weir_launch::Range;

use super::types::{Element, UINT};
use super::{Array, Bounded, Counter, Generator, Shape};
use crate::shrink::optional;

impl Generator {
    /// Work-items take turns to each write their own part of a tile, and to read all of it.
    pub(super) fn body_with_barriers(&mut self, range: Range) -> String {
        let (size, share) = (range.local.iter().map(|&size| i64::from(size)).product(), self.between(1, 2));
        let name = self.name("tile");
        let linear = |id: &str, size: &str| match range.dimensions {
            1 => format!("{id}(0)"),
            _ => format!("({id}(2) * {size}(1) + {id}(1)) * {size}(0) + {id}(0)"),
        };
        let (space, element, declaration) = match self.state.exchange.clone() {
            Some(Array { name: buffer, element, shape: Shape::Buffer(param), .. }) => {
                self.reserve(param, range.work_items() as i64 * share);
                let start = format!("({}) * {}", linear("get_group_id", "get_num_groups"), size * share);
                (
                    "__global",
                    element,
                    format!("{element} *{name} = (__global {element} *){buffer} + {start};\n"),
                )
            }
            _ => {
                let element = self.any_element();
                ("__local", element, self.declare(&name, element, &[size * share]))
            }
        };
        let value = Bounded { text: "lid".into(), low: 0, high: size - 1 };
        self.state.scope.counters.push(Counter { value, extent: Bounded::constant(size) });
        let tile = Array { name, space, element, shape: Shape::Fixed(vec![size * share]), writable: false };
        format!("{space} {declaration}int lid = {};\n", linear("get_local_id", "get_local_size"))
            + &self.around(|this| (0..this.between(1, 2)).map(|_| this.uniform(&tile, size, share)).collect())
    }

    /// A statement with barriers, which a whole group runs alike.
    fn uniform(&mut self, tile: &Array, size: i64, share: i64) -> String {
        let nested = self.state.scope.depth < 2 && self.chance(0.5);
        optional(match self.trip_count().filter(|end| nested && end.high <= 16) {
            Some(end) if self.chance(0.75) => {
                let i = self.name("i");
                let body = self.with_counter(&i, &end, |this| this.uniform(tile, size, share));
                let n = match self.chance(0.2) {
                    true => format!("min({}, (int)get_group_id(0) + 1)", end.text),
                    false => end.text,
                };
                format!("for (int {i} = 0; {i} < {n}; {i}++) {{\n{body}}}\n")
            }
            Some(end) => {
                let condition = format!("(get_group_id(0) + {}) & 1", end.text);
                format!("if ({condition}) {{\n{}}}\n", self.uniform(tile, size, share))
            }
            None => self.scoped(|this| this.phases(tile, size, share)),
        })
    }

    fn phases(&mut self, tile: &Array, size: i64, share: i64) -> String {
        let is_global = tile.space == "__global" || self.chance(0.2);
        let barrier = format!(
            "barrier(CLK_LOCAL_MEM_FENCE{});\n",
            if is_global { " | CLK_GLOBAL_MEM_FENCE" } else { "" }
        );
        let (name, mut text) = (&tile.name, self.declaration());
        for part in 0..share {
            text += &self.set_whole(&format!("{name}[lid + {}]", part * size), tile.element);
        }
        text += &barrier;
        if tile.element == Element::Plain(UINT) && self.chance(0.4) {
            text += &optional(format!(
                "atomic_add(&{}, {});\n{barrier}",
                self.element_of(tile),
                self.value(UINT)
            ));
        }
        if let Element::Plain(ty) = tile.element
            && size.count_ones() == 1
            && self.chance(0.3)
        {
            let sum = self.combine(ty, &format!("{name}[lid]"), &format!("{name}[lid + s]"));
            let head = "for (int s = get_local_size(0) / 2; s > 0; s >>= 1)";
            text += &optional(format!("{head} {{\nif (lid < s) {name}[lid] = {sum};\n{barrier}}}\n"));
        }
        self.state.scope.arrays.extend([tile.clone(), tile.clone(), tile.clone()]);
        format!("{{\n{text}{}{barrier}}}\n", self.block())
    }
}
