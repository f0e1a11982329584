//! What aoc adds to OpenCL C.

use weir_ir::{Ivdep, LoopPragmas, MemoryAttributes, OpKind, Order, Place, Storage, Unroll};

use crate::support::{Board, load, load_files, run_body};

#[test]
fn memory_attributes_stand_anywhere_and_take_expressions() {
    let program = load(
        r#"#define N 2
        enum { WIDTH = 8 };
        constant int rom[4] __attribute__((memory("MLAB"), max_replicates(2))) = {1, 2, 3, 4};
        kernel void k(global int *p, local int *__attribute__((local_mem_size(N * 64))) given) {
          local int __attribute__((numbanks(N * 2), bankwidth(WIDTH), doublepump)) a[16];
          int b[16] __attribute((__bank_bits__(3, 2))) __attribute__((aligned(8), weir_skew(1, 2)));
          __attribute__((register)) int c[4];
          int __attribute__((merge("x", "width"), private_copies(sizeof(int)), simple_dual_port)) d[4];
          int i = p[0];
          a[i] = rom[i]; b[i] = a[p[1]]; c[i] = b[p[1]]; d[i] = c[p[1]]; given[i] = d[p[1]];
        }"#,
    );
    let memory =
        |name: &str| program.kernels[0].memories.values().find(|memory| memory.name == name).unwrap();
    let none = MemoryAttributes::default;
    let expected = [
        ("rom", MemoryAttributes { storage: Some(Storage::LutRam), max_replicates: Some(2), ..none() }),
        (
            "a",
            MemoryAttributes { banks: Some(4), bank_width_bytes: Some(8), double_pump: Some(true), ..none() },
        ),
        (
            "b",
            MemoryAttributes {
                bank_bits: Some(vec![3, 2]),
                own: vec![("weir_skew".into(), vec![1, 2])],
                ..none()
            },
        ),
        ("c", MemoryAttributes { storage: Some(Storage::Registers), ..none() }),
        (
            "d",
            MemoryAttributes {
                merge: Some(("x".into(), true)),
                private_copies: Some(4),
                simple_dual_port: true,
                ..none()
            },
        ),
    ];
    for (name, attributes) in expected {
        assert_eq!(memory(name).attributes, attributes, "{name}");
    }
    assert_eq!(memory("given").bytes, 128);
}

#[test]
fn kernel_attributes() {
    let program = load(
        r#"__attribute__((reqd_work_group_size(8, 2, 1), num_simd_work_items(4), num_compute_units(2)))
        kernel void __attribute__((uses_global_work_offset(0), scheduler_target_fmax_mhz(300)))
        a(global int *__attribute__((buffer_location("HBM"))) p) { p[get_global_id(0)] = 1; }
        __attribute__((max_global_work_dim(0))) kernel void b(global int *p) { p[get_global_id(0)] = 1; }"#,
    );
    let (a, b) = (&program.kernels[0], &program.kernels[1]);
    assert_eq!((a.attributes.required_group_size, a.attributes.simd_work_items), (Some([8, 2, 1]), Some(4)));
    assert_eq!((a.attributes.compute_units, a.attributes.target_mhz), (Some([2, 1, 1]), Some(300)));
    assert!(a.attributes.no_global_offset && a.per_work_item && !b.per_work_item);
    assert!(a.params[0].to_string().ends_with("in \"HBM\""));
}

