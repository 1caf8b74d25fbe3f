//! The interpreter on IR text: shapes that only the optimiser makes, and bindings that only a host can.

use std::cell::Cell;

use raddle_interp::{Kind, Launch, run};
use raddle_ir::{Sources, parse, verify};

/// The messages of a launch, whose buffers are the given ranges of `words`.
fn launch(text: &str, groups: u32, words: &mut [u32], ranges: &[(usize, usize)]) -> Vec<String> {
    let mut module = parse(&format!("stage low\n{text}")).unwrap();
    module.log_slot = ranges.len() as u32;
    assert_eq!(verify(&module), Ok(()));
    let cells: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).map(Cell::new).collect();
    let buffers: Vec<_> = ranges.iter().map(|&(start, end)| &cells[4 * start..4 * end]).collect();
    let launch = Launch {
        groups: [groups, 1, 1],
        uniforms: &[],
        buffers: &buffers,
        allowed: &[],
        stop: &false.into(),
    };
    let findings = run(&module, &Sources::default(), &launch);
    for (word, bytes) in words.iter_mut().zip(cells.as_chunks::<4>().0) {
        *word = u32::from_le_bytes(bytes.each_ref().map(Cell::get));
    }
    findings.into_iter().map(|finding| finding.message).collect()
}

#[test]
fn carried_values_swap_and_lanes_leave_a_loop_one_by_one() {
    let text = "kernel @main group 6 1 1 wave 4
        global @out = buffer 0 writable
        func @main() {
          %i: i32 = thread.global_x
          %f: i32 = call @fibonacci %i
          write @out, %i, true, %f
          return
        }
        func @fibonacci(%n: i32) -> i32 {
          loop ^each 0:i32, 1:i32, 0:i32 { |%k: i32, %b: i32, %a: i32|
            %done: bool = eq %k, %n
            if ^test %done { return %a } { break ^test }
            %next: i32 = add %k, 1:i32
            %sum: i32 = add %a, %b
            continue ^each %next, %sum, %b
          }
          unreachable
        }";
    let mut out = [9; 12];
    assert_eq!(launch(text, 2, &mut out, &[(0, 12)]), [""; 0]);
    assert_eq!(out, [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89]);
}

#[test]
fn a_wave_of_128_lanes_ballots_and_shuffles_across_all_its_words() {
    let text = "kernel @main group 128 1 1 wave 128
        global @out = buffer 0 writable
        func @main() {
          %lane: i32 = thread.lane
          %high: bool = ult 123:i32, %lane
          %word: i32 = ballot.3 %high
          %mirror: i32 = sub 127:i32, %lane
          %other: i32 = shuffle %lane, %mirror
          %both: i32 = or %word, %other
          write @out, %lane, true, %both
          return
        }";
    let mut out = [0; 128];
    assert_eq!(launch(text, 1, &mut out, &[(0, 128)]), [""; 0]);
    assert_eq!(out, std::array::from_fn(|lane| 0xf000_0000 | (127 - lane as u32)));
}

const COPY: &str = "kernel @main group 4 1 1
    global @from = buffer 0
    global @to = buffer 1 writable
    func @main() {
      %i: i32 = thread.global_x
      %x: i32 = read @from, %i, true
      write @to, %i, true, %x
      return
    }";

#[test]
fn buffers_that_overlap_race_only_where_two_threads_meet() {
    assert_eq!(launch(COPY, 1, &mut [0; 8], &[(0, 4), (0, 4)]), [""; 0]);
    assert_eq!(launch(COPY, 1, &mut [0; 8], &[(0, 4), (4, 8)]), [""; 0]);
    assert_eq!(launch(COPY, 1, &mut [0; 8], &[(0, 4), (1, 5)]), ["data race on buffer `to`"]);
}

#[test]
fn an_access_that_its_guard_wrongly_lets_through_stops_the_launch() {
    let messages = launch(COPY, 2, &mut [0; 8], &[(0, 4), (4, 8)]);
    assert_eq!(messages, ["internal compiler error: an access out of bounds has no guard"]);
}

#[test]
fn unwritten_bits_count_only_if_they_reach_a_result() {
    let with_mask = |mask: u32| {
        let text = format!(
            "global @out = buffer 0 writable
            func @main() {{
              %high: i32 = shl unwritten:i32, 16:i32
              %both: i32 = or %high, 7:i32
              %kept: i32 = and %both, {mask}:i32
              write @out, 0:i32, true, %kept
              return
            }}"
        );
        launch(&text, 1, &mut [0], &[(0, 1)])
    };
    assert_eq!(with_mask(0xffff), [""; 0]);
    assert_eq!(with_mask(0x1ffff), ["use of an unwritten value from a local variable"]);
}

#[test]
fn a_wave_may_wait_for_a_later_wave_but_not_for_a_later_group() {
    let with_group = |size: u32| {
        let text = format!(
            "kernel @main group {size} 1 1 wave 4
            global @flag = buffer 0 writable
            func @main() {{
              %i: i32 = thread.global_x
              %late: bool = ult 3:i32, %i
              write.coherent @flag, 0:i32, %late, 1:i32
              loop ^spin {{
                %flag: i32 = read.coherent @flag, 0:i32, true
                %set: bool = ne %flag, 0:i32
                if ^test %set {{ return }} {{ break ^test }}
                continue ^spin
              }}
              unreachable
            }}"
        );
        launch(&text, 8 / size, &mut [0], &[(0, 1)])
    };
    assert_eq!(with_group(8), [""; 0]);
    assert_eq!(with_group(4), ["endless loop: nothing can change what it tests"]);
}

#[test]
fn kinds_are_read_back_from_their_words() {
    assert!(Kind::ALL.iter().all(|&kind| Kind::from_word(kind.word()) == Some(kind)));
}
