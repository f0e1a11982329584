//! Checks that each operation and loop stands once, uses only values that it can see, and has the
//! arguments and widths that its kind asks for; that accesses name places that exist; and that only
//! the loop that holds a memory `fresh` uses it.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::{
    Access, Binary, Channel, ChannelId, Diagnostic, Exit, Float, Kernel, Launch, LoopId, MemoryId, NoWrap,
    Op, OpKind, ParamKind, Place, Program, Space, Stmt, Value,
};

type Checked = Result<(), String>;

fn require(holds: bool, otherwise: &str) -> Checked {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

/// A fault is a bug in whatever made the program.
pub fn verify(program: &Program) -> Result<(), Diagnostic> {
    if let Some(channel) = program.channels.values().find(|channel| channel.depth == 0 || channel.width == 0)
    {
        return Err(Diagnostic::bug(format!("invalid IR: channel `{}` holds nothing", channel.name)));
    }
    program.kernels.iter().try_for_each(|kernel| verify_with(kernel, Some(&program.channels)))
}

/// As [`verify`], but for the widths of channels.
pub fn verify_kernel(kernel: &Kernel) -> Result<(), Diagnostic> {
    verify_with(kernel, None)
}

fn verify_with(kernel: &Kernel, channels: Option<&PrimaryMap<ChannelId, Channel>>) -> Result<(), Diagnostic> {
    let mut verifier = Verifier {
        kernel,
        channels,
        scope: SecondaryMap::new(),
        placed_loops: SecondaryMap::new(),
        open_loops: Vec::new(),
        holder: SecondaryMap::new(),
        used: SecondaryMap::new(),
    };
    verifier
        .memories()
        .and_then(|()| verifier.body(&kernel.body))
        .map_err(|fault| Diagnostic::bug(format!("invalid IR in kernel `{}`: {fault}", kernel.name)))
}

struct Verifier<'a> {
    kernel: &'a Kernel,
    channels: Option<&'a PrimaryMap<ChannelId, Channel>>,
    /// For each value defined so far, the loop that it belongs to.
    scope: SecondaryMap<Value, Option<Option<LoopId>>>,
    placed_loops: SecondaryMap<LoopId, bool>,
    open_loops: Vec<LoopId>,
    holder: SecondaryMap<MemoryId, Option<LoopId>>,
    used: SecondaryMap<MemoryId, bool>,
}

