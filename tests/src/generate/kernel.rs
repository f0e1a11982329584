//! Whole kernels, with their arguments and launches.

use weir_launch::Range;

use super::index::MIN_EXTENT;
use super::types::{Element, UINT};
use super::{Array, Bounded, Case, Counter, Generator, KernelState, QUEUES, Scope, Shape, WITH_BARRIERS};
use crate::shrink::optional;

struct BufferParam {
    array: Array,
    restrict: bool,
    volatile: bool,
}

impl Generator {
    pub(super) fn unit(mut self) -> Case {
        match self.between(0, 23) {
            0..11 => self.kernel(Range::TASK, &|this| this.plain_body(true)),
            11..15 => {
                let range = self.range();
                self.kernel(range, &|this| this.plain_body(false));
            }
            15..18 => {
                let range = self.range();
                self.kernel(range, &|this| this.body_with_barriers(range));
            }
            18..22 => self.kernel(Range::TASK, &|this| this.around(Self::regular_nests)),
            _ => self.pipeline(),
        }
        self.case
    }

    fn range(&mut self) -> Range {
        let dimensions = self.pick(&[1, 1, 1, 2, 2, 3]);
        let sizes: &[u32] = [&[1, 2, 3, 4, 8, 8, 16, 16][..], &[1, 2, 3, 4, 4], &[1, 2, 2]][dimensions - 1];
        let mut range = Range { dimensions: dimensions as u32, ..Range::TASK };
        for dimension in 0..dimensions {
            range.local[dimension] = self.pick(sizes);
            range.global[dimension] =
                range.local[dimension] * self.between(1, 4 - dimensions as i64 / 2) as u32;
            range.offset[dimension] = self.pick(&[0, 0, 0, 0, 0, 3]);
        }
        range
    }

    pub(super) fn kernel(&mut self, range: Range, body: &dyn Fn(&mut Self) -> String) {
        let runs = range.global.iter().map(|&size| i64::from(size)).product();
        self.state = KernelState { scope: Scope { runs, ..Scope::default() }, ..KernelState::default() };
        let sizes = [0, 1, 2, 3, 4, 5, 7, 8, 8, 13, 16, 16, 19, 32, 33, 50, 70, 130, 300];
        self.state.sizes = ["n", "m"].map(|name| Bounded::exactly(name, self.pick(&sizes))).into();
        let ids = if range == Range::TASK && self.chance(0.95) { String::new() } else { self.ids(range) };
        let params = self.buffer_params();
        if self.features.tables {
            self.table();
        }
        let body = ids + &body(self);
        let kernel = self.file_scope_name(if body.contains("barrier(") { WITH_BARRIERS } else { "k" });

        let mut declarations: Vec<_> = params.iter().map(BufferParam::declaration).collect();
        let buffers = self.bind(&kernel, &params).join(", ");
        declarations.extend(self.state.sizes.iter().map(|size| format!("int {}", size.text)));
        let attributes = self.kernel_attributes(range);
        self.case.source +=
            &format!("{attributes}__kernel void {kernel}({}) {{\n{body}}}\n", declarations.join(", "));

        let queue = self.seed as u32 % (u32::MAX / QUEUES) * QUEUES + self.case.launches.len() as u32;
        let mut launch = format!("[[launch]]\nkernel = {kernel:?}\nqueue = {queue}\n");
        if range != Range::TASK {
            let used = ..range.dimensions as usize;
            let (global, local, offset) = (&range.global[used], &range.local[used], &range.offset[used]);
            launch += &format!("global = {global:?}\nlocal = {local:?}\noffset = {offset:?}\n");
        }
        let (n, m) = (self.state.sizes[0].high, self.state.sizes[1].high);
        self.case.launches.push(format!("{launch}args = [{buffers}, {n}, {m}]\n"));
        // A second launch meets whatever the first left in the hardware.
        if !body.contains("_channel_") && self.chance(0.3) {
            let (n, m) = (self.between(n / 2, n), self.between(m / 2, m));
            self.case.launches.push(format!("{launch}args = [{buffers}, {n}, {m}]\n"));
        }
    }

    fn kernel_attributes(&mut self, range: Range) -> String {
        let [x, y, z] = range.local;
        if self.state.item.is_none() || self.chance(0.5) {
            return String::new();
        }
        let lanes = self.pick(&[2, 4]);
        let copies = match self.features.attributes && self.chance(0.8) {
            true if x % lanes == 0 && self.chance(0.6) => format!(", num_simd_work_items({lanes})"),
            true if self.chance(0.3) => ", num_compute_units(2)".into(),
            _ => String::new(),
        };
        optional(format!("__attribute__((reqd_work_group_size({x}, {y}, {z}){copies}))\n"))
    }

    /// Declares each global id less its offset, and makes it a counter.
    fn ids(&mut self, range: Range) -> String {
        let (mut text, mut item) = (String::new(), Bounded::constant(0));
        for dimension in (0..range.dimensions as usize).rev() {
            let (name, size) = (["x", "y", "z"][dimension], i64::from(range.global[dimension]));
            let id = match (self.chance(0.2), range.offset[dimension]) {
                (true, _) => "get_group_id(#) * get_local_size(#) + get_local_id(#)",
                (false, 0) => "get_global_id(#)",
                (false, _) => "get_global_id(#) - get_global_offset(#)",
            };
            text += &format!("int {name} = {id};\n").replace('#', &dimension.to_string());
            let value = Bounded { text: name.into(), low: 0, high: size - 1 };
            let extent = match self.chance(0.5) {
                true => Bounded::constant(size),
                false => Bounded::exactly(format!("(int)get_global_size({dimension})"), size),
            };
            item = item.times(&extent).plus(&value);
            self.state.scope.counters.push(Counter { value, extent });
        }
        self.state.item = Some(item);
        text
    }