#[test]
fn pragmas_reach_their_own_loop() {
    let program = load(
        "#define FOUR (1 << 2)
        kernel void k(global int *p, global int *q, int n) {
          #pragma loop_coalesce 2
          #pragma ivdep array(q) safelen(FOUR)
          for (int i = 0; i < n; i++)
            #pragma unroll FOUR / 2
            inner: while (p[i]) p[i]--;
          if (n)
            _Pragma(\"ii 3\") do q[n]++; while (--n);
          else
            __attribute__((opencl_unroll_hint(5))) for (; n < 9; n++) q[n] = 0;
          for (int i = 0; i < n; i++) {
            #pragma unroll
            do { q[i] = 1; } while (0);
          }
        }",
    );
    let mut found: Vec<_> =
        program.kernels[0].loops.values().map(|it| (it.span.line, it.pragmas.clone())).collect();
    found.sort_by_key(|&(line, _)| line);
    let none = LoopPragmas::default;
    let ivdep = vec![Ivdep { safelen: Some(4), array: Some(Place::Global(vec![1])), of_loads: false }];
    let expected = [
        (5, LoopPragmas { coalesce: Some(2), ivdep, ..none() }),
        (7, LoopPragmas { unroll: Some(Unroll::By(2)), ..none() }),
        (9, LoopPragmas { ii: Some(3), ..none() }),
        (11, LoopPragmas { unroll: Some(Unroll::By(5)), ..none() }),
        (12, none()),
    ];
    assert_eq!(found, expected);
}

#[test]
fn ivdep_frees_a_volatile_output() {
    let orders = |pragma: &str| {
        let program = load(&format!(
            "kernel void k(global volatile int *restrict p, global volatile int *restrict q) {{
               {pragma}
               for (int i = 0; i < 9; i++) p[i] += q[i];
             }}"
        ));
        program.kernels[0].ops.values().filter_map(|op| Some(op.kind.access()?.order)).collect::<Vec<_>>()
    };
    assert_eq!(orders("#pragma ivdep"), [Order::Volatile, Order::Plain, Order::Plain]);
    assert_eq!(orders("#pragma ivdep array(q)"), [Order::Volatile; 3]);
}

#[test]
fn what_is_not_understood_only_warns() {
    let source = b"__attribute__((xcl_dataflow)) kernel void k(global int *p) {\n#pragma unroll\n*p = 1; }";
    let loaded = load_files(&[("a.cl", source)], "").unwrap();
    let said: Vec<_> = loaded.warnings.iter().map(|warning| &warning.message).collect();
    assert!(
        said.len() == 2 && said[0].contains("no loop follows") && said[1].contains("xcl_dataflow"),
        "{said:?}"
    );
    assert!(load_files(&[("a.cl", source)], "-w").unwrap().warnings.is_empty());
    assert!(load_files(&[("a.cl", source)], "-Werror").is_err());
}

#[test]
fn channels_carry_any_type_between_compute_units() {
    let program = load(
        "#pragma OPENCL EXTENSION cl_altera_channels : enable
        typedef struct { char tag; float3 value; } packet;
        channel packet link[2][3] __attribute__((depth(2 * 2))), spare;
        static channel bool done;
channel packet link[2][3] __attribute__((depth(1)));
        kernel void feed(global int *p) {
          for (int channel = 0; channel < 4; channel++)
            write_channel_altera(link[channel % 2][0], (packet){channel, (float3)p[channel]});
          while (!write_channel_nb_intel(done, true)) {}
        }
        __attribute__((autorun, num_compute_units(2, 2))) kernel void stage() {
          packet next = read_channel_intel(link[get_compute_id(0)][get_compute_id(1)]);
          next.value.z = __fpga_reg(next.value.z * (2 + get_compute_id(0)));
          write_channel_intel(link[get_compute_id(0)][get_compute_id(1) + 1], next);
        }
        kernel void drain(global int *p) {
          bool arrived = false;
          while (!arrived) p[4] = read_channel_nb_intel(done, &arrived);
          mem_fence(CLK_CHANNEL_MEM_FENCE);
          for (int i = 0; i < 4; i++) { packet last = read_channel_intel(link[i % 2][2]); p[last.tag] = last.value.z; }
        }",
    );
    weir_ir::check_channel_ends(&program).unwrap();
    assert!(program.channels.values().any(|it| it.name == "link[1][2]" && it.depth == 4 && it.width == 256));
    assert_eq!(program.kernels[2].ops.values().filter(|op| op.kind == OpKind::Register).count(), 1);
    assert_eq!(Board::new(program, &[1, 2, 3, 4, 0]).run(&["feed", "drain"]), [4, 18, 12, 36, 1]);
}

#[test]
fn a_channel_has_one_writer() {
    let program = load(include_str!("../../../../tests/cases/refused/two_writers.cl"));
    let error = weir_ir::check_channel_ends(&program).unwrap_err();
    assert_eq!(error.message, "both `left` and `right` write the channel `shared_link`");
}

#[test]
fn io_channels_keep_their_id() {
    let program = load(
        "channel int c __attribute__((io(\"eth\" \"0\"))); kernel void k() { write_channel_intel(c, 1); }",
    );
    assert_eq!(program.channels.values().next().unwrap().io.as_deref(), Some("eth0"));
}

