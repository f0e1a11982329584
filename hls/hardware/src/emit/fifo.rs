//! Puts a FIFO in the netlist.

use weir_boards::{Area, Device};
use weir_rtl::fifo::Fifo;
use weir_rtl::netlist::{Expr, Net, Netlist, Scope};

pub struct Ports {
    pub push: Expr,
    pub word: Expr,
    pub pop: Expr,
    pub room: Net,
    pub valid: Net,
    /// Where it has a width.
    pub data: Option<Net>,
}

pub struct Placed {
    /// It holds a word.
    pub busy: Net,
    pub area: Area,
}

pub fn place(
    netlist: &mut Netlist,
    scope: Scope,
    name: &str,
    fifo: Fifo,
    ports: Ports,
    reset: &Expr,
    device: &Device,
) -> Placed {
    let mut inputs = vec![
        ("clk", netlist.clock.into()),
        ("reset", reset.clone()),
        ("push", ports.push),
        ("pop", ports.pop),
    ];
    let mut outputs = vec![("room", ports.room), ("valid", ports.valid)];
    if let Some(data) = ports.data.filter(|_| fifo.width > 0) {
        inputs.push(("push_data", ports.word));
        outputs.push(("pop_data", data));
    }
    let mut busy = ports.valid;
    if fifo.is_in_block_ram(device) {
        busy = netlist.net(scope, &format!("{name}_busy"), 1);
        outputs.push(("busy", busy));
    }
    let cell = fifo.cell(device);
    netlist.instance(scope, &cell, name, inputs, outputs);
    Placed { busy, area: cell.area }
}
