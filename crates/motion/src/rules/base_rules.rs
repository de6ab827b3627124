//! The rules for a car's motions. Its efforts are clamped: too fast is still the same wish, only slower.

use reins_model::{Applied, BaseLimits, BaseMotion, Code, Range, Refusal, Turn};

use super::{all_pass, check_range};
use crate::base::steering_for;

/// Less than this, in m/s, is a joystick at rest.
const DEAD_BAND: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BaseOrder {
    /// Drives for a time. With no `steering` the wheels stay turned as they are.
    Drive { speed: f64, steering: Option<f64>, seconds: f64 },
    /// Turns the front wheels. Left is positive.
    Steer { angle: f64 },
    /// Turns the camera head. An axis with no value stays where it is.
    Head { pan: Option<f64>, tilt: Option<f64> },
    /// A stream has sent zero.
    Rest,
}

impl From<BaseOrder> for Applied {
    fn from(order: BaseOrder) -> Self {
        match order {
            BaseOrder::Drive { speed, steering, seconds } => Self::Drive { speed, steering, seconds },
            BaseOrder::Steer { angle } => Self::Steer { angle },
            BaseOrder::Head { pan, tilt } => Self::Head { pan, tilt },
            BaseOrder::Rest => Self::Drive { speed: 0.0, steering: None, seconds: 0.0 },
        }
    }
}

pub fn clamp_base(limits: &BaseLimits, motion: BaseMotion) -> Result<BaseOrder, Refusal> {
    let steering = Range::symmetric(limits.max_steering);
    match motion {
        BaseMotion::Drive { speed, seconds } => clamp_drive(limits, speed, None, seconds),
        BaseMotion::Leg { speed, steering: angle, seconds } => {
            check_finite("angle", angle, "radians")?;
            clamp_drive(limits, speed, Some(steering.clamp(angle)), seconds)
        }
        BaseMotion::Steer { angle } => {
            check_finite("angle", angle, "radians")?;
            Ok(BaseOrder::Steer { angle: steering.clamp(angle) })
        }
        BaseMotion::Head { pan, tilt } => {
            let head = limits.head.ok_or_else(|| Refusal::new(Code::UnknownTool, "This car has no camera head."))?;
            let check = |name, angle: Option<f64>| check_finite(name, angle.unwrap_or(0.0), "radians");
            all_pass([check("pan", pan), check("tilt", tilt)])?;
            let (pan, tilt) = (pan.map(|pan| head.pan.clamp(pan)), tilt.map(|tilt| head.tilt.clamp(tilt)));
            Ok(BaseOrder::Head { pan, tilt })
        }
        BaseMotion::Stream { speed, turn } => {
            let (Turn::YawRate(amount) | Turn::Steering(amount)) = turn;
            all_pass([check_finite("speed", speed, "metres a second"), check_finite("turn", amount, "radians")])?;
            // A crawl stays as it was asked for, and is driven in pushes.
            let possible = possible_speed(limits, speed).clamp(-speed.abs(), speed.abs());
            let angle = match turn {
                _ if possible == 0.0 && amount.abs() < DEAD_BAND => return Ok(BaseOrder::Rest),
                Turn::YawRate(_) if possible == 0.0 => {
                    let message = "A car cannot turn on the spot. Give it a speed as well.";
                    return Err(Refusal::new(Code::Unreachable, message));
                }
                // From the speed that was asked for, so that a clamp keeps the curve.
                Turn::YawRate(rate) => steering_for(speed, rate, limits.wheelbase),
                Turn::Steering(angle) => angle,
            };
            let seconds = reins_core::STREAM_LEASE.min(limits.lease).as_secs_f64();
            Ok(BaseOrder::Drive { speed: possible, steering: Some(steering.clamp(angle)), seconds })
        }
    }
}

fn clamp_drive(limits: &BaseLimits, speed: f64, steering: Option<f64>, seconds: f64) -> Result<BaseOrder, Refusal> {
    let duration = check_range("duration", seconds, Range::new(0.0, f64::INFINITY), "seconds");
    all_pass([check_finite("speed", speed, "metres a second"), duration])?;
    let seconds = Range::new(0.0, limits.lease.as_secs_f64()).clamp(seconds);
    Ok(BaseOrder::Drive { speed: possible_speed(limits, speed), steering, seconds })
}

/// The nearest speed that is allowed. The motors have no slow range, so a crawl becomes the slowest that they can do.
fn possible_speed(limits: &BaseLimits, speed: f64) -> f64 {
    if speed.abs() < DEAD_BAND {
        return 0.0;
    }
    Range::new(limits.scale.slowest, limits.max_speed).clamp(speed.abs()).copysign(speed)
}

fn check_finite(name: &str, value: f64, meaning: &str) -> Result<(), Refusal> {
    check_range(name, value, Range::symmetric(f64::INFINITY), meaning)
}
