//! `place`: lower the held object until it rests, let go, back away, and look.

use glam::{DVec2, Vec3Swizzles, dvec2};
use serde_json::json;

use super::context::{Hands, named, unknown};
use super::looking::{Pointer, Views};
use crate::arm::PlanningScene;
use crate::hands::{Sequence, Spot};
use crate::model::{ArmMotion, Code, Object, Range, Refusal, Report, Shape, Target, rounded};

/// How far from its spot an object may be seen, and count as put there. With the picture's own error, that is 5 mm.
const TOLERANCE: f64 = 0.004;
/// A miss that is worth picking the object up again for, and how often that is done.
const CORRECTED: Range = Range::new(0.0035, 0.03);
const MAX_CORRECTIONS: usize = 2;
/// A tip that stays this far above where it was sent has met the support.
const RESTING: f64 = 0.002;
/// A top that is wider than this has room for more than one thing.
const BROAD: f64 = 0.07;
/// An object of which this much would show must be found.
const IN_VIEW: f64 = 0.6;

pub async fn place(hands: &Hands<'_>, target: &Target, yaw: Option<f64>) -> Result<Report, Refusal> {
    let holds_nothing = || Refusal::new(Code::Rule, "The gripper holds nothing. Call pick first.");
    let held = hands.sequence()?.scene().held().ok_or_else(holds_nothing)?.object.clone();
    let mut views = hands.look_unless_fresh().await?;
    let pointer = match *target {
        Target::Pixel { x, y } => Some(hands.pointer(dvec2(x, y), &views)?),
        _ => None,
    };
    let find_spot = || spot_for(&hands.scene.current(), hands.planner.limits().table_z, target, pointer.as_ref());
    let mut spot = find_spot()?;
    // What seems a bare spot may have something on it, if the arm hides it.
    let there = spot.on.clone().unwrap_or_else(|| Object { confidence: 0.0, ..standing(hands, &held, &spot) });
    if !there.is_sure() && views.arm_hid(&there) && !hands.steps.is_dry_run() && hands.uncover(Some(&there)).await? {
        views = hands.look().await?;
        spot = find_spot()?;
    }
    if let Some(on) = spot.on.as_ref().filter(|on| on.size.xy().min_element() <= BROAD && views.cut_off(on)) {
        let advice = "Choose another place, or have it moved further into the picture.";
        let message = format!("{} is partly outside the picture, so its middle is unknown. {advice}", on.name);
        return Err(Refusal::new(Code::NotFound, message));
    }
    let lowering = hands.sequence()?.then_lower(&spot, yaw);
    let whole = lowering.clone().and_then(|it| it.then_release());
    let whole =
        hands.accept("This", whole.map_err(|refusal| hands.missing(standing(hands, &held, &spot).centre, refusal)))?;
    if hands.steps.is_dry_run() {
        let (scene, message) = (whole.scene(), format!("the way to put {} {spot}", held.name));
        let object = named(scene, &held.name);
        let fields = json!({"object": object.map(|object| views.fields(object, scene.objects())), "confirmed": false});
        return Ok(hands
            .forecast(&message, &whole, fields)
            .showing(hands.picture(&views, &whole.tip_path(), object).await));
    }

    let mut placed = put_down(hands, &lowering?, &spot, &held).await?;
    for round in 0..MAX_CORRECTIONS {
        // A thing that misses twice leans in the grip, and will miss the same way again.
        let missed_by =
            placed.seen.as_ref().filter(|_| round > 0).map_or(DVec2::ZERO, |seen| seen.centre.xy() - spot.at);
        let aim = Spot { at: spot.at - missed_by.clamp_length_max(TOLERANCE), on: spot.on.clone() };
        let Some(picking) = placed.correction(hands, &spot, yaw).filter(|_| !hands.steps.is_exact()) else { break };
        for motion in picking.motions() {
            hands.run(motion).await?;
        }
        let lost = || {
            Refusal::new(
                Code::NotFound,
                format!("{} landed beside its place, and could not be picked up again. Call find_objects.", held.name),
            )
        };
        let held = hands.sequence()?.scene().held().ok_or_else(lost)?.object.clone();
        placed = put_down(hands, &hands.sequence()?.then_lower(&aim, yaw)?, &spot, &held).await?;
    }
    let Placed { views, expected, seen, must_show } = placed;
    let mishap = seen
        .as_ref()
        .map_or_else(|| must_show.then(|| "it is not seen there".to_owned()), |seen| miss(seen, &expected, &spot));
    let object = views.fields(seen.as_ref().unwrap_or(&expected), hands.scene.current().objects());
    let fields = json!({"object": object, "confirmed": seen.is_some() && mishap.is_none()});
    let pictures = hands.picture(&views, &[], None).await;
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

/// An object as it would stand on a spot.
fn standing(hands: &Hands, object: &Object, spot: &Spot) -> Object {
    let bottom = spot.on.as_ref().map_or(hands.planner.limits().table_z, Object::surface);
    Object { centre: spot.at.extend(bottom + object.size.z / 2.0), ..object.clone() }
}

/// What became of an object that was put down.
struct Placed {
    views: Views,
    expected: Object,
    seen: Option<Object>,
    /// Whether it has missed unless it is seen: a camera would see it in its place, or it slipped out on the way.
    must_show: bool,
}

async fn put_down(hands: &Hands<'_>, lowering: &Sequence<'_>, spot: &Spot, held: &Object) -> Result<Placed, Refusal> {
    for mut motion in lowering.motions().cloned() {
        if let ArmMotion::Line { target, .. } = &mut motion {
            target.z += hands.sequence()?.slid();
        }
        let state = hands.run(&motion).await?;
        let is_resting =
            matches!((motion, state.tip), (ArmMotion::Line { target, .. }, Some(tip)) if tip.z > target.z + RESTING);
        if is_resting || !state.holding {
            break;
        }
    }
    hands.steps.set_progress(0.6);
    let before = hands.scene.current();
    // If it has slipped out, the picture will show where it fell.
    let has_slipped = !hands.state()?.holding;
    if !has_slipped {
        for motion in hands.sequence()?.then_release()?.motions() {
            hands.run(motion).await?;
        }
    } else if hands.cameras.is_empty() || held.colour.is_empty() {
        return Err(Refusal::new(
            Code::NotFound,
            format!("{} slipped out of the gripper on the way. Tell the user.", held.name),
        ));
    }
    hands.steps.set_progress(0.8);
    let expected = named(&hands.scene.current(), &held.name).cloned().unwrap_or_else(|| standing(hands, held, spot));
    if !hands.cameras.is_empty() {
        hands.uncover(Some(&expected)).await?;
    }
    let views = hands.look().await.or_else(|_| hands.steps.may_go_on().map(|()| Views::default()))?;
    let is_new = |seen: &&Object| {
        before.index_of(&seen.name).is_none() && (seen.colour == held.colour || held.colour.is_empty())
    };
    let distance = |seen: &&Object| seen.centre.distance(expected.centre);
    let seen = views.seen().find(|seen| seen.name == held.name);
    let seen = seen.or_else(|| views.seen().filter(is_new).min_by(|a, b| distance(a).total_cmp(&distance(b)))).cloned();
    // A poor view leaves the scene's own guess standing. That tells what is in a cup, but measures nothing.
    let is_guess = seen.as_ref() == Some(&expected) && spot.cup().is_none();
    let seen = seen.filter(|_| !is_guess);
    let in_view = !is_guess && views.share_of(&expected, hands.scene.current().objects()) >= IN_VIEW;
    Ok(Placed {
        must_show: has_slipped || (in_view && !held.colour.is_empty() && spot.cup().is_none()),
        views,
        expected,
        seen,
    })
}

impl Placed {
    /// The motions that pick the object up again, if it stands a little beside its spot and there is time to mend that.
    fn correction<'h>(&self, hands: &'h Hands, spot: &Spot, yaw: Option<f64>) -> Option<Sequence<'h>> {
        let seen = self.seen.as_ref().filter(|seen| {
            seen.is_sure() && spot.cup().is_none() && (seen.centre.z - self.expected.centre.z).abs() < TOLERANCE
        })?;
        // A second grasp jostles a stack, so there only a true miss is worth it.
        let off = seen.centre.xy().distance(spot.at);
        (CORRECTED.contains(off) && (spot.on.is_none() || off > TOLERANCE)).then_some(())?;
        let picking = hands.sequence().ok()?.then_pick(seen, None).ok()?;
        let seconds = picking.clone().then_lower(spot, yaw).and_then(Sequence::then_release).ok()?.seconds();
        hands.steps.time_left().is_none_or(|left| left.as_secs_f64() > 2.0 * seconds).then_some(picking)
    }
}

/// The spot that a target means. A pixel of an object means its middle, unless its top is broad.
pub fn spot_for(
    scene: &PlanningScene,
    table_z: f64,
    target: &Target,
    pointer: Option<&Pointer>,
) -> Result<Spot, Refusal> {
    let (at, is_on_object) = match (target, pointer) {
        (Target::Name(name), _) => (named(scene, name).ok_or_else(|| unknown(scene, name))?.centre.xy(), true),
        (_, Some(pointer)) => match pointer.object(scene.objects()) {
            Some(object) if object.shape != Shape::Cup && object.size.xy().min_element() > BROAD => {
                (pointer.on_level(object.top())?.xy(), false)
            }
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
            format!("{} {place} {}. Name the latter, or another place.", covered.name, top.name),
        ));
    }
    let centred = on.as_ref().filter(|on| is_on_object || on.shape == Shape::Cup);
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
