//! The reference pages come from the tool table, the command line and the config's declarations. With the files in
//! `tests/contract` they are the snapshots of all that users script against.
//! `UPDATE_DOCS=1 cargo test --test it reference` rewrites them.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::Command;
use reins::config::yaml::schema_of;
use reins::config::{Config, Override};
use reins::tools::ToolRegistry;
use serde_json::Value;

const MARK: &str = "<!-- Generated from here on: UPDATE_DOCS=1 cargo test --test it reference -->\n";

fn in_checkout(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

fn assert_snapshot(name: &str, current: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(in_checkout(name), current).unwrap();
    }
    let stored = std::fs::read_to_string(in_checkout(name)).unwrap();
    let change = stored.lines().zip(current.lines()).find(|(was, is)| was != is);
    let change = change.map_or("its length differs".to_owned(), |(was, is)| format!("was: {was}\n is: {is}"));
    let cure = "If docs/reference/compatibility.md allows the change, run UPDATE_DOCS=1 cargo test --test it reference";
    assert!(stored == current, "{name} is out of date:\n{change}\n{cure}");
}

fn assert_current(page: &str, generated: &str) {
    let name = format!("docs/reference/{page}");
    let text = std::fs::read_to_string(in_checkout(&name)).unwrap();
    let (written, _) = text.split_once(MARK).unwrap();
    assert_snapshot(&name, &format!("{written}{MARK}{generated}"));
}

#[test]
fn the_tool_reference_is_current() {
    let mut page = String::new();
    for tool in reins::tools::default_table() {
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
fn the_schemas_of_every_vocabulary_are_as_clients_know_them() {
    for vocabulary in ["reins", "picarx", "yahboom"] {
        let config = Config::load(Path::new("sim"), &[Override::new("tools.vocabulary", vocabulary)]).unwrap();
        let lines: Vec<_> =
            ToolRegistry::listing_for(&config).into_iter().map(|tool| wordless(tool).to_string()).collect();
        assert_snapshot(&format!("tests/contract/tools-{vocabulary}.jsonl"), &(lines.join("\n") + "\n"));
    }
}

/// Descriptions and titles are free to change.
fn wordless(schema: Value) -> Value {
    let Value::Object(fields) = schema else { return schema };
    let kept = fields
        .into_iter()
        .filter(|(name, value)| !(["description", "title"].contains(&name.as_str()) && value.is_string()));
    kept.map(|(name, value)| (name, wordless(value))).collect()
}

#[test]
fn the_ros_types_have_the_fields_that_their_hashes_come_from() {
    let folders = ["action", "msg", "srv"].map(|folder| in_checkout(folder).read_dir().unwrap());
    let mut files: Vec<_> = folders.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let mut types = String::new();
    for file in files {
        let text = std::fs::read_to_string(&file).unwrap();
        let fields = text.lines().map(|line| line.split('#').next().unwrap().split_whitespace().collect::<Vec<_>>());
        let fields: Vec<_> = fields.filter(|words| !words.is_empty()).map(|words| words.join(" ")).collect();
        writeln!(types, "{}: {}", file.file_name().unwrap().display(), fields.join(", ")).unwrap();
    }
    assert_snapshot("tests/contract/ros-types.txt", &types);
}

#[test]
fn the_command_reference_is_current() {
    let mut page = String::new();
    add_commands(&mut page, "reins", &reins::cli::reins());
    add_help(&mut page, "reins-agent", &reins::cli::reins_agent());
    assert_current("commands.md", &page);
}

fn add_commands(page: &mut String, name: &str, command: &Command) {
    add_help(page, name, command);
    for inner in command.get_subcommands().filter(|inner| !inner.is_hide_set()) {
        add_commands(page, &format!("{name} {}", inner.get_name()), inner);
    }
}

/// Rendered apart from its program, a command shows none of the flags that all of them take.
fn add_help(page: &mut String, name: &str, command: &Command) {
    let alone = command.clone().bin_name(name).disable_help_flag(true).disable_help_subcommand(true);
    let help = alone.mut_args(|flag| flag.hide_env_values(true)).render_help().to_string();
    let lines: Vec<_> = help.trim_end().lines().map(str::trim_end).collect();
    writeln!(page, "\n## `{name}`\n\n```text\n{}\n```", lines.join("\n")).unwrap();
    let flags = command.get_arguments().flat_map(|flag| flag.get_all_aliases().unwrap_or_default());
    let commands = command.get_all_aliases().map(|alias| format!("`{alias}`"));
    let aliases: Vec<_> = commands.chain(flags.map(|alias| format!("`--{alias}`"))).collect();
    if !aliases.is_empty() {
        writeln!(page, "\nOther spellings: {}.", aliases.join(", ")).unwrap();
    }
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
