//! Checks the names by which a request gives an arm's joints.

use reins_model::{ArmLimits, Code, Refusal, shortened};

pub(super) fn refuse_joints(limits: &ArmLimits, code: Code, problem: &str) -> Result<(), Refusal> {
    Err(Refusal::new(code, format!("{problem} The joints are {}.", limits.joint_names().join(", "))))
}

pub(super) fn check_joint_names<'a>(
    limits: &ArmLimits,
    names: impl Iterator<Item = &'a String>,
) -> Result<(), Refusal> {
    let refuse = |code, problem: &str| refuse_joints(limits, code, problem);
    let mut named = Vec::new();
    for name in names {
        match limits.index_of(name) {
            None => return refuse(Code::UnknownParameter, &format!("There is no joint {:?}.", shortened(name, 60))),
            Some(index) if named.contains(&index) => {
                return refuse(Code::UnknownParameter, &format!("{name} is named twice."));
            }
            Some(index) => named.push(index),
        }
    }
    if named.is_empty() { refuse(Code::MissingParameter, "Name at least one joint.") } else { Ok(()) }
}
