//! Makes up for sag. A servo's drive is proportional to its error, so a loaded joint rests short
//! of its goal. The goal is therefore set beyond the path, by a correction that is learnt on the way.
//!
//! All angles here are in ticks.

mod damping;
mod nudge;
mod swings;

use reins_model::Range;

use self::damping::Damping;
use self::nudge::Nudge;
use self::swings::Swings;

/// The cap on a correction: from 8° to 14°, which carries the outstretched arm on 5 V.
pub const MAX_CORRECTION: Range = Range::new(91.0, 160.0);
/// The softest servo in use, as its P gain times its volts: LeRobot's 16, on the standard kit's 5 V.
const SOFTEST: f64 = 80.0;
/// A moving joint is led to trail its path by this many seconds. No servo is slower by itself, so
/// none is wound up by its own lag, and none overshoots.
const LAG: f64 = 0.16;
/// The share of an error that is made up in a second.
const GAIN: f64 = 8.0;
/// The gain while friction holds the joint. A reversal must cross degrees of it before anything moves.
const GAIN_AT_REST: f64 = 20.0;
/// The fastest that a correction changes, in ticks/s. Any faster would overshoot when the joint breaks free.
const MAX_RATE: f64 = 300.0;
/// A joint that is slower than this, in ticks/s, is at rest.
const CREEP: f64 = 10.0;
/// The time constant of the speed's filter, in seconds. A single tick in a period is already 50 ticks/s.
const SPEED_SMOOTHING: f64 = 0.056;
/// An error that is left alone. It widens each time that the joint overshoots, so that it cannot hunt.
const DEAD_ZONE: Range = Range::new(1.5, 4.5);
/// The same for a joint that no weight holds against one side of its gears' play. Any push sends it
/// coasting right across the play, so a small error is better than what would come of correcting it.
const DEAD_ZONE_UNLOADED: f64 = 7.0;
/// Such a joint also pauses at each side of the play. So unless it is this far off, it is helped only once it has
/// stood still for this many seconds.
const COASTING: (f64, f64) = (23.0, 0.16);
/// How fast such a joint sheds its correction once it moves, as a share a second.
const SHEDDING: f64 = 15.0;
/// A joint that moves within 1° of where it is led is taken to be free.
const ON_PATH: f64 = 11.0;
/// A joint that is near gets this much push at the most, beyond what carries it: an angle, and a share of its load.
/// Both are just under what counts as pushing on an obstacle.
const FINE_PUSH: (f64, f64) = (66.0, 0.45);
/// A joint whose load takes this much offset sticks more, so it is near even when it is just under 2.5° short of lifting it.
const LOADED: f64 = 17.0;
const NEAR_UNDER_LOAD: f64 = 27.0;
/// After its path's end, a joint that is near and does not stir under all its push for this many seconds is left there.
const STRAIN_TIMEOUT: f64 = 0.12;
/// The most that a streamed joint's load is believed to change for each tick that it travels.
const LOAD_PER_TRAVEL: f64 = 1.5;
/// The time constant with which a joint's largest recent offset is forgotten, in seconds.
const OFFSET_MEMORY: f64 = 0.3;

