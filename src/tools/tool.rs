//! One row of the table.

use futures::future::BoxFuture;
use serde_json::{Map, Value, json};

use super::arguments::arguments;
use super::{Arguments, FromArguments, Kind, Parameter};
use crate::config::ToolName;
use crate::model::{Applied, Behaviour, Call, Done, Motion, Refusal, Report};
use crate::robot::Robot;

pub(super) const DRY_RUN: &str = "dry_run";

arguments! {
    pub(super) struct DryRun() {
        dry_run: bool = optional(Kind::Flag, "only check; needs no GO"),
    }
}

pub struct Tool {
    pub name: ToolName,
    /// Its name on the command line.
    pub command: String,
    /// A second name there.
    pub alias: Option<&'static str>,
    pub description: String,
    pub parameters: Vec<Parameter>,
    pub action: Action,
    /// For a tool that moves only when a flag is set: what it does without.
    at_rest: Option<Action>,
}

type ToMotion = Box<dyn Fn(&Arguments) -> Result<Motion, Refusal> + Send + Sync>;
/// Words for what was applied and, unless this is a dry run or it failed, how it ended.
pub type Describe = dyn Fn(&Arguments, &Applied, Option<&Done>) -> Report + Send + Sync;
type Looking = for<'a> fn(&'a Robot, &'a Call, &'a Arguments) -> BoxFuture<'a, Result<Report, Refusal>>;

pub enum Action {
    Stop,
    Halt,
    /// Answers at once from what the robot already knows.
    Read(fn(&Robot) -> Report),
    Ultrasonic,
    Skills(super::skills::Act),
    /// Waits for a sensor or the speaker, and moves nothing.
    Look(Looking),
    Move {
        motion: ToMotion,
        describe: Box<Describe>,
    },
    /// A motion whose steps are calls of other tools.
    Routine,
}

impl Tool {
    pub fn new(name: ToolName, description: impl Into<String>, parameters: Vec<Parameter>, action: Action) -> Self {
        let command = name.to_string().replace('_', "-");
        Self { name, command, alias: None, description: description.into(), parameters, action, at_rest: None }
    }

    pub fn motion<A: FromArguments, M: Into<Motion>>(
        name: ToolName,
        description: &str,
        parameters: Vec<Parameter>,
        motion: impl Fn(A) -> M + Send + Sync + 'static,
        describe: impl Fn(&Arguments, &Applied, Option<&Done>) -> Report + Send + Sync + 'static,
    ) -> Self {
        let action = Action::Move {
            motion: Box::new(move |arguments| Ok(motion(arguments.read()).into())),
            describe: Box::new(describe),
        };
        Self::moving(name, description, parameters, action)
    }

    /// A motion of many steps, which words its own answer.
    pub fn behaviour<A: FromArguments>(
        name: ToolName,
        description: &str,
        parameters: Vec<Parameter>,
        behaviour: impl Fn(A) -> Behaviour + Send + Sync + 'static,
    ) -> Self {
        Self::checked_behaviour(name, description, parameters, move |arguments| Ok(behaviour(arguments)))
    }

    /// A behaviour whose arguments may contradict each other.
    pub fn checked_behaviour<A: FromArguments>(
        name: ToolName,
        description: &str,
        parameters: Vec<Parameter>,
        behaviour: impl Fn(A) -> Result<Behaviour, Refusal> + Send + Sync + 'static,
    ) -> Self {
        let action = Action::Move {
            motion: Box::new(move |arguments| behaviour(arguments.read()).map(Motion::from)),
            describe: Box::new(|arguments, _, done| reported(arguments, done)),
        };
        Self::moving(name, description, parameters, action)
    }

    pub(super) fn moving(name: ToolName, description: &str, mut parameters: Vec<Parameter>, action: Action) -> Self {
        parameters.extend(DryRun::parameters());
        Self::new(name, format!("{description} Needs GO."), parameters, action)
    }

    pub fn with_alias(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    pub fn with_command(self, command: &str) -> Self {
        Self { command: command.to_owned(), ..self }
    }

    /// Makes its motion, and so its need for GO, depend on its first parameter, which is a flag.
    pub fn only_if_flagged(self, at_rest: Action) -> Self {
        let flag = &self.parameters[0].name;
        let description = format!("{} for {flag}.", self.description.trim_end_matches('.'));
        Self { description, at_rest: Some(at_rest), ..self }
    }

    pub fn action_for(&self, arguments: &Arguments) -> &Action {
        self.at_rest.as_ref().filter(|_| !arguments.field::<bool>(&self.parameters[0].name)).unwrap_or(&self.action)
    }

    pub fn moves(&self) -> bool {
        matches!(self.action, Action::Move { .. } | Action::Routine)
    }

    /// Whether it is a motion with these arguments, which have not been checked yet.
    pub fn moves_with(&self, given: &Value) -> bool {
        self.moves() && (self.at_rest.is_none() || given[&self.parameters[0].name] == true)
    }

    /// Whether it runs whatever arguments come with it, as a way to end motion must.
    pub fn ignores_bad_arguments(&self) -> bool {
        matches!(self.action, Action::Stop | Action::Halt)
    }

    pub fn input_schema(&self) -> Map<String, Value> {
        object_schema(&self.parameters, !self.ignores_bad_arguments())
    }
}

/// A behaviour's own words, with its arguments applied as they came.
pub(super) fn reported(arguments: &Arguments, done: Option<&Done>) -> Report {
    let report = match done {
        Some(Done::Behaviour(report)) => report.as_ref().clone(),
        _ => Report::new("", json!({})),
    };
    let mut applied = arguments.all().clone();
    applied.shift_remove(DRY_RUN);
    report.applying(applied.into())
}

pub(super) fn object_schema(parameters: &[Parameter], closed: bool) -> Map<String, Value> {
    let properties: Map<_, _> = parameters.iter().map(|each| (each.name.clone(), each.schema())).collect();
    let required: Vec<_> = parameters.iter().filter(|each| each.required).map(|each| &each.name).collect();
    let mut schema =
        Map::from_iter([("type".to_owned(), json!("object")), ("properties".to_owned(), properties.into())]);
    if !required.is_empty() {
        schema.insert("required".to_owned(), json!(required));
    }
    if closed {
        schema.insert("additionalProperties".to_owned(), false.into());
    }
    schema
}
