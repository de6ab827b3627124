//! Reads `--params-file` beside ROS, which does not say under which node's name it found a key.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use serde_json::Value;
use serde_saphyr::options::DuplicateKeyPolicy;

use crate::config::yaml::schema_of;
use crate::config::{Config, read_text};
use crate::model::misspelt;

/// Every node's own parameter, which is no key of the config.
pub(super) const SIM_TIME: &str = "use_sim_time";

const EVERY_NODE: [&str; 2] = ["/**", "**"];

/// A parameter's name up to its first dot.
pub fn section_of(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

/// The keys that are meant for other nodes: given to every node, not to this one by name, and no section of the config.
/// It refuses a node name that r2r would pass over, which could leave a limit wider than its owner believes.
pub fn foreign_keys(arguments: &[OsString], name: &str, full_name: &str) -> anyhow::Result<BTreeSet<String>> {
    let after = |flag| arguments.windows(2).filter(move |pair| pair[0] == flag).map(|pair| &pair[1]);
    let typed = after("-p").chain(after("--param")).filter_map(|rule| rule.to_str()?.split_once(":="));
    let mut ours: BTreeSet<_> =
        typed.filter_map(|(key, _)| key.rsplit(':').next()).map(|key| section_of(key).to_owned()).collect();
    let mut shared = BTreeSet::new();
    for path in after("--params-file").map(Path::new) {
        let lenient = serde_saphyr::options! { strict_booleans: true, duplicate_keys: DuplicateKeyPolicy::LastWins };
        let file = read_text(path).ok().and_then(|text| serde_saphyr::from_str_with_options(&text, lenient).ok());
        for (node, parameters) in nodes_in("", &file.unwrap_or_default()) {
            let keys = parameters.as_object().into_iter().flatten().map(|(key, _)| section_of(key).to_owned());
            let last = node.rsplit('/').next().unwrap_or_default();
            if EVERY_NODE.contains(&node.as_str()) {
                shared.extend(keys);
            } else if node == name || node == full_name {
                ours.extend(keys);
            } else if format!("/{node}") == full_name || (node.contains('*') && (last == name || last.contains('*'))) {
                let path = path.display();
                anyhow::bail!("{path}: reins cannot match {node}; list its parameters under /** or {full_name}");
            }
        }
    }
    let schema = schema_of::<Config>();
    let sections = || schema["properties"].as_object().into_iter().flatten().map(|(key, _)| key.as_str());
    shared.retain(|key| key != SIM_TIME && !ours.contains(key) && !sections().any(|own| own.eq_ignore_ascii_case(key)));
    for key in &shared {
        match misspelt(key, sections()) {
            Some(near) => tracing::warn!("{key:?} under /** is left to other nodes. If it is for reins, write {near}"),
            None => tracing::info!("{key:?} under /** is left to other nodes"),
        }
    }
    Ok(shared)
}

/// Each node name of a file, with its parameters. Sections may nest, as namespaces do.
fn nodes_in<'a>(above: &str, section: &'a Value) -> Vec<(String, &'a Value)> {
    let below = |(key, inner): (&String, &'a Value)| match key.as_str() {
        "ros__parameters" => vec![(above.to_owned(), inner)],
        _ if above.is_empty() => nodes_in(key, inner),
        _ => nodes_in(&format!("{}/{}", above.trim_end_matches('/'), key.trim_matches('/')), inner),
    };
    section.as_object().into_iter().flatten().flat_map(below).collect()
}
