//! The arguments of `run_routine`, on a robot that has GO.
#![no_main]

use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use reins_fuzz::{check_call, seed};
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(4);

fn samples() -> Vec<String> {
    let shipped: Vec<Value> = serde_json::from_str(include_str!("../../config/routines.json")).unwrap();
    let steps = json!([
        {"tool": "move_to_pose", "arguments": {"x": 0.2, "y": 0.05, "z": 0.04}},
        {"tool": "move_by", "arguments": {"up_m": -0.02}},
        {"tool": "go_home"},
    ]);
    let calls = shipped.iter().flat_map(|it| [json!({"name": it["name"]}), json!({"steps": it["steps"], "repeat": 2})]);
    let others = [json!({"steps": steps}), json!({"steps": steps, "dry_run": true})];
    calls.chain(others).map(|call| call.to_string()).collect()
}

fuzz_target!(init: seed("routines", samples()), |input: &[u8]| {
    if let Ok(arguments) = serde_json::from_slice(input) {
        check_call("run_routine", arguments, PATIENCE);
    }
});
