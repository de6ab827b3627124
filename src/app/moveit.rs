//! `reins moveit`: writes MoveIt's files for a config. It opens no hardware.

use std::fs;
use std::path::Path;

use anyhow::Context;

use crate::arm::Planner;
use crate::config::{Config, Override};
use crate::observers::views::{Layout, moveit};

pub fn write_moveit(config: &Path, overrides: &[Override], folder: &Path) -> anyhow::Result<()> {
    let config = Config::load(config, overrides)?;
    let limits = config.limits();
    let arm = Layout::new(&config, &limits).arm_frame.zip(limits.arm);
    let (root, arm) = arm.context("this config has no SO-101, the only arm whose shape reins knows")?;
    let files = moveit::files(root, &Planner::so101(arm))?;
    let written = fs::create_dir_all(folder)
        .and_then(|()| files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text)));
    written.with_context(|| format!("cannot write to {}", folder.display()))
}
