//! What the rest of weir knows of a module that is written here.

use weir_boards::{Area, Timing};

/// A file that holds one module, `NAME.v`.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct RtlFile {
    pub module: String,
    pub text: String,
}

/// A module with its parameters set, ready to instantiate.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cell {
    pub module: String,
    pub parameters: Vec<(&'static str, u64)>,
    /// The module's file, and those of all that it instantiates.
    pub files: Vec<RtlFile>,
    pub area: Area,
}

impl Cell {
    /// The module of the first of `files`.
    pub(crate) fn fixed(files: Vec<RtlFile>, parameters: &[(&'static str, u32)], area: Area) -> Self {
        let parameters = parameters.iter().map(|&(name, value)| (name, value.into())).collect();
        Self { module: files[0].module.clone(), parameters, files, area }
    }
}

/// A cell that takes operands in every cycle and never stalls.
#[derive(Clone, Debug, PartialEq)]
pub struct Operator {
    pub cell: Cell,
    pub timing: Timing,
}

/// The file `rtl/FOLDER/MODULE.v`, built into weir.
macro_rules! fixed_rtl {
    ($folder:literal, $module:literal) => {
        $crate::RtlFile {
            module: $module.to_owned(),
            text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/rtl/", $folder, "/", $module, ".v"))
                .to_owned(),
        }
    };
}
pub(crate) use fixed_rtl;
