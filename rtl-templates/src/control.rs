//! A kernel's registers on the control port. Offsets are in bytes from the kernel's address.

use weir_boards::Area;

use crate::Cell;
use crate::cell::fixed_rtl;

/// Writing 1 starts the kernel.
pub const STATUS: u32 = 0x00;
/// The runs that have finished. Reading clears it, and the interrupt.
pub const FINISHED: u32 = 0x28;
/// Dimensions, group size, global size, group count, local size, offset and arguments, in a row.
pub const SETTINGS: u32 = 0x30;
const ARGUMENTS: u32 = 0x78;

/// The module `weir_control`, at a byte address that is a sum of [`address_space`]s.
pub fn registers(argument_bytes: &[u32], address: u32) -> Cell {
    let bytes = u64::from(argument_bytes.iter().sum::<u32>());
    Cell {
        module: "weir_control".to_owned(),
        parameters: vec![("ADDRESS", address.into()), ("ARGUMENT_BYTES", bytes)],
        files: vec![fixed_rtl!("control", "weir_control")],
        area: Area { luts: 40, ffs: 8, ..Area::default() },
    }
}

/// Of a size or an argument, with an enable for each byte. Bits that nothing reads are not built.
pub fn setting_area(bits_read: u32) -> Area {
    Area { luts: bits_read.div_ceil(8).into(), ffs: bits_read.into(), ..Area::default() }
}

/// The bytes of the control port's addresses that a kernel takes.
pub fn address_space(argument_bytes: &[u32]) -> u32 {
    (ARGUMENTS + argument_bytes.iter().sum::<u32>()).next_multiple_of(256)
}
