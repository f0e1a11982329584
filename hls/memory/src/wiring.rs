//! A chosen plan in full: which site of which bank serves each bundle.

use weir_boards::Target;
use weir_rtl::ram::Style;

use crate::algebra::{Algebra, Expr};
use crate::array::Array;
use crate::plan::Shape;
use crate::ports::Allocation;
use crate::search::{Scored, Search};
use crate::traffic::{Request, Traffic, Words};

pub struct Wiring<'a> {
    pub array: &'a Array<'a>,
    pub scored: Scored,
    pub shape: Shape,
    pub words: Words,
    pub traffic: Traffic,
    /// Of each request.
    pub rows: Vec<Expr>,
    pub banks: Vec<Bank>,
}

pub struct Bank {
    pub allocation: Allocation,
    /// By ascending bundle.
    pub seats: Vec<Seat>,
    /// Otherwise it is not built.
    pub is_read: bool,
}

#[derive(Clone, Copy)]
pub struct Seat {
    pub bundle: usize,
    pub port: usize,
    pub turn: u32,
}

impl<'a> Wiring<'a> {
    pub fn new(algebra: &mut Algebra, array: &'a Array<'a>, scored: Scored, target: &Target) -> Self {
        let (plan, search) = (&scored.plan, Search { array, target });
        let words = Words::new(algebra, array, plan.layout.word_bytes);
        let traffic = Traffic::new(algebra, array, &words, &plan.layout);
        let allocate = |demands: &Vec<_>| search.ports(plan, demands).allocate(array, demands, plan.copies);
        let bank = |demands| Bank {
            allocation: allocate(demands).unwrap_or_default(),
            seats: Vec::new(),
            is_read: false,
        };
        let mut banks: Vec<_> = traffic.demands.iter().map(bank).collect();
        let mut left: Vec<_> = banks.iter().map(|bank| bank.allocation.shares.clone()).collect();
        for (index, bundle) in traffic.bundles.iter().enumerate() {
            let Request { body, writes, .. } = words.requests[bundle.requests[0]];
            for &bank in &bundle.route.banks {
                let Bank { allocation, seats, is_read } = &mut banks[bank as usize];
                for (port, left) in left[bank as usize][body].iter_mut().enumerate() {
                    let share = allocation.shares[body][port];
                    let turn = share.reads + share.writes - left.reads - left.writes;
                    let sites = if writes { &mut left.writes } else { &mut left.reads };
                    if *sites > 0 {
                        *sites -= 1;
                        *is_read |= !writes;
                        seats.push(Seat { bundle: index, port, turn });
                        break;
                    }
                }
            }
        }
        let rows = words.requests.iter().map(|request| plan.layout.row(algebra, request.word)).collect();
        let shape = search.shape(&plan.layout, &words, plan.depth);
        Self { array, scored, shape, words, traffic, rows, banks }
    }

    /// One that stands for all of the bundle.
    pub fn request_of(&self, bundle: usize) -> &Request {
        &self.words.requests[self.traffic.bundles[bundle].requests[0]]
    }

    /// Into [`Array::uses`]. One may come more than once.
    pub fn uses_of(&self, bundle: usize) -> impl Iterator<Item = usize> {
        let requests = self.traffic.bundles[bundle].requests.iter();
        requests.flat_map(|&request| &self.words.requests[request].parts).map(|&(access, _)| access)
    }

    pub fn is_logic(&self) -> bool {
        self.shape.is_rom && self.scored.plan.build.style == Style::Registers
    }

    /// The bytes of each bank of a ROM.
    pub fn contents(&self) -> Option<Vec<Vec<u8>>> {
        let (plan, bytes) = (&self.scored.plan, self.array.memory.contents.as_ref()?);
        let word_bytes = plan.layout.word_bytes;
        let mut banks = vec![vec![0; (plan.depth * word_bytes) as usize]; self.banks.len()];
        for (word, bytes) in (0..).zip(bytes.chunks(word_bytes as usize)) {
            let (bank, row) = plan.layout.locate(word * word_bytes);
            banks[bank as usize][(row * word_bytes) as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        Some(banks)
    }
}
