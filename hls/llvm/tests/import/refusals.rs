//! What cannot be hardware, or is too large, is refused by name at its line.

use crate::support::refusal;

#[track_caller]
fn assert_says(error: &str, words: &str) {
    assert!(words.split(' ').all(|word| error.contains(word)), "expected `{words}` in: {error}");
}

#[test]
fn opencl_that_cannot_be_hardware() {
    let cases = [
        ("int f(int n) {\nreturn n ? f(n - 1) * f(n / 2) : 1; }", "*p = f(*p);", "a.cl:2: `f` recursive"),
        ("int outside(int);", "*p = outside(1);", "a.cl:3: `outside`"),
        ("", "__asm__ volatile(\"nop\");", "a.cl:3: assembly"),
        ("\nkernel void i(read_only image2d_t picture) {}", "", "a.cl:2: `picture` images"),
        ("", "\n#pragma unroll p[0]\nfor (int i = 0; i < 9; i++) p[i] = 0;", "a.cl:5: unroll constant"),
        ("", "int a[4] __attribute__((memory(\"DDR\"))); a[*p] = 1; *p = a[p[1]];", "a.cl:3: `memory`"),
        ("", "int a[4] __attribute__((numbanks(-1))); a[*p] = 1; *p = a[p[1]];", "a.cl:3: `numbanks`"),
        ("channel int c[2];", "write_channel_intel(c[2], 1);", "a.cl:3: outside channels"),
        ("constant int c = 1;", "write_channel_intel(c, 1);", "a.cl:3: not a channel"),
        ("__attribute__((autorun))", "", "a.cl:2: autorun arguments"),
        ("", "int __attribute__((register)) x = missing;", "a.cl:3:35: missing"),
        ("#include \"absent.h\"", "", "a.cl:1:10: absent.h"),
    ];
    for (before, body, words) in cases {
        assert_says(
            &refusal("a.cl", format!("{before}\nkernel void k(global int *p) {{\n{body}\n}}"), ""),
            words,
        );
    }
}

#[test]
fn ir_that_cannot_be_hardware() {
    let cases = [
        (include_str!("../../../../tests/cases/refused/intrinsic_as_value.ll"), "llvm.dbg.value"),
        (include_str!("../../../../tests/cases/refused/runtime_call.ll"), "`collect_garbage`"),
        ("define spir_kernel void @k(ptr %f) {\ncall void %f()\nret void }", "function pointer"),
        ("@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 0, ptr @k, ptr null}]
          define spir_kernel void @k() { ret void }", "constructor"),
("define void @plain() { ret void }", "--top plain"),
        ("define void @k() {\n  nonsense }", "a.ll:2:3:"),
        ("target datalayout = \"E\"\ndefine spir_kernel void @k() { ret void }", "big-endian"),
    ];
    cases.into_iter().for_each(|(source, words)| assert_says(&refusal("a.ll", source, ""), words));
    assert_says(&refusal("a.bc", b"BC\xc0\xde\xff\xff\xff\xff", ""), "a.bc bitcode");
}

#[test]
fn files_and_options() {
    let utf16: Vec<_> = "\u{feff}kernel void k() {}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_says(&refusal("a.cl", utf16, ""), "UTF-16");
    assert_says(&refusal("a.cl", "", ""), "no __kernel");
    assert_says(&refusal("a.txt", "", ""), ".cl");
    assert_says(&refusal("a.cl", "kernel void k() {}", "-Xclang"), "`-Xclang` option");
    assert_says(&refusal("a.cl", "kernel void k() {}", "-l absent"), "library `absent`");
}

#[test]
fn limits() {
    let kernel = |before: &str, body: &str| format!("{before}kernel void k(global int *p) {{ {body} }}");
    let doubling = |line: fn(u32) -> String| (1..=40).map(line).collect::<String>();
    let macros = doubling(|n| format!("#define M{n} M{0} M{0}\n", n - 1));
    let long_statement = format!("#define M0 p[0] = {};\n", "0".repeat(200));
    let calls = doubling(|n| format!("int f{n}(int x) {{ return f{0}(f{0}(x)); }}\n", n - 1));
    let cases = [
        (" ".repeat(65 << 20), "limit 64 MiB"),
        (kernel(&(long_statement + &macros), "M40"), "expands limit 16 MiB"),
        (kernel(&format!("int f0(int x) {{ return x * x; }}\n{calls}"), "*p = f40(*p);"), "inlined 500000"),
        (kernel("", &format!("*p = {}1{};", "(".repeat(300), ")".repeat(300))), "nesting 256"),
        (kernel("", &format!("*p = {}1;", "!".repeat(1 << 20))), "nests"),
        (kernel("", &format!("{};", "while (p[0]--) ".repeat(100))), "loops nest 64"),
    ];
    cases.into_iter().for_each(|(source, words)| assert_says(&refusal("a.cl", source, ""), words));
}
