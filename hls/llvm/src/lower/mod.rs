//! Turns a prepared kernel into the loop IR.
//!
//! Each LLVM value becomes a list of values: one for each number in a vector, array or struct.
//! A pointer on its own becomes two, as `pointers` describes.

mod access;
mod attributes;
mod calls;
mod channels;
mod control;
mod emit;
mod float;
mod instructions;
mod integer;
mod memories;
mod pointers;
mod pragmas;
mod print;
mod runs;
mod signature;
mod transfer;
mod variables;
mod work_items;

use std::collections::{BTreeMap, HashMap};

use weir_frontend::Request;
use weir_ir::{Diagnostic, Kernel, LoopId, MemoryId, OpKind, Program, Span, Value};

use self::channels::Channels;
use self::emit::Emitter;
use self::pointers::OFFSET_BITS;
use self::variables::Storage;
use crate::Result;
use crate::cfg::{BlockId, Cfg};
use crate::ll::{Kind, Layout, Shape, Type, Val};
use crate::objects::{ObjectId, Objects};
use crate::prepare::{Annotations, Prepared};
use crate::sources::Sources;

/// More would not fit any device, and each is a kernel to compile.
const MAX_COMPUTE_UNITS: u64 = 4096;

struct Lowering<'a> {
    prepared: &'a Prepared,
    function: Val,
    layout: Layout,
    cfg: &'a Cfg,
    objects: &'a Objects,
    annotations: &'a Annotations,
    request: &'a Request,
    sources: &'a mut Sources,
    channels: &'a mut Channels,
    storage: &'a mut Storage,
    /// Which copy of an `autorun` kernel this is.
    compute_id: [u32; 3],
    /// The source says that a launch has one work-item.
    is_task: bool,
    /// The source's name for each value, and where it is declared or assigned.
    names: HashMap<Val, (String, Option<Span>)>,

    emit: Emitter,
    /// Whether the block in hand runs, given that the body around it does.
    enable: Value,
    values: HashMap<Val, Vec<Value>>,
    memories: BTreeMap<ObjectId, MemoryId>,
    loops: HashMap<BlockId, LoopId>,
    /// For a loop's result: its guard, and the value that it has when that is false.
    unguarded: HashMap<Value, (Value, Value)>,
}

pub fn program(prepared: &Prepared, request: &Request, sources: &mut Sources) -> Result<Program> {
    let (mut kernels, mut channels) = (Vec::new(), Channels::default());
    let layout = prepared.module.layout();
    let is_alone = prepared.kernels.len() == 1;
    let objects: Vec<_> =
        prepared.kernels.iter().map(|&kernel| Objects::new(kernel, layout, is_alone)).collect();
    let mut storage = Storage::plan(prepared, &objects, sources)?;
    for (&function, objects) in prepared.kernels.iter().zip(&objects) {
        let cfg = Cfg::new(function);
        let (mut blank, is_task) = signature::kernel(prepared, function, request, sources)?;
        storage.add_parameter(&mut blank, objects, sources)?;
        for (compute_id, kernel) in copies(blank, sources)? {
            let mut emit = Emitter::new(kernel);
            let lowering = Lowering {
                prepared,
                function,
                layout,
                cfg: &cfg,
                objects,
                annotations: &prepared.annotations,
                request,
                names: source_names(function, sources),
                sources,
                channels: &mut channels,
                storage: &mut storage,
                compute_id,
                is_task,
                enable: emit.truth(true),
                emit,
                values: HashMap::new(),
                memories: BTreeMap::new(),
                loops: HashMap::new(),
                unguarded: HashMap::new(),
            };
            kernels.push(lowering.kernel()?);
        }
    }
    Ok(Program {
        files: sources.files.clone(),
        kernels,
        channels: channels.table,
        variables: storage.variables,
    })
}

/// Each compute unit of an `autorun` kernel is a kernel of its own, since it has its own channels.
fn copies(mut kernel: Kernel, sources: &Sources) -> Result<Vec<([u32; 3], Kernel)>> {
    let Some(units @ [nx, ny, nz]) = kernel.attributes.compute_units.take_if(|_| kernel.attributes.autorun)
    else {
        return Ok(vec![([0; 3], kernel)]);
    };
    if units.iter().fold(1u64, |all, &count| all.saturating_mul(count.into())) > MAX_COMPUTE_UNITS {
        return Err(
            sources.error(kernel.span, format!("num_compute_units asks for over {MAX_COMPUTE_UNITS} copies"))
        );
    }
    let ids = (0..nx).flat_map(|x| (0..ny).flat_map(move |y| (0..nz).map(move |z| [x, y, z])));
    let copy = |id: [u32; 3]| {
        let suffix: String =
            (0..3).filter(|&axis| units[axis] > 1).map(|axis| format!("_{}", id[axis])).collect();
        (id, Kernel { name: format!("{}{suffix}", kernel.name), ..kernel.clone() })
    };
    Ok(ids.map(copy).collect())
}

