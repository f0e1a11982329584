//! Rewrites aoc's dialect, after preprocessing, as OpenCL C that clang keeps: attributes become
//! `annotate`, channels become marked constants, and loop pragmas become calls of markers.
//!
//! Whatever is malformed stays as it is, for clang to refuse.

mod attributes;
mod channels;
mod locals;
mod pipes;
mod pragmas;
pub(crate) mod tokens;

use std::ops::Range;

use weir_ir::{Diagnostic, Position};

pub use self::tokens::append_new_files;
use self::tokens::{Kind, Token};

/// Keeping later columns takes padding, which a long line with many edits would square.
const MAX_KEPT_COLUMN: usize = 256;

struct Edit {
    /// In bytes.
    replaced: Range<usize>,
    text: Vec<u8>,
    /// The line and column at which the source goes on.
    resume: (u32, usize),
}

struct Rewriter<'a> {
    source: &'a [u8],
    tokens: Vec<Token<'a>>,
    partners: Vec<Option<usize>>,
    edits: Vec<Edit>,
    /// To go after the source.
    ending: Vec<u8>,
    warnings: Vec<Diagnostic>,
}

/// The result keeps each token's line and column.
pub fn rewrite(source: &[u8]) -> (Vec<u8>, Vec<Diagnostic>) {
    let tokens = tokens::split(source);
    let partners = tokens::partners(&tokens);
    let mut rewriter =
        Rewriter { source, tokens, partners, edits: Vec::new(), ending: Vec::new(), warnings: Vec::new() };
    rewriter.attributes();
    rewriter.channels();
    rewriter.pipes();
    rewriter.local_variables();
    rewriter.pragmas();
    rewriter.wide_integers();
    rewriter.finish()
}

impl<'a> Rewriter<'a> {
    fn is(&self, index: usize, text: &str) -> bool {
        self.tokens.get(index).is_some_and(|token| token.is(text))
    }

    /// The parenthesis that closes the one at `index`.
    fn closing(&self, index: usize) -> Option<usize> {
        self.is(index, "(").then(|| self.partners[index])?
    }

    /// The tokens of a range that stand in no bracket, with opening brackets but not closing ones.
    fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> + use<'_, 'a> {
        let next = |&index: &usize| Some(self.partners.get(index)?.unwrap_or(index) + 1);
        std::iter::successors(Some(range.start), next).take_while(move |&index| index < range.end)
    }

    fn split_at_commas(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let commas = self.outermost(range.clone()).filter(|&index| self.is(index, ","));
        let mut start = range.start;
        let parts = commas.chain([range.end]).map(|end| std::mem::replace(&mut start, end + 1)..end);
        parts.filter(|part| !part.is_empty()).collect()
    }

    fn text(&self, range: Range<usize>) -> &'a [u8] {
        &self.source[self.tokens[range.start].start..self.tokens[range.end - 1].range().end]
    }

    fn end_of(&self, index: usize) -> (u32, usize) {
        let token = self.tokens[index];
        (token.line, token.column + token.text.len())
    }

    fn replace(&mut self, range: Range<usize>, text: impl Into<Vec<u8>>) {
        let last = range.end - 1;
        let replaced = self.tokens[range.start].start..self.tokens[last].range().end;
        self.edits.push(Edit { replaced, text: text.into(), resume: self.end_of(last) });
    }

    fn insert_after(&mut self, last: usize, text: impl Into<Vec<u8>>) {
        let end = self.tokens[last].range().end;
        self.edits.push(Edit { replaced: end..end, text: text.into(), resume: self.end_of(last) });
    }

    fn insert_before(&mut self, index: usize, text: impl Into<Vec<u8>>) {
        let Token { start, line, column, .. } = self.tokens[index];
        self.edits.push(Edit { replaced: start..start, text: text.into(), resume: (line, column) });
    }

    fn warn(&mut self, index: usize, message: String) {
        let Token { file, line, column, .. } = self.tokens[index];
        let at = Position { file: tokens::unquoted(file), line, column: column as u32 + 1 };
        self.warnings.push(Diagnostic::warning(at, message));
    }

    /// `ap_int<N>` and `ap_uint<N>`.
    fn wide_integers(&mut self) {
        for index in 0..self.tokens.len() {
            let sign = match self.tokens[index].text {
                b"ap_int" if self.is(index + 1, "<") => "",
                b"ap_uint" if self.is(index + 1, "<") => "unsigned ",
                _ => continue,
            };
            let ends = |&at: &usize| self.is(at, ">") || self.is(at, ";") || self.is(at, "<");
            let end = self.outermost(index + 2..self.tokens.len()).find(ends);
            if let Some(end) = end.filter(|&end| self.is(end, ">")) {
                self.replace(index..index + 2, format!("{sign}_BitInt("));
                self.replace(end..end + 1, ")");
            }
        }
    }

    fn finish(mut self) -> (Vec<u8>, Vec<Diagnostic>) {
        self.edits.sort_by_key(|edit| (edit.replaced.start, edit.replaced.end));
        let (mut result, mut copied) = (Vec::new(), 0);
        for Edit { replaced, text, resume: (line, column) } in self.edits {
            if replaced.start < copied {
                continue;
            }
            result.extend(&self.source[copied..replaced.start]);
            result.push(b' ');
            result.extend(text);
            result.extend(format!("\n#line {line}\n").bytes());
            result.extend(std::iter::repeat_n(b' ', column.min(MAX_KEPT_COLUMN)));
            copied = replaced.end;
        }
        result.extend(&self.source[copied..]);
        result.extend(self.ending);
        (result, self.warnings)
    }

    fn is_word(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(|token| token.kind == Kind::Word)
    }
}
