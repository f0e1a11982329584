//! The simulator against a small design that no compiler had a part in.

use weir_boards::Target;
use weir_rtl::RtlFile;
use weir_rtl::manifest::{Condition, KernelManifest, Manifest, Probe, Stall, StallKind};
use weir_sim::{Cache, Event, Fault, Finished, Launch, Memory, Options, Range, Simulation};

const WORDS: u64 = 500;

struct Rig {
    simulation: Simulation,
    memory: Memory,
    out: u64,
}

fn when(high: &[&str]) -> Condition {
    Condition { high: high.iter().map(|&path| path.to_owned()).collect(), low: Vec::new() }
}

fn probe(signal: &str) -> Probe {
    Probe { when: when(&[signal]), position: "k.cl:1:1".to_owned(), message: signal.to_owned() }
}

impl Rig {
    fn new(options: Options) -> Self {
        let kernel = |name: &str, address| KernelManifest {
            name: name.to_owned(),
            control_address: Some(address),
            single_work_item: true,
            ..KernelManifest::default()
        };
        let refused = vec![when(&["kernel_mem0_write", "kernel_mem0_waitrequest"])];
        let stalls = vec![Stall { when: refused, kind: StallKind::Store, name: "out".to_owned(), line: 1 }];
        let kernels = vec![
            KernelManifest { traps: vec![probe("unlucky")], stalls, ..kernel("fill", 0) },
            KernelManifest { waits: vec![probe("listening")], ..kernel("listen", 256) },
        ];
        let mut rtl = weir_rtl::control::registers(&[], 0).files;
        rtl.push(RtlFile {
            module: "kernel_system".to_owned(),
            text: include_str!("kernel_system.v").to_owned(),
        });
        let (manifest, target) =
            (Manifest { kernels, ..Manifest::default() }, Target::named("ecp5_sram").unwrap());
        let simulation = Simulation::new(&rtl, &manifest, &target, &Cache::from_environment(), &options);
        let mut memory = Memory::new(target.board.memory.clone());
        let out = memory.allocate("out", 8 * WORDS, None).unwrap();
        Self { simulation: simulation.unwrap_or_else(|error| panic!("{error}")), memory, out }
    }

    fn launch(&mut self, kernel: usize, words: u64, work_items: u32) -> Result<Event, Fault> {
        let arguments = vec![self.out.to_le_bytes().to_vec(), (words as u32).to_le_bytes().to_vec()];
        let range = Range { global: [work_items, 1, 1], ..Range::TASK };
        self.simulation.start(kernel, Launch { kernel, range, arguments });
        self.simulation.advance(&mut self.memory, u64::MAX)
    }

    fn cycles_to_fill(&mut self, work_items: u32) -> u64 {
        let Ok(Event::Finished(Finished { start, end, .. })) = self.launch(0, WORDS, work_items) else {
            panic!()
        };
        assert_eq!(self.memory.tail(self.out), (0..WORDS).flat_map(u64::to_le_bytes).collect::<Vec<_>>());
        end - start
    }
}

#[test]
fn cycles_run_from_the_start_bit_to_the_interrupt() {
    let mut rig = Rig::new(Options::default());
    assert_eq!(rig.cycles_to_fill(1), WORDS + 3);
    assert!((3 * WORDS..3 * WORDS + 30).contains(&rig.cycles_to_fill(3)));
}

#[test]
fn random_stalls_are_counted_and_change_no_result() {
    let mut rig = Rig::new(Options { stall_seed: Some(1), ..Options::default() });
    let (cycles, stalls) = (rig.cycles_to_fill(1), rig.simulation.stalls()[0].cycles);
    assert!(stalls > 0);
    assert_eq!(cycles, WORDS + 3 + stalls);
}

#[test]
fn a_stuck_kernel_says_what_it_waits_for_and_goes_on_when_that_comes() {
    let mut rig = Rig::new(Options::default());
    assert_eq!(rig.launch(1, 0, 1), Ok(Event::Stuck(vec![("listen".to_owned(), probe("listening"))])));
    assert!(matches!(rig.launch(0, WORDS, 1), Ok(Event::Finished(Finished { id: 1, .. }))));
    assert!(matches!(
        rig.simulation.advance(&mut rig.memory, 1000),
        Ok(Event::Finished(Finished { id: 0, .. }))
    ));
}

#[test]
fn faults_end_the_run() {
    let trap = Fault::Trap { kernel: "fill".to_owned(), trap: probe("unlucky") };
    assert_eq!(Rig::new(Options::default()).launch(0, 13, 1), Err(trap));

    let limit = Options { max_cycles: Some(100), ..Options::default() };
    assert_eq!(Rig::new(limit).launch(0, WORDS, 1), Err(Fault::CycleLimit(100)));

    let mut rig = Rig::new(Options::default());
    let at = weir_sim::Outside(rig.out + 8 * WORDS);
    assert_eq!(
        rig.launch(0, WORDS + 1, 1),
        Err(Fault::WriteOutside { kernels: vec!["fill".to_owned()], at })
    );
}
