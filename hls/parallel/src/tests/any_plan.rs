//! Every plan that the search can reach must be right, not only those that the model likes.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use weir_boards::Target;
use weir_interp::Range;
use weir_ir::{Kernel, Program};

use super::{Call, difference, nests, normalised, outcome};
use crate::improve::{build, variants};
use crate::model::{Model, Prices};
use crate::nest::Nest;
use crate::premises::with_premises;
use crate::{search, version};

const KERNELS_PER_FILE: u64 = 10;
const PLANS_PER_KERNEL: usize = 3;
const SIZES: [[u32; 2]; 5] = [[9, 17], [16, 16], [19, 6], [1, 3], [0, 5]];

/// With a description of what was done.
fn at_random(mut kernel: Kernel, random: &mut ChaCha8Rng, prices: &Prices) -> (Kernel, String) {
    let mut done = String::new();
    for outermost in kernel.children(None).collect::<Vec<_>>() {
        if !kernel.is_outermost(outermost) {
            continue;
        }
        let mut start = kernel.clone();
        let root = version::enclose(&mut start, outermost);
        if random.random() {
            let apart = version::all_aliases(&Nest::new(&start, root));
            version::set_apart(&mut start, root, &apart);
        }
        let slow = version::fork(&mut start, root);
        let start = with_premises(&start, root).unwrap_or(start);
        let variants = variants(start, root);
        let Some(variant) = variants.choose(random) else { continue };
        let nest = Nest::new(&variant.kernel, root);
        let model = Model::new(&nest, prices, true).with_tiles();
        let mut plan = model.as_written();
        for _ in 0..random.random_range(1..12) {
            let next = search::neighbours(&model, &plan).choose(random).unwrap().clone();
            if model.estimate(&next).is_some_and(|estimate| estimate.operations < 6000) {
                plan = next;
            }
        }
        let tiles = plan.tiles.iter().map(|chosen| &model.candidates[chosen.index].tile);
        let tiles: Vec<_> =
            tiles.map(|tile| (tile.param, tile.scope, tile.blocked, tile.filled, &tile.accesses)).collect();
        done += &format!("{:?}\n{plan:?}\n{tiles:?}\n", variant.steps);
        let mut built = build(&model, &plan, slow);
        version::release(&mut built, slow);
        kernel = weir_opt::simplify(&built);
    }
    (kernel, done)
}

/// `WEIR_PLAN_FILES=FIRST..END` runs others.
#[test]
fn random_plans_keep_results() {
    let files = std::env::var("WEIR_PLAN_FILES").unwrap_or_else(|_| "0..3".into());
    let (first, end) = files.split_once("..").unwrap();
    let target = Target::named("a10gx").unwrap();
    let prices = Prices::new(&target);
    for file in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let mut random = ChaCha8Rng::seed_from_u64(file);
        let is_restrict = |index: u64| !index.is_multiple_of(3);
        let sources: Vec<_> = (0..KERNELS_PER_FILE)
            .map(|index| nests::kernel(&mut random, &format!("k{index}"), is_restrict(index)))
            .collect();
        let program = normalised(&sources.concat());
        for (index, (kernel, source)) in program.kernels.iter().zip(&sources).enumerate() {
            let alone = |kernel| Program { kernels: vec![kernel], ..program.clone() };
            let aliased = [[0, 1, 1], [2, 1, 2]].into_iter().filter(|_| !is_restrict(index as u64));
            let calls = SIZES
                .map(|sizes| ([0, 1, 2], sizes))
                .into_iter()
                .chain(aliased.map(|buffers| (buffers, SIZES[0])));
            let calls = calls.map(|(buffers, sizes)| Call { buffers, sizes, range: Range::TASK });
            let expected: Vec<_> =
                calls.filter_map(|call| Some((call, outcome(&alone(kernel.clone()), call).ok()?))).collect();
            assert!(!expected.is_empty(), "{source}");
            for _ in 0..PLANS_PER_KERNEL {
                let (changed, done) = at_random(kernel.clone(), &mut random, &prices);
                let changed = alone(changed);
                for (call, expected) in &expected {
                    let got = outcome(&changed, *call);
                    let fault = got.map_or_else(Some, |got| difference(&got, expected));
                    assert_eq!(fault, None, "{changed}\n{source}\n{done}file {file}, {call:?}");
                }
            }
        }
    }
}
