//! Splits preprocessed C into as few kinds of token as the rewriter needs.

use std::collections::HashSet;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name or a number.
    Word,
    String,
    /// A whole `#pragma` line.
    Pragma,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    pub start: usize,
    /// As a line marker spells it, in quotes.
    pub file: &'a [u8],
    pub line: u32,
    /// From 0.
    pub column: usize,
}

impl Token<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

pub fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// With both quotes, or to the end of the line where the second is missing.
pub fn quoted_length(text: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = text.get(length).filter(|&&byte| byte != b'\n') {
        length += if byte == b'\\' { 2 } else { 1 };
        if byte == text[0] {
            break;
        }
    }
    length.min(text.len())
}

/// The line and the file of `# 12 "file"`.
pub fn line_marker(directive: &[u8]) -> Option<(u32, &[u8])> {
    let (number, rest) = directive.split_at(directive.iter().position(|&byte| byte == b'"')?);
    Some((str::from_utf8(&number[1..]).ok()?.trim().parse().ok()?, &rest[..quoted_length(rest)]))
}

/// Joins preprocessed sources as one, leaving out the headers that an earlier one has brought.
pub fn append_new_files(text: &[u8], seen: &mut HashSet<Vec<u8>>, joined: &mut Vec<u8>) {
    let (earlier, mut is_new) = (seen.clone(), true);
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        if line.starts_with(b"# ")
            && let Some((_, file)) = line_marker(line)
        {
            is_new = !earlier.contains(file);
            seen.insert(file.to_vec());
            joined.extend(line);
        } else if is_new {
            joined.extend(line);
        }
    }
}

pub fn split(text: &[u8]) -> Vec<Token<'_>> {
    let (mut tokens, mut file, mut next_line, mut line_start) = (Vec::new(), &text[..0], 1u32, 0);
    for whole in text.split(|&byte| byte == b'\n') {
        let line = next_line;
        next_line = line.saturating_add(1);
        let mut column = 0;
        while column < whole.len() {
            let rest = &whole[column..];
            let (kind, length) = match rest[0] {
                byte if byte.is_ascii_whitespace() => (None, 1),
                b'#' if rest.starts_with(b"#pragma") => (Some(Kind::Pragma), rest.len()),
                b'#' if column == 0 => {
                    (next_line, file) = line_marker(rest).unwrap_or((next_line, file));
                    (None, rest.len())
                }
                b'"' => (Some(Kind::String), quoted_length(rest)),
                b'\'' => (Some(Kind::Other), quoted_length(rest)),
                byte if is_in_word(byte) => {
                    (Some(Kind::Word), rest.iter().take_while(|&&byte| is_in_word(byte)).count())
                }
                _ => (Some(Kind::Other), 1),
            };
            let (text, start) = (&rest[..length], line_start + column);
            tokens.extend(kind.map(|kind| Token { kind, text, start, file, line, column }));
            column += length;
        }
        line_start += whole.len() + 1;
    }
    tokens
}

/// For each opening bracket, the index of the one that closes it.
pub fn partners(tokens: &[Token]) -> Vec<Option<usize>> {
    let (mut partners, mut open) = (vec![None; tokens.len()], Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        match token.text {
            b"(" | b"[" | b"{" => open.push(index),
            b")" | b"]" | b"}" => open.pop().into_iter().for_each(|opening| partners[opening] = Some(index)),
            _ => {}
        }
    }
    partners
}

/// A file's name from a line marker, which has backslashes before quotes and octal for odd bytes.
pub fn unquoted(quoted: &[u8]) -> String {
    let (mut name, mut rest) = (Vec::new(), quoted.get(1..).unwrap_or_default());
    loop {
        let (byte, length) = match *rest {
            [] | [b'"', ..] => return String::from_utf8_lossy(&name).into_owned(),
            [b'\\', a @ b'0'..=b'3', b, c, ..] => ((a & 3) << 6 | (b & 7) << 3 | c & 7, 4),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        name.push(byte);
        rest = &rest[length..];
    }
}
