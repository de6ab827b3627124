//! Skills: texts that teach a model one job, and that it loads when it needs them.
//!
//! On disk they come in two layouts: a folder with a `SKILL.md` for each, or ESP-Claw's
//! `skills_list.json` beside plain Markdown.

mod export;
mod files;
mod library;
mod list;
mod markdown;
mod skill;

pub use export::{Layout, export};
pub use files::{Finding, Found, find};
pub use library::{Library, MAX_SAVED};
pub use skill::{MAX_NEW_SUMMARY, MAX_SKILL_BYTES, Origin, Skill};

macro_rules! shipped {
    ($($id:literal),*) => {
        &[$(($id, include_str!(concat!("../../skills/", $id, "/SKILL.md")))),*]
    };
}

/// The skills that are built into the program: each one's id, and the text of its `SKILL.md`.
pub const SHIPPED: &[(&str, &str)] = shipped!["robot-arm", "picar-x", "robot-grasp", "robot-navigate"];
