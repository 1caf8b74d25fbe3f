//! The fields of a NRRD header that say what its axes are, and where its samples lie.

use std::io;

use super::fields::Fields;
use crate::grid::{Axis, Geometry, Role};

/// Each kind of axis, and the size that it must have, if any.
#[rustfmt::skip]
const KINDS: &[(&str, Option<usize>, Role)] = &[
    ("??? none", None, Role::Unknown),
    ("domain space time", None, Role::Space),
    ("list point vector covariant-vector normal", None, Role::Components),
    ("stub scalar", Some(1), Role::Components),
    ("complex 2-vector", Some(2), Role::Components),
    ("3-color rgb-color hsv-color xyz-color 3-vector 3-gradient 3-normal", Some(3), Role::Components),
    ("4-color rgba-color 4-vector quaternion 2d-matrix", Some(4), Role::Components),
    ("3d-matrix", Some(9), Role::Components),
    ("2d-symmetric-matrix", Some(3), Role::Matrix(&[0, 1, 1, 2])),
    ("2d-masked-symmetric-matrix", Some(4), Role::Matrix(&[1, 2, 2, 3])),
    ("2d-masked-matrix", Some(5), Role::Matrix(&[1, 2, 3, 4])),
    ("3d-symmetric-matrix", Some(6), Role::Matrix(&[0, 1, 2, 1, 3, 4, 2, 4, 5])),
    ("3d-masked-symmetric-matrix", Some(7), Role::Matrix(&[1, 2, 3, 2, 4, 5, 3, 5, 6])),
    ("3d-masked-matrix", Some(10), Role::Matrix(&[1, 2, 3, 4, 5, 6, 7, 8, 9])),
];

/// The named spaces of three dimensions. With `-time` or `t` after it, each has four.
const SPACES: &str = "right-anterior-superior ras left-anterior-superior las \
                      left-posterior-superior lps scanner-xyz 3d-right-handed 3d-left-handed";

pub(super) fn of(fields: &Fields, sizes: &[usize]) -> io::Result<Geometry> {
    let (count, space) = (sizes.len(), space_dimension(fields)?);
    let in_space = |word: &str| match (word, vector(word)) {
        ("none", _) => Some(None),
        (_, Some(parts)) if parts.iter().all(|part| part.is_nan()) => Some(None),
        (_, parts) => {
            parts.filter(|parts| space.is_none_or(|space| parts.len() == space)).map(Some)
        }
    };
    let number =
        |word: &str| word.parse::<f64>().ok().map(|number| Some(number).filter(|x| !x.is_nan()));
    let numbers =
        |name| io::Result::Ok(fields.per_axis(name, count, number)?.unwrap_or(vec![None; count]));
    let is_node = |word: &str| {
        ["node", "cell", "???", "none"].iter().position(|known| *known == word).map(|at| at == 0)
    };
    let kind =
        |word: &str| KINDS.iter().find(|(names, ..)| names.split(' ').any(|name| name == word));

    let directions =
        fields.per_axis("space directions", count, in_space)?.unwrap_or(vec![None; count]);
    let (spacings, mins, maxs) =
        (numbers("spacings")?, numbers("axis mins")?, numbers("axis maxs")?);
    let nodes = fields.per_axis("centers", count, is_node)?.unwrap_or(vec![false; count]);
    let kinds = fields.per_axis("kinds", count, kind)?.unwrap_or(vec![&KINDS[0]; count]);
    let mut axes = Vec::new();
    for (at, (direction, &&(_, needed, role))) in directions.into_iter().zip(&kinds).enumerate() {
        if let Some(needed) = needed.filter(|&needed| needed != sizes[at]) {
            return Err(
                fields.fault("kinds", format!("which needs a size of {needed}, not {}", sizes[at]))
            );
        }
        let (spacing, start) = match (mins[at], maxs[at]) {
            (Some(min), Some(max)) if nodes[at] => {
                (Some((max - min) / (sizes[at].max(2) - 1) as f64), min)
            }
            (Some(min), Some(max)) => {
                let spacing = (max - min) / sizes[at] as f64;
                (Some(spacing), min + spacing / 2.0)
            }
            _ => (spacings[at], 0.0),
        };
        axes.push(Axis { direction, spacing, start, role });
    }
    let origin = fields.per_axis("space origin", 1, in_space)?.and_then(|mut only| only.remove(0));
    Ok(Geometry { axes, origin, slope_and_intercept: None })
}

fn space_dimension(fields: &Fields) -> io::Result<Option<usize>> {
    let Some(name) = fields.get("space").map(|name| name.to_ascii_lowercase().replace(' ', "-"))
    else {
        return fields.number("space dimension");
    };
    let ending = |space| match name.strip_prefix(space)? {
        "" => Some(3),
        "t" | "-time" => Some(4),
        _ => None,
    };
    let dimension = SPACES.split(' ').find_map(ending);
    dimension.map(Some).ok_or_else(|| fields.fault("space", "which is not a known space"))
}

fn vector(word: &str) -> Option<Vec<f64>> {
    word.strip_prefix('(')?
        .strip_suffix(')')?
        .split(',')
        .map(|part| part.trim().parse().ok())
        .collect()
}
