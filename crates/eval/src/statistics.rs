//! Intervals at 95%, and an exact paired test. All of them hold for a few dozen tasks.

/// The lowest and the highest value that the sample leaves likely.
pub type Interval = [f64; 2];

/// A difference that chance gives more often than this is not called one.
pub(crate) const SIGNIFICANT: f64 = 0.05;
/// Resampling fewer tasks than this gives intervals that are far too narrow.
const FEWEST_TO_RESAMPLE: usize = 5;
const RESAMPLES: usize = 4000;

/// Wilson's score interval for a share.
pub(crate) fn wilson(part: usize, whole: usize) -> Interval {
    const Z: f64 = 1.959_964;
    if whole == 0 {
        return [0.0, 1.0];
    }
    let (hits, all) = (part as f64, whole as f64);
    let (middle, spread) = (hits + Z * Z / 2.0, Z * (hits * (all - hits) / all + Z * Z / 4.0).sqrt());
    let end = |end: f64| end / (all + Z * Z);
    [
        if part == 0 { 0.0 } else { end(middle - spread) },
        if part == whole { 1.0 } else { end(middle + spread) },
    ]
}

/// The percentile bootstrap for the ratio of two sums over tasks. A resample whose second sum is 0 counts as infinite.
pub(crate) fn ratio(tasks: &[(f64, f64)]) -> Option<Interval> {
    if tasks.len() < FEWEST_TO_RESAMPLE {
        return None;
    }
    // The same results always give the same figures.
    let mut random = fastrand::Rng::with_seed(0);
    let mut resample = || {
        let drawn = tasks.iter().map(|_| tasks[random.u32(..tasks.len() as u32) as usize]);
        let (above, below) = drawn.fold((0.0, 0.0), |sums, task| (sums.0 + task.0, sums.1 + task.1));
        if below > 0.0 { above / below } else { f64::INFINITY }
    };
    let mut ratios: Vec<f64> = (0..RESAMPLES).map(|_| resample()).collect();
    ratios.sort_by(f64::total_cmp);
    Some([ratios[RESAMPLES / 40], ratios[RESAMPLES - 1 - RESAMPLES / 40]])
}

/// How often a fair coin splits so unevenly, either way. On tasks that only one setup solves, it is McNemar's exact test.
pub(crate) fn sign_test(ups: usize, downs: usize) -> f64 {
    let all = ups + downs;
    // In logarithms, since the first term is too small for a float beyond a thousand tosses.
    let (mut term, mut tail) = (-(all as f64) * 2f64.ln(), 0.0);
    for fewer in 0..=ups.min(downs) {
        tail += term.exp();
        term += ((all - fewer) as f64 / (fewer + 1) as f64).ln();
    }
    (2.0 * tail).min(1.0)
}

/// Holm's correction: with many pairs, chance alone would make one of them differ.
pub(crate) fn adjusted(chances: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..chances.len()).collect();
    order.sort_by(|&one, &other| chances[one].total_cmp(&chances[other]));
    let (mut adjusted, mut floor) = (vec![1.0; chances.len()], 0f64);
    for (rank, index) in order.into_iter().enumerate() {
        floor = floor.max(chances[index] * (chances.len() - rank) as f64);
        adjusted[index] = floor.min(1.0);
    }
    adjusted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_near(got: &[f64], wanted: &[f64]) {
        assert!(got.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() < 1e-4), "{got:?}");
    }

    #[test]
    fn known_values() {
        assert_near(&wilson(10, 20), &[0.2993, 0.7007]);
        assert_near(&wilson(0, 20), &[0.0, 0.1611]);
        assert_near(&wilson(20, 20), &[0.8389, 1.0]);
        let splits =
            [(0, 0), (5, 0), (0, 6), (9, 1), (3, 3), (1100, 1100)].map(|(ups, downs)| sign_test(ups, downs));
        assert_near(&splits, &[1.0, 0.0625, 0.03125, 22.0 / 1024.0, 1.0, 1.0]);
        assert_near(&adjusted(&[0.04, 0.01, 0.03]), &[0.06, 0.03, 0.06]);
    }

    #[test]
    fn a_ratio_has_no_upper_end_if_a_resample_may_solve_nothing() {
        assert_eq!(ratio(&[(1.0, 1.0); 4]), None);
        assert_eq!(ratio(&[(2.0, 1.0); 5]), Some([2.0, 2.0]));
        let one_solved = [(1.0, 1.0), (1.0, 0.0), (1.0, 0.0), (1.0, 0.0), (1.0, 0.0)];
        assert_eq!(ratio(&one_solved).unwrap()[1], f64::INFINITY);
    }

    #[test]
    fn equal_setups_are_seldom_told_apart_and_intervals_mostly_hold_the_truth() {
        const TRIALS: usize = 400;
        let mut random = fastrand::Rng::with_seed(1);
        let (mut told_apart, mut shares_held, mut ratios_held) = (0, 0, 0);
        for _ in 0..TRIALS {
            let pairs: Vec<_> = (0..20).map(|_| (random.f64() < 0.6, random.f64() < 0.6)).collect();
            let count = |wanted: fn(&&(bool, bool)) -> bool| pairs.iter().filter(wanted).count();
            told_apart +=
                usize::from(sign_test(count(|it| it.0 && !it.1), count(|it| it.1 && !it.0)) < SIGNIFICANT);
            let [low, high] = wilson(count(|it| it.0), 20);
            shares_held += usize::from((low..=high).contains(&0.6));
            let costs: Vec<_> = pairs.iter().map(|it| (0.5 + random.f64(), f64::from(it.0))).collect();
            let [low, high] = ratio(&costs).unwrap();
            ratios_held += usize::from((low..=high).contains(&(1.0 / 0.6)));
        }
        assert!(told_apart <= TRIALS / 20, "{told_apart}");
        assert!(shares_held.min(ratios_held) >= TRIALS * 9 / 10, "{shares_held} {ratios_held}");
    }
}
