//! OpenClaw's install command writes its config anew, without the owner's comments and layout. This puts them back.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Map, Value};

use crate::config::read_text;

/// The config as its owner wrote it. A copy stays beside it, unless all of it has been put back.
pub struct OwnersConfig {
    path: PathBuf,
    text: String,
    copy: PathBuf,
}

/// The path of OpenClaw's config, going by OpenClaw's own environment variables.
fn location() -> Option<PathBuf> {
    let path_in = |name| {
        let path = PathBuf::from(std::env::var_os(name).filter(|value| !value.is_empty())?);
        path.strip_prefix("~").map_or(Some(path.clone()), |rest| Some(std::env::home_dir()?.join(rest)))
    };
    let profile = std::env::var("OPENCLAW_PROFILE").ok().filter(|name| !name.is_empty() && name != "default");
    let folder = profile.map_or(".openclaw".to_owned(), |name| format!(".openclaw-{name}"));
    let state = || {
        path_in("OPENCLAW_STATE_DIR")
            .or_else(|| Some(path_in("OPENCLAW_HOME").or_else(std::env::home_dir)?.join(folder)))
    };
    path_in("OPENCLAW_CONFIG_PATH").or_else(|| Some(state()?.join("openclaw.json")))
}

impl OwnersConfig {
    pub fn keep() -> anyhow::Result<Option<Self>> {
        let Some(path) = location().filter(|path| path.exists()) else { return Ok(None) };
        let keep = || {
            let text = read_text(&path)?;
            let folder = path.parent().context("it has no folder")?;
            let mut copy = tempfile::Builder::new().prefix("openclaw.json.before-reins-").tempfile_in(folder)?;
            copy.write_all(text.as_bytes()).and_then(|()| copy.as_file().sync_all())?;
            anyhow::Ok(Some(Self { path: path.clone(), text, copy: copy.keep()?.1 }))
        };
        keep().with_context(|| format!("cannot keep a copy of {}, so nothing was installed", path.display()))
    }

    /// Restores the owner's layout. Returns the copy's path if something that they wrote is now only there.
    pub fn put_back(self) -> Option<PathBuf> {
        let restored = read_text(&self.path).map_err(anyhow::Error::from).and_then(|rewritten| {
            let text = if rewritten == self.text { return Ok(()) } else { with_values_of(&rewritten, &self.text)? };
            Ok(fs::write(&self.path, text)?)
        });
        restored.and_then(|()| Ok(fs::remove_file(&self.copy)?)).err().map(|_| self.copy)
    }
}

/// The `owners` text, changed only as far as it takes to say what `rewritten` says.
fn with_values_of(rewritten: &str, owners: &str) -> anyhow::Result<String> {
    let parse = |text: &str| CstRootNode::parse(text, &ParseOptions::default());
    let (wanted, root) = (parse(rewritten)?.to_serde_value().context("it is empty")?, parse(owners)?);
    merge(&root.object_value().context("it is no object")?, wanted.as_object().context("it is no object")?)?;
    let text = root.to_string();
    ensure!(parse(&text)?.to_serde_value() == Some(wanted), "it would not say the same");
    Ok(text)
}

/// Gives `object` the `wanted` values. It fails where OpenClaw has removed something, which may have had a comment.
fn merge(object: &CstObject, wanted: &Map<String, Value>) -> anyhow::Result<()> {
    for (name, value) in wanted {
        let Some(property) = object.get(name) else {
            object.append(name, input(value));
            continue;
        };
        let present = property.value().and_then(|node| node.to_serde_value()).unwrap_or_default();
        match (value, property.object_value(), property.array_value().zip(present.as_array())) {
            _ if present == *value => {}
            (Value::Object(wanted), Some(inner), _) => merge(&inner, wanted)?,
            (Value::Array(wanted), _, Some((list, present))) => {
                let added = wanted.strip_prefix(&present[..]).context("a list was changed")?;
                added.iter().for_each(|item| drop(list.append(input(item))));
            }
            _ => property.set_value(input(value)),
        }
    }
    Ok(())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(name, it)| (name.clone(), input(it))).collect())
        }
    }
}
