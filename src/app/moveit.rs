//! `reins moveit`: writes MoveIt's files for a config. It opens no hardware, so it takes the newest desk measurement.

use std::fs;
use std::path::Path;

use anyhow::Context;

use crate::config::{ArmDriver, Config, Override};
use crate::desk::Desks;
use crate::observers::views::{Layout, moveit};
use crate::store::StateFolder;

pub fn write_moveit(
    config: &Path,
    overrides: &[Override],
    folder: &Path,
    state: Option<&StateFolder>,
) -> anyhow::Result<()> {
    let mut config = Config::load(config, overrides)?;
    let desks =
        state.filter(|_| config.arm_driver() == ArmDriver::Feetech).map(Desks::load).transpose()?.unwrap_or_default();
    if let Some(desk) = desks.of(&config.arm).next() {
        tracing::info!("the joints' zeros are those measured at {}", desk.measured);
        desk.apply(&mut config);
    }
    let limits = config.limits();
    let arm = Layout::new(&config, &limits).arm_frame.zip(limits.arm);
    let (root, arm) = arm.context("this config has no SO-101, the only arm whose shape reins knows")?;
    let files = moveit::files(root, &arm, &config)?;
    let written = fs::create_dir_all(folder)
        .and_then(|()| files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text)));
    written.with_context(|| format!("cannot write to {}", folder.display()))
}
