//! Splits C, as it stands in a file, into as few kinds of token as an edit needs.

use std::ops::Range;

use weir_frontend::{is_in_word, quoted_length};

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub text: &'a [u8],
    pub bytes: Range<usize>,
    pub line: u32,
    /// The line on which its preprocessor directive begins, if it stands in one.
    pub directive: Option<u32>,
}

impl Token<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes()
    }

    pub fn opens(&self) -> bool {
        matches!(self.text, b"(" | b"[" | b"{")
    }

    pub fn closes(&self) -> bool {
        matches!(self.text, b")" | b"]" | b"}")
    }
}

pub fn split(text: &[u8]) -> Vec<Token<'_>> {
    let (mut tokens, mut line, mut directive) = (Vec::new(), 1, None);
    let mut at = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    while at < text.len() {
        let rest = &text[at..];
        let (is_token, length) = match rest {
            [b'\\', b'\n', ..] => (false, 2),
            [b'\\', b'\r', b'\n', ..] => (false, 3),
            [b'\n', ..] => {
                directive = None;
                (false, 1)
            }
            [b'/', b'/', ..] => (false, rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len())),
            [b'/', b'*', inside @ ..] => {
                (false, inside.windows(2).position(|it| it == b"*/").map_or(rest.len(), |n| n + 4))
            }
            [b'"' | b'\'', ..] => (true, quoted_length(rest)),
            [b'#', b'#', ..] => (true, 2),
            [byte, ..] if is_in_word(*byte) => {
                (true, rest.iter().take_while(|&&byte| is_in_word(byte)).count())
            }
            _ => (!rest[0].is_ascii_whitespace(), 1),
        };
        if is_token {
            directive = directive.or((rest[0] == b'#').then_some(line));
            tokens.push(Token { text: &rest[..length], bytes: at..at + length, line, directive });
        }
        line += rest[..length].iter().filter(|&&byte| byte == b'\n').count() as u32;
        at += length;
    }
    tokens
}

/// The index of the bracket that closes the one at `opening`.
pub fn closing(tokens: &[Token], opening: usize) -> Option<usize> {
    tokens.get(opening).filter(|token| token.opens())?;
    let mut depth = 0;
    (opening..tokens.len()).find(|&index| {
        depth += i32::from(tokens[index].opens()) - i32::from(tokens[index].closes());
        depth == 0
    })
}

/// The parts of a range of tokens, between the commas that stand in no bracket.
pub fn split_at_commas(tokens: &[Token], range: Range<usize>) -> Vec<Range<usize>> {
    let (mut parts, mut start, mut index) = (Vec::new(), range.start, range.start);
    while index < range.end {
        if tokens[index].is(",") {
            parts.push(start..index);
            start = index + 1;
        }
        index = closing(tokens, index).unwrap_or(index) + 1;
    }
    parts.push(start..range.end);
    parts
}

/// The bytes from the first token to the last.
pub fn extent(tokens: &[Token]) -> Range<usize> {
    tokens.first().zip(tokens.last()).map_or(0..0, |(first, last)| first.bytes.start..last.bytes.end)
}

pub fn splice(text: &[u8], replaced: Range<usize>, new: &[u8]) -> Vec<u8> {
    [&text[..replaced.start], new, &text[replaced.end..]].concat()
}
