//! Where the car is and how its odometry errs, with the uncertainty of both (an iterated extended Kalman filter).

use glam::{DVec2, dvec2};
use nalgebra::{SMatrix, SVector, Vector3};
use reins_config::BaseConfig;
use reins_model::Pose2;

use super::{Landmark, moved, wrapped};

const X: usize = 0;
const Y: usize = 1;
const YAW: usize = 2;
/// Metres made for each metre of odometry.
const SCALE: usize = 3;
/// How far left the wheels point when told to point straight.
const BIAS: usize = 4;
/// With its motors cut, the car rolls as far as this many more seconds of driving would take it.
const COAST: usize = 5;
const ERRORS: [usize; 3] = [SCALE, BIAS, COAST];

/// Those six, and then the pose at each [`Anchor`].
const PARTS: usize = 12;

type Vector = SVector<f64, PARTS>;
type Matrix = SMatrix<f64, PARTS, PARTS>;

/// Standard deviations. What a metre of travel adds to each part, and a radian of turning to the heading.
const DRIFT: [f64; 6] = [0.012, 0.012, 0.025, 0.008, 0.003, 0.005];
const TURN_DRIFT: f64 = 0.025;
const COAST_SECONDS: f64 = 0.15;
/// The play in a hobby servo, and the error in a marker's printed size and in the lens's focal length.
const BEARING_ERROR: f64 = 0.8f64.to_radians();
const RANGE_SHARE: f64 = 0.008;
const CORNER_PIXELS: f64 = 0.25;
/// A marker's place and angle, as measured with a tape.
const TAPE_ERROR: f64 = 0.005;
const HANGING_ERROR: f64 = 2f64.to_radians();
/// The error of visual odometry: in metres, as a share of the way, and in heading.
const FLOOR_ERROR: (f64, f64, f64) = (0.003, 0.015, 0.4f64.to_radians());

/// An earlier pose that the filter keeps, so that it knows how well it knows the way since (stochastic cloning).
#[derive(Clone, Copy)]
pub enum Anchor {
    /// Where the camera last looked at the floor.
    LastLook = 6,
    TripStart = 9,
}

/// The car's pose as seen from an anchor.
pub struct Displacement {
    pub pose: Pose2,
    /// The standard deviation of each part.
    pub deviation: Pose2,
    /// As [`Ekf::uncertainty`].
    pub uncertainty: f64,
}

/// A landmark as the car saw it. All but the landmark is in the car's frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Observation {
    pub landmark: Landmark,
    pub lens: DVec2,
    pub position: DVec2,
    pub facing: f64,
    /// Whether it may be turned as far the other way.
    pub ambiguous: bool,
    /// Its height in the picture.
    pub pixels: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ekf {
    mean: Vector,
    covariance: Matrix,
    wheelbase: f64,
}

impl Observation {
    /// A marker's range and bearing from the lens, and how far it is turned away from it.
    fn reading(&self, position: DVec2, facing: f64) -> [f64; 3] {
        let sight = position - self.lens;
        [sight.length(), sight.to_angle(), wrapped(facing - (-sight).to_angle())]
    }

    /// How far each part of the reading is from what a car in this state would see, in standard deviations.
    fn residuals(&self, state: &Vector) -> Vector3<f64> {
        let [range, bearing, slant] = self.reading(self.position, self.facing);
        let offset = self.landmark.position.truncate() - dvec2(state[X], state[Y]);
        let expected = self.reading(DVec2::from_angle(-state[YAW]).rotate(offset), self.landmark.facing - state[YAW]);
        let blur = CORNER_PIXELS / self.pixels;
        // Turning a square that is seen head-on hardly changes its picture.
        let slant_error = HANGING_ERROR + blur / slant.sin().abs().max(0.1);
        let (slant, slant_error) = if self.ambiguous { (0.0, slant_error + slant.abs()) } else { (slant, slant_error) };
        Vector3::new(
            (range - expected[0]) / (TAPE_ERROR + range * (RANGE_SHARE + blur)),
            wrapped(bearing - expected[1]) / BEARING_ERROR.hypot(TAPE_ERROR / range),
            // The least sure of the three, so a wild one is not allowed to outvote the others.
            (wrapped(slant - expected[2]) / slant_error).asinh(),
        )
    }
}

impl Ekf {
    /// An estimate that is sure of the pose. The config's errors are bounds, and so two standard deviations.
    pub fn new(pose: Pose2, base: &BaseConfig) -> Self {
        let (scale, bias) = (base.distance_error_percent / 200.0, base.steering_error_deg.to_radians() / 2.0);
        let covariance = variances([0.0, 0.0, 0.0, scale, bias, COAST_SECONDS]);
        Self { mean: Vector::ith(SCALE, 1.0), covariance, wheelbase: base.wheelbase_m }.placed(pose, 0.0)
    }

    pub fn pose(&self) -> Pose2 {
        pose_at(&self.mean, X)
    }

