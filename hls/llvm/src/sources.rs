//! Source files, positions in them, and the warnings of an import.

use weir_ir::{Diagnostic, Span};

use crate::ll::{Kind, Location, Val};

pub struct Sources {
    pub files: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

impl Sources {
    pub fn new(main: &str) -> Self {
        Self { files: vec![main.to_owned()], warnings: Vec::new() }
    }

    pub fn span(&mut self, location: Location) -> Span {
        let file = self.files.iter().position(|file| *file == location.file).unwrap_or_else(|| {
            self.files.push(location.file);
            self.files.len() - 1
        });
        Span { file: file as u32, line: location.line, column: location.column }
    }

    /// What a library function does counts as done by the user's call.
    pub fn span_of(&mut self, value: Val) -> Option<Span> {
        value
            .locations()
            .into_iter()
            .find(|location| !location.is_library)
            .map(|location| self.span(location))
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(Diagnostic::error(span.position(&self.files), message))
    }

    pub fn error_at(&mut self, value: Val, message: impl Into<String>) -> Box<Diagnostic> {
        let function = (value.kind() == Kind::Instruction).then(|| value.block().function());
        let span = self.span_of(value).or_else(|| self.span_of(function?)).unwrap_or_default();
        self.error(span, message)
    }

    pub fn warn(&mut self, span: Span, message: impl Into<String>) {
        let warning = Diagnostic::warning(span.position(&self.files), message);
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}
