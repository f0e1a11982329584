//! Each test gives a kernel in OpenCL C. Every stage must leave what the front end's program does
//! in the interpreter, and the test then looks at the shape of the result.

mod accesses;
mod arithmetic;
mod channels;
mod loops;
mod work_items;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use weir_interp::{Buffers, Launch, Range};
use weir_ir::{Exit, Kernel, Loop, Op, OpKind, Program};

const WORDS: usize = 4096;
const ADDRESS_BITS: u32 = 32;
/// For the argument `n`.
const SIZES: [i32; 8] = [-3, 0, 1, 2, 7, 16, 33, 300];

/// A kernel after each stage.
struct Stages {
    normalised: Kernel,
    streamed: Kernel,
    narrowed: Kernel,
}

fn load(attributes: &str, body: &str, flags: &[&str]) -> Program {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.cl");
    let arguments = "global int *restrict out, global const int *restrict in, int n";
    std::fs::write(&path, format!("{attributes} kernel void test({arguments}) {{\n{body}\n}}\n")).unwrap();
    let flags = flags.iter().map(ToString::to_string).collect();
    weir_frontend::load(&path, &weir_frontend::Options { flags, top: None, board: "a10gx".into() })
        .unwrap()
        .program
}

/// `in` holds numbers of every size, the extremes among them.
fn outputs(program: &Program, range: Range) -> Vec<Buffers> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let edges = [0, 1, -1, i32::MIN, i32::MAX, i32::MIN + 1];
    let mut word = |at| {
        if at % 16 == 15 {
            edges[at / 16 % edges.len()]
        } else {
            rng.random::<i32>() >> rng.random_range(0..32)
        }
    };
    let input: Vec<u8> = (0..WORDS).flat_map(|at| word(at).to_le_bytes()).collect();
    let run = |n: i32| {
        let mut memory = Buffers::default();
        let mut arguments = [vec![0; 4 * WORDS], input.clone()]
            .map(|bytes| memory.add(bytes).to_le_bytes().to_vec())
            .to_vec();
        arguments.push(n.to_le_bytes().into());
        let launches = [Launch { kernel: program.kernels.len() - 1, range, arguments }];
        weir_interp::run(program, &launches, &mut memory)
            .unwrap_or_else(|fault| panic!("{fault}\n{program}"));
        memory
    };
    SIZES.map(run).into()
}

fn check_program(source: &Program, range: Range) -> Stages {
    let wanted = outputs(source, range);
    assert!(
        wanted.iter().any(|memory| memory.0[0].iter().any(|&byte| byte != 0)),
        "the kernel writes nothing"
    );
    let normalised = weir_opt::normalise(source).unwrap().kernels.remove(0);
    let streamed = weir_opt::stream(&normalised);
    let narrowed = weir_opt::narrow(&streamed, ADDRESS_BITS);
    for (stage, kernel) in [("normalise", &normalised), ("stream", &streamed), ("narrow", &narrowed)] {
        let got = outputs(&Program { kernels: vec![kernel.clone()], ..source.clone() }, range);
        let wrong = got.iter().zip(&wanted).position(|(got, wanted)| got != wanted);
        assert_eq!(wrong.map(|at| SIZES[at]), None, "after {stage}:\n{kernel}");
    }
    Stages { normalised, streamed, narrowed }
}

fn check(body: &str) -> Stages {
    check_program(&load("", body, &[]), Range::TASK)
}

fn loops(kernel: &Kernel) -> Vec<&Loop> {
    kernel.loops_inside(None).into_iter().map(|id| &kernel.loops[id]).collect()
}

fn ops(kernel: &Kernel, wanted: impl Fn(&OpKind) -> bool) -> Vec<&Op> {
    kernel
        .ops_within(None)
        .into_iter()
        .map(|value| &kernel.ops[value])
        .filter(|op| wanted(&op.kind))
        .collect()
}

fn is_counted(it: &Loop) -> bool {
    matches!(it.exit, Exit::Count(_))
}

fn is_load(kind: &OpKind) -> bool {
    matches!(kind, OpKind::Load(_))
}

fn is_store(kind: &OpKind) -> bool {
    matches!(kind, OpKind::Store(_))
}

fn is_product(kind: &OpKind) -> bool {
    matches!(kind, OpKind::Multiply(_))
}
