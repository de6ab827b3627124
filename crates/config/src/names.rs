//! The checks of names that an owner chooses.

use std::collections::BTreeMap;

use super::Problem;

/// Whether it has only letters, digits and underscores, with no digit first.
pub fn is_identifier(word: &str) -> bool {
    word.starts_with(|first: char| !first.is_ascii_digit())
        && word.chars().all(|each| each.is_ascii_alphanumeric() || each == '_')
}

/// A name as a tool's parameter can have it.
pub fn as_identifier(name: &str) -> String {
    let plain = name.replace(|each: char| !each.is_ascii_alphanumeric(), "_");
    if is_identifier(&plain) { plain } else { format!("joint_{plain}") }
}

/// Checks the name of a topic or an action.
pub fn name_problem(key: &str, name: Option<&String>) -> Option<Problem> {
    let name = name?;
    let path = name.strip_prefix("~/").or(name.strip_prefix('/')).unwrap_or(name);
    let message = format!("{name:?} is no ROS name; use letters, digits and _, in parts joined by /");
    (!path.split('/').all(is_identifier)).then(|| Problem::new(key, message))
}

/// Checks the number and the names of a section's entries, which are for an arm. `check` gets each entry with its key.
pub fn entry_problems<T>(
    (section, most): (&str, usize),
    entries: &BTreeMap<String, T>,
    has_arm: bool,
    check: impl Fn(&str, &T) -> Vec<Problem>,
) -> Vec<Problem> {
    if entries.len() > if has_arm { most } else { 0 } {
        return vec![Problem::new(section, format!("are for an arm, which may have up to {most}"))];
    }
    let mut problems = Vec::new();
    for (index, (name, entry)) in entries.iter().enumerate() {
        let key = format!("{section}.{name}");
        if !is_identifier(&name.replace('-', "_")) || name.starts_with('-') {
            problems.push(Problem::new(&key, "a name takes letters, digits, - and _, with a letter first"));
        } else if entries.keys().take(index).any(|earlier| earlier.eq_ignore_ascii_case(name)) {
            problems.push(Problem::new(&key, "is given twice"));
        }
        problems.extend(check(&key, entry));
    }
    problems
}
