//! Runs `tests/outside/opencv_judge.py`, for the tests and the benchmark.

use std::process::Command;

use reins::vision::{Picture, Pixels};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub fn ask<T: DeserializeOwned>(arguments: &[&str]) -> T {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/outside/opencv_judge.py");
    let output = Command::new("python3").arg(script).args(arguments).output().expect("python3 is on the PATH");
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{complaint}\nIs tests/outside/requirements.txt installed?");
    serde_json::from_slice(&output.stdout).unwrap()
}

/// OpenCV's 200 pictures, each with its `dictionary`, what was `drawn`, what OpenCV `found`, and in how many `seconds`.
pub fn drawn_pictures() -> Vec<(Picture, Value)> {
    let folder = tempfile::tempdir().unwrap();
    let read = |case: &Value| std::fs::read(case["path"].as_str().unwrap()).unwrap();
    let cases: Vec<Value> = ask(&["draw", folder.path().to_str().unwrap()]);
    assert_eq!(cases.len(), 200);
    cases.into_iter().map(|case| (Picture::new(640, 480, Pixels::Grey, read(&case)).unwrap(), case)).collect()
}
