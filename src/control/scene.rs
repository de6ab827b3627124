//! The one planning scene of a running robot.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::arm::{Configuration, PlanningScene};

/// The scene that the arm's motions are planned in now.
#[derive(Clone)]
pub struct SharedScene(Arc<Mutex<Arc<PlanningScene>>>);

impl SharedScene {
    pub fn new(scene: PlanningScene) -> Self {
        Self(Arc::new(Mutex::new(Arc::new(scene))))
    }

    pub fn current(&self) -> Arc<PlanningScene> {
        self.0.lock().clone()
    }

    /// Changes the scene. A plan that was checked before this does not begin.
    pub fn update<T>(&self, change: impl FnOnce(&mut PlanningScene) -> T) -> T {
        change(Arc::make_mut(&mut self.0.lock()))
    }

    pub(super) fn follow_gripper(&self, arm: &Configuration) {
        if !self.current().agrees_with(arm) {
            self.update(|scene| scene.follow_gripper(arm));
        }
    }
}