#[test]
fn channel_and_pipe_are_still_names() {
    let types =
        "typedef struct channel { int pipe; } channel; channel make(int pipe) { return (channel){pipe}; }";
    assert_eq!(run_body(types, "p[0] = make(4).pipe;", "", &[0]), [4]);
}

#[test]
fn a_function_may_have_local_variables() {
    let source =
        "static inline void swap(global int *p) { local int t[2]; t[0] = p[0]; t[1] = p[1]; p[0] = t[p[2]]; }
        kernel void k(global int *p) { swap(p); }";
    let mut board = Board::new(load(source), &[4, 5, 1]);
    assert_eq!((board.run(&["k"]), board.program.kernels.len()), (vec![5, 5, 1], 1));
}

#[test]
fn pipes_of_one_name_are_joined() {
    for attribute in ["depth(3)", "blocking"] {
        let source = format!(
            "void put(write_only pipe int2 to, int x) {{ int2 both = x; while (write_pipe(to, &both)) {{}} }}
            kernel void send(global int *p, write_only pipe int2 __attribute__(({attribute})) link) {{
              for (int i = 0; i < 5; i++) put(link, i * i);
            }}
            kernel void take(read_only pipe int2 link, global int *p) {{
              int2 both;
              for (int i = 0; i < 5;) if (read_pipe(link, &both) == 0) p[i++] = both.x + both.y;
            }}"
        );
        let program = load_files(&[("a.cl", source.as_bytes())], "-cl-std=CL2.0").unwrap().program;
        assert_eq!(program.kernels[1].params[0].name, "link");
        assert_eq!(program.channels.values().map(|channel| &channel.name).collect::<Vec<_>>(), ["link"]);
        assert_eq!(Board::new(program, &[0; 5]).run(&["take", "send"]), [0, 2, 8, 18, 32]);
    }
}

#[test]
fn arbitrary_integers_do_not_promote() {
    let body = "uint4_t a = p[0], b = 9; ap_int<3> c = p[0]; unsigned ap_int<100> wide = p[0];
        p[0] = a + b; p[1] = c; p[2] = (wide << 90) >> 88;";
    assert_eq!(run_body("#include \"ihc_apint.h\"", body, "", &[13, 0, 0]), [6, -3, 52]);
}

#[test]
fn macros_name_the_compiler_and_the_board() {
    let body = "#if defined(INTELFPGA_CL) && defined(ALTERA_CL) && defined(AOCL_BOARD_a10gx) && cl_khr_fp64
        p[0] = __OPENCL_VERSION__;
        #endif
        #if defined(__IMAGE_SUPPORT__) || defined(__NVPTX__)
        p[1] = 1;
        #endif";
    assert_eq!(run_body("", body, "", &[0, 0]), [120, 0]);
}

#[test]
fn further_sources_share_headers_and_channels_but_not_macros() {
    let files: [(_, &[u8]); 3] = [
        (
            "a.cl",
            b"#include \"common.h\"\n#define x 4\nkernel void a() { write_channel_intel(c, (cell){x}); }",
        ),
        ("b.cl", b"#include \"common.h\"\nkernel void b(global int *x) { *x = read_channel_intel(c).n; }"),
        ("common.h", b"typedef struct { int n; } cell; channel cell c;"),
    ];
    assert_eq!(Board::new(load_files(&files, "-l $/b.cl").unwrap().program, &[0]).run(&["a", "b"]), [4]);
}

#[test]
fn a_library_gives_its_c_model() {
    let specification = br#"<RTL_SPEC><FUNCTION name="triple" module="triple">
        <C_MODEL><FILE name="model.cl"/></C_MODEL></FUNCTION></RTL_SPEC>"#;
    let files: [(_, &[u8]); 3] = [
        ("a.cl", b"int triple(int); kernel void k(global int *p) { *p = triple(*p); }"),
        ("lib.xml", specification),
        ("model.cl", b"int triple(int x) { return 3 * x; }"),
    ];
    let program = load_files(&files, "-L $ -l lib.aoclib").unwrap().program;
    assert_eq!(Board::new(program, &[5]).run(&["k"]), [15]);

    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, contents)| std::fs::write(folder.path().join(name), contents).unwrap());
    let packed = weir_frontend::pack_library(&[folder.path().join("lib.xml")]).unwrap();
    let program = load_files(&[files[0], ("packed.aoclib", &packed)], "-lpacked.aoclib").unwrap().program;
    assert_eq!(Board::new(program, &[5]).run(&["k"]), [15]);
}
