//! Holds the explorer's figures to the compiler and to Verilator.

use std::path::{Path, PathBuf};

use weir_boards::Target;
use weir_compiler::Options;
use weir_explorer::{Design, Point, Subject};

const MOST_ERROR: f64 = 0.1;

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn options() -> Options {
    Options::new(Target::named("a10gx").unwrap())
}

fn load(path: &Path) -> Design {
    Subject::new(path, None, options()).unwrap().load().unwrap()
}

fn load_text(text: &str) -> Design {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cl"), text).unwrap();
    load(&folder.path().join("k.cl"))
}

/// With `WEIR_ALL_PLANS` set it simulates every plan, and otherwise the fastest and the one as written.
fn assert_predicted(job: &str, name: &str) {
    let design = load(&repository(job));
    let array = design.array(name).unwrap();
    let points = design.sweep(array).unwrap();
    let takes_all = std::env::var_os("WEIR_ALL_PLANS").is_some();
    let mut worst = 0.0;
    for (_, point) in
        points.iter().enumerate().filter(|(place, it)| takes_all || *place == 0 || it.as_written)
    {
        let (predicted, measured) = (&point.figures, design.measure(array, &point.settings).unwrap());
        let error = predicted.cycles.abs_diff(measured.cycles) as f64 / measured.cycles as f64;
        assert_eq!(predicted.depends_on_data, None);
        assert!(error <= MOST_ERROR, "{}: {predicted:?} against {measured:?}", point.attributes);
        worst = error.max(worst);
    }
    println!("{job}: {} plans, off by at most {:.1}%", points.len(), 100.0 * worst);
}

#[test]
fn cycles_are_predicted_for_reads_that_collide() {
    assert_predicted("tests/cases/memory/explorer_demo.toml", "table");
}

#[test]
fn cycles_are_predicted_for_a_nest_with_a_recurrence() {
    assert_predicted("tests/cases/memory/banked_struct.toml", "window");
}

#[test]
fn cycles_are_predicted_for_the_tutorial() {
    assert_predicted("examples/slant.toml", "tile");
}

#[test]
fn a_kernel_that_waits_for_global_memory_is_marked() {
    let design = load(&repository("tests/bench/transpose.toml"));
    let array = design.array("tile").unwrap();
    let figures = design.evaluate(array, &array.attributes).unwrap().figures.clone();
    assert!(figures.depends_on_data.unwrap().contains("global memory"));
    // Two buffers of 4,096 beats each.
    assert!(figures.cycles >= 8192, "{}", figures.cycles);
}

#[test]
fn each_best_trade_off_compiles_to_its_figures() {
    let source = repository("tests/cases/memory/explorer_demo.cl");
    let design = load(&source);
    let points = design.sweep(design.array("table").unwrap()).unwrap();
    let (best, others): (Vec<&Point>, Vec<&Point>) = points.iter().partition(|point| point.best_trade_off);
    assert!(best[0].figures.conflict_free && best[0].figures.ii == 1);
    for point in &best {
        let options = Options { flags: vec![format!("-DBANKING={}", point.attributes)], ..options() };
        let report = weir_compiler::compile(&source, &options).unwrap().report;
        assert_eq!(report.area, point.figures.design_area, "{}", point.attributes);
        assert_eq!(report.kernels[0].loops.last().unwrap().ii, point.figures.ii);
    }
    for other in others {
        let beats = |it: &&Point| {
            it.figures.ii <= other.figures.ii && it.figures.device_share <= other.figures.device_share
        };
        assert!(best.iter().any(beats), "{}", other.attributes);
    }
}

#[test]
fn the_trace_has_each_address_that_needs_no_data() {
    let design = load_text(
        "kernel void k(global const int *restrict in, global int *restrict out, int n) {
           local int __attribute__((numbanks(2))) a[64];
           for (int i = 0; i < 64; i++) a[i] = in[i];
           #pragma unroll 1
           for (int i = 0; i < n; i++) out[in[i]] = a[(3 * i) & 63] + a[in[i] & 63];
         }",
    );
    let array = design.array("a").unwrap();
    let evaluation = design.evaluate(array, &array.attributes).unwrap();
    let body = &evaluation.bodies[0];
    assert_eq!((body.line, body.accesses.len(), body.unknown.len()), (Some(5), 2, 1));
    assert_eq!(Some(body.iterations), evaluation.figures.assumed_size);
    let addresses: Vec<_> = body.trace[20..23].iter().flatten().map(|&(_, address)| address).collect();
    assert_eq!(addresses, [240, 252, 8]);
    assert!(evaluation.figures.depends_on_data.as_ref().unwrap().contains("address"));
}

#[test]
fn an_array_is_known_by_its_declaration_and_not_by_a_pointer_to_it() {
    let design = load_text(
        "kernel void k(global int *p, local int *given) {
           local int a[8];
           local int *alias = a;
           alias[p[0]] = given[p[0]] = 1;
           p[1] = alias[p[2]] + given[p[3]];
         }",
    );
    let arrays: Vec<_> = design.arrays.iter().map(|array| (&*array.name, array.at.line)).collect();
    assert_eq!(arrays, [("given", 1), ("a", 2)]);
}

#[test]
fn namesakes_need_their_kernels() {
    let kernel = |name| {
        format!("kernel void {name}(global int *p) {{ local int a[8]; a[p[0]] = 1; p[1] = a[p[2]]; }}\n")
    };
    let design = load_text(&(kernel("first") + &kernel("second")));
    assert_eq!(design.array("a").unwrap_err().help, ["name one of `first.a`, `second.a`"]);
    assert_eq!(design.array("second.a").unwrap().at.line, 2);
    assert_eq!(design.array("b").unwrap_err().message, "there is no on-chip array `b`");
}
