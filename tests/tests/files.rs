//! One test for each file under `cases/`, `rates/` and `bench/`.

use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Failed, Trial as Test};
use weir_compiler::Design;
use weir_ir::Severity;
use weir_tests::files::{anchor, comment, jobs, list, prepare, stem};
use weir_tests::{Contents, Settings, Trial, verilog};

/// These run their loops as written at one iteration a cycle.
const FULL_RATE: [&str; 16] = [
    "saxpy",
    "fir",
    "matmul",
    "stencil",
    "histogram",
    "spmv",
    "search",
    "edit_distance",
    "crc32",
    "matvec",
    "vector_add",
    "mandelbrot",
    "sobel",
    "tiled_matmul",
    "transpose",
    "reduce",
];
const FOUR_STATES: [&str; 5] = [
    "core/aliased_arguments",
    "core/tangled_control",
    "core/memory_recurrence",
    "memory/pointer_choice",
    "memory/barrier_uniform_branches",
];

type Check = fn(&Path) -> Result<(), Failed>;

fn main() {
    let mut tests = Vec::new();
    let mut add = |group: &str, paths: Vec<PathBuf>, check: Check| {
        tests.extend(
            paths
                .into_iter()
                .map(|path| Test::test(format!("{group}::{}", stem(&path)), move || check(&path))),
        );
    };
    for group in list("cases").iter().filter(|path| path.is_dir()).map(|path| stem(path)) {
        add(&group, jobs(&format!("cases/{group}")), case);
    }
    let job = |folder, name| Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("{folder}/{name}.toml"));
    add("refused", list("cases/refused"), refusal);
    add("bench", jobs("bench"), optimised);
    add("full_rate", FULL_RATE.map(|name| job("bench", name)).into(), full_rate);
    add("rates", jobs("rates"), stated_rate);
    add("four_states", FOUR_STATES.map(|name| job("cases", name)).into(), four_states);
    libtest_mimic::run(&Arguments::from_args(), tests).exit();
}

/// Every check short of simulation.
fn build(path: &Path, flags: &str) -> Result<(Trial, Design, Contents), Failed> {
    let (trial, wanted) = prepare(path, &Settings::from_flags(flags))?;
    trial.check_stages(&wanted)?;
    let design = trial.compile()?;
    Ok((trial, design, wanted))
}

fn case(path: &Path) -> Result<(), Failed> {
    let (trial, design, wanted) = build(path, "--stall-seed 1")?;
    let again = weir_compiler::compile(&trial.job.source(), &trial.settings.options);
    assert!(again.is_ok_and(|again| again.rtl == design.rtl), "a second compile gives other Verilog");
    trial.check_rtl(&design, &wanted)?;
    Ok(verilog::lint(&design)?)
}

/// `make bench` simulates these designs, which take Verilator long to build.
fn optimised(path: &Path) -> Result<(), Failed> {
    build(path, "").map(drop)
}

fn full_rate(path: &Path) -> Result<(), Failed> {
    within(path, "--literal", anchor(&stem(path), "iterations").ok_or("it has no anchor")? * 6 / 5 + 2000)
}

fn stated_rate(path: &Path) -> Result<(), Failed> {
    let flags = comment(path, "built with:").unwrap_or("--literal".into());
    within(path, &flags, comment(path, "cycles:").ok_or("it states no cycles")?.trim().parse()?)
}

fn within(path: &Path, flags: &str, bound: u64) -> Result<(), Failed> {
    let (trial, design, wanted) = build(path, flags)?;
    let cycles = trial.check_rtl(&design, &wanted)?.cycles;
    assert!(cycles <= bound, "it takes {cycles} cycles, more than {bound}");
    Ok(verilog::lint(&design)?)
}

fn four_states(path: &Path) -> Result<(), Failed> {
    let (trial, design, wanted) = build(path, "")?;
    Ok(verilog::check_four_states(&trial, &design, &wanted)?)
}

fn refusal(path: &Path) -> Result<(), Failed> {
    let errors =
        weir_compiler::compile(path, &Settings::from_flags("").options).err().ok_or("it compiles")?;
    let said: String = errors.iter().map(|error| format!("{error}\n")).collect();
    assert!(errors.iter().all(|error| error.severity != Severity::Bug), "{said}");
    for word in comment(path, "expect:").ok_or("it expects nothing")?.split_whitespace() {
        assert!(said.contains(word), "`{word}` is not in: {said}");
    }
    Ok(())
}
