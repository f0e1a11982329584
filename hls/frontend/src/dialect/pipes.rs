//! As in aoc, the pipe arguments of one name are the two ends of one channel. In a function a pipe
//! is a pointer to that channel, and the host's argument goes unused.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Rewriter;
use crate::markers;

const ACCESS: [&str; 4] = ["read_only", "write_only", "__read_only", "__write_only"];

struct Parameter<'a> {
    name: &'a [u8],
    element: Vec<u8>,
    attributes: Vec<Vec<u8>>,
}

struct Pipe {
    /// The token after which to declare it.
    place: usize,
    element: Vec<u8>,
    attributes: Vec<Vec<u8>>,
}

impl Rewriter<'_> {
    pub(super) fn pipes(&mut self) {
        let (mut pipes, mut kernel) = (BTreeMap::new(), None);
        for index in self.outermost(0..self.tokens.len()).collect::<Vec<_>>() {
            match self.tokens[index].text {
                b"kernel" | b"__kernel" => kernel = Some(index),
                b";" | b"{" => kernel = None,
                _ => {}
            }
            let Some(end) = self.closing(index) else { continue };
            for parameter in self.split_at_commas(index + 1..end) {
                let Some(Parameter { name, element, attributes }) = self.pipe_parameter(parameter.clone())
                else {
                    continue;
                };
                let pointer = [b"__constant ", &element[..], b" *", name].concat();
                let Some(kernel) = kernel else {
                    self.replace(parameter, pointer);
                    continue;
                };
                self.replace(parameter, [b"__global void *", markers::UNUSED.as_bytes(), name].concat());
                let mut rest = self.outermost(end + 1..self.tokens.len());
                if let Some(body) =
                    rest.find(|&at| self.is(at, "{") || self.is(at, ";")).filter(|&at| self.is(at, "{"))
                {
                    drop(rest);
                    self.insert_after(body, [&pointer, &b" = &"[..], &variable(name), b";"].concat());
                }
                let new = Pipe { place: self.declaration_start(kernel), element, attributes: Vec::new() };
                pipes.entry(name).or_insert(new).attributes.extend(attributes);
            }
        }
        for index in (0..self.tokens.len()).filter(|_| !pipes.is_empty()) {
            if (self.is(index, "read_pipe") || self.is(index, "write_pipe")) && self.is(index + 1, "(") {
                self.replace(
                    index..index + 2,
                    [markers::PREFIX.as_bytes(), self.tokens[index].text, b"("].concat(),
                );
            }
        }
        for (name, Pipe { place, element, attributes }) in pipes {
            let marks = [b" __attribute__((", &attributes.join(&b',')[..], b")) = {};"].concat();
            let declaration =
                [super::channels::qualifier().as_bytes(), &element, b" ", &variable(name), &marks].concat();
            self.insert_before(place, declaration);
        }
    }

    fn declaration_start(&self, within: usize) -> usize {
        (0..within).rfind(|&at| self.is(at, ";") || self.is(at, "}")).map_or(0, |end| end + 1)
    }
}

impl<'a> Rewriter<'a> {
    fn pipe_parameter(&self, range: Range<usize>) -> Option<Parameter<'a>> {
        let (mut words, mut attributes, mut is_pipe) = (Vec::new(), Vec::new(), false);
        for index in self.outermost(range) {
            match self.tokens[index].text {
                b"pipe" if !is_pipe && self.is_word(index + 1) => is_pipe = true,
                b"(" if self.is_attribute(index - 1) => {}
                b"const" => {}
                _ if ACCESS.iter().any(|&word| self.is(index, word)) => {}
                _ if self.is_attribute(index) => {
                    attributes.extend(
                        self.attribute_list(index).into_iter().filter_map(|one| self.annotation(one)),
                    );
                }
                word => words.push(word),
            }
        }
        let name = words.pop().filter(|_| is_pipe && !words.is_empty())?;
        Some(Parameter { name, element: words.join(&b' '), attributes })
    }
}

fn variable(name: &[u8]) -> Vec<u8> {
    [markers::PIPE.as_bytes(), name].concat()
}
