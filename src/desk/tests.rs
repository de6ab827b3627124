use fastrand::Rng;
use glam::{DAffine3, DVec2, DVec3, dvec2, dvec3};

use super::*;
use crate::model::{ArmModel, Elbow, Joints, SO101, so101};
use crate::vision::render::{Paint, Scene, add_noise};
use crate::vision::sheet::{self, BoardMarker, DOTS};
use crate::vision::{Dictionary, Intrinsics, Picture, detect, looking_at};

fn within(random: &mut Rng, most: f64) -> f64 {
    (random.f64() * 2.0 - 1.0) * most
}

fn any_arm(random: &mut Rng) -> ArmModel {
    SO101.with_zero(
        &so101::swept().zero.iter().map(|zero| zero + within(random, 10f64.to_radians())).collect::<Joints>(),
    )
}

/// By a person who is good to 1 mm and 10°, on a sheet that was printed at `scale`.
fn touches(arm: &ArmModel, scale: f64, random: &mut Rng) -> Vec<Touch> {
    let touch = |dot: sheet::Dot| {
        let printed = sheet::middle() + (dot.position() - sheet::middle()) * scale;
        let hit = printed + dvec2(within(random, 0.001), within(random, 0.001));
        let joints = arm.touching(hit.extend(0.0), (dot.tilt_deg + within(random, 10.0)).to_radians());
        Touch { dot, joints: joints.unwrap() }
    };
    DOTS.map(touch).into()
}

#[test]
fn the_zeros_of_any_arm_put_its_tip_within_two_and_a_half_millimetres_all_over_the_workspace() {
    let (mut random, mut worst) = (Rng::with_seed(1), 0f64);
    for _ in 0..40 {
        let arm = any_arm(&mut random);
        let verdict = fit_zeros(&touches(&arm, 1.0, &mut random), 0.0);
        let Verdict::Fits(fit) = verdict else { panic!("{verdict:?}") };
        assert!((0.0002..0.0015).contains(&fit.error), "{fit:?}");
        for target in [dvec3(0.12, 0.14, 0.02), dvec3(0.27, 0.0, 0.03), dvec3(0.2, -0.14, 0.07)] {
            let joints = arm.with_zero(&fit.zero).solve(target, 0.0, 0.0, Elbow::Up).unwrap();
            worst = worst.max(arm.tip(&joints).distance(target));
        }
    }
    assert!(worst < 0.0025, "{worst}");
}

#[test]
fn a_touch_that_is_a_centimetre_off_or_on_another_dot_is_named() {
    let mut random = Rng::with_seed(2);
    for wrong in 0..DOTS.len() {
        let arm = any_arm(&mut random);
        let beside = DOTS[wrong].position() + DVec2::from_angle(within(&mut random, 3.2)) * 0.01;
        let next = DOTS[(wrong + 1) % DOTS.len()];
        for (place, tilt_deg) in [(beside, DOTS[wrong].tilt_deg), (next.position(), next.tilt_deg)] {
            let mut touches = touches(&arm, 1.0, &mut random);
            touches[wrong].joints = arm.touching(place.extend(0.0), tilt_deg.to_radians()).unwrap();
            let verdict = fit_zeros(&touches, 0.0);
            assert!(matches!(verdict, Verdict::Disagrees(named, _) if named == wrong), "{wrong}: {verdict:?}");
        }
    }
}

#[test]
fn a_sheet_at_the_wrong_scale_is_noticed() {
    let mut random = Rng::with_seed(3);
    for scale in [0.9, 0.94, 0.97, 1.03, 1.05] {
        let verdict = fit_zeros(&touches(&any_arm(&mut random), scale, &mut random), 0.0);
        assert!(matches!(verdict, Verdict::WrongScale(found) if (found - scale).abs() < 0.015), "{scale}: {verdict:?}");
    }
}

#[test]
fn a_roll_whose_zero_is_a_quarter_turn_off_is_found() {
    let mut random = Rng::with_seed(4);
    for degrees in [-90f64, 84.0] {
        let mut arm = any_arm(&mut random);
        arm.zero[4] = degrees.to_radians();
        let verdict = fit_zeros(&touches(&arm, 1.0, &mut random), 0.0);
        assert!(matches!(verdict, Verdict::Fits(fit) if (fit.zero[4] - arm.zero[4]).abs() < 0.06), "{verdict:?}");
    }
}

#[test]
fn an_arm_that_was_never_moved_or_reads_no_number_fits_nothing() {
    for angle in [0.0, f64::NAN] {
        let touches = DOTS.map(|dot| Touch { dot, joints: Joints::from_degrees(&[angle; 5]) });
        assert_eq!(fit_zeros(&touches, 0.0), Verdict::Nonsense);
    }
}

fn lens(fov_deg: f64) -> Intrinsics {
    Intrinsics::from_fov(640, 480, fov_deg.to_radians()).unwrap()
}

fn camera_at(camera: DVec3) -> DAffine3 {
    looking_at(camera, dvec3(0.16, 0.0, 0.0), if camera.truncate() == dvec2(0.16, 0.0) { DVec3::X } else { DVec3::Z })
        .unwrap()
}

