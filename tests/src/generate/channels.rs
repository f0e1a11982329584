//! Kernels in a row, each of which sends to the next.

use weir_launch::Range;

use super::types::Type;
use super::{Bounded, Generator};

/// A channel, which carries `burst` values in each iteration that passes the filter.
struct Link {
    name: String,
    ty: Type,
    iterations: i64,
    filter: &'static str,
    burst: i64,
}

impl Generator {
    pub(super) fn pipeline(&mut self) {
        let (mut input, stages) = (None, self.between(2, 3));
        let iterations = self.pick(&[1, 7, 40, 100]);
        for stage in 1..=stages {
            let output = (stage < stages).then(|| self.link(iterations));
            self.kernel(Range::TASK, &|this| this.around(|this| this.stage(input.as_ref(), output.as_ref())));
            input = output;
        }
    }

    fn link(&mut self, iterations: i64) -> Link {
        let (name, ty, depth) = (self.file_scope_name("link"), self.any_type(), self.pick(&[0, 1, 2, 5, 64]));
        self.case.source += &format!("CHANNEL({ty}, {name}, {depth})\n");
        let filter = self.pick(&["1", "1", "t % 3 != 1", "t < 5"]);
        Link { name, ty, iterations, filter, burst: self.pick(&[1, 1, 2, 3]) }
    }

    fn stage(&mut self, input: Option<&Link>, output: Option<&Link>) -> String {
        let iterations = input.or(output).map_or(0, |link| link.iterations);
        let body = self.with_counter("t", &Bounded::constant(iterations), |this| {
            let mut body = String::new();
            if let Some(link @ Link { name, ty, .. }) = input {
                let reads = this.transfers(link, &|this| {
                    let polled =
                        format!("for (bool ok = false; !ok;) one = read_channel_nb_intel({name}, &ok);");
                    let read =
                        if this.chance(0.2) { polled } else { format!("one = read_channel_intel({name});") };
                    format!("{{\n{ty} one;\n{read}\ngot = {};\n}}\n", this.combine(*ty, "one", "got"))
                });
                body += &format!("{ty} got = 0;\n{reads}");
                this.state.scope.variables.extend([("got".into(), *ty), ("got".into(), *ty)]);
            }
            body += &this.statements();
            if let Some(link @ Link { name, ty, .. }) = output {
                body += &this.transfers(link, &|this| match (this.value(*ty), this.chance(0.2)) {
                    (value, true) => format!("while (!write_channel_nb_intel({name}, {value}));\n"),
                    (value, false) => format!("write_channel_intel({name}, {value});\n"),
                });
            }
            body
        });
        format!("for (int t = 0; t < {iterations}; t++) {{\n{body}}}\n")
    }

    /// A burst, from as many places or from a loop.
    fn transfers(&mut self, link: &Link, one: &dyn Fn(&mut Self) -> String) -> String {
        let Link { filter, burst, .. } = link;
        let body = match *burst > 1 && self.chance(0.5) {
            true => {
                let body = self.with_counter("u", &Bounded::constant(*burst), one);
                format!("for (int u = 0; u < {burst}; u++) {{\n{body}}}\n")
            }
            false => (0..*burst).map(|_| one(self)).collect(),
        };
        format!("if ({filter}) {{\n{body}}}\n")
    }
}
