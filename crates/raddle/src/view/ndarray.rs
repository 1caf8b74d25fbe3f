//! Views of `ndarray`'s arrays, and copies as them.

use bytemuck::Pod;
use ndarray::{ArrayBase, ArrayD, ArrayView, ArrayViewMut, Data, DataMut, Dimension};
use smallvec::SmallVec;

use super::{Access, Layout, View};
use crate::{Array, Error};

fn layout<T>(shape: &[usize], strides: &[isize]) -> Layout {
    // The stride of an axis with one item may be anything.
    let bytes = strides.iter().map(|stride| stride.wrapping_mul(size_of::<T>() as isize));
    Layout::new(size_of::<T>(), shape, &bytes.collect::<SmallVec<[_; 4]>>())
}

impl<'a, T: Pod, D: Dimension> From<ArrayView<'a, T, D>> for View<'a> {
    fn from(array: ArrayView<'a, T, D>) -> Self {
        let layout = layout::<T>(array.shape(), array.strides());
        // SAFETY: the items are borrowed for as long as the view lives.
        unsafe { Self::of_items(array.as_ptr(), Access::Read, layout) }
    }
}

impl<'a, T: Pod, D: Dimension> From<ArrayViewMut<'a, T, D>> for View<'a> {
    fn from(mut array: ArrayViewMut<'a, T, D>) -> Self {
        let layout = layout::<T>(array.shape(), array.strides());
        // SAFETY: the items are borrowed alone for as long as the view lives, and may be any bytes.
        unsafe { Self::of_items(array.as_mut_ptr(), Access::ReadWrite, layout) }
    }
}

impl<'a, T: Pod, S: Data<Elem = T>, D: Dimension> From<&'a ArrayBase<S, D>> for View<'a> {
    fn from(array: &'a ArrayBase<S, D>) -> Self {
        array.view().into()
    }
}

impl<'a, T: Pod, S: DataMut<Elem = T>, D: Dimension> From<&'a mut ArrayBase<S, D>> for View<'a> {
    fn from(array: &'a mut ArrayBase<S, D>) -> Self {
        array.view_mut().into()
    }
}

impl Array {
    /// A copy with the same shape. `T` is the type of one number, or of one struct.
    ///
    /// # Errors
    ///
    /// As for [`Array::to_vec`], and [`Error::Input`] if `T` is several of the array's items.
    pub fn to_ndarray<T: Pod>(&self) -> Result<ArrayD<T>, Error> {
        ArrayD::from_shape_vec(self.shape(), self.to_vec()?).map_err(|_| self.is_not_of::<T>())
    }
}
