//! Imports point one way, and logic stays free of clocks and sleeps.

use std::fs;
use std::path::{Path, PathBuf};

/// A module imports only from rows above its own.
const ROWS: &[&[&str]] = &[
    &["model"],
    &["config", "store", "process", "http"],
    &["arm", "base", "vision", "skills", "bag"],
    &["safety", "desk"],
    &["drivers", "llm"],
    &["sim", "control"],
    &["robot"],
    &["behaviours", "observers"],
    &["tools"],
    &["mcp", "ros", "console", "client"],
    &["agent", "app"],
    &["cli"],
];

/// Each source file of a module, without its tests, with the module's name.
fn sources() -> Vec<(String, PathBuf, String)> {
    fn walk(path: &Path, files: &mut Vec<PathBuf>) {
        match fs::read_dir(path) {
            Ok(entries) => entries.for_each(|entry| walk(&entry.unwrap().path(), files)),
            Err(_) => files.push(path.to_owned()),
        }
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = Vec::new();
    walk(&root, &mut files);
    let source = |path: PathBuf| {
        let inside = path.strip_prefix(&root).unwrap().with_extension("");
        let module = inside.iter().next()?.to_str()?.to_owned();
        let is_ours = path.extension()? == "rs" && !["bin", "lib", "main"].contains(&module.as_str());
        let text = fs::read_to_string(&path).ok().filter(|_| is_ours && !inside.iter().any(|part| part == "tests"))?;
        Some((module, path, text.split("#[cfg(test)]\nmod tests {").next()?.to_owned()))
    };
    files.into_iter().filter_map(source).collect()
}

fn row(module: &str) -> usize {
    ROWS.iter().position(|row| row.contains(&module)).unwrap_or_else(|| panic!("{module} is in no row"))
}

#[test]
fn a_module_imports_only_from_rows_above_its_own() {
    let mut imports = 0;
    for (module, path, text) in sources() {
        for after in text.split("crate::").skip(1) {
            let names =
                after.strip_prefix('{').map_or(after.split([' ', ',']).next(), |list| list.split('}').next()).unwrap();
            for name in names.split(',') {
                let imported =
                    name.trim().split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap();
                assert!(imported == module || row(imported) < row(&module), "{} imports {imported}", path.display());
                imports += 1;
            }
        }
    }
    assert!(imports > 100, "found only {imports} imports");
}

#[test]
fn logic_neither_sleeps_nor_reads_a_real_clock() {
    let logic = ["arm", "base", "safety", "control", "behaviours"];
    for (_, path, text) in sources().into_iter().filter(|(module, ..)| logic.contains(&module.as_str())) {
        for banned in ["Instant::now", "SystemTime::now", "SteadyClock", "thread::sleep", "std::fs"] {
            assert!(!text.contains(banned), "{} uses {banned}", path.display());
        }
    }
}

#[test]
fn no_tool_can_read_the_simulators_truth() {
    let behind_tools = ["control", "robot", "behaviours", "tools"];
    for (_, path, text) in sources().into_iter().filter(|(module, ..)| behind_tools.contains(&module.as_str())) {
        assert!(!text.contains("sim::"), "{} uses the simulator", path.display());
    }
}
