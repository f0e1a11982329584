//! Leaves each kernel as one function with no calls but those that `lower` knows.
//!
//! LLVM only tidies scalars and branches here. It neither unrolls nor vectorises, and `instcombine`
//! stays out because it trades the source's no-wrap promises for tricks that suit a processor.

mod annotations;
mod builtins;
mod calls;
mod library;
mod lifetimes;
mod newer;
mod packing;
mod traps;

use weir_frontend::{Request, markers};
use weir_ir::{Diagnostic, Position, Span};

pub use annotations::{Annotation, Annotations};
pub use builtins::source_name;
pub use library::LIBRARY_TABLE;
pub use traps::is_trap;

use crate::Result;
use crate::cfg::Cfg;
use crate::ll::{Module, Val};
use crate::sources::Sources;

const BEFORE_INLINING: &str = "globaldce,function(lower-invoke,lower-expect,sroa,simplifycfg)";
const INLINE: &str = "always-inline,globaldce,function(lower-constant-intrinsics,sroa,early-cse,simplifycfg,\
    sccp,instsimplify,sroa,simplifycfg,adce)";
/// Only the whole optimiser leaves plain loops of Rust's abstractions. An iterator steps only if it has
/// not ended; sinking the step into the body makes it unconditional.
const DISSOLVE_ITERATORS: &str = "function(instcombine<no-verify-fixpoint>,sroa,jump-threading,simplifycfg,\
    instcombine<no-verify-fixpoint>,sink,early-cse,instsimplify),default<O2>";
const ROTATE: &str = "function(loop(loop-rotate),early-cse<memssa>,instsimplify,simplifycfg,adce)";
const MAKE_REDUCIBLE: &str = "function(lower-switch,fix-irreducible)";

/// `ptx_kernel`, `spir_kernel` and `amdgpu_kernel`.
const KERNEL_CONVENTIONS: [u32; 3] = [71, 76, 91];

pub struct Prepared {
    pub module: Module,
    pub kernels: Vec<Val>,
    pub annotations: Annotations,
    /// The one kernel is an ordinary function, which `--top` named.
    pub is_plain_function: bool,
}

pub fn prepare(request: &Request, bytes: &[u8], sources: &mut Sources) -> Result<Prepared> {
    let module = parse(request, bytes)?;
    calls::refuse_intrinsics_as_values(&module, sources)?;
    let annotations = annotations::take(&module);
    verify(&module, sources)?;
    let (kernels, is_plain_function) = find_kernels(&module, &annotations, request, sources)?;

    calls::refuse_constructors(&module, sources)?;
    module.aliases().for_each(|alias| alias.replace_with(alias.operand(0)));
    for global in module.functions().chain(module.variables()).filter(|global| !global.is_declaration()) {
        if !global.name().starts_with("llvm.") {
            global.set_exported(kernels.contains(&global));
        }
    }
    packing::expand(&module);
    kernels.iter().for_each(|&kernel| packing::copy_structs(&module, kernel));
    library::link(&module, sources)?;
    set_attributes(&module, &kernels);

    lifetimes::remove_ends(&module);
    if !is_from_rustc(&module) {
        lifetimes::clear_at_starts(&module);
    }
    module.run_passes(BEFORE_INLINING);
    calls::check_inlining(&kernels, sources)?;
    module.run_passes(INLINE);
    if is_from_rustc(&module) {
        module.run_passes(DISSOLVE_ITERATORS);
    }
    if kernels.iter().filter(|&&kernel| traps::straighten(&module, kernel)).count() > 0 {
        module.run_passes("function(simplifycfg,sroa,instsimplify,simplifycfg)");
    }
    module.run_passes(ROTATE);
    kernels.iter().copied().for_each(lifetimes::remove_undefined_stores);
    if !kernels.iter().all(|&kernel| Cfg::new(kernel).is_reducible()) {
        module.run_passes(MAKE_REDUCIBLE);
    }
    Ok(Prepared { module, kernels, annotations, is_plain_function })
}

fn is_from_rustc(module: &Module) -> bool {
    let mut producers =
        module.named_metadata("llvm.ident").into_iter().filter_map(|node| node.node_operand(0)?.node_text());
    producers.any(|producer| producer.starts_with("rustc"))
}

