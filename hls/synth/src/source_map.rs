//! From a net of the flattened netlist back to a signal, and to the line of the kernel that it serves.
//!
//! Generated Verilog gives source positions in comments. A signal has the position on the line that
//! declares it or else the last one above; inside a module without any, that of the instance.

use std::collections::BTreeMap;
use std::path::Path;

use weir_rtl::RtlFile;

use crate::TOP;

pub struct SourceMap<'a> {
    /// By module, then by signal or instance.
    modules: BTreeMap<&'a str, BTreeMap<&'a str, Mention<'a>>>,
}

struct Mention<'a> {
    source: Option<String>,
    /// The module that was named last before it, which for an instance is its own.
    module: Option<&'a str>,
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.')
        // `.name` is a port of another module.
        .filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_'))
}

/// `file:line`, where `comment` names a line of one of `sources`.
fn position(comment: &str, sources: &[String]) -> Option<String> {
    sources.iter().find_map(|source| {
        let name = Path::new(source).file_name()?.to_str()?;
        let (_, after) = comment.split_once(&format!("{name}:"))?;
        let line: u32 = after.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        Some(format!("{source}:{line}"))
    })
}

impl<'a> SourceMap<'a> {
    pub fn new(rtl: &'a [RtlFile], sources: &[String]) -> Self {
        let mut modules: BTreeMap<&str, _> =
            rtl.iter().map(|file| (&*file.module, BTreeMap::new())).collect();
        for file in rtl {
            let (mut source, mut module) = (None, None);
            let mut mentions = BTreeMap::new();
            for line in file.text.lines() {
                let (code, comment) = line.split_once("//").unwrap_or((line, ""));
                source = position(comment, sources).or(source);
                for word in words(code) {
                    mentions.entry(word).or_insert_with(|| Mention { source: source.clone(), module });
                    module = if modules.contains_key(word) { Some(word) } else { module };
                }
            }
            modules.insert(&file.module, mentions);
        }
        Self { modules }
    }

    /// The signal that `net` is named after, and its source position. Yosys names what it makes by
    /// adding to the name of a neighbour.
    pub fn locate(&self, net: &str) -> Option<(String, Option<String>)> {
        let mut mentions = self.modules.get(TOP)?;
        let (mut path, mut source) = (Vec::new(), None);
        for part in net.split('.') {
            let mut ends = part.rmatch_indices(['_', '[', '$']).map(|(end, _)| &part[..end]);
            let found =
                mentions.get_key_value(part).or_else(|| ends.find_map(|name| mentions.get_key_value(name)));
            let Some((&name, mention)) = found else { continue };
            path.push(name);
            source = mention.source.clone().or(source);
            match mention.module {
                Some(module) if name == part => mentions = &self.modules[module],
                _ => break,
            }
        }
        (!path.is_empty()).then(|| (path.join("."), source))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_net_has_the_position_of_its_signal_or_of_the_instance_around_it() {
        let file = |module: &str, text: &str| RtlFile { module: module.into(), text: text.into() };
        let rtl = [
            file(TOP, "module kernel_system;\n  body loop_1 ();  // my k.cl:3\nendmodule"),
            file(
                "body",
                "module body;\n  // my k.cl:4:9\n  wire sum;\n  adder #(\n .W(8)\n) add_2 (.total(sum));\n  reg sum_2;  // my k.cl:7\nendmodule",
            ),
            file("adder", "module adder;\n  wire total;\nendmodule"),
        ];
        let map = SourceMap::new(&rtl, &["src/my k.cl".into()]);
        let at = |signal: &str, line| Some((signal.to_owned(), Some(format!("src/my k.cl:{line}"))));
        assert_eq!(map.locate("loop_1.sum[3]"), at("loop_1.sum", 4));
        assert_eq!(map.locate("loop_1.sum_2_LUT4_Z_1"), at("loop_1.sum_2", 7));
        assert_eq!(map.locate("loop_1.add_2.total_CCU2C_S1$CCU2_COMB0"), at("loop_1.add_2.total", 4));
        assert_eq!(map.locate("$nextpnr_CCU2C_4$CIN"), None);
    }
}
