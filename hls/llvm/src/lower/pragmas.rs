//! Finds where each loop stands in the source, and the pragmas on it.

use weir_frontend::markers;
use weir_ir::{
    Access, Ivdep, Kernel, LoopPragmas, Nesting, OpKind, Order, ParamKind, Place, Span, Stmt, Unroll,
};

use super::Lowering;
use crate::Result;
use crate::cfg::BlockId;
use crate::ll::{Block, Opcode, Val};

impl Lowering<'_> {
    /// The branches back to the header.
    fn latches(&self, header: BlockId) -> Vec<Val> {
        let blocks = self.cfg.members(header).iter().map(|&id| self.cfg.block(id));
        blocks
            .filter(|block| block.successors().contains(&self.cfg.block(header)))
            .map(Block::terminator)
            .collect()
    }

    pub(super) fn loop_span(&mut self, header: BlockId) -> Span {
        let latches = self.latches(header);
        let declared = latches.iter().find_map(|latch| latch.loop_location());
        match declared.filter(|location| location.line != 0 && !location.is_library) {
            Some(location) => self.sources.span(location),
            None => latches.iter().find_map(|&latch| self.sources.span_of(latch)).unwrap_or(self.emit.span),
        }
    }

    pub(super) fn pragmas(&mut self, header: BlockId) -> Result<LoopPragmas> {
        let mut pragmas = LoopPragmas { unroll: self.unroll_hint(header), ..LoopPragmas::default() };
        let cfg = self.cfg;
        let own_blocks = cfg.members(header).iter().filter(|&&id| cfg.scope(id) == Some(header));
        let calls: Vec<_> = own_blocks.flat_map(|&id| cfg.block(id).instructions()).collect();
        let named = |name: &'static str| calls.iter().filter(move |call| call.callee_name() == name);
        // A loop that runs once is no loop any more, and leaves both of its markers in this one.
        let dissolved: Vec<_> = named(markers::BEFORE_LOOP).map(|call| call.operand(0)).collect();
        for call in named(markers::IN_LOOP).filter(|call| !dissolved.contains(&call.operand(0))) {
            self.locate(*call);
            self.apply(&call.arguments()[1..], &mut pragmas)?;
        }
        Ok(pragmas)
    }

    /// From a pragma's name, whether it has a number, the number, and perhaps an array.
    fn apply(&mut self, arguments: &[Val], pragmas: &mut LoopPragmas) -> Result<()> {
        let [name, has_number, number, array @ ..] = arguments else { return Ok(()) };
        let name = String::from_utf8_lossy(&name.string(self.layout).unwrap_or_default()).into_owned();
        let number = self.scalar(*number)?;
        let number = match self.emit.known(number).map(u32::try_from) {
            _ if has_number.integer() == Some(0) => None,
            Some(Ok(number)) => Some(number),
            Some(Err(_)) => {
                return Err(self.refuse(format!("the number in `#pragma {name}` is out of range")));
            }
            None => return Err(self.refuse(format!("the number in `#pragma {name}` is not a constant"))),
        };
        // aoc reads 0 as no limit.
        let limit = number.filter(|&number| number > 0);
        match name.as_str() {
            "unroll" => {
                pragmas.unroll = Some(number.map_or(Unroll::Full, |factor| Unroll::By(factor.max(1))))
            }
            "nounroll" => pragmas.unroll = Some(Unroll::By(1)),
            "ii" if limit.is_none() => return Err(self.refuse("`#pragma ii` needs a number of at least 1")),
            "ii" => pragmas.ii = limit,
            "loop_coalesce" => pragmas.coalesce = Some(number.unwrap_or(u32::MAX)),
            "max_concurrency" => pragmas.max_concurrency = limit,
            "max_interleaving" => pragmas.max_interleaving = limit,
            "speculated_iterations" => pragmas.speculated_iterations = number,
            "disable_loop_pipelining" => pragmas.no_pipelining = true,
            "loop_fuse" | "nofusion" => pragmas.fuse = Some(name == "loop_fuse"),
            _ => {
                let arrays = match array.first() {
                    Some(&array) => self.places(array)?.into_iter().map(|(_, place)| Some(place)).collect(),
                    None => vec![None],
                };
                let safelen = limit.map(u64::from);
                pragmas.ivdep.extend(arrays.into_iter().map(|array| Ivdep {
                    safelen,
                    array,
                    of_loads: false,
                }));
            }
        }
        Ok(())
    }

    /// What clang understood itself, such as `opencl_unroll_hint`.
    fn unroll_hint(&self, header: BlockId) -> Option<Unroll> {
        let hints = self.latches(header).into_iter().find_map(|latch| latch.metadata("llvm.loop"))?;
        hints.node_operands().into_iter().flatten().find_map(|hint| {
            match hint.node_operand(0)?.node_text()?.strip_prefix("llvm.loop.unroll.")? {
                "enable" | "full" => Some(Unroll::Full),
                "count" => Some(Unroll::By((hint.node_operand(1)?.integer()? as u32).max(1))),
                // An optimiser puts this on each loop that it is done with.
                "disable" if self.request.is_opencl => Some(Unroll::By(1)),
                _ => None,
            }
        })
    }
}

/// aoc's users write `volatile` to do without a cache, and `ivdep` to say that order does not
/// matter. With both, on a `restrict` buffer that a task writes itself, an access is a plain one.
pub fn relax_volatile_outputs(kernel: &mut Kernel, function: Val) {
    let is_atomic = |at: Val| match at.opcode() {
        Some(Opcode::LLVMLoad | Opcode::LLVMStore) => at.is_atomic(),
        opcode => matches!(opcode, Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg)),
    };
    if kernel.per_work_item || function.instructions().any(is_atomic) {
        return;
    }
    let (nesting, mut written, mut covered) = (Nesting::new(kernel), Vec::new(), Vec::new());
    kernel.walk(|stmt, around| {
        let Stmt::Op(value) = stmt else { return };
        let Some(Access { place: place @ Place::Global(buffers), order: Order::Volatile, .. }) =
            kernel.ops[value].kind.access()
        else {
            return;
        };
        let is_restricted = |&index: &u32| {
            matches!(kernel.params[index as usize].kind, ParamKind::Buffer { restrict: true, .. })
        };
        let mut promises = nesting.path(around).into_iter().flat_map(|id| &kernel.loops[id].pragmas.ivdep);
        if buffers.iter().all(is_restricted)
            && promises.any(|ivdep| ivdep.array.as_ref().is_none_or(|array| array == place))
        {
            covered.push(value);
            written.extend(matches!(kernel.ops[value].kind, OpKind::Store(_)).then(|| place.clone()));
        }
    });
    for value in covered {
        if let OpKind::Load(access) | OpKind::Store(access) = &mut kernel.ops[value].kind
            && written.contains(&access.place)
        {
            access.order = Order::Plain;
        }
    }
}
