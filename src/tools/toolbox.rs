//! Takes a call from its name and raw arguments to its answer.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::sync::watch;

use super::publish::Publication;
use super::tool::{DRY_RUN, reported};
use super::{Action, Answer, Arguments, Describer, Dispatch, Tool, ToolRegistry, arm};
use crate::config::Config;
use crate::model::{
    Call, Caller, Code, EventKind, MAX_JSON_VALUES, Refusal, Sent, fit_for_log, has_too_many_values, shortened,
};
use crate::robot::{Receiver, Robot, StopResult, shutting_down};
use crate::skills::Library;
use crate::store::{Routines, StateFolder};

/// Kept back from a call's time, for coming to rest and answering.
const WIND_DOWN: Duration = Duration::from_millis(400);

#[derive(Clone)]
pub struct Toolbox {
    robot: Robot,
    pub(super) registry: Arc<ToolRegistry>,
    skills: Arc<Library>,
    pub(super) routines: Arc<Mutex<Routines>>,
    pub(super) folder: Arc<Mutex<Option<StateFolder>>>,
    pub(super) offered_names: watch::Sender<Vec<&'static str>>,
    pub(super) dispatch: Arc<dyn Dispatch>,
    describer: Option<Arc<Describer>>,
}

impl Toolbox {
    /// Makes the robot's toolbox. With no state folder, saved skills, routines and switches last as long as the process.
    pub fn new(robot: Robot, dispatch: Arc<dyn Dispatch>, config: &Config, folder: Option<StateFolder>) -> Self {
        let (skills, findings) = Library::open(&config.skills.dirs, folder.as_ref().map(StateFolder::saved_skills));
        findings.iter().for_each(|finding| tracing::warn!("{finding}"));
        let toolbox = Self {
            registry: Arc::new(ToolRegistry::new(robot.limits(), config)),
            skills: Arc::new(skills),
            routines: Arc::new(Mutex::new(Routines::open(folder.clone()))),
            folder: Arc::new(Mutex::new(folder)),
            offered_names: watch::Sender::default(),
            robot,
            dispatch,
            describer: None,
        };
        toolbox.relist();
        toolbox
    }

    /// Sets how motions reach the core. Clones that were made earlier keep their way.
    pub fn dispatch_by(&mut self, dispatch: Arc<dyn Dispatch>) {
        self.dispatch = dispatch;
    }

    pub fn with_describer(self, describer: Option<Describer>) -> Self {
        Self { describer: describer.map(Arc::new), ..self }
    }

    pub fn robot(&self) -> &Robot {
        &self.robot
    }

    pub fn skills(&self) -> &Library {
        &self.skills
    }

    /// Opens a call that must be answered within `tools.max_seconds`.
    pub fn begin(&self, caller: Caller) -> Call {
        let mut call = self.robot.call(caller);
        call.deadline = Some(self.robot.clock().now() + self.robot.limits().call_time.saturating_sub(WIND_DOWN));
        call
    }

    /// Always answers, and logs the answer. To end a call early, cancel it with [`Robot::cancel`]
    /// and keep awaiting this.
    pub async fn answer(&self, call: &Call, name: &str, given: Value) -> Answer {
        let (cmd, requested, mut call) = (shortened(name, 60), fit_for_log(given.clone()), call.clone());
        call.sent = Some(Arc::new(Sent { cmd: cmd.clone(), requested: requested.clone() }));
        let call = &call;
        let run = self.run(call, name, &given);
        let result = match call.deadline {
            None => run.await,
            Some(_) => tokio::time::timeout(self.robot.limits().call_time, run).await.unwrap_or_else(|_| {
                self.robot.cancel(call);
                Err(Refusal::new(Code::Device, "The robot did not answer in time. Call stop, and tell the user."))
            }),
        };
        let answer = result.unwrap_or_else(|refusal| self.refuse(&cmd, &refusal)).in_vocabulary_of(name);
        self.robot.events().emit(EventKind::Call {
            id: call.id,
            caller: call.caller.clone(),
            cmd,
            requested,
            applied: answer.get("applied").clone(),
            ok: answer.is_ok(),
            code: Code::deserialize(answer.get("code")).ok(),
            message: answer.words().to_owned(),
            pictures: answer.pictures().iter().filter_map(|picture| picture.path.clone()).collect(),
            path: call.path().filter(|_| given[DRY_RUN] == true).map(|path| path.coarse()),
        });
        answer
    }

