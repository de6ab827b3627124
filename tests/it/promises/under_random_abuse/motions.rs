//! Random motions, mostly sensible, and the words in which an agent asks for them.

use fastrand::Rng;
use reins::model::{
    ArmMotion, BaseMotion, Behaviour, Goal, JointTrajectory, Joints, Motion, Point, Segment, SpeedScale, Turn, Waypoint,
};
use serde_json::{Value, json};

use super::arm_referee::JOINTS;
use super::{between, one_in};

/// Now and then it is zero, or no use.
fn number(random: &mut Rng, least: f64, most: f64) -> f64 {
    let odd = [0.0, f64::NAN, f64::INFINITY, -1e300].get(random.usize(..80));
    odd.copied().unwrap_or_else(|| between(random, least, most))
}

pub fn arm(random: &mut Rng, present: Joints) -> Motion {
    let speed = (!one_in(random, 6)).then(|| number(random, 40.0, 62.0).to_radians());
    match random.u8(..16) {
        0..3 => {
            let target =
                Point::new(number(random, 0.09, 0.29), number(random, -0.16, 0.16), number(random, 0.015, 0.075));
            ArmMotion::Pose { target, tilt: 0.0, roll: 0.0, speed }.into()
        }
        3..8 => {
            let (joint, reach) = (random.usize(..5), if one_in(random, 4) { 2.0 } else { 0.5 });
            let targets = vec![(JOINTS[joint].0.to_owned(), present[joint] + number(random, -reach, reach))];
            ArmMotion::Joints { targets, speed }.into()
        }
        8..12 => trajectory(random, present).into(),
        12 | 13 => ArmMotion::Open { opening: number(random, -0.05, 1.05) }.into(),
        14 => ArmMotion::Close.into(),
        _ => if random.bool() { ArmMotion::Home } else { ArmMotion::Park }.into(),
    }
}

/// It comes to rest at each point, and names the joints from the wrist inward.
fn trajectory(random: &mut Rng, present: Joints) -> JointTrajectory {
    let (mut seconds, mut positions): (f64, Vec<f64>) = (0.0, present.iter().rev().copied().collect());
    let count = random.usize(1..=3);
    let point = |_| {
        seconds += between(random, 0.6, 1.0);
        positions[random.usize(..5)] += number(random, -0.3, 0.3);
        positions[random.usize(..5)] += between(random, -0.2, 0.2);
        Waypoint::new(seconds, &positions, &[0.0; 5], &[])
    };
    let names = JOINTS.iter().rev().map(|(name, _)| (*name).to_owned()).collect();
    JointTrajectory { names, points: (0..count).map(point).collect(), ..JointTrajectory::default() }
}

pub fn base(random: &mut Rng) -> Motion {
    Motion::Base(match random.u8(..5) {
        0..3 => BaseMotion::Drive { speed: number(random, -0.4, 0.6), seconds: number(random, -0.05, 1.4) },
        3 => BaseMotion::Steer { angle: number(random, -0.8, 0.8) },
        _ => BaseMotion::Head { pan: Some(number(random, -2.0, 2.0)), tilt: Some(number(random, -1.5, 1.5)) },
    })
}

pub fn stream(random: &mut Rng, is_twist: bool) -> Motion {
    let (speed, amount) = (number(random, -0.4, 0.6), if random.bool() { 0.0 } else { number(random, -1.5, 1.5) });
    let speed = if one_in(random, 4) { 0.0 } else { speed };
    BaseMotion::Stream { speed, turn: if is_twist { Turn::YawRate(amount) } else { Turn::Steering(amount) } }.into()
}

pub fn behaviour(random: &mut Rng) -> Motion {
    let speed = if one_in(random, 3) { -0.2 } else { 0.2 };
    let steering = if random.bool() { 0.0 } else { between(random, -0.7, 0.7) };
    let segment = Segment { distance: number(random, 0.02, 0.6), speed, steering };
    Motion::Behaviour(match random.u8(..12) {
        0..5 => Behaviour::DriveDistance(segment),
        5 | 6 => Behaviour::DriveStep { segment, loops: random.u16(1..3) },
        7 => Behaviour::NavigateTo { goal: Goal::Place { name: "start".into() }, speed: 0.2 },
        8 => Behaviour::SweepHead,
        9 => Behaviour::GraspMarker { id: 1 },
        10 => {
            let offset = [(); 3].map(|()| number(random, -0.04, 0.04)).into();
            Behaviour::MoveBy { offset, speed: Some(between(random, 0.5, 1.0)), touch: None }
        }
        _ => {
            let turn =
                |angle| ArmMotion::Joints { targets: vec![("shoulder_pan".into(), angle)], speed: Some(1.0) }.into();
            Behaviour::Routine { steps: [(); 3].map(|()| turn(number(random, -0.6, 0.6))).into(), repeat: 1 }
        }
    })
}

/// A tool's arguments for much the same motion, if a tool can ask for it.
pub fn as_arguments(motion: &Motion) -> Option<Value> {
    // JSON has no NaN, and null would mean that the argument is absent.
    let number = |value: f64| if value.is_finite() { json!(value) } else { json!(value.to_string()) };
    let degrees = |radians: f64| number(radians.to_degrees());
    let direction = |speed: f64| if speed < 0.0 { "backward" } else { "forward" };
    let scale = SpeedScale { slowest: 0.15, fastest: 0.35 };
    let percent = |speed: f64| number(if speed.is_finite() { scale.percent(speed.abs()) } else { speed });
    Some(match motion {
        Motion::Arm(ArmMotion::Pose { target: at, speed, .. }) => {
            json!({"x": number(at.x), "y": number(at.y), "z": number(at.z), "speed_dps": speed.map(degrees)})
        }
        Motion::Arm(ArmMotion::Joints { targets, speed }) => {
            json!({targets[0].0.as_str(): degrees(targets[0].1), "speed_dps": speed.map(degrees)})
        }
        Motion::Arm(ArmMotion::Open { opening }) => json!({"percent": number(opening * 100.0)}),
        Motion::Arm(ArmMotion::Close | ArmMotion::Home | ArmMotion::Park) => json!({}),
        &Motion::Base(BaseMotion::Drive { speed, seconds }) => {
            json!({"speed": percent(speed), "seconds": number(seconds), "direction": direction(speed)})
        }
        Motion::Base(BaseMotion::Steer { angle }) => json!({"angle": degrees(-angle)}),
        Motion::Base(BaseMotion::Head { pan, tilt }) => {
            json!({"pan": pan.map(|pan| degrees(-pan)), "tilt": tilt.map(degrees)})
        }
        Motion::Behaviour(Behaviour::DriveDistance(segment)) => {
            json!({"distance_m": number(segment.distance), "direction": direction(segment.speed)})
        }
        Motion::Behaviour(Behaviour::NavigateTo { goal: Goal::Place { name }, .. }) => {
            json!({"name": name})
        }
        Motion::Behaviour(Behaviour::SweepHead) => json!({"sweep_head": true}),
        Motion::Behaviour(Behaviour::GraspMarker { id }) => json!({"id": id}),
        _ => return None,
    })
}
