//! The SO-101 as an [`ArmDevice`]. It writes no EEPROM.

use std::time::Duration;

use reins_core::Permit;
use reins_model::{Effort, Range, ServoHealth, Time};
use reins_motion::arm::{StreamGoal, Trajectory};

use super::borrowed::{ACCELERATION, Borrowed};
use super::bus::Block;
use super::register::{self, phase};
use super::squeeze::Squeeze;
use super::tracking::{MAX_CORRECTION, Path, Setpoint, Tracker, max_correction};
use super::{Bus, Calibration, Feedback, Priority, Servo, ServoCalibration};
use crate::wire::Serial;
use crate::{ArmDevice, ArmReading, DeviceError, Interrupt};

/// The gripper's torque cap, in thousandths of full drive: what a servo falls back to by itself after an overload, and
/// under the 25 % at which a gripper set up by LeRobot counts one.
const GRIP_TORQUE: i32 = 200;
/// A firm grip is eased to the force that the cap gives on this many volts, since a harder one squeezes round things out.
const HOLD_VOLTS: i32 = 5;
/// The lowest cap, which is still over the load that counts as a squeeze. A jaw that is less open than this gets it,
/// because what is so thin is light, and slips out most easily.
const MIN_HOLD_TORQUE: i32 = 70;
const THIN: f64 = 0.13;
const STROKE_SECONDS: f64 = 1.0;
/// Ticks/s added to a goal's own speed: room to catch up, and never the 0 that means no limit.
const SPARE_SPEED: f64 = 100.0;
/// The speed of a goal where the servo already is, in ticks/s. It takes a push back no faster than this setting.
const HOLD_SPEED: f64 = 3000.0;
/// After a longer pause, the calls to `follow` have ceased.
const MAX_PAUSE: Duration = Duration::from_millis(500);
/// Bounds on a time step, in seconds. A late call must not make the correction leap, nor an early one the speed.
const STEP: Range = Range::new(0.005, 0.05);
const RADIANS_PER_TICK: f64 = ServoCalibration::RADIANS_PER_TICK;

pub struct FeetechArm {
    bus: Bus,
    calibration: Calibration,
    settings: [Settings; 6],
    /// What each servo last said, and whether that was in the last `sense`, with no change of torque since.
    feedback: [Feedback; 6],
    fresh: [bool; 6],
    following: Option<Following>,
    squeeze: Squeeze,
    borrowed: Borrowed,
}

/// The settings that are read from a servo's EEPROM.
#[derive(Clone, Copy)]
struct Settings {
    /// How many ticks a second it means by a speed of 1.
    speed_unit: f64,
    p_gain: i32,
    max_decivolts: i32,
}

struct Following {
    at: Time,
    /// The time into its trajectory. Infinite for a stream.
    elapsed: f64,
    trackers: [Tracker; 5],
}

fn failed(servo: Servo, clause: &str) -> DeviceError {
    DeviceError::Failed(format!("{} {clause}", servo.label()))
}

impl Settings {
    fn of(servo: Servo, eeprom: &Block) -> Result<Self, DeviceError> {
        match (eeprom.get(register::MODEL), eeprom.get(register::MODE)) {
            (register::STS3215, 0) => Ok(Self {
                speed_unit: if eeprom.get(register::PHASE) & phase::FINE_SPEED != 0 { 1.0 } else { 50.0 },
                p_gain: eeprom.get(register::P_GAIN),
                max_decivolts: eeprom.get(register::MAX_VOLTAGE),
            }),
            (register::STS3215, mode) => {
                Err(failed(servo, &format!("is in mode {mode}, not 0; run `reins calibrate arm`")))
            }
            (model, _) => Err(failed(servo, &format!("is model {model}, not an STS3215 ({})", register::STS3215))),
        }
    }
}

