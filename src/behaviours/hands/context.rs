//! What every job of the arm works with.

use serde_json::Value;

use crate::arm::{Configuration, Planner, PlanningScene};
use crate::behaviours::Steps;
use crate::control::SharedScene;
use crate::hands::Sequence;
use crate::model::{ArmMotion, ArmState, Code, Mover, Object, Point, Refusal, Report, rounded, shortened};
use crate::robot::{Camera, shutting_down};

pub struct Hands<'a> {
    pub steps: &'a Steps,
    pub planner: Planner,
    pub scene: &'a SharedScene,
    /// The cameras to look with. Pixels are those of the first.
    pub cameras: Vec<&'a Camera>,
}

impl<'a> Hands<'a> {
    pub fn new(steps: &'a Steps, camera: Option<&str>) -> Result<Self, Refusal> {
        let (robot, (planner, _)) = (steps.robot(), steps.planning()?);
        let (_, scene) = robot.planner().ok_or_else(shutting_down)?;
        let cameras = match camera.map(|name| robot.cameras().named(name)).transpose()? {
            Some(named) => vec![named],
            None => {
                let first = robot.cameras().last_shown_on_arm();
                first
                    .into_iter()
                    .chain(robot.cameras().on_arm().filter(|it| first.is_some_and(|first| first.name != it.name)))
                    .collect()
            }
        };
        Ok(Self { steps, planner, scene, cameras })
    }

    pub fn state(&self) -> Result<ArmState, Refusal> {
        let silent =
            || Refusal::new(Code::Device, "The arm does not answer. Tell the user to check its power and cable.");
        self.steps.robot().state().arm.filter(|arm| arm.fault.is_none()).ok_or_else(silent)
    }

    /// A forecast that begins with the arm and the scene as they are.
    pub fn sequence(&self) -> Result<Sequence<'_>, Refusal> {
        Ok(Sequence::new(&self.planner, self.steps.planning()?.1, Configuration::from(&self.state()?)))
    }

    /// Passes a forecast that fits in the call's time, and shows its path. `what` names it, such as "This grasp".
    pub fn accept<'s>(&self, what: &str, planned: Result<Sequence<'s>, Refusal>) -> Result<Sequence<'s>, Refusal> {
        self.steps.may_go_on()?;
        let sequence = planned?;
        let path = sequence.tip_path();
        self.steps.intend(Mover::Arm, &path)?;
        self.steps.robot().preview(path, None);
        let seconds = rounded(sequence.seconds(), 1);
        match self.steps.time_left().map(|left| rounded(left.as_secs_f64(), 1)).filter(|left| *left < seconds) {
            None => Ok(sequence),
            Some(left) => {
                let message = format!(
                    "{what} would take {seconds} s, outside the range 0 to {left} that the call has left. Do it in parts."
                );
                Err(Refusal::new(Code::OutOfRange, message))
            }
        }
    }

    /// Shows the straight way to a target for which no plan was found, and passes its refusal on.
    pub fn missing(&self, target: Point, refusal: Refusal) -> Refusal {
        if let Some(tip) = self.state().ok().and_then(|arm| arm.tip) {
            let _refused_anyway = self.steps.intend(Mover::Arm, &[tip, target]);
            self.steps.robot().preview(vec![tip, target], Some(refusal.clone()));
        }
        refusal
    }

    /// Runs one motion, and gives the arm as it then is.
    pub async fn run(&self, motion: &ArmMotion) -> Result<ArmState, Refusal> {
        self.steps.run(motion.clone()).await?;
        self.state()
    }

    /// A report whose fields also say where the arm is.
    pub fn report(&self, message: String, mut fields: Value) -> Report {
        if let Ok(state) = self.state() {
            self.planner.limits().add_state(&mut fields, &state);
        }
        Report::new(message, fields)
    }

    /// The report of a dry run, whose fields say where the arm would end.
    pub fn forecast(&self, message: &str, sequence: &Sequence, mut fields: Value) -> Report {
        let seconds = rounded(sequence.seconds(), 1);
        self.planner.limits().add_pose(&mut fields, &sequence.now().joints, sequence.now().opening);
        fields["seconds"] = seconds.into();
        Report::new(format!("{message} is clear, and would take {seconds} s"), fields)
    }
}

/// The object of this name, however its words are joined.
pub fn named<'s>(scene: &'s PlanningScene, name: &str) -> Option<&'s Object> {
    let name = name.trim().to_lowercase().replace([' ', '_'], "-");
    scene.objects().iter().find(|object| object.name == name)
}

pub fn unknown(scene: &PlanningScene, name: &str) -> Refusal {
    let cure = match Vec::from_iter(scene.objects().iter().map(|object| object.name.as_str())).join(", ") {
        _ if scene.held().is_some_and(|held| held.object.name == name) => "The gripper holds it.".to_owned(),
        none if none.is_empty() => "No object is known. Call find_objects.".to_owned(),
        names => format!("Use one of: {names}."),
    };
    Refusal::new(Code::NotFound, format!("There is no object {:?} on the table. {cure}", shortened(name, 60)))
}
