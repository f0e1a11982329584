//! `printf`. Strings become part of the format, so only numbers leave the kernel.

use weir_ir::{OpKind, Value};

use super::Lowering;
use crate::Result;
use crate::ll::{Opcode, Val};

const CONVERSIONS: &[u8] = b"diouxXfFeEgGaAcsp%";

/// Applies a conversion's `-`, width and precision.
fn lay_out(mut text: Vec<u8>, layout: &[u8]) -> Vec<u8> {
    let layout = String::from_utf8_lossy(layout);
    let (width, precision) =
        layout.split_once('.').map_or((&*layout, None), |(width, rest)| (width, Some(rest)));
    if let Some(precision) = precision {
        text.truncate(precision.parse().unwrap_or(0));
    }
    let least: u16 = width.trim_start_matches(['-', '+', ' ', '#']).parse().unwrap_or(0);
    let padding = vec![b' '; usize::from(least).saturating_sub(text.len())];
    if width.contains('-') { [text, padding].concat() } else { [padding, text].concat() }
}

impl Lowering<'_> {
    pub(super) fn print(&mut self, call: Val, implied_format: Option<&[u8]>) -> Result<Vec<Value>> {
        let mut arguments = call.arguments().into_iter();
        let source =
            implied_format.map_or_else(|| self.text(arguments.next()), |format| Ok(format.to_vec()))?;
        let (mut format, mut values, mut rest) = (Vec::new(), Vec::new(), source.as_slice());
        while let Some(start) = rest.iter().position(|&byte| byte == b'%')
            && let Some(length) = rest[start + 1..].iter().position(|byte| CONVERSIONS.contains(byte))
        {
            let (done, after) = rest.split_at(start + length + 2);
            match done[done.len() - 1] {
                b's' => {
                    format.extend(&done[..start]);
                    for byte in lay_out(self.text(arguments.next())?, &done[start + 1..][..length]) {
                        format.extend(if byte == b'%' { vec![byte; 2] } else { vec![byte] });
                    }
                }
                b'%' => format.extend(done),
                _ => {
                    format.extend(done);
                    if let Some(value) = arguments.next() {
                        // Printing widens a float anyway, and in hardware that has a price.
                        values.push(self.packed(if value.is(Opcode::LLVMFPExt) {
                            value.operand(0)
                        } else {
                            value
                        })?);
                    }
                }
            }
            rest = after;
        }
        format.extend(rest);
        self.note_counted_effect();
        self.effect(OpKind::Print { format }, &values, 0);
        Ok(self.zeros(call.ty()))
    }

    fn text(&self, pointer: Option<Val>) -> Result<Vec<u8>> {
        let text = pointer.and_then(|pointer| pointer.string(self.layout));
        text.ok_or_else(|| {
            self.refuse("printf's format, and what it prints with %s, must each be one string literal")
        })
    }
}