impl FeetechArm {
    /// Connects to the arm, and only reads. The calibration is the one stored in the servos.
    pub fn open(wire: Box<dyn Serial>, interrupt: Interrupt) -> Result<Self, DeviceError> {
        let mut bus = Bus::open(wire, interrupt)?;
        let blocks = bus.read(&Servo::ALL, [register::MODEL, register::STATUS], Priority::Routine)?;
        let [pan, lift, elbow, flex, roll, gripper] =
            Servo::ALL.map(|servo| Settings::of(servo, &blocks[servo.index()]));
        let settings = [pan?, lift?, elbow?, flex?, roll?, gripper?];
        let blocks = Servo::ALL.map(|servo| &blocks[servo.index()]);
        let calibration = Calibration::new(blocks.map(ServoCalibration::stored_in))?;
        let feedback = blocks.map(Feedback::from_block);
        let mut borrowed = Borrowed::new(blocks.map(|block| block.get(register::MAX_TORQUE)));
        Servo::ALL.into_iter().zip(&feedback).for_each(|(servo, own)| borrowed.note(servo, own));
        let (fresh, squeeze) = ([false; 6], Squeeze::default());
        Ok(Self { bus, calibration, settings, feedback, fresh, following: None, squeeze, borrowed })
    }

    pub fn calibration(&self) -> &Calibration {
        &self.calibration
    }

    /// Reads all servos, and gives what is wrong with any of them and which answered. An error if none answers.
    fn read_feedback(&mut self) -> Result<(Option<DeviceError>, [bool; 6]), DeviceError> {
        self.fresh = [false; 6];
        let blocks = self.bus.read_those_present(&Servo::ALL, Feedback::REGISTERS, Priority::Routine)?;
        let answered = Servo::ALL.map(|servo| blocks[servo.index()].is_some());
        let mut fault = match self.bus.require_all(&Servo::ALL, &blocks) {
            Err(silence) if !answered.contains(&true) => return Err(silence),
            silence => silence.err(),
        };
        for (servo, block) in Servo::ALL.into_iter().zip(&blocks) {
            let Some(mut own) = block.as_ref().map(Feedback::from_block) else { continue };
            self.borrowed.note(servo, &own);
            match own.position_fault() {
                Some(clause) => {
                    fault.get_or_insert(failed(servo, &clause));
                    own.position = self.feedback[servo.index()].position;
                }
                None => self.fresh[servo.index()] = true,
            }
            self.feedback[servo.index()] = own;
        }
        Ok((fault, answered))
    }

    fn latest_feedback(&mut self) -> Result<[Feedback; 6], DeviceError> {
        if self.fresh.contains(&false) {
            self.read_feedback()?.0.map_or(Ok(()), Err)?;
        }
        Ok(self.feedback)
    }

    fn speed_setting(&self, servo: Servo, ticks_per_second: f64) -> i32 {
        ((ticks_per_second / self.settings[servo.index()].speed_unit).ceil() as i32).max(1)
    }

    fn max_correction(&self, servo: Servo) -> f64 {
        max_correction(self.settings[servo.index()].p_gain, f64::from(self.feedback[servo.index()].decivolts) / 10.0)
    }

    fn effort(&self, servo: Servo) -> Effort {
        let offset = if self.fresh[servo.index()] { self.feedback[servo.index()].offset().into() } else { 0.0 };
        let tracker = self.following.as_ref().map(|following| following.trackers[servo.index()]);
        let (own, goal) = (self.calibration[servo], self.feedback[servo.index()].goal);
        let holds_range_end = goal <= own.range_min || goal >= own.range_max;
        Effort {
            offset: offset * RADIANS_PER_TICK,
            load: tracker.map_or(offset, |tracker| tracker.load_offset()) * RADIANS_PER_TICK,
            max_correction: self.max_correction(servo) * RADIANS_PER_TICK,
            saturated: tracker.is_some_and(|tracker| tracker.saturated),
            at_range_end: tracker.map_or(holds_range_end, |tracker| tracker.at_range_end),
            settled: tracker.is_some_and(|tracker| tracker.settled),
        }
    }

