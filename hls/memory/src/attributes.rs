//! Checks a memory's attributes, which are constraints on the search, and spells attributes.

use weir_boards::Target;
use weir_ir::{Diagnostic, Memory, MemoryAttributes, Storage};
use weir_report::Skew;

use crate::layout::Layout;

pub const MOST_BANKS: u64 = 1024;
pub const WIDEST_WORD: u64 = 1024;
const MOST_COPIES: u64 = 1024;
/// Of a stride or a factor, so that their products fit any integer that holds them here.
const LARGEST_NUMBER: u64 = 1 << 24;

pub const BANK: &str = "weir_bank";
pub const SKEW: &str = "weir_skew";
pub const XOR: &str = "weir_xor";
pub const TRUE_DUAL_PORT: &str = "weir_true_dual_port";

/// What the attributes say of the layout and the ports. The rest are used as they are written.
#[derive(Clone, Debug, Default)]
pub struct Constraints {
    pub word_bytes: Option<u64>,
    /// Strides with their numbers of banks.
    pub axes: Option<Vec<(u64, u64)>>,
    pub skew: Option<Skew>,
    pub true_dual_port: Option<bool>,
    pub warnings: Vec<Diagnostic>,
}

/// What is wrong, and what to do.
type Refusal = (String, String);

impl Constraints {
    pub fn new(memory: &Memory, files: &[String], target: &Target) -> Result<Self, Diagnostic> {
        let at = memory.span.position(files);
        let mut warnings = Vec::new();
        let checked = check_numbers(&memory.attributes)
            .and_then(|()| check_block(&memory.attributes, target))
            .and_then(|()| Self::read(memory, &mut warnings));
        let ram = &target.device.block_ram;
        if memory.attributes.double_pump == Some(true) && !ram.can_double_pump(target.clock_mhz) {
            warnings.push(format!(
                "a double-pumped {} can follow a clock of about {} MHz, so the design may miss {} MHz",
                ram.name, ram.double_pump_mhz, target.clock_mhz
            ));
        }
        let on_memory = |message: String| format!("`{}`: {message}", memory.name);
        let warnings =
            warnings.into_iter().map(|text| Diagnostic::warning(at.clone(), on_memory(text))).collect();
        match checked {
            Ok(constraints) => Ok(Self { warnings, ..constraints }),
            Err((message, help)) => Err(Diagnostic::error(at, on_memory(message)).with_help(help)),
        }
    }

    fn read(memory: &Memory, warnings: &mut Vec<String>) -> Result<Self, Refusal> {
        let attributes = &memory.attributes;
        let mut this =
            Self { true_dual_port: attributes.simple_dual_port.then_some(false), ..Self::default() };
        let mut axes = Vec::new();
        for (name, numbers) in &attributes.own {
            let in_range = numbers.iter().all(|number| (1..=LARGEST_NUMBER).contains(number));
            match (name.as_str(), numbers.as_slice()) {
                (BANK, &[stride, banks]) if in_range => axes.push((stride, banks)),
                (SKEW, &[stride, factor]) if in_range => {
                    this.skew = Some(Skew { stride, factor: Some(factor) })
                }
                (XOR, &[stride]) if in_range => this.skew = Some(Skew { stride, factor: None }),
                (TRUE_DUAL_PORT, []) => this.true_dual_port = Some(true),
                (BANK | SKEW | XOR | TRUE_DUAL_PORT, _) => {
                    let forms = format!(
                        "{BANK}(STRIDE, BANKS), {SKEW}(STRIDE, FACTOR), {XOR}(STRIDE) or {TRUE_DUAL_PORT}"
                    );
                    let help = format!("write {forms}, with numbers from 1 to {LARGEST_NUMBER}");
                    return Err((format!("{name} has the wrong arguments"), help));
                }
                _ => warnings.push(format!("the attribute {name} is unknown, and has no effect")),
            }
        }
        let bits = attributes.bank_bits.iter().flatten();
        axes.extend(bits.map(|&bit| (1 << bit, 2)));
        let names_words = !axes.is_empty() || this.skew.is_some();
        let element = memory.element_bytes.max(1).next_power_of_two().min(WIDEST_WORD);
        this.word_bytes = attributes.bank_width_bytes.or(names_words.then_some(element));

        let banks = axes.iter().fold(1u64, |banks, axis| banks.saturating_mul(axis.1));
        match attributes.banks {
            Some(asked) if axes.is_empty() => axes.push((1, asked)),
            Some(asked) if asked != banks => {
                let message =
                    format!("numbanks({asked}) disagrees with the bank function, which makes {banks} banks");
                return Err((message, "leave numbanks out".to_owned()));
            }
            _ if banks > MOST_BANKS => {
                let message = format!("{banks} banks are more than the limit of {MOST_BANKS}");
                return Err((message, "use fewer and wider banks".to_owned()));
            }
            _ => {}
        }
        if names_words && Layout::new(memory.bytes, element, &axes, this.skew).is_none() {
            let help = "name each bank bit once; each stride must be a multiple of the one below, and at least that \
                        one times its banks; a skew needs banks below its stride, and XOR a power of two of them";
            return Err(("the parts of the bank function do not fit together".to_owned(), help.to_owned()));
        }
        let words = memory.bytes.div_ceil(this.word_bytes.unwrap_or(1));
        if names_words && axes.iter().any(|&(stride, banks)| banks > 1 && stride >= words) {
            warnings.push(format!(
                "part of the bank function lies beyond the array's {words} words, and picks no bank"
            ));
        }
        this.axes = (!axes.is_empty()).then_some(axes);
        Ok(this)
    }
}

