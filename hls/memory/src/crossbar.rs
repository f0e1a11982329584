//! Routes the requests of a bundle to their banks, and the words back.
//!
//! All requests of a bundle move by the same amounts, so a rank of two-way switches for each bit of
//! an amount does what would otherwise take a multiplexer over all requests at every bank.

use std::collections::BTreeMap;

use weir_ir::Value;

use crate::layout::{Motion, MotionShape};
use crate::wires::Wires;

/// What a bank is asked.
#[derive(Clone, Copy)]
pub struct Command {
    pub enable: Value,
    pub row: Value,
    pub data: Option<Value>,
}

struct Rank {
    condition: Value,
    shape: MotionShape,
    amount: u64,
    /// Where requests may be before it.
    places: Vec<u64>,
}

#[derive(Default)]
pub struct Crossbar {
    ranks: Vec<Rank>,
}

impl Crossbar {
    /// From the banks that the commands start at, to all that they may reach.
    pub fn send(
        &mut self,
        w: &mut Wires,
        motions: &[Motion],
        mut at: BTreeMap<u64, Command>,
    ) -> BTreeMap<u64, Command> {
        for &Motion { amount, shape } in motions {
            let number = w.number(amount, shape.amount_bits());
            for bit in 0..shape.amount_bits() {
                let (condition, amount) = (w.extract(number, bit, 1), 1 << bit);
                let mut inputs: BTreeMap<u64, [Option<Command>; 2]> = BTreeMap::new();
                for (&place, &command) in &at {
                    inputs.entry(place).or_default()[0] = Some(command);
                    inputs.entry(shape.apply(place, amount)).or_default()[1] = Some(command);
                }
                self.ranks.push(Rank { condition, shape, amount, places: at.into_keys().collect() });
                at = inputs
                    .into_iter()
                    .filter_map(|(place, pair)| Some((place, switch(w, condition, pair)?)))
                    .collect();
            }
        }
        at
    }

    /// From the banks' words, to the word of the request that started at each bank.
    pub fn receive(&self, w: &mut Wires, words: BTreeMap<u64, Value>) -> BTreeMap<u64, Value> {
        self.ranks.iter().rev().fold(words, |words, rank| {
            let word =
                |&place: &u64| match (words.get(&rank.shape.apply(place, rank.amount)), words.get(&place)) {
                    (Some(&moved), Some(&unmoved)) => Some((place, w.select(rank.condition, moved, unmoved))),
                    (moved, unmoved) => Some((place, *moved.or(unmoved)?)),
                };
            rank.places.iter().filter_map(word).collect()
        })
    }
}

fn switch(w: &mut Wires, condition: Value, inputs: [Option<Command>; 2]) -> Option<Command> {
    match inputs {
        [Some(unmoved), Some(moved)] => Some(Command {
            enable: w.select(condition, moved.enable, unmoved.enable),
            row: w.select(condition, moved.row, unmoved.row),
            data: moved.data.zip(unmoved.data).map(|(moved, unmoved)| w.select(condition, moved, unmoved)),
        }),
        [None, Some(moved)] => Some(Command { enable: w.when(condition, moved.enable), ..moved }),
        [Some(unmoved), None] => {
            let stays = w.not(condition);
            Some(Command { enable: w.when(stays, unmoved.enable), ..unmoved })
        }
        [None, None] => None,
    }
}
