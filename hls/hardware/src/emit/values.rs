//! Pure operations, and the registers in which results wait.

use std::collections::BTreeSet;

use weir_ir::{Binary, Compare, OpKind, Unary};
use weir_rtl::fifo;
use weir_rtl::netlist::Expr;

use super::Emitter;
use crate::graph::{Kind, NodeId};
use crate::report::operation;

/// A wait of so many cycles, and of so many bits in all, is cheaper in RAM.
const RAM_CYCLES: u32 = 8;
const RAM_BITS: u32 = 200;

impl<'e> Emitter<'e, '_> {
    pub(super) fn name_of(&self, id: NodeId) -> &'e str {
        let node = &self.plan.graph.nodes[id];
        node.name.as_deref().unwrap_or_else(|| operation(self.plan, id))
    }

    pub(super) fn compute(&mut self, id: NodeId, operands: Vec<Expr>) -> Expr {
        let (node, name) = (&self.plan.graph.nodes[id], self.name_of(id));
        let operand = |place: usize| operands[place].clone();
        let operator = self.operators.of(&self.plan.graph, id);
        let is_plain = operator.as_ref().is_none_or(|operator| operator.timing.latency == 0);
        match &node.kind {
            Kind::Pure(OpKind::Const(bits)) => Expr::constant(bits.clone(), node.width),
            Kind::Pure(OpKind::Unary(Unary::Not)) => !operand(0),
            Kind::Pure(OpKind::Select) => Expr::select(operand(0), operand(1), operand(2)),
            Kind::Pure(OpKind::Extend(sign)) => operands[0].resize(*sign, node.width),
            Kind::Pure(OpKind::Extract { low }) => operands[0].slice(*low, node.width),
            Kind::Pure(OpKind::Concat) => Expr::concat(operands),
            Kind::Pure(OpKind::Register) => {
                self.system.netlist.register(self.scope(), name, true.into(), operand(0)).into()
            }
            Kind::Pure(OpKind::Table(entries)) => {
                let entry = self.net(name, node.width);
                self.system.netlist.table(entry, operand(0), entries);
                entry.into()
            }
            &Kind::Pure(OpKind::Binary(
                op @ (Binary::Add | Binary::Sub | Binary::And | Binary::Or | Binary::Xor),
            )) if is_plain => Expr::binary(op, operand(0), operand(1)),
            // Synthesis builds a `<` larger and slower than the operator that stands for it.
            &Kind::Pure(OpKind::Compare(op @ (Compare::Equal | Compare::NotEqual))) if is_plain => {
                Expr::compare(op, operand(0), operand(1))
            }
            _ => {
                let result = self.net(name, node.width);
                self.operator(id, operands, result);
                result.into()
            }
        }
    }

    /// A node's result as a later node of its cluster sees it.
    pub(super) fn tap(&self, id: NodeId, stage: u32) -> Expr {
        let waited = if self.plan.graph.nodes[id].level.is_some() { stage - self.plan.end(id) } else { 0 };
        self.taps[&(id, waited)].clone()
    }

    /// Keeps a result for as many cycles as each of its uses comes later.
    pub(super) fn delay(&mut self, id: NodeId, mut value: Expr, waits: &BTreeSet<u32>) {
        let (home, name) = (self.plan.clusters.home(id), self.name_of(id));
        let interval = self.pipelines[&home].interval;
        self.taps.insert((id, 0), value.clone());
        // The cycles of waiting that `value` covers.
        let mut covered = 0;
        for &wait in waits {
            let cycles = wait.saturating_sub(covered);
            if interval == 1
                && cycles >= RAM_CYCLES
                && cycles * value.width >= RAM_BITS
                && !value.is_constant()
            {
                let (cell, delayed) = (
                    fifo::delay(value.width, cycles, &self.plan.input.target.device),
                    self.net(name, value.width),
                );
                self.clocked(&cell, "delay", vec![("in", value)], vec![("out", delayed)]);
                (value, covered) = (delayed.into(), wait);
            }
            while covered < wait && !value.is_constant() {
                // With time between iterations, a register holds its value until the next comes.
                let enable = if interval == 1 {
                    true.into()
                } else {
                    self.pipelines[&home].at(self.plan.end(id) + covered)
                };
                value = self.register(name, enable, value).into();
                covered = covered.saturating_add(interval);
            }
            self.taps.insert((id, wait), value.clone());
        }
    }
}
