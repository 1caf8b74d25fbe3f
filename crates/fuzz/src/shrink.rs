//! Makes a failing case smaller, for as long as it fails in the same way.
//!
//! A change may break the program or give it a race. Then `check` fails, and the change is dropped.

use std::io;
use std::time::{Duration, Instant};

use crate::tree::{Node, Role};
use crate::{Case, Failure, Judge};

pub fn shrink(
    case: Case,
    failure: Failure,
    judge: &Judge,
    patience: Duration,
) -> io::Result<(Case, Failure)> {
    // A change may also make a loop endless.
    let mut judge = judge.clone();
    judge.time_limit = judge.time_limit.min(patience / 10);
    let mut shrinker = Shrinker { case, failure, judge, deadline: Instant::now() + patience };
    shrinker.attempt(|case| case.groups = case.groups.map(|_| [1; 3]))?;
    for option in (0..shrinker.case.tuning.len()).rev() {
        shrinker.attempt(|case| drop(case.tuning.remove(option)))?;
    }
    loop {
        let before = shrinker.case.source();
        shrinker.drop_statements(&mut Vec::new())?;
        if shrinker.case.source() == before {
            shrinker.simplify_values(&mut Vec::new())?;
        }
        if shrinker.case.source() == before {
            return Ok((shrinker.case, shrinker.failure));
        }
    }
}

struct Shrinker {
    case: Case,
    failure: Failure,
    judge: Judge,
    deadline: Instant,
}

/// The node that some child indices lead to.
fn at<'a>(case: &'a mut Case, path: &[usize]) -> &'a mut Node {
    path.iter().fold(&mut case.program, |node, &index| &mut node.children[index])
}

/// The outermost nodes inside one that have a role.
fn inner(node: &Node, role: &Role) -> Vec<Node> {
    let within =
        |child: &Node| if child.role == *role { vec![child.clone()] } else { inner(child, role) };
    node.children.iter().flat_map(within).collect()
}

impl Shrinker {
    /// Keeps a change if the case still fails.
    fn attempt(&mut self, change: impl FnOnce(&mut Case)) -> io::Result<bool> {
        if Instant::now() >= self.deadline {
            return Ok(false);
        }
        let mut case = self.case.clone();
        change(&mut case);
        match self.judge.judge(&case)? {
            Some(failure) if failure.kind == self.failure.kind => {
                (self.case, self.failure) = (case, failure);
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    /// From the last to the first, since a declaration can go only after its uses.
    fn drop_statements(&mut self, path: &mut Vec<usize>) -> io::Result<()> {
        for index in (0..at(&mut self.case, path).children.len()).rev() {
            if at(&mut self.case, path).role == Role::List && self.drop_statement(path, index)? {
                continue;
            }
            path.push(index);
            self.drop_statements(path)?;
            path.pop();
        }
        Ok(())
    }

    /// Puts nothing in a statement's place, or else one of its blocks.
    fn drop_statement(&mut self, list: &[usize], index: usize) -> io::Result<bool> {
        let blocks = inner(&at(&mut self.case, list).children[index], &Role::List);
        let blocks = blocks.into_iter().map(|block| block.children);
        let blocks = blocks.filter(|block| !block.is_empty() && !list.is_empty());
        for block in [Vec::new()].into_iter().chain(blocks) {
            if self.attempt(|case| drop(at(case, list).children.splice(index..=index, block)))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn simplify_values(&mut self, path: &mut Vec<usize>) -> io::Result<()> {
        let node = at(&mut self.case, path).clone();
        if let Role::Value(plainest) = &node.role {
            let plain = Node::text(plainest);
            for simpler in [plain].into_iter().chain(inner(&node, &node.role)) {
                if self.attempt(|case| *at(case, path) = simpler)? {
                    return self.simplify_values(path);
                }
            }
        }
        for index in 0..node.children.len() {
            path.push(index);
            self.simplify_values(path)?;
            path.pop();
        }
        Ok(())
    }
}
