//! LLVM splits the copy of a struct into an access for each member. This joins them again, which
//! spares the later stages hundreds of narrow accesses.

use std::collections::HashMap;

use weir_ir::{Sign, Value};

use super::Lowering;
use crate::Result;
use crate::ll::{Block, Layout, Opcode, Val};

const MAX_BYTES: u64 = 512;

/// One load or store.
#[derive(Clone, Copy)]
struct Piece {
    at: Val,
    address: Val,
    base: Val,
    offset: u64,
    bytes: u64,
}

impl Piece {
    fn of(at: Val, layout: Layout) -> Option<Self> {
        let (address, data) = match at.opcode()? {
            Opcode::LLVMLoad => (at.operand(0), at),
            Opcode::LLVMStore => (at.operand(1), at.operand(0)),
            _ => return None,
        };
        let (base, offset) = address.base_and_offset(layout);
        let bytes = u64::from(layout.stored_bytes(data.ty()));
        (bytes > 0 && !at.is_atomic()).then_some(Self { at, address, base, offset, bytes })
    }

    /// Whether it comes of the same source operation as the run, and follows it in memory.
    fn extends(&self, run: &[Piece]) -> bool {
        let (Some(first), Some(last)) = (run.first(), run.last()) else { return false };
        (self.base, self.at.opcode(), self.at.is_ordered())
            == (last.base, last.at.opcode(), last.at.is_ordered())
            && self.offset == last.offset.wrapping_add(last.bytes)
            && self.offset.wrapping_sub(first.offset) + self.bytes <= MAX_BYTES
            && self.at.has_location_of(last.at)
    }
}

/// The runs of several accesses with no other effect between them.
fn find(block: Block, layout: Layout) -> Vec<Vec<Piece>> {
    let mut runs = vec![Vec::new()];
    for at in block.instructions().filter(|at| !at.callee_name().starts_with("llvm.dbg.")) {
        let has_effect = at.callee().is_some()
            || matches!(
                at.opcode(),
                Some(
                    Opcode::LLVMLoad
                        | Opcode::LLVMStore
                        | Opcode::LLVMFence
                        | Opcode::LLVMAtomicRMW
                        | Opcode::LLVMAtomicCmpXchg
                )
            );
        match (Piece::of(at, layout), runs.last_mut()) {
            (Some(piece), Some(run)) if piece.extends(run) => run.push(piece),
            (piece, _) if has_effect => runs.push(Vec::from_iter(piece)),
            _ => {}
        }
    }
    runs.retain(|run| run.len() > 1);
    runs
}

impl Lowering<'_> {
    /// Lowers a block's instructions but for its phis.
    pub(super) fn instructions(&mut self, block: Block) -> Result<()> {
        let runs = find(block, self.layout);
        let members: HashMap<_, _> =
            runs.iter().flat_map(|run| run.iter().map(move |piece| (piece.at, run))).collect();
        for at in block.instructions().filter(|at| !at.is(Opcode::LLVMPHI)) {
            match members.get(&at) {
                None => self.instruction(at)?,
                Some(run) if at.is(Opcode::LLVMLoad) && run[0].at == at => self.load_run(run)?,
                Some(run) if at.is(Opcode::LLVMStore) && run[run.len() - 1].at == at => {
                    self.store_run(run)?
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    fn load_run(&mut self, run: &[Piece]) -> Result<()> {
        let first = run[0];
        self.locate(first.at);
        let site = self.site(first.address, first.at.alignment(), first.at.is_ordered())?;
        let whole = self.read(site, run.iter().map(|piece| piece.bytes as u32).sum())?;
        for piece in run {
            self.check_type(piece.at.ty())?;
            let bits = self.emit.extract(
                whole,
                8 * piece.offset.wrapping_sub(first.offset) as u32,
                8 * piece.bytes as u32,
            );
            let leaves = self.unpacked(bits, piece.at);
            self.bind(piece.at, leaves);
        }
        Ok(())
    }

    fn store_run(&mut self, run: &[Piece]) -> Result<()> {
        let first = run[0];
        self.locate(first.at);
        let mut parts: Vec<Value> = Vec::new();
        for piece in run {
            let bits = self.packed(piece.at.operand(0))?;
            parts.push(self.emit.resize(bits, Sign::Unsigned, 8 * piece.bytes as u32));
        }
        let (site, whole) = (
            self.site(first.address, first.at.alignment(), first.at.is_ordered())?,
            self.emit.concat(&parts),
        );
        self.write(site, self.enable, whole)
    }
}
