//! The names through which `include/dialect.h` and the rewriter speak to the importer.

pub const PREFIX: &str = "__weir_";
/// Stands between an attribute's name and each of its strings.
pub const SEPARATOR: char = '\t';
/// The attribute that makes a variable a channel.
pub const CHANNEL: &str = "channel";
/// The attribute of a function that only clang is to take for a kernel.
pub const HELPER: &str = "helper";

/// Begins the name of the channel behind a pipe.
pub const PIPE: &str = "__weir_pipe_";

/// Begins the name of the argument that a host gives for a pipe.
pub const UNUSED: &str = "__weir_unused_";

/// A parcel is an `int` to LLVM, and stands for a value of any type.
pub const PACK: &str = "__weir_pack";
pub const UNPACK: &str = "__weir_unpack";
pub const READ: &str = "__weir_read";
pub const ARRIVED: &str = "__weir_arrived";
pub const WRITE: &str = "__weir_write";
pub const REGISTER: &str = "__weir_register";
/// A lookup in a table of weir's own library.
pub const TABLE: &str = "__weir_table";
/// Ends the run if its argument is set.
pub const TRAP: &str = "__weir_trap";
pub const COMPUTE_ID: &str = "__weir_get_compute_id";
/// A loop with pragmas has the first before it, and the second in it for each pragma.
pub const BEFORE_LOOP: &str = "__weir_before_loop";
pub const IN_LOOP: &str = "__weir_in_loop";

/// A marker's own name, without the suffix that tells its overloads apart.
pub fn name(function: &str) -> Option<&str> {
    function.strip_prefix(PREFIX)?.split('.').next()
}
