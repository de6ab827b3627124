//! Imports point one way, and logic stays free of clocks and sleeps. Cargo keeps the order of the crates.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// A module of the node imports only from rows above its own. The first row is the other crates.
const ROWS: &[&[&str]] = &[
    &["safety", "model", "config", "arm", "base", "rules", "hands", "vision", "drivers", "sim"],
    &["store", "http"],
    &["skills", "bag", "desk", "llm"],
    &["control"],
    &["robot"],
    &["behaviours", "observers"],
    &["tools"],
    &["mcp", "ros", "console", "client"],
    &["agent", "app"],
    &["cli"],
];

/// A source file, without its tests.
struct Source {
    /// A module of the node, or another crate's folder.
    unit: String,
    is_node: bool,
    path: PathBuf,
    text: String,
}

fn sources() -> Vec<Source> {
    fn walk(path: &Path, files: &mut Vec<PathBuf>) {
        match fs::read_dir(path) {
            Ok(entries) => entries.for_each(|entry| walk(&entry.unwrap().path(), files)),
            Err(_) => files.push(path.to_owned()),
        }
    }
    let (root, mut files) = (Path::new(env!("CARGO_MANIFEST_DIR")), Vec::new());
    ["src", "crates"].into_iter().for_each(|folder| walk(&root.join(folder), &mut files));
    let source = |file: PathBuf| {
        let path = file.strip_prefix(root).unwrap().to_owned();
        let inside = path.with_extension("");
        let unit = inside.iter().nth(1)?.to_str()?.to_owned();
        let is_ours = path.extension()? == "rs" && !["bin", "lib", "main"].contains(&unit.as_str());
        let text = fs::read_to_string(file).ok().filter(|_| is_ours && !inside.iter().any(|part| part == "tests"))?;
        let text = text.split("#[cfg(test)]\nmod tests {").next()?.to_owned();
        Some(Source { unit, is_node: path.starts_with("src"), path, text })
    };
    files.into_iter().filter_map(source).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

#[track_caller]
fn assert_none_uses(units: &[&str], banned: &[&str]) {
    let sources = sources();
    for unit in units {
        assert!(sources.iter().any(|source| source.unit == *unit), "there is no {unit}");
    }
    for Source { path, text, .. } in sources.iter().filter(|source| units.contains(&source.unit.as_str())) {
        banned.iter().for_each(|banned| assert!(!text.contains(banned), "{} uses {banned}", path.display()));
    }
}

#[test]
fn a_module_imports_only_from_rows_above_its_own() {
    let row =
        |unit: &str| ROWS.iter().position(|row| row.contains(&unit)).unwrap_or_else(|| panic!("{unit} has no row"));
    let mut imports = 0;
    for Source { unit, path, text, .. } in sources().into_iter().filter(|source| source.is_node) {
        for after in text.split("crate::").skip(1) {
            let names =
                after.strip_prefix('{').map_or(after.split([' ', ',']).next(), |list| list.split('}').next()).unwrap();
            for imported in names.split(',').filter_map(|name| words(name).next()) {
                assert!(imported == unit || row(imported) < row(&unit), "{} imports {imported}", path.display());
                imports += 1;
            }
        }
    }
    assert!(imports > 100, "found only {imports} imports");
}

impl Source {
    /// The items that it defines for other files. A module's children see its private ones too.
    fn exports(&self) -> impl Iterator<Item = &str> {
        const KINDS: [&str; 7] = ["struct", "enum", "trait", "type", "fn", "const", "static"];
        let items = self.text.lines().filter(|line| {
            line.starts_with("pub") || (self.path.ends_with("mod.rs") && line.starts_with(char::is_alphabetic))
        });
        items.filter_map(|line| {
            let mut rest = words(line).skip_while(|word| ["pub", "super", "crate", "async"].contains(word)).peekable();
            rest.next_if(|word| KINDS.contains(word))?;
            rest.find(|word| *word != "fn")
        })
    }

    /// The paths that it takes from its own unit. A re-export is no import.
    fn imports(&self) -> impl Iterator<Item = &str> {
        let is_inside = |path: &&str| match words(path).collect::<Vec<_>>()[..] {
            ["super", ..] => true,
            ["crate", unit, ..] => !self.is_node || unit == self.unit,
            [child, ..] => self.text.contains(&format!("mod {child};")),
            [] => false,
        };
        self.text.split("\nuse ").skip(1).filter_map(|rest| rest.split(';').next()).filter(is_inside)
    }
}

#[test]
fn no_files_import_each_other() {
    let sources = sources();
    let mut imported: BTreeMap<&Path, BTreeSet<&Path>> = BTreeMap::new();
    for source in &sources {
        let kin = || sources.iter().filter(|other| other.unit == source.unit && other.path != source.path);
        let shared = |other: &&Source| other.path.iter().zip(&source.path).take_while(|(a, b)| a == b).count();
        for path in source.imports() {
            let module = |name| kin().filter(|other| other.path.ends_with(format!("{name}.rs"))).max_by_key(shared);
            let definer = |name| kin().filter(|other| other.exports().any(|export| export == name)).max_by_key(shared);
            let named: Vec<_> = match words(path.split('{').next().unwrap()).skip(1).filter_map(module).last() {
                Some(module) => vec![module],
                None => words(path).filter_map(|name| definer(name).or(module(name))).collect(),
            };
            imported.entry(&source.path).or_default().extend(named.iter().map(|other| other.path.as_path()));
        }
    }
    assert!(imported.values().flatten().count() > 400);
    // Files that import nothing that is left, or that nothing left imports, are in no circle.
    loop {
        let before = imported.clone();
        imported.values_mut().for_each(|targets| targets.retain(|target| before.contains_key(target)));
        imported.retain(|file, targets| !targets.is_empty() && before.values().any(|others| others.contains(file)));
        if imported == before {
            break;
        }
    }
    assert!(imported.is_empty(), "{imported:#?}");
}

#[test]
fn logic_neither_sleeps_nor_reads_a_real_clock() {
    let banned = ["Instant::now", "SystemTime::now", "SteadyClock", "thread::sleep", "std::fs"];
    assert_none_uses(&["core", "motion", "control", "behaviours"], &banned);
}

#[test]
fn tool_names_do_not_reach_below_the_tools() {
    assert_none_uses(&["core", "model", "motion", "drivers", "sim", "control", "robot", "behaviours"], &["ToolName"]);
}

#[test]
fn no_tool_can_read_the_simulators_truth() {
    assert_none_uses(&["control", "robot", "behaviours", "tools"], &["sim::"]);
}
