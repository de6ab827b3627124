//! Where the car is and how its odometry errs, with the doubt in both (an iterated Kalman filter).

use std::array::from_fn;

use glam::{DVec2, dvec2};

use super::{Landmark, moved, wrapped};
use crate::config::BaseConfig;
use crate::model::Pose2;

const X: usize = 0;
const Y: usize = 1;
const YAW: usize = 2;
/// Metres made for each metre of odometry.
const SCALE: usize = 3;
/// How far left the wheels point when told to point straight.
const BIAS: usize = 4;
/// With its motors cut, the car rolls as far as this many more seconds of driving would take it.
const COAST: usize = 5;

type Vector = [f64; 6];

/// Standard deviations. What a metre of travel adds to each part, and a radian of turning to the heading.
const DRIFT: Vector = [0.012, 0.012, 0.025, 0.008, 0.003, 0.005];
const TURN_DRIFT: f64 = 0.025;
const COAST_SECONDS: f64 = 0.15;
/// The play in a hobby servo, and the error in a marker's printed size and in the lens's focal length.
const BEARING_ERROR: f64 = 0.8f64.to_radians();
const RANGE_SHARE: f64 = 0.008;
const CORNER_PIXELS: f64 = 0.25;
/// A marker's place and angle, as measured with a tape.
const TAPE_ERROR: f64 = 0.005;
const HANGING_ERROR: f64 = 2f64.to_radians();

/// A landmark as the car saw it. All but the landmark is in the car's frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighted {
    pub landmark: Landmark,
    pub lens: DVec2,
    pub position: DVec2,
    pub facing: f64,
    /// It may be turned as far the other way.
    pub ambiguous: bool,
    /// Its height in the picture.
    pub pixels: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Belief {
    mean: Vector,
    covariance: [Vector; 6],
    wheelbase: f64,
}

impl Sighted {
    /// A marker's range and bearing from the lens, and how far it is turned away from it.
    fn reading(&self, position: DVec2, facing: f64) -> [f64; 3] {
        let sight = position - self.lens;
        [sight.length(), sight.to_angle(), wrapped(facing - (-sight).to_angle())]
    }

    /// How far each part of the reading is from what a car in this state would see, in standard deviations.
    fn misses(&self, state: &Vector) -> [f64; 3] {
        let [range, bearing, slant] = self.reading(self.position, self.facing);
        let offset = self.landmark.position.truncate() - dvec2(state[X], state[Y]);
        let expected = self.reading(DVec2::from_angle(-state[YAW]).rotate(offset), self.landmark.facing - state[YAW]);
        let blur = CORNER_PIXELS / self.pixels;
        // Turning a square that is seen head-on hardly changes its picture.
        let slant_error = HANGING_ERROR + blur / slant.sin().abs().max(0.1);
        let (slant, slant_error) = if self.ambiguous { (0.0, slant_error + slant.abs()) } else { (slant, slant_error) };
        [
            (range - expected[0]) / (TAPE_ERROR + range * (RANGE_SHARE + blur)),
            wrapped(bearing - expected[1]) / BEARING_ERROR.hypot(TAPE_ERROR / range),
            // The least sure of the three, so a wild one is not allowed to outvote the others.
            (wrapped(slant - expected[2]) / slant_error).asinh(),
        ]
    }
}

impl Belief {
    /// Sure of the pose. The config's errors are bounds, and so two standard deviations.
    pub fn new(pose: Pose2, base: &BaseConfig) -> Self {
        let (scale, bias) = (base.distance_error_percent / 200.0, base.steering_error_deg.to_radians() / 2.0);
        let spread = [0.0, 0.0, 0.0, scale, bias, COAST_SECONDS];
        let covariance = from_fn(|row| from_fn(|column| if row == column { spread[row].powi(2) } else { 0.0 }));
        Self { mean: [pose.x, pose.y, pose.yaw, 1.0, 0.0, 0.0], covariance, wheelbase: base.wheelbase_m }
    }

    pub fn pose(&self) -> Pose2 {
        pose_of(&self.mean)
    }

    /// Two standard deviations of the position, in the direction in which it is least sure.
    pub fn uncertainty(&self) -> f64 {
        let (xx, xy, yy) = (self.covariance[X][X], self.covariance[X][Y], self.covariance[Y][Y]);
        (2.0 * (xx + yy + (xx - yy).hypot(2.0 * xy))).max(0.0).sqrt()
    }

    pub fn steering_for(&self, curvature: f64) -> f64 {
        (curvature * self.wheelbase).atan() - self.mean[BIAS]
    }

    pub fn odometry_for(&self, distance: f64) -> f64 {
        distance / self.mean[SCALE].clamp(0.3, 3.0)
    }

    pub fn coasting_distance(&self, speed: f64) -> f64 {
        speed.abs() * self.mean[SCALE] * self.mean[COAST].max(0.0)
    }

    /// Follows odometry for a short way.
    pub fn travel(&mut self, distance: f64, turn: f64) {
        self.predict(|_| (distance, turn));
        for (part, drift) in DRIFT.iter().enumerate() {
            self.covariance[part][part] += drift * drift * distance.abs();
        }
        self.covariance[YAW][YAW] += TURN_DRIFT * TURN_DRIFT * turn.abs();
    }

