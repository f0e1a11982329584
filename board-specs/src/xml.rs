//! The reader of aoc's `board_spec.xml` and `board_env.xml`.

use std::ops::RangeInclusive;
use std::path::Path;

use roxmltree::{Document, Node};

use crate::{Area, Bank, Board, BoardError, CLOCK_RANGE_MHZ, GlobalMemory, IoChannel};

/// aoc's target, for files that name no clock.
const DEFAULT_CLOCK_MHZ: u64 = 240;
const DEFAULT_INTERLEAVED_BYTES: u64 = 1024;
const MAX_BANKS: usize = 32;
const LUTS_PER_ALM: u64 = 2;

type Result<T> = std::result::Result<T, BoardError>;

#[derive(Clone, Copy)]
struct Element<'a> {
    file: &'a Path,
    node: Node<'a, 'a>,
}

pub fn board(file: &Path, text: &str) -> Result<Board> {
    let document = parse(file, text)?;
    let root = Element::root(file, &document, "board")?;
    let device = root.child("device")?;
    let model = device.text("device_model")?.to_ascii_lowercase();

    root.child("global_mem")?;
    let mut ports = vec!["kernel_cra".to_owned()];
    let mut memories: Vec<_> = root
        .children("global_mem")
        .map(|element| global_memory(element, &mut ports))
        .collect::<Result<_>>()?;
    let default =
        root.children("global_mem").position(|memory| memory.node.attribute("default") == Some("1"));
    let streams = root.children("channels").flat_map(|channels| channels.children("interface"));
    let clocks = u64::from(*CLOCK_RANGE_MHZ.start())..=u64::from(*CLOCK_RANGE_MHZ.end());
    Ok(Board {
        name: root.text("name")?.to_owned(),
        part: model.trim_end_matches(".xml").trim_end_matches("_dm").to_owned(),
        clock_mhz: root.number_or("clock_mhz", DEFAULT_CLOCK_MHZ, clocks)? as u32,
        shell: device.children("used_resources").next().map_or(Ok(Area::default()), shell)?,
        memory: memories.remove(default.unwrap_or(0)),
        other_memories: memories,
        io_channels: streams.map(|stream| io_channel(stream, &mut ports)).collect::<Result<_>>()?,
    })
}

/// The folder that holds a package's boards, and its default board.
pub fn package(file: &Path, text: &str) -> Result<(String, Option<String>)> {
    let document = parse(file, text)?;
    let hardware = Element::root(file, &document, "board_env")?.child("hardware")?;
    Ok((hardware.text("dir")?.to_owned(), hardware.node.attribute("default").map(str::to_owned)))
}

fn parse<'a>(file: &Path, text: &'a str) -> Result<Document<'a>> {
    Document::parse(text).map_err(|error| {
        let cut_short =
            matches!(error, roxmltree::Error::UnexpectedEndOfStream | roxmltree::Error::UnclosedRootNode);
        let (line, column) =
            if cut_short { (text.lines().count() as u32, 1) } else { (error.pos().row, error.pos().col) };
        BoardError { line, column, ..BoardError::whole_file(file, format!("this is not valid XML: {error}")) }
    })
}

fn shell(used: Element) -> Result<Area> {
    let count = |name| used.children(name).next().map_or(Ok(0), |element| element.number("num", 0..=1 << 32));
    Ok(Area {
        luts: count("alms")? * LUTS_PER_ALM,
        ffs: count("ffs")?,
        rams: count("rams")?,
        dsps: count("dsps")?,
    })
}

fn global_memory(element: Element, ports: &mut Vec<String>) -> Result<GlobalMemory> {
    let first = bank(element.child("interface")?, ports)?;
    let mut banks = vec![first.clone()];
    for interface in element.children("interface").skip(1) {
        let bank = bank(interface, ports)?;
        if (bank.width, bank.max_burst, bank.size) != (first.width, first.max_burst, first.size) {
            return Err(
                interface.error("the banks of one memory must agree in `width`, `maxburst` and `size`")
            );
        }
        if banks.len() == MAX_BANKS {
            return Err(interface.error(format!("a memory has at most {MAX_BANKS} banks")));
        }
        banks.push(bank);
    }
    let stripes = u64::from(first.beat_bytes())..=first.size;
    let interleaved_bytes = match banks.len() {
        1 => DEFAULT_INTERLEAVED_BYTES,
        _ => element.number_or("interleaved_bytes", DEFAULT_INTERLEAVED_BYTES, stripes)?,
    };
    Ok(GlobalMemory {
        name: element.node.attribute("name").unwrap_or("DDR").to_owned(),
        banks,
        interleaved_bytes: element.power_of_two("interleaved_bytes", interleaved_bytes)?,
        max_bandwidth: element.number("max_bandwidth", 1..=1 << 32)?,
    })
}

fn bank(interface: Element, ports: &mut Vec<String>) -> Result<Bank> {
    let port = match interface.children("port").next() {
        Some(child) if !interface.node.has_attribute("port") => child.port("name", ports)?,
        _ => interface.port("port", ports)?,
    };
    Ok(Bank {
        port,
        width: interface.power_of_two("width", interface.number("width", 32..=4096)?)? as u32,
        max_burst: interface.number_or("maxburst", 1, 1..=1024)? as u32,
        latency: interface.number("latency", 1..=16384)? as u32,
        size: interface.number("size", 1 << 16..=1 << 56)?,
        fixed_latency: interface.node.attribute("latency_type") == Some("fixed"),
    })
}

