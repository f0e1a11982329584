//! A channel joins one writing kernel to one reading kernel.

use std::collections::HashMap;

use crate::{Diagnostic, OpKind, Program};

/// For a program whose loops are unrolled, since until then an index may seem to choose any channel.
pub fn check_channel_ends(program: &Program) -> Result<(), Diagnostic> {
    let mut ends = HashMap::new();
    for kernel in &program.kernels {
        for site in kernel.ops_within(None).into_iter().map(|value| &kernel.ops[value]) {
            let (id, verb, opposite) = match site.kind {
                OpKind::ChannelRead { channel, .. } => (channel, "read", "write"),
                OpKind::ChannelWrite { channel, .. } => (channel, "write", "read"),
                _ => continue,
            };
            let (channel, at) = (&program.channels[id], || site.span.position(&program.files));
            let (first, first_span) = *ends.entry((id, verb)).or_insert((&kernel.name, site.span));
            if *first != kernel.name {
                let message =
                    format!("both `{first}` and `{}` {verb} the channel `{}`", kernel.name, channel.name);
                let other = format!(
                    "{}: the other place; give each kernel a channel of its own",
                    first_span.position(&program.files)
                );
                return Err(Diagnostic::error(at(), message).with_help(other));
            }
            if channel.io.is_some() && ends.contains_key(&(id, opposite)) {
                let message = format!(
                    "`{}` is read and written, but an io channel has one end off the chip",
                    channel.name
                );
                return Err(Diagnostic::error(at(), message));
            }
        }
    }
    Ok(())
}