    /// Adds to the position's uncertainty.
    pub fn widen(&mut self, metres: f64) {
        [X, Y].into_iter().for_each(|axis| self.covariance[axis][axis] += (metres / 2.0).powi(2));
    }

    /// Adds the roll after a stop, which odometry without encoders misses.
    pub fn coast(&mut self, speed: f64, steering: f64) {
        let curvature = steering.tan() / self.wheelbase;
        self.predict(|state| (speed * state[COAST], speed * state[COAST] * curvature));
    }

    /// `None` if what was seen cannot be squared with this belief.
    pub fn corrected(&self, seen: &[Sighted]) -> Option<Self> {
        let (mut belief, mut surprise) = (*self, 0.0);
        for _ in 0..6 {
            let around = std::mem::replace(&mut belief, *self).mean;
            surprise = 0.0;
            for sighted in seen {
                let misses = sighted.misses(&around);
                for (miss, slope) in misses.into_iter().zip(slopes(&around, |state| sighted.misses(state))) {
                    let since: Vector = from_fn(|part| belief.mean[part] - around[part]);
                    surprise += belief.absorb(miss + dot(&slope, &since), &slope);
                }
            }
        }
        (surprise < 12.0 + 6.0 * seen.len() as f64).then_some(belief)
    }

    /// Forgets the pose, and finds it from the markers alone. `None` if they contradict each other.
    pub fn relocated(&self, seen: &[Sighted]) -> Option<Self> {
        let near = seen.iter().max_by(|a, b| a.pixels.total_cmp(&b.pixels))?;
        let apart = |other: &Sighted| other.position.distance(near.position);
        let other = seen.iter().max_by(|a, b| apart(a).total_cmp(&apart(b))).filter(|other| apart(other) > 0.3);
        let yaw = other.map_or(near.landmark.facing - near.facing, |other| {
            (other.position - near.position).angle_to((other.landmark.position - near.landmark.position).truncate())
        });
        let DVec2 { x, y } = near.landmark.position.truncate() - DVec2::from_angle(yaw).rotate(near.position);
        self.placed(Pose2 { x, y, yaw }, 3.0).corrected(seen)
    }

    /// Keeps what it has learnt of the odometry.
    pub fn placed(&self, Pose2 { x, y, yaw }: Pose2, spread: f64) -> Self {
        let mut belief = *self;
        for (part, value) in [(X, x), (Y, y), (YAW, yaw)] {
            belief.mean[part] = value;
            belief.covariance.iter_mut().for_each(|row| row[part] = 0.0);
            belief.covariance[part] = from_fn(|column| if column == part { spread * spread } else { 0.0 });
        }
        belief
    }

    /// `odometry` gives a distance and a turn.
    fn predict(&mut self, odometry: impl Fn(&Vector) -> (f64, f64)) {
        let wheelbase = self.wheelbase;
        let next = |state: &Vector| {
            let (distance, turn) = odometry(state);
            // The slope of the tangent: the same bias bends a tight curve more. A turn on the spot gives NaN.
            let leverage = 1.0 + (turn * wheelbase / distance).powi(2).min(1.0);
            let turn = state[SCALE] * (turn + distance * leverage * state[BIAS] / wheelbase);
            let Pose2 { x, y, .. } = moved(pose_of(state), state[SCALE] * distance, turn);
            [x, y, state[YAW] + turn, state[SCALE], state[BIAS], state[COAST]]
        };
        let slopes = slopes(&self.mean, next);
        let half = slopes.map(|slope| self.covariance.map(|row| dot(&row, &slope)));
        self.covariance = half.map(|row| slopes.map(|slope| dot(&row, &slope)));
        self.mean = next(&self.mean);
    }

    /// Takes in one measurement whose error is 1, and says how surprising it was.
    fn absorb(&mut self, miss: f64, slope: &Vector) -> f64 {
        let shared = self.covariance.map(|row| dot(&row, slope));
        let variance = dot(&shared, slope) + 1.0;
        self.mean = from_fn(|part| self.mean[part] - shared[part] * miss / variance);
        self.covariance =
            from_fn(|row| from_fn(|column| self.covariance[row][column] - shared[row] * shared[column] / variance));
        miss * miss / variance
    }
}

fn pose_of(state: &Vector) -> Pose2 {
    Pose2 { x: state[X], y: state[Y], yaw: wrapped(state[YAW]) }
}

fn dot(a: &Vector, b: &Vector) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// How each of a function's results changes with each part of the state.
fn slopes<const N: usize>(at: &Vector, function: impl Fn(&Vector) -> [f64; N]) -> [Vector; N] {
    const NUDGE: f64 = 1e-6;
    let nudged: [_; 6] =
        from_fn(|part| function(&from_fn(|index| at[index] + if index == part { NUDGE } else { 0.0 })));
    let plain = function(at);
    from_fn(|result| nudged.map(|nudged| (nudged[result] - plain[result]) / NUDGE))
}
