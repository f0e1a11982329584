// The JSON that the pages get. The Rust types of the same names say what each field means.

type Span = { file: number; line: number; column: number };
type Area = { luts: number; ffs: number; rams: number; dsps: number };
type Source = { name: string; text: string | null };
type Step = Span & { operation: string };
type Slot = Step & { cluster: number; start: number; latency: number };

type Diagnostic = {
  severity: "Warning" | "Error" | "Bug";
  at: { file: string; line: number; column: number } | null;
  message: string;
  help: string[];
};

type Loop = Span & {
  parent: number | null;
  trips: number | null;
  ii: number;
  ii_bound: number;
  proven_optimal: boolean;
  limited_by: string | null;
  recurrence: Step[];
  interleaved_runs: number;
  latency: number;
  schedule: Slot[];
};

type MemoryAccess = Span & {
  store: boolean;
  bytes: number;
  loop_line: number | null;
  ports: [bank: number, port: number][];
};

type Memory = Span & {
  name: string;
  kind: "ram" | "rom" | "registers" | "shift_register";
  banks: number;
  bank_width_bytes: number;
  replicas: number;
  rams: number;
  conflict_free: boolean;
  bytes: number;
  element_bytes: number;
  shape: number[];
  built_from: string;
  banking: {
    axes: { stride: number; banks: number }[];
    skew: { stride: number; factor: number | null } | null;
  };
  bank_function: string;
  depth: number;
  copies: number;
  double_pumped: boolean;
  attributes: string;
  area: Area;
  accesses: MemoryAccess[];
  collisions: { accesses: number[]; cycles: number; cause: string; advice: string }[];
  notes: string[];
};

type Kernel = Span & {
  name: string;
  area: Area;
  loops: Loop[];
  memories: Memory[];
  global_accesses: (Span & {
    store: boolean;
    buffer: string;
    bytes: number;
    description: string;
    area: Area;
  })[];
  parallelism: (Span & { done: string; cost: string | null; limit: string | null; advice: string | null })[];
  area_by_line: { file: number; line: number; area: Area }[];
};

type Channel = Span & {
  name: string;
  width_bits: number;
  depth: number;
  writer: string | null;
  reader: string | null;
};

type DesignReport = {
  board: string;
  device: string;
  clock_mhz: number;
  area: Area;
  available: Area;
  kernels: Kernel[];
  channels: Channel[];
};

type RunRecord = {
  cycles: number;
  launches: { kernel: string; cycles: number; start: number }[];
  stalls: { kernel: string; kind: string; name: string; line: number; cycles: number }[];
  banks: { read_beats: number; write_beats: number; bursts: number }[];
};

type MemoryAttributes = {
  storage: "Registers" | "AnyRam" | "LutRam" | "BlockRam" | null;
  banks: number | null;
  bank_width_bytes: number | null;
  bank_bits: number[] | null;
  double_pump: boolean | null;
  read_ports: number | null;
  write_ports: number | null;
  max_replicates: number | null;
  simple_dual_port: boolean;
  private_copies: number | null;
  merge: [label: string, byWidth: boolean] | null;
  force_pow2_depth: boolean | null;
  own: [name: string, numbers: number[]][];
};

type DeclaredArray = Span & {
  key: string;
  kernel: string;
  name: string;
  shape: number[];
  element_bytes: number;
  bytes: number;
  attributes: MemoryAttributes;
};

type Files = {
  version: number;
  sources: Source[];
  errors: Diagnostic[];
  warnings: Diagnostic[];
  arrays: DeclaredArray[];
  job: string | null;
  board: string;
  clock_mhz: number;
  block_ram: string;
  lut_ram: string;
};

type Figures = {
  ii: number;
  cycles: number;
  assumed_size: number | null;
  depends_on_data: string | null;
  stalls: number;
  conflict_free: boolean;
  array_area: Area | null;
  design_area: Area;
  device_share: number;
};

type LoopBody = {
  line: number | null;
  ii: number;
  limited_by: string | null;
  recurrence: Step[];
  iterations: number;
  accesses: number[];
  unknown: number[];
  trace: [access: number, address: number][][];
};

type Evaluation = {
  attributes: string;
  figures: Figures;
  memory: Memory | null;
  bodies: LoopBody[];
  colliding: string[];
  warnings: Diagnostic[];
};

type Point = Figures & {
  attributes: string;
  settings: MemoryAttributes;
  as_written: boolean;
  built_from: string;
  banks: number;
  bank_width_bytes: number;
  replicas: number;
  best_trade_off: boolean;
};

type Measurement = { cycles: number; stalls: number; mismatches: Diagnostic[] };

type Preview = {
  file: string;
  line: number;
  above: string[];
  removed: string[];
  added: string[];
  below: string[];
};

type Outcome<T> = { answer: T; refusal?: undefined } | { answer?: undefined; refusal: Diagnostic };

type Answers = {
  state: Files | null;
  plan: Evaluation;
  sweep: Point[];
  run: Measurement;
  preview: Preview;
  write: null;
};

// What only the pages know.

type Child = Node | string | number | null | undefined | false | Child[];
type Props = Record<string, string | number | boolean | null | undefined | ((event: never) => unknown)>;

/** One access of one iteration. */
type Hit = { access: number; address: number; bank: number; port: number; collides: boolean };

/** A note beside a line of the source. */
type Mark = { file: number; line: number; text: string; tone: "good" | "bad" | "plain" };

type Choose = (attributes: MemoryAttributes) => void;
type Reveal = (at: { file: number; line: number }) => void;
