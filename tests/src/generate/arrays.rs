//! On-chip arrays and tables, and pointers to them.

use super::index::MIN_EXTENT;
use super::types::Element;
use super::{Array, Bounded, Generator, Shape};
use crate::shrink::optional;

impl Generator {
    pub(super) fn any_element(&mut self) -> Element {
        match self.features.aggregates && self.chance(0.4) {
            true => self.pick(&[Element::Record, Element::Overlay]),
            false => Element::Plain(self.any_type()),
        }
    }

    /// Declares a private array and sets all of it.
    pub(super) fn private_array(&mut self) -> Option<String> {
        let shapes: [&[i64]; 11] =
            [&[2], &[3], &[4], &[8], &[16], &[16], &[20], &[64], &[4, 4], &[3, 5], &[8, 8]];
        let extents = self.pick(&shapes).to_vec();
        if !self.affords(extents.iter().product()) {
            return None;
        }
        let (name, element) = (self.name("a"), self.any_element());
        let declaration = self.declare(&name, element, &extents);
        let fill = self.fill(&name, element, &extents);
        let shape = Shape::Fixed(extents);
        self.state.scope.arrays.push(Array { name, space: "__private", element, shape, writable: true });
        Some(optional(declaration + &fill))
    }

    pub(super) fn declare(&mut self, name: &str, element: Element, extents: &[i64]) -> String {
        let choices = [
            "numbanks(2)",
            "numbanks(4), bankwidth(4)",
            "numbanks(1), singlepump, max_replicates(1)",
            "numbanks(2), bankwidth(2)",
            "bankwidth(16)",
            "doublepump",
            "memory",
            "memory(\"MLAB\")",
            "memory(\"BLOCK_RAM\")",
            "private_copies(2)",
            "simple_dual_port",
        ];
        let attribute = match self.features.attributes && extents.iter().product::<i64>() >= 16 {
            true => optional(format!(" __attribute__(({}))", self.pick(&choices))),
            false => String::new(),
        };
        let subscripts: String = extents.iter().map(|extent| format!("[{extent}]")).collect();
        format!("{element} {name}{subscripts}{attribute};\n")
    }

    fn fill(&mut self, place: &str, element: Element, extents: &[i64]) -> String {
        let Some((&extent, inner)) = extents.split_first() else { return self.set_whole(place, element) };
        let i = self.name("i");
        let body = self.with_counter(&i, &Bounded::constant(extent), |this| {
            this.fill(&format!("{place}[{i}]"), element, inner)
        });
        format!("for (int {i} = 0; {i} < {extent}; {i}++) {{\n{body}}}\n")
    }

    pub(super) fn set_whole(&mut self, place: &str, element: Element) -> String {
        let members = element.members();
        let needed = if element == Element::Overlay { &members[..1] } else { &members };
        needed
            .iter()
            .map(|&(member, ty)| format!("{place}{member} = {};\n", self.expression(ty, 0)))
            .collect()
    }

    /// An array that lives for one iteration.
    pub(super) fn scratch_array(&mut self) -> Option<String> {
        self.scoped(|this| {
            let declaration = this.private_array()?;
            let array = this.state.scope.arrays.last()?.clone();
            let body = this.block();
            let ((value, from), target) = (this.member(&array), this.array(|other| other.writable)?);
            let (place, to) = this.member(&target);
            Some(format!("{{\n{declaration}{body}{place} = {};\n}}\n", this.convert(value, from, to)))
        })
    }

    /// Declares a constant table at file scope.
    pub(super) fn table(&mut self) {
        let (name, ty, extent) =
            (self.file_scope_name("table"), self.scalar_type(), self.pick(&[3, 8, 16, 100]));
        let entries: Vec<_> = (0..extent).map(|_| self.constant(ty)).collect();
        self.case.source += &optional(format!("__constant {ty} {name}[] = {{{}}};\n", entries.join(", ")));
        let (element, shape) = (Element::Plain(ty), Shape::Fixed(vec![extent]));
        self.state.scope.arrays.push(Array { name, space: "__constant", element, shape, writable: false });
    }

    pub(super) fn shift_register(&mut self) -> Option<String> {
        let array =
            self.array(|array| array.space == "__private" && length(array).is_some_and(|it| it <= 20))?;
        let (a, last, i) = (&array.name, length(&array)? - 1, self.name("i"));
        let shift =
            format!("#pragma unroll\nfor (int {i} = 0; {i} < {last}; {i}++) {a}[{i}] = {a}[{i} + 1];\n");
        Some(shift + &self.set_whole(&format!("{a}[{last}]"), array.element))
    }

    /// A loop that carries a pointer, and may move it only now and then, as a filter does.
    pub(super) fn pointer_walk(&mut self) -> Option<String> {
        let array = self.array(|array| array.writable).filter(|_| self.state.item.is_none())?;
        let (&Shape::Buffer(param), Element::Plain(ty)) = (&array.shape, array.element) else { return None };
        let (end, p, i) = (self.trip_count()?, self.name("p"), self.name("i"));
        self.reserve(param, end.high + 1);
        let body = self.with_counter(&i, &end, |this| {
            let guard = if this.chance(0.5) { format!("if ({}) ", this.condition()) } else { String::new() };
            format!("{ty} next = {};\n{guard}*{p}++ = next;\n", this.value(ty))
        });
        let head = format!("for (int {i} = 0; {i} < {}; {i}++)", end.text);
        Some(format!(
            "{{\n__global {ty} *{p} = (__global {ty} *){};\n{head} {{\n{body}}}\n*{p} = 7;\n}}\n",
            array.name
        ))
    }

    /// A block that sees a pointer into one of two arrays.
    pub(super) fn pointer_choice(&mut self) -> Option<String> {
        let alone = self.state.item.is_none();
        let usable = |array: &Array| {
            length(array).is_some() && (alone || !array.writable || array.space == "__private")
        };
        let first = self.array(usable)?;
        let second = self
            .array(|array| usable(array) && (array.space, array.element) == (first.space, first.element))?;
        let (skew, writable) = (self.between(0, 1), first.writable && second.writable);
        let shape = Shape::Fixed(vec![length(&first)?.min(length(&second)? - skew)]).non_empty()?;
        let (name, condition) = (self.name("p"), self.condition());
        let Array { space, element, .. } = first;
        let constness = if writable { "" } else { "const " };
        let choice = format!(
            "{condition} ? ({space} {element} *){} : ({space} {element} *){} + {skew}",
            first.name, second.name
        );
        let body = self.scoped(|this| {
            let pointer = Array { name: name.clone(), space, element, shape, writable };
            this.state.scope.arrays.extend([pointer.clone(), pointer]);
            this.block()
        });
        Some(format!("{{\n{space} {constness}{element} *{name} = {choice};\n{body}}}\n"))
    }
}

impl Shape {
    fn non_empty(self) -> Option<Self> {
        (!matches!(&self, Self::Fixed(extents) if extents.contains(&0))).then_some(self)
    }
}

/// How many elements an array of one dimension surely has.
fn length(array: &Array) -> Option<i64> {
    match &array.shape {
        Shape::Fixed(extents) => (extents.len() == 1).then(|| extents[0]),
        Shape::Buffer(_) => Some(MIN_EXTENT),
    }
}
