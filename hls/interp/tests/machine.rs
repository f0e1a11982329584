use weir_interp::{Buffers, Checks, Launch, Machine, Progress, Range, run};
use weir_ir::{BigUint, ChannelId, EntityRef, OpKind, Program, eval, parse};

/// A kernel with a buffer at `v0`, a count in `v1`, and true, 0, 1 and 4 in `v2` to `v5`.
fn kernel(head: &str, body: &str) -> String {
    let params =
        "param \"out\" \"int*\" buffer\nparam \"n\" \"long\" signed 8\nv0:64 = param 0\nv1:64 = param 1";
    let constants = "v2:1 = const 1\nv3:64 = const 0\nv4:64 = const 1\nv5:64 = const 4";
    format!("kernel {head} {{\n{params}\n{constants}\n{body}\n}}\n")
}

fn program(text: &str) -> Program {
    parse("test", &format!("file \"k.cl\"\n{text}")).unwrap()
}

/// Launches every kernel that is not autorun on one buffer of 64 bytes.
fn outcome(text: &str, n: u64, range: Range) -> Result<Vec<u8>, String> {
    let (program, mut memory) = (program(text), Buffers::default());
    let out = memory.add([0; 64]);
    let launched = program.kernels.iter().enumerate().filter(|(_, kernel)| !kernel.attributes.autorun);
    let launches: Vec<_> =
        launched.map(|(index, _)| Launch { range, ..Launch::task(index, &[out, n]) }).collect();
    run(&program, &launches, &mut memory).map_err(|fault| fault.to_string())?;
    Ok(memory.0.remove(0))
}

