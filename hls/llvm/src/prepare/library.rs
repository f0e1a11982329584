//! Finds code for the other built-in functions: in weir's own library, and else in libclc.

use weir_frontend::LIBCLC;
use weir_ir::Span;

use super::{builtins, source_name};
use crate::Result;
use crate::ll::{Inserter, Module, Opcode, Shape, Type, Val};
use crate::sources::Sources;

/// The functions of C's `math.h` that OpenCL has too, on floats alone.
const C_MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 \
    expm1 fabs fdim floor fma fmax fmin fmod hypot lgamma log log10 log1p log2 logb nextafter pow remainder rint \
    round sin sinh sqrt tan tanh tgamma trunc";
/// Those of LLVM's intrinsics that `lower` leaves to a library.
const LIBRARY_INTRINSICS: &str =
    "acos asin atan cos cosh exp exp10 exp2 log log10 log2 pow sin sinh tan tanh";

const OWN_LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library.bc"));

pub fn link(module: &Module, sources: &Sources) -> Result<()> {
    provide_without_libclc(module);
    let is_missing = |f: Val| f.is_declaration() && f.name().starts_with("_Z") && !f.users().is_empty();
    if module.functions().any(is_missing) {
        let libclc = std::fs::read(LIBCLC).ok().and_then(|bitcode| module.open_library(&bitcode));
        if !libclc.is_some_and(|libclc| module.link(libclc)) {
            let error = sources.error(Span::default(), format!("cannot link the built-in library {LIBCLC}"));
            return Err(Box::new(error.with_help("Debian's package libclc-19 holds it")));
        }
        provide_without_libclc(module);
    }
    Ok(())
}

fn provide_without_libclc(module: &Module) {
    call_by_opencl_names(module);
    use_own_library(module);
    builtins::expand(module);
}

/// Replaces `call` with a call of a scalar function for each lane.
fn call_by_lane(module: &Module, call: Val, arguments: &[Val], function: Val) {
    let insert = Inserter::before(call);
    let result = match call.ty().shape() {
        Shape::Vector(_, count) => {
            let lanes = (0..count).map(|index| {
                let index = module.integer_type(32).constant(index.into());
                let lanes: Vec<_> = arguments.iter().map(|&vector| insert.lane(vector, index)).collect();
                (index, insert.call(function, &lanes))
            });
            insert.vector(call.ty(), lanes)
        }
        _ => insert.call(function, arguments),
    };
    call.replace_with(result);
    call.erase();
}

fn opencl_function(module: &Module, name: &str, ty: Type, arity: usize) -> Option<Val> {
    let code = match ty.shape() {
        Shape::Float(32) => "f",
        Shape::Float(64) => "d",
        _ => return None,
    };
    Some(module.declare(&format!("_Z{}{name}{}", name.len(), code.repeat(arity)), ty, &vec![ty; arity]))
}

/// Sends C's math functions, LLVM's and `frem` to OpenCL's.
fn call_by_opencl_names(module: &Module) {
    let listed = |list: &'static str, name: &str| list.split_whitespace().find(|&known| known == name);
    for function in module.functions() {
        let name = function.name();
        if function.is_definition() {
            for remainder in function.instructions().filter(|instruction| instruction.is(Opcode::LLVMFRem)) {
                if let Some(fmod) = opencl_function(module, "fmod", remainder.ty().lanes().0, 2) {
                    call_by_lane(module, remainder, &remainder.operands(), fmod);
                }
            }
            continue;
        }
        // libclc has no generic address space, but its private one has the same number.
        if name.starts_with("_Z") && name.contains("PU3AS0") {
            function.set_name(&name.replace("PU3AS0", "P"));
        }
        let plain = name.trim_start_matches("__nv_");
        let own = match name.strip_prefix("llvm.") {
            Some(rest) => rest.split_once('.').and_then(|(own, _)| listed(LIBRARY_INTRINSICS, own)),
            None => listed(C_MATH, plain).or_else(|| listed(C_MATH, plain.strip_suffix('f')?)),
        };
        let Some(own) = own else { continue };
        for call in function.calls().into_iter().filter(|&call| has_one_type(call)) {
            if let Some(callee) = opencl_function(module, own, call.ty().lanes().0, call.arguments().len()) {
                call_by_lane(module, call, &call.arguments(), callee);
            }
        }
    }
}

fn has_one_type(call: Val) -> bool {
    call.arguments().iter().all(|argument| argument.ty() == call.ty())
}

fn use_own_library(module: &Module) {
    let library = module.open_library(OWN_LIBRARY).expect("the library is bitcode");
    let mut is_needed = false;
    for function in module.functions().filter(|f| f.is_declaration() && f.name().starts_with("_Z")) {
        let name = function.name();
        let plain = source_name(&name).trim_start_matches("native_").trim_start_matches("half_");
        for call in function.calls().into_iter().filter(|&call| has_one_type(call)) {
            let (lane, arguments) = (call.ty().lanes().0, call.arguments());
            let Shape::Float(bits) = lane.shape() else { continue };
            let own = format!("weir_{plain}_f{bits}");
            if library.defines(&own) {
                call_by_lane(
                    module,
                    call,
                    &arguments,
                    module.declare(&own, lane, &vec![lane; arguments.len()]),
                );
                is_needed = true;
            }
        }
    }
    assert!(!is_needed || module.link(library), "the library fits any module");
}
