//! Rewrites the text of LLVM 20 to 22, which rustc emits, for LLVM 19. All that goes is hints.

use regex_lite::{Captures, Regex};

/// Each pattern with what replaces it.
const RULES: [(&str, &str); 9] = [
    (r"\b(?:captures|denormal_fpenv)\([^()]*\)", ""),
    (r"\bdead_on_return\(\d+\)", ""),
    (r"\b(?:samesign|nocreateundeforpoison|dead_on_return|nodivergencesource)\b", ""),
    (r"\bmemory\([^()]*(?:errnomem|target_mem)[^()]*\)", "memory(readwrite)"),
    (r", (?:atomGroup|atomRank|keyInstructions|enumKind|num_extra_inhabitants): \w+", ""),
    (r"\bptrtoaddr\b", "ptrtoint"),
    (r"declare void @llvm\.lifetime\.(?:start|end)\.p\d+\(ptr.*", ""),
    (r"call void @llvm\.lifetime\.start\.p0\(ptr", "call void @llvm.lifetime.start.p0(i64 -1, ptr"),
    (r"(?:tail )?call void @llvm\.lifetime\.\w+\.p\d+\(ptr.*", ""),
];

/// Lines keep their numbers.
pub fn downgrade(text: &str) -> String {
    // Strings and names come first, so that no rule applies within them.
    let patterns = RULES.map(|(pattern, _)| format!("({pattern})")).join("|");
    let any = Regex::new(&format!(r#""[^"]*"|[%@][-\w$.]+|{patterns}"#)).expect("the patterns are valid");
    let replace = |found: &Captures| {
        let rule = RULES.iter().zip(1..).find(|&(_, group)| found.get(group).is_some());
        rule.map_or(&found[0], |((_, replacement), _)| replacement).to_owned()
    };
    any.replace_all(text, replace).into_owned()
}
