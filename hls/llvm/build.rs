//! Compiles weir's own built-in functions to bitcode, with the tables that they use.

use std::f64::consts::{FRAC_PI_2, LN_2, LN_10};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// Each function is cut into this many pieces, so that one bit of a coefficient is one 6-input LUT.
const SEGMENTS: u32 = 64;
/// The fraction of 2/pi.
const TWO_OVER_PI: &str = "A2F9836E4E441529FC2757D1F534DDC0DB6295993C439041";

fn main() {
    println!("cargo::rerun-if-changed=library");
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(folder.join("tables.h"), tables().concat()).expect("the build folder takes a file");
    let status = Command::new("clang-19")
        .args(["-target", "nvptx64--", "-nogpulib", "-cl-std=CL1.2", "-ffp-contract=off", "-Wall", "-Wextra"])
        .args(["-Werror", "-O1", "-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm", "library/library.cl"])
        .args(["-Xclang", "-fexperimental-max-bitint-width=130"])
        .args(["-I".as_ref(), folder.as_os_str(), "-o".as_ref(), folder.join("library.bc").as_os_str()])
        .status()
        .expect("weir needs clang-19");
    assert!(status.success(), "clang refused the library");
}

fn tables() -> Vec<String> {
    // ln(1 + u) / u, for a significand 1 + u that is halved from 1.5 upwards.
    let log_slope = |at: f64| {
        let u = if at < 0.5 { at } else { (at - 1.0) / 2.0 };
        if u == 0.0 { 1.0 } else { u.ln_1p() / u }
    };
    let sine_slope = |at: f64| if at == 0.0 { FRAC_PI_2 } else { (FRAC_PI_2 * at).sin() / at };
    let windows: Vec<_> = (-12..128).map(quarter_turns).collect();
    let part = |low: u32| windows.iter().map(|window| (window >> low) as i64 & ((1 << 41) - 1)).collect();
    vec![
        polynomials("exp2_table", 2, 28, f64::exp2),
        polynomials("log_table", 2, 28, log_slope),
        polynomials("log2_table", 2, 28, |at| log_slope(at) / LN_2),
        polynomials("log10_table", 2, 30, |at| log_slope(at) / LN_10),
        polynomials("fine_log2_table", 3, 34, |at| log_slope(at) / LN_2),
        polynomials("rsqrt_even_table", 2, 28, |at| 2.0 / (1.0 + at).sqrt()),
        polynomials("rsqrt_odd_table", 2, 28, |at| 2.0 / (2.0 + 2.0 * at).sqrt()),
        polynomials("sine_table", 2, 28, sine_slope),
        table("quarter_turns_table", &[part(0), part(41)]),
    ]
}

/// The quarter turns in the last place of a float with this exponent, modulo 4, times 2^80.
fn quarter_turns(exponent: i32) -> u128 {
    let digits = TWO_OVER_PI.chars().filter_map(|digit| digit.to_digit(16));
    let bits = digits.flat_map(|digit| (0..4).rev().map(move |position| digit >> position & 1));
    bits.take((exponent - 23 + 80) as usize).fold(0, |window, bit| window << 1 | u128::from(bit))
}

/// Row k holds each segment's coefficient of t^k, times 2^scale, where t runs from 0 to 1 within the
/// segment. They interpolate at Chebyshev's nodes, stretched so that the first is the segment's start.
fn polynomials(name: &str, degree: usize, scale: i32, function: impl Fn(f64) -> f64) -> String {
    let node = |k: usize| -((2 * k + 1) as f64 * FRAC_PI_2 / (degree + 1) as f64).cos();
    let nodes: Vec<_> = (0..=degree).map(|k| (node(k) - node(0)) / (1.0 - node(0))).collect();
    let mut rows = vec![Vec::new(); degree + 1];
    for segment in 0..SEGMENTS {
        let mut terms: Vec<_> =
            nodes.iter().map(|t| function((f64::from(segment) + t) / f64::from(SEGMENTS))).collect();
        // Newton's divided differences, then their expansion in powers of t.
        for order in 1..=degree {
            for k in (order..=degree).rev() {
                terms[k] = (terms[k] - terms[k - 1]) / (nodes[k] - nodes[k - order]);
            }
        }
        for order in (0..degree).rev() {
            for k in order..degree {
                terms[k] -= nodes[order] * terms[k + 1];
            }
        }
        rows.iter_mut().zip(terms).for_each(|(row, term)| row.push((term * 2f64.powi(scale)).round() as i64));
    }
    table(name, &rows)
}

fn table(name: &str, rows: &[Vec<i64>]) -> String {
    let entries = format!("{rows:?}").replace('[', "{").replace(']', "}");
    format!("static __constant long {name}[{}][{}] = {entries};\n", rows.len(), rows[0].len())
}
