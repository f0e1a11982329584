//! Replaces the memory attributes in a piece of text, and keeps all others.

use std::ops::Range;

use super::tokens::{self, Token, closing, extent, splice, split_at_commas};

const NAMES: &str = "register memory numbanks bankwidth bank_bits singlepump doublepump numreadports \
    numwriteports numports_readonly_writeonly max_replicates simple_dual_port simple_dual_port_memory \
    private_copies max_concurrency merge force_pow2_depth weir_bank weir_skew weir_xor weir_true_dual_port";

fn is_memory_attribute(token: &Token) -> bool {
    let bare = token.text.strip_prefix(b"__").and_then(|name| name.strip_suffix(b"__")).unwrap_or(token.text);
    NAMES.split_whitespace().any(|name| name.as_bytes() == bare)
}

/// The tokens of each `__attribute__((...))` that has a memory attribute.
pub fn memory_lists(tokens: &[Token]) -> Vec<Range<usize>> {
    let list = |start: usize| {
        (tokens[start].is("__attribute__") || tokens[start].is("__attribute")).then_some(())?;
        let end = closing(tokens, start + 1).filter(|&end| closing(tokens, start + 2) == Some(end - 1))? + 1;
        has_memory_item(tokens, start + 3..end - 2).then_some(start..end)
    };
    (0..tokens.len()).filter_map(list).collect()
}

/// Whether a list of attributes, without its brackets, has a memory attribute.
pub fn has_memory_item(tokens: &[Token], items: Range<usize>) -> bool {
    split_at_commas(tokens, items)
        .into_iter()
        .any(|item| tokens[item].first().is_some_and(is_memory_attribute))
}

/// The items that are no memory attributes, and then `new`.
pub fn replace_items(text: &[u8], tokens: &[Token], items: Range<usize>, new: &str) -> Vec<u8> {
    let items = split_at_commas(tokens, items).into_iter().map(|item| &tokens[item]);
    let kept = items.filter(|item| item.first().is_some_and(|name| !is_memory_attribute(name)));
    let parts = kept.map(|item| &text[extent(item)]).chain((!new.is_empty()).then_some(new.as_bytes()));
    parts.collect::<Vec<_>>().join(&b", "[..])
}

/// Puts `new` in the first list of memory attributes. `None` where there is no such list.
pub fn replace(text: &[u8], new: &str) -> Option<Vec<u8>> {
    let (tokens, mut edited) = (tokens::split(text), text.to_owned());
    let lists = memory_lists(&tokens);
    for (place, list) in lists.iter().enumerate().rev() {
        let items =
            replace_items(text, &tokens, list.start + 3..list.end - 2, if place == 0 { new } else { "" });
        edited = if items.is_empty() {
            splice(&edited, with_space(text, extent(&tokens[list.clone()])), b"")
        } else {
            splice(&edited, tokens[list.start + 2].bytes.end..tokens[list.end - 2].bytes.start, &items)
        };
    }
    (!lists.is_empty()).then_some(edited)
}

/// Takes in the space on one side, so that no two are left.
fn with_space(text: &[u8], Range { start, end }: Range<usize>) -> Range<usize> {
    match (text[..start].last(), text.get(end)) {
        (Some(b' ') | None, Some(b' ')) => start..end + 1,
        (Some(b' '), None | Some(b';' | b',')) => start - 1..end,
        _ => start..end,
    }
}