    /// Two standard deviations of the position, in the direction in which it is least sure.
    pub fn uncertainty(&self) -> f64 {
        uncertainty_of(&self.covariance)
    }

    /// Makes the present pose the anchor's.
    pub fn set_anchor(&mut self, anchor: Anchor) {
        let mut copy = Matrix::identity();
        for part in [X, Y, YAW] {
            copy.set_row(anchor as usize + part, &Vector::ith(part, 1.0).transpose());
        }
        (self.mean, self.covariance) = (copy * self.mean, copy * self.covariance * copy.transpose());
    }

    /// The pose at an anchor. What the filter learns of the odometry corrects that too.
    pub fn pose_at(&self, anchor: Anchor) -> Pose2 {
        pose_at(&self.mean, anchor as usize)
    }

    /// Keeps what is later learnt of the odometry from correcting the way up to here.
    pub fn settle(&mut self) {
        for (pose, error) in
            (0..PARTS).filter(|part| !ERRORS.contains(part)).flat_map(|it| ERRORS.map(|error| (it, error)))
        {
            (self.covariance[(pose, error)], self.covariance[(error, pose)]) = (0.0, 0.0);
        }
    }

    pub fn since(&self, anchor: Anchor) -> Displacement {
        let pose = displacement(&self.mean, anchor);
        let jacobian = jacobian_of(&self.mean, |state| difference(displacement(state, anchor), pose));
        let covariance = jacobian * self.covariance * jacobian.transpose();
        let [x, y, yaw] = [X, Y, YAW].map(|part| covariance[(part, part)].max(0.0).sqrt());
        Displacement { pose, deviation: Pose2 { x, y, yaw }, uncertainty: uncertainty_of(&covariance) }
    }

    pub fn steering_for(&self, curvature: f64) -> f64 {
        (curvature * self.wheelbase).atan() - self.mean[BIAS]
    }

    pub fn odometry_for(&self, distance: f64) -> f64 {
        distance / self.mean[SCALE].clamp(0.3, 3.0)
    }

    pub fn coasting_distance(&self, speed: f64) -> f64 {
        speed.abs() * self.mean[SCALE] * self.mean[COAST]
    }

    /// Follows odometry for a short way.
    pub fn travel(&mut self, distance: f64, turn: f64) {
        self.predict(|_| (distance, turn));
        self.covariance += variances(DRIFT) * distance.abs();
        self.covariance[(YAW, YAW)] += TURN_DRIFT * TURN_DRIFT * turn.abs();
    }

    /// Adds to the position's uncertainty.
    pub fn widen(&mut self, metres: f64) {
        [X, Y].into_iter().for_each(|axis| self.covariance[(axis, axis)] += (metres / 2.0).powi(2));
    }

    /// Adds the roll after a stop, which odometry without encoders misses.
    pub fn coast(&mut self, speed: f64, steering: f64) {
        let curvature = steering.tan() / self.wheelbase;
        self.predict(|state| (speed * state[COAST], speed * state[COAST] * curvature));
    }

    /// The estimate after seeing these markers. `None` if they cannot be squared with it.
    pub fn corrected(&self, seen: &[Observation]) -> Option<Self> {
        self.updated(seen, Observation::residuals)
    }

    /// The estimate after the floor has shown this pose, as seen from the last look.
    pub fn moved_by(&self, seen: Pose2) -> Self {
        let (metres, share, heading) = FLOOR_ERROR;
        let position = metres + share * seen.position().length();
        let miss = |seen: &Pose2, state: &Vector| difference(*seen, displacement(state, Anchor::LastLook));
        let residuals =
            |seen: &Pose2, state: &Vector| miss(seen, state).component_div(&Vector3::new(position, position, heading));
        self.updated(&[seen], residuals).unwrap_or_else(|| {
            // The floor is believed over the odometry, which a bump or a slip has put out, and which learns nothing from it.
            let (mut bumped, by) = (*self, miss(&seen, &self.mean));
            bumped.covariance += variances([by.xy().norm(), by.xy().norm(), by.z.abs(), 0.0, 0.0, 0.0]);
            bumped.updated(&[seen], residuals).unwrap_or(bumped)
        })
    }

    /// How many seconds after its motors were cut the car as good as stands.
    pub fn settling_seconds(&self) -> f64 {
        4.0 * self.mean[COAST].min(0.5)
    }

    /// Forgets the pose, and finds it from the markers alone. `None` if they contradict each other.
    pub fn relocated(&self, seen: &[Observation]) -> Option<Self> {
        let near = seen.iter().max_by(|a, b| a.pixels.total_cmp(&b.pixels))?;
        let apart = |other: &Observation| other.position.distance(near.position);
        let other = seen.iter().max_by(|a, b| apart(a).total_cmp(&apart(b))).filter(|other| apart(other) > 0.3);
        let yaw = other.map_or(near.landmark.facing - near.facing, |other| {
            (other.position - near.position).angle_to((other.landmark.position - near.landmark.position).truncate())
        });
        let DVec2 { x, y } = near.landmark.position.truncate() - DVec2::from_angle(yaw).rotate(near.position);
        self.placed(Pose2 { x, y, yaw }, 3.0).corrected(seen)
    }

