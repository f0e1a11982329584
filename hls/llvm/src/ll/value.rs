//! Values, instructions, functions and blocks.

use llvm_sys::LLVMValueKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAtomicOrdering, LLVMAttributeFunctionIndex, LLVMLinkage};

use super::{AtomicOp, IntPredicate, Opcode, Type, borrowed, list};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Val(pub(super) LLVMValueRef);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block(pub(super) LLVMBasicBlockRef);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Argument,
    Instruction,
    Function,
    Variable,
    Alias,
    /// An instruction on constants.
    Expression,
    Integer,
    Float,
    Aggregate,
    /// Null, all zeros, or undefined.
    Zero,
    Assembly,
    Other,
}

impl Block {
    pub fn instructions(self) -> impl Iterator<Item = Val> {
        list(unsafe { LLVMGetFirstInstruction(self.0) }, LLVMGetNextInstruction).map(Val)
    }

    pub fn terminator(self) -> Val {
        Val(unsafe { LLVMGetBasicBlockTerminator(self.0) })
    }

    /// A switch's default comes first, then its cases in order.
    pub fn successors(self) -> Vec<Block> {
        let last = self.terminator().0;
        unsafe { (0..LLVMGetNumSuccessors(last)).map(|index| Block(LLVMGetSuccessor(last, index))).collect() }
    }

    pub fn function(self) -> Val {
        Val(unsafe { LLVMGetBasicBlockParent(self.0) })
    }
}

impl Val {
    pub(super) fn new(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    pub fn kind(self) -> Kind {
        match unsafe { LLVMGetValueKind(self.0) } {
            LLVMArgumentValueKind => Kind::Argument,
            LLVMInstructionValueKind => Kind::Instruction,
            LLVMFunctionValueKind => Kind::Function,
            LLVMGlobalVariableValueKind => Kind::Variable,
            LLVMGlobalAliasValueKind => Kind::Alias,
            LLVMConstantExprValueKind => Kind::Expression,
            LLVMConstantIntValueKind => Kind::Integer,
            LLVMConstantFPValueKind => Kind::Float,
            LLVMConstantArrayValueKind
            | LLVMConstantStructValueKind
            | LLVMConstantVectorValueKind
            | LLVMConstantDataArrayValueKind
            | LLVMConstantDataVectorValueKind => Kind::Aggregate,
            LLVMUndefValueValueKind
            | LLVMPoisonValueKind
            | LLVMConstantAggregateZeroValueKind
            | LLVMConstantPointerNullValueKind => Kind::Zero,
            LLVMInlineAsmValueKind => Kind::Assembly,
            _ => Kind::Other,
        }
    }

    pub fn ty(self) -> Type {
        Type(unsafe { LLVMTypeOf(self.0) })
    }

    pub fn name(self) -> String {
        borrowed(|length| unsafe { LLVMGetValueName2(self.0, length) })
    }

    pub fn set_name(self, name: &str) {
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    pub fn text(self) -> String {
        super::owned(unsafe { LLVMPrintValueToString(self.0) })
    }

    pub fn is_undefined(self) -> bool {
        unsafe { LLVMIsUndef(self.0) != 0 }
    }

    pub fn users(self) -> Vec<Val> {
        list(unsafe { LLVMGetFirstUse(self.0) }, LLVMGetNextUse)
            .map(|at| Val(unsafe { LLVMGetUser(at) }))
            .collect()
    }

    pub fn replace_with(self, other: Val) {
        unsafe { LLVMReplaceAllUsesWith(self.0, other.0) }
    }

    /// Of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            Kind::Instruction => Some(unsafe { LLVMGetInstructionOpcode(self.0) }),
            Kind::Expression => Some(unsafe { LLVMGetConstOpcode(self.0) }),
            _ => None,
        }
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn operand(self, index: u32) -> Val {
        Val(unsafe { LLVMGetOperand(self.0, index) })
    }

    pub fn operands(self) -> Vec<Val> {
        (0..unsafe { LLVMGetNumOperands(self.0) } as u32).map(|index| self.operand(index)).collect()
    }

    /// The pointer behind casts, and behind offsets of nothing.
    pub fn uncast(self) -> Val {
        match self.opcode() {
            Some(Opcode::LLVMBitCast | Opcode::LLVMAddrSpaceCast) => self.operand(0).uncast(),
            Some(Opcode::LLVMGetElementPtr)
                if self.operands()[1..].iter().all(|i| i.integer() == Some(0)) =>
            {
                self.operand(0).uncast()
            }
            _ => self,
        }
    }
}

/// Instructions.
impl Val {
    pub fn block(self) -> Block {
        Block(unsafe { LLVMGetInstructionParent(self.0) })
    }

