//! The tools that agents call: one table, from which schemas, validation, commands and the
//! reference page all come. Tools check arguments and convert units. The core holds the rules.

mod annotations;
mod answer;
mod arguments;
mod arm;
mod base;
mod client_keys;
mod describe;
mod dispatch;
mod driving;
mod general;
mod hands;
mod health;
mod moving;
mod parameter;
mod policies;
mod publish;
mod registry;
mod routines;
mod skills;
mod speech;
mod switches;
mod tool;
mod toolbox;
mod translate;
mod visibility;
mod vision;
mod vocabulary;
mod witnessed;

pub use answer::Answer;
pub use arguments::{Arguments, FromArguments};
pub use describe::Describer;
pub use dispatch::{Direct, Dispatch, MotionRequest};
pub use general::{cause_fields, stream_fields};
pub use health::health;
pub use parameter::{Kind, Parameter};
pub use registry::{Registration, ToolRegistry};
pub use switches::ToolSwitch;
pub use tool::{Action, Tool};
pub use toolbox::Toolbox;
pub use vocabulary::ends_motion;
pub use witnessed::witnessed;

use crate::config::Config;
use crate::model::Limits;

/// Every tool, with the default limits, for the command line's help and the reference.
pub fn default_table() -> Vec<Tool> {
    let limits = Config::default().limits();
    table(&limits).into_iter().chain([policies::tool(&limits), speech::tool()]).collect()
}

/// The tools that a robot with these limits can serve.
pub fn table(limits: &Limits) -> Vec<Tool> {
    let mut tools = general::tools();
    tools.push(health::tool());
    tools.extend(limits.arm.iter().flat_map(arm::tools));
    tools.extend(limits.arm.iter().flat_map(|arm| hands::tools(arm, &limits.sight)));
    tools.extend(limits.arm.iter().flat_map(|_| routines::tools()));
    tools.extend((!limits.policies.is_empty()).then(|| policies::tool(limits)));
    tools.extend(limits.base.iter().flat_map(base::tools));
    tools.extend(limits.base.iter().flat_map(|base| driving::tools(base, &limits.sight)));
    tools.extend(vision::tools(limits));
    tools.extend(limits.has_voice.then(speech::tool));
    tools.extend(skills::tools());
    tools
}
