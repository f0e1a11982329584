//! The functions that tell a work-item who it is, and those that make it wait for others.

use weir_frontend::markers;
use weir_ir::{Binary, Compare, Launch, OpKind, Sign, Value};

use super::Lowering;
use crate::ll::Type;

const SIZE_BITS: u32 = 64;
const CLK_LOCAL_MEM_FENCE: u64 = 1;

impl Lowering<'_> {
    /// Atomics and `printf` show how many work-items ran, even where none asks for its id.
    pub(super) fn note_counted_effect(&mut self) {
        self.emit.kernel.per_work_item |= !self.is_task && self.request.is_opencl;
    }

    pub(super) fn work_item_function(
        &mut self,
        name: &str,
        argument: Option<Value>,
        ty: Type,
    ) -> Option<Vec<Value>> {
        let answer = match name {
            "barrier" | "work_group_barrier" if !self.is_task => {
                let flags = argument.and_then(|flags| self.emit.known(flags));
                self.emit.kernel.per_work_item = true;
                let global = flags.is_none_or(|flags| flags & !CLK_LOCAL_MEM_FENCE != 0);
                return Some(vec![self.effect(OpKind::Barrier { global }, &[], 0)]);
            }
            _ if name.ends_with("barrier") || name.ends_with("fence") => {
                return Some(vec![self.effect(OpKind::Fence, &[], 0)]);
            }
            "get_work_dim" => self.emit.source(OpKind::Launch(Launch::Dimensions), u32::BITS),
            "get_local_linear_id" => self.linear_id("get_local_id", None, "get_local_size")?,
            "get_global_linear_id" => {
                self.linear_id("get_global_id", Some("get_global_offset"), "get_global_size")?
            }
            _ => {
                let axis = argument?;
                let mut answer = self.emit.constant(u8::from(is_size(name)), SIZE_BITS);
                for candidate in 0..3 {
                    let asked = self.emit.compare_with(Compare::Equal, axis, candidate);
                    if self.emit.known(asked) != Some(0) {
                        let along = self.query(name, candidate)?;
                        answer = self.emit.select(asked, along, answer);
                    }
                }
                answer
            }
        };
        Some(vec![self.emit.resize(answer, Sign::Unsigned, self.layout.bits(ty))])
    }

    fn query(&mut self, name: &str, axis: u8) -> Option<Value> {
        let attributes = &self.emit.kernel.attributes;
        let required = attributes.required_group_size.map(|size| size[usize::from(axis)]);
        let (kind, known) = match name {
            _ if Some(name) == markers::name(markers::COMPUTE_ID) => {
                return Some(self.emit.constant(self.compute_id[usize::from(axis)], SIZE_BITS));
            }
            "get_global_id" => (OpKind::GlobalId(axis), None),
            "get_local_id" => (OpKind::LocalId(axis), None),
            "get_group_id" => (OpKind::GroupId(axis), None),
            "get_global_size" => (OpKind::Launch(Launch::GlobalSize(axis)), None),
            "get_local_size" | "get_enqueued_local_size" => {
                (OpKind::Launch(Launch::LocalSize(axis)), required)
            }
            "get_num_groups" => (OpKind::Launch(Launch::Groups(axis)), None),
            "get_global_offset" => {
                (OpKind::Launch(Launch::Offset(axis)), attributes.no_global_offset.then_some(0))
            }
            _ => return None,
        };
        if let Some(known) = known.or(self.is_task.then_some(is_size(name).into())) {
            return Some(self.emit.constant(known, SIZE_BITS));
        }
        self.emit.kernel.per_work_item |= !matches!(kind, OpKind::Launch(_));
        let is_wide = matches!(kind, OpKind::GlobalId(_) | OpKind::Launch(Launch::Offset(_)));
        let value = self.emit.source(kind, if is_wide { SIZE_BITS } else { u32::BITS });
        Some(self.emit.resize(value, Sign::Unsigned, SIZE_BITS))
    }

    fn linear_id(&mut self, id: &str, first: Option<&str>, size: &str) -> Option<Value> {
        let mut linear = self.emit.constant(0u8, SIZE_BITS);
        for axis in (0..3).rev() {
            let (size, id) = (self.query(size, axis)?, self.query(id, axis)?);
            let rows = self.emit.multiply(linear, size);
            linear = self.emit.binary(Binary::Add, rows, id);
            if let Some(first) = first {
                let first = self.query(first, axis)?;
                linear = self.emit.binary(Binary::Sub, linear, first);
            }
        }
        Some(linear)
    }

    /// NVPTX's and AMDGPU's names for the same.
    pub(super) fn gpu_intrinsic(&mut self, words: &[&str], ty: Type) -> Option<Vec<Value>> {
        let (name, axis) = match words {
            ["barrier0"] | ["s", "barrier"] | ["bar" | "barrier", "sync"] => {
                return self.work_item_function("barrier", None, ty);
            }
            ["membar", _] => return self.work_item_function("mem_fence", None, ty),
            ["read", "ptx", "sreg", "tid", axis] | ["workitem", "id", axis] => ("get_local_id", axis),
            ["read", "ptx", "sreg", "ctaid", axis] | ["workgroup", "id", axis] => ("get_group_id", axis),
            ["read", "ptx", "sreg", "ntid", axis] => ("get_local_size", axis),
            ["read", "ptx", "sreg", "nctaid", axis] => ("get_num_groups", axis),
            _ => return None,
        };
        let axis = self.emit.constant("xyz".find(axis)?, u32::BITS);
        self.work_item_function(name, Some(axis), ty)
    }
}

/// Whether the answer is 1 rather than 0 along an axis that the launch lacks.
fn is_size(name: &str) -> bool {
    name.ends_with("size") || name.ends_with("groups")
}
