//! `reins doctor`: looks the robot over, moves nothing, and gives each failure its cure.

mod arm;
mod cameras;
mod car;
mod desk;
#[cfg(feature = "ros")]
mod stack;

use std::io::{self, Write};
use std::sync::Arc;
use std::time::SystemTime;

use serde::Serialize;
use serde_json::json;

use super::hardware;
use crate::config::{ArmDriver, BaseDriver, Config};
use crate::desk::Desk;
use crate::drivers::port::{ArmPort, HatPort};
use crate::model::{GripperJoint, SteadyClock, rounded, timestamp};
use crate::sim::{Simulator, World};
use crate::store::{LatchStore, StateFolder};

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    #[strum(to_string = "ok")]
    Ok,
    #[strum(to_string = "warn")]
    Warning,
    #[strum(to_string = "FAIL")]
    Failure,
}

#[derive(Serialize)]
struct Finding {
    check: String,
    verdict: Verdict,
    message: String,
}

/// The findings, and the config that fits a running ROS stack, as YAML.
#[derive(Default)]
struct Findings(Vec<Finding>, Option<String>);

impl Findings {
    fn add(&mut self, check: &str, verdict: Verdict, message: impl Into<String>) {
        self.0.push(Finding { check: check.to_owned(), verdict, message: message.into() });
    }

    /// Returns the value of `result`, or records its error as a failed check.
    fn need<T>(&mut self, check: &str, result: Result<T, impl Into<anyhow::Error>>) -> Option<T> {
        result.map_err(|error| self.add(check, Verdict::Failure, format!("{:#}", error.into()))).ok()
    }

    fn check(&mut self, check: &str, result: anyhow::Result<String>) {
        if let Some(message) = self.need(check, result) {
            self.add(check, Verdict::Ok, message);
        }
    }
}

/// Runs every check and prints the findings. `origin` says in words which config this is.
pub fn doctor(origin: &str, config: anyhow::Result<Config>, folder: &StateFolder, as_json: bool) -> anyhow::Result<()> {
    let mut report = Findings::default();
    if let Some(mut config) = report.need("config", config) {
        report.add("config", Verdict::Ok, origin);
        let desk = examine_real_arm(&mut report, &config, folder);
        examine_urdf(&mut report, &config);
        examine_devices(&mut report, &config);
        cameras::examine(&mut report, &mut config, desk.as_ref());
        examine_ros(&mut report, &config);
    }
    if let Some(stop) = folder.latch().load() {
        let message = format!("a stop is latched: {:?}. Start the server, then run `reins reset`", stop.reason);
        report.add("latch", Verdict::Warning, message);
    }
    let failures = report.0.iter().filter(|finding| finding.verdict == Verdict::Failure).count();
    let text = if as_json {
        let ts = timestamp(SystemTime::now());
        let mut answer = json!({"ok": failures == 0, "cmd": "doctor", "ts": ts, "checks": report.0});
        report.1.inspect(|config| answer["config"] = config.as_str().into());
        format!("{answer}\n")
    } else {
        let line = |Finding { check, verdict, message }: &Finding| format!("{verdict:<4}  {check:<15} {message}\n");
        report.0.iter().map(line).chain(report.1.map(|config| format!("\n{config}"))).collect()
    };
    // The exit code still tells, if nobody reads the lines.
    let _ = io::stdout().write_all(text.as_bytes());
    anyhow::ensure!(failures == 0, "{failures} of {} checks failed", report.0.len());
    Ok(())
}

/// Checks a real arm, and returns the desk's measurement if it holds for this arm.
fn examine_real_arm(report: &mut Findings, config: &Config, folder: &StateFolder) -> Option<Desk> {
    if config.arm_driver() != ArmDriver::Feetech {
        return None;
    }
    let opened = hardware::arm_port(&config.arm).and_then(|path| Ok((ArmPort::open(&path)?, path)));
    let (port, path) = report.need("arm port", opened)?;
    report.add("arm port", Verdict::Ok, path.display().to_string());
    let check = |stored: &_| hardware::check_calibration(&config.arm, stored);
    let stored = arm::examine(report, Box::new(port), &config.arm, check)?;
    desk::examine(report, config, folder, &stored)
}

