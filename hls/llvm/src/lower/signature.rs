//! A kernel's name, attributes and parameters.

use weir_frontend::{Request, markers};
use weir_ir::{Kernel, KernelAttributes, OpKind, Param, ParamKind, Scalar, Value};

use super::{Lowering, attributes};
use crate::Result;
use crate::ll::{Shape, Val};
use crate::prepare::{Prepared, source_name};
use crate::sources::Sources;

/// As in aoc.
const DEFAULT_LOCAL_BYTES: u64 = 16 << 10;
/// In `kernel_arg_addr_space`, whatever the target.
const OPENCL_CONSTANT: u64 = 2;

/// With no body yet. Also gives whether a launch has one work-item.
pub fn kernel(
    prepared: &Prepared,
    function: Val,
    request: &Request,
    sources: &mut Sources,
) -> Result<(Kernel, bool)> {
    let span = sources.span_of(function).unwrap_or_default();
    let required = function.metadata("reqd_work_group_size");
    let extent = |node: Val, axis| node.node_operand(axis).and_then(Val::integer).unwrap_or(1) as u32;
    let known = KernelAttributes {
        required_group_size: required.map(|node| [0, 1, 2].map(|axis| extent(node, axis))),
        reassociate: request.reassociate,
        ..KernelAttributes::default()
    };
    let placed = |cause| sources.error(span, cause);
    let (attributes, is_task) =
        attributes::of_kernel(prepared.annotations.of(function), known).map_err(placed)?;
    let params =
        (0..).zip(function.parameters()).map(|(index, value)| parameter(prepared, function, index, value));
    let params = params.collect::<std::result::Result<Vec<_>, _>>().map_err(placed)?;
    let name = source_name(&function.name()).to_owned();
    if attributes.autorun && !params.is_empty() {
        return Err(placed(format!("`{name}` is autorun, so no host is there to give it arguments")));
    }
    Ok((Kernel { name, span, params, attributes, ..Kernel::default() }, is_task))
}

fn parameter(
    prepared: &Prepared,
    function: Val,
    index: u32,
    value: Val,
) -> std::result::Result<Param, String> {
    let layout = prepared.module.layout();
    let info = |kind: &str| function.metadata(&format!("kernel_arg_{kind}"))?.node_operand(index as usize);
    let text = |kind: &str| info(kind).and_then(Val::node_text);
    let unnamed =
        || Some(value.name()).filter(|name| !name.is_empty()).unwrap_or_else(|| format!("arg{index}"));
    let name = text("name").unwrap_or_else(unnamed).trim_start_matches(markers::UNUSED).to_owned();
    let type_name = text("type").unwrap_or_else(|| value.ty().text());
    let base_type = text("base_type").unwrap_or_default();
    if base_type.starts_with("image") && base_type.ends_with("_t") || base_type == "sampler_t" {
        return Err(format!("`{name}` has the type {type_name}, and weir has no images"));
    }
    let annotations = prepared.annotations.of_parameter(function, index as usize);
    let attribute = |name: &str| annotations.iter().find(|found| found.name == name);

    let (lane, lanes) = value.ty().lanes();
    let bytes = layout.bytes(lane) as u32;
    let kind = match (lane.shape(), function.by_value_type(index)) {
        (_, Some(ty)) => ParamKind::Bytes((layout.bytes(ty) as u32).max(1)),
        (Shape::Pointer, _) if lanes == 1 && lane.is_local_pointer() => ParamKind::Local {
            bytes: attribute("local_mem_size").map_or(Ok(DEFAULT_LOCAL_BYTES), |size| size.number())?,
        },
        (Shape::Pointer, _) if lanes == 1 => ParamKind::Buffer {
            restrict: function.has_attribute(Some(index), "noalias")
                || text("type_qual").is_some_and(|qualifiers| qualifiers.contains("restrict")),
            constant: info("addr_space").and_then(Val::integer) == Some(OPENCL_CONSTANT),
            location: attribute("buffer_location").and_then(|location| location.texts.first().cloned()),
        },
        (Shape::Float(_), _) => ParamKind::Number { scalar: Scalar::Float { bytes }, lanes },
        (Shape::Integer(..=64), _)
            if base_type.starts_with('u') || function.has_attribute(Some(index), "zeroext") =>
        {
            ParamKind::Number { scalar: Scalar::Unsigned { bytes }, lanes }
        }
        (Shape::Integer(..=64), _) => ParamKind::Number { scalar: Scalar::Signed { bytes }, lanes },
        (Shape::Integer(_) | Shape::Struct(_) | Shape::Array(..), _) if bytes > 0 => {
            ParamKind::Bytes(bytes * lanes)
        }
        _ => return Err(format!("a host cannot pass `{name}`, of the type {type_name}")),
    };
    Ok(Param { name, type_name, kind })
}

impl Lowering<'_> {
    pub(super) fn parameter(&mut self, index: u32, value: Val) -> Vec<Value> {
        let param = self.emit.kernel.params[index as usize].clone();
        if value.ty().is_pointer() && !matches!(param.kind, ParamKind::Buffer { .. }) {
            return self.address_of(value).to_vec();
        }
        let bits = self.emit.source(OpKind::Param(index), 8 * param.bytes());
        self.emit.kernel.ops[bits].name = Some(param.name);
        if value.ty().is_pointer() {
            return vec![bits, self.null()[1]];
        }
        self.unpacked(bits, value)
    }
}
