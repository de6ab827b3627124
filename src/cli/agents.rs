//! The commands that set an agent up: `mcp`, `schema` and `skills`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::str::FromStr;
use std::time::SystemTime;

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use serde_json::{Value, json};
use strum::VariantNames;

use super::{Connection, print};
use crate::config::{Config, Override};
use crate::llm::SchemaFormat;
use crate::model::{Code, Refusal, Report};
use crate::skills::{self, Finding, Layout, Library, Origin, Skill};
use crate::tools::{Answer, ToolRegistry, table};

/// Which robot a command speaks of, when it needs no server.
#[derive(Args)]
pub struct WhichRobot {
    /// A YAML file, or the name of a shipped config
    #[arg(long, value_name = "NAME|FILE")]
    config: Option<PathBuf>,
    /// Override one setting, such as tools.vocabulary=picarx
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<Override>,
}

#[derive(Args)]
#[command(
    after_help = "With neither --config nor --set, it shows the running server's tools, or else the simulator's."
)]
pub struct Schema {
    /// The format of the list
    #[arg(long, default_value = "mcp", ignore_case = true, value_parser = one_of::<SchemaFormat>())]
    format: SchemaFormat,
    #[command(flatten)]
    robot: WhichRobot,
}

#[derive(Subcommand)]
pub enum SkillsCommand {
    /// Check skills in either layout. Exits 1 on a problem
    Check {
        /// A SKILL.md, a skills_list.json, or a folder with such files in or under it
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// List the skills that a server would offer: built-in ones, yours, and those that agents saved
    List(WhichRobot),
    /// Write the listed skills to a folder, for an agent that reads them from files
    Export {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// A folder with a SKILL.md for each, or ESP-Claw's skills_list.json
        #[arg(long, default_value = "skill-md", ignore_case = true, value_parser = one_of::<Layout>())]
        layout: Layout,
        /// Only these skills
        #[arg(long, value_name = "ID", value_delimiter = ',')]
        only: Vec<String>,
        /// Replace files that differ
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        robot: WhichRobot,
    },
}

fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

impl WhichRobot {
    fn config(&self) -> anyhow::Result<Config> {
        Ok(Config::load(self.config.as_deref().unwrap_or("sim".as_ref()), &self.overrides)?)
    }

    /// The skills named by `only`, or else all that suit this robot.
    fn skills(&self, connection: &Connection, only: &[String]) -> anyhow::Result<(Vec<Skill>, Vec<Finding>)> {
        let (config, saved) = (self.config()?, connection.folder().ok().map(|folder| folder.saved_skills()));
        let (library, findings) = Library::open(&config.skills.dirs, saved);
        findings.iter().for_each(|finding| eprintln!("{finding}"));
        for id in only {
            library.get(id).map_err(|refusal| anyhow::anyhow!("{}", refusal.message.trim_end_matches('.')))?;
        }
        let (tools, off) = (table(&config.limits()), config.tools.disabled_tools());
        let has = |name| tools.iter().any(|tool| tool.name == name) && !off.contains(&name);
        let is_chosen = |skill: &Skill| if only.is_empty() { skill.suits(has) } else { only.contains(&skill.id) };
        Ok((library.all().into_iter().map(|(skill, _)| Skill::clone(&skill)).filter(is_chosen).collect(), findings))
    }
}

pub fn mcp(connection: &Connection, pictures_as_files: bool) -> anyhow::Result<()> {
    let finding = connection.clone();
    crate::app::proxy(Box::new(move || finding.client()), connection.folder().ok(), pictures_as_files)
}

impl Schema {
    pub fn run(self, connection: &Connection) -> anyhow::Result<()> {
        let is_given = self.robot.config.is_some() || !self.robot.overrides.is_empty();
        let tools = match connection.client() {
            Ok(server) if !is_given => {
                let listed = server.request("tools/list", json!({}))?;
                listed["tools"].as_array().context("the server sent no list of tools")?.clone()
            }
            _ => ToolRegistry::listing_for(&self.robot.config()?),
        };
        // A reader that has seen enough may close the pipe.
        let _ = writeln!(std::io::stdout(), "{:#}", self.format.render(&tools));
        Ok(())
    }
}

impl SkillsCommand {
    pub fn run(self, connection: &Connection) -> ExitCode {
        let answer = match self {
            Self::Check { paths } => Ok(check(&paths)),
            Self::List(robot) => robot.skills(connection, &[]).map(|(skills, problems)| {
                let skills: Vec<Value> = skills.iter().map(Skill::outline).collect();
                done(format!("skills: {}", skills.len()), json!({"skills": skills, "problems": problems}))
            }),
            Self::Export { folder, layout, only, force, robot } => {
                robot.skills(connection, &only).and_then(|(skills, _)| {
                    let files = skills::export(&skills, layout, &folder, force)?;
                    let files: Vec<_> = files.iter().map(|path| path.to_string_lossy()).collect();
                    let message = format!("skills written to {}: {}", folder.display(), skills.len());
                    Ok(done(message, json!({"files": files})))
                })
            }
        };
        print("skills", answer)
    }
}

fn done(message: String, fields: Value) -> Answer {
    Answer::ok("skills", SystemTime::now(), json!({}), Report::new(message, fields))
}

/// Checks the skills under `paths`. Each finding also goes to standard error, one to a line, for a person to read.
fn check(paths: &[PathBuf]) -> Answer {
    let (mut passed, mut problems, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    for found in paths.iter().map(|path| skills::find(path, Origin::Owner)) {
        for (path, skill) in &found.skills {
            match skill.check_brevity() {
                Ok(()) => passed.push(skill.outline()),
                Err(cause) => {
                    let cause = format!("{}: {cause}. reins itself loads it", skill.id);
                    problems.push(Finding { path: path.display().to_string(), cause });
                }
            }
        }
        problems.extend(found.problems);
        warnings.extend(found.warnings);
    }
    warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    problems.iter().for_each(|problem| eprintln!("error: {problem}"));
    let tally = format!("skills that pass: {}; problems: {}", passed.len(), problems.len());
    let answer = match problems.is_empty() {
        true => done(tally, json!({})),
        false => Answer::refused("skills", SystemTime::now(), &Refusal::new(Code::Rule, tally)),
    };
    answer.with(json!({"skills": passed, "problems": problems, "warnings": warnings}))
}
