//! From LLVM IR to the loop IR.
//!
//! `prepare` has LLVM link, inline and clean up each kernel. `cfg` finds its loops, `objects` finds
//! what its pointers point to, and `lower` turns its branches into enables.

mod cfg;
mod ll;
mod lower;
mod objects;
mod prepare;
mod sources;

use std::io::{self, Write};

use weir_frontend::{Loaded, Request};
use weir_ir::Diagnostic;

use crate::sources::Sources;

/// Diagnostics are rare, so they are kept out of the way of results.
type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// Enough for the deepest chains of values that LLVM and the importer follow by recursion.
const STACK_BYTES: usize = 256 << 20;

/// Reads a module as text or bitcode.
pub fn import(request: &Request, module: &[u8]) -> std::result::Result<Loaded, Vec<Diagnostic>> {
    let mut sources = Sources::new(&request.source);
    let lowered = prepare::prepare(request, module, &mut sources)
        .and_then(|prepared| lower::program(&prepared, request, &mut sources));
    match lowered {
        Ok(program) => Ok(Loaded { program, warnings: sources.warnings }),
        Err(error) => Err(vec![*error]),
    }
}

/// The whole of `weir-import`: a request as the argument and a module on standard input, answered
/// on standard output.
pub fn serve() -> io::Result<()> {
    let argument =
        std::env::args().nth(1).ok_or_else(|| io::Error::other("weir runs this program itself"))?;
    let request: Request = serde_json::from_str(&argument)?;
    let mut module = Vec::new();
    io::copy(&mut io::stdin(), &mut module)?;
    let worker =
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || import(&request, &module))?;
    let answer = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    io::stdout().write_all(&serde_json::to_vec(&answer)?)
}
