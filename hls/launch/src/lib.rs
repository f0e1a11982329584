//! One run of a kernel.

/// A kernel that is not `per_work_item` runs once, whatever the range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// An index into the program's kernels, and the manifest's.
    pub kernel: usize,
    pub range: Range,
    /// The bytes of each argument.
    pub arguments: Vec<Vec<u8>>,
}

/// Dimensions that are not used have sizes of 1. Each local size divides its global size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub dimensions: u32,
    pub global: [u32; 3],
    pub local: [u32; 3],
    pub offset: [u64; 3],
}

impl Launch {
    /// One work-item, with numbers and addresses for arguments.
    pub fn task(kernel: usize, arguments: &[u64]) -> Self {
        let arguments = arguments.iter().map(|argument| argument.to_le_bytes().into()).collect();
        Self { kernel, range: Range::TASK, arguments }
    }
}

impl Range {
    /// One work-item.
    pub const TASK: Self = Self { dimensions: 1, global: [1; 3], local: [1; 3], offset: [0; 3] };

    pub fn work_items(&self) -> u128 {
        self.global.iter().map(|&size| u128::from(size)).product()
    }

    pub fn groups(&self) -> [u32; 3] {
        [0, 1, 2].map(|dimension| self.global[dimension] / self.local[dimension].max(1))
    }
}
