mod any_plan;
mod choices;
mod joined_stores;
mod nests;

use weir_interp::{Buffers, Launch, Range};
use weir_ir::Program;

/// Every test kernel takes these. Indices start from the middle of a buffer.
const PARAMETERS: &str = "__global int *R a, __global int *R b, __global int *R c, int n, int m";
const ELEMENTS: u32 = 1 << 15;

fn normalised(source: &str) -> Program {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.cl");
    std::fs::write(&path, source).unwrap();
    let options = weir_frontend::Options { flags: Vec::new(), top: None, board: "a10gx".into() };
    let loaded =
        weir_frontend::load(&path, &options).unwrap_or_else(|errors| panic!("{}\n{source}", errors[0]));
    weir_opt::normalise(&loaded.program).unwrap()
}

#[derive(Clone, Copy, Debug)]
struct Call {
    /// Which buffer each argument is.
    buffers: [usize; 3],
    sizes: [u32; 2],
    range: Range,
}

fn outcome(program: &Program, call: Call) -> Result<Buffers, String> {
    let mut memory = Buffers::default();
    let addresses = [1u32, 2, 3].map(|salt| {
        let element = |index: u32| ((index ^ salt << 20).wrapping_mul(0x9e37_79b1) >> 9).to_le_bytes();
        memory.add((0..ELEMENTS).flat_map(element).collect::<Vec<_>>())
    });
    let pointers = call.buffers.map(|buffer| addresses[buffer].to_le_bytes().to_vec());
    let arguments = pointers.into_iter().chain(call.sizes.map(|size| size.to_le_bytes().to_vec())).collect();
    weir_interp::run(program, &[Launch { kernel: 0, range: call.range, arguments }], &mut memory)
        .map_err(|e| e.to_string())?;
    Ok(memory)
}

fn difference(got: &Buffers, expected: &Buffers) -> Option<String> {
    got.0.iter().zip(&expected.0).enumerate().find_map(|(buffer, (got, expected))| {
        let byte = got.iter().zip(expected).position(|(got, expected)| got != expected)?;
        Some(format!("element {} of buffer {buffer} differs", byte / 4))
    })
}
