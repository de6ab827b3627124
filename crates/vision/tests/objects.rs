//! MuJoCo judges `find_objects`: `cargo test -p reins-vision --test objects -- --ignored --nocapture`.
//!
//! `OBJECT_SEEDS=FIRST,COUNT` chooses other desks, and `OBJECT_FOLDER` keeps their pictures for the next run.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use glam::{DAffine3, DQuat, DVec3, EulerRot, Vec3Swizzles, dvec2, dvec3};
use reins_model::{Joints, Object, SO101, Shape};
use reins_vision::{
    Clues, Intrinsics, Known, Occluder, Picture, Viewpoint, detect, find_objects, marker_pose, optical_frame, sheet,
};
use serde_json::{Value, from_value};

const JUDGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/outside/objects_judge.py");
/// Only a thing of which the camera sees this much has to be found.
const IN_VIEW: f64 = 0.8;

struct Desk {
    picture: Picture,
    /// The camera as it is, and as reins believes it to be.
    views: [Viewpoint; 2],
    arm: Vec<Occluder>,
    things: Vec<Object>,
    tags: Vec<String>,
}

#[derive(Default)]
struct Tally {
    things: usize,
    found: usize,
    /// Of the right shape, with its middle within 1.5 mm, its sides 2 mm, its top 3 mm and its yaw 4°.
    exact: usize,
    phantoms: usize,
    errors_mm: Vec<f64>,
}

fn draw(folder: &Path, first: u64, count: u64) {
    let (cells, mut squares) = (sheet::dictionary().cells() as i32, Vec::new());
    let side = sheet::BoardMarker::SIZE / f64::from(cells);
    for placed in sheet::board() {
        for (row, column) in (0..cells * cells).map(|index| (index / cells, index % cells)) {
            let at = placed.pose(DVec3::ZERO).translation.xy() - (dvec2(row.into(), column.into()) - 2.5) * side;
            squares.extend((!placed.marker.is_white(column, row)).then_some([at.x, at.y, side]));
        }
    }
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("sheet.json"), serde_json::to_string(&squares).unwrap()).unwrap();
    let mut judge = Command::new("python3");
    let status = judge.args(["-B", JUDGE]).arg(folder).args([first, count].map(|it| it.to_string())).status();
    assert!(status.unwrap().success(), "the judge did not run");
}

fn thing(truth: &Value) -> Object {
    let [at, size]: [DVec3; 2] = ["at_m", "size_m"].map(|key| from_value(truth[key].clone()).unwrap());
    let (shape, yaw) = (from_value(truth["shape"].clone()).unwrap(), truth["yaw_deg"].as_f64().unwrap().to_radians());
    // MuJoCo's cup is measured to the middle of its wall.
    let size = if shape == Shape::Cup { size + dvec3(Object::WALL, Object::WALL, 0.0) } else { size };
    let (name, marker) = (truth["name"].to_string(), truth["marker"].as_u64().map(|id| id as u16));
    Object {
        name,
        marker,
        shape,
        centre: at + DVec3::Z * size.z / 2.0,
        size,
        yaw,
        confidence: 1.0,
        ..Object::default()
    }
}

fn load(folder: &Path, seed: u64) -> Desk {
    let truth: Value = serde_json::from_slice(&fs::read(folder.join(format!("{seed}.json"))).unwrap()).unwrap();
    let picture = Picture::decode(&fs::read(folder.join(format!("{seed}.jpg"))).unwrap()).unwrap();
    let radians = |key: &str| from_value::<Vec<f64>>(truth[key].clone()).unwrap().into_iter().map(f64::to_radians);
    let (rpy, joints): (Vec<f64>, Vec<f64>) = (radians("rpy_deg").collect(), radians("joints_deg").collect());
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut error = || rng.f64() * 2.0 - 1.0;
    let turn = DQuat::from_euler(EulerRot::ZYX, rpy[2], rpy[1], rpy[0]);
    let pose =
        optical_frame(DAffine3::from_rotation_translation(turn, from_value(truth["position_m"].clone()).unwrap()));
    let [shift, tilt] = [0.001, 0.2f64.to_radians()].map(|size| dvec3(error(), error(), error()).normalize() * size);
    let believed = pose * DAffine3::from_rotation_translation(DQuat::from_scaled_axis(tilt), shift);
    let lens = Intrinsics::from_fov(640, 480, truth["fov_deg"].as_f64().unwrap().to_radians()).unwrap();
    let reported: Joints = joints[..5].iter().map(|angle| angle + error().to_radians()).collect();
    let opening = (joints[5] - SO101.jaw_angle(0.0)) / (SO101.jaw_angle(1.0) - SO101.jaw_angle(0.0));
    let mut tags = vec!["all".to_owned(), format!("kind {}", truth["kind"].as_str().unwrap())];
    tags.extend(["wood", "sheet", "shadows"].iter().filter(|&key| truth[key] == true).map(|key| format!("with {key}")));
    let things = truth["things"].as_array().unwrap().iter().map(thing).collect();
    let views = [pose, believed].map(|pose| Viewpoint { lens, pose, table_z: 0.0 });
    Desk { picture, views, arm: SO101.boxes(&reported, opening), things, tags }
}

/// What reins finds, and the milliseconds that it took.
fn look(desk: &Desk, known: &[Object]) -> (Vec<Object>, f64) {
    let view = &desk.views[1];
    let place = |found: reins_vision::Detection| {
        Some((found.id, view.pose * marker_pose(&view.lens, &found.corners, 0.02, Known::flat(view.pose))?.best.pose))
    };
    let markers: Vec<_> = detect(&desk.picture, "4x4_50".parse().unwrap()).into_iter().filter_map(place).collect();
    let clues = Clues { arm: &desk.arm, markers: &markers, block_size: 0.03, known, sheet: Some(DVec3::ZERO) };
    let began = Instant::now();
    (find_objects(&desk.picture, view, &clues), began.elapsed().as_secs_f64() * 1000.0)
}

