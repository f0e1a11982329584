//! Metadata and source positions.

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::LLVMMetadataRef;

use super::{Kind, Val, borrowed};

pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// It is in Rust's standard library.
    pub is_library: bool,
}

impl Location {
    fn of(raw: LLVMMetadataRef) -> Option<Self> {
        if raw.is_null() {
            return None;
        }
        unsafe {
            let file = LLVMDIScopeGetFile(LLVMDILocationGetScope(raw));
            if file.is_null() {
                return None;
            }
            let name = borrowed(|length| LLVMDIFileGetFilename(file, length));
            let folder = borrowed(|length| LLVMDIFileGetDirectory(file, length));
            let is_library = [&name, &folder].iter().any(|path| path.starts_with("/rustc/"));
            Some(Self {
                file: name,
                line: LLVMDILocationGetLine(raw),
                column: LLVMDILocationGetColumn(raw),
                is_library,
            })
        }
    }
}

impl Val {
    /// Of an instruction, then of each call through which it was inlined; or of a function or a
    /// global variable.
    pub fn locations(self) -> Vec<Location> {
        let found = match self.kind() {
            Kind::Instruction => {
                let present = |raw: LLVMMetadataRef| (!raw.is_null()).then_some(raw);
                let first = present(unsafe { LLVMInstructionGetDebugLoc(self.0) });
                std::iter::successors(first, |&raw| present(unsafe { LLVMDILocationGetInlinedAt(raw) }))
                    .filter_map(Location::of)
                    .collect()
            }
            Kind::Function | Kind::Variable => {
                let file = borrowed(|length| unsafe { LLVMGetDebugLocFilename(self.0, length) });
                vec![Location {
                    file,
                    line: unsafe { LLVMGetDebugLocLine(self.0) },
                    column: 0,
                    is_library: false,
                }]
            }
            _ => Vec::new(),
        };
        found.into_iter().filter(|location: &Location| location.line != 0).collect()
    }

    /// Whether two instructions come of one place in the source.
    pub fn has_location_of(self, other: Val) -> bool {
        let [own, others] = [self, other].map(|at| unsafe { LLVMInstructionGetDebugLoc(at.0) });
        !own.is_null() && own == others
    }

    /// Where the loop that this branch closes begins.
    pub fn loop_location(self) -> Option<Location> {
        self.metadata("llvm.loop")?.node_operands().into_iter().flatten().find_map(|operand| unsafe {
            let raw = LLVMValueAsMetadata(operand.0);
            matches!(LLVMGetMetadataKind(raw), LLVMMetadataKind::LLVMDILocationMetadataKind)
                .then(|| Location::of(raw))?
        })
    }

    /// The source's name of a global variable.
    pub fn declared_name(self) -> Option<String> {
        let expression = self.metadata("dbg")?;
        expression.node_operand(0)?.node_operand(1)?.node_text()
    }

    /// What a call of `llvm.dbg.value` or `llvm.dbg.declare` describes, and the variable's name.
    pub fn described_variable(self) -> Option<(Val, String)> {
        let wrapped = self.operand(0);
        Val::new(unsafe { LLVMIsAValueAsMetadata(wrapped.0) })?;
        Some((wrapped.node_operand(0)?, self.operand(1).node_operand(1)?.node_text()?))
    }

    fn metadata_kind(self, name: &str) -> u32 {
        unsafe { LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as u32) }
    }

    /// A node attached to an instruction, function or global variable.
    pub fn metadata(self, name: &str) -> Option<Val> {
        let kind = self.metadata_kind(name);
        if self.kind() == Kind::Instruction {
            return Val::new(unsafe { LLVMGetMetadata(self.0, kind) });
        }
        let mut count = 0;
        unsafe {
            let entries = LLVMGlobalCopyAllMetadata(self.0, &mut count);
            let found = (0..count as u32)
                .find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind)
                .map(|index| {
                    LLVMMetadataAsValue(self.context(), LLVMValueMetadataEntriesGetMetadata(entries, index))
                });
            LLVMDisposeValueMetadataEntries(entries);
            found.map(Val)
        }
    }

    /// Attaches a number to an instruction; its copies keep it.
    pub fn set_mark(self, name: &str, number: u64) {
        unsafe {
            let mut operand =
                LLVMValueAsMetadata(LLVMConstInt(LLVMInt64TypeInContext(self.context()), number, 0));
            let node = LLVMMDNodeInContext2(self.context(), &mut operand, 1);
            LLVMSetMetadata(self.0, self.metadata_kind(name), LLVMMetadataAsValue(self.context(), node));
        }
    }

    pub fn mark(self, name: &str) -> Option<u64> {
        self.metadata(name)?.node_operand(0)?.integer()
    }

    pub fn node_operands(self) -> Vec<Option<Val>> {
        if unsafe { LLVMIsAMDNode(self.0) }.is_null() {
            return Vec::new();
        }
        let mut operands = vec![std::ptr::null_mut(); unsafe { LLVMGetMDNodeNumOperands(self.0) } as usize];
        unsafe { LLVMGetMDNodeOperands(self.0, operands.as_mut_ptr()) };
        operands.into_iter().map(Val::new).collect()
    }

    pub fn node_operand(self, index: usize) -> Option<Val> {
        *self.node_operands().get(index)?
    }

    pub fn node_text(self) -> Option<String> {
        Val::new(unsafe { LLVMIsAMDString(self.0) })?;
        Some(borrowed(|length| unsafe { LLVMGetMDString(self.0, length) }))
    }
}
