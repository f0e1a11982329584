//! `numbanks(2)` becomes `annotate("__weir_numbanks", 0, 2)`. Strings join the name. The 0 is there
//! because clang makes invalid IR of a mix of annotations with and without numbers.

use std::ops::Range;

use super::Rewriter;
use super::tokens::Kind;
use crate::markers;

const KNOWN: &str = "register memory numbanks bankwidth bank_bits singlepump doublepump numreadports \
    numwriteports numports_readonly_writeonly max_replicates simple_dual_port simple_dual_port_memory \
    private_copies max_concurrency merge force_pow2_depth local_mem_size buffer_location depth io blocking task \
    autorun max_global_work_dim max_work_group_size num_simd_work_items num_compute_units \
    uses_global_work_offset scheduler_target_fmax_mhz";

impl Rewriter<'_> {
    pub(super) fn attributes(&mut self) {
        for range in (0..self.tokens.len()).flat_map(|index| self.attribute_list(index)).collect::<Vec<_>>() {
            if let Some(annotation) = self.annotation(range.clone()) {
                self.replace(range, annotation);
            }
        }
    }

    pub(super) fn is_attribute(&self, index: usize) -> bool {
        (self.is(index, "__attribute__") || self.is(index, "__attribute")) && self.is(index + 1, "(")
    }

    /// The attributes after the keyword at `index`, if it is one.
    pub(super) fn attribute_list(&self, index: usize) -> Vec<Range<usize>> {
        let end = self.closing(index + 2).filter(|_| self.is_attribute(index));
        end.map_or(Vec::new(), |end| self.split_at_commas(index + 3..end))
    }

    pub(super) fn annotation(&self, range: Range<usize>) -> Option<Vec<u8>> {
        let name = String::from_utf8_lossy(self.tokens[range.start].text);
        let name = name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(&name);
        if !name.starts_with("weir_") && !KNOWN.split_whitespace().any(|known| known == name) {
            return None;
        }
        let arguments = match self.closing(range.start + 1) {
            None if range.len() == 1 => Vec::new(),
            Some(end) if end + 1 == range.end => self.split_at_commas(range.start + 2..end),
            _ => return None,
        };
        let (mut text, mut numbers) =
            (format!("annotate(\"{}{name}\"", markers::PREFIX).into_bytes(), b", 0".to_vec());
        // Of the declarations of a channel, clang keeps only one annotation with each text.
        if name == "depth" {
            text.extend(format!(" \"{}{}\"", markers::SEPARATOR.escape_default(), range.start).bytes());
        }
        for argument in arguments {
            if self.tokens[argument.start].kind == Kind::String {
                text.extend(format!(" \"{}\" ", markers::SEPARATOR.escape_default()).bytes());
                text.extend(self.text(argument));
            } else {
                numbers.extend([b", (long)(", self.text(argument), b")"].concat());
            }
        }
        Some([text, numbers, b")".into()].concat())
    }
}