/// Where a perfect fit would put a thing's middle, given the error in the camera's pose.
fn as_believed(desk: &Desk, thing: &Object) -> DVec3 {
    desk.views[1].on_level(desk.views[0].pixel(thing.centre).unwrap(), thing.centre.z).unwrap()
}

fn is_exact(found: &Object, thing: &Object, middle: DVec3) -> bool {
    let quarters = ((found.yaw - thing.yaw) / FRAC_PI_2).round();
    let size = if quarters % 2.0 == 0.0 { found.size } else { found.size.yxz() };
    let is_square =
        thing.shape != Shape::Box || (found.yaw - thing.yaw - quarters * FRAC_PI_2).abs() < 4f64.to_radians();
    let is_placed = found.centre.xy().distance(middle.xy()) < 0.0015 && (found.top() - thing.top()).abs() < 0.003;
    found.shape == thing.shape && is_placed && is_square && (size - thing.size).xy().abs().max_element() < 0.002
}

fn words(it: &Object) -> String {
    format!("{} at {:.1} of {:.1} mm", it.shape, it.centre * 1e3, it.size * 1e3)
}

fn judge(seed: u64, desk: &Desk, found: &[Object], tally: &mut Tally, tell: bool) {
    let complain = |text: String| tell.then(|| println!("desk {seed}: {text}"));
    for thing in &desk.things {
        // The top of a block in a stack is covered, and that is no excuse.
        let others: Vec<Object> =
            desk.things.iter().filter(|other| other.shape == Shape::Cup || !other.is_on(thing)).cloned().collect();
        if desk.views[0].visible_share(thing, &desk.arm, &others) < IN_VIEW {
            continue;
        }
        let middle = as_believed(desk, thing);
        let covers = |it: &&Object| it.distance_from_above(middle.xy()) < 0.0 && it.top() + it.height_error > middle.z;
        let distance = |it: &Object| it.centre.distance(middle) + it.size.distance(thing.size) / 4.0;
        let nearest = found.iter().filter(covers).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let is_exact = nearest.is_some_and(|it| is_exact(it, thing, middle));
        tally.things += 1;
        tally.found += usize::from(nearest.is_some());
        tally.exact += usize::from(is_exact);
        tally.errors_mm.extend(nearest.map(|it| it.centre.xy().distance(middle.xy()) * 1000.0));
        if !is_exact {
            complain(format!("{} came as {}", words(thing), nearest.map_or("nothing".to_owned(), words)));
        }
    }
    // A phantom is in a part of the picture that shows no thing.
    let grown: Vec<Object> = desk.things.iter().map(|it| Object { size: it.size + 0.006, ..it.clone() }).collect();
    let shows_nothing = |it: &&Object| {
        desk.views[1].pixel(it.centre).and_then(|pixel| desk.views[0].first_hit(pixel, &grown)).is_none()
    };
    for phantom in found.iter().filter(shows_nothing) {
        tally.phantoms += 1;
        complain(format!("a phantom {}", words(phantom)));
    }
}

#[test]
#[ignore = "needs MuJoCo and ../shared"]
fn things_on_mujocos_desks_are_found_and_measured() {
    let seeds = env::var("OBJECT_SEEDS").unwrap_or("1015,28".to_owned());
    let [first, count] = [0, 1].map(|index| seeds.split(',').nth(index).unwrap().parse::<u64>().unwrap());
    let temporary = tempfile::tempdir().unwrap();
    let folder = env::var_os("OBJECT_FOLDER").map_or(temporary.path().to_owned(), PathBuf::from);
    if !folder.join(format!("{}.json", first + count - 1)).exists() {
        draw(&folder, first, count);
    }
    let (mut tallies, mut times) = (BTreeMap::<String, Tally>::new(), Vec::new());
    for seed in first..first + count {
        let desk = load(&folder, seed);
        let (found, time) = look(&desk, &[]);
        times.push(time);
        for tag in &desk.tags {
            judge(seed, &desk, &found, tallies.entry(tag.clone()).or_default(), tag == "all");
        }
        // The scene remembers where the arm put each thing, which is a little off.
        let remembered = |it: &Object| Object { centre: it.centre + dvec3(0.002, -0.0015, 0.0), ..it.clone() };
        let (found, _) = look(&desk, &desk.things.iter().map(remembered).collect::<Vec<_>>());
        judge(seed, &desk, &found, tallies.entry("remembered".to_owned()).or_default(), false);
    }
    for (tag, Tally { things, found, exact, phantoms, errors_mm }) in &mut tallies {
        errors_mm.sort_by(f64::total_cmp);
        let median = errors_mm.get(errors_mm.len() / 2).unwrap_or(&f64::NAN);
        println!(
            "{tag:13} {things:3} things, {found:3} found, {exact:3} exact, {phantoms} phantoms, median {median:.2} mm"
        );
    }
    times.sort_by(f64::total_cmp);
    let [median, p90, worst] = [50, 90, 100].map(|percent| times[(times.len() - 1) * percent / 100]);
    println!("a picture takes {median:.0} ms in the median, {p90:.0} ms at p90, and {worst:.0} ms at most");
    for (tag, percent_exact) in [("all", 85), ("remembered", 93)] {
        let Tally { things, found, exact, phantoms, .. } = tallies[tag];
        assert!(found * 100 >= things * 95 && exact * 100 >= things * percent_exact, "{tag}");
        assert!(phantoms as u64 * 10 <= count, "{tag}");
    }
}
