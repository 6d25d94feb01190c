//! The oracle for a float sum.

/// A float sum in the order that the manual promises, step by step.
pub fn ordered_sum(terms: &[f32]) -> f32 {
    let sum_of_run = |run: &[f32]| {
        let mut partials = [0.0_f32; 32];
        for (position, term) in run.iter().enumerate() {
            partials[position % 32] += term;
        }
        for half in [16, 8, 4, 2, 1] {
            for low in 0..half {
                partials[low] += partials[low + half];
            }
        }
        partials[0]
    };
    let mut sums: Vec<f32> = terms.chunks(4096).map(sum_of_run).collect();
    while sums.len() > 1 {
        let pair = |pair: &[f32]| pair.get(1).map_or(pair[0], |second| pair[0] + second);
        sums = sums.chunks(2).map(pair).collect();
    }
    sums.first().copied().unwrap_or(0.0)
}
