//! The arrays that a source declares.

use serde::Serialize;
use weir_ir::{Kernel, Memory, MemoryAttributes, MemoryId, Program, Span};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Array {
    /// `kernel.name`, with `#2` and so on after it where that is not enough. It outlasts most edits.
    pub key: String,
    pub kernel: String,
    #[serde(skip)]
    pub kernel_index: usize,
    pub name: String,
    #[serde(flatten)]
    pub at: Span,
    pub shape: Vec<u64>,
    pub element_bytes: u64,
    pub bytes: u64,
    /// As the source has them.
    pub attributes: MemoryAttributes,
}

pub fn declared(program: &Program) -> Vec<Array> {
    let mut arrays: Vec<Array> = Vec::new();
    for (kernel_index, kernel) in program.kernels.iter().enumerate() {
        let mut memories: Vec<_> = kernel.memories.values().filter(|memory| memory.span.line > 0).collect();
        memories.sort_by_key(|memory| memory.span);
        for memory in memories {
            let namesakes = arrays.iter().filter(|it| it.kernel == kernel.name && it.name == memory.name);
            if namesakes.clone().any(|array| array.is(memory)) || memory.bytes <= memory.element_bytes {
                continue;
            }
            let suffix = Some(namesakes.count()).filter(|&n| n > 0).map(|n| format!("#{}", n + 1));
            arrays.push(Array {
                key: format!("{}.{}{}", kernel.name, memory.name, suffix.unwrap_or_default()),
                kernel: kernel.name.clone(),
                kernel_index,
                name: memory.name.clone(),
                at: memory.span,
                shape: memory.shape.clone(),
                element_bytes: memory.element_bytes,
                bytes: memory.bytes,
                attributes: memory.attributes.clone(),
            });
        }
    }
    arrays
}

impl Array {
    pub fn is(&self, memory: &Memory) -> bool {
        memory.span == self.at && memory.name == self.name
    }

    /// As an edit of the declaration would, this reaches every kernel and every inlined copy.
    pub fn put_attributes(&self, program: &mut Program, attributes: &MemoryAttributes) {
        let memories = program.kernels.iter_mut().flat_map(|kernel| kernel.memories.values_mut());
        memories.filter(|memory| self.is(memory)).for_each(|memory| memory.attributes = attributes.clone());
    }

    pub fn id_in(&self, kernel: &Kernel) -> Option<MemoryId> {
        kernel.memories.iter().find(|(_, memory)| self.is(memory)).map(|(id, _)| id)
    }

    /// Its plan, or that of the memory into which it is merged.
    pub fn plan_in<'r>(&self, report: &'r weir_report::Report) -> Option<&'r weir_report::Memory> {
        let memories = &report.kernels[self.kernel_index].memories;
        let holds = |name: &str| name.contains('+') && name.split('+').any(|part| part == self.name);
        let own = memories.iter().find(|memory| memory.at == self.at && memory.name == self.name);
        own.or_else(|| memories.iter().find(|memory| holds(&memory.name)))
    }
}
