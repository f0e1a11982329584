//! Instances of the pipelined operators.

use weir_rtl::arithmetic::accumulator;
use weir_rtl::netlist::{Expr, Net};

use super::Emitter;
use crate::graph::NodeId;
use crate::report::operation;

/// An operator that several nodes take turns on.
pub struct Shared {
    result: Net,
    /// When each has its turn, and its operands.
    turns: Vec<(Expr, Vec<Expr>)>,
}

impl Emitter<'_, '_> {
    pub(super) fn operator(&mut self, id: NodeId, operands: Vec<Expr>, result: Net) {
        let operator =
            self.operators.of(&self.plan.graph, id).expect("every other pure node is an expression");
        let clock = (operator.timing.latency > 0).then(|| ("clk", self.system.netlist.clock.into()));
        let inputs = clock.into_iter().chain(["a", "b", "c"].into_iter().zip(operands));
        self.system.netlist.instance(
            self.scope(),
            &operator.cell,
            operation(self.plan, id),
            inputs,
            [("y", result)],
        );
    }

    pub(super) fn take_turn(&mut self, owner: NodeId, now: Expr, operands: Vec<Expr>) -> Expr {
        let mut shared = self.shared.remove(&owner).unwrap_or_else(|| Shared {
            result: self.net(operation(self.plan, owner), self.plan.graph.nodes[owner].width),
            turns: Vec::new(),
        });
        shared.turns.push((now, operands));
        self.shared.entry(owner).or_insert(shared).result.into()
    }

    pub(super) fn shared_operators(&mut self) {
        for (owner, Shared { result, turns }) in std::mem::take(&mut self.shared) {
            self.move_to(self.level, self.plan.graph.nodes[owner].span);
            self.comment(&format!("One operator for {} operations", turns.len()));
            let mut operand = |place: usize| {
                let choices = turns.iter().map(|(now, operands)| (now.clone(), operands[place].clone()));
                self.register("operand", true.into(), Expr::one_of(choices.collect())).into()
            };
            let operands = (0..turns[0].1.len()).map(&mut operand).collect();
            self.operator(owner, operands, result);
        }
    }

    pub(super) fn accumulate(
        &mut self,
        id: NodeId,
        now: Expr,
        args: Vec<Expr>,
        ready: &mut Vec<Expr>,
    ) -> Expr {
        let [first, init, enable, a, b] = args.try_into().expect("an accumulator has five arguments");
        let begins = self.taps[&(self.plan.graph.nodes[id].args[0], 0)].clone();
        ready.push(!Expr::all([begins, self.pipelines[&self.plan.clusters.home(id)].at(1)]));
        let sum = self.net(self.name_of(id), init.width);
        let inputs = [
            ("clk", self.system.netlist.clock.into()),
            ("load", Expr::all([now.clone(), first])),
            ("init", init),
            ("step", Expr::all([now, enable])),
            ("a", a),
            ("b", b),
        ];
        self.system.netlist.instance(
            self.scope(),
            &accumulator(self.plan.input.target).cell,
            "accumulator",
            inputs,
            [("y", sum)],
        );
        sum.into()
    }
}
