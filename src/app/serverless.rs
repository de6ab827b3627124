//! Makes the real devices safe when no server does. It bypasses their locks, and powers nothing.

use anyhow::{Context, anyhow, bail};

use super::hardware::{arm_port, zero_wheels};
use crate::arm::{Planner, PlanningScene};
use crate::config::{ArmConfig, ArmDriver, BaseDriver, Config};
use crate::drivers::feetech::{Bus, FeetechArm, Servo};
use crate::drivers::port::ArmPort;
use crate::drivers::{ArmDevice, Interrupt};
use crate::model::{Clock, SteadyClock};
use crate::rules::{Descent, Lowering};
use crate::safety::{PERIOD, Torque};

const LIMP: &str = "the arm is limp, and its torque is off";

/// Stops the real devices, and says what it confirmed. `None` if there are none. The arm sinks only while `still_ours`.
pub fn make_safe(config: &Config, torque: Torque, still_ours: &dyn Fn() -> bool) -> Option<anyhow::Result<String>> {
    let car = (config.base_driver() == BaseDriver::RobotHat).then(|| zero_wheels(&config.base).context("the car"));
    let arm = (config.arm_driver() == ArmDriver::Feetech)
        .then(|| still_arm(&config.arm, torque, still_ours).context("the arm"));
    let results: Vec<_> = [car, arm].into_iter().flatten().collect();
    let words = results.iter().map(|result| result.as_ref().map_or_else(|error| format!("{error:#}"), |&ok| ok.into()));
    let words = words.collect::<Vec<_>>().join("; ");
    (!results.is_empty()).then(|| if results.iter().all(Result::is_ok) { Ok(words) } else { Err(anyhow!(words)) })
}

fn still_arm(config: &ArmConfig, torque: Torque, still_ours: &dyn Fn() -> bool) -> anyhow::Result<&'static str> {
    let port = || anyhow::Ok(Box::new(ArmPort::bypassing_lock(&arm_port(config)?)?));
    if torque == Torque::Release {
        // First, and by itself: it needs neither a calibration nor every servo.
        Bus::open(port()?, Interrupt::default())?.release(&Servo::ALL)?;
        if let Ok(mut arm) = FeetechArm::open(port()?, Interrupt::default()) {
            arm.release(SteadyClock.now())?;
        }
        return Ok(LIMP);
    }
    let mut arm = FeetechArm::open(port()?, Interrupt::default())?;
    arm.hold(SteadyClock.now())?;
    let mut limits = config.limits();
    limits.fit_to(&arm.calibrated_ranges());
    let (scene, planner, mut lowering) = (PlanningScene::new(&limits), Planner::new(limits), Lowering::default());
    loop {
        let now = SteadyClock.now();
        let state = arm.sense(now)?.into_state(now, &planner);
        if let Some(fault) = &state.fault {
            bail!("{fault}");
        }
        // With nobody to send new goals, each servo stays at its last one.
        if state.torque && (torque == Torque::Keep || !still_ours()) {
            return Ok("the arm keeps holding");
        }
        match lowering.step(now, planner.limits(), &scene, &state) {
            Descent::Ease(by) => arm.ease(now, by)?,
            Descent::Release => return Ok(arm.release(now).map(|()| LIMP)?),
            Descent::KeepHolding(why) => return Ok(why.words()),
        }
        std::thread::sleep(now + PERIOD - SteadyClock.now());
    }
}
