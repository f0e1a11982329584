//! Sorts the options of `clBuildProgram`. Only those that are known reach clang.

use weir_ir::{Diagnostic, Severity};

/// These change nothing: weir always rounds correctly, and its optimiser keeps results the same.
const WITHOUT_EFFECT: [&str; 15] = [
    "-g",
    "-cl-opt-disable",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-finite-math-only",
    "-cl-denorms-are-zero",
    "-cl-strict-aliasing",
    "-cl-kernel-arg-info",
    "-cl-uniform-work-group-size",
    "-cl-no-subgroup-ifp",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-fpc",
    "-ffp-contract=fast",
    "-ffp-contract=on",
    "-ffp-contract=off",
];

#[derive(Debug, PartialEq)]
pub struct Flags {
    /// Macros and include folders.
    pub preprocessor: Vec<String>,
    pub compiler: Vec<String>,
    /// As `CL1.2`.
    pub standard: String,
    pub reassociate: bool,
    /// The source need define no kernel.
    pub is_library: bool,
    pub no_warnings: bool,
    pub warnings_are_errors: bool,
    pub libraries: Vec<String>,
    pub library_folders: Vec<String>,
}

impl Flags {
    /// Applies `-w` and `-Werror`.
    pub fn judge(&self, warnings: Vec<Diagnostic>) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
        let warnings = if self.no_warnings { Vec::new() } else { warnings };
        if self.warnings_are_errors && !warnings.is_empty() {
            return Err(warnings
                .into_iter()
                .map(|one| Diagnostic { severity: Severity::Error, ..one })
                .collect());
        }
        Ok(warnings)
    }

    pub fn parse(words: &[String]) -> Result<Self, String> {
        let mut flags = Self {
            preprocessor: Vec::new(),
            compiler: Vec::new(),
            standard: "CL1.2".to_owned(),
            reassociate: false,
            is_library: false,
            no_warnings: false,
            warnings_are_errors: false,
            libraries: Vec::new(),
            library_folders: Vec::new(),
        };
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if let Some((option @ ("-D" | "-U" | "-I" | "-l" | "-L"), joined)) = word.split_at_checked(2) {
                let value = Some(joined).filter(|joined| !joined.is_empty()).or_else(|| words.next());
                let value =
                    value.filter(|value| !value.is_empty()).ok_or(format!("`{option}` needs a value"))?;
                match option {
                    "-l" => flags.libraries.push(value.to_owned()),
                    "-L" => flags.library_folders.push(value.to_owned()),
                    _ => flags.preprocessor.push(format!("{option}{value}")),
                }
                continue;
            }
            match word {
                "-w" | "-W" => flags.no_warnings = true,
                "-create-library" => flags.is_library = true,
                "-Werror" => flags.warnings_are_errors = true,
                "-ffp-reassociate" | "-fp-relaxed" | "-cl-unsafe-math-optimizations" => {
                    flags.reassociate = true
                }
                "-cl-fast-relaxed-math" => {
                    flags.reassociate = true;
                    flags.preprocessor.push("-D__FAST_RELAXED_MATH__".to_owned());
                }
                "-cl-single-precision-constant" => flags.compiler.push(word.to_owned()),
                _ if WITHOUT_EFFECT.contains(&word) => {}
                _ => match word.strip_prefix("-cl-std=").map(str::to_ascii_uppercase) {
                    Some(standard) if ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"].contains(&&*standard) => {
                        flags.standard = standard;
                    }
                    Some(_) => {
                        return Err(format!("`{word}`: weir reads CL1.0, CL1.1, CL1.2, CL2.0 and CL3.0"));
                    }
                    None => return Err(format!("`{word}` is no build option that weir knows")),
                },
            }
        }
        Ok(flags)
    }
}
