//! OpenCV judges the marker detector and the renderer: `cargo test --test it opencv -- --ignored --nocapture`.

use glam::{DAffine3, DQuat, DVec2, DVec3, dvec3};
use reins::vision::render::{Paint, Scene, add_noise};
use reins::vision::{Detection, Dictionary, Intrinsics, detect, looking_at};
use serde_json::Value;

use crate::opencv_judge::{ask, drawn_pictures};

fn markers(list: &Value) -> Vec<Detection> {
    let marker = |marker: &Value| Detection {
        id: marker["id"].as_u64().unwrap() as u16,
        corners: serde_json::from_value(marker["corners"].clone()).unwrap(),
    };
    list.as_array().unwrap().iter().map(marker).collect()
}

/// The worst corner's distance from the nearest marker of the same id, or infinity if there is none.
fn offset(marker: &Detection, among: &[Detection]) -> f64 {
    let worst =
        |other: &Detection| marker.corners.iter().zip(other.corners).map(|(a, b)| a.distance(b)).fold(0.0, f64::max);
    among.iter().filter(|other| other.id == marker.id).map(worst).fold(f64::INFINITY, f64::min)
}

#[test]
#[ignore = "needs OpenCV"]
fn in_opencvs_pictures_95_percent_of_its_finds_are_found_with_no_wrong_id_and_true_corners() {
    let (mut theirs, mut both, mut offsets) = (0, 0, Vec::new());
    for (index, (picture, case)) in drawn_pictures().iter().enumerate() {
        let (drawn, found) = (markers(&case["drawn"]), markers(&case["found"]));
        let ours = detect(picture, case["dictionary"].as_str().unwrap().parse().unwrap());
        for marker in &ours {
            offsets.push(offset(marker, &drawn));
            assert!(offset(marker, &drawn) <= 1.5, "picture {index}: {marker:?} is not one of {drawn:?}");
        }
        for marker in drawn.iter().filter(|marker| offset(marker, &found) < 20.0) {
            theirs += 1;
            both += usize::from(offset(marker, &ours) <= 1.5);
        }
    }
    offsets.sort_by(f64::total_cmp);
    let (ours, median, worst) = (offsets.len(), offsets[offsets.len() / 2], offsets[offsets.len() - 1]);
    println!("of 400 markers OpenCV finds {theirs}, reins {ours}, and both {both}");
    println!("a marker's worst corner is off by {median:.2} px in the median, and {worst:.2} px at most");
    assert!(theirs >= 200 && both * 100 >= theirs * 95);
}

#[test]
#[ignore = "needs OpenCV"]
fn opencv_finds_the_same_markers_in_rendered_pictures() {
    let folder = tempfile::tempdir().unwrap();
    let lens = Intrinsics::from_fov(640, 480, 1.0).unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    for dictionary in Dictionary::all() {
        let mut scene = Scene::new([200, 210, 220]);
        scene.add_quad(DAffine3::IDENTITY, DVec2::splat(2.0), Paint::Mottled { colour: [170, 140, 100], tile: 0.04 });
        let ids = [0, rng.u16(1..dictionary.count() - 1), dictionary.count() - 1];
        for (id, x) in ids.into_iter().zip([-0.1, 0.0, 0.1]) {
            let block =
                DAffine3::from_rotation_translation(DQuat::from_rotation_z(rng.f64() * 6.3), dvec3(x, 0.0, 0.025));
            scene.add_box(block, DVec3::splat(0.05), Paint::Plain([200, 60, 50]));
            let top = block * DAffine3::from_translation(DVec3::Z * 0.025);
            scene.add_marker(top, dictionary.marker(id).unwrap(), 0.035, 0.007);
        }
        let camera = looking_at(dvec3(rng.f64() - 0.5, -0.6, 1.0) * 0.4, DVec3::ZERO, DVec3::Z).unwrap();
        let picture = add_noise(scene.render(&lens, camera), 2.0, 1);
        let file = folder.path().join("view.jpg");
        std::fs::write(&file, picture.to_jpeg(90).unwrap()).unwrap();

        let [found]: [Value; 1] = ask(&["find", &dictionary.to_string(), file.to_str().unwrap()]);
        let (theirs, ours) = (markers(&found), detect(&picture, dictionary));
        assert_eq!(ours.iter().map(|marker| marker.id).collect::<Vec<_>>(), ids);
        assert!(theirs.len() == 3 && ours.iter().all(|marker| offset(marker, &theirs) <= 1.5), "{ours:?} {theirs:?}");
    }
}

#[test]
#[ignore = "needs OpenCV"]
fn every_marker_has_opencvs_pattern() {
    for dictionary in Dictionary::all() {
        let cells = dictionary.cells() as i32;
        let pattern = |id| {
            let marker = dictionary.marker(id).unwrap();
            (0..cells * cells).map(|cell| if marker.is_white(cell % cells, cell / cells) { '1' } else { '0' }).collect()
        };
        let ours: Vec<String> = (0..dictionary.count()).map(pattern).collect();
        assert!(ours == ask::<Vec<String>>(&["patterns", &dictionary.to_string()]), "{dictionary}");
    }
}
