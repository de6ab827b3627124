//! The arm's body: six servos, their loads, and the desk that it works on.

use reins_config::ArmConfig;
use reins_drivers::feetech::{Servo, ServoCalibration};
use reins_model::{ArmModel, Joints, Range, SO101};

use super::calibration::CALIBRATION;
use super::controlled::ControlledArm;
use super::desk::Desk;
use super::servo::{Condition, Mechanics, Sts3215};
use super::things::Things;
use super::{ArmSetup, Faults, World, gravity};

const GRIPPER: usize = Servo::Gripper.index();

// These three are fitted to a real arm's log, by least squares. docs/concepts/simulator.md has the errors.
/// The time constant with which a joint follows its goal, in seconds.
const LAG: f64 = 0.1;
/// How far a load bends a joint, in ticks for each N·m.
const COMPLIANCE: f64 = 48.0;
/// Each joint's friction, in ticks. The log never turns `wrist_roll`, so that has the other unloaded joint's figure.
const FRICTION: [f64; 6] = [6.0, 23.5, 16.0, 11.5, 6.0, 2.0];

/// A limp joint's gears hold this many N·m.
const GEAR_FRICTION: f64 = 0.05;
/// How fast a limp joint falls, in ticks/s for each N·m beyond that.
const FALL_RATE: f64 = 3000.0;
/// The slowest fall, in ticks/s. Without it, a joint would creep towards its balance for ever.
const MIN_FALL_RATE: f64 = 10.0;

/// The time constant of a powered joint that its load takes down, in seconds.
const SINKING_LAG: f64 = 0.04;
/// A smaller load, in N·m, leaves a shaft wherever it is in its gears' play.
const MIN_PULL: f64 = 0.02;

fn between_end_stops(index: usize) -> Range {
    Range::new(CALIBRATION[index].range_min.into(), CALIBRATION[index].range_max.into())
}

fn true_joints(servos: &[Sts3215; 6], model: &ArmModel) -> Joints {
    let read = servos[..GRIPPER].iter().zip(CALIBRATION).map(|(servo, scale)| scale.angle(servo.shaft));
    model.to_urdf(&read.collect())
}

pub struct Arm {
    pub servos: [Sts3215; 6],
    /// An arm with a URDF, which takes the place of the servos.
    pub controlled: Option<ControlledArm>,
    pub desk: Desk,
    /// A hand holds it, so it does not fall.
    pub in_hand: bool,
    pub model: ArmModel,
    setup: ArmSetup,
    on_table: bool,
    /// The table stops a limp joint from falling further.
    pub caught_by_table: bool,
    pub table_z: f64,
}

impl Arm {
    pub fn new(world: &World, config: &ArmConfig) -> Result<Self, String> {
        let limits = config.described.is_some().then(|| config.limits());
        world.arm.check_for(limits.as_ref())?;
        let degrees = world.arm.joints_deg.as_ref().unwrap_or(&config.home_deg);
        let controlled = limits.map(|limits| {
            let joints = world.arm.joints_deg.as_deref().map_or(limits.home, Joints::from_degrees);
            ControlledArm::new(limits, joints, world.arm.gripper_percent / 100.0)
        });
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
        let zero = world.arm.zero_deg.or(config.zero_deg).unwrap_or_default().map(f64::to_radians);
        let model = SO101.with_zero(&zero);
        let (setup, table_z) = (world.arm.clone(), config.table_z);
        let opening = CALIBRATION[GRIPPER].opening(servos[GRIPPER].shaft);
        let things = Things::new(world, table_z);
        let desk = match &controlled {
            Some(arm) => Desk::new(arm.limits.model.clone(), things, &arm.joints, arm.opening),
            None => Desk::new(SO101.clone(), things, &true_joints(&servos, &model), opening),
        };
        let (in_hand, on_table, caught_by_table) = Default::default();
        Ok(Self { servos, controlled, desk, in_hand, model, setup, on_table, caught_by_table, table_z })
    }

    /// The true angles, as the URDF has them.
    pub fn joints(&self) -> Joints {
        self.controlled.as_ref().map_or_else(|| true_joints(&self.servos, &self.model), |arm| arm.joints)
    }

    /// A hand takes the arm to where its joints read `joints`, or as near as their end stops allow.
    pub fn place(&mut self, joints: &Joints, opening: f64) {
        let angles = joints.iter().zip(CALIBRATION).map(|(&angle, scale)| scale.ticks_at_angle(angle));
        let shafts = angles.chain([CALIBRATION[GRIPPER].ticks_at_opening(opening)]);
        for (index, shaft) in shafts.enumerate() {
            self.servos[index].place(between_end_stops(index).clamp(shaft));
        }
        self.in_hand = true;
    }

    pub fn opening(&self) -> f64 {
        self.controlled
            .as_ref()
            .map_or_else(|| CALIBRATION[GRIPPER].opening(self.servos[GRIPPER].shaft), |arm| arm.opening)
    }

