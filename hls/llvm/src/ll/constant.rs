//! The bits of constants.

use llvm_sys::core::*;
use num_bigint::{BigInt, BigUint};

use super::{Kind, Layout, Opcode, Shape, Type, Val};

/// A constant as it lies in memory, but for the addresses in it.
pub struct Image {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

/// A part of a constant that depends on an address.
pub struct Relocation {
    pub offset: usize,
    pub value: Val,
}

impl Type {
    pub fn undefined(self) -> Val {
        Val(unsafe { LLVMGetUndef(self.0) })
    }

    pub fn constant(self, value: u64) -> Val {
        Val(unsafe { LLVMConstInt(self.0, value, 0) })
    }
}

impl Val {
    /// Of an integer constant with at most 64 bits, extended with zeros.
    pub fn integer(self) -> Option<u64> {
        let fits = self.kind() == Kind::Integer && matches!(self.ty().shape(), Shape::Integer(..=64));
        fits.then(|| unsafe { LLVMConstIntGetZExtValue(self.0) })
    }

    pub fn signed_integer(self) -> Option<i64> {
        self.integer().map(|_| unsafe { LLVMConstIntGetSExtValue(self.0) })
    }

    /// Of a float constant, or of a vector that repeats one.
    pub fn real(self) -> Option<f64> {
        match self.kind() {
            Kind::Float => Some(unsafe { LLVMConstRealGetDouble(self.0, &mut 0) }),
            Kind::Aggregate if self.ty().lanes().1 > 1 => {
                let first = self.member(0);
                (1..self.ty().lanes().1)
                    .all(|lane| self.member(lane as usize) == first)
                    .then(|| first.real())?
            }
            _ => None,
        }
    }

    /// Of an integer or float constant.
    pub fn bits(self) -> BigUint {
        match self.ty().shape() {
            Shape::Float(width) => {
                Val(unsafe { LLVMConstBitCast(self.0, LLVMIntTypeInContext(self.context(), width)) }).bits()
            }
            // The C API has no way to read a wide integer but its text.
            Shape::Integer(width @ 65..) => {
                let text = self.text();
                let signed: BigInt = text.rsplit(' ').next().and_then(|n| n.parse().ok()).unwrap_or_default();
                (signed & ((BigInt::from(1) << width) - 1u8)).into_parts().1
            }
            _ => self.integer().unwrap_or_default().into(),
        }
    }

    /// Of a constant vector, array or struct.
    pub fn member(self, index: usize) -> Val {
        Val(unsafe { LLVMGetAggregateElement(self.0, index as u32) })
    }

    /// The text that a pointer to a constant string points to.
    pub fn string(self, layout: Layout) -> Option<Vec<u8>> {
        Some(self.pointee(layout)?.into_iter().take_while(|&byte| byte != 0).collect())
    }

    /// The initial bytes of a variable, from where a constant pointer points to its end.
    pub fn pointee(self, layout: Layout) -> Option<Vec<u8>> {
        let (variable, offset) = self.base_and_offset(layout);
        let contents = (variable.kind() == Kind::Variable).then(|| variable.initializer())??;
        Some(layout.image(contents).bytes.get(offset as usize..)?.to_vec())
    }

    /// Looks through casts and constant offsets.
    pub fn base_and_offset(self, layout: Layout) -> (Val, u64) {
        match self.opcode() {
            Some(Opcode::LLVMGetElementPtr) => match layout.offset_terms(self) {
                (terms, constant) if terms.is_empty() => {
                    let (base, offset) = self.operand(0).base_and_offset(layout);
                    (base, offset.wrapping_add(constant))
                }
                _ => (self, 0),
            },
            Some(Opcode::LLVMBitCast | Opcode::LLVMAddrSpaceCast | Opcode::LLVMPtrToInt) => {
                self.operand(0).base_and_offset(layout)
            }
            _ => (self, 0),
        }
    }
}

impl Layout {
    /// What a `getelementptr` adds: indices with their strides in bytes, and a constant.
    pub fn offset_terms(self, address: Val) -> (Vec<(Val, u64)>, u64) {
        let (mut terms, mut constant) = (Vec::new(), 0u64);
        let mut ty = address.indexed_type().array(0);
        for &index in &address.operands()[1..] {
            match ty.shape() {
                Shape::Struct(fields) => {
                    let field = index.integer().unwrap_or_default();
                    constant = constant.wrapping_add(self.field_offset(ty, field as u32));
                    ty = fields[field as usize];
                }
                Shape::Array(element, _) | Shape::Vector(element, _) => {
                    let stride = self.bytes(element);
                    match index.signed_integer() {
                        Some(known) => constant = constant.wrapping_add(stride.wrapping_mul(known as u64)),
                        None => terms.push((index, stride)),
                    }
                    ty = element;
                }
                _ => break,
            }
        }
        (terms, constant)
    }

    pub fn image(self, constant: Val) -> Image {
        let mut image = Image { bytes: vec![0; self.bytes(constant.ty()) as usize], relocations: Vec::new() };
        self.paint(constant, 0, &mut image);
        image
    }

    fn paint(self, constant: Val, offset: usize, image: &mut Image) {
        match constant.kind() {
            Kind::Zero => {}
            Kind::Integer | Kind::Float => {
                let bytes = constant.bits().to_bytes_le();
                image.bytes[offset..][..bytes.len()].copy_from_slice(&bytes);
            }
            Kind::Aggregate => {
                for (index, (_, low)) in self.members(constant.ty()).into_iter().enumerate() {
                    self.paint(constant.member(index), offset + low as usize / 8, image);
                }
            }
            _ => image.relocations.push(Relocation { offset, value: constant }),
        }
    }
}
