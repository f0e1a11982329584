//! Gives a declaration new memory attributes, wherever its old ones stand.

use std::ops::Range;

use super::lists::{self, has_memory_item, memory_lists, replace_items};
use super::macros::{Macros, Use};
use super::tokens::{self, Token, closing, extent, splice, split_at_commas};

/// More steps than this mean that a macro names itself.
const MOST_EXPANSIONS: usize = 64;

/// An error is the cause.
type Edited = Result<Vec<u8>, String>;

pub struct Declaration<'a> {
    /// The file's name and contents.
    pub file: &'a str,
    pub text: &'a [u8],
    pub line: u32,
    pub name: &'a str,
    /// It is a `__local` argument of a kernel.
    pub is_parameter: bool,
    pub macros: Macros<'a>,
    /// The contents of the other files, which may use its macros.
    pub others: &'a [Vec<u8>],
}

impl Declaration<'_> {
    /// The whole file, with `new` as the array's only memory attributes. A macro that serves this
    /// declaration alone is edited; any other is written out in it, so that nothing else changes.
    pub fn with_attributes(&self, new: &str) -> Edited {
        let tokens = tokens::split(self.text);
        let statement =
            self.statement(&tokens).ok_or("its name does not stand on the line of its declaration")?;
        if statement.iter().any(|token| token.directive.is_some()) {
            return Err("a preprocessor directive stands inside its declaration".into());
        }
        let uses = self.macros.uses(statement);
        if let [only] = &uses[..]
            && memory_lists(statement).is_empty()
            && split_at_commas(statement, 0..statement.len()).len() == 1
            && let Some(edited) = self.edit_own_macro(&tokens, only, new)
        {
            return Ok(edited);
        }
        let expanded = self.expand(&self.text[extent(statement)])?;
        Ok(splice(self.text, extent(statement), &self.edit_statement(&expanded, new)?))
    }

    /// Up to its semicolon, or for a parameter its comma, and without that.
    fn statement<'t, 's>(&self, tokens: &'t [Token<'s>]) -> Option<&'t [Token<'s>]> {
        // A parameter has the line of its kernel.
        let lines = self.line..=if self.is_parameter { u32::MAX } else { self.line };
        let on_line =
            |token: &Token| lines.contains(&token.line) && token.directive.is_none() && token.is(self.name);
        let name = tokens.iter().position(on_line)?;
        if self.is_parameter {
            let (open, close) =
                (0..name).rev().find_map(|it| Some((it, closing(tokens, it).filter(|&end| end > name)?)))?;
            return split_at_commas(tokens, open + 1..close)
                .into_iter()
                .find(|it| it.contains(&name))
                .map(|it| &tokens[it]);
        }
        let ends_earlier = |index: usize| {
            let token = &tokens[index];
            let ends_initialiser = token.is("}") && tokens[index + 1].is(",");
            token.directive.is_some()
                || token.is(";")
                || (token.is("{") || token.is("}")) && !ends_initialiser
        };
        let mut start = name;
        while start > 0 && !ends_earlier(start - 1) {
            let opening = (0..start).rev().filter(|_| tokens[start - 1].closes());
            start = opening
                .into_iter()
                .find(|&index| closing(tokens, index) == Some(start - 1))
                .unwrap_or(start - 1);
        }
        let mut end = start;
        while !tokens.get(end)?.is(";") {
            end = closing(tokens, end).unwrap_or(end) + 1;
        }
        Some(&tokens[start..end])
    }

    fn edit_own_macro(&self, tokens: &[Token], used: &Use, new: &str) -> Option<Vec<u8>> {
        let (origin, name) = (used.definition.origin, used.definition.name());
        let others: Vec<_> = self.others.iter().flat_map(|text| tokens::split(text)).collect();
        if origin.file.as_deref() != Some(self.file)
            || times_used(tokens, name) + times_used(&others, name) > 1
        {
            return None;
        }
        let start = tokens.iter().position(|token| token.directive == Some(origin.line))?;
        let length = tokens[start..].iter().take_while(|token| token.directive == Some(origin.line)).count();
        let definition = tokens[start..start + length]
            .get(2..)
            .filter(|it| it.first().is_some_and(|it| it.text == name))?;
        let body = definition.get(used.definition.body..).filter(|body| self.macros.uses(body).is_empty())?;
        let edited = match has_memory_item(body, 0..body.len()) {
            true => replace_items(self.text, body, 0..body.len(), new),
            false => lists::replace(&self.text[extent(body)], new)?,
        };
        // An empty macro would give the next edit no place for attributes.
        (!new.is_empty()).then(|| splice(self.text, extent(body), &edited))
    }

    fn expand(&self, statement: &[u8]) -> Edited {
        let mut text = statement.to_owned();
        for _ in 0..MOST_EXPANSIONS {
            let tokens = tokens::split(&text);
            let Some(used) = self.macros.uses(&tokens).into_iter().next() else { return Ok(text) };
            let name = String::from_utf8_lossy(used.definition.name());
            let body = used
                .expand(&text, &tokens)
                .ok_or(format!("the macro `{name}` pastes or quotes its arguments"))?;
            text = splice(&text, extent(&tokens[used.tokens]), &body);
        }
        Err("its macros nest too deeply".into())
    }

    fn edit_statement(&self, text: &[u8], new: &str) -> Edited {
        let tokens = tokens::split(text);
        let declarators = split_at_commas(&tokens, 0..tokens.len());
        let name = outside_brackets(&tokens, 0..tokens.len()).find(|&index| tokens[index].is(self.name));
        let name = name.ok_or("a macro declares it")?;
        let own = declarators.iter().find(|it| it.contains(&name)).cloned().unwrap_or_default();
        let first_size =
            outside_brackets(&tokens, declarators[0].clone()).find(|&index| tokens[index].is("["));
        let is_shared = |list: &Range<usize>| list.start < first_size.unwrap_or(declarators[0].end);
        if declarators.len() > 1 && memory_lists(&tokens).iter().any(is_shared) {
            return Err("it shares its attributes with another array; declare it on its own".into());
        }
        let bytes = extent(&tokens[own.clone()]);
        if let Some(edited) = lists::replace(&text[bytes.clone()], new) {
            return Ok(splice(text, bytes, &edited));
        }
        if new.is_empty() {
            return Ok(text.to_owned());
        }
        // Before the name, it would belong to every array of the declaration.
        let end =
            outside_brackets(&tokens, name..own.end).find(|&index| tokens[index].is("=")).unwrap_or(own.end);
        let (at, list) = match declarators.len() {
            1 => (tokens[name].bytes.start, format!("__attribute__(({new})) ")),
            _ => (tokens[end - 1].bytes.end, format!(" __attribute__(({new}))")),
        };
        Ok(splice(text, at..at, list.as_bytes()))
    }
}

/// Opening brackets count, but nothing inside them.
fn outside_brackets(tokens: &[Token], range: Range<usize>) -> impl Iterator<Item = usize> {
    let next = |&index: &usize| Some(closing(tokens, index).unwrap_or(index) + 1);
    std::iter::successors(Some(range.start), next).take_while(move |&index| index < range.end)
}

/// Defining a macro, or asking whether it is defined, is no use of it.
fn times_used(tokens: &[Token], name: &[u8]) -> usize {
    let only_names = |before: &[Token]| {
        let word = before.iter().rev().find(|token| !token.is("("));
        word.is_some_and(|word| {
            ["define", "undef", "ifdef", "ifndef", "defined"].iter().any(|it| word.is(it))
        })
    };
    (0..tokens.len()).filter(|&index| tokens[index].text == name && !only_names(&tokens[..index])).count()
}
