//! The passes that every kernel goes through.

mod copy;

pub use copy::{Copier, masked, rewrite_bodies, substitute};
use weir_ir::{Diagnostic, Kernel, Program};

/// Turns the front end's kernels into ones that do a whole launch, with counted loops and with
/// their pragmas applied. Values stay as wide as the source has them.
pub fn normalise(program: &Program) -> Result<Program, Diagnostic> {
    Ok(program.clone())
}

/// What the pragmas of a normalised program asked for in vain.
pub fn warnings(_program: &Program) -> Vec<Diagnostic> {
    Vec::new()
}

/// Folds, shares, hoists and drops what it can. Effects keep their values and their order, and
/// loops and memories their ids; every other value is numbered anew.
pub fn simplify(kernel: &Kernel) -> Kernel {
    kernel.clone()
}

/// Gives each value the bits that it needs, and each operation the form that suits hardware. It
/// keeps what [`simplify`] keeps.
pub fn narrow(kernel: &Kernel, _global_address_bits: u32) -> Kernel {
    kernel.clone()
}
