//! `reins openclaw install`. OpenClaw's own command installs the plugin, so reins sets nothing in its config.

mod config;
mod plugin;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use serde::Deserialize;
use serde_json::json;

use crate::drivers::process::{self, Bounds};
use crate::model::Report;
use crate::skills::SHIPPED;
use crate::store::StateFolder;

/// The limits on one `openclaw` command. OpenClaw is slow to start on a Raspberry Pi.
const BOUNDS: Bounds = Bounds { time: Duration::from_secs(300), output_bytes: 16 << 20 };

pub struct OpenClawOptions {
    pub folder: StateFolder,
    /// The URL of a server that is not the state folder's.
    pub url: Option<String>,
    pub token: Option<String>,
    pub operator_commands: bool,
    pub force: bool,
}

#[derive(Deserialize)]
struct Listing {
    plugins: Vec<Listed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    id: String,
    enabled: bool,
    root_dir: Option<PathBuf>,
}

pub fn install_in_openclaw(options: &OpenClawOptions) -> anyhow::Result<Report> {
    if let Some((old, _)) = installed()?.filter(|_| !options.force)
        && let Some(loss) = plugin::at_stake(&old)?
    {
        let old = old.display();
        bail!("OpenClaw has a plugin named reins in {old}, and {loss}. Nothing was written. Add --force to replace it");
    }
    let staged = tempfile::Builder::new().prefix("reins-plugin-").tempdir()?;
    plugin::write(staged.path(), &own_program()?, options).context("cannot write the plugin's files")?;
    // For a plugin from a folder, --force is also the answer to "do you trust its source?".
    let install = ["plugins", "install", "--force", "--accept-capabilities"].map(OsStr::new);
    let owners_config = config::OwnersConfig::keep()?;
    let ran = process::run("openclaw", install.into_iter().chain([staged.path().as_os_str()]), BOUNDS);
    let copy = owners_config.and_then(config::OwnersConfig::put_back);
    ran?;
    let (plugin, enabled) = installed()?.context("OpenClaw does not list the plugin that it has just installed")?;
    let is_ours = plugin::at_stake(&plugin)?.is_none();
    ensure!(is_ours, "OpenClaw prefers its other plugin named reins, in {}", plugin.display());

    // OpenClaw opens and sends pictures only from some folders. A server elsewhere cannot write to them.
    let home = plugin.ancestors().nth(2).filter(|_| options.url.is_none());
    let pictures = home.map(|home| home.join("media/reins"));
    if let Some(pictures) = &pictures {
        options.folder.send_pictures_to(pictures)?;
    }

    let mut commands = vec!["/robot_stop", "/robot_status"];
    let mut message = "the plugin reins is installed in OpenClaw".to_owned();
    message.extend(
        copy.map(|copy| format!("; OpenClaw rewrote its config, and yours as it was is in {}", copy.display())),
    );
    if !enabled {
        message += "; OpenClaw's config has it switched off, until you run `openclaw plugins enable reins`";
    }
    if pictures.as_ref().is_some_and(|pictures| serves_pictures_elsewhere(&options.folder, pictures)) {
        message += "; the running server keeps its pictures elsewhere: restart it, with pictures.dir unset";
    }
    match options.operator_commands {
        true => commands.extend(["/robot_go", "/robot_approve", "/robot_deny", "/robot_reset", "/robot_yes"]),
        false => message += "; to grant GO, approve and reset from a chat, install it with --operator-commands",
    }
    let skills: Vec<_> = SHIPPED.iter().map(|(id, _)| id).collect();
    let fields =
        json!({"plugin": plugin, "enabled": enabled, "skills": skills, "commands": commands, "pictures": pictures});
    Ok(Report::new(message, fields))
}

/// The folder of the plugin named reins, and whether it is switched on.
fn installed() -> anyhow::Result<Option<(PathBuf, bool)>> {
    let printed = process::run("openclaw", ["plugins", "list", "--json"], BOUNDS)?;
    let listing: Listing = serde_json::from_slice(&printed).context("cannot read `openclaw plugins list --json`")?;
    let Some(listed) = listing.plugins.into_iter().find(|plugin| plugin.id == "reins") else { return Ok(None) };
    Ok(Some((listed.root_dir.context("OpenClaw does not say where its plugin reins is")?, listed.enabled)))
}

/// The path that starts reins. A ROS build lies in `lib/reins`, and needs its launcher in `bin` unless ROS is sourced.
fn own_program() -> anyhow::Result<PathBuf> {
    let program = std::env::current_exe().context("cannot find this program's path")?;
    let prefix = program.ancestors().nth(3).filter(|_| program.ends_with("lib/reins/reins"));
    Ok(prefix.map(|prefix| prefix.join("bin/reins")).filter(|launcher| launcher.is_file()).unwrap_or(program))
}

fn serves_pictures_elsewhere(folder: &StateFolder, pictures: &Path) -> bool {
    folder.is_owned() && folder.last_server().is_some_and(|server| server.config["pictures"]["dir"] != json!(pictures))
}
