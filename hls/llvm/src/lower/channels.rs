//! A channel is the address of a marked variable, or of an element of one.

use std::collections::HashMap;

use weir_frontend::markers;
use weir_ir::{Channel, ChannelId, Compare, OpKind, PrimaryMap, Value};

use super::Lowering;
use super::memories::array_shape;
use crate::Result;
use crate::ll::{Kind, Opcode, Shape, Val};
use crate::objects::UNKNOWN;

/// An index that is not a constant gives an operation for each channel that it may choose.
const MAX_CHOICES: u64 = 4096;

/// The modes of an operation, beside 0 for one that never waits.
const BLOCKING: u64 = 1;
const AS_DECLARED: u64 = 2;

/// Those that the kernels so far use.
#[derive(Default)]
pub struct Channels {
    pub table: PrimaryMap<ChannelId, Channel>,
    ids: HashMap<(Val, u64), ChannelId>,
}

impl Lowering<'_> {
    /// The channels that an address may be, each with whether it is.
    fn channels_at(&mut self, address: Val) -> Result<Vec<(Value, ChannelId)>> {
        let [offset, tag] = self.pointer(address)?;
        let mut choices = Vec::new();
        for object in self.objects.of(address).into_iter().filter(|&object| object != UNKNOWN) {
            let is_channel =
                |&origin: &Val| self.annotations.of(origin).iter().any(|a| a.name == markers::CHANNEL);
            let variable = self.objects.all[object].origin.filter(is_channel);
            let variable = variable.ok_or_else(|| self.refuse("the first argument is not a channel"))?;
            let (element, shape) = array_shape(variable.value_type());
            let (bytes, count) = (self.layout.bytes(element).max(1), shape.iter().product::<u64>());
            let indices: Vec<_> = match self
                .emit
                .known(offset)
                .map(|known| vec![known])
                .or(self.offsets(address))
            {
                Some(offsets) => {
                    offsets.into_iter().map(|offset| offset / bytes).filter(|&index| index < count).collect()
                }
                None if count <= MAX_CHOICES => (0..count).collect(),
                None => {
                    return Err(self.refuse(format!("this index chooses among over {MAX_CHOICES} channels")));
                }
            };
            let is_this_array = self.emit.compare_with(Compare::Equal, tag, object);
            for index in indices {
                let is_this_element = self.emit.compare_with(Compare::Equal, offset, index * bytes);
                choices.push((self.emit.and(is_this_array, is_this_element), self.channel(variable, index)?));
            }
        }
        if choices.is_empty() && self.emit.known(self.enable) == Some(1) {
            return Err(self.refuse("this index is outside the array of channels"));
        }
        Ok(choices)
    }

    /// What the offset of `array[i][j]` may be, where only some of the subscripts are constants.
    fn offsets(&self, address: Val) -> Option<Vec<u64>> {
        let (base, offset) = address.base_and_offset(self.layout);
        if base.kind() == Kind::Variable {
            return Some(vec![offset]);
        }
        let address = Some(address.uncast()).filter(|address| address.is(Opcode::LLVMGetElementPtr))?;
        let (Shape::Array(element, extent @ ..=MAX_CHOICES), &[base, whole, index]) =
            (address.indexed_type().shape(), &address.operands()[..])
        else {
            return None;
        };
        let known = index.integer().or_else(|| self.emit.known(*self.values.get(&index)?.first()?));
        let (bases, stride) =
            (self.offsets(base).filter(|_| whole.integer() == Some(0))?, self.layout.bytes(element));
        let indices = known.map_or(0..extent, |known| known.min(extent)..known.saturating_add(1).min(extent));
        let all: Vec<_> =
            bases.iter().flat_map(|base| indices.clone().map(move |index| base + index * stride)).collect();
        (all.len() as u64 <= MAX_CHOICES).then_some(all)
    }

    fn channel(&mut self, variable: Val, index: u64) -> Result<ChannelId> {
        if let Some(&known) = self.channels.ids.get(&(variable, index)) {
            return Ok(known);
        }
        let (element, shape) = array_shape(variable.value_type());
        let (array, span) = self.declaration(variable);
        let (mut subscripts, mut rest) = (String::new(), index);
        for extent in shape.into_iter().rev() {
            subscripts.insert_str(0, &format!("[{}]", rest % extent));
            rest /= extent;
        }
        let attribute = |name: &str| self.annotations.of(variable).iter().find(|found| found.name == name);
        let span = span.unwrap_or(self.emit.span);
        let depth = self
            .annotations
            .of(variable)
            .iter()
            .filter(|found| found.name == "depth")
            .flat_map(|depth| &depth.numbers)
            .max()
            .map_or(Ok(1), |&n| i32::try_from(n));
        let depth =
            depth.map_err(|_| self.sources.error(span, format!("the depth of `{array}` is out of range")))?;
        let id = self.channels.table.push(Channel {
            name: array + &subscripts,
            span,
            width: 8 * self.layout.bytes(element) as u32,
            depth: depth.max(1) as u32,
            io: attribute("io").and_then(|io| io.texts.first().cloned()),
        });
        self.channels.ids.insert((variable, index), id);
        Ok(id)
    }

    /// One operation for each channel, and the result of the chosen one.
    fn on_channels(
        &mut self,
        address: Val,
        data: &[Value],
        width: u32,
        kind: impl Fn(ChannelId) -> OpKind,
    ) -> Result<Value> {
        // A kernel that asks for no id still sends or takes a value for each work-item of a required group.
        if self.emit.kernel.attributes.required_group_size.is_some_and(|size| size != [1; 3]) {
            self.note_counted_effect();
        }
        let mut result = None;
        let choices =
            if self.emit.known(self.enable) == Some(0) { Vec::new() } else { self.channels_at(address)? };
        for (chosen, channel) in choices {
            let enable = self.emit.and(self.enable, chosen);
            let this = self.emit.op(kind(channel), &[&[enable], data].concat(), width);
            result = Some(
                result.filter(|_| width > 0).map_or(this, |other| self.emit.select(chosen, this, other)),
            );
        }
        Ok(result.filter(|_| width > 0).unwrap_or_else(|| self.emit.constant(0u8, width.max(1))))
    }

    /// The variable behind an address, and whether an operation in that mode waits for it.
    fn channel_variable(&self, address: Val, mode: Val) -> Result<(Val, bool)> {
        let origin = self.objects.of(address).into_iter().find_map(|object| self.objects.all[object].origin);
        let variable = origin.filter(|origin| origin.kind() == Kind::Variable);
        let variable = variable.ok_or_else(|| self.refuse("the first argument is not a channel"))?;
        let is_declared_blocking = self.annotations.of(variable).iter().any(|found| found.name == "blocking");
        Ok((
            variable,
            mode.integer() == Some(BLOCKING) || mode.integer() == Some(AS_DECLARED) && is_declared_blocking,
        ))
    }

    /// Gives the value, and on top whether it arrived.
    pub(super) fn read_channel(&mut self, address: Val, mode: Val) -> Result<Value> {
        let (variable, blocking) = self.channel_variable(address, mode)?;
        let width = 8 * self.layout.bytes(array_shape(variable.value_type()).0) as u32 + u32::from(!blocking);
        let read =
            self.on_channels(address, &[], width, |channel| OpKind::ChannelRead { channel, blocking })?;
        let arrived = self.emit.truth(true);
        Ok(if blocking && mode.integer() == Some(AS_DECLARED) {
            self.emit.concat(&[read, arrived])
        } else {
            read
        })
    }

    /// Gives whether it wrote.
    pub(super) fn write_channel(&mut self, address: Val, parcel: Val, mode: Val) -> Result<Value> {
        let (data, (_, blocking)) = (self.scalar(parcel)?, self.channel_variable(address, mode)?);
        let kind = |channel| OpKind::ChannelWrite { channel, blocking };
        let wrote = self.on_channels(address, &[data], u32::from(!blocking), kind)?;
        Ok(if blocking { self.emit.truth(true) } else { wrote })
    }
}
