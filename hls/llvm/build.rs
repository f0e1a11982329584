//! Compiles weir's own built-in functions to bitcode.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=library");
    let output = Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("library.bc");
    let status = Command::new("clang-19")
        .args(["-target", "nvptx64--", "-nogpulib", "-cl-std=CL1.2", "-ffp-contract=off", "-Wall", "-Wextra"])
        .args([
            "-Werror",
            "-O1",
            "-Xclang",
            "-disable-llvm-passes",
            "-c",
            "-emit-llvm",
            "library/library.cl",
            "-o",
        ])
        .arg(output)
        .status()
        .expect("weir needs clang-19");
    assert!(status.success(), "clang refused the library");
}
