//! The size of a launch, from `threads=` or `groups=`.

use pyo3::prelude::*;
use pyo3::types::{PyInt, PyTuple};
use raddle::formats::{Dtype, Scalar};
use raddle::{Array, Extent};

use crate::buffer::Buffer;
use crate::error::bad_argument;

#[inline]
pub fn extent(threads: Option<&Bound<PyAny>>, groups: Option<&Bound<PyAny>>) -> PyResult<Extent> {
    match (threads, groups) {
        (None, None) => Ok(Extent::Output),
        (Some(threads), None) => sizes("threads", threads).map(Extent::Threads),
        (None, Some(groups)) => match in_buffer(groups) {
            Some((buffer, offset)) => indirect(groups.py(), &buffer.get().0, offset),
            None => sizes("groups", groups).map(Extent::Groups),
        },
        _ => Err(bad_argument("a launch takes `threads` or `groups`, not both")),
    }
}

fn sizes(name: &str, given: &Bound<PyAny>) -> PyResult<[u64; 3]> {
    let sizes = match given.cast::<PyTuple>() {
        Ok(tuple) => axes(tuple.iter_borrowed().map(|size| size.extract().ok())),
        _ if !given.is_instance_of::<PyInt>()
            && let Ok(items) = given.try_iter() =>
        {
            axes(items.map(|size| size.ok()?.extract().ok()))
        }
        _ => axes([given.extract().ok()].into_iter()),
    };
    sizes.ok_or_else(|| {
        bad_argument(format!("`{name}` is one to three counts, as (x, y, z), not {given:?}"))
    })
}

fn axes(given: impl Iterator<Item = Option<u64>>) -> Option<[u64; 3]> {
    let (mut sizes, mut count) = ([1; 3], 0);
    for size in given {
        *sizes.get_mut(count)? = size?;
        count += 1;
    }
    (count > 0).then_some(sizes)
}

/// A buffer, alone or with an offset in bytes.
fn in_buffer<'py>(groups: &Bound<'py, PyAny>) -> Option<(Bound<'py, Buffer>, usize)> {
    match groups.cast::<PyTuple>() {
        Ok(pair) if pair.iter_borrowed().next()?.is_exact_instance_of::<Buffer>() => {
            pair.extract().ok()
        }
        _ => Some((groups.cast_exact().ok()?.clone(), 0)),
    }
}

fn indirect(py: Python, array: &Array, offset: usize) -> PyResult<Extent> {
    match &array.header().dtype {
        Dtype::Scalar(Scalar::U32 | Scalar::I32 | Scalar::U8) | Dtype::Record { .. } => py
            .detach(|| Extent::groups_in(array.buffer(), offset))
            .map_err(|why| bad_argument(format!("cannot take `groups`: {why}"))),
        other => Err(bad_argument(format!("`groups` takes a buffer of uint32, not of {other}"))),
    }
}
