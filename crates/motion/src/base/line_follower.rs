//! Steers the car's nose along a line, by three sensors side by side.

use reins_model::Range;

/// A sensor sees the line when this share of its spot is tape.
const ON_TAPE: f64 = 0.4;
/// The steering, as a share of full lock: with the line under an outer sensor, and what a metre of that adds.
const PROPORTIONAL: f64 = 1.0;
const INTEGRAL: f64 = 12.0;
/// How far the car goes on with no line under it, in metres. Narrow tape can hide between two sensors for a while.
const GAP: f64 = 0.08;
const SEARCH: f64 = 0.14;
/// A line that was last seen further to a side than this has turned away, and not ended.
const SIDEWAYS: f64 = 0.9;
const CENTRED: f64 = 0.3;
/// Tape that suddenly covers this many more sensors than over the last so many metres branches off.
const BRANCH: (f64, f64) = (0.6, 0.05);
/// A line that ends within so many metres of a branch has a corner there.
const CORNER: f64 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineStep {
    /// Go on, with this share of full lock to the left.
    Steer(f64),
    Ended,
    /// It went off to one side, and turning after it has not found it.
    Lost,
}

#[derive(Default)]
pub struct LineFollower {
    /// The steering that the line's bend takes.
    bend: f64,
    /// Where the line was last seen, from -1 under the right sensor to 1 under the left.
    offset: f64,
    unseen_for: f64,
    /// How many sensors the tape has covered lately.
    cover: Option<f64>,
    /// How much line there has been since tape last branched off.
    since_branch: Option<f64>,
}

impl LineFollower {
    pub fn sees_line(shares: [f64; 3]) -> bool {
        shares.iter().any(|&share| share >= ON_TAPE)
    }

    /// Whether the line is under the middle, so that a car that stops now rolls on along it.
    pub fn is_centred(&self) -> bool {
        self.unseen_for == 0.0 && self.offset.abs() < CENTRED
    }

    /// `shares` says how much of each sensor's spot is tape, from the left. `travel` is the way since the last step.
    pub fn step(&mut self, shares: [f64; 3], travel: f64) -> LineStep {
        let lock = Range::symmetric(1.0);
        if Self::sees_line(shares) {
            // A dim floor darkens all three alike.
            let floor = shares.into_iter().fold(ON_TAPE, f64::min);
            let [left, middle, right] = shares.map(|share| share - floor);
            (self.offset, self.unseen_for) = ((left - right) / (left + middle + right).max(ON_TAPE / 2.0), 0.0);
            self.bend = lock.clamp(self.bend + INTEGRAL * self.offset * travel);
            self.note_branch(shares, travel);
        } else {
            self.unseen_for += travel;
        }
        let steering = self.bend + PROPORTIONAL * self.offset;
        match self.offset.abs() > SIDEWAYS {
            true if self.unseen_for > SEARCH => LineStep::Lost,
            true if self.unseen_for > 0.0 => LineStep::Steer(self.offset.signum()),
            false if self.unseen_for > GAP && self.since_branch.is_some_and(|way| way < CORNER) => LineStep::Lost,
            false if self.unseen_for > GAP => LineStep::Ended,
            _ => LineStep::Steer(lock.clamp(steering)),
        }
    }

    fn note_branch(&mut self, shares: [f64; 3], travel: f64) {
        let cover: f64 = shares.iter().sum();
        let usual = self.cover.get_or_insert(cover);
        let is_branch = cover > (*usual).max(1.0) + BRANCH.0;
        self.since_branch = if is_branch { Some(0.0) } else { self.since_branch.map(|way| way + travel) };
        *usual += (cover - *usual) * (travel / BRANCH.1).min(1.0);
    }
}