    pub fn apply_faults(&mut self, faults: &Faults) {
        for (servo, name) in self.servos.iter_mut().zip(Servo::ALL) {
            if faults.servos_unpowered.contains(&name) {
                servo.power_up();
            }
            let heat = [(75, &faults.servos_overheated), (68, &faults.servos_hot)];
            let supply = if faults.servo_supply_dips { 35 } else { 120 };
            servo.set_condition(Condition {
                celsius: heat.iter().find(|(_, servos)| servos.contains(&name)).map_or(30, |(celsius, _)| *celsius),
                decivolts: if faults.servos_overvolted.contains(&name) { 150 } else { supply },
                overloaded: faults.servos_overloaded.contains(&name),
            });
        }
    }

    /// Advances the arm, and returns whether anything is still changing.
    pub fn step(&mut self, seconds: f64, faults: &Faults) -> bool {
        if let Some(arm) = &mut self.controlled {
            let (changing, pinches) = arm.step(seconds, self.desk.catch.map(|catch| catch.opening));
            let links = arm.limits.model.link_frames(&arm.joints, arm.opening);
            return self.desk.step(seconds, links, arm.opening, pinches) || changing;
        }
        let links = SO101.link_frames(&self.joints(), self.opening());
        let weighs = (self.setup.sags || self.setup.falls || self.setup.backlash_deg > 0.0) && !self.in_hand;
        let torques = if weighs { gravity::torques(&links, self.setup.payload_kg) } else { [0.0; 5] };
        self.on_table = self.setup.falls && weighs && gravity::heights(links).any(|height| height <= self.table_z);
        let stall = self.desk.catch.map(|catch| CALIBRATION[GRIPPER].ticks_at_opening(catch.opening));
        let (mut changing, mut caught) = (false, false);
        for name in Servo::ALL {
            let index = name.index();
            let mut mechanics = self.mechanics(index, torques.get(index).copied().unwrap_or(0.0));
            if mechanics.fall != 0.0 && self.meets_table(index, mechanics.fall * seconds) {
                (mechanics.fall, caught) = (0.0, true);
            }
            if let (Servo::Gripper, Some(shaft)) = (name, stall) {
                mechanics.free.min = shaft.min(self.servos[index].shaft);
            }
            if faults.servos_blocked.contains(&name) {
                mechanics.free = Range::new(self.servos[index].shaft, self.servos[index].shaft);
            }
            changing |= self.servos[index].step(seconds, mechanics);
        }
        let jaw = &self.servos[GRIPPER];
        let pinches = stall.is_some_and(|shaft| jaw.shaft <= shaft && jaw.load() < 0.0);
        let links = if changing { SO101.link_frames(&self.joints(), self.opening()) } else { links };
        changing |= std::mem::replace(&mut self.caught_by_table, caught) != caught;
        self.desk.step(seconds, links, self.opening(), pinches) || changing
    }

    fn mechanics(&self, index: usize, torque: f64) -> Mechanics {
        let ArmSetup { sags, falls, backlash_deg, extra_friction_percent, .. } = self.setup;
        let servo = &self.servos[index];
        let (mut sag, mut friction, mut lag) = (0.0, 0.0, 0.0);
        if sags || falls {
            (sag, friction, lag) = (torque * COMPLIANCE, GEAR_FRICTION * COMPLIANCE, LAG);
        }
        if sags {
            friction = FRICTION[index] * (1.0 + extra_friction_percent / 100.0);
        }
        // On the way down, a servo that stops driving holds no more than a limp one does.
        if falls && (servo.drive() + sag) * sag > 0.0 {
            (friction, lag) = (friction.min(GEAR_FRICTION * COMPLIANCE), SINKING_LAG);
        }
        // The table bears the weight of what lies on it.
        if servo.powered() && sag != 0.0 && self.presses_on_table(index, sag.signum()) {
            sag = sag.signum() * sag.abs().min((-servo.drive() * sag.signum()).max(0.0));
        }
        let fall = (torque - Range::symmetric(GEAR_FRICTION).clamp(torque)) * FALL_RATE;
        let falling = falls && fall.abs() > MIN_FALL_RATE && !servo.powered();
        let fall = if falling { fall } else { 0.0 };
        let backlash = backlash_deg.to_radians() / ServoCalibration::RADIANS_PER_TICK;
        let pull = if torque.abs() < MIN_PULL { 0.0 } else { torque.signum() };
        Mechanics { free: between_end_stops(index), sag, friction, lag, fall, backlash, pull }
    }

    fn meets_table(&self, joint: usize, ticks: f64) -> bool {
        self.heights_around_turn(joint, ticks).any(|(before, after)| after < before.min(self.table_z))
    }

    fn presses_on_table(&self, joint: usize, ticks: f64) -> bool {
        self.on_table
            && self.heights_around_turn(joint, ticks).any(|(before, after)| before <= self.table_z && after < before)
    }

    /// Each part's height before and after a turn of one joint.
    fn heights_around_turn(&self, joint: usize, ticks: f64) -> impl Iterator<Item = (f64, f64)> {
        let mut moved = self.joints();
        moved[joint] += ticks * ServoCalibration::RADIANS_PER_TICK;
        let [before, after] = [self.joints(), moved].map(|joints| SO101.link_frames(&joints, self.opening()));
        gravity::heights(before).zip(gravity::heights(after))
    }
}