    /// Powers the limp ones among `servos` where they are. After power-up the goal is 0 and the
    /// speed unlimited, so each step is confirmed before the next.
    fn wake(&mut self, servos: &[Servo], feedback: &[Feedback; 6]) -> Result<(), DeviceError> {
        let limp: Vec<Servo> = servos.iter().copied().filter(|servo| !feedback[servo.index()].powered).collect();
        if limp.is_empty() {
            return Ok(());
        }
        self.fresh = [false; 6];
        self.borrowed.mark(&mut self.bus, &limp)?;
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

    /// Sends each servo a goal and a speed, in ticks. The next period makes up for a lost packet.
    fn send_goals(&mut self, goals: &[(Servo, f64, f64)], priority: Priority) -> Result<(), DeviceError> {
        if goals.is_empty() {
            return Ok(());
        }
        goals.iter().for_each(|&(servo, ..)| self.borrowed.note_goal(servo));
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
        let fast_goals: Vec<_> = goals.iter().map(|&(servo, goal)| (servo, goal.into(), HOLD_SPEED)).collect();
        self.send_goals(&fast_goals, Priority::MakingSafe)?;
        sent.extend(goals);
        Ok(servos.iter().zip(blocks).filter(|(_, block)| block.is_none()).map(|(&servo, _)| servo).collect())
    }

    /// The goal that holds a servo, or `None` for one that is best left as it is.
    fn holding_goal(&self, servo: Servo, feedback: &Feedback) -> Option<i32> {
        if !feedback.powered || feedback.position_fault().is_some() {
            return None;
        }
        if servo == Servo::Gripper {
            let grips = feedback.presses() && (self.squeeze.is_firm() || feedback.speed == 0);
            return (!grips).then(|| self.stay(servo, feedback, 0.0));
        }
        match self.following.as_ref().map(|following| following.trackers[servo.index()]) {
            Some(tracker) if !tracker.settled => Some(self.stay(servo, feedback, tracker.load_offset())),
            // Its goal already carries its load. A new one would let it sink a little at every hold.
            _ if f64::from(feedback.offset().abs()) <= MAX_CORRECTION.max => None,
            _ => Some(self.stay(servo, feedback, 0.0)),
        }
    }

    /// Caps the gripper's force and powers it, and gives its goal.
    fn ready_jaw(&mut self, opening: f64, speed: f64) -> Result<(Servo, f64, f64), DeviceError> {
        if !opening.is_finite() {
            return Err(DeviceError::Failed("the gripper's opening is not a number".into()));
        }
        let feedback = self.latest_feedback()?;
        let (gripper, jaw) = (self.calibration[Servo::Gripper], feedback[Servo::Gripper.index()]);
        let holds = self.squeeze.is_firm() && gripper.ticks_at_opening(opening) < jaw.position.into();
        let eased = (GRIP_TORQUE * HOLD_VOLTS * 10 / jaw.decivolts.max(1)).clamp(MIN_HOLD_TORQUE, GRIP_TORQUE);
        let eased = if gripper.opening(jaw.position.into()) < THIN { MIN_HOLD_TORQUE } else { eased };
        let cap = if holds { eased.min(jaw.torque_limit) } else { GRIP_TORQUE }
            .min(self.borrowed.torque_limit(Servo::Gripper));
        // The cap lives in RAM, so a servo that lost its power has forgotten it.
        if jaw.torque_limit != cap {
            self.borrowed.mark(&mut self.bus, &[Servo::Gripper])?;
            self.bus.write_confirmed(register::TORQUE_LIMIT, &[(Servo::Gripper, cap)], Priority::Routine)?;
        }
        self.wake(&[Servo::Gripper], &feedback)?;
        Ok((Servo::Gripper, gripper.ticks_at_opening(opening), speed))
    }

    fn turn_off(&mut self, servos: &[Servo]) -> Result<(), DeviceError> {
        self.fresh = [false; 6];
        let released = self.bus.release(servos);
        // A servo whose release is unconfirmed may still be gripping, and keeps its cap.
        let limp = if released.is_ok() { servos } else { &[] };
        released.and(self.borrowed.restore(&mut self.bus, limp))
    }
}

impl ArmDevice for FeetechArm {
    fn calibrated_ranges(&self) -> Vec<Range> {
        Servo::ALL.map(|servo| self.calibration[servo].range()).into()
    }

