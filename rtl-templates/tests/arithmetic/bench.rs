//! Runs operators in a simulator against `weir_ir::eval`, whose floats are the host's own.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use num_bigint::BigUint;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use weir_boards::Target;
use weir_ir::{Float, OpKind, eval, word};
use weir_rtl::Operator;
use weir_rtl::arithmetic::{Arithmetic, operator_with_constants};

use crate::operands::{random_float, random_integer, special_floats, special_integers};

/// Icarus shows X and starts at once; Verilator is for long runs.
const SAMPLE_VARIABLE: &str = "WEIR_OPERANDS";
const SAMPLE: usize = 300;

pub struct Case {
    /// `None` is a multiply-add.
    pub kind: Option<OpKind>,
    pub operands: Vec<u32>,
    pub width: u32,
    /// The second operand, if the operator is built for one.
    pub constant: Option<u64>,
}

impl Case {
    pub fn new(kind: OpKind, operands: &[u32], width: u32) -> Self {
        Self { kind: Some(kind), operands: operands.to_vec(), width, constant: None }
    }

    pub fn operator(&self, target: &Target) -> Operator {
        let arithmetic =
            self.kind.as_ref().map_or(Arithmetic::MultiplyAdd, |kind| Arithmetic::of(kind).unwrap());
        operator_with_constants(&arithmetic, &self.operands, &[None, self.constant], self.width, target)
    }

    fn takes_floats(&self) -> bool {
        matches!(self.kind, None | Some(OpKind::Float(_)))
            && !matches!(self.kind, Some(OpKind::Float(Float::FromInteger(_))))
    }

    fn expected(&self, operands: &[BigUint]) -> BigUint {
        let constant = self.constant.map(BigUint::from);
        let mut args: Vec<_> = operands.iter().zip(self.operands.iter().copied()).collect();
        constant.iter().for_each(|bits| args[1].0 = bits);
        match &self.kind {
            Some(kind) => eval(kind, &args, self.width),
            None => {
                let product = eval(&OpKind::Float(Float::Multiply), &args[..2], self.width);
                eval(&OpKind::Float(Float::Add), &[(&product, self.width), args[2]], self.width)
            }
        }
    }

    /// Every combination of special values, or one in `stride` of them where there are three operands.
    fn specials(&self, stride: usize) -> Vec<Vec<BigUint>> {
        let values = if self.takes_floats() { special_floats } else { special_integers };
        let combinations = self.operands.iter().fold(vec![Vec::new()], |combinations, &width| {
            let extend = |earlier: &Vec<BigUint>| {
                values(width)
                    .into_iter()
                    .map(|value| [earlier.clone(), vec![value]].concat())
                    .collect::<Vec<_>>()
            };
            combinations.iter().flat_map(extend).collect()
        });
        combinations.into_iter().step_by(if self.operands.len() == 3 { stride } else { 1 }).collect()
    }

    fn random(&self, random: &mut ChaCha8Rng) -> Vec<BigUint> {
        if !self.takes_floats() {
            return self.operands.iter().map(|&width| random_integer(random, width)).collect();
        }
        let width = self.operands[0];
        let a = random_float(random, width, 0);
        let b = random_float(random, width, a);
        let product = word::eval(&OpKind::Float(Float::Multiply), &[(a, width), (b, width)], width);
        let c = random_float(random, width, product);
        [a, b, c][..self.operands.len()].iter().map(|&bits| bits.into()).collect()
    }
}

