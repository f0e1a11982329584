//! Automatic parallelism.

use weir_boards::Target;
use weir_ir::Program;
use weir_report::Note;

/// Takes a normalised program. The notes are by kernel, in the program's order.
pub fn parallelise(program: &Program, _target: &Target, _budget_percent: u32) -> (Program, Vec<Vec<Note>>) {
    (program.clone(), vec![Vec::new(); program.kernels.len()])
}
