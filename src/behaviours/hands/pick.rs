//! `pick`: find an object, check the whole way, pick it up, and make sure of it.

use std::f64::consts::FRAC_PI_2;

use glam::{DVec2, Vec3Swizzles, dvec2};
use serde_json::json;

use super::context::{Hands, named, unknown};
use super::looking::{Pointer, Views, no_camera};
use crate::arm::PlanningScene;
use crate::model::{ArmMotion, Code, Hints, Object, Point, Refusal, Report, Shape, Target, rounded};

/// How far outside an object's outline a position may be that means it.
const POSITION_ERROR: f64 = 0.012;
/// The confidence of an object that only the caller has described.
const DESCRIBED: f64 = 0.3;
/// A fit this good, to an object that was known before, needs no better view.
const WELL_SEEN: f64 = 0.7;
/// A height that is less sure than this gives way to the caller's hint.
const SURE_HEIGHT: f64 = 0.003;
/// An object that is seen this near to where the picked one stood has not been picked.
const STILL_THERE: f64 = 0.008;

pub async fn pick(hands: &Hands<'_>, target: &Target, hints: Hints) -> Result<Report, Refusal> {
    if hands.state()?.holding {
        let message =
            "The gripper already holds something. Put it down with place, or let go with open_gripper, first.";
        return Err(Refusal::new(Code::Rule, message));
    }
    let (found, views) = find(hands, target, hints).await?;
    let (object, heading) = hinted(found, hints, hands.planner.limits().max_width());
    let planned = hands.sequence()?.with(object.clone()).then_pick(&object, heading);
    let sequence = hands.accept("This grasp", planned.map_err(|refusal| hands.missing(object.centre, refusal)))?;
    let before = hands.scene.current();
    let mut fields = json!({"object": views.fields(&object, before.objects())});
    if hands.steps.is_dry_run() {
        fields["holding_something"] = false.into();
        let pictures = hands.picture(&views, &sequence.tip_path(), None).await;
        return Ok(hands.forecast(&format!("the way to {object}"), &sequence, fields).showing(pictures));
    }

    hands.scene.update(|scene| scene.put(object.clone()));
    let (count, mut gripped) = (sequence.motions().count(), false);
    for (index, motion) in sequence.motions().enumerate() {
        gripped |= hands.run(motion).await?.holding && *motion == ArmMotion::Close;
        hands.steps.set_progress((index + 1) as f64 / (count + 1) as f64);
    }
    let after = hands.look().await.or_else(|_| hands.steps.may_go_on().map(|()| Views::default()))?;
    let is_left = |seen: &Object| seen.colour == object.colour && seen.centre.distance(object.centre) < STILL_THERE;
    let pictures = hands.picture(&after, &[], None).await;
    // The gripper is read last, since the object may slip out while the picture is taken.
    let mishap = match (gripped, hands.state()?.holding) {
        (false, _) => Some("closed on nothing where it expected"),
        (true, false) => Some("lost its hold on"),
        (true, true) => after.seen().any(is_left).then_some("holds something, but the picture still shows"),
    };
    let Some(mishap) = mishap else {
        return Ok(hands.report(format!("lifted {object}, and the gripper holds it"), fields).showing(pictures));
    };
    // No picture vouches for a thing that was only described, and the gripper has just spoken against it.
    if object.colour.is_empty() {
        hands.scene.update(|scene| {
            scene.set_objects(scene.objects().iter().filter(|it| it.name != object.name).cloned().collect())
        });
    }
    let advice = "Look with find_objects, and try once more. If it fails again, ask the user to calibrate the camera.";
    let report = hands.report(advice.into(), fields).showing(pictures);
    Err(Refusal::new(Code::NotFound, format!("The gripper {mishap} {object}.")).after(report))
}

/// The object that a target means, as far as the scene knows.
pub fn meant<'s>(scene: &'s PlanningScene, target: &Target, pointer: Option<&Pointer>) -> Option<&'s Object> {
    match *target {
        Target::Name(ref name) => named(scene, name),
        Target::Pixel { .. } => pointer?.nearest_object(scene.objects()),
        Target::Position { x, y } => {
            let outside = |object: &Object| object.distance_from_above(dvec2(x, y)).max(0.0);
            let near = scene.objects().iter().filter(|object| outside(object) < POSITION_ERROR);
            near.min_by(|a, b| outside(a).total_cmp(&outside(b)).then(b.surface().total_cmp(&a.surface())))
        }
    }
}

