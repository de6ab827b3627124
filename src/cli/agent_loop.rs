//! The arguments of `reins agent`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, value_parser};
use serde_json::json;

use super::{Connection, conclude, print};
use crate::agent::{self, AgentOptions, Model, Script};
use crate::app;
use crate::config::LlmConfig;
use crate::llm::Llm;
use crate::model::printable;
use crate::tools::Answer;

#[derive(Args)]
#[command(after_help = "The model cannot grant GO or clear a stop. Ctrl-C halts the robot.")]
pub struct Agent {
    /// What the robot should do, such as "pick up the block"
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    request: String,
    /// anthropic/NAME, or openai/NAME for any OpenAI-compatible API
    #[arg(long, env = "REINS_MODEL", value_name = "API/NAME", required_unless_present = "script")]
    model: Option<String>,
    /// The API's address [default: $ANTHROPIC_BASE_URL or $OPENAI_BASE_URL, or else the provider's]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The variable that holds the key [default: ANTHROPIC_API_KEY or OPENAI_API_KEY]
    #[arg(long, value_name = "NAME")]
    key_env: Option<String>,
    /// Take the model's turns from a YAML file, and ask no provider
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// The most times to ask the model
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u32).range(1..=1000))]
    max_turns: u32,
    /// How long the model may take over one turn
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = value_parser!(u32).range(1..=3600))]
    timeout: u32,
    /// Send the model no pictures, for one that reads only text
    #[arg(long)]
    no_pictures: bool,
    /// Print one line of JSON at the end, and the transcript on standard error
    #[arg(long)]
    json: bool,
}

impl Agent {
    pub fn run(self, connection: &Connection) -> ExitCode {
        if self.json {
            // Nobody need be reading either stream.
            return print("agent", self.converse(connection, &|line| _ = writeln!(std::io::stderr(), "{line}")));
        }
        conclude(match self.converse(connection, &|line| _ = writeln!(std::io::stdout(), "{line}")) {
            Ok(answer) if !answer.is_ok() => Err(anyhow::Error::msg(printable(answer.words()))),
            ended => ended.map(drop),
        })
    }

    fn converse(self, connection: &Connection, tell: &dyn Fn(&str)) -> anyhow::Result<Answer> {
        let Self { request, model, base_url, key_env, script, max_turns, timeout, no_pictures, .. } = self;
        let provider = LlmConfig { model, base_url, key_env, timeout_s: timeout.into() };
        let model = match script {
            Some(path) => Model::Scripted(Script::load(&path)?),
            None => Model::Provider(Llm::new(&provider)?.into()),
        };
        let options = AgentOptions { request, model, max_turns, shows_pictures: !no_pictures };
        let server = connection.client()?;
        let reason = json!({"reason": "the agent loop was interrupted, and no halt was confirmed"});
        agent::run(&options, server.clone(), tell, &|| app::stop(Some(server.clone()), connection.folder(), &reason))
    }
}