    pub fn erase(self) {
        unsafe { LLVMInstructionEraseFromParent(self.0) }
    }

    pub fn incoming(self) -> Vec<(Block, Val)> {
        let entry =
            |i| unsafe { (Block(LLVMGetIncomingBlock(self.0, i)), Val(LLVMGetIncomingValue(self.0, i))) };
        (0..unsafe { LLVMCountIncoming(self.0) }).map(entry).collect()
    }

    /// What a call calls; nothing for any other value.
    pub fn callee(self) -> Option<Val> {
        let calls = self.is(Opcode::LLVMCall) || self.is(Opcode::LLVMInvoke);
        calls.then(|| Val(unsafe { LLVMGetCalledValue(self.0) }).uncast())
    }

    /// Empty unless it calls a function by name.
    pub fn callee_name(self) -> String {
        self.callee().filter(|callee| callee.kind() == Kind::Function).map(Val::name).unwrap_or_default()
    }

    pub fn arguments(self) -> Vec<Val> {
        (0..unsafe { LLVMGetNumArgOperands(self.0) }).map(|index| self.operand(index)).collect()
    }

    pub fn alignment(self) -> u32 {
        unsafe { LLVMGetAlignment(self.0) }.max(1)
    }

    /// Of a load or store: whether it is volatile or atomic.
    pub fn is_ordered(self) -> bool {
        self.is_atomic() || unsafe { LLVMGetVolatile(self.0) != 0 }
    }

    pub fn is_atomic(self) -> bool {
        use LLVMAtomicOrdering::{LLVMAtomicOrderingNotAtomic, LLVMAtomicOrderingUnordered};
        !matches!(
            unsafe { LLVMGetOrdering(self.0) },
            LLVMAtomicOrderingNotAtomic | LLVMAtomicOrderingUnordered
        )
    }

    /// Of an add, subtract, multiply or left shift: its `nsw` and `nuw`.
    pub fn wrap_flags(self) -> (bool, bool) {
        let flagged = self.kind() == Kind::Instruction;
        unsafe { (flagged && LLVMGetNSW(self.0) != 0, flagged && LLVMGetNUW(self.0) != 0) }
    }

    pub fn is_disjoint(self) -> bool {
        unsafe { LLVMGetIsDisjoint(self.0) != 0 }
    }

    pub fn is_in_bounds(self) -> bool {
        unsafe { LLVMIsInBounds(self.0) != 0 }
    }

    pub fn int_predicate(self) -> IntPredicate {
        unsafe { LLVMGetICmpPredicate(self.0) }
    }

    /// From bit 0 up: true if equal, if greater, if less, if unordered.
    pub fn float_predicate(self) -> u32 {
        unsafe { LLVMGetFCmpPredicate(self.0) as u32 }
    }

    pub fn atomic_op(self) -> AtomicOp {
        unsafe { LLVMGetAtomicRMWBinOp(self.0) }
    }

    pub fn indexed_type(self) -> Type {
        Type(unsafe { LLVMGetGEPSourceElementType(self.0) })
    }

    pub fn allocated_type(self) -> Type {
        Type(unsafe { LLVMGetAllocatedType(self.0) })
    }

    pub fn member_path(self) -> Vec<u32> {
        unsafe { std::slice::from_raw_parts(LLVMGetIndices(self.0), LLVMGetNumIndices(self.0) as usize) }
            .to_vec()
    }

    pub fn shuffle_mask(self) -> Vec<Option<usize>> {
        let lane = |index| usize::try_from(unsafe { LLVMGetMaskValue(self.0, index) }).ok();
        (0..unsafe { LLVMGetNumMaskElements(self.0) }).map(lane).collect()
    }

    pub fn remove_call_attribute(self, name: &str) {
        unsafe { LLVMRemoveCallSiteEnumAttribute(self.0, LLVMAttributeFunctionIndex, attribute_kind(name)) }
    }