fn source_names(function: Val, sources: &mut Sources) -> HashMap<Val, (String, Option<Span>)> {
    let mut found = HashMap::new();
    for call in function.instructions() {
        if matches!(call.callee_name().as_str(), "llvm.dbg.value" | "llvm.dbg.declare")
            && let Some((value, name)) = call.described_variable().filter(|(_, name)| !name.starts_with("__"))
        {
            found.entry(value).or_insert_with(|| (name, sources.span_of(call)));
        }
    }
    found
}

impl Lowering<'_> {
    fn kernel(mut self) -> Result<Kernel> {
        for (index, parameter) in (0..).zip(self.function.parameters()) {
            let leaves = self.parameter(index, parameter);
            self.values.insert(parameter, leaves);
        }
        self.move_variables(true)?;
        self.region(None)?;
        self.move_variables(false)?;
        self.mark_fresh_memories();
        let mut kernel = self.emit.finish();
        pragmas::relax_volatile_outputs(&mut kernel, self.function);
        Ok(kernel)
    }

    fn refuse(&self, message: impl Into<String>) -> Box<Diagnostic> {
        self.sources.error(self.emit.span, message)
    }

    fn leaves(&mut self, value: Val) -> Result<Vec<Value>> {
        if let Some(known) = self.values.get(&value) {
            return Ok(known.clone());
        }
        self.check_type(value.ty())?;
        match value.kind() {
            Kind::Integer | Kind::Float => {
                Ok(vec![self.emit.constant(value.bits(), self.layout.bits(value.ty()))])
            }
            Kind::Zero => Ok(self.zeros(value.ty())),
            Kind::Variable => Ok(self.address_of(value).to_vec()),
            Kind::Expression => self.compute(value),
            Kind::Aggregate => {
                let members = 0..self.layout.members(value.ty()).len();
                let members: Result<Vec<_>> =
                    members.map(|index| self.stored_leaves(value.member(index))).collect();
                Ok(members?.concat())
            }
            // It can be stored and compared, but not called.
            Kind::Function => {
                let place =
                    self.prepared.module.functions().position(|function| function == value).unwrap_or(0);
                Ok(vec![self.emit.constant(place + 1, OFFSET_BITS), self.null()[1]])
            }
            _ => Err(self.refuse(format!("weir has no hardware for the value `{}`", value.text().trim()))),
        }
    }

    /// Of a number.
    fn scalar(&mut self, value: Val) -> Result<Value> {
        self.leaves(value)?.first().copied().ok_or_else(|| self.refuse("a number is missing here"))
    }

    fn zeros(&mut self, ty: Type) -> Vec<Value> {
        if ty.is_pointer() {
            return self.null().to_vec();
        }
        self.layout.leaves(ty).into_iter().map(|leaf| self.emit.constant(0u8, leaf.width)).collect()
    }

    fn check_type(&self, ty: Type) -> Result<()> {
        match ty.lanes().0.shape() {
            Shape::Other => Err(self.refuse(format!("weir has no hardware for the type `{}`", ty.text()))),
            _ => Ok(()),
        }
    }

    fn bind(&mut self, value: Val, mut leaves: Vec<Value>) {
        if let Some(tag) = self.fixed_tag(value) {
            leaves[1] = tag;
        }
        if let Some((name, _)) = self.names.get(&value) {
            for &leaf in &leaves {
                let op = &mut self.emit.kernel.ops[leaf];
                if op.name.is_none() && !matches!(op.kind, OpKind::Const(_)) {
                    op.name = Some(name.clone());
                }
            }
        }
        self.values.insert(value, leaves);
    }

    /// An effect of the block in hand.
    fn effect(&mut self, kind: OpKind, operands: &[Value], width: u32) -> Value {
        self.emit.op(kind, &[&[self.enable], operands].concat(), width)
    }
}