fn io_channel(interface: Element, ports: &mut Vec<String>) -> Result<IoChannel> {
    let input = match interface.text("type")? {
        "streamsource" => true,
        "streamsink" => false,
        other => {
            return Err(interface.error(format!("`type` is `streamsource` or `streamsink`, not `{other}`")));
        }
    };
    Ok(IoChannel {
        id: interface.text("chan_id")?.to_owned(),
        port: interface.port("port", ports)?,
        width: interface.number("width", 1..=1 << 16)? as u32,
        input,
    })
}

impl<'a> Element<'a> {
    fn root(file: &'a Path, document: &'a Document<'a>, tag: &str) -> Result<Self> {
        let root = Self { file, node: document.root_element() };
        if !root.node.has_tag_name(tag) {
            return Err(root.error(format!("expected <{tag}>, found <{}>", root.tag())));
        }
        Ok(root)
    }

    fn tag(self) -> &'a str {
        self.node.tag_name().name()
    }

    fn error(self, cause: impl Into<String>) -> BoardError {
        let at = self.node.document().text_pos_at(self.node.range().start);
        BoardError { line: at.row, column: at.col, ..BoardError::whole_file(self.file, cause.into()) }
    }

    fn children(self, tag: &'a str) -> impl Iterator<Item = Self> {
        self.node.children().filter(move |node| node.has_tag_name(tag)).map(move |node| Self { node, ..self })
    }

    fn child(self, tag: &'a str) -> Result<Self> {
        self.children(tag).next().ok_or_else(|| self.error(format!("<{}> has no <{tag}>", self.tag())))
    }

    fn text(self, attribute: &str) -> Result<&'a str> {
        self.node
            .attribute(attribute)
            .ok_or_else(|| self.error(format!("<{}> has no `{attribute}`", self.tag())))
    }

    fn number(self, attribute: &str, range: RangeInclusive<u64>) -> Result<u64> {
        let text = self.text(attribute)?.trim();
        let number = match text.to_ascii_lowercase().strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => text.parse(),
        };
        number.ok().filter(|number| range.contains(number)).ok_or_else(|| {
            let (least, most) = range.into_inner();
            self.error(format!("`{attribute}` must be a whole number from {least} to {most}, not `{text}`"))
        })
    }

    fn number_or(self, attribute: &str, default: u64, range: RangeInclusive<u64>) -> Result<u64> {
        if self.node.has_attribute(attribute) { self.number(attribute, range) } else { Ok(default) }
    }

    fn power_of_two(self, attribute: &str, number: u64) -> Result<u64> {
        if !number.is_power_of_two() {
            return Err(self.error(format!("`{attribute}` must be a power of two, not {number}")));
        }
        Ok(number)
    }

    /// A port's name goes into Verilog as it is, so it has to be an identifier, and a new one.
    fn port(self, attribute: &str, taken: &mut Vec<String>) -> Result<String> {
        let name = self.text(attribute)?.to_owned();
        let is_identifier = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        if !is_identifier {
            return Err(self.error(format!("the port's name `{name}` is not a Verilog identifier")));
        }
        if taken.contains(&name) {
            return Err(self.error(format!("there is already a port named `{name}`")));
        }
        taken.push(name.clone());
        Ok(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TWO_BANKS: &str = include_str!("../boards/pac_a10.xml");

    fn edited(from: &str, to: &str) -> Result<Board> {
        board(Path::new("b.xml"), &TWO_BANKS.replacen(from, to, 1))
    }

    #[test]
    fn built_in_boards_have_their_memories() {
        let shape = |board: &Board| (board.memory.banks.len(), board.memory.banks[0].width, board.clock_mhz);
        let shapes: Vec<_> = Board::built_in().unwrap().iter().map(shape).collect();
        assert_eq!(shapes, [(1, 512, 240), (2, 512, 240), (2, 512, 240), (1, 64, 100)]);
    }

    #[test]
    fn a_marked_memory_is_the_default_and_a_port_may_be_a_child() {
        let second = r#"</global_mem><global_mem name="HBM" max_bandwidth="1" default="1">
            <interface width="256" size="0X10000" latency="9"><port name="hbm"/></interface></global_mem>"#;
        let board = edited("</global_mem>", second).unwrap();
        assert_eq!((&*board.memory.banks[0].port, &*board.other_memories[0].name), ("hbm", "DDR"));
    }

    #[test]
    fn a_byte_order_mark_and_crlf_change_nothing() {
        let saved = format!("\u{feff}{}", TWO_BANKS.replace('\n', "\r\n"));
        assert_eq!(board(Path::new("b.xml"), &saved), edited("", ""));
    }

    #[test]
    fn faults_are_named_with_their_line() {
        for (from, to, line, cause) in [
            ("width=\"512\"", "width=\"500\"", 13, "power of two"),
            ("latency=\"240\"", "latency=\"soon\"", 13, "not `soon`"),
            ("kernel_ddr4b", "kernel_ddr4a", 14, "already a port"),
            ("kernel_ddr4b", "a; b", 14, "not a Verilog identifier"),
            ("max_bandwidth=\"34133\"", "", 12, "has no `max_bandwidth`"),
            ("</device>", "</devise>", 11, "not valid XML"),
            ("</board>", "", 21, "not valid XML"),
        ] {
            let error = edited(from, to).unwrap_err();
            assert!(error.line == line && error.cause.contains(cause), "{error}");
        }
    }
}
