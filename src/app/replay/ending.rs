//! How a command ended, in the recording or in the replay.

use std::sync::Arc;

use crate::model::{Applied, ApprovalId, ArmPlace, Code, Whereabouts};

#[derive(Default)]
pub struct Ending {
    pub code: Option<Code>,
    pub message: String,
    pub applied: Option<Applied>,
    pub whereabouts: Option<Arc<Whereabouts>>,
    pub request_id: Option<ApprovalId>,
}

impl Ending {
    pub fn arm(&self) -> Option<&ArmPlace> {
        self.whereabouts.as_ref()?.arm.as_ref()
    }

    /// Whether something from outside ended a motion on its way, so that where it ended is a matter of timing.
    pub fn was_interrupted(&self) -> bool {
        use Code::*;
        self.applied.is_some()
            && matches!(self.code, Some(Disabled | Stopped | NoGo | Busy | Cancelled | Stuck | Device))
    }
}
