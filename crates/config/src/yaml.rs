//! Reads a YAML file of settings, with overrides, and says where each mistake is.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use reins_model::shortened;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use serde_saphyr::{Error, UserMessageFormatter};

use super::check::{self, MAX_PROBLEMS, Problem};

/// A kind of file that people write. Its schema supplies the keys, types and ranges.
pub trait Settings: DeserializeOwned + JsonSchema {
    /// Whether an empty file is refused. It is what a failed save leaves, and would drop every limit in silence.
    const NEEDS_A_KEY: bool = false;

    /// Reads the files on which the other settings depend.
    fn read_files(&mut self) -> Result<(), Problem> {
        Ok(())
    }

    /// Mistakes that involve more than one value.
    fn problems(&self) -> Vec<Problem>;

    /// The paths among the settings, by key. One in a file is relative to that file.
    fn paths(&mut self) -> Vec<(String, &mut [PathBuf])> {
        Vec::new()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(crate) String);

/// One value that replaces the file's, from `--set` or a ROS parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    pub key: String,
    pub value: Value,
}

impl Override {
    pub fn new(key: &str, value: impl Into<Value>) -> Self {
        Self { key: key.trim().to_lowercase(), value: value.into() }
    }

    fn covers(&self, key: &str) -> bool {
        let within = |inner: &str, outer: &str| format!("{inner}.").starts_with(&format!("{outer}."));
        within(key, &self.key) || within(&self.key, key)
    }

    fn apply_to(&self, root: &mut Value) {
        let slot = self.key.split('.').fold(root, |section, name| {
            if !section.is_object() {
                *section = Value::Object(Map::new());
            }
            &mut section[name]
        });
        *slot = self.value.clone();
    }
}

impl FromStr for Override {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE, such as arm.table_z=-0.02")?;
        // A value that is not YAML, such as a path with a colon in it, is plain text.
        Ok(Self::new(key, parse_yaml(value).unwrap_or_else(|_| value.into())))
    }
}

pub fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// Reads a file that a person may have saved: UTF-8 of at most 1 MiB, with or without a byte-order mark.
pub fn read_text(path: &Path) -> io::Result<String> {
    let mut file = std::fs::File::open(path)?.take((1 << 20) + 1);
    let text = io::read_to_string(&mut file);
    if file.limit() == 0 {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, "it is larger than 1 MiB"));
    }
    Ok(text?.trim_start_matches('\u{feff}').to_owned())
}

/// Reads the text that is shipped under `name`, or else the file of that name.
pub fn load<T: Settings>(name: &Path, shipped: &[(&str, &str)], overrides: &[Override]) -> Result<T, ConfigError> {
    if let Some((name, text)) = shipped.iter().find(|(known, _)| name == Path::new(known)) {
        return parse(name, text, overrides);
    }
    let text = read_text(name).map_err(|error| {
        let names: Vec<&str> = shipped.iter().map(|(name, _)| *name).collect();
        ConfigError(format!(
            "cannot read {}: {error}. Give a UTF-8 YAML file, or one of: {}",
            name.display(),
            names.join(", ")
        ))
    })?;
    if T::NEEDS_A_KEY && parse_yaml(&text).is_ok_and(|settings| settings.is_null()) {
        let cure = "Write your settings in it, or leave it out to get the defaults";
        return Err(ConfigError(format!("{} is empty, or has only comments. {cure}", name.display())));
    }
    parse_in(name.parent().unwrap_or(Path::new("")), &name.display().to_string(), &text, overrides)
}

fn with_paths_from<T: Settings>(folder: &Path, mut settings: T, overrides: &[Override]) -> T {
    for (key, paths) in settings.paths() {
        for path in paths {
            if let (Ok(rest), Some(home)) = (path.strip_prefix("~"), std::env::home_dir()) {
                *path = home.join(rest);
            } else if !overrides.iter().any(|given| given.covers(&key)) {
                *path = folder.join(&path);
            }
        }
    }
    settings
}

pub fn parse<T: Settings>(origin: &str, text: &str, overrides: &[Override]) -> Result<T, ConfigError> {
    parse_in(Path::new(""), origin, text, overrides)
}

