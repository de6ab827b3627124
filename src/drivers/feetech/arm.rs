//! The SO-101 as an [`ArmDevice`]. It writes no EEPROM.

use std::time::Duration;

use super::bus::{Block, require_all};
use super::register::{self, phase};
use super::tracking::{LAG, MOST_CORRECTION, Tracker};
use super::{Bus, Calibration, Feedback, Priority, Servo, ServoCalibration};
use crate::arm::Trajectory;
use crate::drivers::wire::Serial;
use crate::drivers::{ArmDevice, ArmReading, DeviceError, Interrupt};
use crate::model::{Range, Time};

/// In thousandths of full drive: what a servo falls back to by itself after an overload, and under
/// the 25 % at which a gripper set up by LeRobot counts one.
const GRIP_TORQUE: i32 = 200;
const STROKE_SECONDS: f64 = 1.0;
/// The highest finite setting. The trajectory is what limits acceleration.
const ACCELERATION: i32 = 254;
/// In ticks/s, on top of the path's own speed: room to catch up, and never the 0 that means no limit.
const SPARE_SPEED: f64 = 100.0;
/// In ticks/s. A blocked servo takes its push back no faster than its speed setting.
const HOLD_SPEED: f64 = 700.0;
/// The stretch of path over which its speed is taken, in seconds.
const SPEED_WINDOW: f64 = 0.02;
/// After a longer pause, the calls to `follow` have ceased.
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
/// A late call must not make the correction leap.
const LONGEST_STEP: f64 = 0.05;

pub struct FeetechArm {
    bus: Bus,
    calibration: Calibration,
    /// How many ticks a second each servo means by a speed of 1.
    speed_units: [f64; 6],
    /// From the last `sense`, unless that failed or torque has changed since.
    feedback: Option<[Feedback; 6]>,
    following: Option<Following>,
}

struct Following {
    at: Time,
    elapsed: f64,
    trackers: [Tracker; 5],
}

fn failed(servo: Servo, clause: &str) -> DeviceError {
    DeviceError::Failed(format!("{} {clause}", servo.label()))
}

fn check_settings(servo: Servo, settings: &Block) -> Result<(), DeviceError> {
    match (settings.get(register::MODEL), settings.get(register::MODE)) {
        (register::STS3215, 0) => Ok(()),
        (register::STS3215, mode) => {
            Err(failed(servo, &format!("is in mode {mode}, not 0; run `reins calibrate arm`")))
        }
        (model, _) => Err(failed(servo, &format!("is model {model}, not an STS3215 ({})", register::STS3215))),
    }
}

impl FeetechArm {
    /// Only reads. The calibration is the one stored in the servos.
    pub fn open(wire: Box<dyn Serial>, interrupt: Interrupt) -> Result<Self, DeviceError> {
        let mut bus = Bus::open(wire, interrupt)?;
        let settings = bus.read(&Servo::ALL, [register::MODEL, register::MODE], Priority::Routine)?;
        Servo::ALL.into_iter().zip(&settings).try_for_each(|(servo, settings)| check_settings(servo, settings))?;
        let calibration = Calibration::new(std::array::from_fn(|index| ServoCalibration::stored_in(&settings[index])))?;
        let fine = |index: usize| settings[index].get(register::PHASE) & phase::FINE_SPEED != 0;
        let speed_units = std::array::from_fn(|index| if fine(index) { 1.0 } else { 50.0 });
        Ok(Self { bus, calibration, speed_units, feedback: None, following: None })
    }

    pub fn calibration(&self) -> &Calibration {
        &self.calibration
    }

    fn read_feedback(&mut self) -> Result<[Feedback; 6], DeviceError> {
        self.feedback = None;
        let blocks = self.bus.read(&Servo::ALL, Feedback::REGISTERS, Priority::Routine)?;
        let feedback = std::array::from_fn(|index| Feedback::from_block(&blocks[index]));
        for (servo, own) in Servo::ALL.into_iter().zip(&feedback) {
            own.position_fault().map_or(Ok(()), |fault| Err(failed(servo, &fault)))?;
        }
        Ok(*self.feedback.insert(feedback))
    }

    fn latest_feedback(&mut self) -> Result<[Feedback; 6], DeviceError> {
        self.feedback.map_or_else(|| self.read_feedback(), Ok)
    }

    fn speed_setting(&self, servo: Servo, ticks_per_second: f64) -> i32 {
        ((ticks_per_second / self.speed_units[servo.index()]).ceil() as i32).max(1)
    }

