//! Polynomials that stand for power series, with as few terms as a type's precision needs.

use super::real::Real;

/// Enough for every series here to converge in `f64`.
const TERMS: usize = 64;

pub fn factorial(n: usize) -> f64 {
    (1..=n).map(|factor| factor as f64).product()
}

pub fn alternating(n: usize) -> f64 {
    if n.is_multiple_of(2) { 1.0 } else { -1.0 }
}

/// Chebyshev's economization: on `-radius..radius`, the power `x^n` is within `2 (radius / 2)^n` of a polynomial of
/// lower degree, which takes its place.
fn economized(mut coefficients: Vec<f64>, radius: f64, mut tolerance: f64) -> Vec<f64> {
    let mut chebyshev = vec![vec![2.0], vec![0.0, 1.0]];
    for n in 2..coefficients.len() {
        let raised = |k: usize| k.checked_sub(1).map_or(0.0, |k| chebyshev[n - 1][k]);
        let next = |k: usize| raised(k) - chebyshev[n - 2].get(k).unwrap_or(&0.0) * radius * radius / 4.0;
        chebyshev.push((0..=n).map(next).collect());
    }
    for n in (1..coefficients.len()).rev() {
        let top = coefficients[n];
        tolerance -= top.abs() * 2.0 * (radius / 2.0).powi(n as i32);
        if tolerance < 0.0 {
            break;
        }
        coefficients.pop();
        coefficients.iter_mut().zip(&chebyshev[n]).for_each(|(coefficient, share)| *coefficient -= top * share);
    }
    coefficients
}

impl Real<'_, '_> {
    /// The sum of `coefficient(k) * self^(k * step)` for `step` 1 or 2, where `|self| <= radius`. It is as exact as a
    /// result near 1 needs, to which it adds after a product with `self^2`.
    pub fn series(self, step: usize, radius: f64, coefficient: impl Fn(usize) -> f64) -> Self {
        let tolerance = 1.0 / (6.0 * self.whole_limit() * radius * radius);
        let dense = (0..TERMS).map(|n| if n.is_multiple_of(step) { coefficient(n / step) } else { 0.0 });
        let coefficients = economized(dense.collect(), radius, tolerance).into_iter().step_by(step);
        let variable = if step == 1 { self } else { self * self };
        let horner = coefficients.rev().map(|coefficient| self.constant(coefficient));
        horner.reduce(|sum, coefficient| sum.fma(variable, coefficient)).expect("one term is always left")
    }

    /// `self`, plus the sum of `coefficient(k) * self^(2 k + 3)`.
    pub fn odd_series(self, radius: f64, coefficient: impl Fn(usize) -> f64) -> Self {
        (self.series(2, radius, coefficient) * (self * self)).fma(self, self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shorter_polynomial_stays_within_the_tolerance() {
        let coefficients = economized((0..TERMS).map(|n| 1.0 / factorial(n)).collect(), 1.0, 1e-6);
        // Taylor's series would need ten terms.
        assert_eq!(coefficients.len(), 8);
        for x in (-100..=100).map(|step| f64::from(step) / 100.0) {
            assert!((coefficients.iter().rev().fold(0.0, |sum, c| sum * x + c) - x.exp()).abs() < 1e-6);
        }
    }
}
