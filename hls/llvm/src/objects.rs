//! What each pointer of a kernel may point to.
//!
//! The analysis ignores the order of instructions and the fields of objects. It follows integers
//! too, since they may be pointers in disguise.

use std::collections::{BTreeSet, HashMap};

use weir_frontend::markers;

use crate::ll::{Kind, Layout, Opcode, Shape, Val};

/// A kernel's pointer argument, an `alloca` or a global variable, numbered as first met.
pub type ObjectId = usize;
pub type Targets = BTreeSet<ObjectId>;

/// Stands for null, and for any pointer that comes from outside the kernel.
pub const UNKNOWN: ObjectId = 0;

#[derive(Default)]
pub struct Object {
    pub origin: Option<Val>,
    /// The instructions that may read or write it.
    pub accesses: Vec<Val>,
    pub writes: Vec<Val>,
    pub lifetime_starts: Vec<Val>,
    /// What the pointers kept in it may point to.
    contents: Targets,
}

pub struct Objects {
    pub all: Vec<Object>,
    targets: HashMap<Val, Targets>,
    layout: Layout,
    /// No other kernel can change a global variable.
    is_alone: bool,
    changed: bool,
}

/// A call of `llvm.memcpy`, `llvm.memmove` or `llvm.memset`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    Copy,
    Move,
    Fill,
}

impl Transfer {
    pub fn of(callee: &str) -> Option<Self> {
        match callee.strip_prefix("llvm.")?.split('.').next()? {
            "memcpy" => Some(Self::Copy),
            "memmove" => Some(Self::Move),
            "memset" => Some(Self::Fill),
            _ => None,
        }
    }
}

/// The addresses that an instruction reads from and writes to.
fn addresses(instruction: Val) -> (Option<Val>, Option<Val>) {
    let operand = |index| Some(instruction.operand(index));
    match instruction.opcode() {
        Some(Opcode::LLVMLoad) => (operand(0), None),
        Some(Opcode::LLVMStore) => (None, operand(1)),
        Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => (operand(0), operand(0)),
        _ => match Transfer::of(&instruction.callee_name()) {
            Some(Transfer::Fill) => (None, operand(0)),
            Some(_) => (operand(1), operand(0)),
            None => (None, None),
        },
    }
}

impl Objects {
    pub fn new(kernel: Val, layout: Layout, is_alone: bool) -> Self {
        let mut objects =
            Self { all: vec![Object::default()], targets: HashMap::new(), layout, is_alone, changed: true };
        let instructions: Vec<_> = kernel.instructions().map(|at| (at, addresses(at))).collect();
        for parameter in kernel.parameters().into_iter().filter(|parameter| parameter.ty().is_pointer()) {
            objects.add(parameter);
        }
        while std::mem::take(&mut objects.changed) {
            instructions.iter().for_each(|&(instruction, addresses)| objects.visit(instruction, addresses));
        }
        for (instruction, (read, written)) in instructions {
            for id in
                read.into_iter().chain(written).flat_map(|address| objects.of(address)).collect::<Targets>()
            {
                objects.all[id].accesses.push(instruction);
            }
            for id in written.map(|address| objects.of(address)).unwrap_or_default() {
                objects.all[id].writes.push(instruction);
            }
            if instruction.callee_name().starts_with("llvm.lifetime.start")
                && let Some(id) = objects.id(instruction.operand(1).uncast())
            {
                objects.all[id].lifetime_starts.push(instruction);
            }
        }
        objects
    }

    pub fn of(&self, value: Val) -> Targets {
        self.targets.get(&value).cloned().unwrap_or_default()
    }

    pub fn id(&self, origin: Val) -> Option<ObjectId> {
        self.targets.get(&origin)?.first().copied().filter(|&id| self.all[id].origin == Some(origin))
    }

    /// Whether something other than this kernel may put pointers in it.
    fn is_exposed(&self, id: ObjectId) -> bool {
        self.all[id].origin.is_some_and(|origin| match origin.kind() {
            Kind::Variable => !self.is_alone && origin.is_writable_global(),
            kind => kind == Kind::Argument,
        })
    }

    fn add(&mut self, origin: Val) -> ObjectId {
        self.changed = true;
        let id = self.all.len();
        self.all.push(Object { origin: Some(origin), ..Object::default() });
        self.targets.insert(origin, Targets::from([id]));
        id
    }

