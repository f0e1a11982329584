//! One run of a kernel.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// Its index in the manifest.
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

impl Range {
    /// One work-item.
    pub const TASK: Self = Self { dimensions: 1, global: [1; 3], local: [1; 3], offset: [0; 3] };

    pub fn work_items(&self) -> u128 {
        self.global.iter().map(|&size| u128::from(size)).product()
    }
}

impl Launch {
    /// The control registers from `weir_rtl::control::SETTINGS` on.
    pub(crate) fn settings(&self) -> Vec<u8> {
        let Range { dimensions, global, local, offset } = self.range;
        let groups = [0, 1, 2].map(|dimension| global[dimension] / local[dimension]);
        let group_size = local.into_iter().fold(1, u32::wrapping_mul);
        let words = [&[dimensions, group_size][..], &global, &groups, &local, &[0]].concat();
        let sizes = words.into_iter().flat_map(u32::to_le_bytes);
        sizes.chain(offset.into_iter().flat_map(u64::to_le_bytes)).chain(self.arguments.concat()).collect()
    }
}

/// When a launch ran, on the simulated clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finished {
    /// What it was started with.
    pub id: usize,
    /// The cycle in which its start bit was written.
    pub start: u64,
    /// The cycle of its interrupt.
    pub end: u64,
}
