//! Joins the programs of several objects. Channels of one name become one channel.

use std::path::PathBuf;

use weir_ir::{Channel, ChannelId, OpKind, Program, Span};
use weir_runtime::{Binary, file_error};

use crate::build::{is_container, read_container};
use crate::failure::Result;

/// With one object, it keeps its hardware.
pub fn link(objects: &[PathBuf]) -> Result<Binary> {
    if let Some(source) = objects.iter().find(|input| !is_container(input)) {
        return Err(
            file_error(source, "aoc takes objects or sources, not both; compile this with -c first").into()
        );
    }
    let mut whole = read_container(&objects[0])?;
    for path in &objects[1..] {
        let part = read_container(path)?;
        if part.board != whole.board {
            let (first, boards) = (objects[0].display(), [&part.board.name, &whole.board.name]);
            let cause = format!("it was built for `{}`, and {first} for `{}`", boards[0], boards[1]);
            return Err(file_error(path, cause).into());
        }
        append(&mut whole.program, part.program).map_err(|cause| file_error(path, cause))?;
        whole.hardware = None;
    }
    Ok(whole)
}

fn append(whole: &mut Program, part: Program) -> std::result::Result<(), String> {
    if !part.variables.bytes.is_empty() {
        if !whole.variables.bytes.is_empty() {
            return Err("only one object may have program-scope variables; give aoc the .cl files".into());
        }
        whole.variables = part.variables;
    }
    let earlier_files = whole.files.len() as u32;
    let moved = |span: Span| Span { file: span.file.saturating_add(earlier_files), ..span };
    whole.files.extend(part.files);
    let channels =
        part.channels.values().map(|it| join(whole, Channel { span: moved(it.span), ..it.clone() }));
    let channels = channels.collect::<std::result::Result<Vec<_>, _>>()?;
    for mut kernel in part.kernels {
        if whole.kernels.iter().any(|other| other.name == kernel.name) {
            return Err(format!("an earlier object has a kernel `{}` too", kernel.name));
        }
        kernel.span = moved(kernel.span);
        kernel.loops.values_mut().for_each(|it| it.span = moved(it.span));
        kernel.memories.values_mut().for_each(|it| it.span = moved(it.span));
        for op in kernel.ops.values_mut() {
            op.span = moved(op.span);
            if let OpKind::ChannelRead { channel, .. } | OpKind::ChannelWrite { channel, .. } = &mut op.kind {
                *channel = *channels.get(channel.as_u32() as usize).unwrap_or(channel);
            }
        }
        whole.kernels.push(kernel);
    }
    Ok(())
}

fn join(whole: &mut Program, channel: Channel) -> std::result::Result<ChannelId, String> {
    let Some((id, known)) = whole.channels.iter_mut().find(|(_, known)| known.name == channel.name) else {
        return Ok(whole.channels.push(channel));
    };
    if (known.width, &known.io) != (channel.width, &channel.io) {
        return Err(format!("an earlier object gives channel `{}` another size or `io`", channel.name));
    }
    known.depth = known.depth.max(channel.depth);
    Ok(id)
}
