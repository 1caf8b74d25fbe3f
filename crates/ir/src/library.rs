//! How a front end gets the functions of the standard library, which is written in Slang.

use crate::{Diagnostic, FuncId, Module, Scalar};

pub trait Library {
    /// The function of a name, whose one generic argument is a type of float. It is added to the
    /// module, with all that it calls, the first time that it is asked for.
    fn function(
        &mut self,
        module: &mut Module,
        name: &str,
        float: Scalar,
    ) -> Result<FuncId, Diagnostic>;
}