fn parse(request: &Request, bytes: &[u8]) -> Result<Module> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    Module::parse(bytes).or_else(|complaint| match str::from_utf8(bytes) {
        Ok(text) => {
            Module::parse(newer::downgrade(text).as_bytes()).map_err(|again| syntax_error(request, &again))
        }
        Err(_) => {
            let help = "weir reads the bitcode of LLVM 19 or older, and the UTF-8 text of LLVM 22 or older";
            Err(Box::new(syntax_error(request, &complaint).with_help(help)))
        }
    })
}

fn syntax_error(request: &Request, message: &str) -> Box<Diagnostic> {
    let first = message.lines().next().unwrap_or_default();
    let (place, cause) = first.split_once("error: ").unwrap_or(("", first));
    let mut numbers =
        place.split(':').filter_map(|number| number.parse().ok()).filter(|_| !request.is_opencl);
    let (line, column) = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
    Box::new(Diagnostic::error(Position { file: request.source.clone(), line, column }, cause))
}

fn verify(module: &Module, sources: &mut Sources) -> Result<()> {
    let first_line = |message: String| message.lines().next().unwrap_or_default().to_owned();
    if let Err(complaint) = module.verify() {
        module.strip_debug_info();
        if let Err(cause) = module.verify() {
            return Err(
                sources.error(Span::default(), format!("this is not valid LLVM IR: {}", first_line(cause)))
            );
        }
        sources
            .warn(Span::default(), format!("ignoring broken debug information: {}", first_line(complaint)));
    }
    if !module.layout().is_little_endian() {
        return Err(
            sources.error(Span::default(), "the module is big-endian, and weir's memory is little-endian")
        );
    }
    Ok(())
}

/// Also gives whether the one kernel is not marked as such.
fn find_kernels(
    module: &Module,
    annotations: &Annotations,
    request: &Request,
    sources: &Sources,
) -> Result<(Vec<Val>, bool)> {
    let listed: Vec<_> = (module.named_metadata("nvvm.annotations").into_iter())
        .filter(|node| node.node_operand(1).and_then(Val::node_text).as_deref() == Some("kernel"))
        .chain(module.named_metadata("opencl.kernels"))
        .filter_map(|node| node.node_operand(0))
        .collect();
    let defined: Vec<_> = module.functions().filter(|function| function.is_definition()).collect();
    let is_helper = |f: Val| annotations.of(f).iter().any(|found| found.name == markers::HELPER);
    let marked = |f: &Val| KERNEL_CONVENTIONS.contains(&f.calling_convention()) || listed.contains(f);
    let kernels: Vec<_> = defined.iter().copied().filter(marked).filter(|&f| !is_helper(f)).collect();
    if request.is_opencl {
        return Ok((kernels, false));
    }
    let named = |top: &String| {
        let by_source_name = || defined.iter().copied().find(|function| source_name(&function.name()) == top);
        module.function(top).filter(|function| function.is_definition()).or_else(by_source_name)
    };
    match request.top.as_ref().and_then(named) {
        Some(top) if !kernels.contains(&top) => Ok((vec![top], true)),
        _ if !kernels.is_empty() => Ok((kernels, false)),
        _ => {
            let message = match &request.top {
                Some(top) => format!("the file defines no function `{top}`"),
                None => "the file marks no function as a kernel; name one with --top".to_owned(),
            };
            let names: Vec<_> = defined.iter().take(20).map(|f| source_name(&f.name()).to_owned()).collect();
            let error = sources.error(Span::default(), message);
            Err(Box::new(error.with_help(format!("its functions: {}", names.join(", ")))))
        }
    }
}

fn set_attributes(module: &Module, kernels: &[Val]) {
    let has_fences = module.functions().any(builtins::is_fence);
    for function in module.functions() {
        if function.is_declaration() {
            builtins::describe(function);
            continue;
        }
        for attribute in ["noinline", "optnone", "minsize", "optsize", "memory"] {
            function.remove_attribute(None, attribute);
        }
        function.calls().into_iter().for_each(|call| call.remove_call_attribute("noinline"));
        function.add_attribute("alwaysinline", 0);
        function.set_exported(kernels.contains(&function));
        function.set_option("no-builtins", "");
        function.set_option("denormal-fp-math-f32", "preserve-sign,preserve-sign");
        // LLVM holds that no call, and so no other work-item, can change what such a pointer reaches.
        if has_fences {
            (0..function.parameters().len() as u32)
                .for_each(|at| function.remove_attribute(Some(at), "noalias"));
        }
    }
}
