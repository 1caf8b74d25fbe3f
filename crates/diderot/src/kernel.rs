//! The reconstruction kernels: even, piecewise polynomials.

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Kernel {
    pub name: &'static str,
    /// How many derivatives a program may take.
    pub continuity: u8,
    /// The numerators of the polynomial on `[n, n + 1)`, constant first, for each `n` from 0.
    pieces: &'static [&'static [i64]],
    denominator: i64,
}

const TENT: Kernel = Kernel { name: "tent", continuity: 0, pieces: &[&[1, -1]], denominator: 1 };
const CATMULL_ROM: Kernel = Kernel {
    name: "ctmr",
    continuity: 1,
    pieces: &[&[2, 0, -5, 3], &[4, -8, 5, -1]],
    denominator: 2,
};

pub const KERNELS: &[Kernel] = &[
    TENT,
    CATMULL_ROM,
    Kernel {
        name: "bspln3",
        continuity: 2,
        pieces: &[&[4, 0, -6, 3], &[8, -12, 6, -1]],
        denominator: 6,
    },
    Kernel {
        name: "bspln5",
        continuity: 4,
        pieces: &[
            &[66, 0, -60, 0, 30, -10],
            &[51, 75, -210, 150, -45, 5],
            &[243, -405, 270, -90, 15, -1],
        ],
        denominator: 120,
    },
    Kernel {
        name: "c4hexic",
        continuity: 4,
        pieces: &[
            &[414, 0, -690, 0, 570, -280, 30],
            &[9, 2100, -5115, 4800, -2205, 500, -45],
            &[4617, -11340, 11205, -5760, 1635, -244, 15],
        ],
        denominator: 480,
    },
    Kernel { name: "c1tent", continuity: 1, ..TENT },
    Kernel { name: "c2tent", continuity: 2, ..TENT },
    Kernel { name: "c2ctmr", continuity: 2, ..CATMULL_ROM },
];

impl Kernel {
    pub fn named(name: &str) -> Option<&'static Kernel> {
        KERNELS.iter().find(|kernel| kernel.name == name)
    }

    /// It is zero from this distance on.
    pub fn support(&self) -> u32 {
        self.pieces.len() as u32
    }

    /// How many samples along each axis a probe reads.
    pub fn taps(&self) -> u32 {
        2 * self.support()
    }

    /// The weight of a tap in a derivative of some order, as a polynomial, constant first, in the
    /// fraction by which the position lies past tap `support - 1`.
    pub fn weight(&self, tap: u32, order: u8) -> Vec<f64> {
        let offset = i64::from(tap) + 1 - i64::from(self.support());
        // The distance from the tap is `start + slope * fraction`.
        let (start, slope) = if offset <= 0 { (-offset, 1.0) } else { (offset, -1.0_f64) };
        let piece = self.pieces[(start - i64::from(offset > 0)) as usize];
        let mut piece = piece.to_vec();
        for _ in 0..order {
            piece = piece.iter().zip(0..).skip(1).map(|(term, power)| term * power).collect();
        }
        let (start, mut terms) = (start as f64, vec![0.0; piece.len().max(1)]);
        for &numerator in piece.iter().rev() {
            let coefficient = published(numerator as f64 / self.denominator as f64);
            for power in (0..terms.len()).rev() {
                let carried = if power == 0 { coefficient } else { slope * terms[power - 1] };
                terms[power] = start * terms[power] + carried;
            }
        }
        terms.iter().map(|term| term * slope.powi(order.into())).collect()
    }
}

/// The reference compiler keeps twelve digits of each coefficient. Doing so too lets 64-bit results
/// be compared with its own, even where a program magnifies the difference.
fn published(coefficient: f64) -> f64 {
    format!("{coefficient:.11e}").parse().unwrap_or(coefficient)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(polynomial: &[f64], x: f64) -> f64 {
        polynomial.iter().rev().fold(0.0, |sum, term| sum * x + term)
    }

    #[test]
    fn every_kernel_reproduces_a_line_and_its_slope() {
        for kernel in KERNELS {
            let line = |tap: u32| 3.0 + 2.0 * f64::from(tap + 1) - f64::from(kernel.taps());
            let probe = |order| -> f64 {
                (0..kernel.taps()).map(|tap| line(tap) * at(&kernel.weight(tap, order), 0.3)).sum()
            };
            assert!((probe(0) - 3.6).abs() + (probe(1) - 2.0).abs() < 1e-8, "{}", kernel.name);
        }
    }

    #[test]
    fn pieces_join_as_smoothly_as_is_claimed() {
        for kernel in &KERNELS[..5] {
            for (order, tap) in (0..=kernel.continuity).flat_map(|k| (1..6).map(move |t| (k, t))) {
                let [before, after] = [tap - 1, tap].map(|tap| match tap < kernel.taps() {
                    true => kernel.weight(tap, order),
                    false => Vec::new(),
                });
                assert!((at(&before, 0.0) - at(&after, 1.0)).abs() < 1e-8, "{}", kernel.name);
            }
        }
    }
}
