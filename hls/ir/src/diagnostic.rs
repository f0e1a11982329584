//! Source positions, and what weir tells its user about them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A place in the source. Lines and columns count from 1, and 0 means unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    /// An index into `Program::files`.
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

impl Span {
    pub fn position(self, files: &[String]) -> Position {
        let file = files.get(self.file as usize).cloned().unwrap_or_default();
        Position { file, line: self.line, column: self.column }
    }
}

/// A [`Span`] that names its file itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, self.column) {
            (0, _) => write!(f, "{}", self.file),
            (line, 0) => write!(f, "{}:{line}", self.file),
            (line, column) => write!(f, "{}:{line}:{column}", self.file),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    Warning,
    /// The input is refused.
    Error,
    /// weir is at fault.
    Bug,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub at: Option<Position>,
    /// One line that gives the cause.
    pub message: String,
    /// Detail, and what to do about it.
    pub help: Vec<String>,
}

impl Diagnostic {
    pub fn error(at: Position, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, at: Some(at), message: message.into(), help: Vec::new() }
    }

    pub fn warning(at: Position, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(at, message) }
    }

    pub fn bug(message: impl Into<String>) -> Self {
        Self { severity: Severity::Bug, at: None, message: message.into(), help: Vec::new() }
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(at) = &self.at {
            write!(f, "{at}: ")?;
        }
        let label = match self.severity {
            Severity::Warning => "warning",
            Severity::Error => "error",
            Severity::Bug => "internal error",
        };
        write!(f, "{label}: {}", self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "\n  {help}"))
    }
}

impl std::error::Error for Diagnostic {}
