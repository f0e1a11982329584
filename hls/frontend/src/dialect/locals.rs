//! aoc lets any function declare a `__local` variable, and clang only a kernel. So such a function
//! becomes a kernel, with a mark that says it is none.

use std::ops::Range;

use super::Rewriter;
use crate::markers;

impl Rewriter<'_> {
    pub(super) fn local_variables(&mut self) {
        let mut start = 0;
        for index in self.outermost(0..self.tokens.len()).collect::<Vec<_>>() {
            let body = self.partners[index].filter(|_| self.is(index, "{")).map(|end| index + 1..end);
            if let Some(body) = body.clone()
                && !(start..index).any(|at| self.is(at, "kernel") || self.is(at, "__kernel"))
                && let Some(result) = self.find_outermost(start..index, "void")
                && self.outermost(body).any(|at| self.declares_local(at))
            {
                let mark =
                    format!("__attribute__((annotate(\"{}{}\", 0)))", markers::PREFIX, markers::HELPER);
                self.insert_before(result, format!("__kernel {mark}"));
                let storage = (start..result).filter(|&at| self.is(at, "static") || self.is(at, "inline"));
                storage.collect::<Vec<_>>().into_iter().for_each(|at| self.replace(at..at + 1, ""));
            }
            if body.is_some() || self.is(index, ";") {
                start = self.partners[index].unwrap_or(index) + 1;
            }
        }
    }

    fn find_outermost(&self, range: Range<usize>, text: &str) -> Option<usize> {
        self.outermost(range).find(|&at| self.is(at, text))
    }

    /// Rather than a pointer to one.
    fn declares_local(&self, index: usize) -> bool {
        let mut rest = self.outermost(index..self.tokens.len());
        (self.is(index, "local") || self.is(index, "__local"))
            && rest.find(|&at| self.is(at, "*") || self.is(at, ";")).is_some_and(|at| self.is(at, ";"))
    }
}
