use std::fs;

use weir_frontend::{Loaded, Options};
use weir_interp::{Buffers, Launch, Range};
use weir_ir::{Diagnostic, Param, ParamKind, Program, Severity, Variables};

/// Loads the first file, with the others beside it. `--top=NAME` may stand among the flags, and `$`
/// in them is the folder.
pub fn load_files(files: &[(&str, &[u8])], flags: &str) -> Result<Loaded, Vec<Diagnostic>> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, contents)| fs::write(folder.path().join(name), contents).unwrap());
    let mut options = Options { board: "a10gx".to_owned(), ..Options::default() };
    for flag in flags.split_whitespace() {
        match flag.strip_prefix("--top=") {
            Some(top) => options.top = Some(top.to_owned()),
            None => options.flags.push(flag.replace('$', folder.path().to_str().unwrap())),
        }
    }
    let loaded = weir_frontend::load(&folder.path().join(files[0].0), &options)?;
    weir_ir::verify(&loaded.program).unwrap();
    Ok(loaded)
}

#[track_caller]
pub fn load_as(name: &str, source: &str, flags: &str) -> Program {
    load_files(&[(name, source.as_bytes())], flags).unwrap_or_else(|errors| panic!("{}", errors[0])).program
}

#[track_caller]
pub fn load(source: &str) -> Program {
    load_as("test.cl", source, "")
}

/// The first error, as the user sees it.
#[track_caller]
pub fn refusal(name: &str, source: impl AsRef<[u8]>, flags: &str) -> String {
    let errors = load_files(&[(name, source.as_ref())], flags).map(drop).expect_err("the file is refused");
    assert_eq!(errors[0].severity, Severity::Error, "{}", errors[0]);
    errors[0].to_string()
}

/// A program with one buffer of `int`s, which each kernel gets for each of its buffer arguments.
pub struct Board {
    pub program: Program,
    memory: Buffers,
    data: u64,
    variables: u64,
    pub printed: String,
}

impl Board {
    pub fn new(program: Program, data: &[i32]) -> Self {
        let mut memory = Buffers::default();
        let data = memory.add(data.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>());
        let variables = memory.add([]);
        memory.0[1] = program.variables.contents(variables);
        Self { program, memory, data, variables, printed: String::new() }
    }

    /// Runs the kernels at once. `numbers` are for the arguments that are no buffers.
    pub fn try_run(
        &mut self,
        kernels: &[&str],
        range: Range,
        numbers: &[u64],
    ) -> Result<Vec<i32>, Diagnostic> {
        let launch = |&name: &&str| {
            let index = self.program.kernels.iter().position(|kernel| kernel.name == name).unwrap();
            let mut numbers = numbers.iter().copied();
            let argument = |param: &Param| match param.kind {
                _ if param.name == Variables::NAME => self.variables,
                ParamKind::Buffer { .. } => self.data,
                _ => numbers.next().unwrap(),
            };
            let arguments: Vec<_> = self.program.kernels[index].params.iter().map(argument).collect();
            Launch { range, ..Launch::task(index, &arguments) }
        };
        let launches: Vec<_> = kernels.iter().map(launch).collect();
        self.printed +=
            &String::from_utf8(weir_interp::run(&self.program, &launches, &mut self.memory)?).unwrap();
        Ok(self.memory.0[0].as_chunks().0.iter().map(|&bytes| i32::from_le_bytes(bytes)).collect())
    }

    #[track_caller]
    pub fn run(&mut self, kernels: &[&str]) -> Vec<i32> {
        self.try_run(kernels, Range::TASK, &[]).unwrap()
    }
}

/// Work-groups of `local` items in one dimension.
pub fn items(global: u32, local: u32) -> Range {
    Range { global: [global, 1, 1], local: [local, 1, 1], ..Range::TASK }
}

/// Runs `kernel void k(global int *p)` with this body as one work-item.
#[track_caller]
pub fn run_body(before: &str, body: &str, flags: &str, data: &[i32]) -> Vec<i32> {
    let source = format!("{before}\nkernel void k(global int *p) {{\n{body}\n}}");
    Board::new(load_as("test.cl", &source, flags), data).run(&["k"])
}