/// Looks for the object, and if need be behind the arm.
async fn find(hands: &Hands<'_>, target: &Target, hints: Hints) -> Result<(Object, Views), Refusal> {
    let (known, mut views) = (hands.scene.current(), hands.look().await?);
    let pointer = match *target {
        Target::Pixel { x, y } => Some(hands.pointer(dvec2(x, y), &views)?),
        _ => None,
    };
    let guess = guess(hands, target, pointer.as_ref(), hints)?;
    let marker = match target {
        Target::Name(name) => {
            name.trim().to_lowercase().strip_prefix("marker").and_then(|id| id.get(1..)?.parse::<u16>().ok())
        }
        _ => None,
    };
    let found = meant(&hands.scene.current(), target, pointer.as_ref()).cloned();
    let is_sure = |object: &Object| {
        views.seen().any(|seen| seen.name == object.name)
            && (object.marker.is_some() || (object.confidence >= WELL_SEEN && known.index_of(&object.name).is_some()))
    };
    let hidden = match found.as_ref().or(guess.as_ref()) {
        Some(object) => !is_sure(object) && views.arm_hid(object),
        None => !views.0.is_empty() && marker.is_some_and(|id| places_of(id, &views).is_empty()),
    };
    let mut searched = if hidden { " The arm may hide it, and a dry run does not turn aside to see." } else { "" };
    if hidden && hands.steps.is_exact() {
        searched = " The arm may hide it, and an approved call does not turn aside to see.";
    } else if hidden && !hands.steps.is_dry_run() {
        searched = " The arm may hide it, and has no room to turn aside.";
        if hands.uncover(found.as_ref().or(guess.as_ref())).await? {
            (views, searched) = (hands.look().await?, " The arm turned aside, so it was not in the way.");
        }
    }
    let scene = hands.scene.current();
    let found = meant(&scene, target, pointer.as_ref()).cloned();
    if let Some(id) = marker {
        check_marker(id, found.is_some(), &views, searched)?;
    }
    let is_described = views.0.is_empty() || (hints.width.is_some() && hints.height.is_some());
    match (found.or(guess.filter(|_| is_described)), target) {
        (Some(object), _) => Ok((object, views)),
        (None, Target::Name(name)) => Err(unknown(&scene, name)),
        (None, _) => {
            let advice = "Check with find_objects. If a thing is there all the same, give its width_m and height_m.";
            Err(Refusal::new(Code::NotFound, format!("No object is seen there.{searched} {advice}")))
        }
    }
}

/// What is taken to be at a pixel or a position where nothing is seen: a usual block, or as the hints say.
fn guess(hands: &Hands, target: &Target, pointer: Option<&Pointer>, hints: Hints) -> Result<Option<Object>, Refusal> {
    let width = hints.width.unwrap_or(hands.steps.robot().cameras().markers().block_size_m);
    let (scene, size) = (hands.scene.current(), Point::new(width, width, hints.height.unwrap_or(width)));
    let z = hands.planner.limits().table_z + size.z / 2.0;
    let centre = match (target, pointer) {
        (&Target::Position { x, y }, _) => Point::new(x, y, z),
        (_, Some(pointer)) => pointer.on_level(z)?,
        _ => return Ok(None),
    };
    let (name, yaw) = (scene.free_name("object", scene.objects()), hints.yaw.unwrap_or(centre.xy().to_angle()));
    Ok(Some(Object { name, centre, size, yaw, confidence: DESCRIBED, ..Object::default() }))
}

fn places_of(id: u16, views: &Views) -> Vec<Point> {
    let in_each = views.0.iter().map(|(look, _)| look.markers.markers.iter().filter(|marker| marker.id == id));
    in_each
        .map(|markers| Vec::from_iter(markers.map(|marker| marker.pose.translation)))
        .max_by_key(Vec::len)
        .unwrap_or_default()
}

fn check_marker(id: u16, is_on_object: bool, views: &Views, searched: &str) -> Result<(), Refusal> {
    let message = match places_of(id, views)[..] {
        [] | [_] if is_on_object => return Ok(()),
        [] if views.0.is_empty() => return Err(no_camera()),
        [] => {
            let seen = views
                .0
                .iter()
                .map(|(look, survey)| format!("the camera {} sees {}", survey.frame.camera, look.markers.in_words()));
            let advice = "Look with find_objects, and ask the user to uncover the block and turn its marker up.";
            format!("Marker {id} is not in view: {}.{searched} {advice}", Vec::from_iter(seen).join(", and "))
        }
        [_] => format!(
            "Marker {id} does not seem to be on any object on the table. Ask the user to check that it is \
             on top of a block, and printed at the size set in the config."
        ),
        ref places => {
            let at = Vec::from_iter(places.iter().map(|at| format!("x {}, y {}", rounded(at.x, 3), rounded(at.y, 3))));
            format!(
                "Marker {id} is in view {} times, at {}, so the block is ambiguous. Pick one by its x and y.",
                at.len(),
                at.join(" and at ")
            )
        }
    };
    Err(Refusal::new(Code::NotFound, message))
}

/// The object with the hints where the picture leaves doubt, and the direction along which the jaws are to close.
fn hinted(mut object: Object, hints: Hints, max_width: f64) -> (Object, Option<f64>) {
    let is_sure = object.is_sure();
    if let Some(height) = hints.height.filter(|_| !is_sure || object.height_error > SURE_HEIGHT) {
        (object.centre.z, object.size.z, object.height_error) = (object.bottom() + height / 2.0, height, 0.0);
    }
    let heading = hints.yaw.map(|yaw| match is_sure && object.shape == Shape::Box {
        true => object.yaw + ((yaw - object.yaw) / FRAC_PI_2).round() * FRAC_PI_2,
        false => yaw,
    });
    if let Some(width) = hints.width.filter(|_| !is_sure || object.size.xy().min_element() > max_width) {
        object.yaw = heading.unwrap_or(object.yaw + if object.size.x > object.size.y { FRAC_PI_2 } else { 0.0 });
        let length = if object.shape == Shape::Box { object.size.xy().max_element() } else { width };
        object.size = Point::new(width, length, object.size.z);
    }
    let fits = |heading: &f64| object.width_along(DVec2::from_angle(*heading)) <= max_width;
    let heading = heading.filter(fits);
    (object, heading)
}