/// What a joint's path asks of it now.
#[derive(Clone, Copy)]
pub struct Setpoint {
    pub wanted: f64,
    pub path: Path,
    /// The goals that the servo takes.
    pub range: Range,
    pub max_correction: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Path {
    Moving,
    /// The path waits for a joint that lags, which may be this one.
    Waiting,
    Ended,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tracker {
    bears_weight: bool,
    position: f64,
    speed: f64,
    still_seconds: f64,
    wanted: f64,
    /// The sign of the path's last step.
    heading: f64,
    correction: f64,
    damping: Damping,
    load_offset: f64,
    /// How far the joint has lately been from its goal. One that is always at its goal has no lag to allow for.
    recent_offset: f64,
    swings: Swings,
    dead_zone: f64,
    /// The sign of the last error that was corrected after the path's end.
    side: f64,
    nudge: Nudge,
    /// For how long it has been near and at rest under all its push, after the path's end.
    strained_seconds: f64,
    pub saturated: bool,
    pub at_range_end: bool,
    pub settled: bool,
}

/// The cap on one servo's correction. A stiffer servo needs less, and would push harder on an obstacle.
pub fn max_correction(p_gain: i32, volts: f64) -> f64 {
    MAX_CORRECTION.clamp(MAX_CORRECTION.max * SOFTEST / (f64::from(p_gain) * volts))
}

fn between(a: f64, b: f64) -> Range {
    Range::new(a.min(b), a.max(b))
}

impl Tracker {
    /// Begins with the offset that already carries the joint, on a path that starts at `wanted`.
    pub fn new(bears_weight: bool, position: f64, offset: f64, wanted: f64) -> Self {
        let correction = Range::symmetric(MAX_CORRECTION.max).clamp(offset);
        let dead_zone = if bears_weight { DEAD_ZONE.min } else { DEAD_ZONE_UNLOADED };
        Self { bears_weight, position, wanted, correction, load_offset: correction, dead_zone, ..Self::default() }
    }

    /// Carries over what `earlier` has learnt, for a path that takes over from its path, perhaps in mid-motion.
    pub fn after(self, earlier: &Self) -> Self {
        let Self { speed, load_offset, recent_offset, swings, .. } = *earlier;
        Self { speed, load_offset, recent_offset, swings, ..self }
    }

    pub fn goal(&self) -> f64 {
        self.wanted + self.correction + self.damping.shift
    }

    /// The offset that carried the joint when it last moved freely. Any more may be a push on an obstacle.
    pub fn load_offset(&self) -> f64 {
        self.load_offset
    }

    /// Learns from a joint that is at `position`, `seconds` after the last call, and moves the goal on.
    pub fn track(&mut self, position: f64, setpoint: Setpoint, seconds: f64) {
        let travel = self.move_to(position, seconds);
        self.still_seconds = if travel == 0.0 { self.still_seconds + seconds } else { 0.0 };
        self.swings.note(self.speed, seconds);
        let (error, offset) = (self.wanted - position, self.goal() - position);
        self.recent_offset = offset.abs().max(self.recent_offset * (-seconds / OFFSET_MEMORY).exp());
        let lag = Range::symmetric(3.0 * self.recent_offset).clamp(self.speed * LAG);
        if travel != 0.0 && (error - lag).abs() <= ON_PATH {
            // Some of the offset, up to all of the lag, only makes the speed.
            self.load_offset = between(offset, offset - self.speed * LAG).clamp(self.load_offset);
        }
        if setpoint.path == Path::Ended {
            self.settle(error, seconds);
        }
        let dead_zone = if setpoint.path == Path::Waiting { DEAD_ZONE.min } else { self.dead_zone };
        let (rate, off_target) = (self.rate(error, lag, dead_zone) * self.swings.gain, error.abs() > dead_zone);

        // A joint that is right at its goal has nothing to make up for.
        let is_exact = offset.abs() <= 0.5 && self.correction.abs() <= ON_PATH && self.nudge == Nudge::Due;
        let unbounded = if is_exact { 0.0 } else { self.correction + Range::symmetric(MAX_RATE).clamp(rate) * seconds };
        if self.bears_weight {
            self.damping.note(offset, travel - (setpoint.wanted - self.wanted), seconds);
        }
        if setpoint.wanted != self.wanted {
            self.heading = (setpoint.wanted - std::mem::replace(&mut self.wanted, setpoint.wanted)).signum();
        }
        let is_spent = self.bound(unbounded, error, &setpoint);
        (self.at_range_end, self.saturated) = (self.at_range_end && off_target, self.saturated && off_target);
        let is_strained = is_spent && off_target && setpoint.path == Path::Ended;
        self.strained_seconds = if is_strained { self.strained_seconds + seconds } else { 0.0 };
        if self.strained_seconds >= STRAIN_TIMEOUT {
            (self.correction, self.dead_zone) = (self.load_offset - error, error.abs() + DEAD_ZONE.min);
            self.nudge = Nudge::Over;
        }
        let nudging =
            !self.bears_weight && matches!(self.nudge, Nudge::Due | Nudge::Tried { .. }) && error.abs() > DEAD_ZONE.min;
        self.settled = setpoint.path == Path::Ended && !off_target && !nudging && self.speed.abs() <= CREEP;
    }

    /// Learns only the load, of a joint whose goal someone else moves on to `goal`.
    pub fn watch(&mut self, position: f64, goal: f64, seconds: f64) {
        let (travel, offset) = (self.move_to(position, seconds), self.goal() - position);
        // A load changes only as the arm moves. An offset that grows with no travel is a push.
        let seeming = between(offset, offset - self.speed * LAG).clamp(self.load_offset);
        self.load_offset += Range::symmetric(LOAD_PER_TRAVEL * travel.abs()).clamp(seeming - self.load_offset);
        let is_carried = self.speed.abs() <= CREEP && (offset - self.load_offset).abs() <= 2.0 * ON_PATH;
        (self.wanted, self.correction, self.damping.shift, self.settled) = (goal, 0.0, 0.0, is_carried);
    }

    /// Takes in a new position, and gives the travel to it.
    fn move_to(&mut self, position: f64, seconds: f64) -> f64 {
        let travel = position - std::mem::replace(&mut self.position, position);
        self.speed += (travel / seconds - self.speed) * (1.0 - (-seconds / SPEED_SMOOTHING).exp());
        travel
    }

    /// Takes as much of the correction as it may. True for a joint that is near, at rest, and has all the push it gets.
    fn bound(&mut self, unbounded: f64, error: f64, setpoint: &Setpoint) -> bool {
        let lifts = self.load_offset * error.signum() >= LOADED;
        let (is_at_rest, is_on_path) = (self.speed.abs() <= CREEP, error.abs() <= ON_PATH);
        let is_near = is_on_path || lifts && setpoint.path == Path::Ended && error.abs() <= NEAR_UNDER_LOAD;
        let mut bounded = unbounded;
        if is_near && is_at_rest {
            let carrying = self.load_offset - error;
            let max_push = FINE_PUSH.0 + FINE_PUSH.1 * self.load_offset.abs();
            bounded = carrying + Range::symmetric(max_push).clamp(unbounded - carrying);
        }
        bounded = Range::symmetric(setpoint.max_correction).clamp(bounded);
        let room = Range::new((setpoint.range.min - self.wanted).min(0.0), (setpoint.range.max - self.wanted).max(0.0));
        self.correction = room.clamp(bounded);
        self.at_range_end = (bounded - self.correction) * error > 0.0;
        let has_all = !self.at_range_end && (unbounded - bounded) * error.signum() > 1e-6;
        self.saturated = has_all && !is_near;
        has_all && is_near && is_at_rest
    }

    /// How fast the correction should change.
    fn rate(&self, error: f64, lag: f64, dead_zone: f64) -> f64 {
        let off_target = error.abs() > dead_zone;
        if self.speed.abs() <= CREEP {
            let may_coast = !self.bears_weight && error.abs() < COASTING.0 && self.still_seconds < COASTING.1;
            if off_target && !may_coast { GAIN_AT_REST * error } else { 0.0 }
        } else if self.bears_weight {
            let rate = GAIN * (error - lag);
            if off_target || rate * self.speed < 0.0 { rate } else { 0.0 }
        } else if matches!(self.nudge, Nudge::Due | Nudge::Unwise) {
            -SHEDDING * self.correction
        } else {
            0.0
        }
    }

    fn settle(&mut self, error: f64, seconds: f64) {
        if self.bears_weight {
            if error.abs() > self.dead_zone && std::mem::replace(&mut self.side, error.signum()) == -error.signum() {
                self.dead_zone = DEAD_ZONE.clamp(self.dead_zone + 1.0);
            }
            return;
        }
        let has_overshot = error * self.heading < -DEAD_ZONE.min && self.speed * self.heading >= 0.0;
        let is_stuck = self.still_seconds >= COASTING.1 && (DEAD_ZONE.min..=self.dead_zone).contains(&error.abs());
        match self.nudge {
            // Friction stops a joint short. One that has overshot has play.
            Nudge::Due if has_overshot => self.nudge = Nudge::Unwise,
            Nudge::Due if is_stuck => self.nudge = Nudge::give(&mut self.correction, self.position, error),
            _ => self.nudge.follow_up(&mut self.correction, self.position, seconds),
        }
    }
}
