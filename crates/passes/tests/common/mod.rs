//! Runs modules in the interpreter, so that a pass can be judged by what its output computes.

use std::cell::Cell;

use raddle_interp::{Kind, Launch};
use raddle_ir::{DeviceKind, Module, Sources};
use raddle_passes::{Target, lower};

/// The buffers after a launch of one group, which takes only the mandatory lowerings.
pub fn execute(module: &Module, uniforms: &[u8], buffers: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let mut module = module.clone();
    lower(&mut module, &Target::new(DeviceKind::Check)).unwrap();
    let mut buffers = buffers.to_vec();
    let cells = buffers.iter_mut().map(|bytes| Cell::from_mut(&mut bytes[..]).as_slice_of_cells());
    let cells: Vec<_> = cells.collect();
    let launch = Launch {
        groups: [1; 3],
        uniforms,
        buffers: &cells,
        allowed: Kind::ALL,
        stop: &false.into(),
    };
    assert_eq!(raddle_interp::run(&module, &Sources::default(), &launch), []);
    buffers
}
