//! The reference pages come from the tool table and the config's declarations.
//! `UPDATE_DOCS=1 cargo test --test it reference` rewrites them.

use std::fmt::Write;

use reins::config::Config;
use reins::config::yaml::schema_of;
use serde_json::Value;

use crate::rig::Rig;

const MARK: &str = "<!-- Generated from here on: UPDATE_DOCS=1 cargo test --test it reference -->\n";

fn assert_current(page: &str, generated: &str) {
    let path = format!("{}/docs/{page}", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(&path).unwrap();
    let (written, _) = text.split_once(MARK).unwrap();
    let current = format!("{written}{MARK}{generated}");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, current).unwrap();
    }
    assert!(text == current, "docs/{page} is out of date: run UPDATE_DOCS=1 cargo test --test it reference");
}

#[test]
fn the_tool_reference_is_current() {
    let mut page = String::new();
    for tool in Rig::new().toolbox.listed() {
        writeln!(page, "\n### `{}`\n\n{} Command: `reins {}`.", tool.name, tool.description, tool.command).unwrap();
        let own: Vec<_> = tool.parameters.iter().filter(|each| each.name != "dry_run").collect();
        if !own.is_empty() {
            page.push_str("\n| argument | value | default | meaning |\n|---|---|---|---|\n");
        }
        for each in own {
            let default = if each.required { "required".to_owned() } else { shown(each.default.as_ref()) };
            writeln!(page, "| `{}` | {} | {default} | {} |", each.name, each.allowed(), each.meaning).unwrap();
        }
    }
    assert_current("tools.md", &page);
}

#[test]
fn the_config_reference_is_current() {
    let mut page = "\n| key | value | default | meaning |\n|---|---|---|---|\n".to_owned();
    add_keys(&mut page, "", &schema_of::<Config>(), &serde_json::to_value(Config::default()).unwrap());
    assert_current("config.md", &page);
}

fn add_keys(page: &mut String, prefix: &str, section: &Value, defaults: &Value) {
    for (name, schema) in section["properties"].as_object().into_iter().flatten() {
        let key = format!("{prefix}{name}");
        if !schema["properties"].is_object() {
            let meaning = schema["description"].as_str().unwrap_or_else(|| panic!("{key} has no description"));
            let default = shown([&defaults[name], &schema["default"]].into_iter().find(|default| !default.is_null()));
            writeln!(page, "| `{key}` | {} | {default} | {} |", kind(schema), meaning.replace('\n', " ")).unwrap();
        }
        add_keys(page, &format!("{key}."), schema, &defaults[name]);
        add_keys(page, &format!("{key}[]."), &schema["items"], &schema["items"]["default"]);
        add_keys(page, &format!("{key}.NAME."), &schema["additionalProperties"], &Value::Null);
    }
}

fn kind(schema: &Value) -> String {
    if let Some(choices) = schema["enum"].as_array() {
        return choices
            .iter()
            .filter_map(Value::as_str)
            .map(|choice| format!("`{choice}`"))
            .collect::<Vec<_>>()
            .join(", ");
    }
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        Some("number" | "integer") if schema["maximum"].is_number() => {
            format!("{} to {}", schema["minimum"], schema["maximum"])
        }
        Some("number" | "integer") => "number".to_owned(),
        Some("boolean") => "true, false".to_owned(),
        Some("array") => "list".to_owned(),
        Some("object") => "by name".to_owned(),
        _ => "text".to_owned(),
    }
}

fn shown(default: Option<&Value>) -> String {
    default
        .map(|default| format!("`{}`", default.as_str().map_or_else(|| default.to_string(), str::to_owned)))
        .unwrap_or_default()
}
