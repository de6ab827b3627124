//! What the robot's handle offers about the objects on the table.

use std::sync::Arc;

use super::{Camera, Look, PathPreview, Robot, shutting_down};
use crate::arm::{Planner, PlanningScene};
use crate::model::{Call, Command, ObjectPlace, Point, Refusal, Whereabouts};

impl Robot {
    /// Looks with one of the arm's cameras. A look that changes the scene is logged, so that a replay has it too.
    pub async fn look(&self, call: &Call, camera: &Camera) -> Result<Look, Refusal> {
        let look = camera.look().await.map_err(|_| shutting_down())??;
        if let (Ok(survey), true) = (&look.survey, call.is_logged()) {
            self.announce(call, Command::Look { camera: camera.name.clone() });
            let message = format!("the camera {} sees {}", camera.name, survey.in_words());
            self.shared.report_with(call, None, Ok(&message), Some(self.whereabouts_of_objects()));
        }
        Ok(look)
    }

    /// Where the scene has its objects, as a look's outcome says it.
    pub fn whereabouts_of_objects(&self) -> Whereabouts {
        Whereabouts { objects: Some(self.object_places()), ..Whereabouts::default() }
    }

    pub(super) fn object_places(&self) -> Vec<ObjectPlace> {
        let Some(scene) = self.planner().map(|(_, scene)| scene.current()) else { return Vec::new() };
        let standing = scene.objects().iter().map(|object| ObjectPlace::of(object, false));
        standing.chain(scene.held().map(|held| ObjectPlace::of(&held.object, true))).collect()
    }

    /// The planner and the present scene, as this call's terms bound them.
    pub fn planning_for(&self, call: &Call) -> Option<(Planner, Arc<PlanningScene>)> {
        self.planning.as_ref().map(|planning| (planning.planner_for(call), planning.scene_for(call)))
    }

    /// Makes the tip's way through several motions the path preview.
    pub fn preview(&self, points: Vec<Point>, refusal: Option<Refusal>) {
        if let Some(planning) = self.planning.as_ref().filter(|_| points.len() >= 2) {
            *planning.path_preview.lock() = Some(Arc::new(PathPreview { points, refusal }));
        }
    }
}
