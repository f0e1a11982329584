//! The speed, size and report of on-chip memories.

use std::fs;
use std::path::{Path, PathBuf};

use weir_compiler::Design;
use weir_ir::Diagnostic;
use weir_job::Job;
use weir_report::{Memory, MemoryKind};
use weir_tests::{Expected, Settings, Trial, put, scratch};

fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("cases").join(name)
}

fn compile_text(source: &str) -> Result<Design, Vec<Diagnostic>> {
    let folder = scratch();
    weir_compiler::compile(&put(folder.path(), "k.cl", source), &Settings::from_flags("--literal").options)
}

fn compile(name: &str, flags: &str) -> Design {
    weir_compiler::compile(&case(&format!("memory/{name}.cl")), &Settings::from_flags(flags).options).unwrap()
}

/// The first memory and the cycles, once the RTL has given the interpreter's results.
fn run(name: &str, options: &str) -> (Memory, u64) {
    let path = case(&format!("memory/{name}.toml"));
    let text = format!("options = {options:?}\n{}", fs::read_to_string(&path).unwrap());
    let trial = Trial::load(Job::parse(&path, text).unwrap(), &Settings::from_flags("")).unwrap();
    let unknown = Expected { contents: vec![None; trial.plan.buffers.len()], tolerance: 0.0 };
    let (wanted, design) = (trial.check_source(&unknown).unwrap(), trial.compile().unwrap());
    (design.report.kernels[0].memories[0].clone(), trial.check_rtl(&design, &wanted).unwrap().cycles)
}

#[test]
fn bank_bits_decide_whether_reads_collide() {
    let (apart, fast) =
        run("explorer_demo", "-DBANKING=bank_bits(6,5,4),bankwidth(4),max_replicates(1),singlepump");
    assert!(apart.conflict_free && fast <= 5500, "{fast} cycles");
    let (together, slow) = run("explorer_demo", "");
    assert!(!together.conflict_free && slow > 2 * fast, "{slow} cycles");
    assert!(together.collisions[0].cause.starts_with("8 reads on line 15"), "{:?}", together.collisions);
}

#[test]
fn without_attributes_the_reads_need_no_replica() {
    let source = fs::read_to_string(case("memory/explorer_demo.cl")).unwrap();
    let design = compile_text(&source.replace("__attribute__((BANKING))", "")).unwrap();
    let table = &design.report.kernels[0].memories[0];
    assert!(table.conflict_free && table.replicas == 1, "{}", table.attributes);
}

#[test]
fn shift_registers_run_at_full_rate() {
    for name in ["shift_register", "shifted_sum", "conditional_shift"] {
        let kernel = compile(name, "--literal").report.kernels.remove(0);
        assert!(kernel.loops.last().is_some_and(|it| it.ii == 1), "{name}");
        assert!(kernel.memories.iter().any(|memory| memory.kind == MemoryKind::ShiftRegister), "{name}");
        assert!(kernel.area.ffs < 6000, "{name} takes {} registers", kernel.area.ffs);
    }
}

#[test]
fn private_arrays_get_few_copies() {
    for name in ["large_private", "scratch_per_iteration"] {
        let rams = compile(name, "").report.area.rams;
        assert!(rams < 100, "{name} takes {rams} blocks");
    }
}

#[test]
fn a_slow_update_waits_only_for_its_own_address() {
    let (_, cycles) = run("scatter_add", "");
    assert!(cycles < 8192 * 5 / 4, "{cycles} cycles");
}

#[test]
fn merged_arrays_share_a_block() {
    for direction in ["width", "depth"] {
        let design = compile_text(&format!(
            "kernel void k(global short *data, int n) {{
               short __attribute__((merge(\"m\", \"{direction}\"), memory(\"BLOCK_RAM\"))) a[256];
               char __attribute__((merge(\"m\", \"{direction}\"))) b[256];
               for (int i = 0; i < 256; i++) a[i] = b[i] = data[i];
               data[0] = a[n] + b[n];
             }}"
        ));
        let memories = design.unwrap().report.kernels.remove(0).memories;
        assert_eq!(memories.iter().map(|memory| &*memory.name).collect::<Vec<_>>(), ["a+b"]);
        assert!(direction == "depth" || memories[0].rams == 1, "{}", memories[0].attributes);
    }
}

#[test]
fn the_advice_of_a_refusal_works() {
    let remedies = [
        ("three_banks", "numbanks(4)", "numbanks(3)", "numbanks(4)"),
        ("three_banks", "weir_bank(1, 3)", "numbanks(3)", "weir_bank(1, 3)"),
        ("too_much_memory", "smaller", "1 << 28", "1 << 16"),
        (
            "too_much_memory",
            "__global",
            "int n) {\n  int everything[1 << 28];",
            "int n, __global int *everything) {",
        ),
        ("endless_unroll", "#pragma unroll 4", "#pragma unroll", "#pragma unroll 4"),
        ("impossible_ii", "remove the pragma", "#pragma ii 1", ""),
    ];
    for (name, advice, old, new) in remedies {
        let source = fs::read_to_string(case(&format!("refused/{name}.cl"))).unwrap();
        let help = compile_text(&source).err().unwrap().remove(0).help.concat();
        assert!(help.contains(advice), "{help}");
        assert!(compile_text(&source.replace(old, new)).is_ok(), "{name} with {new}");
        if let Some(least) =
            help.split([' ', ';']).find(|word| word.parse::<u32>().is_ok() && old.contains("ii"))
        {
            assert!(compile_text(&source.replace(old, &format!("#pragma ii {least}"))).is_ok());
        }
    }
}
