//! Between a servo's ticks and a joint's angle, by LeRobot's formulas.

use std::f64::consts::TAU;
use std::ops::Index;

use reins_model::{Range, so101};

use super::bus::Block;
use super::{Servo, register};
use crate::DeviceError;

/// A shorter range was never swept: each joint of an SO-101 travels more than twice as far.
const MIN_SWEEP: i32 = 500;
/// A longer range crossed the point where the encoder wraps. Only `wrist_roll` turns so far.
const MAX_SWEEP: i32 = 3900;
/// A range that ends this near to the encoder's edge may have been cut off there, in ticks.
const EDGE: i32 = 10;
/// The jaw's travel from stop to stop, and the least that passes for that.
const JAW_TRAVEL: f64 = 126f64.to_radians();
const MIN_JAW_TRAVEL: f64 = 100f64.to_radians();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ServoCalibration {
    /// The shift of the encoder's zero. The servo applies it itself, to readings and to goals.
    pub homing_offset: i32,
    pub range_min: i32,
    pub range_max: i32,
}

impl ServoCalibration {
    /// One tick's angle. LeRobot divides a turn by 4095, not 4096, and owners' poses are in its degrees.
    pub const RADIANS_PER_TICK: f64 = TAU / 4095.0;

    pub fn stored_in(settings: &Block) -> Self {
        Self {
            homing_offset: settings.get(register::HOMING_OFFSET),
            range_min: settings.get(register::MIN_POSITION),
            range_max: settings.get(register::MAX_POSITION),
        }
    }

    pub fn span(self) -> f64 {
        f64::from(self.range_max - self.range_min)
    }

    pub fn is_swept(self) -> bool {
        self.range_max.saturating_sub(self.range_min) >= MIN_SWEEP
    }

    /// The range's length in radians.
    pub fn travel(self) -> f64 {
        self.span() * Self::RADIANS_PER_TICK
    }

    /// The travel that a full sweep of this servo has, if this one is short of it.
    pub fn short_of(self, servo: Servo) -> Option<f64> {
        match servo {
            Servo::Gripper => (self.travel() < MIN_JAW_TRAVEL).then_some(JAW_TRAVEL),
            _ => so101::shortfall(servo.index(), self.travel()).map(|missed| self.travel() + missed),
        }
    }

    fn middle(self) -> f64 {
        f64::from(self.range_min + self.range_max) / 2.0
    }

    pub fn angle(self, ticks: f64) -> f64 {
        (ticks - self.middle()) * Self::RADIANS_PER_TICK
    }

    pub fn ticks_at_angle(self, angle: f64) -> f64 {
        self.middle() + angle / Self::RADIANS_PER_TICK
    }

    pub fn opening(self, ticks: f64) -> f64 {
        ((ticks - f64::from(self.range_min)) / self.span()).clamp(0.0, 1.0)
    }

    pub fn ticks_at_opening(self, opening: f64) -> f64 {
        f64::from(self.range_min) + opening * self.span()
    }

    /// The nearest goal that the servo accepts.
    pub fn goal(self, ticks: f64) -> i32 {
        (ticks.round() as i32).max(self.range_min).min(self.range_max)
    }

    pub fn range(self) -> Range {
        Range::new(self.angle(self.range_min.into()), self.angle(self.range_max.into()))
    }
}

/// The calibration of all six servos. Holds only ranges that an SO-101 can have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Calibration([ServoCalibration; 6]);

impl Calibration {
    /// Checks the servos' ranges, which are given in the order of [`Servo::ALL`].
    pub fn new(servos: [ServoCalibration; 6]) -> Result<Self, DeviceError> {
        for (servo, own @ ServoCalibration { range_min, range_max, .. }) in Servo::ALL.into_iter().zip(servos) {
            let at_edge = range_min < EDGE || range_max >= register::TICKS_PER_TURN - EDGE;
            let fault = match range_max.saturating_sub(range_min) {
                _ if range_min < 0 || range_max >= register::TICKS_PER_TURN => "it lies outside one turn",
                ..MIN_SWEEP => "the joint was never swept from end to end",
                MAX_SWEEP.. if servo != Servo::WristRoll => {
                    "it was never calibrated, or was not at mid-range when its calibration began"
                }
                _ if at_edge && own.short_of(servo).is_some() => {
                    "it is cut off at the encoder's edge, and its middle is not the joint's"
                }
                _ => continue,
            };
            return Err(DeviceError::Failed(format!(
                "{} has the range {range_min} to {range_max} ticks, so {fault}; run `reins calibrate arm`",
                servo.label()
            )));
        }
        Ok(Self(servos))
    }

