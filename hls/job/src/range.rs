//! From the sizes that a host gives to a range that its kernel accepts.

use weir_ir::Kernel;
use weir_launch::Range;

/// The most work-items in a group that weir chooses itself, and aoc's limit for a kernel with a barrier.
const CHOSEN_GROUP: u32 = 256;

#[derive(Clone, Copy, Debug)]
pub struct Sizes<'a> {
    pub global: &'a [u64],
    pub local: Option<&'a [u64]>,
    pub offset: Option<&'a [u64]>,
}

/// Which of the sizes is wrong, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RangeError {
    Global(String),
    Local(String),
    Offset(String),
}

/// The most work-items that a group of the kernel may have.
pub fn group_limit(kernel: &Kernel) -> u32 {
    let required =
        kernel.attributes.required_group_size.map(|size| size.into_iter().fold(1, u32::saturating_mul));
    required.or(kernel.attributes.max_group_size).unwrap_or(if kernel.has_barrier(None) {
        CHOSEN_GROUP
    } else {
        u32::MAX
    })
}

impl Sizes<'_> {
    pub fn fit(self, kernel: &Kernel) -> Result<Range, RangeError> {
        let dimensions = self.global.len();
        if !(1..=3).contains(&dimensions) {
            return Err(RangeError::Global("a range has 1, 2 or 3 dimensions".into()));
        }
        let global = three_sizes(self.global, dimensions).map_err(RangeError::Global)?;
        let given =
            self.local.map(|local| three_sizes(local, dimensions)).transpose().map_err(RangeError::Local)?;
        let local = given.or(kernel.attributes.required_group_size);
        let local = local.unwrap_or_else(|| choose(global, group_limit(kernel).min(CHOSEN_GROUP)));
        check_local(local, global, kernel).map_err(RangeError::Local)?;
        let offset = self.offset.map_or(Ok([0; 3]), |offset| three(offset, dimensions, 0));
        let offset = offset.map_err(RangeError::Offset)?;
        if offset.iter().zip(global).any(|(offset, size)| offset.checked_add(size.into()).is_none()) {
            return Err(RangeError::Offset("the last work-item's id does not fit in 64 bits".into()));
        }
        if kernel.attributes.no_global_offset && offset != [0; 3] {
            return Err(RangeError::Offset(format!("`{}` has uses_global_work_offset(0)", kernel.name)));
        }
        Ok(Range { dimensions: dimensions as u32, global, local, offset })
    }
}

fn three(given: &[u64], dimensions: usize, unused: u64) -> Result<[u64; 3], String> {
    if given.len() != dimensions {
        return Err(format!("the global size has {dimensions} dimensions, and this has {}", given.len()));
    }
    Ok([0, 1, 2].map(|dimension| given.get(dimension).copied().unwrap_or(unused)))
}

fn three_sizes(given: &[u64], dimensions: usize) -> Result<[u32; 3], String> {
    let sizes = three(given, dimensions, 1)?.map(|size| u32::try_from(size).unwrap_or(0));
    if sizes.contains(&0) {
        Err(format!("each size has to be between 1 and {}", u32::MAX))
    } else {
        Ok(sizes)
    }
}

fn check_local(local: [u32; 3], global: [u32; 3], kernel: &Kernel) -> Result<(), String> {
    let (name, limit) = (&kernel.name, group_limit(kernel));
    if let Some(required) = kernel.attributes.required_group_size.filter(|&required| required != local) {
        return Err(format!("`{name}` requires groups of {required:?}"));
    }
    if global.iter().zip(local).any(|(global, local)| !global.is_multiple_of(local)) {
        return Err(format!("groups of {local:?} do not divide the global size {global:?}"));
    }
    if local.map(u128::from).iter().product::<u128>() > limit.into() {
        return Err(format!(
            "a group of `{name}` has at most {limit} work-items; max_work_group_size sets that"
        ));
    }
    Ok(())
}

/// As long as can be in the first dimension, which keeps accesses in the order of their addresses.
fn choose(global: [u32; 3], mut room: u32) -> [u32; 3] {
    global.map(|size| {
        let local = (1..=room.min(size)).rfind(|&local| size.is_multiple_of(local)).unwrap_or(1);
        room /= local;
        local
    })
}

impl std::fmt::Display for RangeError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Global(cause) | Self::Local(cause) | Self::Offset(cause)) = self;
        f.write_str(cause)
    }
}
