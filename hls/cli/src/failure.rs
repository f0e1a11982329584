//! Why a command failed.

use std::fmt;

use weir_boards::BoardError;
use weir_ir::{Diagnostic, Position, Severity};

use crate::console;

pub const REFUSED: u8 = 1;
pub const BUG: u8 = 70;

#[derive(Clone, Debug)]
pub struct Failure(pub Vec<Diagnostic>);

pub type Result<T = ()> = std::result::Result<T, Failure>;

impl Failure {
    pub fn if_any(diagnostics: Vec<Diagnostic>) -> Result {
        if diagnostics.is_empty() { Ok(()) } else { Err(Self(diagnostics)) }
    }

    pub fn is_bug(&self) -> bool {
        self.0.iter().any(|diagnostic| diagnostic.severity == Severity::Bug)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|diagnostic| f.write_str(&console::render(diagnostic)))
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self(diagnostics)
    }
}

impl From<BoardError> for Failure {
    fn from(BoardError { file, line, column, cause }: BoardError) -> Self {
        Diagnostic::error(Position { file, line, column }, cause).into()
    }
}
