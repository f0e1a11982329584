//! Operations that take an enable.

use weir_ir::{Access, OpKind, Place, Value};

use super::Compiler;
use crate::code::{Barrier, ChannelOp, Instruction, Print, Site, Slot, Transfer, Words, push, word_widths};

impl Compiler<'_> {
    pub(super) fn effect(&mut self, value: Value) -> Vec<Slot> {
        let op = &self.kernel.ops[value];
        let (enable, span) = (self.low(op.args[0]), op.span);
        match op.kind {
            OpKind::Load(ref access) => {
                let result = self.new_words(op.width);
                for (index, width) in word_widths(op.width).enumerate() {
                    self.transfer(value, access, enable, result.slots[index], 64 * index as u32, width);
                }
                return result.slots;
            }
            OpKind::Store(ref access) => self.store(value, access),
            OpKind::ChannelRead { channel, blocking } => {
                let data = self.new_words(op.width - u32::from(!blocking));
                let success = (!blocking).then(|| self.new_slot());
                self.channel_op(
                    enable,
                    ChannelOp { span, channel, writes: false, data: data.clone(), success },
                );
                let flag = success.map(|slot| Words { slots: vec![slot], width: 1 });
                return self.concat(&[data, flag.unwrap_or_default()]);
            }
            OpKind::ChannelWrite { channel, blocking } => {
                let (data, success) = (self.values[op.args[1]].clone(), (!blocking).then(|| self.new_slot()));
                self.channel_op(enable, ChannelOp { span, channel, writes: true, data, success });
                return Vec::from_iter(success);
            }
            OpKind::Barrier { .. } => {
                let counters = self.open_loops.iter().map(|open| self.low(open.it.counter)).collect();
                let index = push(&mut self.code.barriers, Barrier { span, counters });
                self.emit(Instruction::Barrier { enable, index });
            }
            OpKind::Print { ref format } => {
                let args = op.args[1..].iter().map(|&arg| self.values[arg].clone()).collect();
                let index = push(&mut self.code.prints, Print { format: format.clone(), args });
                self.emit(Instruction::Print { enable, index });
            }
            OpKind::Trap => self.emit(Instruction::Trap { enable, span }),
            // Nothing is reordered here, so a fence has nothing to do.
            _ => {}
        }
        Vec::new()
    }

    fn channel_op(&mut self, enable: Slot, op: ChannelOp) {
        let index = push(&mut self.code.channel_ops, op);
        self.emit(Instruction::Channel { enable, index });
    }

    fn store(&mut self, value: Value, access: &Access) {
        let [enables, data] = [0, 2].map(|index| self.values[self.kernel.ops[value].args[index]].clone());
        let lane_width = data.width / enables.width;
        for lane in 0..enables.width {
            let enable = self.field(&enables, lane, 1);
            for (index, width) in word_widths(lane_width).enumerate() {
                let low = lane * lane_width + 64 * index as u32;
                let part = self.field(&data, low, width);
                self.transfer(value, access, enable, part, low, width);
            }
        }
    }

    /// Loads or stores `width` bits of an access's data, from `low` upwards.
    fn transfer(&mut self, op: Value, access: &Access, enable: Slot, data: Slot, low: u32, width: u32) {
        let region = if let Place::OnChip(memory) = access.place { Some(self.region(memory)) } else { None };
        let promises = self.promises_about(op, &access.place, access.order);
        let inspect = self.code.audit || !promises.is_empty();
        let address_mask = weir_ir::word::mask(self.kernel.width(self.kernel.ops[op].args[1]).clamp(32, 64));
        let site =
            Site { op, offset: (low / 8).into(), address_mask, bytes: width as usize / 8, region, promises };
        let address = self.low(self.kernel.ops[op].args[1]);
        let transfer = Transfer { enable, address, data, site: push(&mut self.code.sites, site) };
        self.code.instructions.extend(inspect.then_some(Instruction::Inspect(transfer)));
        self.emit(match (&self.kernel.ops[op].kind, region) {
            (OpKind::Load(_), None) => Instruction::LoadGlobal(transfer),
            (OpKind::Load(_), Some(_)) => Instruction::LoadOnChip(transfer),
            (_, None) => Instruction::StoreGlobal(transfer),
            (_, Some(_)) => Instruction::StoreOnChip(transfer),
        });
    }
}
