//! The harness's ports, and what moves between them and the models in each cycle.

use verilator_sys::{Model, Port};
use weir_rtl::manifest::KernelManifest;

use crate::host::{Access, Reply};
use crate::{BankModel, Request};

pub fn pin(model: &mut Model, name: &str) -> Port {
    model.port(name).unwrap_or_else(|| panic!("the harness has no port `{name}`"))
}

/// The signals that the control port and a bank's port have in common.
pub struct Avalon {
    address: Port,
    read: Port,
    write: Port,
    writedata: Port,
    byteenable: Port,
    readdata: Port,
    readdatavalid: Port,
    waitrequest: Port,
}

impl Avalon {
    fn new(model: &mut Model, prefix: &str) -> Self {
        let mut signal = |name| pin(model, &format!("{prefix}_{name}"));
        Self {
            address: signal("address"),
            read: signal("read"),
            write: signal("write"),
            writedata: signal("writedata"),
            byteenable: signal("byteenable"),
            readdata: signal("readdata"),
            readdatavalid: signal("readdatavalid"),
            waitrequest: signal("waitrequest"),
        }
    }
}

pub struct ControlPins {
    port: Avalon,
    irq: Port,
}

impl ControlPins {
    pub fn new(model: &mut Model) -> Self {
        let pins = Self { port: Avalon::new(model, "cra"), irq: pin(model, "irq") };
        model.set(pins.port.byteenable, 0xff);
        model.set(pins.port.address, 0);
        pins.drive(model, None);
        pins
    }

    #[inline]
    pub fn irq(&self, model: &Model) -> bool {
        model.get(self.irq) == 1
    }

    pub fn reply(&self, model: &Model) -> Reply {
        Reply {
            waitrequest: model.get(self.port.waitrequest) == 1,
            readdata: (model.get(self.port.readdatavalid) == 1).then(|| model.get(self.port.readdata)),
            irq: self.irq(model),
        }
    }

    pub fn drive(&self, model: &mut Model, access: Option<Access>) {
        model.set(self.port.read, matches!(access, Some(Access::Read { .. })).into());
        model.set(self.port.write, matches!(access, Some(Access::Write { .. })).into());
        if let Some(Access::Read { address } | Access::Write { address, .. }) = access {
            model.set(self.port.address, address.into());
        }
        if let Some(Access::Write { data, .. }) = access {
            model.set(self.port.writedata, data);
        }
    }
}

pub struct BankPins {
    port: Avalon,
    burstcount: Port,
}

impl BankPins {
    pub fn new(model: &mut Model, index: usize) -> Self {
        let prefix = format!("bank{index}");
        Self { port: Avalon::new(model, &prefix), burstcount: pin(model, &format!("{prefix}_burstcount")) }
    }

    #[inline]
    pub fn request<'a>(&self, model: &'a Model) -> Request<'a> {
        let (read, write) = (model.get(self.port.read) == 1, model.get(self.port.write) == 1);
        if !read && !write {
            return Request::default();
        }
        Request {
            read,
            write,
            address: model.get(self.port.address),
            burstcount: model.get(self.burstcount),
            byteenable: model.bytes(self.port.byteenable),
            writedata: model.bytes(self.port.writedata),
        }
    }

    #[inline]
    pub fn drive(&self, model: &mut Model, bank: &BankModel) {
        model.set(self.port.waitrequest, bank.waitrequest().into());
        model.set(self.port.readdatavalid, bank.readdata().is_some().into());
        if let Some(data) = bank.readdata() {
            model.bytes_mut(self.port.readdata).copy_from_slice(data);
        }
    }
}

pub struct ProbePins {
    pub progress: Port,
    pub trap: Port,
    pub waits: Vec<Port>,
    pub stalls: Vec<Port>,
    /// Whether each `printf` ran, and its values.
    pub prints: Vec<(Port, Vec<Port>)>,
}

impl ProbePins {
    pub fn new(model: &mut Model, index: usize, kernel: &KernelManifest) -> Self {
        let prints = kernel.prints.iter().enumerate().map(|(n, print)| {
            let values =
                (0..print.values.len()).map(|v| pin(model, &format!("print_{index}_{n}_{v}"))).collect();
            (pin(model, &format!("print_{index}_{n}")), values)
        });
        Self {
            prints: prints.collect(),
            progress: pin(model, &format!("progress_{index}")),
            trap: pin(model, &format!("trap_{index}")),
            waits: (0..kernel.waits.len()).map(|n| pin(model, &format!("wait_{index}_{n}"))).collect(),
            stalls: (0..kernel.stalls.len()).map(|n| pin(model, &format!("stall_{index}_{n}"))).collect(),
        }
    }
}
