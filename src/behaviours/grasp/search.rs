//! Looks for a block, and if need be behind the arm.

use super::{Block, configuration, sequence};
use crate::arm::Planner;
use crate::behaviours::Steps;
use crate::control::SharedScene;
use crate::model::{Code, Refusal};
use crate::robot::{Camera, MarkerDetections};

/// The block that wears the marker, and the others that were seen.
pub async fn find(
    steps: &Steps,
    planner: &Planner,
    scene: &SharedScene,
    id: u16,
) -> Result<(Block, Vec<Block>), Refusal> {
    let (table_z, usual) = (planner.limits().table_z, steps.robot().cameras().markers().block_size_m);
    let shows_it = |view: &MarkerDetections| view.markers.iter().any(|marker| marker.id == id);
    let others = |views: &[MarkerDetections]| -> Vec<Block> {
        views.iter().flat_map(|view| Block::all_in(view, table_z, usual)).filter(|block| block.id != id).collect()
    };
    let (mut views, mut earlier) = (look(steps).await?, Vec::new());
    let mut searched = "The arm may hide it, which only a call that is no dry run can find out.";
    if !views.iter().any(shows_it) && !steps.is_dry_run() {
        earlier = others(&views);
        searched = "The arm may hide it, and has no room to turn aside.";
        if let Some(motions) = sequence::aside(planner, &scene.current(), configuration(steps)?, &earlier) {
            for motion in motions {
                steps.run(motion).await?;
            }
            views = look(steps).await?;
            searched = "The arm has turned aside, and did not hide it.";
        }
    }
    match views.iter().find(|view| shows_it(view)) {
        Some(view) => Ok((Block::wearing(id, view, table_z, usual)?, [earlier, others(&views)].concat())),
        None => {
            let seen = views.iter().map(|view| format!("the camera {} sees {}", view.frame.camera, view.in_words()));
            let seen = seen.collect::<Vec<_>>().join(", and ");
            let advice = "Look with snapshot, and ask the user to uncover the block and turn its marker up.";
            Err(Refusal::new(Code::NotFound, format!("Marker {id} is not in view: {seen}. {searched} {advice}")))
        }
    }
}

/// What the arm's cameras see. One that works is enough.
async fn look(steps: &Steps) -> Result<Vec<MarkerDetections>, Refusal> {
    let uncalibrated = "No camera of the arm has been calibrated, so no marker can be placed. Tell the user.";
    let (mut views, mut failure) = (Vec::new(), Refusal::new(Code::Device, uncalibrated));
    for capture in steps.robot().cameras().on_arm().map(Camera::markers).collect::<Vec<_>>() {
        match steps.receiver(capture).await? {
            Ok(view) => views.push(view),
            Err(refusal) => failure = refusal,
        }
    }
    if views.is_empty() { Err(failure) } else { Ok(views) }
}
