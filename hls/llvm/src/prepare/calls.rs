//! Refuses the calls that inlining cannot remove.

use std::collections::HashMap;

use super::source_name;
use crate::Result;
use crate::ll::{Kind, Module, Val};
use crate::sources::Sources;

/// Far more than any device holds, and few enough for LLVM to handle in seconds.
const MAX_INSTRUCTIONS: u64 = 500_000;

/// LLVM's passes crash on these.
pub fn refuse_intrinsics_as_values(module: &Module, sources: &mut Sources) -> Result<()> {
    for intrinsic in module.functions().filter(|function| function.name().starts_with("llvm.")) {
        let as_value = |user: &Val| user.callee() != Some(intrinsic) || user.arguments().contains(&intrinsic);
        if let Some(user) = intrinsic.users().into_iter().find(as_value) {
            let message =
                format!("the intrinsic `{}` is used as a value, but has no address", intrinsic.name());
            return Err(sources.error_at(user, message));
        }
    }
    Ok(())
}

/// Nothing would run them, so their variables would start with wrong values.
pub fn refuse_constructors(module: &Module, sources: &mut Sources) -> Result<()> {
    match module
        .variable("llvm.global_ctors")
        .and_then(Val::initializer)
        .filter(|list| list.kind() == Kind::Aggregate)
    {
        Some(list) => {
            let error =
                sources.error_at(list.member(0).member(1), "a global variable needs a constructor to run");
            Err(Box::new(error.with_help("make it constexpr, or pass it as an argument")))
        }
        None => Ok(()),
    }
}

pub fn check_inlining(kernels: &[Val], sources: &mut Sources) -> Result<()> {
    let mut sizes = HashMap::new();
    for &kernel in kernels {
        if inlined_size(kernel, &mut sizes, sources)? > MAX_INSTRUCTIONS {
            let name = kernel.name();
            let message = format!("with its calls inlined, `{name}` has over {MAX_INSTRUCTIONS} operations");
            let error = sources.error_at(kernel, message);
            return Err(Box::new(
                error.with_help("each call gets hardware of its own; call from a loop instead"),
            ));
        }
    }
    Ok(())
}

/// A function has no size while its callees are being measured.
fn inlined_size(function: Val, sizes: &mut HashMap<Val, Option<u64>>, sources: &mut Sources) -> Result<u64> {
    sizes.insert(function, None);
    let mut total = 0u64;
    for instruction in function.instructions() {
        let size = match instruction.callee().filter(|callee| callee.is_definition()) {
            None => 1,
            Some(callee) => match sizes.get(&callee) {
                Some(&Some(size)) => size,
                Some(None) => {
                    let message =
                        format!("`{}` is recursive, and hardware has no stack", source_name(&callee.name()));
                    return Err(Box::new(
                        sources.error_at(instruction, message).with_help("write it as a loop"),
                    ));
                }
                None => inlined_size(callee, sizes, sources)?,
            },
        };
        total = total.saturating_add(size);
    }
    sizes.insert(function, Some(total));
    Ok(total)
}
