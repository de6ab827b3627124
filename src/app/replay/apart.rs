//! Measures how far apart a command left things in the recording and in the replay, and puts that into words.

use glam::{DVec2, Vec3Swizzles, dvec2};

use crate::model::{ArmPlace, CarTravel, ObjectPlace, Point, rounded, shortened};

/// How far apart two tips may be. A real arm counts as arrived with each joint 1.7° off, which is up to 2.5 cm.
const TIP: f64 = 0.03;
/// How far apart two sightings of one object may be.
const OBJECT: f64 = 0.02;
/// How far apart two drives may end, and the share of their length that is allowed on top.
const CAR: f64 = 0.05;
const CAR_SHARE: f64 = 0.15;

/// Compares the tips, which may be `slack` farther apart than usual.
pub fn tips(recorded: &ArmPlace, replayed: &ArmPlace, slack: f64) -> Option<String> {
    let (was, is) = recorded.tip.zip(replayed.tip)?;
    (was.distance(is) > TIP + slack).then(|| format!("the tip is {}", away(was, is)))
}

pub fn grips(recorded: &ArmPlace, replayed: &ArmPlace) -> Option<String> {
    let [was, is] = [recorded, replayed].map(|arm| if arm.holding { "something" } else { "nothing" });
    (was != is).then(|| format!("the gripper holds {is}, and held {was} in the recording"))
}

/// Compares two drives, each from its own start, so that no earlier difference counts.
pub fn drives(recorded: &CarTravel, replayed: &CarTravel) -> Option<String> {
    let [was, is] = [recorded, replayed]
        .map(|CarTravel { from, to }| DVec2::from_angle(-from.yaw).rotate(dvec2(to.x - from.x, to.y - from.y)));
    let words = |way: DVec2| format!("{} m forward and {} m left", rounded(way.x, 3), rounded(way.y, 3));
    (was.distance(is) > CAR + CAR_SHARE * was.length().max(is.length())).then(|| {
        let distance = rounded(was.distance(is), 3);
        format!("the car is {distance} m from where it was recorded: it went {}, not {}", words(is), words(was))
    })
}

/// Compares the objects by name. One that only one side knows of counts if both had the `same_view`.
pub fn objects(recorded: &[ObjectPlace], replayed: &[ObjectPlace], same_view: bool) -> Vec<String> {
    let name = |object: &ObjectPlace| shortened(&object.name, 60);
    let lost = recorded.iter().filter(|was| !has_twin(was, recorded, replayed));
    let lost = lost.filter_map(|was| match named(&was.name, replayed) {
        Some(is) if is.held != was.held => {
            let words = if is.held { "is held, and was not" } else { "is not held, and was" };
            Some(format!("{} {words} in the recording", name(was)))
        }
        Some(is) => {
            let verb = if is.held { "was gripped" } else { "is" };
            Some(format!("{} {verb} {}", name(was), away(was.centre, is.centre)))
        }
        None => same_view.then(|| format!("{} is missing, and was recorded at {}", name(was), place(was.centre))),
    });
    let is_new =
        |is: &&ObjectPlace| same_view && named(&is.name, recorded).is_none() && !has_twin(is, replayed, recorded);
    let new = replayed
        .iter()
        .filter(is_new)
        .map(|is| format!("{} at {} is not in the recording", name(is), place(is.centre)));
    lost.chain(new).collect()
}

/// Whether the other side has this object in the same place. Noise may have numbered it or named it otherwise.
fn has_twin(object: &ObjectPlace, own: &[ObjectPlace], others: &[ObjectPlace]) -> bool {
    others.iter().any(|other| {
        let is_renamed = named(&other.name, own).is_none() && named(&object.name, others).is_none();
        // One camera tells a height less well than a place.
        let offset = other.centre - object.centre;
        let is_near = offset.xy().length() <= OBJECT && offset.z.abs() <= OBJECT;
        is_near && other.held == object.held && (is_renamed || stem(&other.name) == stem(&object.name))
    })
}

fn named<'a>(name: &str, objects: &'a [ObjectPlace]) -> Option<&'a ObjectPlace> {
    objects.iter().find(|object| object.name == name)
}

/// A name without the number that tells like objects apart. A marker's number is its id, and stays.
fn stem(name: &str) -> &str {
    let numbered = name.rsplit_once('-').filter(|(stem, number)| *stem != "marker" && number.parse::<u32>().is_ok());
    numbered.map_or(name, |(stem, _)| stem)
}

fn away(was: Point, is: Point) -> String {
    format!("{} m from where it was recorded: at {}, not {}", rounded(was.distance(is), 3), place(is), place(was))
}

fn place(point: Point) -> String {
    let [x, y, z] = point.to_array().map(|metres| rounded(metres, 3));
    format!("({x}, {y}, {z})")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Pose2;

    fn row(objects: &[(&str, f64)]) -> Vec<ObjectPlace> {
        objects.iter().map(|&(name, y)| ObjectPlace { name: name.into(), centre: Point::Y * y, held: false }).collect()
    }

    #[test]
    fn an_object_may_be_2_cm_away_and_may_be_numbered_or_named_otherwise() {
        let count = |was: &[_], is: &[_]| objects(&row(was), &row(is), true).len();
        assert_eq!([0.019, 0.021].map(|y| count(&[("red-box", 0.0)], &[("red-box", y)])), [0, 1]);
        assert_eq!(count(&[("red-box", 0.0)], &[("red-cylinder", 0.0)]), 0);
        let swapped = |a, b| count(&[(a, 0.0), (b, 0.1)], &[(b, 0.0), (a, 0.1)]);
        assert_eq!(swapped("red-box", "red-box-2"), 0);
        assert_eq!([swapped("red-box", "blue-box"), swapped("marker-1", "marker-2")], [2, 2]);
    }

    #[test]
    fn an_object_that_one_side_lacks_counts_only_with_the_same_view() {
        let (was, is) = (row(&[("red-box", 0.0)]), row(&[("blue-box", 0.1)]));
        assert_eq!([true, false].map(|same_view| objects(&was, &is, same_view).len()), [2, 0]);
    }

    #[test]
    fn a_tip_may_be_3_cm_away_and_a_drive_5_cm_and_15_percent() {
        let arm = |x| ArmPlace { joints: Default::default(), tip: Some(Point::X * x), holding: false };
        assert_eq!([0.029, 0.031].map(|x| tips(&arm(0.0), &arm(x), 0.0).is_some()), [false, true]);
        let turned = Pose2 { x: 3.0, y: 0.0, yaw: std::f64::consts::FRAC_PI_2 };
        let recorded = CarTravel { from: turned, to: Pose2 { y: 1.0, ..turned } };
        let ahead = |x| CarTravel { from: Pose2::default(), to: Pose2 { x, ..Pose2::default() } };
        assert_eq!([0.81, 0.79].map(|x| drives(&recorded, &ahead(x)).is_some()), [false, true]);
    }
}
