//! For the tests of drivers. The programs are built without it.

use crate::*;

/// A permit as of `now`, from a gate of the test's own.
pub fn permit(now: Time) -> Permit {
    let (mut gate, key) = Gate::new(None, Switches::default(), CollisionMonitor::default(), 1);
    let request = Request::new(1, Caller::new(Source::Reins, "test"), gate.epoch());
    let demand = Demand::new(MotionKind::Single, &[Device::Arm]);
    let admitted =
        gate.grant(&key, now, &request, None, Scope::default()).and_then(|()| gate.admit(now, &request, &demand));
    admitted.and_then(|_| gate.permit(now, &request)).expect("an open gate permits a motion")
}
