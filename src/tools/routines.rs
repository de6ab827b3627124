//! The tools for routines: lists of the arm's tool calls that run as one.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::arguments::arguments;
use super::parameter::is_call;
use super::tool::DryRun;
use super::{Action, Arguments, Kind, Tool, Toolbox};
use crate::config::{Group, ToolName};
use crate::model::{Behaviour, Code, Motion, Range, Refusal, Report, shortened};
use crate::rules::check_range;
use crate::skills::MAX_NEW_SUMMARY;
use crate::store::Routine;

const STEPS: Range = Range::new(1.0, 32.0);
const REPEATS: Range = Range::new(1.0, 10.0);
const MAX_SAVED: usize = 64;
const MAX_NAME: usize = 40;

/// The routines that come with reins. They name the SO-101's joints.
static SHIPPED: LazyLock<Vec<Routine>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../config/routines.json")).expect("the shipped routines are valid")
});

arguments! {
    struct Run() {
        name: Option<String> = optional(Kind::Text, "a routine from list_skills, such as wave or nod"),
        steps: Option<Vec<Value>> = optional(Kind::Calls, "or else calls of the arm's tools, in order"),
        repeat: u16 = optional(Kind::Whole(REPEATS), "how many times").or(1),
    }
    struct Save() {
        name: String = required(Kind::Text, "lower-case letters, digits and hyphens"),
        summary: String = required(Kind::Text, "what it does"),
        steps: Vec<Value> = required(Kind::Calls, "calls of the arm's tools, in order"),
    }
}

pub fn tools() -> [Tool; 2] {
    let description = "Run several motions of the arm as one. All are checked before the first.";
    [
        Tool::moving(ToolName::RunRoutine, description, Run::parameters(), Action::Routine),
        Tool::new(
            ToolName::SaveRoutine,
            "Save a routine for run_routine, or replace one that you saved.",
            Save::parameters(),
            Action::Skills(save),
        ),
    ]
}

impl Toolbox {
    /// The motion that a call of `run_routine` asks for.
    pub(super) fn routine(&self, arguments: &Arguments) -> Result<Motion, Refusal> {
        let Run { name, steps, repeat } = arguments.read();
        let calls = match (name, steps) {
            (None, Some(calls)) => calls,
            (Some(name), None) => {
                let all = offered(self);
                let known = all.iter().find(|routine| routine.name.eq_ignore_ascii_case(name.trim()));
                known.map(|routine| routine.steps.clone()).ok_or_else(|| {
                    let names = Vec::from_iter(all.iter().map(|routine| routine.name.as_str())).join(", ");
                    let cure = if all.is_empty() {
                        "Give steps.".to_owned()
                    } else {
                        format!("Give steps, or one of: {names}.")
                    };
                    let (name, cause) = (shortened(&name, 60), why_none_is_saved(self));
                    Refusal::new(Code::NotFound, format!("There is no routine {name:?}{cause}. {cure}"))
                })?
            }
            (None, None) => return Err(Refusal::new(Code::MissingParameter, "Give name, or steps.")),
            (Some(_), Some(_)) => {
                return Err(Refusal::new(Code::UnknownParameter, "Give name or steps, and not both."));
            }
        };
        Ok(Behaviour::Routine { steps: motions(self, &calls)?, repeat }.into())
    }
}

/// The shipped routines that this arm can make, and the saved ones.
pub(super) fn offered(toolbox: &Toolbox) -> Vec<Routine> {
    let shipped = SHIPPED.iter().filter(|routine| motions(toolbox, &routine.steps).is_ok());
    shipped.chain(toolbox.routines.lock().saved()).cloned().collect()
}

/// A clause to add when the file of saved routines is damaged, so that they do not just seem to have gone.
pub(super) fn why_none_is_saved(toolbox: &Toolbox) -> String {
    let words = |problem| {
        format!("; the saved routines are missing until the user mends their file and restarts reins ({problem})")
    };
    toolbox.routines.lock().problem().map(words).unwrap_or_default()
}