    /// What a call promises of a pointer argument.
    pub fn argument_alignment(self, index: u32) -> u32 {
        let found = unsafe { LLVMGetCallSiteEnumAttribute(self.0, index + 1, attribute_kind("align")) };
        if found.is_null() { 1 } else { unsafe { LLVMGetEnumAttributeValue(found) as u32 } }
    }
}

/// Functions and global variables.
impl Val {
    pub fn is_declaration(self) -> bool {
        unsafe { LLVMIsDeclaration(self.0) != 0 }
    }

    pub fn is_definition(self) -> bool {
        self.kind() == Kind::Function && !self.is_declaration()
    }

    pub fn set_exported(self, exported: bool) {
        let linkage =
            if exported { LLVMLinkage::LLVMExternalLinkage } else { LLVMLinkage::LLVMInternalLinkage };
        unsafe {
            LLVMSetVisibility(self.0, llvm_sys::LLVMVisibility::LLVMDefaultVisibility);
            LLVMSetLinkage(self.0, linkage);
        }
    }

    pub fn value_type(self) -> Type {
        Type(unsafe { LLVMGlobalGetValueType(self.0) })
    }

    pub fn initializer(self) -> Option<Val> {
        Val::new(unsafe { LLVMGetInitializer(self.0) })
    }

    /// Whether it is a variable that is defined here, may change, and outlives a work-group.
    pub fn is_writable_global(self) -> bool {
        self.kind() == Kind::Variable
            && !self.is_declaration()
            && !self.ty().is_local_pointer()
            && unsafe { LLVMIsGlobalConstant(self.0) == 0 }
    }

    pub fn erase_variable(self) {
        unsafe { LLVMDeleteGlobal(self.0) }
    }

    pub fn calling_convention(self) -> u32 {
        unsafe { LLVMGetFunctionCallConv(self.0) }
    }

    pub fn parameters(self) -> Vec<Val> {
        list(unsafe { LLVMGetFirstParam(self.0) }, LLVMGetNextParam).map(Val).collect()
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        list(unsafe { LLVMGetFirstBasicBlock(self.0) }, LLVMGetNextBasicBlock).map(Block)
    }

    pub fn instructions(self) -> impl Iterator<Item = Val> {
        self.blocks().flat_map(Block::instructions)
    }

    /// The calls of this function.
    pub fn calls(self) -> Vec<Val> {
        self.users().into_iter().filter(|user| user.callee() == Some(self)).collect()
    }

    /// Of the function, or of one of its parameters.
    fn attribute(self, parameter: Option<u32>, name: &str) -> LLVMAttributeRef {
        unsafe { LLVMGetEnumAttributeAtIndex(self.0, attribute_index(parameter), attribute_kind(name)) }
    }

    pub fn has_attribute(self, parameter: Option<u32>, name: &str) -> bool {
        !self.attribute(parameter, name).is_null()
    }

    pub fn remove_attribute(self, parameter: Option<u32>, name: &str) {
        unsafe { LLVMRemoveEnumAttributeAtIndex(self.0, attribute_index(parameter), attribute_kind(name)) }
    }

    /// The type of an argument that is passed by value behind a pointer.
    pub fn by_value_type(self, parameter: u32) -> Option<Type> {
        let found = ["byval", "byref"].map(|name| self.attribute(Some(parameter), name));
        found
            .into_iter()
            .find(|found| !found.is_null())
            .map(|at| Type(unsafe { LLVMGetTypeAttributeValue(at) }))
    }

    pub fn add_attribute(self, name: &str, value: u64) {
        unsafe {
            let attribute = LLVMCreateEnumAttribute(self.context(), attribute_kind(name), value);
            LLVMAddAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, attribute);
        }
    }

    pub fn set_option(self, key: &str, value: &str) {
        let (key_length, length) = (key.len() as u32, value.len() as u32);
        let (key, value) = (key.as_ptr().cast(), value.as_ptr().cast());
        unsafe {
            let attribute = LLVMCreateStringAttribute(self.context(), key, key_length, value, length);
            LLVMAddAttributeAtIndex(self.0, LLVMAttributeFunctionIndex, attribute);
        }
    }

    pub(super) fn context(self) -> LLVMContextRef {
        unsafe { LLVMGetTypeContext(self.ty().0) }
    }
}

fn attribute_index(parameter: Option<u32>) -> u32 {
    parameter.map_or(LLVMAttributeFunctionIndex, |index| index + 1)
}

fn attribute_kind(name: &str) -> u32 {
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}
