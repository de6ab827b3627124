//! Other robots' names for the tools. A translation holds no rule: it ends in calls of the table's own tools.

mod picarx;
mod yahboom;

use serde_json::{Value, json};

use super::{Answer, Arguments, Parameter, Tool};
use crate::config::{ToolName, Vocabulary};
use crate::model::{Limits, Refusal};
use crate::robot::Robot;

pub struct Translation {
    pub name: &'static str,
    pub vocabulary: Vocabulary,
    /// The tool whose switch and group govern this name.
    pub onto: ToolName,
    /// Its own parameters and steps. `None` when only the name differs.
    pub wording: Option<Wording>,
}

pub struct Wording {
    pub description: String,
    pub parameters: Vec<Parameter>,
    pub(super) steps: Box<ToSteps>,
    /// A parameter's own name and theirs, for the arguments that an answer suggests.
    pub(super) renamed: Option<(&'static str, &'static str)>,
}

/// The tools to call, in order, each with its arguments.
type Steps = Vec<(ToolName, Value)>;
type ToSteps = dyn Fn(&Robot, &Arguments) -> Result<Steps, Refusal> + Send + Sync;

/// Another name for a tool, and perhaps for one of its parameters.
struct Alias {
    name: &'static str,
    tool: &'static str,
    /// The tool's own name for it, then theirs.
    parameter: Option<(&'static str, &'static str)>,
}

/// The translations that these tools can serve.
pub fn translations(limits: &Limits, tools: &[Tool]) -> Vec<Translation> {
    let picarx = picarx::ALIASES.iter().filter_map(|alias| alias.translation(Vocabulary::Picarx, tools));
    let yahboom = yahboom::ALIASES.iter().filter_map(|alias| alias.translation(Vocabulary::Yahboom, tools));
    picarx.chain(yahboom).chain(yahboom::control_six_arm_joint(limits, tools)).collect()
}

/// Whether this names a stop or a halt, in any vocabulary. Every robot has both.
pub fn ends_motion(name: &str) -> bool {
    let mut aliases = picarx::ALIASES.iter().chain(yahboom::ALIASES);
    let own_name = aliases.find(|alias| answers_to(alias.name, name)).map_or(name, |alias| alias.tool);
    matches!(own_name.parse(), Ok(ToolName::Stop | ToolName::Halt))
}

/// Whether `called` names `listed`. Model APIs take no dot in a name, so an underscore may stand for it.
pub(super) fn answers_to(listed: &str, called: &str) -> bool {
    listed == called || listed.split_once('.').is_some_and(|parts| called.split_once('_') == Some(parts))
}

impl Alias {
    const fn new(name: &'static str, tool: &'static str) -> Self {
        Self { name, tool, parameter: None }
    }

    const fn renaming(self, ours: &'static str, theirs: &'static str) -> Self {
        Self { parameter: Some((ours, theirs)), ..self }
    }

    fn translation(&self, vocabulary: Vocabulary, tools: &[Tool]) -> Option<Translation> {
        let tool = tools.iter().find(|tool| <&str>::from(tool.name) == self.tool)?;
        let onto = tool.name;
        let wording = self.parameter.map(|(ours, theirs)| {
            let swapped = |name: &str, from: &str, to: &str| if name == from { to } else { name }.to_owned();
            let renamed = |each: &Parameter| Parameter { name: swapped(&each.name, ours, theirs), ..each.clone() };
            Wording {
                description: tool.description.clone(),
                parameters: tool.parameters.iter().map(renamed).collect(),
                renamed: self.parameter,
                steps: Box::new(move |_, arguments| {
                    let own = arguments.all().iter().map(|(name, value)| (swapped(name, theirs, ours), value.clone()));
                    Ok(vec![(onto, own.collect())])
                }),
            }
        });
        Some(Translation { name: self.name, vocabulary, onto, wording })
    }
}

impl Answer {
    /// Adds `common_response`, all that Yahboom's clients read, for any name written like theirs, even an unknown one.
    pub fn in_vocabulary_of(self, name: &str) -> Self {
        if !name.starts_with(|letter: char| letter.is_ascii_uppercase()) {
            return self;
        }
        let response =
            json!({"execution_result": if self.is_ok() { "success" } else { "failed" }, "reason": self.words()});
        self.with(json!({"common_response": response}))
    }
}
