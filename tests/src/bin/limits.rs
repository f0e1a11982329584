//! How fast oversized input is refused, and how compile time and memory grow with a design.
//! It runs the `weir` beside it, with 4 GB of address space.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs, mem};

use clap::Parser;
use weir_tests::{put, scratch};

const CAP: libc::rlimit = libc::rlimit { rlim_cur: 4 << 30, rlim_max: 4 << 30 };
const REFUSAL_SECONDS: f64 = 5.0;
const MOST_GROWTH: f64 = 15.0;

#[derive(Parser)]
struct Arguments {
    /// Only the rows whose names hold this.
    #[arg(default_value = "")]
    filter: String,
}

struct Cost {
    status: Option<i32>,
    /// Of processor time, with that of its children.
    seconds: f64,
    megabytes: f64,
    first_line: String,
}

fn repeat(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn kernel(body: &str) -> String {
    format!("kernel void k(global int *restrict p, global const int *restrict q, int n) {{\n{body}\n}}\n")
}

fn oversized() -> Vec<(&'static str, String)> {
    let unrolled = |count| format!("#pragma unroll\nfor (int i = 0; i < {count}; i++)\n");
    let macros = repeat(40, |n| format!("#define M{} M{n} M{n}\n", n + 1));
    let calls = repeat(40, |n| format!("int f{}(int x) {{ return f{n}(f{n}(x)); }}\n", n + 1));
    let channel =
        |declaration| format!("channel int {declaration};\n") + &kernel("write_channel_intel(c[n], n);");
    vec![
        ("source file", " ".repeat(65 << 20)),
        ("macro expansion", format!("#define M0 p[0] = {};\n{macros}", "0".repeat(200)) + &kernel("M40")),
        ("inlined calls", format!("int f0(int x) {{ return x * x; }}\n{calls}") + &kernel("*p = f40(*p);")),
        ("loop nesting", kernel(&("while (p[0]--) ".repeat(100) + ";"))),
        ("unrolled loop", kernel(&(unrolled(50_000_000) + "p[i] = q[i] * n;"))),
        ("unrolled nest", kernel(&(unrolled(200).repeat(4) + "n = n * n + 1;\n*p = n;"))),
        ("unrolled accesses", kernel(&(unrolled(20_000) + "p[q[i]] += n;"))),
        ("unrolled dividers", kernel(&(unrolled(100_000) + "n = (n + i) / (n | 1) + n;\n*p = n;"))),
        ("on-chip memory", kernel("int a[1 << 28];\nfor (int i = 0; i < n; i++) a[q[i]] = i;\n*p = a[*q];")),
        ("constant table", "constant int t[1 << 28] = {1};\n".to_owned() + &kernel("*p = t[n];")),
        ("banks", kernel("int a[1 << 16] __attribute__((numbanks(1 << 16)));\na[n] = 1;\n*p = a[*q];")),
        (
            "compute units",
            "__attribute__((autorun, num_compute_units(1000, 1000))) kernel void k() {}".into(),
        ),
        ("array of channels", channel("c[1 << 24]")),
        (
            "channel depth",
            channel("c[1] __attribute__((depth(1 << 30)))")
                + "kernel void r(global int *p) { *p = read_channel_intel(c[0]); }",
        ),
        ("initiation interval", kernel("#pragma ii 1000000000\nfor (int i = 0; i < n; i++) p[i] = q[i];")),
    ]
}

/// A name, the size of a large real design, and the source for a size.
type Family = (&'static str, usize, fn(usize) -> String);

const FAMILIES: [Family; 5] = [
    ("operations", 2000, |count| {
        let rounds = repeat(count / 4, |at| format!("a = (a ^ {at}) + b; b = (b >> 1) ^ a;\n"));
        kernel(&format!("for (int i = 0; i < n; i++) {{\nushort a = q[i], b = i;\n{rounds}p[i] = a + b;\n}}"))
    }),
    ("global accesses", 8, |count| {
        let loads = repeat(count, |at| format!("sum += q[i * {} + n * {at}];\n", at + 1));
        kernel(&format!("for (int i = 0; i < n; i++) {{\nint sum = 0;\n{loads}p[i] = sum;\n}}"))
    }),
    ("on-chip accesses", 64, |count| {
        let updates = repeat(count / 2, |at| format!("a[i & 63][{at}] += x >> {};\n", at % 31));
        let (fill, total) = (format!("a[i / {0}][i % {0}]", count / 2), 32 * count);
        kernel(&format!(
            "int a[64][{}];\nfor (int i = 0; i < {total}; i++) {fill} = 0;\n\
             for (int i = 0; i < n; i++) {{\nint x = q[i];\n{updates}}}\n\
             for (int i = 0; i < {total}; i++) p[i] = {fill};",
            count / 2
        ))
    }),
    ("loops", 20, |count| {
        let loops = repeat(count, |at| {
            format!("for (int i = 0; i < n; i++) a[(i + {at}) & 63] += a[i & 63] ^ {at};\n")
        });
        kernel(&format!("int a[64];\nfor (int i = 0; i < 64; i++) a[i] = q[i];\n{loops}*p = a[n & 63];"))
    }),
    ("kernels", 6, |count| {
        repeat(count, |at| {
            kernel(&format!("for (int i = 0; i < n; i++) p[i] = q[i] + {at};"))
                .replace(" k(", &format!(" k{at}("))
        })
    }),
];

fn compile(source: &str) -> Cost {
    let folder = scratch();
    let said = put(folder.path(), "said", "");
    let mut weir = Command::new(env::current_exe().expect("this program has a path").with_file_name("weir"));
    weir.arg("compile")
        .arg(put(folder.path(), "k.cl", source))
        .args(["-w", "-o", "out"])
        .current_dir(&folder);
    weir.stdout(Stdio::null()).stderr(fs::File::create(&said).expect("the folder takes a file"));
    // SAFETY: `setrlimit` may be called between fork and exec, and zeros are a valid `rusage`.
    let (status, usage) = unsafe {
        weir.pre_exec(|| {
            libc::setrlimit(libc::RLIMIT_AS, &CAP);
            libc::setrlimit(libc::RLIMIT_CPU, &libc::rlimit { rlim_cur: 15, rlim_max: 15 });
            Ok(())
        });
        let (mut status, mut usage) = (0, mem::zeroed());
        libc::wait4(weir.spawn().expect("weir is built").id() as i32, &mut status, 0, &mut usage);
        (status, usage)
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let said = fs::read_to_string(said).unwrap_or_default();
    let error = said.lines().find_map(|line| line.split_once("error: ")).unwrap_or_default();
    Cost {
        status: libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status)),
        seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        megabytes: usage.ru_maxrss as f64 / 1024.0,
        first_line: error.1.to_owned(),
    }
}

fn main() -> ExitCode {
    let (filter, mut all_good) = (Arguments::parse().filter, true);
    let mut verdict = |good: bool| {
        all_good &= good;
        if good { "" } else { "FAILED " }
    };
    println!("| Too much | Seconds | MB | Message |\n|---|--:|--:|---|");
    for (name, source) in oversized().into_iter().filter(|row| row.0.contains(&filter)) {
        let Cost { status, seconds, megabytes, first_line } = compile(&source);
        let mark = verdict(status == Some(1) && seconds < REFUSAL_SECONDS);
        println!("| {name} | {seconds:.1} | {megabytes:.0} | {mark}{first_line} |");
    }
    println!("\n| Ten times the | Count | Seconds | MB | |\n|---|--:|--:|--:|---|");
    for (name, size, source) in FAMILIES.into_iter().filter(|row| row.0.contains(&filter)) {
        let [small, large] = [size, 10 * size].map(|size| compile(&source(size)));
        let growth = (large.seconds / small.seconds).max(large.megabytes / small.megabytes);
        let mark = verdict([small.status, large.status] == [Some(0); 2] && growth <= MOST_GROWTH);
        println!(
            "| {name} | {size} | {:.2} to {:.2} | {:.0} to {:.0} | {mark}{} |",
            small.seconds, large.seconds, small.megabytes, large.megabytes, large.first_line
        );
    }
    if all_good { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
