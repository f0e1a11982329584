//! The compiler's stages, in order.

mod fit;
mod limits;
pub mod threads;

use std::path::Path;

use weir_boards::{Area, Target};
pub use weir_frontend::{Loaded, Macro, Survey};
use weir_hardware::Hardware;
pub use weir_hardware::Workload;
use weir_ir::{Diagnostic, Program};
use weir_memory::Mapped;
use weir_parallel::{Means, Parallelised};
use weir_report::{Note, Report};
use weir_rtl::RtlFile;
use weir_rtl::manifest::Manifest;

pub const DEFAULT_BUDGET_PERCENT: u32 = 25;

#[derive(Clone, Debug)]
pub struct Options {
    pub target: Target,
    /// As for `clBuildProgram`, one word each.
    pub flags: Vec<String>,
    /// The entry of an IR file that marks no kernel.
    pub top: Option<String>,
    /// No parallelism beyond what pragmas ask for.
    pub literal: bool,
    /// The share of the device that automatic parallelism may fill.
    pub budget_percent: u32,
}

impl Options {
    pub fn new(target: Target) -> Self {
        Self { target, flags: Vec::new(), top: None, literal: false, budget_percent: DEFAULT_BUDGET_PERCENT }
    }
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Design {
    /// As the front end gave it: what the emulator runs.
    pub source: Program,
    pub rtl: Vec<RtlFile>,
    pub manifest: Manifest,
    pub report: Report,
    pub warnings: Vec<Diagnostic>,
    /// An estimate for each workload.
    pub cycles: Vec<u64>,
}

/// The front end alone, which is all that the emulator needs.
pub fn load(path: &Path, options: &Options) -> Result<Loaded, Vec<Diagnostic>> {
    weir_frontend::load(path, &front_end_options(options))
}

/// The files and macros that a source is made of.
pub fn survey(path: &Path, options: &Options) -> Result<Survey, Vec<Diagnostic>> {
    weir_frontend::survey(path, &front_end_options(options))
}

fn front_end_options(options: &Options) -> weir_frontend::Options {
    let (flags, top, board) = (options.flags.clone(), options.top.clone(), options.target.board.name.clone());
    weir_frontend::Options { flags, top, board }
}

pub fn compile(path: &Path, options: &Options) -> Result<Design, Vec<Diagnostic>> {
    compile_loaded(load(path, options)?, options).map_err(|error| vec![error])
}

pub fn compile_loaded(loaded: Loaded, options: &Options) -> Result<Design, Diagnostic> {
    compile_for(loaded, options, &mut |_| Vec::new())
}

/// Gives the launches to estimate, for a program as the memory planner gets it. Where a design has
/// to shrink it is asked again, and its last answer counts.
pub type Workloads<'a> = &'a mut dyn FnMut(&Program) -> Vec<Workload>;

/// Also fills in [`Design::cycles`].
pub fn compile_for(loaded: Loaded, options: &Options, workloads: Workloads) -> Result<Design, Diagnostic> {
    fit::fit(loaded, options, workloads)
}

/// A program that is ready for the back end.
pub struct Optimised {
    loaded: Loaded,
    /// As the memory planner got it.
    pub unmapped: Program,
    narrowed: Program,
    mapped: Vec<Mapped>,
    /// For each kernel.
    notes: Vec<Vec<Note>>,
}

/// Is shown the program after each stage, with the stage's name.
pub type Watch<'a> = &'a mut dyn FnMut(&'static str, &Program);

/// The stages that work on the loop IR.
pub fn optimise(mut loaded: Loaded, options: &Options, watch: Watch) -> Result<Optimised, Diagnostic> {
    let program = normalise(&mut loaded, watch)?;
    let means = Means::all(&options.target, options.budget_percent);
    lower(loaded, parallelise(&program, options, means), &options.target, watch)
}

fn normalise(loaded: &mut Loaded, watch: Watch) -> Result<Program, Diagnostic> {
    let mut program = weir_opt::normalise(&loaded.program)?;
    program.kernels.iter().try_for_each(|kernel| limits::check(kernel, &program.files))?;
    loaded.warnings.extend(weir_opt::warnings(&program));
    watch("normalise", &program);

    program = weir_parallel::obey_attributes(&program);
    watch("attributes", &program);
    Ok(program)
}

fn parallelise(program: &Program, options: &Options, means: Means) -> Parallelised {
    match options.literal {
        true => Parallelised {
            program: program.clone(),
            notes: Vec::new(),
            cycles: 0.0,
            area: Area::default(),
            is_recast: false,
        },
        false => weir_parallel::parallelise(program, &options.target, options.budget_percent, means),
    }
}

fn lower(
    mut loaded: Loaded,
    parallelised: Parallelised,
    target: &Target,
    watch: Watch,
) -> Result<Optimised, Diagnostic> {
    let Parallelised { mut program, notes, .. } = parallelised;
    watch("parallelise", &program);

    program.kernels = program.kernels.iter().map(weir_opt::stream).collect();
    watch("stream", &program);

    let unmapped = program.clone();
    let mapped = program.kernels.iter().map(|kernel| weir_memory::map(kernel, &program.files, target));
    let mapped = mapped.collect::<Result<Vec<_>, _>>()?;
    loaded.warnings.extend(mapped.iter().flat_map(|mapped| mapped.warnings.clone()));
    program.kernels = mapped.iter().map(|mapped| mapped.kernel.clone()).collect();
    watch("map", &program);

    for kernel in &mut program.kernels {
        *kernel = weir_opt::narrow(kernel, weir_rtl::global::address_bits(target));
    }
    watch("narrow", &program);
    Ok(Optimised { loaded, unmapped, narrowed: program, mapped, notes })
}

/// The back end. So many operations take `turns` on each large operator.
fn build(
    optimised: &Optimised,
    options: &Options,
    turns: u32,
    workloads: Workloads,
) -> Result<Design, Diagnostic> {
    let Optimised { loaded, unmapped, narrowed, mapped, notes } = optimised;
    let Loaded { program: mut source, warnings } = loaded.clone();
    let Hardware { rtl, mut manifest, mut report, cycles } =
        weir_hardware::build(narrowed, mapped, &options.target, turns, &workloads(unmapped))?;
    report.kernels.iter_mut().zip(notes).for_each(|(kernel, notes)| kernel.parallelism = notes.clone());
    for ((kernel, built), entry) in
        source.kernels.iter_mut().zip(&narrowed.kernels).zip(&mut manifest.kernels)
    {
        entry.single_work_item = !kernel.per_work_item;
        // The hardware may have room for only so many work-items.
        kernel.attributes.max_group_size = built.attributes.max_group_size;
    }
    Ok(Design { source, rtl, manifest, report, warnings, cycles })
}
