//! `SKILL.md`: YAML front matter, then Markdown.

use serde_json::{Value, json};

use super::skill::{Causes, check_id, names, required_summary, required_text};
use super::{Origin, Skill};
use crate::config::yaml::{parse_yaml, yaml_mistake};
use crate::model::{printable, shortened};
use crate::store::LaterFormat;

pub const FILE: &str = "SKILL.md";
/// The version that reins puts in what it writes, so that a later release knows how to read it.
const FORMAT_VERSION: &str = "1";

pub fn parse(folder: &str, text: &str, origin: Origin) -> Result<Skill, Vec<String>> {
    let (front_matter, body) = split(text).map_err(|cause| vec![cause])?;
    let fields = read_fields(&front_matter).map_err(|cause| vec![cause])?;
    let version = &fields["metadata"]["reins_format"];
    let version = version.as_u64().or_else(|| version.as_str()?.parse().ok());
    LaterFormat::check(version.unwrap_or(1)).map_err(|later| vec![later.to_string()])?;
    let mut causes = Causes::default();
    let id = required_text(&fields, "name").inspect(|name| {
        causes.keep(check_id("name", name));
        if name != folder {
            causes.keep::<()>(Err(format!("the name {name:?} must equal its folder's, {folder:?}")));
        }
    });
    let (id, summary) = (causes.keep(id), causes.keep(required_summary(&fields, "description")));
    let groups = fields.get("cap_groups").unwrap_or(&fields["metadata"]["cap_groups"]);
    let cap_groups = causes.keep(names("cap_groups", groups));
    let needs = causes.keep(names("reins_tools", &fields["metadata"]["reins_tools"]).and_then(|names| {
        let unknown = |name: &String| format!("reins_tools names {:?}, which is no tool", shortened(name, 60));
        names.iter().map(|name| name.parse().map_err(|_| unknown(name))).collect()
    }));
    causes.or(Skill { id, summary, body: tidied(&body), cap_groups, needs, origin, front_matter: Some(front_matter) })
}

pub fn render(skill: &Skill) -> String {
    let written = || {
        let [name, description, groups] = [json!(skill.id), json!(skill.summary), json!(skill.cap_groups)].map(as_yaml);
        let metadata = format!("metadata:\n  cap_groups: {groups}\n  reins_format: \"{FORMAT_VERSION}\"");
        format!("name: {name}\ndescription: {description}\n{metadata}")
    };
    format!("---\n{}\n---\n\n{}", skill.front_matter.clone().unwrap_or_else(written), skill.body)
}

/// Writes a value as YAML. JSON is YAML too, once the characters that YAML forbids are escaped.
fn as_yaml(value: Value) -> String {
    let written_out = |text: String, letter: char| text.replace(letter, &format!("\\u{:04x}", u32::from(letter)));
    ['\u{feff}', '\u{fffe}', '\u{ffff}'].into_iter().fold(printable(&value.to_string()), written_out)
}

/// The body with plain line ends, and no blank lines around it.
pub fn tidied(body: &str) -> String {
    let lines: Vec<&str> = body.trim_end().lines().skip_while(|line| line.trim().is_empty()).collect();
    lines.join("\n") + "\n"
}

fn split(text: &str) -> Result<(String, String), String> {
    let is_fence = |line: &&str| line.trim_end() == "---";
    let lines: Vec<&str> = text.lines().collect();
    match lines.iter().position(|line| !line.trim().is_empty()).filter(|&first| is_fence(&lines[first])) {
        Some(0) => {}
        // Other agents would not see the front matter, and would leave the skill out in silence.
        Some(_) => return Err("the front matter must begin on the first line; delete the blank lines above it".into()),
        None if text.starts_with("---\r") => return Err("its lines end in CR alone; save it with LF or CRLF".into()),
        None => return Err("there is no front matter; begin with a line of ---, then name and description".into()),
    }
    let end = lines[1..].iter().position(is_fence).ok_or("the front matter has no closing line of ---")? + 1;
    Ok((lines[1..end].join("\n"), lines[end + 1..].join("\n")))
}

fn read_fields(front_matter: &str) -> Result<Value, String> {
    // The fence's line is put back, so that the parser counts lines as an editor does.
    let text = format!("\n{front_matter}\n");
    // After a quoted key, a no-break space would become part of the value, and its quotes with it.
    let text = text.replace("\":\u{a0}", "\": ");
    match parse_yaml(&text) {
        Ok(fields @ (Value::Object(_) | Value::Null)) => Ok(fields),
        Ok(_) => Err("the front matter must be lines of `key: value`, with a space after each colon".into()),
        Err(error) => {
            let cause = unquoted_colon(front_matter).unwrap_or_else(|| yaml_mistake(&text, &error));
            Err(format!("the front matter is not valid YAML: {cause}"))
        }
    }
}

/// Describes an unquoted colon, the commonest mistake, for which a parser's own words are no help.
fn unquoted_colon(front_matter: &str) -> Option<String> {
    front_matter.lines().zip(2..).find_map(|(line, number)| {
        let (key, value) = line.trim().split_once(": ").filter(|(key, _)| !key.contains([' ', '#', '"']))?;
        let value = value.split(" #").next()?.trim();
        let is_plain = !value.starts_with(['"', '\'', '{', '[', '|', '>']);
        (is_plain && (value.contains(": ") || value.ends_with(':'))).then(|| {
            format!(
                "line {number} has an unquoted `: ` (a colon and a space) in its {key}; put the whole value in quotes"
            )
        })
    })
}
