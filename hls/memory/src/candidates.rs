//! The word sizes, layouts and builds that are worth trying for an array, within its attributes.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use num_integer::gcd;
use weir_boards::Target;
use weir_ir::Storage;
use weir_report::Skew;
use weir_rtl::ram::Style;

use crate::algebra::Algebra;
use crate::array::Array;
use crate::attributes::{MOST_BANKS, WIDEST_WORD};
use crate::layout::Layout;
use crate::plan::Build;
use crate::traffic::Words;

/// An access is cut into no more words than this, unless an attribute asks for it.
const MOST_PIECES: u64 = 64;
const MOST_GAPS: usize = 4;
/// With no more words than this, an array is offered every plain layout, whatever its accesses suggest.
const FEW_WORDS: u64 = 16;

/// Widest first.
pub fn word_sizes(algebra: &Algebra, array: &Array) -> Vec<u64> {
    if let Some(bytes) = array.constraints.word_bytes {
        return vec![bytes];
    }
    let mut narrowest = i128::from(WIDEST_WORD);
    let mut together: BTreeMap<_, u64> = BTreeMap::new();
    for access in &array.uses {
        narrowest =
            gcd(algebra.step(access.address, gcd(narrowest, access.bytes.into())), access.address.constant);
        *together.entry((access.stage, access.writes)).or_default() += access.bytes;
    }
    let largest = array.uses.iter().map(|access| access.bytes).max().unwrap_or(1);
    let narrowest = (narrowest as u64).max((largest / MOST_PIECES).next_power_of_two()).min(WIDEST_WORD);
    let bytes = array.memory.bytes;
    let widest = together.into_values().max().filter(|_| bytes > FEW_WORDS * narrowest).unwrap_or(bytes);
    let widest = widest.min(bytes).next_power_of_two().clamp(narrowest, WIDEST_WORD);
    (narrowest.ilog2()..=widest.ilog2()).rev().map(|bits| 1 << bits).collect()
}

/// Plainest first. The constant parts of the words that one body wants suggest the strides.
pub fn layouts(array: &Array, words: &Words, word_bytes: u64) -> Vec<Layout> {
    let bytes = array.memory.bytes;
    if let Some(axes) = &array.constraints.axes {
        return Layout::new(bytes, word_bytes, axes, array.constraints.skew).into_iter().collect();
    }
    let pattern = Pattern::new(words);
    let total = bytes.div_ceil(word_bytes);
    let most = (2 * pattern.lanes.next_power_of_two()).min(MOST_BANKS).min(total.next_power_of_two());
    let mut found = IndexSet::new();
    let mut add = |axes: &[(u64, u64)], skew| {
        let fits = axes.iter().all(|&(stride, banks)| banks <= total.div_ceil(stride).next_power_of_two());
        let layout = Layout::new(bytes, word_bytes, axes, skew);
        found.extend(layout.filter(|layout| fits && layout.banks() <= most));
    };
    add(&[], None);
    if pattern.lanes > 1 {
        let declared = declared_strides(array, word_bytes);
        let strides =
            pattern.strides().into_iter().chain(declared.iter().copied()).filter(|&stride| stride < total);
        let strides: Vec<_> = strides.collect::<BTreeSet<_>>().into_iter().collect();
        let pairs = || strides.iter().flat_map(|&low| strides.iter().map(move |&high| (low, high)));
        let pairs = || pairs().filter(|&(low, high)| low < high && high % low == 0);
        for &stride in &strides {
            let counts = counts(pattern.lanes).into_iter().chain(counts(pattern.spread(stride, None)));
            counts.for_each(|banks| add(&[(stride, banks)], None));
        }
        for (low, high) in pairs() {
            for below in counts(pattern.spread(low, Some(high))) {
                for above in counts(pattern.spread(high, None)) {
                    add(&[(low, below), (high, above)], None);
                }
            }
        }
        let along = |(index, &stride): (usize, &u64)| {
            (stride, pattern.spread(stride, declared.get(index + 1).copied()))
        };
        let each_dimension: Vec<_> = declared.iter().enumerate().map(along).collect();
        add(&each_dimension, None);
        add(
            &each_dimension.iter().map(|&(stride, n)| (stride, n.next_power_of_two())).collect::<Vec<_>>(),
            None,
        );
        for (low, high) in pairs().filter(|&(low, _)| low == 1) {
            let width = pattern.spread(low, Some(high));
            for banks in counts(pattern.lanes) {
                for factor in [Some(1), None, Some(2), Some(width)] {
                    let factor = factor.map(|factor| factor % banks);
                    add(&[(low, banks)], (factor != Some(0)).then_some(Skew { stride: high, factor }));
                }
            }
        }
    }
    if total <= FEW_WORDS {
        found.extend(plain_layouts(bytes, word_bytes));
    }
    found.into_iter().collect()
}

/// Those of one axis, and those of two bank bits.
fn plain_layouts(bytes: u64, word_bytes: u64) -> impl Iterator<Item = Layout> {
    let total = bytes.div_ceil(word_bytes);
    let along =
        move |stride| (2..=total.div_ceil(stride).next_power_of_two()).map(move |n| vec![(stride, n)]);
    let bits = total.next_power_of_two().ilog2();
    let pairs = (0..bits).flat_map(|high| (0..high).map(move |low| vec![(1 << low, 2), (1 << high, 2)]));
    (1..total)
        .flat_map(along)
        .chain(pairs)
        .filter_map(move |axes| Layout::new(bytes, word_bytes, &axes, None))
}

