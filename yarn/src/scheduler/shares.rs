//! Weighted fair shares.

/// What a weight of zero counts as, so that it gets only what no other wants.
pub const LEAST_WEIGHT: f64 = 1e-12;

#[derive(Clone, Copy)]
pub struct Bid {
    pub weight: f64,
    pub minimum: u64,
    pub most: u64,
}

/// Gives each bid the same amount for each weight, but no less than its minimum and no more than its most. Minimums
/// that do not fit together shrink in proportion.
pub fn divide(total: u64, bids: &[Bid]) -> Vec<u64> {
    let floor = |bid: &Bid| bid.minimum.min(bid.most);
    let floors: u128 = bids.iter().map(|bid| u128::from(floor(bid))).sum();
    if floors > total.into() {
        return bids.iter().map(|bid| (u128::from(floor(bid)) * u128::from(total) / floors) as u64).collect();
    }
    let shares = |level: u64| {
        let share = move |bid: &Bid| (f64::from_bits(level) * bid.weight.max(LEAST_WEIGHT)) as u64;
        bids.iter().map(move |bid| share(bid).clamp(floor(bid), bid.most))
    };
    // Bisects on the bits of the level, which are in the order of its values.
    let (mut fits, mut too_high) = (0, f64::INFINITY.to_bits());
    while too_high - fits > 1 {
        let level = fits.midpoint(too_high);
        if shares(level).fold(0, u64::saturating_add) <= total { fits = level } else { too_high = level }
    }
    shares(fits).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_apply_between_minimums_and_demands() {
        let shares = |total, bids: &[(f64, u64, u64)]| {
            divide(total, &Vec::from_iter(bids.iter().map(|&(weight, minimum, most)| Bid { weight, minimum, most })))
        };
        assert_eq!(shares(100, &[(1.0, 0, u64::MAX), (3.0, 0, u64::MAX), (0.0, 0, 99)]), [25, 75, 0]);
        assert_eq!(shares(100, &[(1.0, 40, 99), (3.0, 0, 99), (1.0, 50, 10)]), [40, 50, 10]);
        assert_eq!(shares(100, &[(1.0, 0, 30), (0.0, 0, 50)]), [30, 50]);
        assert_eq!(shares(100, &[(1.0, 300, 999), (9.0, 100, 999)]), [75, 25]);
    }
}
