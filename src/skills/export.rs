//! Writes skills out, for an agent that reads them from files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use strum::{EnumString, VariantNames};

use super::{Skill, list, markdown};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Layout {
    SkillMd,
    EspClaw,
}

/// Writes the skills' files, and returns their paths. Without `overwrite`, it writes none if any would change.
pub fn export(skills: &[Skill], layout: Layout, folder: &Path, overwrite: bool) -> anyhow::Result<Vec<PathBuf>> {
    let files = match layout {
        Layout::SkillMd => skills.iter().map(in_own_folder).collect(),
        Layout::EspClaw => list::render(skills),
    };
    let files: Vec<(PathBuf, String)> = files.into_iter().map(|(name, text)| (folder.join(name), text)).collect();
    for (index, (path, text)) in files.iter().enumerate() {
        ensure!(files[..index].iter().all(|(other, _)| other != path), "two skills would be {}", path.display());
        ensure!(
            overwrite || !path.exists() || fs::read(path).is_ok_and(|old| old == text.as_bytes()),
            "{} exists and differs, so nothing was written. Add --force to replace it",
            path.display()
        );
    }
    for (path, text) in &files {
        let written = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(path, text));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(files.into_iter().map(|(path, _)| path).collect())
}

/// A skill's path and text as a `SKILL.md`. The Agent Skills format takes no underscore in a name.
fn in_own_folder(skill: &Skill) -> (String, String) {
    let id = skill.id.replace('_', "-");
    let front_matter = skill.front_matter.as_ref().map(|text| text.replace(&skill.id, &id));
    let skill = Skill { id, front_matter, ..skill.clone() };
    (format!("{}/{}", skill.id, markdown::FILE), markdown::render(&skill))
}