    fn sense(&mut self, now: Time) -> Result<ArmReading, DeviceError> {
        let (fault, answered) = self.read_feedback()?;
        let gripper = self.feedback[Servo::Gripper.index()];
        if self.fresh[Servo::Gripper.index()] {
            self.squeeze.update(now, &gripper);
        }
        let speed = |index: usize| f64::from(self.feedback[index].speed) * self.settings[index].speed_unit;
        let velocity = |index: usize| if self.fresh[index] { speed(index) * RADIANS_PER_TICK } else { 0.0 };
        let health = |index: usize| match answered[index] {
            true => self.feedback[index].health(self.settings[index].max_decivolts),
            false => ServoHealth { powered: self.feedback[index].powered, ..ServoHealth::default() },
        };
        let angle = |servo: Servo| self.calibration[servo].angle(self.feedback[servo.index()].position.into());
        Ok(ArmReading {
            joints: Servo::JOINTS.map(angle).into_iter().collect(),
            velocities: (0..5).map(velocity).collect(),
            opening: self.calibration[Servo::Gripper].opening(gripper.position.into()),
            squeezing: self.squeeze.is_firm(),
            torque: self.feedback.iter().any(|own| own.powered),
            servos: (0..6).map(health).collect(),
            efforts: Servo::JOINTS.map(|servo| self.effort(servo)).into(),
            fault: fault.map(|fault| fault.to_string()),
        })
    }

    fn follow(&mut self, permit: Permit, trajectory: &Trajectory, elapsed: f64) -> Result<(), DeviceError> {
        let now = permit.at();
        let angles = trajectory.at(elapsed);
        if angles.len() != Servo::JOINTS.len() || !angles.iter().all(|angle| angle.is_finite()) {
            return Err(DeviceError::Failed("the trajectory does not give five joint angles".into()));
        }
        let wanted = Servo::JOINTS.map(|servo| self.calibration[servo].ticks_at_angle(angles[servo.index()]));
        let feedback = self.latest_feedback()?;
        self.wake(&Servo::JOINTS, &feedback)?;
        let last = self.following.take().filter(|last| now - last.at <= MAX_PAUSE);
        let continued = last.as_ref().filter(|last| elapsed > 0.0 && elapsed >= last.elapsed);
        let path = match continued {
            _ if elapsed >= trajectory.seconds() => Path::Ended,
            Some(last) if elapsed == last.elapsed => Path::Waiting,
            _ => Path::Moving,
        };
        let mut goals = Vec::new();
        let trackers = Servo::JOINTS.map(|servo| {
            let (index, scale) = (servo.index(), self.calibration[servo]);
            let (position, offset) = (feedback[index].position.into(), feedback[index].offset().into());
            let Some(last) = continued else {
                let tracker = Tracker::new(servo.bears_weight(), position, offset, wanted[index]);
                let speed = f64::from(feedback[index].speed.abs()) * self.settings[index].speed_unit;
                goals.push((servo, tracker.goal(), speed + SPARE_SPEED));
                return last.as_ref().map_or(tracker, |last| tracker.after(&last.trackers[index]));
            };
            let (mut tracker, seconds) = (last.trackers[index], STEP.clamp((now - last.at).as_secs_f64()));
            let range = Range::new(scale.range_min.into(), scale.range_max.into());
            let setpoint = Setpoint { wanted: wanted[index], path, range, max_correction: self.max_correction(servo) };
            tracker.track(position, setpoint, seconds);
            let speed = (tracker.goal() - last.trackers[index].goal()).abs() / seconds;
            goals.push((servo, tracker.goal(), speed + SPARE_SPEED));
            tracker
        });
        self.following = Some(Following { at: now, elapsed, trackers });
        self.send_goals(&goals, Priority::Routine)
    }

