//! Finds the skills under a path. A broken one costs only itself.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use strum::VariantNames;

use super::skill::read;
use super::{Origin, Skill, list, markdown};
use crate::config::Group;
use crate::model::shortened;

/// How many folders one search looks into.
const MAX_FOLDERS: usize = 20_000;
/// Folders that are not searched. They hold thousands of folders, and no skill that is their owner's.
const SKIPPED: [&str; 3] = [".git", ".venv", "node_modules"];

/// Something that is wrong with a file.
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[error("{path}: {cause}")]
pub struct Finding {
    pub path: String,
    pub cause: String,
}

#[derive(Debug, Default)]
pub struct Found {
    /// The skills, each with the file that declares it.
    pub skills: Vec<(PathBuf, Skill)>,
    /// Why a skill was left out.
    pub problems: Vec<Finding>,
    /// What is allowed, but may be a slip.
    pub warnings: Vec<Finding>,
}

/// Finds the skills at `path`: a `SKILL.md`, a list, a folder with one of those, or a folder of such folders.
pub fn find(path: &Path, origin: Origin) -> Found {
    let mut found = Found::default();
    match fs::metadata(path) {
        Err(error) => found.refuse(path, format!("cannot read it: {error}")),
        Ok(metadata) if metadata.is_dir() => found.search(path, origin),
        Ok(_) if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json")) => found.add_list(path, origin),
        Ok(_) => found.add_markdown(path, origin),
    }
    if found.skills.is_empty() && found.problems.is_empty() && origin != Origin::Saved {
        found.refuse(path, format!("there is no skill here, in a {} or a {}", markdown::FILE, list::FILE));
    }
    found
}

impl Found {
    pub(super) fn refuse(&mut self, path: &Path, cause: String) {
        self.problems.push(Finding { path: path.display().to_string(), cause });
    }

    fn search(&mut self, top: &Path, origin: Origin) {
        let (mut waiting, mut seen) = (vec![top.to_owned()], HashSet::new());
        while let Some(folder) = waiting.pop() {
            if seen.len() == MAX_FOLDERS {
                return self.refuse(top, format!("it has over {MAX_FOLDERS} folders; name the one with the skills"));
            }
            // A link may lead to a folder twice, or in a loop.
            if seen.insert(folder.canonicalize().unwrap_or_else(|_| folder.clone())) {
                waiting.extend(self.add_folder(&folder, origin).into_iter().rev());
            }
        }
    }

    /// Adds a folder's skills, and returns its subfolders to search. Hidden ones come last, so they lose a name clash.
    fn add_folder(&mut self, folder: &Path, origin: Origin) -> Vec<PathBuf> {
        let mut inside: Vec<PathBuf> = match fs::read_dir(folder) {
            Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
            Err(error) => {
                self.refuse(folder, format!("cannot read it: {error}"));
                Vec::new()
            }
        };
        inside.sort_by_cached_key(|path| (name_of(path).starts_with('.'), path.clone()));
        let named = |name| inside.iter().find(|path| name_of(path).eq_ignore_ascii_case(name));
        if let Some(path) = named(markdown::FILE) {
            // Whatever else is in a skill's folder belongs to that skill.
            self.add_markdown(path, origin);
            return Vec::new();
        }
        if let Some(path) = named(list::FILE) {
            self.add_list(path, origin);
        }
        inside.retain(|path| path.is_dir() && !SKIPPED.contains(&name_of(path).as_str()));
        inside
    }

    fn add_markdown(&mut self, path: &Path, origin: Origin) {
        if name_of(path) != markdown::FILE {
            return self.refuse(path, format!("a skill's file must be named exactly {}", markdown::FILE));
        }
        let folder = std::path::absolute(path).ok().and_then(|path| Some(name_of(path.parent()?))).unwrap_or_default();
        let parsed = read(path).map_err(|cause| vec![cause]).and_then(|text| markdown::parse(&folder, &text, origin));
        self.add(path, "", parsed);
    }

    fn add_list(&mut self, path: &Path, origin: Origin) {
        let entries = match read(path).and_then(|text| list::entries(&text)) {
            Ok(entries) => entries,
            Err(cause) => return self.refuse(path, cause),
        };
        for (entry, number) in entries.iter().zip(1..) {
            let folder = path.parent().unwrap_or(Path::new(""));
            self.add(path, &format!("skill {number}: "), list::parse(folder, entry, origin));
        }
    }

    pub(super) fn add(&mut self, path: &Path, place: &str, parsed: Result<Skill, Vec<String>>) {
        let skill = match parsed {
            Ok(skill) => skill,
            Err(causes) => return causes.iter().for_each(|cause| self.refuse(path, format!("{place}{cause}"))),
        };
        if let Some((first, other)) = self.skills.iter().find(|(_, other)| other.id == skill.id) {
            // Installers put a copy into each agent's folder.
            if *other == skill && first != path {
                return;
            }
            return self.refuse(path, format!("{place}the id {} is already taken in {}", skill.id, first.display()));
        }
        for name in skill.unknown_groups() {
            let (name, groups) = (shortened(name, 60), Group::VARIANTS.join(", "));
            let cause = format!("{place}the group {name:?} opens nothing in reins, whose groups are {groups}");
            self.warnings.push(Finding { path: path.display().to_string(), cause });
        }
        self.skills.push((path.to_owned(), skill));
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