/// Checks each case on the special values and on random operands, and lints its Verilog.
pub fn check(target: &Target, cases: &[Case]) {
    let long_run = std::env::var(SAMPLE_VARIABLE).ok().map(|count| count.parse().expect(SAMPLE_VARIABLE));
    let (sample, stride) = long_run.map_or((SAMPLE, 23), |count| (count, 1));
    let specials: Vec<_> = cases.iter().map(|case| case.specials(stride)).collect();
    let counts: Vec<usize> = specials.iter().map(|specials| specials.len() + sample).collect();
    let operators: Vec<Operator> = cases.iter().map(|case| case.operator(target)).collect();
    let widest = cases.iter().flat_map(|case| case.operands.iter().chain([&case.width])).max().unwrap();
    let lane_bytes = widest.div_ceil(8) as usize;

    let folder = tempfile::tempdir().unwrap();
    let mut files = BTreeSet::new();
    for file in operators.iter().flat_map(|operator| &operator.cell.files) {
        let path = folder.path().join(format!("{}.v", file.module));
        fs::write(&path, &file.text).unwrap();
        files.insert(path);
    }
    succeed(Command::new("verilator").args(["--lint-only", "-Wall", "-Wno-MULTITOP"]).args(&files));
    let top = folder.path().join("top.v");
    fs::write(&top, top_module(cases, &operators, &counts, 8 * lane_bytes)).unwrap();
    files.extend([top, concat!(env!("CARGO_MANIFEST_DIR"), "/tests/arithmetic/test_checker.v").into()]);

    let mut simulator = build(folder.path(), &files, long_run.is_some());
    let log = folder.path().join("log");
    let mut child = simulator.stdin(Stdio::piped()).stdout(fs::File::create(&log).unwrap()).spawn().unwrap();
    let mut stream = BufWriter::new(child.stdin.take().unwrap());
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for (case, specials) in cases.iter().zip(specials) {
        for mut record in specials.into_iter().chain((0..sample).map(|_| case.random(&mut random))) {
            let expected = case.expected(&record);
            record.resize(3, BigUint::ZERO);
            for lane in record.iter().chain([&expected]) {
                let bytes = lane.to_bytes_be();
                stream.write_all(&[0; 64][..lane_bytes - bytes.len()]).unwrap();
                stream.write_all(&bytes).unwrap();
            }
        }
    }
    drop(stream);
    assert!(child.wait().unwrap().success());

    let log = fs::read_to_string(log).unwrap();
    println!("{log}");
    for (operator, count) in operators.iter().zip(counts) {
        let module = &operator.cell.module;
        assert!(log.contains(&format!("{module}: {count} right")), "{module} is wrong");
    }
}

fn top_module(cases: &[Case], operators: &[Operator], counts: &[usize], lane: usize) -> String {
    let mut text = r#"module top;
        integer stream;
        reg done_0 = 0;
        initial begin stream = $fopen("/dev/stdin", "rb"); #1 done_0 = 1; end
        "#
    .to_owned();
    for (id, (case, Operator { cell, timing })) in cases.iter().zip(operators).enumerate() {
        let (module, width, latency, count, next) =
            (&cell.module, case.width, timing.latency, counts[id], id + 1);
        let parameters: String =
            cell.parameters.iter().map(|(name, value)| format!("#(.{name}({value}))")).collect();
        let clock = if latency > 0 { format!(".clk(clk_{id}), ") } else { String::new() };
        let connect = |(port, width): (char, &u32)| format!(".{port}({port}_{id}[{}:0]), ", width - 1);
        let operands: String = "abc".chars().zip(&case.operands).map(connect).collect();
        text += &format!(
            "wire clk_{id}, done_{next};
             wire [{lane}-1:0] a_{id}, b_{id}, c_{id};
             wire [{width}-1:0] y_{id};
             test_checker #(\"{module}\", {lane}, {width}, {latency}, {count})
               checker_{id} (stream, done_{id}, done_{next}, clk_{id}, a_{id}, b_{id}, c_{id}, y_{id});
             {module} {parameters} operator_{id} ({clock}{operands}.y(y_{id}));\n"
        );
    }
    text + &format!("initial begin wait (done_{}); $finish; end\nendmodule\n", cases.len())
}

/// The command that runs the bench.
fn build(folder: &Path, files: &BTreeSet<PathBuf>, with_verilator: bool) -> Command {
    let program = folder.join("bench");
    if with_verilator {
        let options = ["--binary", "-Wno-lint", "-Wno-WAITCONST", "--top-module", "top", "--Mdir"];
        succeed(Command::new("verilator").args(options).arg(folder).arg("-o").arg(&program).args(files));
        return Command::new(program);
    }
    succeed(Command::new("iverilog").args(["-g2005", "-s", "top", "-o"]).arg(&program).args(files));
    let mut command = Command::new("vvp");
    command.arg("-n").arg(program);
    command
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
