//! Boards, and how a name or a path leads to one.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Area, GlobalMemory, xml};

const BUILT_IN: [(&str, &str); 4] = [
    ("a10gx", include_str!("../boards/a10gx.xml")),
    ("pac_a10", include_str!("../boards/pac_a10.xml")),
    ("p385a_sch_ax115", include_str!("../boards/p385a_sch_ax115.xml")),
    ("ecp5_sram", include_str!("../boards/ecp5_sram.xml")),
];

/// The board that is used where none is named.
pub const DEFAULT_BOARD: &str = BUILT_IN[0].0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Board {
    pub name: String,
    /// The device's part number, in lower case.
    pub part: String,
    pub clock_mhz: u32,
    /// What the board's own logic takes of the device.
    pub shell: Area,
    /// The default `global_mem`, which holds the buffers.
    pub memory: GlobalMemory,
    pub other_memories: Vec<GlobalMemory>,
    pub io_channels: Vec<IoChannel>,
}

/// An Avalon-ST port that a channel's `io` attribute can name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IoChannel {
    pub id: String,
    pub port: String,
    /// In bits.
    pub width: u32,
    /// Kernels read it; otherwise they write it.
    pub input: bool,
}

/// Why a board was refused. A line of 0 means the whole file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}:{column}: {cause}")]
pub struct BoardError {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub cause: String,
}

impl BoardError {
    pub(crate) fn whole_file(file: &Path, cause: String) -> Self {
        Self { file: file.display().to_string(), line: 0, column: 0, cause }
    }
}

impl Board {
    /// A board of the package in `AOCL_BOARD_PACKAGE_ROOT`, a built-in one, a `board_spec.xml` or
    /// the folder that holds one.
    pub fn find(name_or_path: &str) -> Result<Self, BoardError> {
        let is_named = |name: &str| name.eq_ignore_ascii_case(name_or_path);
        let packaged = Package::from_environment()?.map(|package| package.boards).unwrap_or_default();
        if let Some((_, file)) = packaged.iter().find(|(name, _)| is_named(name)) {
            return Self::read(file);
        }
        if let Some((name, text)) = BUILT_IN.iter().find(|(name, _)| is_named(name)) {
            return Self::parse(Path::new(name), text);
        }
        let path = Path::new(name_or_path);
        if !path.exists() {
            let names: Vec<&str> = BUILT_IN
                .iter()
                .map(|(name, _)| *name)
                .chain(packaged.iter().map(|(name, _)| &**name))
                .collect();
            let cause = format!("there is no such board or file; the boards are {}", names.join(", "));
            return Err(BoardError::whole_file(path, cause));
        }
        Self::read(&if path.is_dir() { path.join("board_spec.xml") } else { path.to_owned() })
    }

    pub fn built_in() -> Result<Vec<Self>, BoardError> {
        BUILT_IN.iter().map(|(name, text)| Self::parse(Path::new(name), text)).collect()
    }

    pub fn read(file: &Path) -> Result<Self, BoardError> {
        Self::parse(file, &read_text(file)?)
    }

    pub fn parse(file: &Path, text: &str) -> Result<Self, BoardError> {
        xml::board(file, text)
    }
}

/// A vendor's board package: a `board_env.xml` and a folder for each board.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Package {
    pub default_board: Option<String>,
    /// Each board's name and `board_spec.xml`, sorted.
    pub boards: Vec<(String, PathBuf)>,
}

impl Package {
    pub fn from_environment() -> Result<Option<Self>, BoardError> {
        let root = std::env::var_os("AOCL_BOARD_PACKAGE_ROOT").filter(|root| !root.is_empty());
        root.map(|root| Self::read(Path::new(&root))).transpose()
    }

    /// That of the environment's package, or else [`DEFAULT_BOARD`].
    pub fn default_board_name() -> Result<String, BoardError> {
        let packaged = Self::from_environment()?.and_then(|package| package.default_board);
        Ok(packaged.unwrap_or_else(|| DEFAULT_BOARD.to_owned()))
    }

    pub fn read(root: &Path) -> Result<Self, BoardError> {
        let file = root.join("board_env.xml");
        let (folder, default_board) = xml::package(&file, &read_text(&file)?)?;
        let folder = root.join(folder);
        let entries = std::fs::read_dir(&folder)
            .map_err(|error| BoardError::whole_file(&folder, format!("cannot list the boards: {error}")))?;
        let mut boards: Vec<_> = entries
            .flatten()
            .map(|entry| {
                (entry.file_name().to_string_lossy().into_owned(), entry.path().join("board_spec.xml"))
            })
            .filter(|(_, file)| file.is_file())
            .collect();
        boards.sort();
        Ok(Self { default_board, boards })
    }
}

fn read_text(file: &Path) -> Result<String, BoardError> {
    std::fs::read_to_string(file)
        .map_err(|error| BoardError::whole_file(file, format!("cannot read the board file: {error}")))
}