fn picture(lens: &Intrinsics, pose: DAffine3, has_sheet: bool, tile: f64) -> Picture {
    let mut scene = Scene::new([200; 3]);
    scene.add_quad(DAffine3::IDENTITY, DVec2::splat(3.0), Paint::Plain([230; 3]));
    // Things that stand beyond the arm's reach.
    for step in (0..24).filter(|_| tile > 0.0) {
        let at = (DVec2::from_angle(f64::from(step) * 0.26) * (0.55 + f64::from(step % 3) * 0.07)).extend(0.02);
        let pose = DAffine3::from_translation(at) * DAffine3::from_rotation_z(f64::from(step));
        scene.add_box(pose, DVec3::splat(tile + f64::from(step % 4) * 0.005), Paint::Plain([20 + 5 * step; 3]));
    }
    for placed in sheet::board().filter(|_| has_sheet) {
        scene.add_marker(placed.pose(DVec3::ZERO), placed.marker, BoardMarker::SIZE, 0.0);
    }
    add_noise(scene.render(lens, pose), 2.0, 1)
}

#[test]
fn an_unknown_lens_and_its_place_are_found_well_enough_to_point_at_a_block() {
    let cases = [
        (lens(62.0), dvec3(0.45, 0.0, 0.32)),
        (lens(45.0), dvec3(0.2, -0.4, 0.45)),
        (lens(95.0).with_radial_distortion(-0.15), dvec3(0.25, 0.17, 0.2)),
    ];
    for (lens, camera) in cases {
        let pose = camera_at(camera);
        let fit = fit_camera(&[picture(&lens, pose, true, 0.0)], None, DVec3::ZERO).unwrap();
        for top in [dvec3(0.15, 0.1, 0.03), dvec3(0.25, -0.08, 0.03)] {
            let pixel = lens.project(pose.inverse().transform_point3(top)).unwrap();
            let ray = fit.pose.transform_vector3(fit.lens.ray(pixel));
            let pointed = fit.pose.translation + ray * (top.z - fit.pose.translation.z) / ray.z;
            assert!(pointed.distance(top) < 0.001, "from {camera}: {pointed}, {fit:?}");
        }
    }
}

#[test]
fn a_camera_that_looks_straight_down_needs_its_lens_given() {
    let (lens, pose) = (lens(62.0), camera_at(dvec3(0.16, 0.0, 0.4)));
    let pictures = [picture(&lens, pose, true, 0.0)];
    assert_eq!(fit_camera(&pictures, None, DVec3::ZERO).unwrap_err(), CameraProblem::LensUnknown);
    assert!(
        fit_camera(&pictures, Some(lens), DVec3::ZERO).unwrap().pose.translation.distance(pose.translation) < 0.003
    );
    let bare = [picture(&lens, pose, false, 0.0)];
    assert_eq!(fit_camera(&bare, Some(lens), DVec3::ZERO).unwrap_err(), CameraProblem::TooFewMarkers(0));
}

#[test]
fn a_knock_shows_by_the_room_or_by_the_sheet_and_with_neither_nothing_is_claimed() {
    let (lens, pose) = (lens(80.0), camera_at(dvec3(0.45, 0.0, 0.22)));
    let knocked = pose * DAffine3::from_rotation_y(1.5f64.to_radians());
    let links = SO101.link_frames(&Joints::from_degrees(&[80.0, -90.0, 80.0, 50.0, 0.0]), 0.0);
    for (tile, has_sheet, expected) in [
        (0.03, false, [View::Same, View::Moved]),
        (0.0, true, [View::Same, View::Moved]),
        (0.0, false, [View::Unknown; 2]),
    ] {
        let landmarks = Landmarks::pick(&picture(&lens, pose, true, tile), &lens, pose, &links, 0.0);
        let view = |now| has_moved(&landmarks, &picture(&lens, now, has_sheet, tile), &lens, pose, DVec3::ZERO);
        assert_eq!([view(pose), view(knocked)], expected, "{tile} {has_sheet}");
    }
}

#[test]
fn the_printed_markers_are_where_the_board_says_and_none_passes_for_a_blocks() {
    let page = Picture::decode(&Format::Png.sheet().unwrap()).unwrap();
    let printed = page.fitted(675);
    let found = detect(&printed, sheet::dictionary());
    for placed in sheet::board() {
        let seen = found.iter().find(|found| found.id == placed.id).unwrap();
        for (pixel, corner) in seen.corners.iter().zip(placed.corners(DVec3::ZERO)) {
            let from_middle = (*pixel + 0.5 - dvec2(250.0, 337.5)) * 0.0004;
            assert!((sheet::middle() - dvec2(from_middle.y, from_middle.x)).distance(corner.truncate()) < 0.0003);
        }
    }
    assert!(detect(&printed, Dictionary::default()).is_empty());
    assert!(sheet::size().x <= 0.21 && sheet::size().y <= 0.279);
}
