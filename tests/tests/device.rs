//! How a design answers to the size of its device and to its clock.

use std::path::Path;
use std::sync::Arc;

use weir_boards::Area;
use weir_compiler::{Design, Options};
use weir_ir::Diagnostic;
use weir_job::Job;
use weir_tests::{Expected, Settings, Trial, put, scratch, tool};

const POWER: &str = "\
__kernel void power(__global const uint *restrict x, __global uint *restrict y) {
  for (int i = 0; i < 200; i++) {
    uint p = x[i];
#pragma unroll
    for (uint t = 0; t < 8; t++)
      p = (p ^ t) * x[i] >> 1;
    y[i] = p;
  }
}";

const POWER_JOB: &str = r#"
source = "k.cl"
[buffers]
x = { type = "uint", count = 200, random = [0, 100000] }
y = { type = "uint", count = 200 }
[[launch]]
kernel = "power"
args = ["x", "y"]
"#;

/// On an ECP5 whose shell leaves so many DSPs.
fn with_dsps(flags: &str, dsps: u64) -> Settings {
    let mut settings = Settings::from_flags(&format!("--board ecp5_sram {flags}"));
    let target = &mut settings.options.target;
    Arc::make_mut(&mut target.board).shell =
        Area { dsps: target.device.resources.dsps - dsps, ..Area::default() };
    settings
}

fn compile(source: &str, options: &Options) -> Result<Design, Diagnostic> {
    let folder = scratch();
    weir_compiler::compile(&put(folder.path(), "k.cl", source), options)
        .map_err(|mut errors| errors.remove(0))
}

fn benchmark(name: &str, flags: &str) -> Design {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("bench/{name}.cl"));
    weir_compiler::compile(&path, &Settings::from_flags(flags).options).unwrap()
}

#[test]
fn a_design_that_would_not_fit_shares_operators_and_says_so() {
    let folder = scratch();
    put(folder.path(), "k.cl", POWER);
    let job = Job::read(&put(folder.path(), "k.toml", POWER_JOB)).unwrap();
    let trial = Trial::load(job, &with_dsps("", 8)).unwrap();
    let wanted = trial.check_source(&Expected { contents: vec![None; 2], tolerance: 0.0 }).unwrap();
    let design = trial.compile().unwrap();
    assert!(design.report.area.dsps <= 8 && design.report.kernels[0].loops[0].ii > 1);
    assert!(design.warnings[0].to_string().contains("share"), "{}", design.warnings[0]);
    trial.check_rtl(&design, &wanted).unwrap();
}

#[test]
fn a_design_that_cannot_fit_is_refused_with_its_largest_line() {
    let refusal = compile(POWER, &with_dsps("", 1).options).unwrap_err().to_string();
    assert!(refusal.contains("k.cl:6") && refusal.contains("DSPs"), "{refusal}");
}

#[test]
fn no_budget_causes_a_refusal() {
    for budget in [0, 1, 100] {
        let design = compile(POWER, &with_dsps(&format!("--budget {budget}"), 24).options).unwrap();
        assert!(design.report.area.dsps <= 24 && design.warnings.is_empty(), "with {budget}%");
    }
}

#[test]
fn caches_leave_room_for_the_design() {
    let source = "__kernel void gather(__global const int *restrict x, __global int *restrict y) {
      for (int i = 0; i < 1000; i++) {
        int sum = 0;
        #pragma unroll
        for (int t = 0; t < 72; t++) sum += x[y[i] ^ (t * 977)];
        y[i] = sum;
      }
    }";
    let design = compile(source, &Settings::from_flags("--board ecp5_sram --literal").options).unwrap();
    assert!(design.report.area.rams > 0 && design.warnings.is_empty());
}

#[test]
fn pumping_beyond_the_clock_is_a_warning() {
    let source = "__kernel void reverse(__global int *x) {
      int a[512] __attribute__((doublepump));
      for (int i = 0; i < 512; i++) a[i] = x[i];
      for (int i = 0; i < 512; i++) x[i] = a[511 - i];
    }";
    let warnings = |clock| {
        compile(source, &Settings::from_flags(&format!("--literal --clock {clock}")).options)
            .unwrap()
            .warnings
    };
    assert_eq!(warnings(240), []);
    assert!(warnings(320)[0].to_string().contains("double-pumped"));
}

#[test]
fn a_faster_clock_costs_latency_and_ii() {
    let source = "__kernel void decay(__global const float *restrict x, __global float *restrict y, int n) {
      float level = 0;
      for (int i = 0; i < n; i++) y[i] = level = level * 0.9f + x[i];
    }";
    let [slow, usual, fast] = [50, 100, 150].map(|clock| {
        let settings = Settings::from_flags(&format!("--board ecp5_sram --literal --clock {clock}"));
        compile(source, &settings.options).unwrap().report.kernels[0].loops.remove(0)
    });
    assert!(slow.ii < usual.ii && usual.ii < fast.ii);
    assert!(slow.latency < usual.latency && usual.latency < fast.latency);
}

#[test]
fn vector_add_is_no_larger_than_aocs_three_memory_units() {
    // The report counts an MLAB as its 20 LUTs.
    let load = Area { luts: 684, ffs: 2050, rams: 15, dsps: 0 };
    let units = load * 2 + Area { luts: 391 + 31 * 20, ffs: 2128, rams: 0, dsps: 0 };
    let area = benchmark("vector_add", "--literal").report.area;
    assert!(area.luts <= units.luts && area.ffs <= units.ffs && area.rams <= units.rams, "{area:?}");
}

/// Tcl runs each file with commands that only print their words.
#[test]
fn the_quartus_files_name_every_port_and_file() {
    let (target, folder) = (Settings::from_flags("--board pac_a10").options.target, scratch());
    let design = benchmark("vector_add", "--board pac_a10 --literal");
    let mut said = std::collections::BTreeMap::new();
    for (name, text) in weir_rtl::project::files(&design.rtl, &design.manifest, &target) {
        let prelude = "rename package {}; proc unknown args { puts $args; lindex $args end }\n";
        put(folder.path(), name, prelude.to_owned() + &text);
        said.insert(name, String::from_utf8(tool(folder.path(), "tclsh", [name]).unwrap()).unwrap());
    }
    let [settings, constraints, component] =
        ["kernel_system.qsf", "kernel_system.sdc", "kernel_system_hw.tcl"].map(|name| &said[name]);
    assert!(settings.contains("DEVICE 10AX115N2F40E2LG\n"));
    assert!(
        constraints.contains(&format!("-period {:.3} clock_reset_clk", 1000.0 / f64::from(target.clock_mhz)))
    );
    for file in &design.rtl {
        assert!([settings, component].iter().all(|text| text.contains(&format!(" {}.v", file.module))));
    }

    let top = &design.rtl.iter().find(|file| file.module == "kernel_system").unwrap().text;
    let ports: Vec<_> = top
        .lines()
        .skip_while(|line| !line.starts_with("module"))
        .skip(1)
        .take_while(|line| *line != ");")
        .collect();
    assert_eq!(ports.len(), component.matches("add_interface_port").count());
    for port in ports {
        let name = port.trim_end_matches(',').rsplit(' ').next().unwrap();
        let width = port.split(['[', ':']).nth(1).map_or(1, |top| top.parse::<u32>().unwrap() + 1);
        let direction = if port.contains("output ") { "Output" } else { "Input" };
        let line = component.lines().find(|line| line.split(' ').nth(2) == Some(name)).expect(name);
        assert!(line.ends_with(&format!("{direction} {width}")), "{line}");
    }
}