/// Tells what has been worked out of a URDF, since the owner has typed none of it.
fn examine_urdf(report: &mut Findings, config: &Config) {
    let Some(limits) = config.limits().arm.filter(|_| config.arm.described.is_some()) else { return };
    let (chain, home) = (&limits.model.chain, limits.home.map(|angle| rounded(angle.to_degrees(), 1)));
    let joints = limits.joints.iter().map(|joint| format!("{} ({})", joint.name, joint.range.to_degrees()));
    let (joints, tip) = (Vec::from_iter(joints).join(", "), &chain.tree[chain.tip_link].name);
    report.add("urdf", Verdict::Ok, format!("{}: {joints} lead to {tip}", chain.name));
    report.add("home", Verdict::Ok, format!("{home:?} degrees, over a table at z = {} m", limits.table_z));
    let GripperJoint { name, shut, open } = limits.gripper_joint();
    let travel = format!("{name} is shut at {shut} and open at {open}");
    if limits.can_grasp() {
        report.add("gripper", Verdict::Ok, format!("{travel}, and holds up to {} m", limits.max_width()));
    } else if limits.build.gripper {
        let cure = match limits.model.has_ik() {
            true => {
                "its fingers do not close at the tip. Set arm.ros.gripper_shut and gripper_open if those figures are \
                 wrong, and check that arm.tip_link lies between the fingertips, with its z out of them"
            }
            false => "that needs four joints",
        };
        report.add("gripper", Verdict::Warning, format!("{travel}. This arm cannot pick or place: {cure}"));
    }
}

fn examine_devices(report: &mut Findings, config: &Config) {
    if config.base_driver() != BaseDriver::None {
        let lowered = config.base.clone().lower_limits(|name| std::env::var(name).ok());
        report.need("limits", lowered.map_err(anyhow::Error::msg));
    }
    if config.base_driver() == BaseDriver::RobotHat {
        examine_real_car(report, config);
    }
    let (arm, car) = (config.arm_driver() == ArmDriver::Sim, config.base_driver() == BaseDriver::Sim);
    let Some(sim) = (arm || car).then(|| report.need("simulator", simulator(config))).flatten() else { return };
    report.add("simulator", Verdict::Ok, "what follows is simulated. For a real robot, add --config so101 or picarx");
    if arm && config.arm.urdf.is_none() {
        arm::examine(report, sim.serial(), &config.arm, |_| Ok("the simulator's own".into()));
    }
    if car {
        car::examine_hat(report, sim.hat_wires().i2c, Some(&Simulator::car_calibration()));
        car::examine_ultrasonic(report, sim.echo_timer());
    }
}

fn simulator(config: &Config) -> anyhow::Result<Simulator> {
    let mut untraced = config.clone();
    untraced.sim.trace = None;
    Ok(Simulator::new(World::load(config.sim.world.as_deref())?, &untraced, Arc::new(SteadyClock))?)
}

fn examine_real_car(report: &mut Findings, config: &Config) {
    let file = report.need("car calibration", hardware::car_file(&config.base));
    if let (Some(file), Ok(origin)) = (&file, hardware::car_origin(&config.base)) {
        match &file.warnings()[..] {
            [] => report.add("car calibration", Verdict::Ok, origin),
            warnings => report.add("car calibration", Verdict::Warning, format!("{origin}: {}", warnings.join(". "))),
        }
    }
    let opened = HatPort::at(config.base.i2c()).and_then(|hat| Ok((hat.lock()?, hat.i2c()?, hat)));
    let Some((_lock, i2c, hat)) = report.need("i2c", opened) else { return };
    report.add("i2c", Verdict::Ok, config.base.i2c().display().to_string());
    car::examine_hat(report, i2c, file.as_ref().map(|file| &file.calibration));
    let lines = hat.reset_line().and_then(|_| hat.direction_lines()).and_then(|_| hat.echo_timer());
    if let Some(echo_timer) = report.need("gpio", lines) {
        report.add("gpio", Verdict::Ok, "the HAT's lines are free");
        car::examine_ultrasonic(report, echo_timer);
    }
}

fn examine_ros(report: &mut Findings, config: &Config) {
    let needed = config.arm_driver() == ArmDriver::Ros || config.base_driver() == BaseDriver::Ros;
    let without = |why: &str| {
        anyhow::ensure!(!needed, "this config drives a robot through ROS, but {why}");
        Ok(format!("not used: {why}"))
    };
    let started = match config.ros.enabled {
        false => without("ros.enabled is false"),
        #[cfg(not(feature = "ros"))]
        true => without("this build has no ROS; colcon and scripts/run make one that has"),
        #[cfg(feature = "ros")]
        true => {
            let domain = std::env::var("ROS_DOMAIN_ID").unwrap_or_else(|_| "0".into());
            crate::ros::context::start().map(|_| format!("starts, in domain {domain}")).map_err(Into::into)
        }
    };
    #[cfg(feature = "ros")]
    let looks_at_stack = started.is_ok() && config.arm_driver() == ArmDriver::Ros;
    report.check("ros", started);
    #[cfg(feature = "ros")]
    if looks_at_stack {
        stack::examine(report, config);
    }
}
