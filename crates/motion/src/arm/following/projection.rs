//! Bends a velocity as little as will keep it within its limits.

use reins_model::{Joints, Range};

use crate::arm::moving_body::PerJoint;

/// Enough for the few gaps that are ever near at once. What is left over, the proof of the step catches.
const ROUNDS: usize = 24;

/// One figure for each joint, and then one for the jaw.
#[derive(Clone, Copy, Debug, Default)]
pub struct Vector(pub PerJoint);

impl Vector {
    pub fn of(joints: &Joints, jaw: f64) -> Self {
        Self::by(joints.len() + 1, |index| joints.get(index).copied().unwrap_or(jaw))
    }

    pub fn by(count: usize, figure: impl Fn(usize) -> f64) -> Self {
        Self(std::array::from_fn(|index| if index < count { figure(index) } else { 0.0 }))
    }

    pub fn joints(&self, count: usize) -> Joints {
        self.0[..count].iter().copied().collect()
    }

    pub fn scaled(&self, factor: f64) -> Self {
        Self(self.0.map(|figure| figure * factor))
    }

    pub fn plus(&self, other: &Self, factor: f64) -> Self {
        Self(std::array::from_fn(|index| self.0[index] + other.0[index] * factor))
    }

    pub fn dot(&self, other: &Self) -> f64 {
        self.0.iter().zip(other.0).map(|(ours, theirs)| ours * theirs).sum()
    }

    /// The largest of the first `count` figures, without its sign.
    pub fn longest(&self, count: usize) -> f64 {
        self.0[..count].iter().fold(0.0, |longest, figure| figure.abs().max(longest))
    }
}

/// A gap that must widen at `least` or more, which is negative where it may still close.
pub struct HalfSpace {
    pub gap: usize,
    /// How much a radian of each joint widens it.
    pub gradient: Vector,
    pub least: f64,
    /// How fast it may close if the joints that are to widen it do not move.
    pub slack: f64,
}

/// The velocity nearest to `wanted` within `bounds` and all half spaces, by Hildreth's method. The bounds always hold.
/// Also gives the gap that bent it most.
pub fn nearest_within(
    wanted: &Vector,
    bounds: &[Range],
    gives: &PerJoint,
    near: &[HalfSpace],
) -> (Vector, Option<usize>) {
    let bounded = |free: &Vector| Vector::by(bounds.len(), |index| bounds[index].clamp(free.0[index]));
    let ways =
        Vec::from_iter(near.iter().map(|it| Vector::by(bounds.len(), |index| it.gradient.0[index] * gives[index])));
    let (mut free, mut pushes) = (*wanted, vec![0.0; near.len()]);
    for _ in 0..ROUNDS {
        for ((half, way), push) in near.iter().zip(&ways).zip(&mut pushes) {
            // Each round goes to the half space's edge, or to where one more bound begins or ceases to hold.
            let (velocity, lacking) = (bounded(&free), half.least - half.gradient.dot(&bounded(&free)));
            let is_stuck = |index: usize| (free.0[index] - velocity.0[index]) * way.0[index] * lacking > 0.0;
            let slope =
                half.gradient.dot(&Vector::by(bounds.len(), |index| if is_stuck(index) { 0.0 } else { way.0[index] }));
            if slope > 1e-9 {
                let more = (lacking / slope).max(-*push);
                (free, *push) = (free.plus(way, more), *push + more);
            }
        }
    }
    let most = (0..near.len()).filter(|&index| pushes[index] > 0.0).max_by(|&a, &b| pushes[a].total_cmp(&pushes[b]));
    (bounded(&free), most.map(|index| near[index].gap))
}
