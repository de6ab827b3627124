//! An arm that is known by its URDF, behind controllers like those of ros2_control. It goes just where they send it.

use reins_config::GripperType;
use reins_drivers::ros::{ArmGoal, Controller, GoalStatus, Gripper, JawGoal, JointFeed, RosArm, Shared};
use reins_model::{ArmLimits, Joints, Time, Waypoint};
use reins_motion::arm::Trajectory;

/// How long the gripper takes for its whole stroke, in seconds.
const STROKE: f64 = 1.0;

#[derive(Default)]
struct Goals {
    /// The arm's goal: its waypoints until it is begun, and then its path and how much of that has been played.
    waiting: Option<Vec<Waypoint>>,
    playing: Option<(Trajectory, f64)>,
    jaw: Option<(f64, GoalStatus)>,
    /// A goal has come since the last step.
    is_new: bool,
}

pub struct ControlledArm {
    pub joints: Joints,
    pub opening: f64,
    pub limits: ArmLimits,
    goals: Shared<Goals>,
    feed: Shared<JointFeed>,
}

/// The two controllers. `wake` has the simulation catch up before a goal is taken, and go on after it.
struct Server<Wake>(Shared<Goals>, Wake);

impl ControlledArm {
    pub fn new(limits: ArmLimits, joints: Joints, opening: f64) -> Self {
        let feed = Shared::new(JointFeed::new("the simulator", &limits).into());
        Self {
            joints,
            opening: if limits.build.gripper { opening } else { 0.0 },
            limits,
            goals: Shared::default(),
            feed,
        }
    }

    /// The real driver, on these controllers.
    pub fn driver(&self, wake: impl Fn() + Clone + Send + 'static) -> RosArm {
        let server = || Box::new(Server(self.goals.clone(), wake.clone()));
        let gripper =
            || Gripper::new(server(), Shared::new(Some(GripperType::Command).into()), self.limits.gripper_joint());
        RosArm::new(self.feed.clone(), server(), self.limits.build.gripper.then(gripper), self.limits.clone())
    }

    pub fn report(&self, now: Time) {
        let (jaw, joints) =
            (self.limits.gripper_joint(), self.limits.joints.iter().map(|joint| joint.ros_name.clone()));
        let positions = Vec::from_iter(self.joints.iter().copied().chain([jaw.position(self.opening)]));
        self.feed.lock().on_message(now, 0, &Vec::from_iter(joints.chain([jaw.name])), &positions);
    }

    /// Advances the arm, whose fingers close no further than `stall`. Gives whether it moved, and whether they pinch.
    pub fn step(&mut self, seconds: f64, stall: Option<f64>) -> (bool, bool) {
        let (mut goals, before) = (self.goals.lock(), (self.joints, self.opening));
        if let Some(mut waypoints) = goals.waiting.take() {
            if let Some(&first) = waypoints.first().filter(|first| first.seconds > 0.0) {
                waypoints.insert(0, Waypoint { seconds: 0.0, positions: self.joints, ..first });
            }
            goals.playing = Trajectory::through(waypoints).map(|path| (path, 0.0));
        }
        if let Some((path, played)) = &mut goals.playing {
            *played += seconds;
            self.joints = path.at(*played);
        }
        goals.playing.take_if(|(path, played)| *played >= path.seconds());
        let mut pinches = false;
        if let Some((position, status @ (GoalStatus::Running | GoalStatus::Stalled))) = &mut goals.jaw {
            let wanted = self.limits.gripper_joint().opening(*position);
            let free = wanted.clamp(self.opening - seconds / STROKE, self.opening + seconds / STROKE);
            self.opening = stall.map_or(free, |stall| free.max(stall.min(self.opening)));
            pinches = self.opening > free;
            *status = match (pinches, self.opening == wanted) {
                (true, _) => GoalStatus::Stalled,
                (_, true) => GoalStatus::Reached,
                _ => GoalStatus::Running,
            };
        }
        let is_busy = std::mem::take(&mut goals.is_new) || goals.playing.is_some();
        (is_busy || before != (self.joints, self.opening), pinches)
    }
}

impl<Wake: Fn() + Send> Controller<ArmGoal> for Server<Wake> {
    fn name(&self) -> &str {
        "the simulated arm"
    }

    fn is_there(&mut self, _: Time) -> bool {
        true
    }

    fn send(&mut self, goal: ArmGoal) {
        self.1();
        let mut goals = self.0.lock();
        (goals.waiting, goals.is_new) = (Some(goal.waypoints), true);
    }

    fn status(&mut self) -> GoalStatus {
        GoalStatus::Running
    }

    fn cancel(&mut self) {}
}

impl<Wake: Fn() + Send> Controller<JawGoal> for Server<Wake> {
    fn name(&self) -> &str {
        "the simulated gripper"
    }

    fn is_there(&mut self, _: Time) -> bool {
        true
    }

    fn send(&mut self, goal: JawGoal) {
        self.1();
        let mut goals = self.0.lock();
        (goals.jaw, goals.is_new) = (Some((goal.position, GoalStatus::Running)), true);
    }

    fn status(&mut self) -> GoalStatus {
        self.0.lock().jaw.clone().map_or(GoalStatus::Unanswered, |(_, status)| status)
    }

    fn cancel(&mut self) {
        if let Some((_, status @ GoalStatus::Running)) = &mut self.0.lock().jaw {
            *status = GoalStatus::Failed("cancelled the goal".to_owned());
        }
    }
}
