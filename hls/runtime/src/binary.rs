//! A compiled program, and its form as an `.aocx` file.
//!
//! The file is four lines: what it is, its format and weir's version, a checksum, and JSON.

use serde::{Deserialize, Serialize};
use weir_boards::{Board, CLOCK_RANGE_MHZ, Target};
use weir_ir::Program;
use weir_report::Report;
use weir_rtl::RtlFile;
use weir_rtl::manifest::Manifest;

use crate::Files;

const TITLE: &str = "weir container: kernels to simulate or emulate. This is no FPGA bitstream.";
const FORMAT: &str = "format 1, ";
const WRITER: &str = concat!("weir ", env!("CARGO_PKG_VERSION"));

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binary {
    pub board: Board,
    pub clock_mhz: u32,
    /// What the emulator runs.
    pub program: Program,
    /// A program for the emulator has none.
    pub hardware: Option<Hardware>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hardware {
    pub rtl: Vec<RtlFile>,
    pub manifest: Manifest,
    pub report: Report,
}

impl Binary {
    pub fn target(&self) -> Target {
        Target { clock_mhz: self.clock_mhz, ..Target::new(self.board.clone()) }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let json = serde_json::to_string(self).expect("a program has only strings as keys");
        format!("{TITLE}\n{FORMAT}{WRITER}\n{}\n{json}\n", blake3::hash(json.as_bytes())).into_bytes()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let mut lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
        let [title, version, checksum, json] = std::array::from_fn(|_| lines.next().unwrap_or_default());
        if title != TITLE.as_bytes() {
            return Err(
                "weir did not write this file, and cannot run a bitstream; build it with weir's aoc".into()
            );
        }
        if !version.starts_with(FORMAT.as_bytes()) {
            let version = String::from_utf8_lossy(&version[..version.len().min(40)]);
            return Err(format!("the file is of {version}, and this is {FORMAT}{WRITER}; build it again"));
        }
        if checksum != blake3::hash(json).to_hex().as_bytes() {
            return Err("the file is damaged or cut short; build it again".into());
        }
        let stale =
            |cause: String| format!("the file holds no program that weir can run ({cause}); build it again");
        let binary: Self = serde_json::from_slice(json).map_err(|error| stale(error.to_string()))?;
        weir_ir::verify(&binary.program).map_err(|error| stale(error.message))?;
        let usable = CLOCK_RANGE_MHZ.contains(&binary.clock_mhz) && !binary.board.memory.banks.is_empty();
        if usable { Ok(binary) } else { Err(stale("its board has no clock or memory".into())) }
    }
}

impl Hardware {
    pub fn add_reports(&self, files: &mut Files, folder: &str) {
        files.add(format!("{folder}report.json"), self.report.to_json());
    }

    pub fn add_rtl(&self, files: &mut Files, target: &Target) {
        self.rtl.iter().for_each(|file| files.add(format!("rtl/{}.v", file.module), &*file.text));
        for (name, text) in weir_rtl::project::files(&self.rtl, &self.manifest, target) {
            files.add(format!("rtl/{name}"), text);
        }
    }
}
