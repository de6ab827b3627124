//! One command for each row of the tool table, and `call` for any tool at all.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::{Map, Number, Value};

use super::{Connection, picture, print};
use crate::app;
use crate::config::ToolName;
use crate::tools::{Kind, Parameter, Tool, default_table};

const ANY_JOINT: &str = "joint";

/// The help shows the default limits. The server alone judges a value, by its own.
pub fn commands() -> Vec<Command> {
    let json_help = r#"Its arguments, such as '{"x": 0.2, "y": 0, "z": 0.05}'"#;
    let call = Command::new("call")
        .about("Call any tool, with arguments as a model sends them")
        .arg(Arg::new("TOOL").required(true).help("The tool's name, such as move_to_pose"))
        .arg(Arg::new("JSON").allow_negative_numbers(true).help(json_help));
    default_table().iter().map(command).chain([call]).collect()
}

/// The tool that a command stands for, or else the word itself as a tool's name is spelt.
pub fn name_for(typed: &str) -> String {
    let typed = typed.to_lowercase();
    let tool = default_table().into_iter().find(|tool| tool.command == typed);
    tool.map_or_else(|| typed.replace('-', "_"), |tool| tool.name.to_string())
}

fn command(tool: &Tool) -> Command {
    let name = tool.name.to_string();
    let mut aliases = vec![name.replace('_', "-"), name];
    aliases.dedup();
    aliases.retain(|alias| *alias != tool.command);
    let summary = tool.description.split(". ").next().unwrap_or_default().trim_end_matches('.');
    let command = Command::new(&tool.command).about(summary.to_owned()).long_about(&tool.description);
    let any_joint = (tool.name == ToolName::MoveJoints).then(any_joint_flag);
    command.aliases(aliases).visible_aliases(tool.alias).args(tool.parameters.iter().map(flag)).args(any_joint)
}

/// The `--joint` flag. Only the server knows the joints of an arm that is not an SO-101.
fn any_joint_flag() -> Arg {
    let parse = |text: &str| {
        let (name, degrees) = text.split_once('=').ok_or("expected NAME=DEGREES, such as joint1=-30")?;
        parse_number(degrees.trim()).map(|degrees| (name.trim().to_owned(), degrees))
    };
    let flag = Arg::new(ANY_JOINT).long(ANY_JOINT).value_name("NAME=DEGREES").action(ArgAction::Append);
    flag.value_parser(parse).help("any joint by its name, for an arm that is not an SO-101; may be repeated")
}

fn flag(parameter: &Parameter) -> Arg {
    let Parameter { name, meaning, .. } = parameter;
    let default = parameter.default.as_ref().map(|default| format!(" [default: {default}]")).unwrap_or_default();
    let flag =
        Arg::new(name).long(name.replace('_', "-")).required(parameter.required).help(format!("{meaning}{default}"));
    let flag = if name.contains('_') { flag.alias(name) } else { flag };
    match parameter.kind {
        Kind::Number(_) | Kind::Whole(_) => {
            let help = format!("{meaning}; {}{default}", parameter.allowed());
            flag.value_name("NUMBER").allow_hyphen_values(true).value_parser(parse_number).help(help)
        }
        Kind::Choice(choices) => {
            flag.value_name("CHOICE").ignore_case(true).value_parser(PossibleValuesParser::new(choices))
        }
        Kind::Choices(choices) => {
            let flag = flag.value_name("CHOICE,...").value_delimiter(',').action(ArgAction::Append);
            flag.ignore_case(true).value_parser(PossibleValuesParser::new(choices))
        }
        Kind::Calls => flag.value_name("JSON").help(format!("{meaning}; {}", parameter.allowed())),
        Kind::Flag => flag.action(ArgAction::SetTrue),
        Kind::Text => flag.value_name("TEXT"),
    }
}

/// Reads a number. JSON has no NaN or infinity, so those travel as text, for the server to refuse and log.
fn parse_number(text: &str) -> Result<Value, &'static str> {
    let number: f64 = text.parse().map_err(|_| "expected a number such as 0.2")?;
    let exact = text.parse::<i64>().ok().map(Number::from).or_else(|| Number::from_f64(number));
    Ok(exact.map_or_else(|| text.into(), Value::Number))
}

/// Reads JSON. What is none goes as text, so that the server refuses and logs it like any other call.
fn parse_json(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

fn arguments(tool: &Tool, given: &ArgMatches) -> Value {
    let value = |Parameter { name, kind, .. }: &Parameter| match kind {
        Kind::Number(_) | Kind::Whole(_) => given.get_one::<Value>(name).cloned(),
        Kind::Choice(_) => given.get_one::<String>(name).map(|choice| choice.to_lowercase().into()),
        Kind::Choices(_) => given.get_many::<String>(name).map(|all| all.map(|each| each.to_lowercase()).collect()),
        Kind::Calls => given.get_one::<String>(name).map(|text| parse_json(text)),
        Kind::Flag => given.get_flag(name).then_some(true.into()),
        Kind::Text => given.get_one::<String>(name).map(|text| text.as_str().into()),
    };
    let flags = tool.parameters.iter().filter_map(|each| Some((each.name.clone(), value(each)?)));
    let joints = given.try_get_many::<(String, Value)>(ANY_JOINT).ok().flatten().into_iter().flatten();
    flags.chain(joints.cloned()).collect::<Map<_, _>>().into()
}

pub fn run(command: &str, given: &ArgMatches, connection: &Connection) -> ExitCode {
    let (name, arguments) = match default_table().iter().find(|tool| tool.command == command) {
        Some(tool) => (tool.name.to_string(), arguments(tool, given)),
        None => {
            let text = given.get_one::<String>("JSON").map_or("{}", String::as_str);
            (given.get_one::<String>("TOOL").cloned().unwrap_or_default(), parse_json(text))
        }
    };
    if name == "stop" {
        let stop = if connection.names_a_robot() { app::stop } else { app::stop_any };
        return print(&name, Ok(stop(connection.client().ok(), connection.folder(), &arguments)));
    }
    let answer = connection.client().and_then(|client| client.call(&name, arguments));
    match given.try_get_one::<PathBuf>(picture::PATH) {
        Ok(Some(path)) => print(&name, answer.and_then(|answer| picture::save(answer, path))),
        _ => print(&name, answer),
    }
}
