//! `reins moveit`: writes a MoveIt package for a config. It opens nothing, so it takes the newest desk measurement,
//! and the URDF that a server has last heard.

use std::fs;
use std::path::Path;

use anyhow::Context;
use serde_json::Value;

use crate::config::{ArmDriver, Config, Override};
use crate::desk::Desks;
use crate::observers::views::{Layout, moveit};
use crate::store::StateFolder;

pub fn write_moveit(
    name: &Path,
    overrides: &[Override],
    folder: &Path,
    state: Option<&StateFolder>,
) -> anyhow::Result<()> {
    let mut config = Config::load(name, overrides)?;
    if config.arm.awaits_urdf() {
        let heard = state
            .and_then(StateFolder::last_server)
            .and_then(|last| last.config["arm"]["urdf"].as_str().map(Value::from));
        let heard =
            heard.context("arm.urdf is a topic; run `reins serve` with this config once, so that it is heard")?;
        config = Config::load(name, &[overrides, &[Override::new("arm.urdf", heard)]].concat())?;
    }
    let desks =
        state.filter(|_| config.arm_driver() == ArmDriver::Feetech).map(Desks::load).transpose()?.unwrap_or_default();
    if let Some(desk) = desks.of(&config.arm).next() {
        tracing::info!("the joints' zeros are those measured at {}", desk.measured);
        desk.apply(&mut config);
    }
    let limits = config.limits();
    let arm = Layout::new(&config, &limits).arm_frame.zip(limits.arm);
    let (root, arm) = arm.context("this config has no arm whose shape is known; give arm.urdf")?;
    let written = moveit::files(&root, &arm, &config)?.into_iter().try_for_each(|(name, text)| {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(path, text))
    });
    written.with_context(|| format!("cannot write to {}", folder.display()))
}
