use super::parse;

const SAMPLE: &str = r#"file "a b.cl"
channel c0:32 "link" depth 4 io "eth0" @1:9

kernel "sum" per_work_item {"required_group_size":[8,1,1]} @2:1 {
  param "x" "float*" buffer restrict in "DDR"
  param "n" "int" signed 4
  param "v" "float3" float 4 lanes 3
  memory m0 "tile" local 64 element 4 shape [4,4] {"banks":2} @1:3:5
  memory m1 "rom" constant 2 element 1 shape [2] contents [7,9]
  v0:64 = param 0
  v1:32 "n" = param 1
  v2:1 = const 1
  v3:32 = const 0x3f800000
  loop l1 if v2 for v4:32 "i" below v1 parallel fresh m0 {"ii":2} @4:3 {
    carry v5:32 "sum" from v3 next v8 result v9:32
    v6:32 = load global [0] align 4 volatile v2, v0 @5:12
    v7:32 = add nsw v4, v1
    v8:32 = fadd v5, v6
    v12:0 = store m0 align 4 v2, v7, v8
  }
  v13:1 = fcmp less unordered v9, v3
  v14:4 = table 3 15 v13
  v15:1 = try_write c0 v13, v9
  v16:0 = print "%d; \"é\"\n" v15, v14
}
"#;

#[test]
fn text_survives_a_round_trip() {
    assert_eq!(parse("sample", SAMPLE).unwrap().to_string(), SAMPLE);
}

#[test]
fn faults_name_their_place_and_cause() {
    for (old, new, message) in [
        ("fadd", "fudge", "sample:18:19: error: there is no operation `fudge`"),
        ("\"ii\"", "\"jj\"", "there is no setting `jj`"),
        ("v12:0", "v99999999:0", "a number below"),
        ("v9, v3", "v8, v3", "v13: v8 is used outside l1"),
        ("v4, v1", "v4, v8", "v7: v8 is used before it is defined"),
        ("v4, v1", "v4, v0", "on widths [32, 64]"),
        ("v14:4", "v14:3", "3 bits cannot come of"),
        ("store m0", "store m1", "it writes a constant memory"),
        ("global [0]", "global [1]", "no ascending list of buffers"),
        ("v13:1 =", "v20:0 = store m0 align 1 v2, v1, v1\nv13:1 =", "outside the loop that holds its memory"),
        ("if v2", "if v1", "l1: its guard is not one bit"),
    ] {
        let fault = parse("sample", &SAMPLE.replace(old, new)).unwrap_err().to_string();
        assert!(fault.contains(message), "{fault}");
    }
}

#[test]
fn the_manual_shows_what_is_printed() {
    let example = include_str!("../../../../docs/ir.md").split("```\n").nth(1).unwrap();
    assert_eq!(parse("ir.md", example).unwrap().to_string(), example);
}
