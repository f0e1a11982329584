//! Finds code for the other built-in functions: in weir's own library, and else in libclc.

use weir_frontend::LIBCLC;
use weir_ir::Span;

use super::{builtins, source_name};
use crate::Result;
use crate::ll::{Inserter, Module, Opcode, Shape, Type, Val};
use crate::sources::Sources;

/// OpenCL's functions on floats alone that C's `math.h` or CUDA has too.
const C_MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 \
    expm1 fabs fdim floor fma fmax fmin fmod hypot lgamma log log10 log1p log2 logb nextafter pow remainder rint \
    round rsqrt sin sinh sqrt tan tanh tgamma trunc";
/// Those of LLVM's intrinsics that `lower` leaves to a library.
const LIBRARY_INTRINSICS: &str =
    "acos asin atan cos cosh exp exp10 exp2 log log10 log2 pow sin sinh tan tanh";

/// Begins the name of each of libclc's tables.
pub const LIBRARY_TABLE: &str = "builtin.";

const OWN_LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library.bc"));

pub fn link(module: &Module, sources: &Sources) -> Result<()> {
    provide_without_libclc(module);
    let is_missing = |f: Val| f.is_declaration() && f.name().starts_with("_Z") && !f.users().is_empty();
    if module.functions().any(is_missing) {
        let own_variables: Vec<_> = module.variables().collect();
        let libclc = std::fs::read(LIBCLC).ok().and_then(|bitcode| module.open_library(&bitcode));
        if !libclc.is_some_and(|libclc| module.link(libclc)) {
            let error = sources.error(Span::default(), format!("cannot link the built-in library {LIBCLC}"));
            return Err(Box::new(error.with_help("Debian's package libclc-19 holds it")));
        }
        for table in module.variables().filter(|variable| !own_variables.contains(variable)) {
            table.set_name(&format!("{LIBRARY_TABLE}{}", table.name()));
        }
        provide_without_libclc(module);
    }
    Ok(())
}

fn provide_without_libclc(module: &Module) {
    call_by_opencl_names(module);
    builtins::expand(module);
    use_own_library(module);
    builtins::expand(module);
}

/// Replaces `call` with a call of a scalar function for each lane.
fn call_by_lane(module: &Module, call: Val, arguments: &[Val], function: Val) {
    call.replace_with(by_lane(module, call, call.ty(), arguments, function));
    call.erase();
}

/// Gives a value of type `ty`. Halves are widened to suit the function, and its result is rounded.
fn by_lane(module: &Module, before: Val, ty: Type, arguments: &[Val], function: Val) -> Val {
    let insert = Inserter::before(before);
    let lane = |index: Val| {
        let each = arguments.iter().zip(function.parameters()).map(|(&argument, parameter)| {
            let is_vector = matches!(argument.ty().shape(), Shape::Vector(..));
            insert
                .resize_float(if is_vector { insert.lane(argument, index) } else { argument }, parameter.ty())
        });
        insert.resize_float(insert.call(function, &each.collect::<Vec<_>>()), ty.lanes().0)
    };
    let index = |index: u32| module.integer_type(32).constant(index.into());
    match ty.shape() {
        Shape::Vector(_, count) => insert.vector(ty, (0..count).map(|at| (index(at), lane(index(at))))),
        _ => lane(index(0)),
    }
}

fn opencl_function(module: &Module, name: &str, ty: Type, arity: usize) -> Option<Val> {
    let (code, ty) = match ty.shape() {
        Shape::Float(..=32) => ("f", module.float_type()),
        Shape::Float(64) => ("d", ty),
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
            None if name.ends_with("Dh") || name.contains("_DhS_") => listed(C_MATH, source_name(&name)),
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

/// The mangled name of the library's stand-in for one lane of a built-in function.
fn stand_in(mangled: &str) -> Option<String> {
    let (name, mut codes) = builtins::demangle(mangled)?;
    let (mut lanes, mut vectors) = (String::new(), Vec::new());
    while !codes.is_empty() && !codes.starts_with('P') {
        let (lane, rest) = match codes.split_once('_') {
            Some(("S", rest)) => (*vectors.first()?, rest),
            Some(("S0", rest)) => (*vectors.get(1)?, rest),
            Some((length, rest)) if length.starts_with("Dv") => {
                vectors.push(rest.get(..1)?);
                rest.split_at(1)
            }
            _ => codes.split_at_checked(1)?,
        };
        lanes += lane;
        codes = rest;
    }
    let mut name = name.trim_start_matches("native_").trim_start_matches("half_").to_owned();
    if name.starts_with("convert_") {
        name.retain(|letter| !letter.is_ascii_digit());
    }
    let name = format!("weir_{name}");
    (codes.is_empty() || vectors.is_empty()).then(|| format!("_Z{}{name}{lanes}{codes}", name.len()))
}

fn use_own_library(module: &Module) {
    let library = module.open_library(OWN_LIBRARY).expect("the library is bitcode");
    let mut is_needed = false;
    for function in module.functions().filter(|function| function.is_declaration()) {
        let name = function.name();
        let own = stand_in(&name).filter(|own| library.defines(own));
        let plain = source_name(&name);
        let directed =
            ["rtp", "rtn"].into_iter().find(|&mode| plain.starts_with("vstore") && plain.ends_with(mode));
        for call in function.calls() {
            if let Some(own) = &own {
                let lanes: Vec<_> = call.arguments().iter().map(|argument| argument.ty().lanes().0).collect();
                call_by_lane(
                    module,
                    call,
                    &call.arguments(),
                    module.declare(own, call.ty().lanes().0, &lanes),
                );
            } else if let Some(mode) = directed
                && let data = call.operand(0)
                && let Some(lift) =
                    opencl_function(module, &format!("weir_before_{mode}"), data.ty().lanes().0, 1)
            {
                call.set_operand(0, by_lane(module, call, data.ty(), &[data], lift));
            }
            is_needed |= own.is_some() || directed.is_some();
        }
    }
    assert!(!is_needed || module.link(library), "the library fits any module");
}