/// Numbers of banks for so many lanes: exactly enough, one more, and the powers of two around and below.
fn counts(lanes: u64) -> BTreeSet<u64> {
    let powers = (1..=lanes.next_power_of_two().ilog2() + 1).map(|bits| 1 << bits);
    powers.chain([lanes, lanes + 1]).filter(|&banks| banks > 1 && lanes > 1).collect()
}

/// Ascending from 1, in words.
fn declared_strides(array: &Array, word_bytes: u64) -> Vec<u64> {
    let bytes = [array.memory.element_bytes].into_iter().chain(array.memory.pitches());
    let whole = bytes.filter(|&bytes| bytes > word_bytes && bytes.is_multiple_of(word_bytes));
    let mut strides: Vec<_> = [1].into_iter().chain(whole.map(|bytes| bytes / word_bytes)).collect();
    strides.dedup();
    strides
}

/// The constant parts of the words that each body reads, and of those that it writes.
struct Pattern {
    /// Each ascending.
    groups: Vec<Vec<i128>>,
    /// The size of the largest.
    lanes: u64,
}

impl Pattern {
    fn new(words: &Words) -> Self {
        let mut groups: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for request in &words.requests {
            groups.entry((request.body, request.writes)).or_default().insert(request.word.constant);
        }
        let groups: Vec<Vec<_>> = groups.into_values().map(|group| group.into_iter().collect()).collect();
        Self { lanes: groups.iter().map(|group| group.len() as u64).max().unwrap_or(0), groups }
    }

    /// The least gaps, the distances between runs of equal gaps, and the powers of two within those.
    fn strides(&self) -> BTreeSet<u64> {
        let mut strides = BTreeSet::from([1]);
        for group in &self.groups {
            let gaps: BTreeSet<_> = group.windows(2).map(|pair| pair[1] - pair[0]).collect();
            strides.extend(gaps.into_iter().take(MOST_GAPS).map(|gap| gap as u64));
            let mut starts = group.clone();
            while let [first, second, ..] = starts[..] {
                strides.insert((second - first) as u64);
                let run =
                    1 + starts.windows(2).take_while(|pair| pair[1] - pair[0] == second - first).count();
                starts = starts.into_iter().step_by(run).collect();
            }
        }
        let powers: Vec<_> = strides.iter().map(|stride| 1 << stride.trailing_zeros()).collect();
        strides.extend(powers);
        strides
    }

    /// The most different coordinates that a group has along an axis.
    fn spread(&self, stride: u64, above: Option<u64>) -> u64 {
        let spread = |group: &Vec<i128>| {
            let within =
                |&word: &i128| above.map_or(word - group[0], |above| (word - group[0]) % i128::from(above));
            group.iter().map(|word| within(word) / i128::from(stride)).collect::<BTreeSet<_>>().len() as u64
        };
        self.groups.iter().map(spread).max().unwrap_or(1)
    }
}

/// `most_writes` is how many write ports could be kept busy.
pub fn builds(array: &Array, most_writes: u32, target: &Target) -> Vec<Build> {
    let attributes = &array.memory.attributes;
    let true_dual_port = array.constraints.true_dual_port;
    let needs_block = attributes.double_pump == Some(true) || true_dual_port == Some(true);
    let styles: &[Style] = match attributes.storage {
        Some(Storage::Registers) => &[Style::Registers],
        Some(Storage::LutRam) => &[Style::LutRam],
        Some(Storage::BlockRam) => &[Style::BlockRam],
        _ if needs_block => &[Style::BlockRam],
        None if !asks_for_ram(array) => &[Style::BlockRam, Style::LutRam, Style::Registers],
        _ => &[Style::BlockRam, Style::LutRam],
    };
    let can_pump = target.device.block_ram.can_double_pump(target.clock_mhz);
    let most_writes =
        most_writes.min(attributes.write_ports.unwrap_or(u64::MAX).clamp(1, u32::MAX.into()) as u32);
    let mut builds = Vec::new();
    for &style in styles {
        for (dual, pump) in [(false, false), (true, false), (false, true), (true, true)] {
            let allowed = match style {
                Style::BlockRam => {
                    true_dual_port.is_none_or(|asked| asked == dual)
                        && attributes.double_pump.map_or(can_pump || !pump, |asked| asked == pump)
                }
                _ => !dual && !pump,
            };
            let build = Build { style, true_dual_port: dual, double_pump: pump, write_ports: 0 };
            let most = if style == Style::Registers {
                most_writes
            } else {
                build.most_write_ports().min(most_writes)
            };
            let counts =
                (most.min(1)..=most).filter(|&ports| ports <= 4 || ports == most || ports.is_power_of_two());
            builds.extend(counts.filter(|_| allowed).map(|write_ports| Build { write_ports, ..build }));
        }
    }
    builds
}

/// As in aoc, an attribute that describes a RAM implies `memory`.
fn asks_for_ram(array: &Array) -> bool {
    let attributes = &array.memory.attributes;
    let numbers = [
        attributes.bank_width_bytes,
        attributes.max_replicates,
        attributes.read_ports,
        attributes.write_ports,
    ];
    array.constraints.axes.is_some()
        || numbers.iter().any(Option::is_some)
        || attributes.double_pump.is_some()
        || attributes.simple_dual_port
}