    /// The estimate with its pose replaced. It keeps what it has learnt of the odometry.
    pub fn placed(&self, Pose2 { x, y, yaw }: Pose2, spread: f64) -> Self {
        let mut estimate = *self;
        for (part, value) in [(X, x), (Y, y), (YAW, yaw)] {
            estimate.mean[part] = value;
            estimate.covariance.fill_row(part, 0.0);
            estimate.covariance.fill_column(part, 0.0);
            estimate.covariance[(part, part)] = spread * spread;
        }
        [Anchor::LastLook, Anchor::TripStart].into_iter().for_each(|anchor| estimate.set_anchor(anchor));
        estimate
    }

    /// The filter's update step. `residuals` says how far a state is from a measurement, in standard deviations.
    fn updated<T>(&self, measured: &[T], residuals: impl Fn(&T, &Vector) -> Vector3<f64>) -> Option<Self> {
        let (mut estimate, mut innovation) = (*self, 0.0);
        for _ in 0..6 {
            let around = std::mem::replace(&mut estimate, *self).mean;
            innovation = 0.0;
            for measurement in measured {
                let jacobian = jacobian_of(&around, |state| residuals(measurement, state));
                for (residual, row) in residuals(measurement, &around).iter().zip(jacobian.row_iter()) {
                    let gradient = row.transpose();
                    innovation += estimate.take_in(residual + gradient.dot(&(estimate.mean - around)), &gradient);
                }
            }
        }
        // A car that was thought to roll back after each push would never get there.
        estimate.mean[COAST] = estimate.mean[COAST].max(0.0);
        (innovation < 12.0 + 6.0 * measured.len() as f64).then_some(estimate)
    }

    /// The filter's prediction step. `odometry` gives a distance and a turn.
    fn predict(&mut self, odometry: impl Fn(&Vector) -> (f64, f64)) {
        let wheelbase = self.wheelbase;
        let next = |state: &Vector| {
            let (distance, turn) = odometry(state);
            // The slope of the tangent: the same bias bends a tight curve more. A turn on the spot gives NaN.
            let leverage = 1.0 + (turn * wheelbase / distance).powi(2).min(1.0);
            let turn = state[SCALE] * (turn + distance * leverage * state[BIAS] / wheelbase);
            let Pose2 { x, y, .. } = moved(pose_at(state, X), state[SCALE] * distance, turn);
            let mut next = *state;
            (next[X], next[Y], next[YAW]) = (x, y, state[YAW] + turn);
            next
        };
        let jacobian = jacobian_of(&self.mean, next);
        self.covariance = jacobian * self.covariance * jacobian.transpose();
        self.mean = next(&self.mean);
    }

    /// Takes in one measurement whose error is 1, and gives its normalised innovation squared.
    fn take_in(&mut self, residual: f64, gradient: &Vector) -> f64 {
        let shared = self.covariance * gradient;
        let variance = shared.dot(gradient) + 1.0;
        self.mean -= shared * residual / variance;
        self.covariance -= shared * shared.transpose() / variance;
        residual * residual / variance
    }
}

fn pose_at(state: &Vector, first: usize) -> Pose2 {
    Pose2 { x: state[first + X], y: state[first + Y], yaw: wrapped(state[first + YAW]) }
}

fn displacement(state: &Vector, anchor: Anchor) -> Pose2 {
    pose_at(state, X).relative_to(pose_at(state, anchor as usize))
}

fn difference(a: Pose2, b: Pose2) -> Vector3<f64> {
    Vector3::new(a.x - b.x, a.y - b.y, wrapped(a.yaw - b.yaw))
}

fn uncertainty_of<const N: usize>(covariance: &SMatrix<f64, N, N>) -> f64 {
    let (xx, xy, yy) = (covariance[(X, X)], covariance[(X, Y)], covariance[(Y, Y)]);
    (2.0 * (xx + yy + (xx - yy).hypot(2.0 * xy))).max(0.0).sqrt()
}

/// The covariance of independent errors with these standard deviations, in all but the anchors.
fn variances(deviations: [f64; 6]) -> Matrix {
    Matrix::from_diagonal(&Vector::from_fn(|part, _| deviations.get(part).map_or(0.0, |it| it * it)))
}

/// The Jacobian of a function of the state, by finite differences.
fn jacobian_of<const N: usize>(at: &Vector, function: impl Fn(&Vector) -> SVector<f64, N>) -> SMatrix<f64, N, PARTS> {
    const NUDGE: f64 = 1e-6;
    let plain = function(at);
    let column = |part| (function(&(at + Vector::ith(part, NUDGE))) - plain) / NUDGE;
    SMatrix::from_columns(&std::array::from_fn::<_, PARTS, _>(column))
}