fn parse_in<T: Settings>(folder: &Path, origin: &str, text: &str, overrides: &[Override]) -> Result<T, ConfigError> {
    let report = |problems: Vec<Problem>| {
        let lines = problems.iter().take(MAX_PROBLEMS).map(|Problem { key, message }| {
            let place = match line_of(text, key) {
                _ if overrides.iter().any(|given| given.covers(key)) => "override".to_owned(),
                Some(line) => format!("{origin}:{line}"),
                None => origin.to_owned(),
            };
            format!("{place}: {key}{}{message}", if key.is_empty() { "" } else { ": " })
        });
        let more = (problems.len() > MAX_PROBLEMS).then(|| format!("{origin}: there are more mistakes"));
        let space = no_break_space(text).map(|cause| format!("{origin}: {cause}"));
        ConfigError(lines.chain(more).chain(space).collect::<Vec<_>>().join("\n"))
    };
    let schema = schema_of::<T>();
    let mut root =
        parse_yaml(text).map_err(|error| ConfigError(format!("{origin}: {}", yaml_mistake(text, &error))))?;
    // The file is checked first so that its keys are in one letter case when the overrides land.
    let mut problems = check::conform(&mut root, &schema);
    if !overrides.is_empty() {
        problems.retain(|problem| !overrides.iter().any(|given| given.key == problem.key));
        if problems.is_empty() {
            overrides.iter().for_each(|given| given.apply_to(&mut root));
            problems = check::conform(&mut root, &schema);
        }
    }
    if !problems.is_empty() {
        return Err(report(problems));
    }
    let settings = T::deserialize(root).map_err(|error| ConfigError(format!("{origin}: {error}")))?;
    let mut settings = with_paths_from(folder, settings, overrides);
    settings.read_files().map_err(|problem| report(vec![problem]))?;
    match settings.problems() {
        problems if problems.is_empty() => Ok(settings),
        problems => Err(report(problems)),
    }
}

pub fn parse_yaml(text: &str) -> Result<Value, Error> {
    // In YAML 1.1 the key `y` would be the boolean true.
    let options = || serde_saphyr::options! { strict_booleans: true };
    // A line of --- with nothing after it is no second document.
    match serde_saphyr::from_multiple_with_options(text, options())?.as_mut_slice() {
        [] => Ok(Value::Null),
        [only] => Ok(Value::take(only)),
        _ => serde_saphyr::from_str_with_options(text, options()),
    }
}

/// Why `text` is not YAML, in one line.
pub fn yaml_mistake(text: &str, error: &Error) -> String {
    let line = error.location().map(|place| format!("line {}: ", place.line())).unwrap_or_default();
    let words = match error.without_snippet() {
        Error::DuplicateMappingKey { key, .. } => {
            let key = key.as_ref().map_or("a key".to_owned(), |key| format!("the key {:?}", shortened(key, 60)));
            format!("{line}{key} is given twice; keep one, and put everything for it there")
        }
        Error::MultipleDocuments { .. } => {
            format!("{line}a second document begins here; delete the line of --- above it, so that the file is one")
        }
        Error::Budget { .. } => format!("{line}it is nested too deeply, or too large"),
        _ => {
            let words = error.render_with_formatter(&UserMessageFormatter);
            words.lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned()
        }
    };
    no_break_space(text).map_or_else(|| words.clone(), |cause| format!("{words}; {cause}"))
}

/// Points out a no-break space. It comes with text pasted from a web page, and looks like any other.
fn no_break_space(text: &str) -> Option<String> {
    let (_, number) = text.lines().zip(1..).find(|(line, _)| line.contains('\u{a0}'))?;
    Some(format!("line {number} has a no-break space; type a plain one in its place"))
}

/// The line on which a dotted key is written, found by looking for each of its parts in turn.
fn line_of(text: &str, key: &str) -> Option<usize> {
    let lines: Vec<String> = text.lines().map(|line| line.split('#').next().unwrap_or("").to_lowercase()).collect();
    let mut found = None;
    for part in key.split('.').filter(|part| !part.is_empty()) {
        let mut rest = lines.iter().enumerate().skip(found.unwrap_or(0));
        let hit = match part.parse::<usize>() {
            Ok(index) => rest.filter(|(_, line)| line.trim_start().starts_with('-')).nth(index),
            Err(_) => rest.find(|(_, line)| {
                line.split([' ', '{', ',', '\u{feff}']).any(|word| word.strip_suffix(':') == Some(part))
            }),
        };
        found = hit.map(|(index, _)| index).or(found);
    }
    found.map(|index| index + 1)
}