    /// As `of`, but learns of the constants that it meets.
    fn reach(&mut self, value: Val) -> Targets {
        if let Some(known) = self.targets.get(&value) {
            return known.clone();
        }
        let found = match value.kind() {
            Kind::Variable => {
                let id = self.add(value);
                self.all[id].contents =
                    value.initializer().map(|bytes| self.reach(bytes)).unwrap_or_default();
                Targets::from([id])
            }
            Kind::Expression | Kind::Aggregate | Kind::Alias => {
                let mut found: Targets =
                    value.operands().into_iter().flat_map(|part| self.reach(part)).collect();
                found.extend(value.is(Opcode::LLVMIntToPtr).then_some(UNKNOWN));
                found
            }
            Kind::Zero if value.ty().is_pointer() && !value.is_undefined() => Targets::from([UNKNOWN]),
            _ => return Targets::new(),
        };
        self.targets.insert(value, found.clone());
        found
    }

    fn may_hold_pointer(&self, value: Val) -> bool {
        !matches!(value.ty().shape(), Shape::Void | Shape::Float(_) | Shape::Integer(1))
    }

    fn contents(&mut self, address: Val) -> Targets {
        self.reach(address).into_iter().flat_map(|id| self.all[id].contents.clone()).collect()
    }

    fn visit(&mut self, instruction: Val, (read, written): (Option<Val>, Option<Val>)) {
        let mut found = read.map(|address| self.contents(address)).unwrap_or_default();
        if let Some(address) = written {
            let mut stored = found.clone();
            if instruction.callee().is_none() {
                let last = instruction.operands().len() as u32 - 1;
                let data = instruction.operand(if instruction.is(Opcode::LLVMStore) { 0 } else { last });
                stored.extend(self.reach(data));
            }
            for id in self.reach(address) {
                self.changed |= !stored.is_subset(&self.all[id].contents);
                self.all[id].contents.extend(&stored);
            }
        }
        match instruction.opcode() {
            Some(Opcode::LLVMAlloca) if self.targets.contains_key(&instruction) => return,
            Some(Opcode::LLVMAlloca) => found.extend([self.add(instruction)]),
            Some(Opcode::LLVMGetElementPtr) => {
                found = self.reach(instruction.operand(0));
                // An offset from null is how LLVM writes an integer that is a pointer.
                if instruction.operand(0).kind() == Kind::Zero {
                    found.extend(instruction.operands().into_iter().flat_map(|operand| self.reach(operand)));
                }
            }
            _ if read.is_some() || written.is_some() => {}
            _ if instruction.callee_name() == markers::READ => drop(self.reach(instruction.operand(1))),
            _ => found.extend(instruction.operands().into_iter().flat_map(|operand| self.reach(operand))),
        }
        // Memory may hold null as plain zeros, and a buffer may hold anything.
        let conjured = read.is_some()
            || instruction.is(Opcode::LLVMIntToPtr)
            || instruction.is(Opcode::LLVMExtractValue)
            || instruction.callee_name().starts_with("__");
        if conjured && instruction.ty().is_pointer() {
            found.insert(UNKNOWN);
            if read.is_some_and(|address| self.of(address).iter().any(|&id| self.is_exposed(id))) {
                found.extend((0..self.all.len()).filter(|&id| self.is_exposed(id)));
            }
        }
        if !found.is_empty() && self.may_hold_pointer(instruction) {
            let known = self.targets.entry(instruction).or_default();
            self.changed |= !found.is_subset(known);
            known.extend(found);
        }
    }

    /// The constant that a private array is a copy of, if nothing else writes the array.
    pub fn copied_constant(&self, id: ObjectId) -> Option<Val> {
        let Object { origin: Some(origin), writes, .. } = &self.all[id] else { return None };
        let &[copy] = writes.as_slice() else { return None };
        if !origin.is(Opcode::LLVMAlloca) || Transfer::of(&copy.callee_name()) != Some(Transfer::Copy) {
            return None;
        }
        let source = copy.operand(1).uncast();
        let whole = copy.operand(0).uncast() == *origin
            && copy.operand(2).integer() == Some(self.layout.bytes(origin.allocated_type()));
        let constant = source.kind() == Kind::Variable && self.all[self.id(source)?].writes.is_empty();
        (whole && constant).then(|| source.initializer())?
    }
}
