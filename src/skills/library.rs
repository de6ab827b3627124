//! The skills of one server, and which of them are active.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::skill::{Causes, check_id, check_size, check_summary};
use super::{Finding, Found, Origin, SHIPPED, Skill, find, markdown};
use crate::config::Group;
use crate::model::{Code, Refusal, shortened};

pub const MAX_SAVED: usize = 100;

pub struct Library {
    catalogue: Mutex<Catalogue>,
    /// Where saved skills live; with none, they last as long as the process. Held through each
    /// change, so that the disk and the catalogue agree and no reader waits for the disk.
    saved_in: Mutex<Option<PathBuf>>,
}

struct Catalogue {
    skills: Vec<Arc<Skill>>,
    active: BTreeSet<String>,
}

impl Library {
    /// Loads the shipped skills, then the owner's, which may replace them, then the saved ones, which may
    /// replace neither. It also gives whatever is wrong with the files.
    pub fn open(dirs: &[PathBuf], saved_in: Option<PathBuf>) -> (Self, Vec<Finding>) {
        let (mut all, mut warnings) = (Found::default(), Vec::new());
        let mut merge = |all: &mut Found, found: Found| {
            all.problems.extend(found.problems);
            warnings.extend(found.warnings);
            found.skills.into_iter().for_each(|(path, skill)| all.add(&path, "", Ok(skill)));
        };
        dirs.iter().for_each(|dir| merge(&mut all, find(dir, Origin::Owner)));
        for (id, text) in SHIPPED {
            if all.skills.iter().all(|(_, skill)| skill.id != *id) {
                all.add(Path::new("the shipped skills"), "", markdown::parse(id, text, Origin::Shipped));
            }
        }
        if let Some(folder) = saved_in.as_ref().filter(|folder| folder.exists()) {
            merge(&mut all, find(folder, Origin::Saved));
        }
        let skills = all.skills.into_iter().map(|(_, skill)| Arc::new(skill)).collect();
        let catalogue = Mutex::new(Catalogue { skills, active: BTreeSet::new() });
        (Self { catalogue, saved_in: Mutex::new(saved_in) }, [all.problems, warnings].concat())
    }

    /// Each skill, and whether it is active.
    pub fn all(&self) -> Vec<(Arc<Skill>, bool)> {
        let catalogue = self.catalogue.lock();
        catalogue.skills.iter().map(|skill| (skill.clone(), catalogue.active.contains(&skill.id))).collect()
    }

    pub fn get(&self, id: &str) -> Result<Arc<Skill>, Refusal> {
        self.catalogue.lock().get(id)
    }

    /// Whether an active skill opens this group.
    pub fn opens(&self, group: Group) -> bool {
        let catalogue = self.catalogue.lock();
        let mut active = catalogue.skills.iter().filter(|skill| catalogue.active.contains(&skill.id));
        active.any(|skill| skill.groups().any(|opened| opened == group))
    }

    pub fn set_active(&self, id: &str, active: bool) -> Result<Arc<Skill>, Refusal> {
        let mut catalogue = self.catalogue.lock();
        let skill = catalogue.get(id)?;
        if active {
            catalogue.active.insert(skill.id.clone());
        } else {
            catalogue.active.remove(id);
        }
        Ok(skill)
    }

    /// Adds a skill of the agent's own, or replaces one. It waits for the disk.
    pub fn save(&self, id: &str, summary: &str, body: &str, cap_groups: Vec<String>) -> Result<Arc<Skill>, Refusal> {
        let (text, skill) = prepare(id, summary, body, cap_groups).map_err(|causes| {
            Refusal::new(Code::OutOfRange, format!("The skill was not saved: {}. Correct it.", causes.join("; ")))
        })?;
        let saved_in = self.saved_in.lock();
        let saved = self.all().iter().filter(|(skill, _)| skill.origin == Origin::Saved).count();
        match self.get(id) {
            Ok(old) => check_own(&old, "replaced. Save yours under another id")?,
            // It is broken, or in a later format.
            Err(_) if saved_in.iter().any(|folder| folder.join(id).join(markdown::FILE).exists()) => {
                let message = format!("A saved skill {id} exists, but could not be read. Save yours under another id.");
                return Err(Refusal::new(Code::Rule, message));
            }
            Err(_) if saved >= MAX_SAVED => {
                let message = format!("{MAX_SAVED} skills are saved, which is the limit. Call delete_skill first.");
                return Err(Refusal::new(Code::OutOfRange, message));
            }
            Err(_) => {}
        }
        saved_in.iter().try_for_each(|folder| write(&folder.join(id), &text)).map_err(disk_failed)?;
        let (skill, mut catalogue) = (Arc::new(skill), self.catalogue.lock());
        catalogue.skills.retain(|other| other.id != id);
        catalogue.skills.push(skill.clone());
        Ok(skill)
    }

    /// Deletes a skill that the agent saved. It waits for the disk.
    pub fn delete(&self, id: &str) -> Result<(), Refusal> {
        let saved_in = self.saved_in.lock();
        check_own(self.get(id)?.as_ref(), "deleted. Call deactivate_skill to put it aside")?;
        if let Some(folder) = saved_in.as_ref().map(|folder| folder.join(id)).filter(|folder| folder.exists()) {
            std::fs::remove_dir_all(folder).map_err(disk_failed)?;
        }
        let mut catalogue = self.catalogue.lock();
        catalogue.skills.retain(|skill| skill.id != id);
        catalogue.active.remove(id);
        Ok(())
    }
}

impl Catalogue {
    fn get(&self, id: &str) -> Result<Arc<Skill>, Refusal> {
        self.skills.iter().find(|skill| skill.id == id).cloned().ok_or_else(|| {
            let ids: Vec<&str> = self.skills.iter().map(|skill| skill.id.as_str()).collect();
            let message =
                format!("There is no skill with the id {:?}. Give one of: {}.", shortened(id, 70), ids.join(", "));
            Refusal::new(Code::NotFound, message)
        })
    }
}

/// A skill's file, and the skill as a later start will read it from there.
fn prepare(id: &str, summary: &str, body: &str, cap_groups: Vec<String>) -> Result<(String, Skill), Vec<String>> {
    let (summary, origin) = (summary.split_whitespace().collect::<Vec<_>>().join(" "), Origin::Saved);
    let (tidied, needs) = (markdown::tidied(body), Vec::new());
    let skill = Skill { id: id.into(), summary, body: tidied, cap_groups, needs, origin, front_matter: None };
    let text = markdown::render(&skill);
    let mut causes = Causes::default();
    causes.keep(check_id("id", id));
    causes.keep(skill.check_brevity().and_then(|()| check_summary("summary", &skill.summary)));
    causes.keep(if body.trim().is_empty() { Err("the body is empty".into()) } else { check_size(text.len()) });
    causes.or(())?;
    markdown::parse(id, &text, origin).map(|skill| (text, skill))
}

fn check_own(skill: &Skill, cannot_be: &str) -> Result<(), Refusal> {
    let whose = match skill.origin {
        Origin::Saved => return Ok(()),
        Origin::Shipped => "is shipped with the robot",
        Origin::Owner => "is the owner's",
    };
    Err(Refusal::new(Code::Rule, format!("The skill {} {whose}, and cannot be {cannot_be}.", skill.id)))
}

/// Replaces the file whole or not at all.
fn write(folder: &Path, text: &str) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(folder.join(markdown::FILE))?;
    Ok(())
}

fn disk_failed(error: io::Error) -> Refusal {
    Refusal::new(Code::Device, format!("The saved skills cannot be changed on disk ({error}). Tell the user."))
}
