//! ESP-Claw's layout: `skills_list.json` beside plain Markdown.

use std::path::{Component, Path};

use serde_json::{Value, json};

use super::markdown::tidied;
use super::skill::{Causes, check_id, names, read, required_summary, required_text};
use super::{Origin, Skill};
use crate::model::shortened;

pub const FILE: &str = "skills_list.json";
/// The group under which ESP-Claw's model may call an MCP server, and so the robot.
const MCP_CLIENT: &str = "cap_mcp_client";

pub fn entries(text: &str) -> Result<Vec<Value>, String> {
    let mut list: Value = serde_json::from_str(text).map_err(|error| format!("it is not valid JSON: {error}"))?;
    match list.get_mut("skills").map(Value::take) {
        Some(Value::Array(entries)) => Ok(entries),
        _ => {
            Err(r#"it has no list under "skills"; write {"skills": [{"id": ..., "file": ..., "summary": ...}]}"#.into())
        }
    }
}

pub fn parse(folder: &Path, entry: &Value, origin: Origin) -> Result<Skill, Vec<String>> {
    if !entry.is_object() {
        return Err(vec!["it must be an object with an id, a file and a summary".into()]);
    }
    let mut causes = Causes::default();
    let id = causes.keep(required_text(entry, "id").and_then(|id| check_id("id", &id).map(|()| id)));
    let summary = causes.keep(required_summary(entry, "summary"));
    let body = causes.keep(required_text(entry, "file").and_then(|file| read_beside(folder, &file)));
    let cap_groups = causes.keep(names("cap_groups", &entry["cap_groups"]));
    causes.or(Skill { id, summary, body: tidied(&body), cap_groups, needs: Vec::new(), origin, front_matter: None })
}

/// The list, and each skill's file, by name.
pub fn render(skills: &[Skill]) -> Vec<(String, String)> {
    let file = |skill: &Skill| format!("{}.md", skill.id);
    let entry = |skill: &Skill| {
        let mut groups = skill.cap_groups.clone();
        if !groups.iter().any(|group| group == MCP_CLIENT) {
            groups.push(MCP_CLIENT.to_owned());
        }
        json!({"id": skill.id, "file": file(skill), "summary": skill.summary, "cap_groups": groups})
    };
    let list = json!({"skills": skills.iter().map(entry).collect::<Vec<_>>()});
    let bodies = skills.iter().map(|skill| (file(skill), skill.body.clone()));
    bodies.chain([(FILE.to_owned(), format!("{list:#}\n"))]).collect()
}

fn read_beside(folder: &Path, file: &str) -> Result<String, String> {
    let named = format!("the file {:?}", shortened(file, 100));
    if !Path::new(file).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(format!("{named} is outside the list's folder"));
    }
    read(&folder.join(file)).map_err(|cause| format!("{named}: {cause}"))
}
