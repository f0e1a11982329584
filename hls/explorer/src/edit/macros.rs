//! The macros that stand for memory attributes.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use weir_compiler::Macro;

use super::lists::{has_memory_item, memory_lists};
use super::tokens::{self, Token, closing, extent, split_at_commas};

pub struct Macros<'a> {
    /// Where a name has several definitions, the last before the declaration.
    by_name: HashMap<&'a [u8], Definition<'a>>,
    /// Those that lead to a memory attribute.
    carriers: HashSet<&'a [u8]>,
}

pub struct Definition<'a> {
    pub origin: &'a Macro,
    tokens: Vec<Token<'a>>,
    /// The index of the body's first token.
    pub body: usize,
}

/// A macro that leads to a memory attribute, with its arguments.
pub struct Use<'m, 'a> {
    pub definition: &'m Definition<'a>,
    pub tokens: Range<usize>,
}

impl<'a> Macros<'a> {
    pub fn new(macros: impl Iterator<Item = &'a Macro>) -> Self {
        let by_name: HashMap<_, _> = macros.filter_map(Definition::new).map(|it| (it.name(), it)).collect();
        let mut carriers = HashSet::new();
        loop {
            let carries = |it: &&Definition| leads_to_attribute(&it.tokens[it.body..], &carriers);
            let found: HashSet<_> = by_name.values().filter(carries).map(Definition::name).collect();
            if found.len() == carriers.len() {
                return Self { by_name, carriers };
            }
            carriers = found;
        }
    }

    pub fn uses(&self, tokens: &[Token]) -> Vec<Use<'_, 'a>> {
        let at = |start: usize| {
            let definition = self.by_name.get(tokens[start].text)?;
            let last = if definition.body > 1 { closing(tokens, start + 1)? } else { start };
            // `ATTRIBUTE(numbanks(2))` has its attribute in an argument.
            let arguments = tokens.get(start + 2..last).unwrap_or_default();
            let carries =
                self.carriers.contains(tokens[start].text) || leads_to_attribute(arguments, &self.carriers);
            carries.then_some(Use { definition, tokens: start..last + 1 })
        };
        (0..tokens.len()).filter_map(at).collect()
    }
}

fn leads_to_attribute(tokens: &[Token], carriers: &HashSet<&[u8]>) -> bool {
    has_memory_item(tokens, 0..tokens.len())
        || !memory_lists(tokens).is_empty()
        || tokens.iter().any(|token| carriers.contains(token.text))
}

impl<'a> Definition<'a> {
    fn new(origin: &'a Macro) -> Option<Self> {
        let tokens = tokens::split(origin.definition.as_bytes());
        let name_end = tokens.first()?.bytes.end;
        let has_parameters = tokens.get(1).is_some_and(|next| next.is("(") && next.bytes.start == name_end);
        let body = if has_parameters { closing(&tokens, 1)? + 1 } else { 1 };
        Some(Self { origin, tokens, body })
    }

    pub fn name(&self) -> &'a [u8] {
        self.tokens[0].text
    }
}

impl Use<'_, '_> {
    /// The macro's body with the arguments in place. `None` where it pastes or quotes tokens.
    pub fn expand(&self, text: &[u8], tokens: &[Token]) -> Option<Vec<u8>> {
        let Definition { origin, tokens: own, body } = self.definition;
        let mut arguments = HashMap::new();
        if *body > 1 {
            let end = self.tokens.end - 1;
            for (name, given) in split_at_commas(own, 2..body - 1)
                .into_iter()
                .zip(split_at_commas(tokens, self.tokens.start + 2..end))
            {
                match own[name].first() {
                    Some(dots) if dots.is(".") => arguments.insert(&b"__VA_ARGS__"[..], given.start..end),
                    Some(name) => arguments.insert(name.text, given),
                    None => None,
                };
            }
        }
        let (mut expanded, mut from) = (Vec::new(), extent(&own[*body..]).start);
        for token in &own[*body..] {
            (token.text[0] != b'#').then_some(())?;
            expanded.extend(&origin.definition.as_bytes()[from..token.bytes.start]);
            expanded.extend(
                arguments.get(token.text).map_or(token.text, |it| &text[extent(&tokens[it.clone()])]),
            );
            from = token.bytes.end;
        }
        Some(expanded)
    }
}