    async fn run(&self, call: &Call, name: &str, given: &Value) -> Result<Answer, Refusal> {
        let entry = self.entry_for(&call.caller, name);
        let arguments = match &entry {
            Ok(entry) if entry.tool.ignores_bad_arguments() => Arguments::default(),
            _ => {
                let object = as_object(given)?;
                Arguments::check(entry.clone()?.parameters(), &object)?
            }
        };
        let entry = entry?;
        let publication = Publication::asked(&self.robot, &arguments)?;
        let answer = match entry.wording() {
            Some(wording) => self.translate(call, name, wording, given, &arguments).await?,
            None => {
                let describer = Describer::asked(self.describer.as_deref(), &arguments)?;
                let answer = self.perform(call, name, entry.tool, given, arguments).await?;
                // The model is asked once any motion is over, so it holds no device.
                match describer {
                    Some(describer) => describer.add_to(answer, self.time_left(call)).await,
                    None => answer,
                }
            }
        };
        Ok(match publication {
            Some(publication) => publication.queue(&self.robot, answer),
            None => answer,
        })
    }

    fn time_left(&self, call: &Call) -> Duration {
        call.deadline.map_or(Duration::MAX, |deadline| deadline - self.robot.clock().now())
    }

    /// Runs a tool. `name` and `given` are what the caller sent, for the answer to repeat.
    pub(super) async fn perform(
        &self,
        call: &Call,
        name: &str,
        tool: &Tool,
        given: &Value,
        arguments: Arguments,
    ) -> Result<Answer, Refusal> {
        let requested = if given.is_object() && !tool.ignores_bad_arguments() { given.clone() } else { json!({}) };
        let ok = |report| Answer::ok(name, self.robot.clock().wall(), requested.clone(), report);
        match tool.action_for(&arguments) {
            Action::Stop => {
                let reason = given["reason"].as_str().map(str::trim).filter(|reason| !reason.is_empty());
                let reason = reason
                    .map_or_else(|| format!("stop was called ({})", call.caller.source), |text| shortened(text, 200));
                Ok(self.when_still(name, self.robot.stop(call, &reason)).await)
            }
            Action::Halt => Ok(self.when_still(name, self.robot.halt(call)).await),
            Action::Read(read) => Ok(ok(read(&self.robot))),
            &Action::Skills(act) => {
                let toolbox = self.clone();
                let acting =
                    tokio::task::spawn_blocking(move || act(&toolbox, &arguments).inspect(|_| toolbox.relist()));
                Ok(ok(acting.await.map_err(|_| shutting_down())??))
            }
            Action::Ultrasonic => Ok(ok(self.robot.echo().await.map_err(|_| shutting_down())?.report())),
            Action::Look(look) => Ok(ok(look(&self.robot, call, &arguments).await?)),
            Action::Move { motion, describe } => {
                self.make(call, (name, tool, requested), &arguments, motion(&arguments)?, describe).await
            }
            Action::Routine => {
                let motion = self.routine(&arguments)?;
                self.make(call, (name, tool, requested), &arguments, motion, &|arguments, _, done| {
                    reported(arguments, done)
                })
                .await
            }
        }
    }

    async fn when_still(&self, cmd: &str, receiver: Receiver<StopResult>) -> Answer {
        let result = receiver.await.unwrap_or_else(|_| Err(shutting_down()));
        Answer::plain(cmd, self.robot.clock().wall(), result).with_safety(&self.robot.state().safety)
    }

    pub(super) fn refuse(&self, cmd: &str, refusal: &Refusal) -> Answer {
        let answer = Answer::refused(cmd, self.robot.clock().wall(), refusal);
        match (&refusal.suggestion, &self.robot.limits().arm) {
            (Some(suggestion), Some(limits)) => {
                answer.with(json!({"suggestion": arm::suggested_arguments(limits, suggestion)}))
            }
            _ => answer,
        }
    }
}

/// The arguments as an object. An adapter passes on those that it cannot read as the text that they were.
fn as_object(given: &Value) -> Result<Map<String, Value>, Refusal> {
    let problem = match given {
        Value::Null => return Ok(Map::new()),
        Value::Object(object) => return Ok(object.clone()),
        Value::String(text) if has_too_many_values(text.as_bytes()) => {
            format!("hold more than {MAX_JSON_VALUES} values")
        }
        Value::String(text) => match serde_json::from_str::<Value>(text) {
            Ok(_) => "are a string".to_owned(),
            Err(error) => format!("are not valid JSON ({error})"),
        },
        other => format!("are {}", shortened(&other.to_string(), 60)),
    };
    let message =
        format!("The arguments {problem}. Send one JSON object of names and values, such as {{\"speed\": 30}}.");
    Err(Refusal::new(Code::BadJson, message))
}
