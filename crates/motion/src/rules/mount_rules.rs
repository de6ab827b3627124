//! What an arm that rides on the car asks of a drive.

use reins_model::{ArmLimits, ArmState, Code, Refusal};

/// A joint that turns faster than this is moving. A ride shakes it less.
const SHAKING: f64 = 20f64.to_radians();

/// Whether the car may drive with its arm as it is. `is_claimed` says that a motion of the arm is under way.
pub fn check_arm_is_stowed(limits: &ArmLimits, arm: Option<&ArmState>, is_claimed: bool) -> Result<(), Refusal> {
    let Some(mount) = &limits.mount else { return Ok(()) };
    let Some(arm) = arm.filter(|arm| arm.fault.is_none()) else {
        let message =
            "The arm on the car does not answer, so it may stick out, and the car does not drive. Tell the user.";
        return Err(Refusal::new(Code::Device, message));
    };
    if is_claimed || arm.velocities.iter().any(|velocity| velocity.abs() > SHAKING) {
        return Err(Refusal::new(
            Code::Busy,
            "The car does not drive while its arm moves. Call again when it is at rest.",
        ));
    }
    if mount.is_folded(&limits.model, &limits.home, &arm.joints, arm.opening) {
        return Ok(());
    }
    let message = "The arm sticks out beyond the car, so the car does not drive. Fold it with go_home (InitArmPose), \
        which keeps what it holds, then call again.";
    Err(Refusal::new(Code::Rule, message))
}