    /// What tells this calibration from any other.
    pub fn fingerprint(&self) -> [[i32; 3]; 6] {
        self.0.map(|own| [own.homing_offset, own.range_min, own.range_max])
    }

    /// Each joint whose sweep was short, such as "shoulder_lift travels 174° of its 207°".
    pub fn short_sweeps(servos: &[ServoCalibration; 6]) -> Vec<String> {
        let words = |(servo, own): (Servo, &ServoCalibration)| {
            let full = own.short_of(servo)?.to_degrees();
            Some(format!("{servo} travels {:.0}° of its {full:.0}°", own.travel().to_degrees()))
        };
        Servo::ALL.into_iter().zip(servos).filter_map(words).collect()
    }
}

impl Index<Servo> for Calibration {
    type Output = ServoCalibration;

    fn index(&self, servo: Servo) -> &ServoCalibration {
        &self.0[servo.index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SWEPT: ServoCalibration = ServoCalibration { homing_offset: -1756, range_min: 833, range_max: 3199 };

    #[test]
    fn degrees_and_percent_follow_lerobot_and_the_offset_is_not_applied_again() {
        assert!((SWEPT.angle(3199.0).to_degrees() - 104.0).abs() < 1e-9);
        assert_eq!(SWEPT.goal(SWEPT.ticks_at_angle(0.0)), 2016);
        assert_eq!([800.0, 2016.0, 3300.0].map(|ticks| SWEPT.opening(ticks)), [0.0, 0.5, 1.0]);
    }

    #[test]
    fn a_range_that_was_never_swept_or_crossed_the_wrap_is_refused_by_name() {
        let with = |servo: Servo, range_max| {
            let mut servos = [SWEPT; 6];
            servos[servo.index()] = ServoCalibration { range_min: 0, range_max, ..SWEPT };
            Calibration::new(servos).map(drop).map_err(|error| error.to_string())
        };
        for range_max in [2139, 3899] {
            assert_eq!(with(Servo::ElbowFlex, range_max), Ok(()));
        }
        assert!(
            with(Servo::ShoulderLift, 2070)
                .unwrap_err()
                .contains("shoulder_lift (servo 2) has the range 0 to 2070 ticks, so it is cut off")
        );
        for range_max in [0, 499, 2138, 3900, 4095] {
            assert!(with(Servo::ElbowFlex, range_max).unwrap_err().starts_with("elbow_flex (servo 3) has the range"));
        }
        assert_eq!(with(Servo::WristRoll, 4095), Ok(()));
        assert!(with(Servo::WristRoll, 4096).is_err());
    }

    #[test]
    fn a_short_sweep_is_named_and_is_refused_only_at_the_encoders_edge() {
        let with_lift = |range_min, span: i32| {
            let mut servos = [ServoCalibration { range_min: 700, range_max: 3400, ..SWEPT }; 6];
            servos[1] = ServoCalibration { range_min, range_max: range_min + span, ..SWEPT };
            (Calibration::new(servos).is_ok(), Calibration::short_sweeps(&servos))
        };
        assert_eq!(with_lift(900, 2287), (true, vec![]));
        assert_eq!(with_lift(900, 2286), (true, vec!["shoulder_lift travels 201° of its 207°".to_owned()]));
        assert_eq!(
            [(10, 500), (9, 500), (900, 499), (2085, 2000), (2086, 2000)].map(|(min, span)| with_lift(min, span).0),
            [true, false, false, true, false]
        );
    }
}