impl Verifier<'_> {
    fn memories(&self) -> Checked {
        self.kernel.memories.iter().try_for_each(|(id, memory)| {
            let contents_fit = match &memory.contents {
                Some(contents) => memory.space == Space::Constant && contents.len() as u64 == memory.bytes,
                None => memory.space != Space::Constant,
            };
            require(contents_fit, "exactly a constant memory has contents, as long as itself")
                .and(require(memory.copies > 0, "it has no copy"))
                .map_err(|fault| format!("{id}: {fault}"))
        })
    }

    fn body(&mut self, body: &[Stmt]) -> Checked {
        body.iter().try_for_each(|&stmt| match stmt {
            Stmt::Op(value) => self.op(value).map_err(|fault| format!("{value}: {fault}")),
            Stmt::Loop(id) => {
                let in_loop = |fault| format!("{id}: {fault}");
                self.enter(id).map_err(in_loop)?;
                self.body(&self.kernel.loops[id].body)?;
                self.leave(id).map_err(in_loop)
            }
        })
    }

    /// Gives the width.
    fn define(&mut self, value: Value, by_loop: bool) -> Result<u32, String> {
        let op = self.kernel.ops.get(value).ok_or(format!("{value} does not exist"))?;
        if (op.kind == OpKind::FromLoop) != by_loop {
            return Err(format!("{value} is to be `FromLoop` exactly if a loop defines it"));
        }
        match self.scope[value].replace(self.open_loops.last().copied()) {
            Some(_) => Err(format!("{value} is defined twice")),
            None => Ok(op.width),
        }
    }

    /// Gives the width.
    fn use_value(&self, value: Value) -> Result<u32, String> {
        match self.scope[value] {
            None => Err(format!("{value} is used before it is defined")),
            Some(Some(id)) if !self.open_loops.contains(&id) => Err(format!("{value} is used outside {id}")),
            Some(_) if self.kernel.width(value) == 0 => Err(format!("{value} has no bits to use")),
            Some(_) => Ok(self.kernel.width(value)),
        }
    }

    fn enter(&mut self, id: LoopId) -> Checked {
        let it = self.kernel.loops.get(id).ok_or("it does not exist")?;
        require(!std::mem::replace(&mut self.placed_loops[id], true), "it stands twice")?;
        require(self.use_value(it.guard)? == 1, "its guard is not one bit")?;
        let count_width = match it.exit {
            Exit::Count(count) => Some(self.use_value(count)?),
            Exit::While(_) => None,
        };
        it.carried.iter().try_for_each(|carried| self.use_value(carried.init).map(drop))?;
        self.open_loops.push(id);
        let counter_width = self.define(it.counter, true)?;
        require(counter_width > 0, "its counter has no bits")?;
        require(count_width.is_none_or(|width| width == counter_width), "count and counter differ in width")?;
        it.carried.iter().try_for_each(|carried| self.define(carried.current, true).map(drop))?;
        for &memory in &it.fresh {
            require(self.kernel.memories.is_valid(memory), "a fresh memory does not exist")?;
            if self.used[memory] || self.holder[memory].replace(id).is_some() {
                return Err(format!("{memory} is fresh here, but used or fresh elsewhere too"));
            }
        }
        Ok(())
    }

    fn leave(&mut self, id: LoopId) -> Checked {
        let it = &self.kernel.loops[id];
        if let Exit::While(again) = it.exit {
            require(self.use_value(again)? == 1, "its condition is not one bit")?;
        }
        it.carried.iter().try_for_each(|carried| self.use_value(carried.next).map(drop))?;
        self.open_loops.pop();
        for carried in &it.carried {
            let width = self.define(carried.result, true)?;
            if [carried.current, carried.init, carried.next].iter().any(|&it| self.kernel.width(it) != width)
            {
                return Err(format!("the values that carry {} differ in width", carried.current));
            }
        }
        Ok(())
    }

    fn op(&mut self, value: Value) -> Checked {
        let op = self.kernel.ops.get(value).ok_or("it does not exist")?;
        let widths = op.args.iter().map(|&arg| self.use_value(arg)).collect::<Result<Vec<_>, _>>()?;
        self.define(value, false)?;
        if !self.widths_fit(op, &widths) {
            return Err(format!("{} bits cannot come of {:?} on widths {widths:?}", op.width, op.kind));
        }
        let may_promise = matches!(
            op.kind,
            OpKind::Binary(Binary::Add | Binary::Sub | Binary::ShiftLeft) | OpKind::Multiply(_)
        );
        require(may_promise || op.no_wrap == NoWrap::default(), "this kind cannot promise not to wrap")?;
        match op.kind {
            OpKind::GroupId(_) | OpKind::LocalId(_) | OpKind::GlobalId(_) | OpKind::Barrier { .. } => {
                require(self.kernel.per_work_item, "the kernel is not `per_work_item`")
            }
            OpKind::Load(ref access) => self.access(access, false),
            OpKind::Store(ref access) => self.access(access, true),
            OpKind::CopyIndex(memory) => require(
                self.holder[memory].is_some_and(|id| self.open_loops.last() == Some(&id)),
                "it is not in the loop that holds its memory fresh",
            ),
            _ => Ok(()),
        }
    }

    fn widths_fit(&self, op: &Op, args: &[u32]) -> bool {
        let width = op.width;
        let fits = |bits: &crate::BigUint| bits.bits() <= width.into();
        let carries = |id: ChannelId, width| {
            self.channels.is_none_or(|all| all.get(id).is_some_and(|channel| channel.width == width))
        };
        if width == 0 && !op.kind.takes_enable() {
            return false;
        }
        match (&op.kind, args) {
            (OpKind::Const(bits), []) => fits(bits),
            (OpKind::Param(index), []) => (self.kernel.params.get(*index as usize))
                .is_some_and(|param| u64::from(param.bytes()) * 8 == u64::from(width)),
            (OpKind::Launch(Launch::Offset(..3)) | OpKind::GlobalId(..3), []) => width == 64,
            (OpKind::Launch(Launch::Dimensions | Launch::Groups(..3)), [])
            | (OpKind::Launch(Launch::GlobalSize(..3) | Launch::LocalSize(..3)), [])
            | (OpKind::GroupId(..3) | OpKind::LocalId(..3), []) => width == 32,
            (OpKind::Unary(_) | OpKind::Register, &[a]) => a == width,
            (OpKind::Binary(Binary::ShiftLeft | Binary::ShiftRight(_)), &[a, _]) => a == width,
            (OpKind::Binary(_), &[a, b]) | (OpKind::Select, &[1, a, b]) => a == width && b == width,
            (OpKind::Multiply(_), [_, _]) | (OpKind::CopyIndex(_), []) => true,
            (OpKind::Compare(_), [a, b]) => a == b && width == 1,
            (OpKind::Extend(_), &[a]) => a < width,
            (OpKind::Extract { low }, &[a]) => low.checked_add(width).is_some_and(|end| end <= a),
            (OpKind::Concat, parts) => {
                parts.iter().map(|&part| u64::from(part)).sum::<u64>() == u64::from(width)
            }
            (OpKind::Float(float), _) => float_widths_fit(*float, args, width),
            (OpKind::Table(entries), [_]) => entries.iter().all(fits),
            (OpKind::Load(_), [1, _]) => width > 0 && width.is_multiple_of(8),
            (OpKind::Store(_), &[lanes, _, data]) => width == 0 && data % 8 == 0 && (data / 8) % lanes == 0,
            (OpKind::Barrier { .. } | OpKind::Fence | OpKind::Trap, [1])
            | (OpKind::Print { .. }, [1, ..]) => width == 0,
            (&OpKind::ChannelRead { channel, blocking }, [1]) => {
                width > u32::from(!blocking) && carries(channel, width - u32::from(!blocking))
            }
            (&OpKind::ChannelWrite { channel, blocking }, &[1, data]) => {
                width == u32::from(!blocking) && carries(channel, data)
            }
            _ => false,
        }
    }

    fn access(&mut self, access: &Access, writes: bool) -> Checked {
        require(access.align.is_power_of_two(), "its alignment is no power of two")?;
        match access.place {
            Place::OnChip(id) => {
                let memory = self.kernel.memories.get(id).ok_or("its memory does not exist")?;
                require(!writes || memory.space != Space::Constant, "it writes a constant memory")?;
                self.used[id] = true;
                let in_reach = self.holder[id].is_none_or(|holder| self.open_loops.contains(&holder));
                require(in_reach, "it is outside the loop that holds its memory fresh")
            }
            Place::Global(ref params) => {
                let kind = |index: u32| self.kernel.params.get(index as usize).map(|param| &param.kind);
                let buffers =
                    params.iter().all(|&index| matches!(kind(index), Some(ParamKind::Buffer { .. })));
                require(
                    buffers && params.is_sorted_by(|a, b| a < b),
                    "its place is no ascending list of buffers",
                )
            }
        }
    }
}

fn float_widths_fit(op: Float, args: &[u32], width: u32) -> bool {
    let is_format = |width| matches!(width, 16 | 32 | 64);
    match (op, args) {
        (Float::Sqrt, [_])
        | (Float::Add | Float::Multiply | Float::Divide, [_, _])
        | (Float::Fma, [_, _, _]) => is_format(width) && args.iter().all(|&arg| arg == width),
        (Float::Compare(_), &[a, b]) => is_format(a) && a == b && width == 1,
        (Float::Resize, &[a]) => is_format(a) && is_format(width) && a != width,
        (Float::FromInteger(_), [_]) => is_format(width),
        (Float::ToInteger(_), &[a]) => is_format(a),
        _ => false,
    }
}
