//! The ways to round to a whole number.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Round {
    NearestEven,
    NearestAway,
    TowardZero,
    Down,
    Up,
}

impl Round {
    /// In the order of the runtime's.
    pub const ALL: [Self; 5] = [
        Self::NearestEven,
        Self::NearestAway,
        Self::TowardZero,
        Self::Down,
        Self::Up,
    ];

    pub fn apply(self, value: f64) -> f64 {
        match self {
            Self::NearestEven => value.round_ties_even(),
            Self::NearestAway => value.round(),
            Self::TowardZero => value.trunc(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
        }
    }
}
