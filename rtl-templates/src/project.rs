//! What Quartus and Platform Designer need beside the Verilog.

use askama::Template;
use weir_boards::{Family, Target};

use crate::RtlFile;
use crate::harness::{Port, ports};
use crate::manifest::Manifest;

struct Project<'a> {
    rtl: &'a [RtlFile],
    manifest: &'a Manifest,
    target: &'a Target,
    ports: Vec<Port>,
}

#[derive(Template)]
#[template(path = "kernel_system.qsf", escape = "none")]
struct Settings<'a>(&'a Project<'a>);

#[derive(Template)]
#[template(path = "kernel_system.sdc", escape = "none")]
struct Constraints<'a>(&'a Project<'a>);

#[derive(Template)]
#[template(path = "kernel_system_hw.tcl", escape = "none")]
struct Component<'a>(&'a Project<'a>);

/// Names and texts. There are none for a device that is not Quartus's.
pub fn files(rtl: &[RtlFile], manifest: &Manifest, target: &Target) -> Vec<(&'static str, String)> {
    if target.device.family != Family::Arria10 {
        return Vec::new();
    }
    let project = Project { rtl, manifest, target, ports: ports(manifest, &target.board) };
    vec![
        ("kernel_system.qsf", format!("{}\n", Settings(&project))),
        ("kernel_system.sdc", format!("{}\n", Constraints(&project))),
        ("kernel_system_hw.tcl", format!("{}\n", Component(&project))),
    ]
}

impl Project<'_> {
    /// The board's own order number, if it is that of an Arria 10.
    fn part(&self) -> String {
        let Target { board, device, .. } = self.target;
        let own: String = board.part.chars().take_while(char::is_ascii_alphanumeric).collect();
        let is_whole = self.target.warning().is_none() && own.len() >= device.part.len();
        if is_whole { own.to_ascii_uppercase() } else { device.part.clone() }
    }

    fn period_ns(&self) -> String {
        format!("{:.3}", 1000.0 / f64::from(self.target.clock_mhz))
    }

    /// The ports of one interface, each with its role.
    fn interface(&self, name: &str) -> Vec<(&Port, &str)> {
        let roles = self.ports.iter().filter_map(|port| Some((port, port.wire.rsplit_once('_')?)));
        roles.filter(|(_, (owner, _))| *owner == name).map(|(port, (_, role))| (port, role)).collect()
    }
}
