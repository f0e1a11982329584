//! Takes words and JSON values off the front of a line.

use std::str::FromStr;

use cranelift_entity::EntityRef;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::{BigUint, Span};

/// Tables are as long as their greatest id.
const MAX_ID: usize = 1 << 20;

pub type Read<T> = Result<T, String>;

pub struct Words<'a> {
    rest: &'a str,
}

fn separates(c: char) -> bool {
    c.is_whitespace() || c == ',' || c == ':'
}

impl<'a> Words<'a> {
    pub fn new(line: &'a str) -> Self {
        let mut words = Self { rest: line };
        words.skip(0);
        words
    }

    pub fn bytes_left(&self) -> usize {
        self.rest.len()
    }

    fn skip(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start_matches(separates);
    }

    /// Empty at the end of the line, or of what precedes a comment.
    pub fn peek(&self) -> &'a str {
        self.rest.split(|c| separates(c) || c == ';').next().unwrap_or_default()
    }

    pub fn expected<T>(&self, what: &str) -> Read<T> {
        match self.peek() {
            "" => Err(format!("expected {what} before the end of the line")),
            word => Err(format!("expected {what}, found `{word}`")),
        }
    }

    /// Takes the next word if it can be read so.
    fn take<T>(&mut self, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        read(self.peek()).inspect(|_| self.skip(self.peek().len()))
    }

    pub fn eat(&mut self, word: &str) -> bool {
        self.take(|next| (next == word).then_some(())).is_some()
    }

    pub fn expect(&mut self, word: &str) -> Read<&mut Self> {
        if self.eat(word) { Ok(self) } else { self.expected(&format!("`{word}`")) }
    }

    /// What follows `word`, if that comes next.
    pub fn after<T>(&mut self, word: &str, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<Option<T>> {
        self.eat(word).then(|| read(self)).transpose()
    }

    pub fn one_of<T: Clone>(&mut self, names: &[(&str, T)]) -> Option<T> {
        self.take(|word| names.iter().find(|(name, _)| *name == word).map(|(_, choice)| choice.clone()))
    }

    pub fn number<T: FromStr>(&mut self) -> Read<T> {
        self.take(|word| word.parse().ok()).map_or_else(|| self.expected("a number in range"), Ok)
    }

    pub fn bits(&mut self) -> Option<BigUint> {
        self.take(|word| match word.strip_prefix("0x") {
            Some(digits) => BigUint::parse_bytes(digits.as_bytes(), 16),
            None => word.parse().ok(),
        })
    }

    pub fn any_id<T: EntityRef>(&mut self, prefix: char) -> Option<T> {
        self.take(|word| word.strip_prefix(prefix)?.parse().ok().filter(|&index| index < MAX_ID).map(T::new))
    }

    pub fn id<T: EntityRef>(&mut self, prefix: char) -> Read<T> {
        self.any_id(prefix)
            .map_or_else(|| self.expected(&format!("`{prefix}` and a number below {MAX_ID}")), Ok)
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Read<T> {
        let mut values = serde_json::Deserializer::from_str(self.rest).into_iter();
        let Some(value) = values.next() else { return self.expected("a string or a list") };
        let value = value.map_err(|error| error.to_string())?;
        self.skip(values.byte_offset());
        Ok(value)
    }

    pub fn any_string(&mut self) -> Read<Option<String>> {
        self.rest.starts_with('"').then(|| self.json()).transpose()
    }

    /// The default, but for the fields of a JSON object if one comes next.
    pub fn settings<T: Serialize + DeserializeOwned + Default>(&mut self) -> Read<T> {
        let mut all = json!(T::default());
        if self.rest.starts_with("{\"") {
            for (name, field) in self.json::<serde_json::Map<_, _>>()? {
                *all.get_mut(&name).ok_or_else(|| format!("there is no setting `{name}`"))? = field;
            }
        }
        serde_json::from_value(all).map_err(|error| error.to_string())
    }

    pub fn span(&mut self) -> Read<Span> {
        let Some(rest) = self.rest.strip_prefix('@') else { return Ok(Span::default()) };
        self.rest = rest;
        let (first, second) = (self.number()?, self.number()?);
        Ok(match self.number() {
            Ok(column) => Span { file: first, line: second, column },
            Err(_) => Span { file: 0, line: first, column: second },
        })
    }
}
