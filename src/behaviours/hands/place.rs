//! `place`: lower the held object until it rests, let go, back away, and look.

use glam::{Vec3Swizzles, dvec2};
use serde_json::json;

use super::context::{Hands, named, unknown};
use super::looking::{Pointer, Views};
use crate::arm::PlanningScene;
use crate::hands::Spot;
use crate::model::{ArmMotion, Code, Object, Refusal, Report, Target, rounded};

/// How far from its spot an object may be seen, and count as put there.
const TOLERANCE: f64 = 0.005;
/// A tip that stays this far above where it was sent has met the support.
const RESTING: f64 = 0.002;
/// An object of which this much would show must be found.
const IN_VIEW: f64 = 0.6;

pub async fn place(hands: &Hands<'_>, target: &Target, yaw: Option<f64>) -> Result<Report, Refusal> {
    let holds_nothing = || Refusal::new(Code::Rule, "The gripper holds nothing. Call pick first.");
    let held = hands.sequence()?.scene().held().ok_or_else(holds_nothing)?.object.clone();
    let views = hands.look().await?;
    let pointer = match *target {
        Target::Pixel { x, y } => Some(hands.pointer(dvec2(x, y), &views)?),
        _ => None,
    };
    let spot = spot_for(&hands.scene.current(), hands.planner.limits().table_z, target, pointer.as_ref())?;
    let lowering = hands.sequence()?.then_lower(&spot, yaw);
    let whole = hands.accept("This", lowering.clone().and_then(|it| it.then_release()))?;
    if hands.steps.is_dry_run() {
        let (scene, message) = (whole.scene(), format!("the way to put {} {spot}", held.name));
        let object = named(scene, &held.name);
        let fields = json!({"object": object.map(|object| views.fields(object, scene.objects())), "confirmed": false});
        return Ok(hands
            .forecast(&message, &whole, fields)
            .showing(hands.picture(&views, &whole.tip_path(), object).await));
    }

    for motion in lowering?.motions() {
        let state = hands.run(motion).await?;
        let is_resting =
            matches!((motion, state.tip), (ArmMotion::Line { target, .. }, Some(tip)) if tip.z > target.z + RESTING);
        if is_resting || !state.holding {
            break;
        }
    }
    hands.steps.set_progress(0.6);
    let (lowered, before) = (hands.sequence()?, hands.scene.current());
    for motion in lowered.then_release()?.motions() {
        hands.run(motion).await?;
    }
    hands.steps.set_progress(0.8);
    let Some(expected) = named(&hands.scene.current(), &held.name).cloned() else {
        let message = format!("put what the gripper held {spot}; no camera had seen it, so this is not confirmed");
        return Ok(hands.report(message, json!({"object": null, "confirmed": false})));
    };
    if !hands.cameras.is_empty() {
        hands.uncover(Some(&expected)).await?;
    }
    let after = hands.look().await.or_else(|_| hands.steps.may_go_on().map(|()| Views::default()))?;
    let (scene, pictures) = (hands.scene.current(), hands.picture(&after, &[], None).await);
    let is_new = |seen: &&Object| before.index_of(&seen.name).is_none() && seen.colour == held.colour;
    let distance = |seen: &&Object| seen.centre.distance(expected.centre);
    let seen = after.seen().find(|seen| seen.name == held.name);
    let seen = seen.or_else(|| after.seen().filter(is_new).min_by(|a, b| distance(a).total_cmp(&distance(b))));
    let must_show =
        !held.colour.is_empty() && spot.cup().is_none() && after.share_of(&expected, scene.objects()) >= IN_VIEW;
    let mishap =
        seen.map_or_else(|| must_show.then(|| "it is not seen there".to_owned()), |seen| miss(seen, &expected, &spot));
    let fields = json!({"object": after.fields(seen.unwrap_or(&expected), scene.objects()), "confirmed": seen.is_some() && mishap.is_none()});
    let Some(mishap) = mishap else {
        let proof = if seen.is_some() {
            "the picture shows it there"
        } else {
            "no camera sees it there, so this is not confirmed"
        };
        return Ok(hands.report(format!("put {} {spot}; {proof}", held.name), fields).showing(pictures));
    };
    let report = hands
        .report("Pick it up and place it again if that matters, or tell the user.".into(), fields)
        .showing(pictures);
    Err(Refusal::new(Code::NotFound, format!("The gripper put {} {spot} and let go, but {mishap}.", held.name))
        .after(report))
}

/// The spot that a target means. A pixel of an object means its middle.
pub fn spot_for(
    scene: &PlanningScene,
    table_z: f64,
    target: &Target,
    pointer: Option<&Pointer>,
) -> Result<Spot, Refusal> {
    let (at, is_on_object) = match (target, pointer) {
        (Target::Name(name), _) => (named(scene, name).ok_or_else(|| unknown(scene, name))?.centre.xy(), true),
        (_, Some(pointer)) => match pointer.object(scene.objects()) {
            Some(object) => (object.centre.xy(), true),
            None => (pointer.on_level(table_z)?.xy(), false),
        },
        (&(Target::Position { x, y } | Target::Pixel { x, y }), None) => (dvec2(x, y), false),
    };
    let on = scene.cup_at(at).or(scene.object_under(at.extend(f64::INFINITY))).cloned();
    if let (Target::Name(name), Some(top)) = (target, &on)
        && let Some(covered) = named(scene, name).filter(|it| it.name != top.name)
    {
        let place = if covered.is_on(top) { "lies in" } else { "is under" };
        return Err(Refusal::new(
            Code::Rule,
            format!("{} {place} {}. Name that, or another place.", covered.name, top.name),
        ));
    }
    let centred = on.as_ref().filter(|on| is_on_object || on.shape == crate::model::Shape::Cup);
    Ok(Spot { at: centred.map_or(at, |on| on.centre.xy()), on })
}

/// How an object that was put down is not where it should be, as a clause.
fn miss(seen: &Object, expected: &Object, spot: &Spot) -> Option<String> {
    let off = seen.centre.xy().distance(spot.at);
    let is_there = match spot.cup() {
        Some(cup) => cup.distance_from_above(seen.centre.xy()) < 0.0,
        None => off <= TOLERANCE && (seen.bottom() - expected.bottom()).abs() < expected.size.z / 2.0,
    };
    let [x, y, z] = seen.centre.to_array().map(|metres| rounded(metres, 3));
    (!is_there).then(|| format!("it is now seen {} m from there, at x {x}, y {y}, z {z}", rounded(off, 3)))
}