    fn stream(&mut self, permit: Permit, goal: &StreamGoal) -> Result<(), DeviceError> {
        if goal.joints.len() != Servo::JOINTS.len() || !goal.joints.iter().all(|angle| angle.is_finite()) {
            return Err(DeviceError::Failed("the stream's goal is not five joint angles".into()));
        }
        let (feedback, speed) = (self.latest_feedback()?, goal.max_speed / RADIANS_PER_TICK);
        let wanted = Servo::JOINTS.map(|servo| self.calibration[servo].ticks_at_angle(goal.joints[servo.index()]));
        let is_under_way = self
            .following
            .as_ref()
            .is_some_and(|last| last.elapsed.is_infinite() && permit.at() - last.at <= MAX_PAUSE);
        if let Some(limp) = Servo::JOINTS.into_iter().find(|servo| is_under_way && !feedback[servo.index()].powered) {
            return Err(failed(limp, "has lost its power"));
        }
        let jaw = goal.opening.map(|opening| self.ready_jaw(opening, speed)).transpose()?;
        self.wake(&Servo::JOINTS, &feedback)?;
        // The trackers only watch, so that a hold knows each joint's load.
        let last = self.following.take().filter(|last| permit.at() - last.at <= MAX_PAUSE);
        let trackers = Servo::JOINTS.map(|servo| {
            let (index, own) = (servo.index(), feedback[servo.index()]);
            let first = || Tracker::new(servo.bears_weight(), own.position.into(), own.offset().into(), wanted[index]);
            let mut tracker = last.as_ref().map_or_else(first, |last| last.trackers[index]);
            tracker.watch(own.position.into(), wanted[index], STEP.clamp(goal.seconds));
            tracker
        });
        self.following = Some(Following { at: permit.at(), elapsed: f64::INFINITY, trackers });
        let joints = Servo::JOINTS.map(|servo| (servo, wanted[servo.index()], speed));
        self.send_goals(&Vec::from_iter(joints.into_iter().chain(jaw)), Priority::Routine)
    }

    fn grip(&mut self, _: Permit, opening: f64) -> Result<(), DeviceError> {
        let goal = self.ready_jaw(opening, self.calibration[Servo::Gripper].span() / STROKE_SECONDS)?;
        self.send_goals(&[goal], Priority::Routine)
    }

    fn hold(&mut self, _: Time) -> Result<(), DeviceError> {
        self.fresh = [false; 6];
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
        // Those that hold are left as they are when this is tried again.
        for (servo, tracker) in Servo::JOINTS.iter().zip(self.following.iter_mut().flat_map(|it| &mut it.trackers)) {
            tracker.settled |= confirmed.is_ok() && !silent.contains(servo);
        }
        confirmed.and(self.bus.require_all(&silent, &blocks))?;
        self.following = None;
        Ok(())
    }

    fn ease(&mut self, _: Time, by: f64) -> Result<(), DeviceError> {
        self.following = None;
        let eased = Servo::JOINTS.into_iter().filter_map(|servo| {
            let (own, max_step) = (self.feedback[servo.index()], by / RADIANS_PER_TICK);
            let step = Range::symmetric(max_step.round()).clamp(own.offset().into());
            (self.fresh[servo.index()] && step != 0.0).then_some((servo, f64::from(own.goal) - step, HOLD_SPEED))
        });
        self.send_goals(&eased.collect::<Vec<_>>(), Priority::Routine)
    }

    fn release(&mut self, _: Time) -> Result<(), DeviceError> {
        self.following = None;
        self.turn_off(&Servo::ALL)
    }

    fn release_servo(&mut self, _: Time, index: usize) -> Result<(), DeviceError> {
        self.turn_off(Servo::ALL.get(index..=index).unwrap_or_default())
    }
}

impl Drop for FeetechArm {
    /// An arm that is left holding gets its settings back too. A grip keeps its cap, and a servo
    /// that is still on its way keeps its speed.
    fn drop(&mut self) {
        if !self.borrowed.is_any() {
            return;
        }
        let blocks = self.bus.read_once(&Servo::ALL, Feedback::REGISTERS, Priority::MakingSafe).unwrap_or_default();
        let is_idle = |(servo, block): &(Servo, &Option<Block>)| {
            let own = block.as_ref().map(Feedback::from_block);
            own.is_some_and(|own| {
                own.speed == 0
                    && f64::from(own.offset().abs()) <= MAX_CORRECTION.max
                    && !(*servo == Servo::Gripper && own.presses())
            })
        };
        let idle: Vec<Servo> = Servo::ALL.into_iter().zip(&blocks).filter(is_idle).map(|(servo, _)| servo).collect();
        let _the_next_release_tries_again = self.borrowed.restore(&mut self.bus, &idle);
    }
}
