//! Other compilers' IR, and the built-in functions, in Verilator.

use std::path::Path;
use std::{env, fs};

use weir_job::Job;
use weir_tests::{Expected, Failure, Settings, Trial, put, scratch, tool};

fn load(job: &Path) -> Result<Trial, Failure> {
    Trial::load(Job::read(job).unwrap(), &Settings::from_flags("--literal"))
}

#[test]
fn gemm_from_c_rust_and_polly() -> Result<(), Failure> {
    let (example, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/gemm"), scratch());
    for name in ["Makefile", "gemm.c", "gemm.rs", "c.toml", "rust.toml", "polly.toml"] {
        put(folder.path(), name, fs::read(example.join(name)).unwrap());
    }
    tool(folder.path(), "make", ["all"]).unwrap();
    for (job, least_loops) in [("c.toml", 3), ("rust.toml", 3), ("polly.toml", 5)] {
        let trial = load(&folder.path().join(job))?;
        assert!(trial.loaded.program.kernels[0].loops.len() >= least_loops, "{job}");
        let before = trial.contents();
        let at = |matrix: usize, index: usize| f32::from_le_bytes(before[matrix].as_chunks().0[index]);
        let element =
            |ij: usize| (0..32).fold(0.0, |sum, k| sum + at(0, ij / 32 * 32 + k) * at(1, k * 32 + ij % 32));
        let product = (0..32 * 32).flat_map(|ij| element(ij).to_le_bytes()).collect();
        let wanted =
            trial.check_source(&Expected { contents: vec![None, None, Some(product)], tolerance: 0.0 })?;
        trial.check_rtl(&trial.compile()?, &wanted)?;
    }
    Ok(())
}

const COMMON_REAL: &str = "exp(a) log(a) sin(a) cos(a) pow(a,b) rsqrt(a) sqrt(a) a/b floor(a) fmin(a,b)";
const OTHER_REAL: &str = "acos(a) acosh(a) acospi(a) asin(a) asinh(a) asinpi(a) atan(a) atan2(a,b) atan2pi(a,b) \
    atanh(a) atanpi(a) cbrt(a) ceil(a) copysign(a,b) cosh(a) cospi(a) erf(a) erfc(a) exp2(a) exp10(a) expm1(a) \
    fabs(a) fdim(a,b) fma(a,b,c) fmax(a,b) fmod(a,b) fract(a,&c) frexp(a,&n) hypot(a,b) ilogb(a) ldexp(a,n) \
    lgamma(a) lgamma_r(a,&n) log2(a) log10(a) log1p(a) logb(a) mad(a,b,c) maxmag(a,b) minmag(a,b) modf(a,&c) \
    nextafter(a,b) pown(a,n) powr(a,b) remainder(a,b) remquo(a,b,&n) rint(a) rootn(a,n) round(a) sincos(a,&c) \
    sinh(a) sinpi(a) tan(a) tanh(a) tanpi(a) tgamma(a) trunc(a) clamp(a,b,c) degrees(a) mix(a,b,c) radians(a) \
    step(a,b) smoothstep(a,b,c) sign(a) dot(a,b) distance(a,b) length(a) normalize(a) isequal(a,b) \
    isnotequal(a,b) isgreater(a,b) isgreaterequal(a,b) isless(a,b) islessequal(a,b) islessgreater(a,b) \
    isfinite(a) isinf(a) isnan(a) isnormal(a) isordered(a,b) isunordered(a,b) signbit(a) bitselect(a,b,c)";
const INTEGER: &str = "abs(a) abs_diff(a,b) add_sat(a,b) sub_sat(a,b) hadd(a,b) rhadd(a,b) clamp(a,b,c) clz(a) \
    popcount(a) mad_hi(a,b,c) mad_sat(a,b,c) max(a,b) min(a,b) mul_hi(a,b) rotate(a,b) bitselect(a,b,c) select(a,b,c)";
const INTEGERS: [&str; 8] = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];

const REAL_EDGES: &str = "0.0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, 0.5, -2.5, 3, 0.99999994f, 88.5, -87.25, \
    1e-7, 1e10, FLT_MAX, FLT_MIN, 1e-40, M_PI, 1e300, 5e-324";
const INTEGER_EDGES: &str =
    "0, 1, -1, 2, 127, 128, 255, 32767, 32768, INT_MAX, INT_MIN, LONG_MAX, LONG_MIN, 16777217";

/// Each expression of `a`, `b`, `c` and `n` gives the interpreter's bits, on pairs of edge values.
fn check_in_rtl(ty: &str, expressions: &[String]) -> Result<(), Failure> {
    let edges = if INTEGERS.contains(&ty) { INTEGER_EDGES } else { REAL_EDGES };
    let count = edges.split(',').count();
    let bits = |one: &String| {
        format!(
            "({{ {ty} c = z; int n = i - j; __auto_type r = {one}; ulong u = 0; __builtin_memcpy(&u, &r, sizeof r); u; }})"
        )
    };
    let results: Vec<_> =
        expressions.iter().map(bits).chain(std::iter::repeat("0".into())).take(16).collect();
    let source = format!(
        "constant {ty} edges[] = {{{edges}}};
         kernel void k(global ulong16 *restrict out) {{
           for (int i = 0; i < {count}; i++) for (int j = 0; j < {count}; j++) {{
             {ty} a = edges[i], b = edges[j], z = edges[(i + j) / 2];
             out[i * {count} + j] = (ulong16)({});
           }}
         }}",
        results.join(",\n")
    );
    let job = format!(
        "source = 'k.cl'\nbuffers.out = {{ type = 'ulong', count = {} }}\nlaunch = [{{ kernel = 'k', args = ['out'] }}]",
        16 * count * count
    );
    let folder = scratch();
    put(folder.path(), "k.cl", source);
    println!("{ty}: {}", expressions.join(" "));
    let trial = load(&put(folder.path(), "k.toml", job))?;
    let wanted = trial.check_source(&Expected { contents: vec![None], tolerance: 0.0 })?;
    trial.check_rtl(&trial.compile()?, &wanted).map(drop)
}

fn conversions() -> impl Iterator<Item = String> {
    let targets = INTEGERS.map(|ty| format!("{ty}_sat")).into_iter().chain(["float".into(), "double".into()]);
    targets.flat_map(|to| ["rte", "rtz", "rtp", "rtn"].map(|mode| format!("convert_{to}_{mode}(a)")))
}

/// `WEIR_ALL_BUILTINS` widens it from the commonest to every scalar function at every type.
#[test]
fn builtins_in_rtl() -> Result<(), Failure> {
    let words = |list: &str| list.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    if env::var_os("WEIR_ALL_BUILTINS").is_none() {
        return check_in_rtl("float", &words(COMMON_REAL));
    }
    for ty in INTEGERS.into_iter().chain(["float", "double"]) {
        let mut all = if INTEGERS.contains(&ty) {
            words(INTEGER)
        } else {
            words(&format!("{COMMON_REAL} {OTHER_REAL}"))
        };
        all.extend(conversions());
        all.chunks(if ty == "double" { 4 } else { 16 }).try_for_each(|some| check_in_rtl(ty, some))?;
    }
    Ok(())
}
