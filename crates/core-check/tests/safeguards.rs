//! Shows that the model checker can fail: it is run on copies of the core that each lack one safeguard.

use std::fs;
use std::path::Path;
use std::process::Command;

/// The promise that must break, a file of the core, a piece of it, and what takes that piece's place.
const SABOTAGE: &[(&str, &str, &str, &str)] = &[
    ("1.", "gate.rs", "self.go.take().is_some()", "self.go.is_some()"),
    ("1.", "gate.rs", "self.end_go(now, GoEnd::Expired);", ""),
    ("2.", "stop_request.rs", "self.owed |= !leased", "self.owed |= false && !leased"),
    ("3.", "gate.rs", "request.epoch >= self.stopped_in", "request.epoch >= Epoch(0)"),
    ("4.", "gate.rs", "_ if request.epoch != self.epoch() => Denial::Halted,", ""),
    ("4.", "gate.rs", "request.staleness.map_or", "request.staleness.filter(|_| false).map_or"),
    ("4.", "gate.rs", "if !is_current {", "if false {"),
    ("5.", "gate.rs", "span.min(STREAM_LEASE)", "span.min(MAX_LEASE)"),
    ("9.", "claims.rs", "return Err(Denial::Busy(device));", ""),
    ("nothing moves outside", "scope.rs", "self.only.is_empty() ||", "true ||"),
    ("nothing moves outside", "gate/approval.rs", "admission.scope.check_speed(demand)", "Ok(())"),
    ("nothing moves outside", "gate.rs", "go.scope != scope", "go.scope != scope && false"),
    ("an approval runs", "gate.rs", "self.withdraw(now, id);", ""),
    ("an approval runs", "gate.rs", "now >= request.ends", "now >= request.ends && false"),
    ("an approval runs", "gate/approval.rs", "&& it.caller == request.caller", ""),
    (
        "no approval outlives",
        "gate.rs",
        "self.approvals.end(now, |_| true);",
        "self.approvals.end(now, |it| !it.is_approved);",
    ),
    ("no request is buried", "approvals.rs", "self.last_id.0 += 1;", "self.last_id.0 += 1; self.open.pop();"),
];

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

#[test]
#[ignore = "compiles the core once for each safeguard"]
fn the_checker_fails_without_any_one_safeguard() {
    let (root, copy) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), tempfile::tempdir().unwrap());
    run(Command::new("cp")
        .current_dir(&root)
        .args(["-r", "Cargo.toml", "Cargo.lock", "crates", "src", "benches"])
        .arg(copy.path()));
    let mut missed = String::new();
    for &(promise, file, safeguard, instead) in SABOTAGE {
        let path = copy.path().join("crates/core/src").join(file);
        let whole = fs::read_to_string(&path).unwrap();
        assert_eq!(whole.matches(safeguard).count(), 1, "{safeguard}");
        fs::write(&path, whole.replace(safeguard, instead)).unwrap();
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(copy.path()).env("CARGO_TARGET_DIR", copy.path().join("target"));
        let test = if promise.ends_with('.') { "any_length" } else { "leave" };
        let output =
            run(cargo.args(["test", "--offline", "--package", "reins-core-check", "--test", "promises", test]));
        if !output.contains(&format!("broken: {promise}")) {
            missed += &format!("without {safeguard}:\n{output}\n");
        }
        fs::write(&path, whole).unwrap();
    }
    assert!(missed.is_empty(), "{missed}");
}
