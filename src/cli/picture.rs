//! `snapshot --path`. The command writes the file itself, so no server is ever told a path.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::{Arg, value_parser};
use serde_json::json;

use crate::client;
use crate::tools::Answer;
use crate::vision::Picture;

pub const PATH: &str = "path";

pub fn flag() -> Arg {
    Arg::new(PATH).long(PATH).value_name("FILE").value_parser(value_parser!(PathBuf)).help("Also save it here, as JPEG")
}

pub fn save(answer: Answer, path: &Path) -> anyhow::Result<Answer> {
    let Some(jpeg) = answer.pictures().first().map(client::best_jpeg) else { return Ok(answer) };
    let picture = Picture::decode(&jpeg).context("The server's picture is damaged")?;
    let path = std::path::absolute(path)?;
    let saved = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, jpeg));
    saved.with_context(|| format!("The picture was taken, but cannot be saved as {}", path.display()))?;
    let path = path.to_string_lossy();
    Ok(answer.with(json!({"path": path, "artifacts": [path], "width": picture.width(), "height": picture.height()})))
}
