//! The tools with which an agent loads skills, and keeps its own.

use serde_json::json;
use strum::VariantNames;

use super::{Action, Arguments, Kind, Parameter, Success, Tool, Toolbox};
use crate::config::{Group, ToolName};
use crate::model::Refusal;
use crate::skills::{LONGEST_NEW_SUMMARY, Skill};

pub fn tools() -> Vec<Tool> {
    let id = || Parameter::required("id", Kind::Text, "such as robot-arm");
    let saved = vec![
        Parameter::required("id", Kind::Text, "lower-case letters, digits and hyphens"),
        Parameter::required(
            "summary",
            Kind::Text,
            format!("when to use it, in {LONGEST_NEW_SUMMARY} characters at most"),
        ),
        Parameter::required("body", Kind::Text, "Markdown"),
        Parameter::optional("cap_groups", Kind::Choices(Group::VARIANTS), "the tool groups that it opens"),
    ];
    let tool = |name, description, parameters, act| Tool::new(name, description, parameters, Action::Skills(act));
    vec![
        tool(ToolName::ListSkills, "List the skills: guides to the robot's jobs.", Vec::new(), list as Act),
        tool(ToolName::ActivateSkill, "Read a skill, and open its tools. Do so before its job.", vec![id()], activate),
        tool(ToolName::DeactivateSkill, "Put a skill aside when its job is done.", vec![id()], deactivate),
        tool(ToolName::SaveSkill, "Save a skill of your own, or replace one that you saved.", saved, save),
        tool(ToolName::DeleteSkill, "Delete a skill that you saved.", vec![id()], delete),
    ]
}

/// It may wait for the disk.
pub type Act = fn(&Toolbox, &Arguments) -> Result<Success, Refusal>;

fn text<'a>(arguments: &'a Arguments, name: &str) -> &'a str {
    arguments.text(name).unwrap_or_default()
}

pub(super) fn suits(toolbox: &Toolbox, skill: &Skill) -> bool {
    skill.suits(|name| toolbox.listed().any(|tool| tool.name == name))
}

fn list(toolbox: &Toolbox, _: &Arguments) -> Result<Success, Refusal> {
    let mut skills = Vec::new();
    for (skill, active) in toolbox.skills().all().iter().filter(|(skill, _)| suits(toolbox, skill)) {
        let mut entry = skill.outline();
        entry["active"] = (*active).into();
        skills.push(entry);
    }
    let message = format!("{} skills; call activate_skill with an id to read one", skills.len());
    Ok(Success::new(message, json!({"skills": skills})))
}

fn activate(toolbox: &Toolbox, arguments: &Arguments) -> Result<Success, Refusal> {
    let skill = toolbox.skills().set_active(text(arguments, "id"), true)?;
    let opens = |tool: ToolName| skill.groups().any(|group| tool.group() == Some(group));
    let mut fields = skill.outline();
    fields["tools"] = toolbox.offered().iter().filter(|each| opens(each.tool.name)).map(|each| each.name).collect();
    fields["body"] = skill.body.as_str().into();
    Ok(Success::new(format!("{} is active; follow its body", skill.id), fields))
}

fn deactivate(toolbox: &Toolbox, arguments: &Arguments) -> Result<Success, Refusal> {
    let skill = toolbox.skills().set_active(text(arguments, "id"), false)?;
    Ok(Success::new(format!("{} is not active", skill.id), json!({"id": skill.id})))
}

fn save(toolbox: &Toolbox, arguments: &Arguments) -> Result<Success, Refusal> {
    let [id, summary, body] = ["id", "summary", "body"].map(|name| text(arguments, name));
    let skill = toolbox.skills().save(id, summary, body, arguments.choices("cap_groups").map(Into::into).collect())?;
    Ok(Success::new(format!("saved {id}"), skill.outline()))
}

fn delete(toolbox: &Toolbox, arguments: &Arguments) -> Result<Success, Refusal> {
    let id = text(arguments, "id");
    toolbox.skills().delete(id)?;
    Ok(Success::new(format!("deleted {id}"), json!({"id": id})))
}