    /// Powers the limp ones among `servos` where they are. After power-up the goal is 0 and the
    /// speed unlimited, so each step is confirmed before the next.
    fn wake(&mut self, servos: &[Servo], feedback: &[Feedback; 6]) -> Result<(), DeviceError> {
        let limp: Vec<Servo> = servos.iter().copied().filter(|servo| !feedback[servo.index()].powered).collect();
        if limp.is_empty() {
            return Ok(());
        }
        self.feedback = None;
        let each = |value: &dyn Fn(Servo) -> i32| limp.iter().map(|&servo| (servo, value(servo))).collect::<Vec<_>>();
        let steps = [
            (register::GOAL_SPEED, each(&|servo| self.speed_setting(servo, SPARE_SPEED))),
            (register::GOAL_POSITION, each(&|servo| self.stay(servo, &feedback[servo.index()], 0.0))),
            (register::TORQUE_ENABLE, each(&|_| 1)),
        ];
        steps.iter().try_for_each(|(register, values)| self.bus.write_confirmed(*register, values, Priority::Routine))
    }

    /// The goal that keeps a servo where it is.
    fn stay(&self, servo: Servo, feedback: &Feedback, load_offset: f64) -> i32 {
        self.calibration[servo].goal(f64::from(feedback.position) + load_offset)
    }

    /// Takes a goal and a speed in ticks for each servo. The next period makes up for a lost packet.
    fn send_goals(&mut self, goals: &[(Servo, f64, f64)], priority: Priority) -> Result<(), DeviceError> {
        if goals.is_empty() {
            return Ok(());
        }
        let values = |&(servo, goal, speed): &(Servo, f64, f64)| {
            (servo, [ACCELERATION, self.calibration[servo].goal(goal), 0, self.speed_setting(servo, speed)])
        };
        let values: Vec<_> = goals.iter().map(values).collect();
        let registers = [register::ACCELERATION, register::GOAL_POSITION, register::GOAL_TIME, register::GOAL_SPEED];
        self.bus.sync_write(registers, &values, priority)
    }

    /// Sends their holding goals to those that answered, adds these to `sent`, and gives the others.
    fn hold_those(
        &mut self,
        servos: &[Servo],
        blocks: &[Option<Block>],
        sent: &mut Vec<(Servo, i32)>,
    ) -> Result<Vec<Servo>, DeviceError> {
        let goal = |(&servo, block): (&Servo, &Option<Block>)| {
            let feedback = Feedback::from_block(block.as_ref()?);
            self.holding_goal(servo, &feedback).filter(|&goal| goal != feedback.goal).map(|goal| (servo, goal))
        };
        let goals: Vec<_> = servos.iter().zip(blocks).filter_map(goal).collect();
        let brisk: Vec<_> = goals.iter().map(|&(servo, goal)| (servo, goal.into(), HOLD_SPEED)).collect();
        self.send_goals(&brisk, Priority::MakingSafe)?;
        sent.extend(goals);
        Ok(servos.iter().zip(blocks).filter(|(_, block)| block.is_none()).map(|(&servo, _)| servo).collect())
    }

    /// `None` for a servo that is best left as it is.
    fn holding_goal(&self, servo: Servo, feedback: &Feedback) -> Option<i32> {
        if !feedback.powered || feedback.position_fault().is_some() {
            return None;
        }
        if servo == Servo::Gripper {
            return (!feedback.squeezing()).then(|| self.stay(servo, feedback, 0.0));
        }
        match &self.following {
            Some(following) => Some(self.stay(servo, feedback, following.trackers[servo.index()].load_offset())),
            // Its goal already carries its load. A new one would let it sink a little at every hold.
            None if f64::from(feedback.offset().abs()) <= MOST_CORRECTION => None,
            None => Some(self.stay(servo, feedback, 0.0)),
        }
    }
}

impl ArmDevice for FeetechArm {
    fn calibrated_ranges(&self) -> Vec<Range> {
        Servo::JOINTS.map(|servo| self.calibration[servo].range()).into()
    }

    fn sense(&mut self, _: Time) -> Result<ArmReading, DeviceError> {
        let feedback = self.read_feedback()?;
        let joints = || Servo::JOINTS.into_iter().zip(&feedback);
        let gripper = feedback[Servo::Gripper.index()];
        let speed = |servo: Servo, own: &Feedback| f64::from(own.speed) * self.speed_units[servo.index()];
        Ok(ArmReading {
            joints: joints().map(|(servo, own)| self.calibration[servo].angle(own.position.into())).collect(),
            velocities: joints().map(|(servo, own)| speed(servo, own) * ServoCalibration::RADIANS_PER_TICK).collect(),
            opening: self.calibration[Servo::Gripper].opening(gripper.position.into()),
            squeezing: gripper.squeezing(),
            torque: feedback.iter().any(|own| own.powered),
            servos: feedback.iter().map(Feedback::health).collect(),
        })
    }