fn assert_fails(outcome: Result<Vec<u8>, String>, expected: &[&str]) {
    let message = outcome.unwrap_err();
    assert!(expected.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn carried_values_move_at_once() {
    let fibonacci = "loop l0 if v2 for v6:64 below v1 {
        carry v7:64 from v4 next v11 result v8:64
        carry v9:64 from v3 next v7 result v10:64
        v11:64 = add v7, v9
        }
        v12:0 = store global [0] align 8 v2, v0, v10";
    let first_byte = |n| outcome(&kernel("\"k\"", fibonacci), n, Range::TASK).unwrap()[0];
    assert_eq!([0, 1, 2, 10].map(first_byte), [0, 1, 1, 55]);
}

#[test]
fn wide_values_agree_with_the_evaluator() {
    let bits = BigUint::from(3u8).pow(125);
    for (low, width) in [(0, 64), (3, 64), (60, 8), (64, 130), (71, 129), (199, 1)] {
        let body = format!(
            "v6:200 = const {bits}\nv7:{width} = extract {low} v6\nv8:{width} = not v7
            v9:{} = concat v8, v6, v2\nv10:512 = sext v9\nv11:0 = store global [0] align 8 v2, v0, v10",
            width + 201
        );
        let part =
            eval(&OpKind::Extract { low }, &[(&bits, 200)], width) ^ ((BigUint::from(1u8) << width) - 1u8);
        let ones = (BigUint::from(1u8) << (312 - width)) - 1u8;
        let expected = part | &bits << width | ones << (width + 200);
        assert_eq!(outcome(&kernel("\"k\"", &body), 0, Range::TASK).unwrap(), expected.to_bytes_le());
    }
}

#[test]
fn only_enabled_lanes_are_stored_or_checked() {
    let body = "v6:4 = const 5\nv7:64 = const 0x0807060504030201\nv8:64 = add v0, v1
        v9:0 = store global [0] align 2 v6, v8, v7 @3:1";
    assert_eq!(outcome(&kernel("\"k\"", body), 58, Range::TASK).unwrap()[58..], [1, 2, 0, 0, 5, 6]);
    let outside = "k.cl:3:1: error: kernel `k` writes outside every buffer, at byte 64 of buffer 0";
    assert_fails(outcome(&kernel("\"k\"", body), 60, Range::TASK), &[outside]);
}

const REVERSE: &str = r#"memory m0 "tile" local 4 element 1 shape [4]
    v6:32 = local_id 0
    v7:64 = global_id 0
    v8:8 = extract 0 v7
    v9:0 = store m0 align 1 v2, v6, v8 @4:1
    v10:1 = ult v7, v1
    v11:0 = barrier v10 @5:1
    v12:2 = extract 0 v6
    v13:2 = not v12
    v14:8 = load m0 align 1 v2, v13
    v15:64 = add v0, v7
    v16:0 = store global [0] align 1 v2, v15, v14"#;

#[test]
fn work_items_meet_at_barriers() {
    let text = kernel("\"k\" per_work_item", REVERSE);
    let range = Range { global: [8, 1, 1], local: [4, 1, 1], offset: [1, 0, 0], ..Range::TASK };
    assert_eq!(outcome(&text, 9, range).unwrap()[..10], [0, 4, 3, 2, 1, 8, 7, 6, 5, 0]);
    assert_fails(outcome(&text, 7, range), &["k.cl:5:1", "work-item (5) waits here, and work-item (7) ends"]);
    let too_large = Range { local: [8, 1, 1], ..range };
    assert_fails(
        outcome(&text, 9, too_large),
        &["k.cl:4:1", "writes `tile` out of bounds, at element 4 of 4"],
    );
}

#[test]
fn false_promises_are_found() {
    let with = |promise: &str| {
        let body = format!(
            "loop l0 if v2 for v6:64 below v1 {promise} @2:1 {{
            v7:64 = add v0, v6\nv8:8 = load global [0] align 1 v2, v7 @3:1\nv9:8 = not v8
            v10:64 = add v7, v5\nv11:0 = store global [0] align 1 v2, v10, v9 @4:1\n}}"
        );
        outcome(&kernel("\"k\"", &body), 20, Range::TASK)
    };
    assert_eq!(with(r#"{"ivdep":[{"safelen":4}]}"#), with(""));
    let expected =
        ["k.cl:2:1", "false `ivdep`", "distance 4", "4:1: iteration 0 writes `out`", "iteration 4 reads"];
    assert_fails(with(r#"{"ivdep":[{"safelen":5}]}"#), &expected);
    assert_fails(with("parallel"), &["internal error", "wrongly marked parallel"]);
}

#[test]
fn a_second_store_breaks_written_once() {
    let with = |next: &str| {
        let body = format!(
            r#"loop l0 if v2 for v6:64 below v1 {{"written_once":[{{"Global":[0]}}]}} {{
            v7:64 = add v0, v6
            v8:8 = const 1
            v9:0 = store global [0] align 1 v2, v7, v8
            v10:64 = add v7, {next}
            v11:8 = const 2
            v12:0 = store global [0] align 1 v2, v10, v11
            }}"#
        );
        outcome(&kernel("\"k\"", &body), 4, Range::TASK)
    };
    assert_eq!(with("v5").unwrap()[..9], [1, 1, 1, 1, 2, 2, 2, 2, 0]);
    for within_or_across_iterations in ["v3", "v4"] {
        assert_fails(with(within_or_across_iterations), &["internal error", "`written_once`"]);
    }
}

#[test]
fn a_false_ivdep_on_chip_warns_once() {
    let warnings = |inner: &str| {
        let body = format!(
            r#"memory m0 "a" private 4 element 1 shape [4]
            loop l0 if v2 for v6:64 below v1 {{"ivdep":[{{}}]}} @2:1 {{
            loop l1 if v2 for v7:64 below v5 {inner} {{
            v8:8 = load m0 align 1 v2, v7
            v9:8 = not v8
            v10:0 = store m0 align 1 v2, v7, v9
            }}
            }}"#
        );
        let mut machine = Machine::new(&program(&kernel("\"k\"", &body)), Checks::Source).unwrap();
        machine.start(0, Launch::task(0, &[0, 9])).unwrap();
        assert_eq!(machine.advance(&mut Buffers::default(), 1 << 20), Ok(Progress::Finished(0)));
        machine.take_warnings().iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    assert!(matches!(&warnings("")[..], [only] if only.starts_with("k.cl:2:1: warning")));
    assert!(warnings(r#"{"unroll":"Full"}"#).is_empty());
}

#[test]
fn a_deadlock_names_the_depth_that_clears_it() {
    let with_depth = |depth| {
        let send =
            "loop l0 if v2 for v6:64 below v1 {\nv7:0 = write c0 v2, v6 @3:1\n}\nv8:0 = write c1 v2, v1";
        let receive = "v6:64 = read c1 v2 @8:1\nloop l0 if v2 for v7:64 below v6 {\nv8:64 = read c0 v2
            v9:0 = store global [0] align 8 v2, v0, v8\n}";
        let channels = format!("channel c0:64 \"data\" depth {depth}\nchannel c1:64 \"count\" depth 1\n");
        outcome(&(channels + &kernel("\"a\"", send) + &kernel("\"b\"", receive)), 10, Range::TASK)
    };
    assert_eq!(with_depth(10).unwrap()[0], 9);
    let cycle = "k.cl:3:1: error: deadlock: kernel `a` waits for `b`, which waits for `a`";
    assert_fails(
        with_depth(3),
        &[cycle, "k.cl:8:1: `b` waits to read channel `count`", "depth of 10 for `data`"],
    );
}

#[test]
fn autorun_kernels_serve_io_channels() {
    let text = r#"channel c0:8 "in" depth 1 io "rx"
        channel c1:8 "out" depth 1 io "tx"
        kernel "invert" {"autorun":true} {
        v0:1 = const 1
        v1:8 = read c0 v0
        v2:8 = not v1
        v3:0 = write c1 v0, v2
        v4:0 = print "%u;" v0, v1
        }"#;
    let mut machine = Machine::new(&program(text), Checks::Source).unwrap();
    (1..4).for_each(|value| machine.feed(ChannelId::new(0), &[value]));
    assert_eq!(machine.advance(&mut Buffers::default(), 1000), Ok(Progress::Idle));
    assert_eq!(
        std::iter::from_fn(|| machine.capture(ChannelId::new(1))).collect::<Vec<_>>(),
        [[254], [253], [252]]
    );
    assert_eq!(machine.take_printed(), b"1;2;3;");
}

#[test]
fn a_kernel_that_polls_leaves_a_hang_visible() {
    let poll = "kernel \"poll\" {\"autorun\":true} {\nv0:1 = const 1\nv1:9 = try_read c0 v0\n}\n";
    let text = format!("channel c0:8 \"a\" depth 1\nchannel c1:8 \"b\" depth 1\n{poll}");
    let text = text + &kernel("\"k\"", "v6:8 = read c1 v2");
    assert_fails(outcome(&text, 0, Range::TASK), &["`k` waits for a channel with no other end"]);
}

#[test]
fn a_trap_ends_the_run() {
    let text = kernel("\"k\"", "v6:1 = eq v1, v4\nv7:0 = trap v6 @7:2");
    assert!(outcome(&text, 0, Range::TASK).is_ok());
    assert_fails(outcome(&text, 1, Range::TASK), &["k.cl:7:2: error: kernel `k` reached a trap"]);
}
