//! Csmith's random C programs, which reach weir as LLVM IR with a named entry.

use std::path::Path;

use weir_frontend::CLANG;
use weir_job::Job;

use crate::campaign::{Depth, settings};
use crate::{Expected, Failure, Trial, put, tool};

const JOB: &str = r#"source = "program.ll"
buffers.checksum = { type = "ulong", count = 1 }
launch = [{ kernel = "entry", args = ["checksum"] }]
"#;

/// Programs that Verilator builds in seconds, without packed structs: Csmith follows pointers to their
/// misaligned members, which is undefined.
const SHAPE: &str = "--no-argc --no-packed-struct --max-funcs 3 --max-block-depth 3 --max-array-dim 2 --max-array-len-per-dim 5";

/// Takes the place of Csmith's own header, whose checksum needs a C library.
const HEADER: &str = "\
#include <float.h>
#include <limits.h>
#include <stdint.h>
#define STATIC static
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#define FUNC_NAME(name) (safe_##name)
float fabsf(float);
double fabs(double);
#include <csmith/safe_math.h>
static uint64_t checksum;
#define transparent_crc(value, name, verbose) (checksum = checksum * 33 + (uint64_t)(value))
#define printf(...)
#define platform_main_begin()
#define crc32_gentab()
#define platform_main_end(crc, verbose)
static int program(void);
void entry(uint64_t *out) { program(); *out = checksum; }
#ifdef NATIVE
long write(int, const void *, unsigned long);
int main(void) { uint64_t out; entry(&out); return write(1, &out, 8) != 8; }
#endif
#define main program
";

/// Leaves `program.c`, `program.ll` and `program.toml` in the folder. Says whether the program was
/// tried: Csmith's need not end, and one that takes this CPU a tenth of a second is passed over.
pub fn run(seed: u64, folder: &Path, depth: Depth) -> Result<bool, Failure> {
    let tool = |program, arguments: &str| tool(folder, program, arguments.split(' '));
    let unusable = |error| Failure::fault("the generator", error);
    put(folder, "csmith.h", HEADER);
    tool("csmith", &format!("--seed {seed} {SHAPE} -o program.c")).map_err(unusable)?;
    // weir is to see the program before LLVM has folded it to its result.
    tool(CLANG, "-w -g -O1 -Xclang -disable-llvm-passes -S -emit-llvm program.c").map_err(unusable)?;
    tool(CLANG, "-w -DNATIVE program.c -o native -lm").map_err(unusable)?;
    let Ok(checksum) = tool("timeout", "0.1 ./native") else { return Ok(false) };

    let job = Job::read(&put(folder, "program.toml", JOB)).map_err(|error| unusable(error.to_string()))?;
    let trial = Trial::load(job, &settings(seed))?;
    let wanted = trial.check_source(&Expected { contents: vec![Some(checksum)], tolerance: 0.0 })?;
    depth.check(&trial, &wanted).map(|()| true)
}
