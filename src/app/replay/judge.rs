//! Decides which whereabouts can be compared. What timing, or a room that the simulator lacks, has decided cannot.

use super::ending::Ending;
use super::{ReplayReport, apart};
use crate::model::{ArmMotion, Behaviour, Command, Device, Limits, Motion, Whereabouts};

/// The most that the tip moves for each radian of one joint.
const REACH: f64 = 0.4;
/// Two arms whose slack is less than this grip, push and hide the same things.
const IN_STEP: f64 = 0.02;

const ONLY_CODES: &str = "the recording does not say where things ended, so only codes were compared";
const OTHER_TABLE: &str =
    "a real arm was recorded, so objects were not compared; describe its table with --set sim.world=FILE";
const AFTER_A_CUT: &str = "objects were not compared after a motion that may have left one elsewhere";
const AFTER_A_GAP: &str = "objects were not compared after a gap in the recording";

/// How like the recorded robot the simulated one is.
#[derive(Clone, Copy)]
pub struct Likeness {
    /// Whether the arm starts in the same pose.
    pub start: bool,
    /// Whether the world is meant to have the same things on the table.
    pub table: bool,
    /// Whether the car's odometry comes from its commands alone, as the simulated car's does.
    pub odometry: bool,
}

pub struct Judge {
    /// How far apart the tips may end because the arms began apart. It is infinite when that is not known.
    slack: f64,
    /// Why the objects cannot be compared.
    doubt: Option<&'static str>,
    /// Whether the arms have hidden the same things from every look.
    same_view: bool,
    /// Whether either gripper holds something.
    holding: bool,
    compares_drives: bool,
    joint_count: usize,
}

impl Judge {
    pub fn new(Likeness { start, table, odometry }: Likeness, limits: &Limits) -> Self {
        let (slack, doubt) = (if start { 0.0 } else { f64::INFINITY }, (!table).then_some(OTHER_TABLE));
        let joint_count = limits.arm.as_ref().map_or(0, |arm| arm.joints.len());
        Self { slack, doubt, same_view: true, holding: false, compares_drives: odometry, joint_count }
    }

    /// Notes a stop, after which the arm sinks and may let go.
    pub fn on_stop(&mut self) {
        self.slack = f64::INFINITY;
        self.doubt = self.doubt.or(self.holding.then_some(AFTER_A_CUT));
    }

    /// Notes that events are missing, among which may be looks and motions.
    pub fn on_gap(&mut self) {
        self.slack = f64::INFINITY;
        self.doubt = self.doubt.or(Some(AFTER_A_GAP));
    }

    /// Notes a look at an arm on its way, which hides something else at each moment.
    pub fn on_look_in_motion(&mut self) {
        self.same_view = false;
    }

    /// Says what a command left elsewhere than in the recording. Commands must come in the order of their endings.
    pub fn compare(
        &mut self,
        command: &Command,
        recorded: &Ending,
        replayed: &Ending,
        report: &mut ReplayReport,
    ) -> Vec<String> {
        let is_comparable = recorded.code == replayed.code && !recorded.was_interrupted();
        let has_begun = recorded.applied.or(replayed.applied).is_some();
        let arm_motion = match command {
            Command::Motion(motion) if has_begun && motion.devices().contains(&Device::Arm) => Some(motion),
            _ => None,
        };
        let in_step = self.slack < IN_STEP;
        let looks = matches!(command, Command::Look { .. }) || matches!(arm_motion, Some(Motion::Behaviour(_)));
        self.same_view &= in_step || !looks;
        if let Some(motion) = arm_motion {
            let is_left_to_chance = match is_comparable {
                true => !in_step && self.handles_blindly(motion),
                false => self.handles_blindly(motion) || aims_by_sight(motion),
            };
            self.doubt = self.doubt.or(is_left_to_chance.then_some(AFTER_A_CUT));
        }
        let found = match (&recorded.whereabouts, &replayed.whereabouts) {
            (Some(was), Some(is)) if is_comparable => {
                self.differences(command, was, is, recorded.code.is_none(), report)
            }
            // A motion that was refused before it began has left nothing anywhere.
            (None, Some(_)) if is_comparable && (recorded.code.is_none() || recorded.applied.is_some()) => {
                report.warn(ONLY_CODES.into());
                Vec::new()
            }
            _ => Vec::new(),
        };
        if let Some(motion) = arm_motion {
            let stays = is_comparable && *motion != ArmMotion::Park.into();
            self.slack = recorded.arm().zip(replayed.arm()).filter(|_| stays).map_or(f64::INFINITY, |(was, is)| {
                REACH * was.joints.iter().zip(is.joints.iter()).map(|(a, b)| (a - b).abs()).sum::<f64>()
            });
            self.holding = recorded.arm().into_iter().chain(replayed.arm()).any(|arm| arm.holding);
        }
        found
    }

