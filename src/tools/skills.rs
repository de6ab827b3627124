//! The tools with which an agent loads skills, and keeps its own.

use serde_json::json;
use strum::VariantNames;

use super::arguments::arguments;
use super::{Action, Arguments, Kind, Tool, Toolbox, routines};
use crate::config::{Group, ToolName};
use crate::model::{Refusal, Report};
use crate::skills::{MAX_NEW_SUMMARY, Skill};

arguments! {
    struct SkillId() {
        id: String = required(Kind::Text, "such as robot-arm"),
    }
    struct NewSkill() {
        id: String = required(Kind::Text, "lower-case letters, digits and hyphens"),
        summary: String = required(Kind::Text, format!("when to use it, in {MAX_NEW_SUMMARY} characters at most")),
        body: String = required(Kind::Text, "Markdown"),
        cap_groups: Vec<String> = optional(Kind::Choices(Group::VARIANTS), "the tool groups that it opens"),
    }
}

pub fn tools() -> Vec<Tool> {
    let (id, saved) = (SkillId::parameters, NewSkill::parameters());
    let tool = |name, description, parameters, act| Tool::new(name, description, parameters, Action::Skills(act));
    vec![
        tool(
            ToolName::ListSkills,
            "List the skills, which are guides to the robot's jobs, and the routines.",
            Vec::new(),
            list as Act,
        ),
        tool(ToolName::ActivateSkill, "Read a skill, and open its tools. Do so before its job.", id(), activate),
        tool(ToolName::DeactivateSkill, "Put a skill aside when its job is done.", id(), deactivate),
        tool(ToolName::SaveSkill, "Save a skill of your own, or replace one that you saved.", saved, save),
        tool(ToolName::DeleteSkill, "Delete a skill or a routine that you saved.", id(), delete),
    ]
}

/// What a skill tool does. It may wait for the disk.
pub type Act = fn(&Toolbox, &Arguments) -> Result<Report, Refusal>;

pub(super) fn suits(toolbox: &Toolbox, skill: &Skill) -> bool {
    skill.suits(|name| toolbox.listed().any(|tool| tool.name == name))
}

fn list(toolbox: &Toolbox, _: &Arguments) -> Result<Report, Refusal> {
    let mut skills = Vec::new();
    for (skill, active) in toolbox.skills().all().iter().filter(|(skill, _)| suits(toolbox, skill)) {
        let mut entry = skill.outline();
        entry["active"] = (*active).into();
        skills.push(entry);
    }
    let mut message = format!("{} skills; call activate_skill with an id to read one", skills.len());
    let runs = toolbox.listed().any(|tool| tool.name == ToolName::RunRoutine);
    let routines = Vec::from_iter(routines::offered(toolbox).iter().filter(|_| runs).map(routines::outline));
    if !routines.is_empty() {
        message += &format!("; {} routines, which run_routine takes by name", routines.len());
    }
    message += &routines::why_none_is_saved(toolbox);
    Ok(Report::new(message, json!({"skills": skills, "routines": routines})))
}

fn activate(toolbox: &Toolbox, arguments: &Arguments) -> Result<Report, Refusal> {
    let skill = toolbox.skills().set_active(&arguments.read::<SkillId>().id, true)?;
    let opens = |tool: ToolName| skill.groups().any(|group| tool.group() == Some(group));
    let mut fields = skill.outline();
    fields["tools"] = toolbox.offered().iter().filter(|each| opens(each.tool.name)).map(|each| each.name).collect();
    fields["body"] = skill.body.as_str().into();
    Ok(Report::new(format!("{} is active; follow its body", skill.id), fields))
}

fn deactivate(toolbox: &Toolbox, arguments: &Arguments) -> Result<Report, Refusal> {
    let skill = toolbox.skills().set_active(&arguments.read::<SkillId>().id, false)?;
    Ok(Report::new(format!("{} is not active", skill.id), json!({"id": skill.id})))
}

fn save(toolbox: &Toolbox, arguments: &Arguments) -> Result<Report, Refusal> {
    let NewSkill { id, summary, body, cap_groups } = arguments.read();
    let skill = toolbox.skills().save(&id, &summary, &body, cap_groups)?;
    Ok(Report::new(format!("saved {id}"), skill.outline()))
}

fn delete(toolbox: &Toolbox, arguments: &Arguments) -> Result<Report, Refusal> {
    let SkillId { id } = arguments.read();
    let is_routine = toolbox.routines.lock().saved().iter().any(|routine| routine.name == id);
    match toolbox.skills().delete(&id) {
        Err(_) if is_routine => routines::replace(toolbox, &id, None)?,
        deleted => deleted?,
    }
    Ok(Report::new(format!("deleted {id}"), json!({"id": id})))
}
