//! Inserts instructions.

use std::ffi::c_char;

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMBuilderRef;
use llvm_sys::{LLVMAtomicOrdering, debuginfo};

use super::{AtomicOp, Opcode, Type, Val};

const UNNAMED: *const c_char = c"".as_ptr();
const ORDERING: LLVMAtomicOrdering = LLVMAtomicOrdering::LLVMAtomicOrderingSequentiallyConsistent;

/// Inserts before one instruction, with its source position.
pub struct Inserter(LLVMBuilderRef);

impl Drop for Inserter {
    fn drop(&mut self) {
        unsafe { LLVMDisposeBuilder(self.0) }
    }
}

impl Inserter {
    pub fn before(instruction: Val) -> Self {
        unsafe {
            let raw = LLVMCreateBuilderInContext(instruction.context());
            LLVMPositionBuilderBefore(raw, instruction.0);
            LLVMSetCurrentDebugLocation2(raw, debuginfo::LLVMInstructionGetDebugLoc(instruction.0));
            Self(raw)
        }
    }

    /// Takes another instruction's source position, if it has one.
    pub fn placed_like(self, instruction: Val) -> Self {
        let place = unsafe { debuginfo::LLVMInstructionGetDebugLoc(instruction.0) };
        if !place.is_null() {
            unsafe { LLVMSetCurrentDebugLocation2(self.0, place) };
        }
        self
    }

    pub fn call(&self, function: Val, arguments: &[Val]) -> Val {
        let mut arguments: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        let (ty, count) = (function.value_type().0, arguments.len() as u32);
        Val(unsafe { LLVMBuildCall2(self.0, ty, function.0, arguments.as_mut_ptr(), count, UNNAMED) })
    }

    pub fn binary(&self, opcode: Opcode, a: Val, b: Val) -> Val {
        Val(unsafe { LLVMBuildBinOp(self.0, opcode, a.0, b.0, UNNAMED) })
    }

    /// Does nothing to a value that has the type already.
    pub fn resize_float(&self, value: Val, ty: Type) -> Val {
        if value.ty() == ty { value } else { Val(unsafe { LLVMBuildFPCast(self.0, value.0, ty.0, UNNAMED) }) }
    }

    pub fn reinterpret(&self, value: Val, ty: Type) -> Val {
        Val(unsafe { LLVMBuildBitCast(self.0, value.0, ty.0, UNNAMED) })
    }

    pub fn select(&self, condition: Val, if_true: Val, if_false: Val) -> Val {
        Val(unsafe { LLVMBuildSelect(self.0, condition.0, if_true.0, if_false.0, UNNAMED) })
    }

    pub fn is_set(&self, value: Val) -> Val {
        Val(unsafe { LLVMBuildIsNotNull(self.0, value.0, UNNAMED) })
    }

    pub fn lane(&self, vector: Val, index: Val) -> Val {
        Val(unsafe { LLVMBuildExtractElement(self.0, vector.0, index.0, UNNAMED) })
    }

    /// A vector of that type, from its lanes.
    pub fn vector(&self, ty: Type, lanes: impl Iterator<Item = (Val, Val)>) -> Val {
        Val(lanes.fold(unsafe { LLVMGetPoison(ty.0) }, |vector, (index, lane)| unsafe {
            LLVMBuildInsertElement(self.0, vector, lane.0, index.0, UNNAMED)
        }))
    }

    pub fn member(&self, aggregate: Val, index: u32) -> Val {
        Val(unsafe { LLVMBuildExtractValue(self.0, aggregate.0, index, UNNAMED) })
    }

    pub fn element_address(&self, element: Type, base: Val, mut index: Val) -> Val {
        Val(unsafe { LLVMBuildInBoundsGEP2(self.0, element.0, base.0, &mut index.0, 1, UNNAMED) })
    }

    pub fn allocate(&self, ty: Type) -> Val {
        Val(unsafe { LLVMBuildAlloca(self.0, ty.0, UNNAMED) })
    }

    pub fn load(&self, ty: Type, address: Val, align: u32) -> Val {
        aligned(Val(unsafe { LLVMBuildLoad2(self.0, ty.0, address.0, UNNAMED) }), align)
    }

    pub fn store(&self, value: Val, address: Val, align: u32) -> Val {
        aligned(Val(unsafe { LLVMBuildStore(self.0, value.0, address.0) }), align)
    }

    pub fn copy(&self, to: Val, from: Val, align: u32, bytes: Val) {
        unsafe { LLVMBuildMemCpy(self.0, to.0, align, from.0, align, bytes.0) };
    }

    pub fn atomic(&self, op: AtomicOp, address: Val, value: Val) -> Val {
        Val(unsafe { LLVMBuildAtomicRMW(self.0, op, address.0, value.0, ORDERING, 0) })
    }

    pub fn compare_exchange(&self, address: Val, expected: Val, value: Val) -> Val {
        Val(unsafe { LLVMBuildAtomicCmpXchg(self.0, address.0, expected.0, value.0, ORDERING, ORDERING, 0) })
    }
}

fn aligned(access: Val, align: u32) -> Val {
    unsafe { LLVMSetAlignment(access.0, align) };
    access
}

impl Val {
    pub fn set_operand(self, index: u32, value: Val) {
        unsafe { LLVMSetOperand(self.0, index, value.0) }
    }

    pub fn made_volatile(self) -> Val {
        unsafe { LLVMSetVolatile(self.0, 1) };
        self
    }
}
