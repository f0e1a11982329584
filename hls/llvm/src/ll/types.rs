//! Types, and where their parts lie in memory.

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;
use llvm_sys::target::*;

/// In SPIR, NVPTX and AMDGPU alike.
const LOCAL_ADDRESS_SPACE: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(pub(super) LLVMTypeRef);

#[derive(Clone, PartialEq, Eq)]
pub enum Shape {
    Void,
    Integer(u32),
    Float(u32),
    Pointer,
    Vector(Type, u32),
    Array(Type, u64),
    Struct(Vec<Type>),
    /// One that weir has no hardware for.
    Other,
}

impl Type {
    pub fn shape(self) -> Shape {
        let raw = self.0;
        unsafe {
            match LLVMGetTypeKind(raw) {
                LLVMVoidTypeKind => Shape::Void,
                LLVMIntegerTypeKind => Shape::Integer(LLVMGetIntTypeWidth(raw)),
                LLVMHalfTypeKind => Shape::Float(16),
                LLVMFloatTypeKind => Shape::Float(32),
                LLVMDoubleTypeKind => Shape::Float(64),
                LLVMPointerTypeKind => Shape::Pointer,
                LLVMVectorTypeKind => Shape::Vector(Self(LLVMGetElementType(raw)), LLVMGetVectorSize(raw)),
                LLVMArrayTypeKind => Shape::Array(Self(LLVMGetElementType(raw)), LLVMGetArrayLength2(raw)),
                LLVMStructTypeKind if LLVMIsOpaqueStruct(raw) == 0 => Shape::Struct(
                    (0..LLVMCountStructElementTypes(raw))
                        .map(|i| Self(LLVMStructGetTypeAtIndex(raw, i)))
                        .collect(),
                ),
                _ => Shape::Other,
            }
        }
    }

    pub fn is_pointer(self) -> bool {
        unsafe { LLVMGetTypeKind(self.0) == LLVMPointerTypeKind }
    }

    pub fn address_space(self) -> u32 {
        if self.is_pointer() { unsafe { LLVMGetPointerAddressSpace(self.0) } } else { 0 }
    }

    pub fn is_local_pointer(self) -> bool {
        self.address_space() == LOCAL_ADDRESS_SPACE
    }

    /// A vector's element and length. Any other type is its own single lane.
    pub fn lanes(self) -> (Type, u32) {
        match self.shape() {
            Shape::Vector(lane, count) => (lane, count),
            _ => (self, 1),
        }
    }

    pub fn array(self, count: u64) -> Type {
        Self(unsafe { LLVMArrayType2(self.0, count) })
    }

    /// `i8` in the same context.
    pub fn byte(self) -> Type {
        Self(unsafe { LLVMInt8TypeInContext(LLVMGetTypeContext(self.0)) })
    }

    pub fn text(self) -> String {
        super::owned(unsafe { LLVMPrintTypeToString(self.0) })
    }
}

/// A number or pointer within a value, in bits as it lies in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Leaf {
    pub low: u32,
    pub width: u32,
}

#[derive(Clone, Copy)]
pub struct Layout(pub(super) LLVMTargetDataRef);

impl Layout {
    pub fn is_little_endian(self) -> bool {
        unsafe { LLVMByteOrder(self.0) == LLVMByteOrdering::LLVMLittleEndian }
    }

    pub fn bits(self, ty: Type) -> u32 {
        unsafe { LLVMSizeOfTypeInBits(self.0, ty.0) as u32 }
    }

    /// With the padding that an array would give it; 0 for a type of no known size.
    pub fn bytes(self, ty: Type) -> u64 {
        unsafe { if LLVMTypeIsSized(ty.0) == 0 { 0 } else { LLVMABISizeOfType(self.0, ty.0) } }
    }

    /// What a load or store of it touches.
    pub fn stored_bytes(self, ty: Type) -> u32 {
        unsafe { LLVMStoreSizeOfType(self.0, ty.0) as u32 }
    }

    pub fn field_offset(self, structure: Type, field: u32) -> u64 {
        unsafe { LLVMOffsetOfElement(self.0, structure.0, field) }
    }

    /// The members of a vector, array or struct, each with its offset in bits.
    pub fn members(self, ty: Type) -> Vec<(Type, u64)> {
        let repeat = |member, count, stride| (0..count).map(|index| (member, index * stride)).collect();
        match ty.shape() {
            Shape::Vector(lane, count) => repeat(lane, u64::from(count), u64::from(self.bits(lane))),
            Shape::Array(element, count) => repeat(element, count, 8 * self.bytes(element)),
            Shape::Struct(fields) => {
                (0..).zip(fields).map(|(index, field)| (field, 8 * self.field_offset(ty, index))).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn leaves(self, ty: Type) -> Vec<Leaf> {
        match ty.shape() {
            Shape::Integer(_) | Shape::Float(_) | Shape::Pointer => {
                vec![Leaf { low: 0, width: self.bits(ty) }]
            }
            _ => (self.members(ty).into_iter())
                .flat_map(|(member, offset)| {
                    self.leaves(member)
                        .into_iter()
                        .map(move |leaf| Leaf { low: leaf.low + offset as u32, ..leaf })
                })
                .collect(),
        }
    }
}