fn motions(toolbox: &Toolbox, calls: &[Value]) -> Result<Vec<Motion>, Refusal> {
    check_range("the number of steps", calls.len() as f64, STEPS, "in one routine")?;
    let in_step = |index: usize| {
        move |refusal: Refusal| Refusal::new(refusal.code, format!("Step {}: {}", index + 1, refusal.message))
    };
    calls.iter().enumerate().map(|(index, call)| step(toolbox, call).map_err(in_step(index))).collect()
}

fn step(toolbox: &Toolbox, call: &Value) -> Result<Motion, Refusal> {
    // A person may have edited the saved file.
    if !is_call(call) {
        let message = r#"it must look like {"tool": "move_by", "arguments": {"up_m": 0.02}}, with no other field."#;
        return Err(Refusal::new(Code::WrongType, message));
    }
    let is_step = |tool: &&Tool| tool.name.group() == Some(Group::Arm) && matches!(tool.action, Action::Move { .. });
    let name = call["tool"].as_str().unwrap_or_default();
    let tool = toolbox.registry.tools.iter().filter(is_step).find(|tool| <&str>::from(tool.name) == name);
    let Some(Tool { parameters, action: Action::Move { motion, .. }, .. }) = tool else {
        let names = Vec::from_iter(toolbox.listed().filter(is_step).map(|tool| tool.name.to_string())).join(", ");
        let message =
            format!("{:?} cannot be a step, and routines do not nest. Use one of: {names}.", shortened(name, 60));
        return Err(Refusal::new(Code::UnknownTool, message));
    };
    let arguments = Arguments::check(parameters, &call["arguments"].as_object().cloned().unwrap_or_default())?;
    if arguments.read::<DryRun>().dry_run {
        return Err(Refusal::new(Code::UnknownParameter, "A step takes no dry_run. Give that to run_routine."));
    }
    motion(&arguments)
}

fn save(toolbox: &Toolbox, arguments: &Arguments) -> Result<Report, Refusal> {
    let Save { name, summary, steps } = arguments.read();
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || "-_".contains(letter);
    if !(1..=MAX_NAME).contains(&name.len()) || !name.chars().all(is_plain) {
        let message = format!("name must be 1 to {MAX_NAME} lower-case letters, digits and hyphens, such as tidy-up.");
        return Err(Refusal::new(Code::OutOfRange, message));
    }
    if SHIPPED.iter().any(|routine| routine.name == name) {
        return Err(Refusal::new(
            Code::Rule,
            format!("{name} comes with reins, and cannot be replaced. Choose another name."),
        ));
    }
    check_range(
        "the length of summary",
        summary.trim().chars().count() as f64,
        Range::new(1.0, MAX_NEW_SUMMARY as f64),
        "characters",
    )?;
    motions(toolbox, &steps)?;
    let routine = Routine { name: name.clone(), summary: summary.trim().to_owned(), steps };
    let report = Report::new(format!("saved {name}; its paths are checked each time that it runs"), outline(&routine));
    replace(toolbox, &name, Some(routine)).map(|()| report)
}

/// Saves a routine under this name, or with none deletes it.
pub(super) fn replace(toolbox: &Toolbox, name: &str, routine: Option<Routine>) -> Result<(), Refusal> {
    let failed = |error| Refusal::new(Code::Device, format!("No routine was changed: {error}. Tell the user."));
    // A copy, so that the disk holds up no call that only reads.
    let _one_at_a_time = toolbox.folder.lock();
    let mut routines = toolbox.routines.lock().clone();
    routines.read().map_err(failed)?;
    let mut kept = Vec::from_iter(routines.saved().iter().filter(|saved| saved.name != name).cloned());
    if routine.is_some() && kept.len() >= MAX_SAVED {
        let message = format!("{MAX_SAVED} routines are saved, which is the limit. Delete one with delete_skill.");
        return Err(Refusal::new(Code::OutOfRange, message));
    }
    kept.extend(routine);
    routines.store(kept).map_err(failed)?;
    *toolbox.routines.lock() = routines;
    Ok(())
}

pub(super) fn outline(routine: &Routine) -> Value {
    json!({"name": routine.name, "summary": routine.summary, "step_count": routine.steps.len()})
}
