//! Hands a compiled design to outside tools, and reads back its real area and clock.

mod characterise;
mod nextpnr;
mod quartus;
mod source_map;
mod summary;
mod tool;
mod yosys;

use std::fs;
use std::path::{Path, PathBuf};

pub use characterise::characterise;
use serde::Serialize;
use source_map::SourceMap;
pub use tool::{NEXTPNR, QUARTUS, Tool, YOSYS};
use weir_boards::{Area, Device, Family};
use weir_report::Report;
use weir_rtl::RtlFile;

const FORMAT: u32 = 1;
const TOP: &str = "kernel_system";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}; `weir compile FILE -o DIR` writes the folder to synthesise", file.display())]
    NoDesign { file: PathBuf, cause: String },
    #[error("{} is not on the PATH; {}", .0.programs[0], .0.how_to_get)]
    Missing(&'static Tool),
    #[error("{program} failed: {cause} (see {})", log.display())]
    Failed { program: &'static str, cause: String, log: PathBuf },
    #[error("{}: {cause}", file.display())]
    File { file: PathBuf, cause: String },
}

impl Error {
    fn at<E: ToString>(file: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self::File { file: file.to_owned(), cause: cause.to_string() }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Without it only the area is measured.
    pub route: bool,
    pub seed: u32,
}

/// `synth.json`
#[derive(Clone, Debug, Serialize)]
pub struct Synthesis {
    pub format: u32,
    /// Whose figures these are.
    pub measured_by: &'static str,
    #[serde(flatten)]
    pub area: Area,
    /// From `report.json`.
    pub estimate: Area,
    pub clock_mhz: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fmax_mhz: Option<f64>,
    pub critical_path: Vec<PathStep>,
}

/// A named signal on the critical path.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PathStep {
    /// When it has settled, after the clock edge.
    pub arrival_ns: f64,
    pub signal: String,
    /// `file:line` in the kernel's source.
    pub source: Option<String>,
}

impl Synthesis {
    pub fn misses_clock(&self) -> bool {
        self.fmax_mhz.is_some_and(|fmax| fmax < f64::from(self.clock_mhz))
    }
}

/// Synthesises the design that `weir compile` wrote to `folder`. Writes `synth.json` there, and
/// leaves the tools' logs and netlists in `synth/`.
pub fn synthesise(folder: &Path, options: Options) -> Result<Synthesis, Error> {
    let (report, device) = read_report(&folder.join("report.json"))?;
    let rtl = read_rtl(&folder.join("rtl"))?;
    let result = folder.join("synth.json");
    if result.exists() {
        fs::remove_file(&result).map_err(Error::at(&result))?;
    }
    let work = folder.join("synth");
    fs::create_dir_all(&work).map_err(Error::at(&work))?;
    let files: Vec<String> = rtl.iter().map(|file| format!("../rtl/{}.v", file.module)).collect();

    let mut synthesis = Synthesis {
        format: FORMAT,
        measured_by: "Yosys",
        area: Area::default(),
        estimate: report.area,
        clock_mhz: report.clock_mhz,
        fmax_mhz: None,
        critical_path: Vec::new(),
    };
    match device.family {
        Family::Ecp5 => {
            NEXTPNR.require()?;
            yosys::map_to_ecp5(&work, &files, TOP, "")?;
            let routed = nextpnr::run(&work, report.clock_mhz, options)?;
            synthesis.measured_by = "Yosys and nextpnr";
            synthesis.area = routed.area();
            if let Some((fmax_mhz, path)) = routed.slowest_clock().filter(|_| options.route) {
                synthesis.fmax_mhz = Some(fmax_mhz);
                synthesis.critical_path = path.steps(&SourceMap::new(&rtl, &report.files));
            }
        }
        Family::Arria10 if options.route && QUARTUS.find().is_some() => {
            let (area, fmax_mhz) = quartus::run(&folder.join("rtl"), &work, report.clock_mhz, options.seed)?;
            synthesis = Synthesis { measured_by: "Quartus", area, fmax_mhz: Some(fmax_mhz), ..synthesis };
        }
        Family::Arria10 => synthesis.area = yosys::map_to_alms(&work, &files, TOP)?,
    }
    let text = serde_json::to_string_pretty(&synthesis).map_err(Error::at(&result))?;
    fs::write(&result, text + "\n").map_err(Error::at(&result))?;
    Ok(synthesis)
}

/// The ECP5 cells that Yosys makes of a design, as Verilog. It works in `folder`.
pub fn netlist(rtl: &[RtlFile], folder: &Path) -> Result<String, Error> {
    yosys::ecp5_verilog(folder, &write_rtl(rtl, folder)?, TOP)
}

/// Gives the names of the files.
fn write_rtl(rtl: &[RtlFile], folder: &Path) -> Result<Vec<String>, Error> {
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    let write = |file: &RtlFile| {
        let name = format!("{}.v", file.module);
        fs::write(folder.join(&name), &file.text).map_err(Error::at(folder)).map(|()| name)
    };
    rtl.iter().map(write).collect()
}

fn no_design<E: ToString>(file: &Path) -> impl FnOnce(E) -> Error {
    move |cause| Error::NoDesign { file: file.to_owned(), cause: cause.to_string() }
}

fn read_report(file: &Path) -> Result<(Report, Device), Error> {
    let report: Report =
        serde_json::from_slice(&fs::read(file).map_err(no_design(file))?).map_err(no_design(file))?;
    let device = Device::all().find(|device| device.name == report.device);
    let device = device.ok_or_else(|| no_design(file)(format!("unknown device `{}`", report.device)))?;
    Ok((report, device))
}

fn read_rtl(folder: &Path) -> Result<Vec<RtlFile>, Error> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(no_design(folder))? {
        let path = entry.map_err(Error::at(folder))?.path();
        if let Some(module) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".v")) {
            let text = String::from_utf8_lossy(&fs::read(&path).map_err(Error::at(&path))?).into_owned();
            files.push(RtlFile { module: module.to_owned(), text });
        }
    }
    files.sort_by(|a, b| a.module.cmp(&b.module));
    if files.iter().any(|file| file.module == TOP) {
        Ok(files)
    } else {
        Err(no_design(folder)(format!("no {TOP}.v")))
    }
}

fn read_json<T: serde::de::DeserializeOwned>(file: &Path) -> Result<T, Error> {
    serde_json::from_slice(&fs::read(file).map_err(Error::at(file))?).map_err(Error::at(file))
}
