//! LLVM IR from other producers.

use std::fs;
use std::process::Command;

use weir_interp::Range;
use weir_ir::Program;

use crate::support::{Board, items, load_as, load_files};

/// Runs a compiler that writes `out`, and loads that.
#[track_caller]
fn compiled(command: &str, (name, source): (&str, &str), out: &str, flags: &str) -> Program {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), source).unwrap();
    let mut words = command.split(' ');
    let mut compiler = Command::new(words.next().unwrap());
    assert!(compiler.args(words).args([name, "-o", out]).current_dir(&folder).status().unwrap().success());
    let loaded = load_files(&[(out, &fs::read(folder.path().join(out)).unwrap())], flags);
    loaded.unwrap_or_else(|errors| panic!("{command}: {}", errors[0])).program
}

#[test]
fn c_at_every_level() {
    let source = "float expf(float); int abs(int);
        static int calls, history[100] = {7};
        static int square(int x) { return x * x; }
        void f(int *p, int n) {
          int (*step)(int) = square, copy[40] = {0};
          for (int i = 0; i < n; i++) copy[i] = step(p[i]) + abs(-i);
          for (int i = 0; i < n; i++) p[i] = copy[n - 1 - i];
          history[++calls] = expf(n);
          p[n] = history[calls - 1];
        }";
    for options in
        ["-O0 -g", "-O1", "-O3 -g", "-Os", "-O2 -m32", "-O3 --target=aarch64", "-O3 -march=haswell"]
    {
        let program =
            compiled(&format!("clang-19 -c -emit-llvm {options}"), ("f.c", source), "f.bc", "--top=f");
        let mut board = Board::new(program, &[1, 2, 3, 0]);
        assert_eq!(board.try_run(&["f"], Range::TASK, &[3]).unwrap(), [11, 5, 1, 7], "{options}");
        assert_eq!(board.try_run(&["f"], Range::TASK, &[1]).unwrap(), [121, 20, 1, 7], "{options}");
    }
}

#[test]
fn printf_survives_the_optimiser() {
    let source = r#"int printf(const char *, ...); void f(int *p) { printf("a\n"); printf("%c", *p); printf("%d", *p); }"#;
    let mut board =
        Board::new(compiled("clang-19 -c -emit-llvm -O2", ("f.c", source), "f.bc", "--top=f"), &[66]);
    board.run(&["f"]);
    assert_eq!(board.printed, "a\nB66");
}

#[test]
fn cpp_with_templates_and_namespaces() {
    let source = "template <int N> struct Window { int cells[N] = {}; ~Window() {}
          int push(int x) { int sum = 0; for (int &cell : cells) { int old = cell; sum += cell = x; x = old; } return sum; } };
        namespace dsp { void f(int (&p)[4]) { Window<2> w; auto step = [&](int x) { return w.push(x); };
          for (int &x : p) x = step(x); } }";
    for level in ["-O0", "-O2"] {
        let program =
            compiled(&format!("clang++-19 -S -emit-llvm -g {level}"), ("f.cpp", source), "f.ll", "--top=f");
        assert_eq!(Board::new(program, &[1, 2, 3, 4]).run(&["f"]), [1, 3, 5, 7]);
    }
}

#[test]
fn rust_with_bounds_checks() {
    let source = "#![no_std]
        #[unsafe(no_mangle)] pub extern \"C\" fn f(p: &mut [i32; 4], n: usize) {
            let total: i32 = p.iter().map(|x| x.pow(2)).sum();
            for i in 0..n {
                p[i] = total.saturating_sub(i as i32);
            }
        }";
    for level in [0, 3] {
        let command = format!("rustc --crate-type lib -g -Cpanic=abort --emit llvm-ir -Copt-level={level}");
        let mut board = Board::new(compiled(&command, ("f.rs", source), "f.ll", "--top=f"), &[1, 2, 3, 4]);
        assert_eq!(board.try_run(&["f"], Range::TASK, &[3]).unwrap(), [30, 29, 28, 4]);
        let trap = board.try_run(&["f"], Range::TASK, &[5]).unwrap_err().to_string();
        assert!(trap.starts_with("f.rs:5:") && trap.contains("trap"), "{trap}");
    }
}

#[test]
fn opencl_for_other_targets() {
    let source = "constant int bonus[2] = {100, 200};
        kernel void k(global int *p) {
          local int shared[2];
          shared[get_local_id(0)] = max(p[get_global_id(0)], 2) + sqrt(4.0f * p[get_global_id(0)] * p[get_global_id(0)]);
          barrier(CLK_LOCAL_MEM_FENCE);
          p[get_global_id(0)] = shared[1 - get_local_id(0)] + bonus[get_group_id(0)];
        }";
    for target in ["spir", "spir64", "nvptx64", "amdgcn-amd-amdhsa"] {
        let command = format!(
            "clang-19 -c -emit-llvm -O2 -nogpulib -Wno-unused-command-line-argument --target={target}"
        );
        let mut board = Board::new(compiled(&command, ("k.cl", source), "k.bc", ""), &[1, 2, 3, 4]);
        assert_eq!(board.try_run(&["k"], items(4, 2), &[]).unwrap(), [106, 104, 212, 209], "{target}");
    }
}

#[test]
fn gpu_id_intrinsics() {
    let conventions = [
        ("ptx_kernel", "nvvm.read.ptx.sreg.tid.x", "nvvm.read.ptx.sreg.ctaid.x"),
        ("amdgpu_kernel", "amdgcn.workitem.id.x", "amdgcn.workgroup.id.x"),
    ];
    for (convention, item, group) in conventions {
        let source = format!(
            "define {convention} void @k([2 x i32] addrspace(1)* %p) {{
               %item = call i32 @llvm.{item}()
               %group = call i32 @llvm.{group}()
               %at = getelementptr [2 x i32], [2 x i32] addrspace(1)* %p, i32 %group, i32 %item
               %value = sub i32 %group, %item
               store i32 %value, i32 addrspace(1)* %at
               ret void
             }}
             declare i32 @llvm.{item}()
             declare i32 @llvm.{group}()"
        );
        let mut board = Board::new(load_as("k.ll", &source, ""), &[9; 4]);
        assert_eq!(board.try_run(&["k"], items(4, 2), &[]).unwrap(), [0, -1, 1, 0]);
    }
}

#[test]
fn broken_debug_information_costs_a_warning() {
    let source = include_bytes!("../../../../tests/cases/language/stale_debug_info.ll");
    let loaded = load_files(&[("k.ll", source)], "").unwrap();
    assert!(loaded.warnings.len() == 1 && loaded.warnings[0].message.contains("debug information"));
}
