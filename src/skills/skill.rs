//! One skill, and the rules that hold for it in either layout.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use crate::config::{Group, ToolName};
use crate::model::shortened;

/// The largest size of a skill's whole file.
pub const MAX_SKILL_BYTES: usize = 64 * 1024;
/// The longest summary, in characters, as the Agent Skills format has it.
const MAX_SUMMARY: usize = 1024;
/// The longest summary of a new skill. It is OpenClaw's rule, since every summary is always in its model's prompt.
pub const MAX_NEW_SUMMARY: usize = 159;
const MAX_ID: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Shipped,
    /// From `skills.dirs`.
    Owner,
    /// Written by an agent.
    Saved,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Skill {
    pub id: String,
    pub summary: String,
    pub body: String,
    /// The tool groups as written, including the names that only other agents know.
    pub cap_groups: Vec<String>,
    /// Tools without which it is of no use.
    pub needs: Vec<ToolName>,
    pub origin: Origin,
    /// The front matter that it came with, so that an export keeps the fields that reins ignores.
    pub front_matter: Option<String>,
}

impl Skill {
    /// The tool groups that it opens.
    pub fn groups(&self) -> impl Iterator<Item = Group> {
        self.cap_groups.iter().filter_map(|name| name.parse().ok())
    }

    /// Whether it is of use to a robot that has these tools. Any other would only mislead.
    pub fn suits(&self, has: impl Fn(ToolName) -> bool) -> bool {
        let has_group = |group| ToolName::iter().any(|tool| tool.group() == Some(group) && has(tool));
        // A skill for an arm or a car may use a camera, and does not depend on one.
        let moves = self.groups().any(|group| group != Group::Vision);
        let has_groups = self.groups().all(|group| has_group(group) || (moves && group == Group::Vision));
        // Only names with an underscore count, for `head` and `drive` are also plain words.
        let words = self.body.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let named = words.filter(|word| word.contains('_')).filter_map(|word| word.parse::<ToolName>().ok());
        let named: Vec<_> = named.filter(|tool| tool.group().is_some() && self.groups().next().is_none()).collect();
        has_groups && self.needs.iter().all(|&tool| has(tool)) && (named.is_empty() || named.into_iter().any(&has))
    }

    /// Checks the summary against OpenClaw's length rule, which a skill that is only loaded need not keep.
    pub fn check_brevity(&self) -> Result<(), String> {
        let field = if self.front_matter.is_some() { "description" } else { "summary" };
        match self.summary.chars().count() {
            0..=MAX_NEW_SUMMARY => Ok(()),
            length => Err(format!(
                "the {field} has {length} characters, but must be under {}, which is OpenClaw's rule",
                MAX_NEW_SUMMARY + 1
            )),
        }
    }

    /// What a list shows of it.
    pub fn outline(&self) -> Value {
        let groups: Vec<Group> = self.groups().collect();
        json!({"id": self.id, "summary": self.summary, "cap_groups": groups, "origin": self.origin})
    }

    /// The group names that open nothing and may be typos. ESP-Claw's own, which begin with `cap_`, are left out.
    pub(super) fn unknown_groups(&self) -> impl Iterator<Item = &String> {
        self.cap_groups.iter().filter(|name| !name.starts_with("cap_") && name.parse::<Group>().is_err())
    }
}

/// Checks an id's spelling. An id becomes a file's name, so this also keeps it inside its folder.
pub(super) fn check_id(field: &str, id: &str) -> Result<(), String> {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'));
    if id.len() <= MAX_ID && id.split(['-', '_']).all(is_word) {
        return Ok(());
    }
    Err(format!(
        "the {field} {:?} must be 1 to {MAX_ID} lower-case letters, digits and single inner hyphens or underscores, such as pick-block",
        shortened(id, 70)
    ))
}

pub(super) fn check_summary(field: &str, summary: &str) -> Result<(), String> {
    match summary.chars().count() {
        0 => Err(format!("the {field} is empty; say in one line when to use the skill")),
        1..=MAX_SUMMARY => Ok(()),
        length => Err(format!("the {field} has {length} characters, but may have {MAX_SUMMARY} at most")),
    }
}

pub(super) fn required_summary(fields: &Value, name: &str) -> Result<String, String> {
    required_text(fields, name).and_then(|summary| check_summary(name, &summary).map(|()| summary))
}

pub(super) fn check_size(bytes: usize) -> Result<(), String> {
    match bytes {
        0..=MAX_SKILL_BYTES => Ok(()),
        _ => Err(format!("it is larger than the limit of {} KiB", MAX_SKILL_BYTES / 1024)),
    }
}

pub(super) fn required_text(fields: &Value, name: &str) -> Result<String, String> {
    match &fields[name] {
        Value::String(text) => Ok(text.trim().to_owned()),
        Value::Null => {
            let mut keys = fields.as_object().into_iter().flat_map(|fields| fields.keys());
            Err(match keys.find(|key| *key != name && key.trim().eq_ignore_ascii_case(name)) {
                Some(key) => format!("the {name} is missing; write {key:?} as {name:?}"),
                None => format!("the {name} is missing"),
            })
        }
        other => {
            Err(format!("the {name} must be text, but is {}; put it in quotes", shortened(&other.to_string(), 60)))
        }
    }
}

/// Reads names from a list, or from one text with commas, since the Agent Skills format wants only text in `metadata`.
pub(super) fn names(field: &str, given: &Value) -> Result<Vec<String>, String> {
    let names: Option<Vec<&str>> = match given {
        Value::Null => Some(Vec::new()),
        Value::String(text) => Some(text.split(',').collect()),
        Value::Array(items) => items.iter().map(Value::as_str).collect(),
        _ => None,
    };
    let names = names.ok_or(format!("{field} must be a list of names, or names with commas"))?;
    Ok(names.into_iter().map(|name| name.trim().to_lowercase()).filter(|name| !name.is_empty()).collect())
}

/// Keeps every cause, so that one run names all that is wrong.
#[derive(Default)]
pub(super) struct Causes(Vec<String>);

impl Causes {
    /// Gives the value, or notes the cause and gives a placeholder, which [`Self::or`] never lets out.
    pub fn keep<T: Default>(&mut self, result: Result<T, String>) -> T {
        result.map_err(|cause| self.0.push(cause)).unwrap_or_default()
    }

    pub fn or<T>(self, value: T) -> Result<T, Vec<String>> {
        if self.0.is_empty() { Ok(value) } else { Err(self.0) }
    }
}

pub(super) fn read(path: &Path) -> Result<String, String> {
    let cannot = |error| format!("cannot read it: {error}");
    // Opening a pipe would wait for ever.
    if !fs::metadata(path).map_err(cannot)?.is_file() {
        return Err("it is not a file".into());
    }
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(MAX_SKILL_BYTES as u64 + 1).read_to_end(&mut bytes)).map_err(cannot)?;
    check_size(bytes.len())?;
    let text = String::from_utf8(bytes).map_err(|_| "it is not UTF-8 text; save it as UTF-8")?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
