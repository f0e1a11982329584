//! The FIFOs that join everything elastic.

use crate::RtlFile;
use crate::cell::fixed_rtl;

/// The files of `weir_tokens`, `weir_fifo` and `weir_deep_fifo`.
pub fn files() -> Vec<RtlFile> {
    vec![
        fixed_rtl!("flow", "weir_tokens"),
        fixed_rtl!("flow", "weir_fifo"),
        fixed_rtl!("flow", "weir_deep_fifo"),
    ]
}