fn check_numbers(attributes: &MemoryAttributes) -> Result<(), Refusal> {
    let sizes =
        [("numbanks", attributes.banks, MOST_BANKS), ("bankwidth", attributes.bank_width_bytes, WIDEST_WORD)];
    for (name, number, most) in sizes {
        let Some(number) = number else { continue };
        if number > most {
            return Err((
                format!("{name}({number}) is more than the limit of {most}"),
                format!("use {name}({most})"),
            ));
        }
        if !number.is_power_of_two() {
            let mut help = format!("use {name}({})", number.next_power_of_two());
            if name == "numbanks" && number > 0 {
                help += &format!(", or {BANK}(1, {number}) for exactly {number} banks");
            }
            return Err((format!("{name}({number}) is not a power of two"), help + ", or leave it to weir"));
        }
    }
    let counts = [
        ("max_replicates", attributes.max_replicates, LARGEST_NUMBER),
        ("numreadports", attributes.read_ports, LARGEST_NUMBER),
        ("private_copies", attributes.private_copies, MOST_COPIES),
    ];
    for (name, number, most) in counts {
        if let Some(number) = number.filter(|number| !(1..=most).contains(number)) {
            return Err((
                format!("{name}({number}) is out of range"),
                format!("give a number from 1 to {most}"),
            ));
        }
    }
    let highest = LARGEST_NUMBER.ilog2().into();
    match attributes.bank_bits.iter().flatten().find(|&&bit| bit > highest) {
        Some(bit) => Err((format!("bank_bits names bit {bit}"), format!("name bits from 0 to {highest}"))),
        None => Ok(()),
    }
}

fn check_block(attributes: &MemoryAttributes, target: &Target) -> Result<(), Refusal> {
    let in_logic = matches!(attributes.storage, Some(Storage::Registers | Storage::LutRam));
    let true_dual_port = attributes.own.iter().any(|(name, _)| name == TRUE_DUAL_PORT);
    let block = &target.device.block_ram.name;
    if true_dual_port && (in_logic || attributes.simple_dual_port) {
        let message = format!("{TRUE_DUAL_PORT} needs {block} blocks with two full ports");
        return Err((message, format!("leave {TRUE_DUAL_PORT} out")));
    }
    Ok(())
}

/// What to write in `__attribute__((...))`.
pub fn spell(attributes: &MemoryAttributes) -> String {
    let call = |name: &str, numbers: &[u64]| match numbers {
        [] => name.to_owned(),
        _ => format!("{name}({})", numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(",")),
    };
    let number = |name: &str, number: Option<u64>| number.map(|number| call(name, &[number]));
    let storage = attributes.storage.map(|storage| match storage {
        Storage::Registers => "register",
        Storage::AnyRam => "memory",
        Storage::LutRam => "memory(\"MLAB\")",
        Storage::BlockRam => "memory(\"BLOCK_RAM\")",
    });
    let merge = |(label, by_width): &(String, bool)| {
        format!("merge({label:?},\"{}\")", if *by_width { "width" } else { "depth" })
    };
    let aoc = [
        storage.map(str::to_owned),
        number("numbanks", attributes.banks),
        number("bankwidth", attributes.bank_width_bytes),
        attributes.bank_bits.as_ref().map(|bits| call("bank_bits", bits)),
        attributes.double_pump.map(|double| if double { "doublepump" } else { "singlepump" }.to_owned()),
        attributes.simple_dual_port.then(|| "simple_dual_port".to_owned()),
        number("numreadports", attributes.read_ports),
        number("numwriteports", attributes.write_ports),
        number("max_replicates", attributes.max_replicates),
        number("private_copies", attributes.private_copies),
        number("force_pow2_depth", attributes.force_pow2_depth.map(u64::from)),
        attributes.merge.as_ref().map(merge),
    ];
    let own = attributes.own.iter().map(|(name, numbers)| call(name, numbers));
    aoc.into_iter().flatten().chain(own).collect::<Vec<_>>().join(", ")
}