    fn follow(&mut self, now: Time, trajectory: &Trajectory, elapsed: f64) -> Result<(), DeviceError> {
        let path = [0.0, SPEED_WINDOW, LAG].map(|ago| trajectory.at(elapsed - ago));
        if !path.iter().all(|joints| joints.len() == Servo::JOINTS.len() && joints.iter().all(|q| q.is_finite())) {
            return Err(DeviceError::Failed("the trajectory does not give five joint angles".into()));
        }
        let feedback = self.latest_feedback()?;
        self.wake(&Servo::JOINTS, &feedback)?;
        let (mut trackers, seconds) = match &self.following {
            Some(last) if now - last.at <= LONGEST_PAUSE => (last.trackers, (elapsed - last.elapsed).max(0.0)),
            _ => {
                let carried = |own: Feedback| if own.powered { own.offset().into() } else { 0.0 };
                let tracker = |own: Feedback| Tracker::new(own.position.into(), carried(own));
                (std::array::from_fn(|index| tracker(feedback[index])), 0.0)
            }
        };
        let goals = Servo::JOINTS.map(|servo| {
            let index = servo.index();
            let [wanted, recent, earlier] = path.map(|joints| self.calibration[servo].ticks_at_angle(joints[index]));
            let position = feedback[index].position.into();
            let correcting = trackers[index].learn(position, [wanted, recent, earlier], seconds.min(LONGEST_STEP));
            let speed = (wanted - recent).abs() / SPEED_WINDOW + correcting.abs() + SPARE_SPEED;
            (servo, wanted + trackers[index].correction(), speed)
        });
        self.following = Some(Following { at: now, elapsed, trackers });
        self.send_goals(&goals, Priority::Routine)
    }

    fn grip(&mut self, _: Time, opening: f64) -> Result<(), DeviceError> {
        if !opening.is_finite() {
            return Err(DeviceError::Failed("the gripper's opening is not a number".into()));
        }
        let feedback = self.latest_feedback()?;
        // The cap lives in RAM, so a servo that lost its power has forgotten it.
        if feedback[Servo::Gripper.index()].torque_limit > GRIP_TORQUE {
            self.bus.write_confirmed(register::TORQUE_LIMIT, &[(Servo::Gripper, GRIP_TORQUE)], Priority::Routine)?;
        }
        self.wake(&[Servo::Gripper], &feedback)?;
        let gripper = self.calibration[Servo::Gripper];
        let goal = (Servo::Gripper, gripper.ticks_at_opening(opening), gripper.span() / STROKE_SECONDS);
        self.send_goals(&[goal], Priority::Routine)
    }

    fn hold(&mut self, _: Time) -> Result<(), DeviceError> {
        self.feedback = None;
        let mut goals = Vec::new();
        // Read afresh: a servo may have gone limp by itself, and a goal would power it again.
        // Each gets its goal as soon as it has answered, so that a dead one keeps no other moving.
        let blocks = self.bus.read_once(&Servo::ALL, Feedback::REGISTERS, Priority::MakingSafe)?;
        let mut silent = self.hold_those(&Servo::ALL, &blocks, &mut goals)?;
        // In a sync read each servo waits for the one before, so the first to be silent is the suspect.
        let suspect = usize::from(!silent.is_empty());
        silent.rotate_left(suspect);
        for servo in std::mem::take(&mut silent) {
            let block = self.bus.read_once(&[servo], Feedback::REGISTERS, Priority::MakingSafe)?;
            silent.extend(self.hold_those(&[servo], &block, &mut goals)?);
        }
        let confirmed =
            self.bus.write_confirmed(register::GOAL_POSITION, &std::mem::take(&mut goals), Priority::MakingSafe);
        silent.sort_by_key(|servo| servo.id());
        let blocks = self.bus.read_those_present(&silent, Feedback::REGISTERS, Priority::MakingSafe)?;
        self.hold_those(&silent, &blocks, &mut goals)?;
        self.bus.write_confirmed(register::GOAL_POSITION, &goals, Priority::MakingSafe)?;
        confirmed.and(require_all(&silent, &blocks))?;
        self.following = None;
        Ok(())
    }

    fn hold_in_passing(&mut self) -> Result<(), DeviceError> {
        self.feedback = None;
        let blocks = self.bus.read_once(&Servo::ALL, Feedback::REGISTERS, Priority::InPassing)?;
        self.hold_those(&Servo::ALL, &blocks, &mut Vec::new()).map(drop)
    }

    fn release(&mut self, _: Time) -> Result<(), DeviceError> {
        (self.feedback, self.following) = (None, None);
        self.bus.release_all()
    }
}
