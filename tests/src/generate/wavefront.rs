//! Tables that are filled in place, as by dynamic programming or a Gauss-Seidel sweep.

use super::types::{Type, UINT};
use super::{Bounded, Generator};

/// Around the table, in rows and in columns.
const MARGIN: i64 = 2;
const NEIGHBOURS: [(i64, i64); 3] = [(-1, 0), (-1, -1), (0, -1)];
const OTHERS: [(i64, i64); 8] = [(-1, 1), (0, 1), (1, 0), (1, -1), (0, 0), (-2, 0), (-1, -2), (0, -2)];

struct Table {
    name: String,
    ty: Type,
    counters: [String; 2],
    ends: [Bounded; 2],
    /// Rows may overlap, touch or lie apart.
    pitch: Bounded,
}

impl Table {
    fn at(&self, row: i64, column: &str) -> String {
        let [i, j] = &self.counters;
        format!("{}[({i} + {}) * ({}) + {j} + {MARGIN} + {column}]", self.name, MARGIN + row, self.pitch.text)
    }
}

impl Generator {
    pub(super) fn wavefront(&mut self) -> Option<String> {
        let ((target, ty), ends) = (self.matrix(true)?, [self.trip_count()?, self.trip_count()?]);
        self.affords(ends[0].high * ends[1].high).then_some(())?;
        let padded = ends[1].plus(&Bounded::constant(self.pick(&[0, 0, 1, 1, 2, 4])));
        let pitch = if self.chance(0.15) { self.size() } else { padded };
        self.reserve_in(&target, (ends[0].high + 2 * MARGIN) * pitch.high + ends[1].high + 2 * MARGIN + 1);
        let table = Table {
            name: target.name.clone(),
            ty,
            counters: ["i", "j"].map(|it| self.name(it)),
            ends,
            pitch,
        };
        let ([i, j], [rows, columns]) = (&table.counters, &table.ends);
        let body = self.with_counter(i, rows, |this| {
            let shift = format!("int {i}_shift = (int)({} % 4u) - 2;\n", this.term(UINT));
            let cell = this.with_counter(j, columns, |this| this.table_cell(&table));
            format!("{shift}{}{cell}}}\n", this.regular_head(j, "0", &columns.text))
        });
        Some(format!("{}{body}}}\n", self.regular_head(i, "0", &rows.text)))
    }

    fn table_cell(&mut self, table: &Table) -> String {
        let (ty, is_guarded) = (table.ty, self.chance(0.5));
        let mut taps: Vec<_> = NEIGHBOURS.into_iter().filter(|_| self.chance(0.8)).collect();
        taps.extend(OTHERS.into_iter().filter(|_| self.chance(0.08)));
        let mut value = self.term(ty);
        if self.chance(0.15) {
            value = format!(
                "({ty})({})",
                self.combine(ty, &value, &table.at(-1, &format!("{}_shift", table.counters[0])))
            );
        }
        for (row, column) in taps {
            let mut tap = table.at(row, &column.to_string());
            let mut tests: Vec<_> =
                (0..2).filter_map(|axis| self.edge(table, axis, [row, column][axis])).collect();
            tests.retain(|_| is_guarded && self.chance(0.9));
            if self.chance(0.2) {
                tests.push(format!("({} & 2)", self.term(UINT)));
            }
            if !tests.is_empty() {
                tap = format!("({} ? {tap} : {})", tests.join(" && "), self.constant(ty));
            }
            value = match !ty.is_float() && ty.lanes == 1 && self.chance(0.3) {
                true => format!("{}(({ty})({value}), ({ty}){tap})", self.pick(&["min", "max"])),
                false => format!("({ty})({})", self.combine(ty, &value, &tap)),
            };
        }
        let guard = if self.chance(0.12) { format!("if ({} & 2) ", self.term(UINT)) } else { String::new() };
        format!("{guard}{} = {value};\n", table.at(0, "0"))
    }

    /// A test that a neighbour lies within the table, which may be off by one.
    fn edge(&mut self, table: &Table, axis: usize, offset: i64) -> Option<String> {
        let (counter, end) = (&table.counters[axis], &table.ends[axis].text);
        let steps = offset.abs() - i64::from(self.chance(0.1));
        let ways = match offset {
            0 => return None,
            ..0 => [format!("{counter} >= {steps}"), format!("{counter} != {}", steps - 1)],
            _ => [format!("{counter} + {steps} < {end}"), format!("{counter} != {end} - {steps}")],
        };
        Some(self.pick(&ways))
    }
}
