//! A model of an arm behind ros2_control: servos that trail their commands, and slow reports.

use reins::config::{Config, GRIPPER};
use reins::drivers::ros::{Controller, GoalStatus, Gripper, JointFeed, RosArm, RosDevices, Shared};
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
    jaw_goal: Option<(f64, GoalStatus)>,
    ticks: u32,
}

struct Server(Shared<Stack>);

impl Controller<Vec<Waypoint>> for Server {
    fn name(&self) -> &str {
        "/arm"
    }

    fn is_there(&mut self, _now: Time) -> bool {
        !self.0.lock().absent
    }

    fn send(&mut self, mut goal: Vec<Waypoint>) {
        let mut stack = self.0.lock();
        if goal[0].seconds > 0.0 {
            goal.insert(0, Waypoint { seconds: 0.0, positions: stack.joints, ..goal[0] });
        }
        let now = stack.now;
        stack.goals.push((now, goal));
    }

    fn status(&mut self) -> GoalStatus {
        if self.0.lock().absent { GoalStatus::Unanswered } else { GoalStatus::Running }
    }

    fn cancel(&mut self) {}
}

impl Controller<f64> for Server {
    fn name(&self) -> &str {
        "/jaw"
    }

    fn is_there(&mut self, _now: Time) -> bool {
        true
    }

    fn send(&mut self, goal: f64) {
        self.0.lock().jaw_goal = Some((goal, GoalStatus::Running));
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
        let seconds = (self.now - *sent).as_secs_f64();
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
                let speed = (wanted - self.sag - *joint) / SERVO_LAG;
                (*joint, self.fastest) = (*joint + speed * TICK, self.fastest.max(speed.abs()));
            }
        }
        if let Some((goal, status @ GoalStatus::Running)) = &mut self.jaw_goal {
            let free = goal.clamp(self.jaw - JAW_SPEED * TICK, self.jaw + JAW_SPEED * TICK);
            self.jaw = self.object.map_or(free, |object| free.max(object));
            if self.jaw != free {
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
        (!self.silent && self.ticks.is_multiple_of(10)).then(|| joints.chain([self.jaw]).collect())
    }
}

/// An arm at home that reports at 10 Hz, with GO. No time has passed, so nothing has been heard of it.
pub fn arm(config: Config) -> (Rig, Shared<Stack>) {
    let (limits, ros) = (config.arm.limits(), &config.arm.ros);
    let stack = Shared::new(Stack { joints: limits.home, jaw: ros.gripper_shut, ..Stack::default() }.into());
    let feed = Shared::new(JointFeed::new("/joint_states", ros, &limits).into());
    let names = limits.joints.iter().map(|joint| joint.name.as_str()).chain([GRIPPER]);
    let names: Vec<String> = names.map(|name| ros.name_of(name)).collect();
    let gripper = limits.build.gripper.then(|| Gripper::new(Box::new(Server(stack.clone())), ros));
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
