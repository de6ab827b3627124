//! Opens the devices that a config names, and builds the robot around them.

use std::sync::Arc;

use anyhow::Context;

use super::hardware;
use crate::arm::Planner;
use crate::behaviours;
use crate::config::{ArmDriver, BaseDriver, Config, SwitchName};
use crate::control::{Loop, Notify};
use crate::drivers::Interrupt;
use crate::drivers::ros::RosDevices;
use crate::model::Clock;
use crate::robot::{ArmParts, BaseParts, NavigatorParts, Operator, Parts, Robot, SwitchNames};
use crate::sim::Simulator;
use crate::store::LatchStore;

pub struct Assembly {
    pub robot: Robot,
    pub operator: Operator,
    pub loops: Vec<Loop>,
}

/// Opens the devices and builds the robot. Nothing moves. `simulator` backs each device whose driver is `sim`.
pub fn assemble(
    config: &Config,
    simulator: Option<&Simulator>,
    clock: Arc<dyn Clock>,
    latch: Box<dyn LatchStore>,
) -> anyhow::Result<Assembly> {
    assemble_with(RosDevices::default(), config, simulator, clock, latch)
}

/// Like [`assemble`], but `ros` supplies each device whose driver is `ros`.
pub fn assemble_with(
    ros: RosDevices,
    config: &Config,
    simulator: Option<&Simulator>,
    clock: Arc<dyn Clock>,
    latch: Box<dyn LatchStore>,
) -> anyhow::Result<Assembly> {
    let mut limits = config.limits();
    let simulated = || simulator.context("the simulator is not running");

    let interrupt = Interrupt::default();
    let device = match config.arm_driver() {
        ArmDriver::None => None,
        ArmDriver::Ros => Some(ros.arm.context("arm.driver: ros needs a build with ROS")?),
        ArmDriver::Sim => Some(simulated()?.arm(interrupt.clone()).context("cannot open the arm")?),
        ArmDriver::Feetech => Some(hardware::open_arm(&config.arm, interrupt.clone()).context("cannot open the arm")?),
    };
    let arm = device.zip(limits.arm.as_mut()).map(|(device, limits)| {
        limits.fit_to(&device.calibrated_ranges());
        let planner = Planner::new(limits.clone());
        limits.home = planner.limits().home;
        ArmParts { device, interrupt, planner }
    });

    let interrupt = Interrupt::default();
    let mut guard = None;
    let devices = match (config.base_driver(), &limits.base) {
        (BaseDriver::None, _) | (_, None) => None,
        (BaseDriver::Ros, _) => Some(ros.base.context("base.driver: ros needs a build with ROS")?),
        (BaseDriver::Sim, Some(limits)) => {
            Some(simulated()?.base(limits, interrupt.clone()).context("cannot open the car")?)
        }
        (BaseDriver::RobotHat, Some(limits)) => {
            let opened = hardware::open_car(&config.base, limits, interrupt.clone(), latch.file());
            let (device, range, started) = opened.context("cannot open the car")?;
            guard = Some(started);
            Some((device, range))
        }
    };
    let base = devices.map(|(device, range)| BaseParts { device, range, interrupt });

    let cameras = super::cameras::vision_parts(config, simulator)?;
    let (switches, navigator) = (config.tools.switches(), NavigatorParts::new(config, &limits));
    let switch_names = SwitchNames { governing: SwitchName::governing, allowed_by: SwitchName::allowed_by };
    let (robot, operator, mut loops) =
        Robot::new(Parts { limits, switches, switch_names, clock, latch, arm, base, cameras, navigator });
    loops.extend(guard.map(|guard| guard.supervise(robot.clone())));
    loops.push(behaviours::runner(&robot));
    if let Some(simulator) = simulator.cloned() {
        let notify = Notify::default();
        loops.push(Loop::new("sim", &notify, move |now| simulator.step(now)));
    }
    Ok(Assembly { robot, operator, loops })
}
