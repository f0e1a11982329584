//! `weir doctor`

use std::path::PathBuf;

use weir_runtime::error;
use weir_sim::Cache;
use weir_synth::{NEXTPNR, QUARTUS, Tool, YOSYS};

use crate::console;
use crate::failure::Result;

static NEEDED: [Tool; 3] = [
    Tool {
        programs: &[weir_frontend::CLANG],
        purpose: "reading OpenCL C",
        how_to_get: "apt install clang-19",
    },
    Tool { programs: &[weir_sim::VERILATOR], purpose: "simulation", how_to_get: "apt install verilator" },
    Tool { programs: &[weir_sim::CXX], purpose: "simulation", how_to_get: "apt install clang-19 g++" },
];

pub fn run() -> Result {
    let file = |path: &str| Some(PathBuf::from(path)).filter(|path| path.exists());
    let cache = Cache::from_environment();
    let writable = std::fs::create_dir_all(cache.root()).and_then(|()| tempfile::tempfile_in(cache.root()));
    let mut all_found = true;
    for tool in &NEEDED {
        all_found &= check_tool(tool, "MISSING");
    }
    for (name, found, purpose, remedy) in [
        (
            "weir-import",
            weir_frontend::importer_path(),
            "reading any source",
            "it is installed with weir; WEIR_IMPORT can name it",
        ),
        ("libclc", file(weir_frontend::LIBCLC), "OpenCL's built-in functions", "apt install libclc-19"),
        (
            "cache",
            writable.ok().map(|_| cache.root().into()),
            "simulation",
            "set WEIR_CACHE to a folder that you can write",
        ),
    ] {
        all_found &= check(name, found, "MISSING", purpose, remedy);
    }
    check("driver", crate::sdk::driver(), "absent", "OpenCL hosts", crate::sdk::HOW_TO_GET_DRIVER);
    check("zlib", file("/usr/include/zlib.h"), "absent", "--trace", "apt install zlib1g-dev");
    for tool in [&YOSYS, &NEXTPNR, &QUARTUS] {
        check_tool(tool, "absent");
    }
    if all_found { Ok(()) } else { Err(error("something that weir needs is missing").into()) }
}

fn check_tool(tool: &Tool, verdict: &str) -> bool {
    check(tool.programs[0], tool.find(), verdict, tool.purpose, tool.how_to_get)
}

fn check(name: &str, found: Option<PathBuf>, verdict: &str, purpose: &str, remedy: &str) -> bool {
    console::out(match &found {
        Some(path) => format!("ok       {name:13} {}\n", path.display()),
        None => format!("{verdict:8} {name:13} for {purpose}: {remedy}\n"),
    });
    found.is_some()
}
