//! The arm's body: six servos, their loads, and the blocks that it can pick up.

use super::blocks::Blocks;
use super::servo::{Condition, Mechanics, Sts3215};
use super::{Faults, World, gravity};
use crate::arm::kinematics::{link_frames, tip_frame};
use crate::config::ArmConfig;
use crate::drivers::feetech::{Servo, ServoCalibration};
use crate::model::{Joints, Range};

const fn swept(homing_offset: i32, range_min: i32, range_max: i32) -> ServoCalibration {
    ServoCalibration { homing_offset, range_min, range_max }
}

/// What is stored in the servos. The ranges are also the end stops, a little beyond the joint limits.
pub const CALIBRATION: [ServoCalibration; 6] = [
    swept(-1400, 788, 3308),
    swept(1200, 848, 3248),
    swept(-900, 928, 3168),
    swept(1500, 868, 3228),
    swept(600, 0, 4095),
    swept(-300, 2030, 3280),
];
const GRIPPER: usize = Servo::Gripper.index();

// These three are fitted to a real arm's log, by least squares. docs/simulator.md has the errors.
/// In seconds.
const LAG: f64 = 0.1;
/// In ticks for each N·m.
const COMPLIANCE: f64 = 48.0;
/// In ticks. The log never turns `wrist_roll`, so that has the figure of the other unloaded joint.
const FRICTION: [f64; 6] = [6.0, 23.5, 16.0, 11.5, 6.0, 2.0];

/// A limp joint's gears hold this many N·m.
const GEAR_FRICTION: f64 = 0.05;
/// In ticks/s for each N·m beyond that.
const FALL_RATE: f64 = 3000.0;
/// In ticks/s. Without a floor, a joint would creep towards its balance for ever.
const SLOWEST_FALL: f64 = 10.0;

pub struct Arm {
    pub servos: [Sts3215; 6],
    pub blocks: Blocks,
    sags: bool,
    friction: [f64; 6],
    falls: bool,
    table_z: f64,
}

impl Arm {
    pub fn new(world: &World, config: &ArmConfig) -> Self {
        let degrees = world.arm.joints_deg.map_or_else(|| config.home_deg.clone(), Vec::from);
        let mut servos = Servo::ALL.map(|servo| {
            let calibration = CALIBRATION[servo.index()];
            let shaft = match servo {
                Servo::Gripper => calibration.ticks_at_opening(world.arm.gripper_percent / 100.0),
                _ => calibration.ticks_at_angle(degrees.get(servo.index()).unwrap_or(&0.0).to_radians()),
            };
            Sts3215::new(servo.id(), calibration, shaft)
        });
        if world.arm.torque {
            servos.iter_mut().for_each(Sts3215::hold_still);
        }
        let blocks = Blocks::new(&world.blocks, config.table_z);
        let friction = FRICTION.map(|ticks| ticks * (1.0 + world.arm.extra_friction_percent / 100.0));
        Self { servos, blocks, sags: world.arm.sags, friction, falls: world.arm.falls, table_z: config.table_z }
    }

    pub fn joints(&self) -> Joints {
        self.servos[..GRIPPER].iter().zip(CALIBRATION).map(|(servo, scale)| scale.angle(servo.shaft)).collect()
    }

    pub fn opening(&self) -> f64 {
        CALIBRATION[GRIPPER].opening(self.servos[GRIPPER].shaft)
    }

    pub fn suffer(&mut self, faults: &Faults) {
        for (servo, name) in self.servos.iter_mut().zip(Servo::ALL) {
            if faults.servos_unpowered.contains(&name) {
                servo.power_up();
            }
            let heat = [(75, &faults.servos_overheated), (68, &faults.servos_hot)];
            servo.set_condition(Condition {
                celsius: heat.iter().find(|(_, servos)| servos.contains(&name)).map_or(30, |(celsius, _)| *celsius),
                decivolts: if faults.servos_overvolted.contains(&name) { 150 } else { 120 },
                overloaded: faults.servos_overloaded.contains(&name),
            });
        }
    }

    /// Returns whether anything is still changing.
    pub fn step(&mut self, seconds: f64, faults: &Faults) -> bool {
        let links = link_frames(&self.joints(), self.opening());
        let torques = if self.sags || self.falls { gravity::torques(&links) } else { [0.0; 5] };
        let contact = self.blocks.between_fingers(gravity::tip(&links), self.opening());
        let contact = contact.map(|(cube, opening)| (cube, CALIBRATION[GRIPPER].ticks_at_opening(opening)));
        let mut changing = false;
        for name in Servo::ALL {
            let index = name.index();
            let mut mechanics = self.mechanics(index, torques.get(index).copied().unwrap_or(0.0), seconds);
            if let (Servo::Gripper, Some((_, shaft))) = (name, contact) {
                mechanics.free.min = shaft;
            }
            if faults.servos_blocked.contains(&name) {
                mechanics.free = Range::new(self.servos[index].shaft, self.servos[index].shaft);
            }
            changing |= self.servos[index].step(seconds, mechanics);
        }
        let jaw = &self.servos[GRIPPER];
        let pinched = contact.filter(|&(_, shaft)| jaw.shaft <= shaft && jaw.load() < 0.0).map(|(cube, _)| cube);
        self.blocks.step(seconds, tip_frame(&self.joints()), pinched) || changing
    }

    fn mechanics(&self, index: usize, torque: f64, seconds: f64) -> Mechanics {
        let free = Range::new(CALIBRATION[index].range_min.into(), CALIBRATION[index].range_max.into());
        let (sag, friction, lag) =
            if self.sags { (torque * COMPLIANCE, self.friction[index], LAG) } else { (0.0, 0.0, 0.0) };
        let fall = (torque - Range::symmetric(GEAR_FRICTION).clamp(torque)) * FALL_RATE;
        let falling = self.falls && fall.abs() > SLOWEST_FALL && !self.servos[index].powered();
        let fall = if falling && !self.meets_table(index, fall * seconds) { fall } else { 0.0 };
        Mechanics { free, sag, friction, lag, fall }
    }

    fn meets_table(&self, joint: usize, ticks: f64) -> bool {
        let mut moved = self.joints();
        moved[joint] += ticks * ServoCalibration::RADIANS_PER_TICK;
        let [before, after] = [self.joints(), moved].map(|joints| link_frames(&joints, self.opening()));
        gravity::heights(&before).zip(gravity::heights(&after)).any(|(before, after)| after < before.min(self.table_z))
    }
}
