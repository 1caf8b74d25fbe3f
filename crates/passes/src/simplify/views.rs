//! What can be told of views of constant memory, such as the formats of textures.

use raddle_ir::{Const, Op, Storage, Value};
use smallvec::SmallVec;

use super::terms::Terms;

/// How many operations are looked at in the search for what a view may be.
const MOST_STEPS: usize = 2048;

/// The bytes of a view of all of some constant memory.
fn contents<'a>(t: &Terms<'a>, view: Value) -> Option<&'a [u8]> {
    let (Op::View, &[memory]) = t.b.expression(view)? else { return None };
    match &t.context.globals[t.b.as_global(memory)?].storage {
        Storage::Constant(bytes) => Some(bytes),
        _ => None,
    }
}

pub(super) fn length(t: &Terms<'_>, view: Value) -> Option<u64> {
    if t.b.as_const(view) == Some(&Const::Zero) {
        return Some(0);
    }
    (contents(t, view)?.len() as u64).checked_div(t.b.pointee(view).size())
}

/// The one view of constant memory that a view is, whenever it is not empty.
pub(super) fn sole_constant(t: &Terms<'_>, view: Value) -> Option<Value> {
    // Each is a value, and the members that lead from it to the view, last first.
    let mut candidates = vec![(view, SmallVec::<[u32; 4]>::new())];
    let mut found = None;
    for _ in 0..MOST_STEPS {
        let Some((value, mut path)) = candidates.pop() else { return found };
        if t.b.as_const(value) == Some(&Const::Zero) {
            continue;
        }
        match t.b.expression(value)? {
            (Op::Select, &[_, a, b]) => candidates.extend([(a, path.clone()), (b, path)]),
            (Op::Construct, members) => candidates.push((members[path.pop()? as usize], path)),
            (Op::Extract(member), &[whole]) => {
                path.push(member);
                candidates.push((whole, path));
            }
            _ if contents(t, value)? == contents(t, *found.get_or_insert(value))? => {}
            _ => return None,
        }
    }
    None
}
