//! Job files, good and bad.

use std::path::Path;

use weir_ir::{Diagnostic, Kernel, Param, ParamKind, Program, Scalar};
use weir_job::{Argument, Array, Job, differences};

const FLOAT: Scalar = Scalar::Float { bytes: 4 };
const GOOD: &str = r#"source = "k.cl"
[buffers]
a = { type = "short", count = 3, step = -2 }
[[launch]]
kernel = "k"
global = [12, 1000]
args = ["a", 255, [1, 2.5, 3], { local = 64 }]
"#;

fn program() -> Program {
    let kinds = [
        ParamKind::Buffer { restrict: false, constant: false, location: None },
        ParamKind::Number { scalar: Scalar::Unsigned { bytes: 1 }, lanes: 1 },
        ParamKind::Number { scalar: FLOAT, lanes: 3 },
        ParamKind::Local { bytes: 64 },
    ];
    let params = kinds.map(|kind| Param { name: "p".into(), type_name: "t".into(), kind }).into();
    Program { kernels: vec![Kernel { name: "k".into(), params, ..Kernel::default() }], ..Program::default() }
}

fn read(text: &str) -> Result<(Vec<u8>, weir_job::Step), Diagnostic> {
    let job = Job::parse(Path::new("j.toml"), text.to_owned())?;
    Ok((job.buffers()?["a"].array.bytes.clone(), job.steps(&program())?.remove(0)))
}

fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

#[test]
fn values_take_the_kernels_types_however_the_file_was_saved() {
    let (buffer, step) = read(GOOD).unwrap();
    assert_eq!((&buffer[..], step.range.local), (&[0, 0, 0xfe, 0xff, 0xfc, 0xff][..], [12, 20, 1]));
    assert_eq!(step.arguments[1..3], [vec![255], floats(&[1.0, 2.5, 3.0, 0.0])].map(Argument::Bytes));
    assert_eq!(read(&format!("\u{feff}{}", GOOD.replace('\n', "\r\n"))).unwrap(), (buffer, step));
}

#[test]
fn each_mistake_is_named_at_its_place() {
    for (good, bad, wanted) in [
        ("count", "cuont", "3:23: error: unknown field `cuont`"),
        ("step = -2", "step = 20000", "3:5: error: buffer `a`: 40000 is not between -32768 and 32767"),
        ("step = -2", "random = [3, 3]", "3:5: error: buffer `a`: no value is at least 3 and below 3"),
        ("count = 3", "count = 9000000000", "3:5: error: buffer `a`: it passes the limit of 1 GiB"),
        ("\na =", "\n\"../a\" =", "3:10: error: buffer `../a`: this cannot be the name"),
        ("\"k\"", "\"x\"", "5:10: error: there is no kernel `x`; the source has `k`"),
        ("1000]", "1000]\nlocal = [5, 1]", "7:9: error: groups of [5, 1, 1] do not divide"),
        ("1000]", "0]", "6:10: error: each size has to be between 1 and"),
        ("255, ", "", "7:8: error: `k` takes 4 arguments, and this gives 3"),
        ("255", "256", "7:14: error: argument `t p` of `k`: 256 is not between 0 and 255"),
        ("255", "0.5", "7:14: error: argument `t p` of `k`: 0.5 is not an integer"),
        ("[\"a\"", "[\"b\"", "7:9: error: argument `t p` of `k`: there is no buffer `b`"),
        (", 3]", "]", "7:19: error: argument `t p` of `k`: expected a list of 3 numbers"),
        ("64", "65", "7:32: error: argument `t p` of `k`: it has room for 64 bytes, not 65"),
        ("source", "format = 2\nsource", "1:10: error: this weir reads job files of format 1"),
    ] {
        let message = read(&GOOD.replacen(good, bad, 1)).unwrap_err().to_string();
        assert!(message.starts_with(&format!("j.toml:{wanted}")), "{message}");
    }
}

#[test]
fn npy_files_come_back_whole_or_say_what_is_wrong() {
    let array = Array::new(FLOAT, floats(&[1.0, 2.0, 3.0, 4.0]));
    let file = array.to_npy();
    assert_eq!(Array::from_npy(&file), Ok(array));
    assert!(Array::from_npy(&file[..file.len() - 1]).unwrap_err().contains("promises 16 bytes"));
    let swapped: Vec<u8> = file.iter().map(|&byte| if byte == b'<' { b'>' } else { byte }).collect();
    assert!(Array::from_npy(&swapped).unwrap_err().contains("big-endian"));
    let nested = [&file[..10], &[b'{'; 40], &file[50..]].concat();
    assert!(Array::from_npy(&nested).unwrap_err().contains("nests more than"));
}

#[test]
fn a_tolerance_forgives_rounding_and_nothing_else() {
    let wanted = Array::new(FLOAT, floats(&[1000.0, f32::NAN, f32::INFINITY, 2.0]));
    let got = floats(&[1000.5, -f32::NAN, 1e30, f32::NAN]);
    assert_eq!(
        differences("x", &got, &wanted, 1e-3),
        ["x[2] is 1e30, not inf", "x[3] is NaN, not 2.0", "2 of 4 elements differ"]
    );
    assert_eq!(differences("x", &got, &wanted, 0.0)[0], "x[0] is 1000.5, not 1000.0");
}
