//! One number for each joint of an arm, without the gripper.

use std::fmt;
use std::ops::{Deref, DerefMut};

/// One number for each joint, such as its angle. It lives on the stack, because planning makes thousands of these.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Joints {
    values: [f64; Self::MAX_LEN],
    count: usize,
}

impl Joints {
    /// The most joints that an arm may have. The config refuses more.
    pub const MAX_LEN: usize = 8;

    pub fn from_degrees(degrees: &[f64]) -> Self {
        degrees.iter().map(|angle| angle.to_radians()).collect()
    }

    pub fn map(&self, change: impl Fn(f64) -> f64) -> Self {
        self.iter().map(|&value| change(value)).collect()
    }

    pub fn zip_with(&self, other: &Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        self.iter().zip(other.iter()).map(|(&a, &b)| combine(a, b)).collect()
    }

    /// The largest difference in any one joint.
    pub fn distance(&self, other: &Self) -> f64 {
        self.iter().zip(other.iter()).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
    }
}

impl FromIterator<f64> for Joints {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut joints = Self::default();
        for (slot, value) in joints.values.iter_mut().zip(values) {
            *slot = value;
            joints.count += 1;
        }
        joints
    }
}

impl From<Vec<f64>> for Joints {
    fn from(values: Vec<f64>) -> Self {
        values.into_iter().collect()
    }
}

impl From<Joints> for Vec<f64> {
    fn from(joints: Joints) -> Self {
        joints.to_vec()
    }
}

impl Deref for Joints {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.values[..self.count]
    }
}

impl DerefMut for Joints {
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.values[..self.count]
    }
}

impl fmt::Debug for Joints {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(formatter)
    }
}
