//! Prints control-flow graphs, as text and for Graphviz.

use std::fmt;

use super::printer::{Names, Printer};
use crate::imp::{Block, Exit, Graph, Program};

/// A block's heading, instructions and exit.
fn lines(printer: &mut Printer<'_>, graph: &Graph, block: Block) -> Vec<String> {
    let data = &graph.blocks[block];
    let mut lines = vec![format!("{block}({}):", printer.definitions(&data.params))];
    lines.extend(data.insts.iter().map(|&inst| format!("  {}", printer.line(inst))));
    lines.push(match &data.exit {
        Exit::Jump(target, args) => format!("  jump {target}({})", printer.operands(args)),
        Exit::Branch { condition, then, otherwise } => {
            format!("  branch {}, {then}, {otherwise}", printer.operands(&[*condition]))
        }
        Exit::Switch { selector, cases, default } => {
            let cases: String = cases.iter().map(|(bits, to)| format!("{bits}: {to}, ")).collect();
            format!("  switch {}, {cases}{default}", printer.operands(&[*selector]))
        }
        Exit::Return(values) => format!("  return {}", printer.operands(values)).trim_end().into(),
        Exit::Unreachable => "  unreachable".into(),
    });
    lines
}

impl fmt::Display for Program {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Names::of(&self.module);
        writeln!(out, "stage imp")?;
        for graph in self.graphs.iter().rev() {
            let mut printer = Printer::new(&self.module.functions[graph.function], &names);
            writeln!(out, "\n{} {{", printer.header(graph.function))?;
            for block in graph.blocks.keys() {
                writeln!(out, "{}", lines(&mut printer, graph, block).join("\n"))?;
            }
            writeln!(out, "}}")?;
        }
        Ok(())
    }
}

impl Program {
    /// The graphs in Graphviz's language. Printed IR holds nothing that would need escaping.
    pub fn graphviz(&self) -> String {
        let names = Names::of(&self.module);
        let mut dot = String::from("digraph program {\n  node [shape=box, fontname=monospace]\n");
        for graph in self.graphs.iter().rev() {
            let id = graph.function;
            let mut printer = Printer::new(&self.module.functions[id], &names);
            dot += &format!("  subgraph cluster_{id} {{\n    label=\"{}\"\n", printer.header(id));
            for (block, data) in &graph.blocks {
                let label = lines(&mut printer, graph, block).join("\\l");
                dot += &format!("    {id}_{block} [label=\"{label}\\l\"]\n");
                for next in data.exit.successors() {
                    dot += &format!("    {id}_{block} -> {id}_{next}\n");
                }
            }
            dot += "  }\n";
        }
        dot + "}\n"
    }
}
