//! Collects the attributes that the front end spelt as `annotate`, and removes their traces.

use std::collections::HashMap;

use weir_frontend::markers;
use weir_ir::word;

use crate::ll::{Kind, Layout, Module, Opcode, Val};

const MARK: &str = "weir.attributes";

#[derive(Clone)]
pub struct Annotation {
    pub name: String,
    pub texts: Vec<String>,
    /// A negative one is kept as a huge one.
    pub numbers: Vec<u64>,
}

/// Passes replace and copy values, so the keys are names and marks.
#[derive(Default)]
pub struct Annotations {
    globals: HashMap<String, Vec<Annotation>>,
    parameters: HashMap<(String, usize), Vec<Annotation>>,
    marked: Vec<Vec<Annotation>>,
}

impl Annotations {
    /// Of a function, a global variable or an `alloca`.
    pub fn of(&self, value: Val) -> &[Annotation] {
        let found = match value.kind() {
            Kind::Instruction => value.mark(MARK).and_then(|mark| self.marked.get(mark as usize)),
            _ => self.globals.get(&value.name()),
        };
        found.map_or(&[], Vec::as_slice)
    }

    pub fn of_parameter(&self, kernel: Val, index: usize) -> &[Annotation] {
        self.parameters.get(&(kernel.name(), index)).map_or(&[], Vec::as_slice)
    }

    fn add_local(&mut self, slot: Val, annotation: Annotation) {
        if !slot.is(Opcode::LLVMAlloca) {
            return;
        }
        let function = slot.block().function();
        let stored: Vec<_> = slot
            .users()
            .into_iter()
            .filter(|user| user.is(Opcode::LLVMStore))
            .map(|user| user.operand(0))
            .collect();
        if let Some(index) = function.parameters().iter().position(|parameter| stored.contains(parameter)) {
            self.parameters.entry((function.name(), index)).or_default().push(annotation);
            return;
        }
        match slot.mark(MARK).and_then(|mark| self.marked.get_mut(mark as usize)) {
            Some(earlier) => earlier.push(annotation),
            None => {
                slot.set_mark(MARK, self.marked.len() as u64);
                self.marked.push(vec![annotation]);
            }
        }
    }
}

/// From the five operands that every kind of annotation has: subject, text, file, line, arguments.
fn read(operands: &[Val], layout: Layout) -> Option<(Val, Annotation)> {
    let text = String::from_utf8_lossy(&operands.get(1)?.string(layout)?).into_owned();
    let mut words = text.strip_prefix(markers::PREFIX)?.split(markers::SEPARATOR).map(str::to_owned);
    let arguments = operands.get(4).map(|at| at.uncast()).filter(|at| at.kind() == Kind::Variable);
    let numbers = arguments.and_then(Val::initializer).map_or(Vec::new(), |fields| {
        let number =
            |field: Val| field.signed_integer().map_or_else(|| word::low(&field.bits()), |n| n as u64);
        (1..layout.members(fields.ty()).len()).map(|index| number(fields.member(index))).collect()
    });
    Some((operands[0].uncast(), Annotation { name: words.next()?, texts: words.collect(), numbers }))
}

pub fn take(module: &Module) -> Annotations {
    let (mut found, layout) = (Annotations::default(), module.layout());
    if let Some(table) = module.variable("llvm.global.annotations") {
        let entries = table.initializer().map(Val::operands).unwrap_or_default();
        for (subject, annotation) in entries.into_iter().filter_map(|entry| read(&entry.operands(), layout)) {
            found.globals.entry(subject.name()).or_default().push(annotation);
        }
        table.erase_variable();
    }
    for function in module.functions() {
        let on_field = function.name().starts_with("llvm.ptr.annotation");
        if !on_field && !function.name().starts_with("llvm.var.annotation") {
            continue;
        }
        for call in function.calls().into_iter().rev() {
            if on_field {
                call.replace_with(call.operand(0));
            } else if let Some((slot, annotation)) = read(&call.arguments(), layout) {
                found.add_local(slot, annotation);
            }
            call.erase();
        }
    }
    found
}
