//! What one parameter is given for one invocation.

use std::path::Path;

use serde_json::Value;

use crate::arguments::float;
use crate::{Array, Buffer, Texture, View};

/// What [`Invocation::arg`](crate::Invocation::arg) takes. Each kind converts into it.
pub enum Argument<'a> {
    /// The caller's own memory.
    View(View<'a>),
    /// An array that stays on its device.
    Array(&'a Array),
    /// Bytes that are taken as elements in natural layout.
    Buffer(&'a Buffer),
    /// A texture, or one mip level of it.
    Texture(&'a Texture),
    /// A file to read, as for [`Arguments::load`](crate::Arguments::load).
    File(&'a Path),
    /// A number, a bool, a string, or JSON as for [`Arguments::set`](crate::Arguments::set).
    Value(Value),
}

impl Argument<'_> {
    pub(crate) fn reborrow(&mut self) -> Argument<'_> {
        match self {
            Self::View(view) => Argument::View(view.reborrow()),
            Self::Array(array) => Argument::Array(array),
            Self::Buffer(buffer) => Argument::Buffer(buffer),
            Self::Texture(texture) => Argument::Texture(texture),
            Self::File(path) => Argument::File(path),
            Self::Value(value) => Argument::Value(value.clone()),
        }
    }
}

/// JSON's `null`, which no parameter takes.
impl Default for Argument<'_> {
    #[inline]
    fn default() -> Self {
        Self::Value(Value::Null)
    }
}

impl<'a, T> From<T> for Argument<'a>
where
    View<'a>: From<T>,
{
    #[inline]
    fn from(view: T) -> Self {
        Self::View(view.into())
    }
}

macro_rules! conversions {
    ($($($ty:ty),+ => $convert:expr;)+) => {$($(
        impl<'a> From<$ty> for Argument<'a> {
            #[inline]
            fn from(value: $ty) -> Self {
                $convert(value)
            }
        }
    )+)+};
}

conversions! {
    &'a Array => Self::Array;
    &'a Buffer => Self::Buffer;
    &'a Texture => Self::Texture;
    &'a Path => Self::File;
    Value => Self::Value;
    f32 => |number: f32| Self::Value(float(number.into()));
    f64 => |number| Self::Value(float(number));
    bool, &str, i8, u8, i16, u16, i32, u32, i64, u64, usize => |value| Self::Value(Value::from(value));
}
