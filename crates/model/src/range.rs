//! A closed range of numbers.

use std::fmt;

use super::rounded;

/// A range of numbers, with both its ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub min: f64,
    pub max: f64,
}

impl Range {
    /// How far outside still counts as inside: the error of converting units, and nothing that a robot could feel.
    const SLACK: f64 = 1e-9;

    pub const fn new(min: f64, max: f64) -> Self {
        Self { min, max }
    }

    pub const fn symmetric(limit: f64) -> Self {
        Self::new(-limit, limit)
    }

    /// Whether `value` is inside. False for NaN.
    pub fn contains(self, value: f64) -> bool {
        value >= self.min - Self::SLACK && value <= self.max + Self::SLACK
    }

    pub fn clamp(self, value: f64) -> f64 {
        value.max(self.min).min(self.max)
    }

    /// How far `value` lies outside; zero inside.
    pub fn excess(self, value: f64) -> f64 {
        (self.min - value).max(value - self.max).max(0.0)
    }

    pub fn span(self) -> f64 {
        self.max - self.min
    }

    pub fn middle(self) -> f64 {
        self.min.midpoint(self.max)
    }

    /// Rounds a range of angles in radians inward, to whole tenths of a degree.
    pub fn in_whole_tenths_of_a_degree(self) -> Self {
        let degrees = self.to_degrees();
        Self::new(rounded(degrees.min * 10.0, 6).ceil() / 10.0, rounded(degrees.max * 10.0, 6).floor() / 10.0)
            .to_radians()
    }

    pub fn narrowed_to(self, other: Self) -> Self {
        Self::new(self.min.max(other.min), self.max.min(other.max))
    }

    pub fn to_radians(self) -> Self {
        Self::new(self.min.to_radians(), self.max.to_radians())
    }

    pub fn to_degrees(self) -> Self {
        Self::new(rounded(self.min.to_degrees(), 9), rounded(self.max.to_degrees(), 9))
    }
}

impl From<[f64; 2]> for Range {
    fn from([min, max]: [f64; 2]) -> Self {
        Self::new(min, max)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "range {} to {}", rounded(self.min, 4), rounded(self.max, 4))
    }
}
