//! Derives each module's ports, and writes it out.

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;

use super::{Expr, Net, Netlist, Scope, Statement};
use crate::RtlFile;

#[derive(Template)]
#[template(path = "module.v", escape = "none")]
struct Module<'n> {
    name: String,
    summary: &'n str,
    ports: Vec<Declaration<'n>>,
    nets: Vec<Declaration<'n>>,
    lines: Vec<Line<'n>>,
    unused: Vec<&'n str>,
}

struct Declaration<'n> {
    /// Empty inside the module.
    direction: &'static str,
    is_register: bool,
    range: String,
    name: &'n str,
    origin: Option<&'n str>,
}

enum Line<'n> {
    Comment(&'n str),
    Assign {
        net: &'n str,
        value: String,
    },
    /// A write with no condition always happens.
    Register {
        clock: String,
        net: &'n str,
        writes: Vec<(Option<String>, String)>,
    },
    Table {
        net: &'n str,
        index: String,
        entries: Vec<(String, String)>,
        rest: String,
    },
    Instance {
        module: String,
        parameters: &'n [(&'static str, u64)],
        name: &'n str,
        ports: Vec<(&'n str, String)>,
    },
}

#[derive(Clone, Default)]
struct Uses {
    /// Each net that the module's own statements read, and whether one reads all of it.
    read: BTreeMap<Net, bool>,
    inputs: BTreeSet<Net>,
    outputs: BTreeSet<Net>,
}

pub fn write_all(netlist: &Netlist) -> Vec<RtlFile> {
    let scopes = || (0..netlist.scopes.len()).map(Scope);
    let mut uses = vec![Uses::default(); netlist.scopes.len()];
    let mut lines: Vec<Vec<_>> =
        scopes().map(|scope| spell(netlist, scope, &mut uses[scope.0].read)).collect();
    for reader in scopes() {
        let around = netlist.ancestry(reader);
        for net in uses[reader.0].read.keys().copied().collect::<Vec<_>>() {
            let source = netlist.ancestry(netlist.nets[net.index].scope);
            for scope in source.iter().filter(|scope| !around.contains(scope)) {
                uses[scope.0].outputs.insert(net);
            }
            for scope in around.iter().filter(|scope| !source.contains(scope)) {
                uses[scope.0].inputs.insert(net);
            }
        }
    }
    uses[0].inputs.extend(&netlist.scopes[0].inputs);
    uses[0].outputs.extend(&netlist.scopes[0].outputs);

    let mut inside = vec![BTreeSet::new(); netlist.scopes.len()];
    for (scope, data) in netlist.scopes.iter().enumerate() {
        for statement in &data.statements {
            match statement {
                Statement::Assign(net, _) | Statement::Register(net, _) | Statement::Table { net, .. } => {
                    inside[scope].insert(*net);
                }
                Statement::Instance { outputs, .. } => {
                    inside[scope].extend(outputs.iter().map(|&(_, net)| net))
                }
                Statement::Comment(_) => {}
            }
        }
        let Some(parent) = data.parent else { continue };
        let Uses { inputs, outputs, .. } = uses[scope].clone();
        let names = inputs.iter().chain(&outputs).map(|net| &*netlist.nets[net.index].name);
        let ports = names.map(|name| (name, name.to_owned())).collect();
        let module = module_name(netlist, Scope(scope));
        lines[parent.0].push(Line::Instance { module, parameters: &[], name: &data.name, ports });
        uses[parent.0].read.extend(inputs.into_iter().map(|net| (net, true)));
        inside[parent.0].extend(outputs);
    }
    let write = |(scope, lines): (Scope, _)| {
        let module = assemble(netlist, scope, &uses[scope.0], &inside[scope.0], lines);
        RtlFile { text: format!("{module}\n"), module: module.name }
    };
    scopes().zip(lines).map(write).collect()
}

fn module_name(netlist: &Netlist, scope: Scope) -> String {
    let data = &netlist.scopes[scope.0];
    if data.parent.is_some() { format!("kernel_{}", data.name) } else { data.name.clone() }
}

fn assemble<'n>(
    netlist: &'n Netlist,
    scope: Scope,
    uses: &Uses,
    inside: &BTreeSet<Net>,
    lines: Vec<Line<'n>>,
) -> Module<'n> {
    let declare = |direction| {
        move |net: &Net| {
            let data = &netlist.nets[net.index];
            let range = if net.width > 1 { format!("[{}:0] ", net.width - 1) } else { String::new() };
            let is_register = data.is_register && data.scope == scope;
            Declaration { direction, is_register, range, name: &data.name, origin: data.origin.as_deref() }
        }
    };
    let private = || inside.difference(&uses.outputs);
    let unused = uses.inputs.iter().chain(private()).filter(|net| uses.read.get(net) != Some(&true));
    Module {
        name: module_name(netlist, scope),
        summary: &netlist.scopes[scope.0].summary,
        ports: uses
            .inputs
            .iter()
            .map(declare("input "))
            .chain(uses.outputs.iter().map(declare("output ")))
            .collect(),
        nets: private().map(declare("")).collect(),
        lines,
        unused: unused.map(|net| &*netlist.nets[net.index].name).collect(),
    }
}

fn spell<'n>(netlist: &'n Netlist, scope: Scope, read: &mut BTreeMap<Net, bool>) -> Vec<Line<'n>> {
    let name = |net: &Net| &*netlist.nets[net.index].name;
    let mut text = |value: &Expr| {
        value.spell(&mut |net, whole| {
            *read.entry(net).or_default() |= whole;
            name(&net).to_owned()
        })
    };
    let line = |statement: &'n Statement| match statement {
        Statement::Comment(text) => Line::Comment(text),
        Statement::Assign(net, value) => Line::Assign { net: name(net), value: text(value) },
        Statement::Register(net, writes) => {
            let always = |condition: &Expr| *condition == true.into();
            let reachable =
                writes.iter().position(|(condition, _)| always(condition)).map_or(writes.len(), |at| at + 1);
            let write = |(condition, value): &(Expr, Expr)| {
                ((!always(condition)).then(|| text(condition)), text(value))
            };
            let writes = writes[..reachable].iter().map(write).collect();
            Line::Register { clock: text(&netlist.clock.into()), net: name(net), writes }
        }
        Statement::Table { net, index, entries } => Line::Table {
            net: name(net),
            index: text(index),
            rest: text(&Expr::constant(0u8, net.width)),
            entries: (0u64..)
                .zip(entries)
                .map(|(at, entry)| {
                    (text(&Expr::constant(at, index.width)), text(&Expr::constant(entry.clone(), net.width)))
                })
                .collect(),
        },
        Statement::Instance { cell, name: instance, inputs, outputs } => {
            let inputs = inputs.iter().map(|(port, value)| (&**port, text(value)));
            let ports =
                inputs.chain(outputs.iter().map(|(port, net)| (&**port, name(net).to_owned()))).collect();
            Line::Instance {
                module: cell.module.clone(),
                parameters: &cell.parameters,
                name: instance,
                ports,
            }
        }
    };
    netlist.scopes[scope.0].statements.iter().map(line).collect()
}