    fn buffer_params(&mut self) -> Vec<BufferParam> {
        let (outputs, inputs) = (self.between(1, 2), self.between(1, 3));
        let restrict = !self.features.aliasing && self.chance(0.85);
        let mut params = Vec::new();
        let mut add = |this: &mut Self, prefix, space, element, writable| {
            let shape = Shape::Buffer(params.len());
            let array = Array { name: this.name(prefix), space, element, shape, writable };
            this.state.extents.push(MIN_EXTENT);
            let volatile = this.features.atomics
                && matches!(element, Element::Plain(_))
                && writable
                && this.chance(0.25);
            params.push(BufferParam { array: array.clone(), restrict, volatile });
            array
        };
        for index in 0..outputs + inputs {
            let (element, writable) = (self.any_element(), index < outputs);
            let space =
                if !writable && self.features.tables && self.chance(0.3) { "__constant" } else { "__global" };
            let array = add(self, if writable { "out" } else { "in" }, space, element, writable);
            self.state.scope.arrays.push(array);
        }
        if self.features.atomics {
            let function = self.pick(&["atomic_add", "atomic_xor", "atomic_min", "atomic_max", "atomic_sub"]);
            self.state.atomic =
                Some((function, add(self, "cells", "__global", Element::Plain(UINT), true).name));
        } else if self.state.item.is_some() && self.chance(0.3) {
            let element = self.any_element();
            self.state.exchange = Some(add(self, "exchange", "__global", element, true));
        }
        params
    }

    /// Makes the buffers. Where that is no race, two arguments may get the same one.
    fn bind(&mut self, kernel: &str, params: &[BufferParam]) -> Vec<String> {
        let mut arguments: Vec<String> = Vec::new();
        let longest = self.state.extents.iter().copied().max().unwrap_or(0);
        for (index, BufferParam { array, .. }) in params.iter().enumerate() {
            let may_share = |other: &BufferParam| {
                (other.array.element, other.array.space, array.space)
                    == (array.element, "__global", "__global")
                    && (self.state.item.is_none() || !array.writable && !other.array.writable)
            };
            let twin = params[..index].iter().position(may_share).filter(|_| self.features.aliasing);
            let argument = match twin.filter(|_| self.chance(0.6)) {
                Some(twin) => arguments[twin].clone(),
                None => {
                    let elements = if self.features.aliasing { longest } else { self.state.extents[index] };
                    let name = format!("{kernel}_{}", array.name);
                    self.buffer(&name, array.element, elements);
                    format!("{name:?}")
                }
            };
            arguments.push(argument);
        }
        arguments
    }

    fn buffer(&mut self, name: &str, element: Element, elements: i64) {
        let (ty, count) = element.layout();
        let most = self.pick(&[3, 100, i64::MAX, i64::MAX]).min(i64::MAX >> (64 - ty.bits));
        let (ty, most) = if ty.is_float() { (ty, 3) } else { (ty.signed(), most) };
        let count = elements * i64::from(count);
        self.case.buffers +=
            &format!("{name} = {{ type = \"{ty}\", count = {count}, random = [-{most}, {most}] }}\n");
    }

    /// Declares variables and arrays before `middle`, and stores some of each after it.
    pub(super) fn around(&mut self, middle: impl FnOnce(&mut Self) -> String) -> String {
        let mut text: String = (0..self.between(0, 2)).map(|_| self.declaration()).collect();
        let arrays = if self.features.on_chip { self.between(1, 2) } else { 0 };
        text.extend((0..arrays).filter_map(|_| self.private_array()));
        text += &middle(self);
        let Scope { variables, arrays, .. } = self.state.scope.clone();
        let mut results = variables;
        for array in arrays.iter().filter(|array| array.space == "__private") {
            results.extend([self.member(array), self.member(array)]);
        }
        for (value, from) in results {
            let (place, to) = self.member(&arrays[0]);
            let value = self.convert(value, from, to);
            let operator = if to.is_float() { '+' } else { '^' };
            text += &optional(format!("{place} {operator}= {value};\n"));
        }
        text
    }

    fn plain_body(&mut self, needs_loop: bool) -> String {
        self.state.may_return = true;
        self.around(|this| {
            let nest = needs_loop.then(|| this.any_loop(&Self::statements)).flatten();
            let more = nest.is_none() || this.chance(0.4);
            optional(nest.unwrap_or_default()) + &if more { this.statements() } else { String::new() }
        })
    }
}

impl BufferParam {
    fn declaration(&self) -> String {
        let Array { name, space, element, writable, .. } = &self.array;
        let (constness, restrict) =
            (if *writable { "" } else { "const " }, if self.restrict { "restrict " } else { "" });
        let volatile = if self.volatile { "volatile " } else { "" };
        format!("{space} {volatile}{constness}{element} *{restrict}{name}")
    }
}
