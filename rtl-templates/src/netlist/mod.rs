//! A design as a tree of modules. Any module may read any net; the ports between them follow.

mod expr;
mod module;

use std::collections::{BTreeMap, HashMap};

pub use expr::Expr;
use num_bigint::BigUint;

use crate::{Cell, RtlFile};

/// Tools shorten longer names.
const LONGEST_NAME: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Net {
    index: usize,
    pub width: u32,
}

/// A module, and its one instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Scope(usize);

/// What a clock edge writes to a register: the first value whose condition holds.
pub type Writes = Vec<(Expr, Expr)>;

pub struct Netlist {
    nets: Vec<NetData>,
    scopes: Vec<ScopeData>,
    name_counts: HashMap<String, u32>,
    cell_files: BTreeMap<String, RtlFile>,
    pub clock: Net,
    /// The source position that new nets are declared with.
    pub origin: Option<String>,
}

struct NetData {
    name: String,
    scope: Scope,
    is_register: bool,
    origin: Option<String>,
}

#[derive(Default)]
struct ScopeData {
    name: String,
    summary: String,
    parent: Option<Scope>,
    statements: Vec<Statement>,
    /// Of the top module; the others' are derived.
    inputs: Vec<Net>,
    outputs: Vec<Net>,
}

enum Statement {
    Comment(String),
    Assign(Net, Expr),
    Register(Net, Writes),
    Table { net: Net, index: Expr, entries: Vec<BigUint> },
    Instance { cell: Cell, name: String, inputs: Vec<(String, Expr)>, outputs: Vec<(String, Net)> },
}

impl Netlist {
    pub const TOP: Scope = Scope(0);

    pub fn new(top: &str, summary: &str, clock: &str) -> Self {
        let top = ScopeData { name: top.to_owned(), summary: comment(summary), ..ScopeData::default() };
        let mut netlist = Self {
            nets: Vec::new(),
            scopes: vec![top],
            name_counts: HashMap::new(),
            cell_files: BTreeMap::new(),
            clock: Net { index: 0, width: 1 },
            origin: None,
        };
        netlist.input(clock, 1);
        netlist
    }

    /// An identifier like `wish` that nothing else has. Its number also keeps it from any keyword.
    pub fn unique_name(&mut self, wish: &str) -> String {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' };
        let words: String = wish.chars().map(plain).take(LONGEST_NAME).collect();
        let mut name = words.split_whitespace().collect::<Vec<_>>().join("_");
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name.insert(0, 'v');
        }
        let count = self.name_counts.entry(name.clone()).or_default();
        *count += 1;
        format!("{name}_{count}")
    }

    pub fn scope(&mut self, parent: Scope, name: &str, summary: &str) -> Scope {
        let name = self.unique_name(name);
        self.scopes.push(ScopeData {
            name,
            summary: comment(summary),
            parent: Some(parent),
            ..ScopeData::default()
        });
        Scope(self.scopes.len() - 1)
    }

    fn named_net(&mut self, scope: Scope, name: String, width: u32) -> Net {
        self.nets.push(NetData {
            name,
            scope,
            is_register: false,
            origin: self.origin.as_deref().map(comment),
        });
        Net { index: self.nets.len() - 1, width }
    }

    pub fn input(&mut self, name: &str, width: u32) -> Net {
        let net = self.named_net(Self::TOP, name.to_owned(), width);
        self.scopes[0].inputs.push(net);
        net
    }

    pub fn output(&mut self, name: &str, value: Expr) {
        let net = self.named_net(Self::TOP, name.to_owned(), value.width);
        self.scopes[0].outputs.push(net);
        self.assign(net, value);
    }

    /// A net that something in its scope has yet to drive.
    pub fn net(&mut self, scope: Scope, name: &str, width: u32) -> Net {
        let name = self.unique_name(name);
        self.named_net(scope, name, width)
    }

    fn drive(&mut self, net: Net, statement: Statement) {
        self.scopes[self.nets[net.index].scope.0].statements.push(statement);
    }

    pub fn assign(&mut self, net: Net, value: Expr) {
        assert_eq!(net.width, value.width, "{}", self.nets[net.index].name);
        self.drive(net, Statement::Assign(net, value));
    }

    pub fn wire(&mut self, scope: Scope, name: &str, value: Expr) -> Net {
        let net = self.net(scope, name, value.width);
        self.assign(net, value);
        net
    }

    /// The value as an atom, through a new wire if it takes one.
    pub fn atom(&mut self, scope: Scope, name: &str, value: Expr) -> Expr {
        if value.is_atom() { value } else { self.wire(scope, name, value).into() }
    }

    pub fn write(&mut self, net: Net, writes: Writes) {
        self.nets[net.index].is_register = true;
        self.drive(net, Statement::Register(net, writes));
    }

    pub fn register(&mut self, scope: Scope, name: &str, enable: Expr, value: Expr) -> Net {
        let net = self.net(scope, name, value.width);
        self.write(net, vec![(enable, value)]);
        net
    }

    /// The entry that an index picks, or 0 past the end.
    pub fn table(&mut self, net: Net, index: Expr, entries: &[BigUint]) {
        let reachable = entries.len().min(1 << index.width.min(31));
        self.nets[net.index].is_register = true;
        self.drive(net, Statement::Table { net, index, entries: entries[..reachable].to_vec() });
    }

    pub fn instance<I: ToString, O: ToString>(
        &mut self,
        scope: Scope,
        cell: &Cell,
        name: &str,
        inputs: impl IntoIterator<Item = (I, Expr)>,
        outputs: impl IntoIterator<Item = (O, Net)>,
    ) {
        for file in &cell.files {
            self.cell_files.entry(file.module.clone()).or_insert_with(|| file.clone());
        }
        let name = self.unique_name(name);
        let inputs = inputs.into_iter().map(|(port, value)| (port.to_string(), value)).collect();
        let outputs: Vec<_> = outputs.into_iter().map(|(port, net)| (port.to_string(), net)).collect();
        outputs.iter().for_each(|(_, net)| self.nets[net.index].scope = scope);
        let cell =
            Cell { module: cell.module.clone(), parameters: cell.parameters.clone(), ..Cell::default() };
        self.scopes[scope.0].statements.push(Statement::Instance { cell, name, inputs, outputs });
    }

    pub fn comment(&mut self, scope: Scope, text: &str) {
        self.scopes[scope.0].statements.push(Statement::Comment(comment(text)));
    }

    /// The scope and those around it, innermost first.
    fn ancestry(&self, scope: Scope) -> Vec<Scope> {
        std::iter::successors(Some(scope), |scope| self.scopes[scope.0].parent).collect()
    }

    /// The hierarchical name of a net that is already driven, from below the top module.
    pub fn path(&self, net: Net) -> String {
        let net = &self.nets[net.index];
        let scopes = self.ancestry(net.scope).into_iter().rev().skip(1);
        let names: Vec<_> = scopes.map(|scope| &*self.scopes[scope.0].name).chain([&*net.name]).collect();
        names.join(".")
    }

    /// One for each module, by name.
    pub fn files(mut self) -> Vec<RtlFile> {
        for file in module::write_all(&self) {
            self.cell_files.insert(file.module.clone(), file);
        }
        self.cell_files.into_values().collect()
    }
}

/// Text that stays within its line. Callers start it with words of their own, since tools take some
/// first words for directives.
fn comment(text: &str) -> String {
    text.chars()
        .map(|c| if c == ' ' || c.is_ascii_graphic() && c != '\\' && c != '`' { c } else { '?' })
        .collect()
}