    fn differences(
        &self,
        command: &Command,
        was: &Whereabouts,
        is: &Whereabouts,
        arrived: bool,
        report: &mut ReplayReport,
    ) -> Vec<String> {
        let (mut found, mut on_table) = (Vec::new(), Vec::new());
        if let Command::Motion(motion) = command {
            if let Some((was, is)) = was.arm.as_ref().zip(is.arm.as_ref()) {
                found.extend(self.slack_for(motion).filter(|_| arrived).and_then(|slack| apart::tips(was, is, slack)));
                on_table.extend(apart::grips(was, is));
            }
            // A way to a goal, or along a line, depends on where the car began.
            let is_own_way = self.compares_drives
                && !matches!(motion, Motion::Behaviour(Behaviour::NavigateTo { .. } | Behaviour::FollowLine { .. }));
            let drives = was.car.as_ref().zip(is.car.as_ref()).filter(|_| arrived && is_own_way);
            found.extend(drives.and_then(|(was, is)| apart::drives(was, is)));
        }
        if let Some((was, is)) = was.objects.as_ref().zip(is.objects.as_ref()) {
            on_table.extend(apart::objects(was, is, self.same_view));
        }
        match self.doubt {
            None => found.extend(on_table),
            Some(doubt) if !on_table.is_empty() => report.warn(doubt.into()),
            Some(_) => {}
        }
        found
    }

    /// The slack of a motion's end. `None` if the arm itself chooses where that is.
    fn slack_for(&self, motion: &Motion) -> Option<f64> {
        match motion {
            Motion::Arm(ArmMotion::Park) => None,
            Motion::Arm(ArmMotion::Pose { .. } | ArmMotion::Home | ArmMotion::Trajectory(_)) => Some(0.0),
            Motion::Arm(ArmMotion::Joints { targets, .. }) if targets.len() >= self.joint_count => Some(0.0),
            other => (!aims_by_sight(other)).then_some(self.slack),
        }
    }

    /// Whether a motion grips, drops or pushes wherever the arm happens to be.
    fn handles_blindly(&self, motion: &Motion) -> bool {
        match motion {
            Motion::Arm(ArmMotion::Close) | Motion::Behaviour(Behaviour::MoveBy { touch: Some(_), .. }) => true,
            Motion::Arm(ArmMotion::Open { .. } | ArmMotion::Park) => self.holding,
            Motion::Behaviour(Behaviour::Routine { steps, .. }) => steps
                .iter()
                .any(|step| matches!(step, Motion::Arm(ArmMotion::Open { .. })) || self.handles_blindly(step)),
            _ => false,
        }
    }
}

/// Whether a motion chooses its grasp, and its way out of the camera's view, by what it sees.
fn aims_by_sight(motion: &Motion) -> bool {
    match motion {
        Motion::Behaviour(Behaviour::Routine { steps, .. }) => steps.iter().any(aims_by_sight),
        other => matches!(
            other,
            Motion::Behaviour(Behaviour::GraspMarker { .. } | Behaviour::Pick { .. } | Behaviour::Place { .. })
        ),
    }
}
