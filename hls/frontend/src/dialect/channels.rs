//! `channel T name;` becomes a marked `__constant T name = {};`.

use super::Rewriter;
use crate::markers;

pub(super) fn qualifier() -> String {
    format!("__constant __attribute__((annotate(\"{}{}\", 0))) ", markers::PREFIX, markers::CHANNEL)
}

impl Rewriter<'_> {
    /// The word is a keyword only at file scope, and only if the file has not declared it itself.
    pub(super) fn channels(&mut self) {
        let mut declaring = false;
        for index in self.outermost(0..self.tokens.len()).collect::<Vec<_>>() {
            let is_tag = index > 0 && ["struct", "union", "enum"].iter().any(|&tag| self.is(index - 1, tag));
            if self.is(index, "channel") && !is_tag && !declaring {
                if !self.is_word(index + 1) {
                    return;
                }
                self.replace(index..index + 1, qualifier());
                declaring = true;
            } else if declaring && (self.is(index, ",") || self.is(index, ";")) {
                self.insert_after(index - 1, "= {}");
                declaring = self.is(index, ",");
            }
        }
    }
}
