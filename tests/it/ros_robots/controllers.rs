//! A model of an arm behind ros2_control: servos that trail their commands, and slow reports.

use reins::config::{Config, GripperType};
use reins::drivers::ros::{ArmGoal, Controller, GoalStatus, Gripper, JawGoal, JointFeed, RosArm, RosDevices, Shared};
use reins::model::{Joints, Time, Waypoint};

use crate::rig::{Rig, ms};

const TICK: f64 = 0.01;
const SERVO_LAG: f64 = 0.05;
const JAW_SPEED: f64 = 2.0;

#[derive(Default)]
pub struct Stack {
    pub now: Time,
    pub joints: Joints,
    pub jaw: f64,
    /// The jaw closes no further than this.
    pub object: Option<f64>,
    /// How far each joint hangs below its command.
    pub sag: f64,
    pub jammed: bool,
    /// It takes goals, and plays none.
    pub deaf: bool,
    /// Another controller turns the first joint, at this speed.
    pub pushed: f64,
    pub silent: bool,
    pub absent: bool,
    /// Reports are rounded to this, after half of it was added and taken away in turn.
    pub coarseness: f64,
    pub goals: Vec<(Time, Vec<Waypoint>)>,
    pub fastest: f64,
    /// How much slower than the clock it plays its goals, as a share, and how much longer than usual its servos lag.
    pub slowness: f64,
    pub more_lag: f64,
    /// It reports at 50 Hz, and not at 10.
    pub is_talkative: bool,
    /// The furthest that a goal has begun from where the last one had got to.
    pub largest_jump: f64,
    kind: Option<GripperType>,
    pub jaw_goal: Option<(f64, GoalStatus)>,
    ticks: u32,
}

struct Server(Shared<Stack>);

impl Controller<ArmGoal> for Server {
    fn name(&self) -> &str {
        "/arm"
    }

    fn is_there(&mut self, _now: Time) -> bool {
        !self.0.lock().absent
    }

    fn send(&mut self, ArmGoal { waypoints: mut goal, jaw }: ArmGoal) {
        let mut stack = self.0.lock();
        assert_eq!(jaw.is_some(), stack.kind == Some(GripperType::Joint));
        if goal[0].seconds > 0.0 {
            goal.insert(0, Waypoint { seconds: 0.0, positions: stack.joints, ..goal[0] });
        } else if let Some(command) = stack.command() {
            stack.largest_jump = stack.largest_jump.max(command.distance(&goal[0].positions));
        }
        stack.jaw_goal = jaw.map(|[_, position]| (position, GoalStatus::Running)).or(stack.jaw_goal.take());
        let now = stack.now;
        stack.goals.push((now, goal));
    }

    fn status(&mut self) -> GoalStatus {
        if self.0.lock().absent { GoalStatus::Unanswered } else { GoalStatus::Running }
    }

    fn cancel(&mut self) {}
}

impl Controller<JawGoal> for Server {
    fn name(&self) -> &str {
        "/jaw"
    }

    fn is_there(&mut self, _now: Time) -> bool {
        true
    }

    fn send(&mut self, goal: JawGoal) {
        self.0.lock().jaw_goal = Some((goal.position, GoalStatus::Running));
    }

    fn status(&mut self) -> GoalStatus {
        self.0.lock().jaw_goal.clone().map_or(GoalStatus::Unanswered, |(_, status)| status)
    }

    fn cancel(&mut self) {
        if let Some((_, status @ GoalStatus::Running)) = &mut self.0.lock().jaw_goal {
            *status = GoalStatus::Failed("cancelled the goal".to_owned());
        }
    }
}

impl Stack {
    fn command(&self) -> Option<Joints> {
        let (sent, points) = self.goals.last().filter(|_| !self.deaf)?;
        let seconds = (self.now - *sent).as_secs_f64() * (1.0 - self.slowness);
        let Some([from, to]) = points.windows(2).find(|pair| seconds < pair[1].seconds) else {
            return points.last().map(|point| point.positions);
        };
        let part = (seconds - from.seconds) / (to.seconds - from.seconds);
        Some(from.positions.iter().zip(to.positions.iter()).map(|(from, to)| from + part * (to - from)).collect())
    }

    fn tick(&mut self, now: Time) {
        (self.now, self.ticks) = (now, self.ticks + 1);
        self.joints[0] += self.pushed * TICK;
        if let Some(command) = self.command().filter(|_| !self.jammed) {
            for (joint, wanted) in self.joints.iter_mut().zip(command.iter()) {
                let speed = (wanted - self.sag - *joint) / (SERVO_LAG + self.more_lag);
                (*joint, self.fastest) = (*joint + speed * TICK, self.fastest.max(speed.abs()));
            }
        }
        if let Some((goal, status @ GoalStatus::Running)) = &mut self.jaw_goal {
            let free = goal.clamp(self.jaw - JAW_SPEED * TICK, self.jaw + JAW_SPEED * TICK);
            self.jaw = self.object.map_or(free, |object| free.max(object));
            let tells = !matches!(self.kind, Some(GripperType::Trajectory | GripperType::Joint));
            if self.jaw != free && tells {
                *status = GoalStatus::Stalled;
            } else if self.jaw == *goal {
                *status = GoalStatus::Reached;
            }
        }
    }

    fn report(&self) -> Option<Vec<f64>> {
        let flicker = if self.ticks.is_multiple_of(20) { 0.49 } else { -0.49 };
        let coarse = |angle: f64| (angle / self.coarseness + flicker).round() * self.coarseness;
        let joints = self.joints.iter().map(|&angle| if self.coarseness > 0.0 { coarse(angle) } else { angle });
        (!self.silent && self.ticks.is_multiple_of(if self.is_talkative { 2 } else { 10 }))
            .then(|| joints.chain([self.jaw]).collect())
    }
}

/// An arm at home that reports at 10 Hz, with GO. No time has passed, so nothing has been heard of it.
pub fn arm(config: Config) -> (Rig, Shared<Stack>) {
    let (limits, kind) = (config.arm.limits(), config.arm.ros.gripper_type);
    let jaw = limits.gripper_joint();
    let stack = Shared::new(Stack { joints: limits.home, jaw: jaw.shut, kind, ..Stack::default() }.into());
    let feed = Shared::new(JointFeed::new("/joint_states", &limits).into());
    let names = Vec::from_iter(limits.joints.iter().map(|joint| joint.ros_name.clone()).chain([jaw.name.clone()]));
    let gripper =
        limits.build.gripper.then(|| Gripper::new(Box::new(Server(stack.clone())), Shared::new(kind.into()), jaw));
    let device = RosArm::new(feed.clone(), Box::new(Server(stack.clone())), gripper, limits);
    let outside = stack.clone();
    let step = move |now| {
        let mut stack = outside.lock();
        stack.tick(now);
        if let Some(positions) = stack.report() {
            feed.lock().on_message(now, 0, &names, &positions);
        }
        now + ms(10)
    };
    (Rig::behind_ros(config, RosDevices { arm: Some(Box::new(device)), base: None }, step).granted(), stack)
}
