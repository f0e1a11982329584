//! Corrects the reports for what later passes find dead. The order that kept two loops off a shared port
//! may have passed through such a site, and turns at a port may have been free beside such a loop.

use std::collections::{BTreeSet, HashMap};

use weir_ir::{Kernel, Stmt};
use weir_report::{Collision, Memory};

use crate::mapped::Mapped;

impl Mapped {
    /// `built` is the mapped kernel after those passes.
    pub fn reports_of(&self, built: &Kernel) -> Vec<Memory> {
        let (mut reports, mut bodies) = (self.reports.clone(), HashMap::new());
        built.walk(|stmt, around| {
            if let Stmt::Op(value) = stmt {
                bodies.extend(built.memory_of(value).map(|memory| ((value, memory), around)));
            }
        });
        for bank in &self.memories {
            let live: Vec<_> = bank
                .sites
                .iter()
                .filter_map(|site| Some((site, bodies.get(&(site.access, bank.id))?)))
                .collect();
            let lost_its_loops = |id| built.is_innermost(id) && !self.kernel.is_innermost(id);
            let sharers = live.iter().filter(|(site, body)| {
                let mut others =
                    live.iter().filter(|(other, _)| other.port == site.port && other.access != site.access);
                others.any(|(_, its)| {
                    if its == body { body.is_some_and(lost_its_loops) } else { live.len() < bank.sites.len() }
                })
            });
            let report = &mut reports[bank.report];
            let lines: BTreeSet<_> = sharers
                .filter(|_| report.conflict_free)
                .map(|(site, _)| built.ops[site.access].span.line)
                .collect();
            if !lines.is_empty() {
                let accesses = (0..report.accesses.len())
                    .filter(|&at| lines.contains(&report.accesses[at].at.line))
                    .collect();
                let lines: Vec<_> = lines.iter().map(u32::to_string).collect();
                report.conflict_free = false;
                report.collisions.push(Collision {
                    accesses,
                    cycles: 1,
                    cause: format!(
                        "accesses on line {} share a port, and the access or inner loop that would keep them apart never runs",
                        lines.join(", ")
                    ),
                    advice: format!("`weir explore FILE --sweep {}` lists plans with more ports", report.name),
                });
            }
        }
        reports
    }
}

#[cfg(test)]
mod tests {
    use weir_boards::Target;

    use crate::Mapped;

    /// Only the store orders the two loops that read.
    const READ_WRITE_READ: &str = r#"
file "k.cl"
kernel "k" @1:1 {
  param "out" "int*" buffer restrict
  param "n" "int" signed 4
  memory m0 "cells" private 1024 element 4 shape [256] {"read_ports":1,"simple_dual_port":true} @2:1
  v0:1 = const 1
  v1:64 = param 0
  v2:32 = param 1
  v3:32 = const 0
  loop l0 if v0 for v4:32 below v2 @3:1 {
    carry v5:32 from v3 next v6 result v7:32
    v6:32 = load m0 align 4 v0, v5 @3:2
  }
  v8:0 = store m0 align 4 v0, v2, v2 @4:1
  loop l1 if v0 for v9:32 below v2 @5:1 {
    carry v10:32 from v3 next v11 result v12:32
    v11:32 = load m0 align 4 v0, v10 @5:2
  }
  v13:32 = add v7, v12
  v14:0 = store global [0] align 4 v0, v1, v13 @6:1
}"#;

    const AROUND_A_LOOP: &str = r#"
file "k.cl"
kernel "k" @1:1 {
  param "out" "int*" buffer restrict
  param "n" "int" signed 4
  memory m0 "cells" private 1024 element 4 shape [256] {"read_ports":1,"simple_dual_port":true,"banks":1} @2:1
  v0:1 = const 1
  v1:64 = param 0
  v2:32 = param 1
  v3:32 = const 100
  v4:0 = store m0 align 4 v0, v2, v2 @3:1
  loop l0 if v0 for v5:32 below v2 @4:1 {
    v6:32 = load m0 align 4 v0, v5 @5:1
    v7:32 = load m0 align 4 v0, v6 @6:1
    loop l1 if v0 for v8:32 below v3 @7:1 {
      v9:0 = store global [0] align 4 v0, v1, v7 @8:1
    }
  }
}"#;

    fn map_free_of_conflicts(text: &str) -> Mapped {
        let (program, target) = (weir_ir::parse("k.ir", text).unwrap(), Target::named("a10gx").unwrap());
        let mapped = crate::map(&program.kernels[0], &program.files, &target).unwrap();
        assert!(mapped.reports_of(&mapped.kernel)[0].conflict_free);
        mapped
    }

    #[test]
    fn a_dead_store_orders_nothing() {
        let mapped = map_free_of_conflicts(READ_WRITE_READ);
        let (old, mut built) = (&mapped.kernel, mapped.kernel.clone());
        built.body.retain(|stmt| stmt.op().is_none_or(|value| old.memory_of(value).is_none()));
        let report = &mapped.reports_of(&built)[0];
        assert!(!report.conflict_free);
        assert_eq!(report.collisions[0].accesses, [0, 2]);
    }

    #[test]
    fn a_dead_loop_leaves_no_time_for_turns() {
        let mapped = map_free_of_conflicts(AROUND_A_LOOP);
        let mut built = mapped.kernel.clone();
        built.loops.values_mut().for_each(|it| it.body.retain(|stmt| stmt.op().is_some()));
        assert!(!mapped.reports_of(&built)[0].conflict_free);
    }
}
