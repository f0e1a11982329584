//! A loop's pragmas become `if (before) ; else for (...) if (inside) ; else BODY`, which is one
//! statement whatever the body is.

use super::Rewriter;
use super::tokens::{self, Kind, Token};
use crate::markers;

const ON_LOOPS: &str = "unroll nounroll ivdep ii loop_coalesce max_concurrency max_interleaving \
    speculated_iterations disable_loop_pipelining loop_fuse nofusion";

impl Rewriter<'_> {
    pub(super) fn pragmas(&mut self) {
        let (mut calls, mut first) = (Vec::new(), None);
        for index in 0..self.tokens.len() {
            let token = self.tokens[index];
            if token.kind == Kind::Pragma {
                let line = &token.text[b"#pragma".len()..];
                let words = tokens::split(line);
                if let Some(arguments) = loop_pragma(line, &words) {
                    let id = *first.get_or_insert(index);
                    calls.extend(
                        [format!("{}({id}, ", markers::IN_LOOP).as_bytes(), &arguments, b"), "].concat(),
                    );
                    self.replace(index..index + 1, "");
                } else if matches!(&words[..], [a, b, ..] if a.is("OPENCL") && b.is("EXTENSION")) {
                    // Whatever weir has is always on. Its name is a macro, and so has become a number.
                    if let Some(name) =
                        words.get(2).filter(|name| name.text[0].is_ascii_alphabetic() && !name.is("all"))
                    {
                        self.warn(
                            index,
                            format!("weir lacks the extension `{}`", String::from_utf8_lossy(name.text)),
                        );
                    }
                    self.replace(index..index + 1, "");
                }
            } else if let Some(id) = first.filter(|_| !self.is_before_loop(index)) {
                self.mark_loop(id, index, std::mem::take(&mut calls));
                first = None;
            }
        }
    }

    /// A label may stand between a pragma and its loop.
    fn is_before_loop(&self, index: usize) -> bool {
        self.is(index, ":") || self.is_word(index) && self.is(index + 1, ":")
    }

    fn mark_loop(&mut self, pragma: usize, keyword: usize, calls: Vec<u8>) {
        let before_body = match self.tokens[keyword].text {
            b"for" | b"while" => self.closing(keyword + 1),
            b"do" => Some(keyword),
            _ => None,
        };
        match before_body {
            Some(last) => {
                self.insert_before(keyword, format!("if ({}({pragma}), 0) ; else", markers::BEFORE_LOOP));
                self.insert_after(last, [b"if (", calls.as_slice(), b"0) ; else"].concat());
            }
            // aoc puts `loop_fuse` on a block of loops.
            None if self.is(keyword, "{") && self.tokens[pragma].text.ends_with(b"loop_fuse") => {}
            None => self.warn(pragma, "this pragma is ignored, since no loop follows it".to_owned()),
        }
    }
}

/// The marker's arguments: the name, whether there is a number, the number, and perhaps an array.
fn loop_pragma(line: &[u8], words: &[Token]) -> Option<Vec<u8>> {
    let name = String::from_utf8_lossy(words.first()?.text).to_ascii_lowercase();
    ON_LOOPS.split_whitespace().find(|&known| known == name)?;
    let partners = tokens::partners(words);
    let clause = |name: &str| {
        let opening = words.iter().position(|word| word.is(name))? + 1;
        Some(&line[words.get(opening)?.start..words[partners[opening]?].range().end])
    };
    let (number, array) = match name.as_str() {
        "ivdep" => (clause("safelen"), clause("array")),
        "loop_fuse" => (None, None),
        _ => {
            let rest = line[words[0].range().end..].trim_ascii();
            (Some(rest.strip_suffix(b";").unwrap_or(rest)).filter(|rest| !rest.is_empty()), None)
        }
    };
    let mut arguments = format!("\"{name}\", {}, (", u8::from(number.is_some())).into_bytes();
    arguments.extend([number.unwrap_or(b"0"), b")"].concat());
    arguments.extend(array.map_or(Vec::new(), |array| [b", ", array].concat()));
    Some(arguments)
}
