//! `channel T name;` becomes a marked `extern __constant T name;`. It may be declared again, so its
//! one definition goes at the end of the file.

use std::collections::BTreeMap;

use super::Rewriter;
use super::tokens::Token;
use crate::markers;

pub(super) fn qualifier() -> String {
    format!("__constant __attribute__((annotate(\"{}{}\", 0))) ", markers::PREFIX, markers::CHANNEL)
}

impl Rewriter<'_> {
    /// The word is a keyword only at file scope, and only if the file has not declared it itself.
    pub(super) fn channels(&mut self) {
        let (mut declaring, mut name, mut names) = (false, None, BTreeMap::new());
        for index in self.outermost(0..self.tokens.len()).collect::<Vec<_>>() {
            let follows = |words: &[&str]| index > 0 && words.iter().any(|&word| self.is(index - 1, word));
            if self.is(index, "channel") && !declaring && !follows(&["struct", "union", "enum"]) {
                if !self.is_word(index + 1) {
                    break;
                }
                let first = index - usize::from(follows(&["static", "extern"]));
                self.replace(first..index + 1, format!("extern {}", qualifier()));
                declaring = true;
            } else if declaring && (self.is(index, ",") || self.is(index, ";")) {
                if let Some(name) = name.take().map(|name: usize| self.tokens[name]) {
                    names.entry(name.text).or_insert(name);
                }
                declaring = self.is(index, ",");
            } else if declaring && self.is_word(index) && !self.is_attribute(index) {
                name = Some(index);
            }
        }
        for Token { text, file, line, .. } in names.into_values() {
            let marker = [format!("\n#line {line} ").as_bytes(), file].concat();
            self.ending.extend([&marker[..], b"\n__typeof__(", text, b") ", text, b" = {};\n"].concat());
        }
    }
}
