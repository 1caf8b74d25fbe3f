//! Structured code as a control-flow graph.

use raddle_ir::imp::{Block, Exit};
use raddle_ir::parse;
use raddle_passes::flatten;

const COUNTDOWN: &str = "stage low
func @main(%n: i32) -> i32 {
  %last: i32 = loop ^each %n { |%k: i32|
    %done: bool = eq %k, 0:i32
    if ^test %done { break ^each %k } { break ^test }
    %next: i32 = add %k, -1:i32
    continue ^each %next
  }
  return %last
}";

#[test]
fn blocks_are_in_program_order_with_one_return() {
    let program = flatten(parse(COUNTDOWN).unwrap());
    let expected = "stage imp

func @main(%0: i32) -> i32 {
b0():
  jump b1(%0)
b1(%1: i32):
  %2: bool = eq %1, 0:i32
  branch %2, b2, b3
b2():
  jump b5(%1)
b3():
  jump b4()
b4():
  %3: i32 = add %1, -1:i32
  jump b1(%3)
b5(%4: i32):
  return %4
}
";
    assert_eq!(program.to_string(), expected);
    assert_eq!(program.graphs[0].predecessors()[Block::from_u32(1)], [0, 4].map(Block::from_u32));
    assert_eq!(program.graphviz().matches(" -> func0_").count(), 6);
}

#[test]
fn the_verifier_refuses_a_broken_graph() {
    let broken = |block, exit| {
        let mut program = flatten(parse(COUNTDOWN).unwrap());
        program.graphs[0].blocks[Block::from_u32(block)].exit = exit;
        program.verify().unwrap_err().problem
    };
    let jump = |to| Exit::Jump(Block::from_u32(to), Default::default());
    assert!(broken(3, jump(9)).contains("takes no edges"));
    assert!(broken(3, jump(1)).contains("wrong values"));
    assert!(broken(3, Exit::Unreachable).contains("no earlier block goes to b4"));
    assert!(broken(4, Exit::Return(Default::default())).contains("more than one block returns"));
}
