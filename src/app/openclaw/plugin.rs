//! The plugin's files, and the record by which an installed copy is known to be untouched.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::Context;
use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::OpenClawOptions;
use crate::skills::SHIPPED;
use crate::store::{Versioned, read_record};

static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/openclaw");

const VERSION: &str = env!("CARGO_PKG_VERSION");
const RECORD: &str = "installed.json";

/// Each file's content, by its path inside the plugin.
type Files = BTreeMap<PathBuf, Vec<u8>>;

#[derive(Serialize, Deserialize)]
struct Record {
    operator_commands: bool,
    sha256: BTreeMap<PathBuf, String>,
}

pub fn write(folder: &Path, program: &Path, options: &OpenClawOptions) -> anyhow::Result<()> {
    let mut files: Files = SOURCE.files().map(|file| (file.path().into(), file.contents().into())).collect();
    files.extend(SHIPPED.iter().map(|(id, text)| (format!("skills/{id}/SKILL.md").into(), text.as_bytes().into())));
    let entry = server_entry(program, options)?;
    edit(&mut files, "package.json", |package| package["version"] = VERSION.into())?;
    edit(&mut files, "openclaw.plugin.json", |manifest| {
        manifest["version"] = VERSION.into();
        entry.into_iter().for_each(|(key, value)| manifest["mcpServers"]["reins"][key] = value);
    })?;
    let record = Record { operator_commands: options.operator_commands, sha256: sums(&files) };
    files.insert(RECORD.into(), serde_json::to_vec_pretty(&Versioned::first(record))?);
    for (name, content) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(&path, content)?;
        // The manifest may hold the agent token.
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600))?;
    }
    Ok(())
}

fn edit(files: &mut Files, name: &str, change: impl FnOnce(&mut Value)) -> serde_json::Result<()> {
    let content = files.entry(name.into()).or_default();
    let mut fields = serde_json::from_slice(content)?;
    change(&mut fields);
    *content = serde_json::to_vec_pretty(&fields)?;
    Ok(())
}

/// The manifest's MCP entry. Unlike a URL, `reins mcp` finds the server anywhere, and can stop the robot without one.
fn server_entry(program: &Path, options: &OpenClawOptions) -> anyhow::Result<[(&'static str, Value); 3]> {
    let text = |path: &Path| path.to_str().map(str::to_owned).with_context(|| format!("{path:?} is not valid UTF-8"));
    let mut arguments = vec![format!("--state-dir={}", text(&std::path::absolute(options.folder.path())?)?)];
    arguments.extend(options.url.iter().map(|url| format!("--url={url}")));
    arguments.push("mcp".to_owned());
    arguments.extend(options.url.is_none().then(|| "--pictures-as-files".to_owned()));
    let variables = options.token.as_ref().map_or(json!({}), |token| json!({"REINS_TOKEN": token}));
    Ok([("command", text(program)?.into()), ("args", arguments.into()), ("env", variables)])
}

/// What replacing the plugin in this folder would destroy, if anything.
pub fn at_stake(folder: &Path) -> anyhow::Result<Option<String>> {
    let mut files = Files::new();
    let record: Record = match read_record(&folder.join(RECORD)) {
        Ok(Some(record)) => record,
        Ok(None) => return Ok(Some("this command did not install it".to_owned())),
        Err(error) => return Ok(Some(format!("its file {RECORD} cannot be read ({error})"))),
    };
    read_all(folder, Path::new(""), &mut files).with_context(|| format!("cannot read {}", folder.display()))?;
    files.remove(Path::new(RECORD));
    let changed = sums(&files).into_iter().find(|(name, sum)| record.sha256.get(name) != Some(sum));
    Ok(changed.map(|(name, _)| format!("its file {} was changed or added", name.display())))
}

fn read_all(root: &Path, inside: &Path, files: &mut Files) -> io::Result<()> {
    for entry in fs::read_dir(root.join(inside))? {
        let entry = entry?;
        let (name, kind) = (inside.join(entry.file_name()), entry.file_type()?);
        if kind.is_dir() {
            read_all(root, &name, files)?;
        } else if kind.is_file() {
            files.insert(name, fs::read(entry.path())?);
        }
    }
    Ok(())
}

fn sums(files: &Files) -> BTreeMap<PathBuf, String> {
    files.iter().map(|(name, content)| (name.clone(), hex::encode(Sha256::digest(content)))).collect()
}
