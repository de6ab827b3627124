use glam::dvec3;

use super::*;
use crate::{Dictionary, looking_at};

const SKY: Colour = [0, 0, 255];
const RED: Colour = [255, 0, 0];
const GREEN: Colour = [0, 255, 0];

/// 100 pixels a side, and as wide as it is far.
fn view(scene: &Scene, camera: DVec3, target: DVec3, up: DVec3) -> Picture {
    scene.render(&Intrinsics::from_fov(100, 100, 2.0 * 0.5f64.atan()).unwrap(), looking_at(camera, target, up).unwrap())
}

fn from_above(scene: &Scene) -> Picture {
    view(scene, DVec3::Z, DVec3::ZERO, DVec3::Y)
}

fn count(picture: &Picture, colour: Colour) -> usize {
    picture.data.chunks(3).filter(|pixel| *pixel == colour).count()
}

fn at(x: f64, y: f64, z: f64) -> DAffine3 {
    DAffine3::from_translation(dvec3(x, y, z))
}

#[test]
fn the_nearer_thing_hides_the_further_and_looks_larger() {
    let mut scene = Scene::new(SKY);
    scene.add_box(at(0.0, 0.0, 0.25), dvec3(0.1, 0.2, 0.5), Paint::Plain(RED));
    scene.add_quad(at(0.0, 0.0, 0.0), DVec2::splat(0.6), Paint::Plain(GREEN));
    let picture = from_above(&scene);
    assert_eq!([RED, GREEN, SKY].map(|colour| count(&picture, colour)), [20 * 40, 60 * 60 - 800, 6400]);
}

#[test]
fn a_box_is_solid_from_every_side() {
    let mut scene = Scene::new(SKY);
    scene.add_box(DAffine3::IDENTITY, DVec3::splat(0.4), Paint::Plain(RED));
    for camera in DVec3::AXES.into_iter().flat_map(|axis| [axis * 1.2, axis * -1.2]) {
        let up = dvec3(camera.y, camera.z, camera.x);
        assert_eq!(count(&view(&scene, camera, DVec3::ZERO, up), SKY), 100 * 100 - 40 * 40, "{camera}");
    }
}

#[test]
fn a_floor_that_runs_behind_the_camera_ends_at_the_horizon() {
    let mut scene = Scene::new(SKY);
    scene.add_quad(DAffine3::IDENTITY, DVec2::splat(1000.0), Paint::Plain(GREEN));
    let picture = view(&scene, DVec3::Z * 0.1, dvec3(1.0, 0.0, 0.1), DVec3::Z);
    assert_eq!(picture.data, [SKY.repeat(5000), GREEN.repeat(5000)].concat());
}

#[test]
fn nothing_nearer_than_five_millimetres_is_drawn() {
    for (gap, red) in [(0.0049, 0), (0.0051, 10_000), (0.0, 0), (f64::NAN, 0)] {
        let mut scene = Scene::new(SKY);
        scene.add_quad(at(0.0, 0.0, 1.0 - gap), DVec2::ONE, Paint::Plain(RED));
        assert_eq!(count(&from_above(&scene), RED), red, "{gap}");
    }
}

#[test]
fn the_later_of_two_things_in_one_plane_shows_whole() {
    let seen = |with_floor: bool| {
        let mut scene = Scene::new(GREEN);
        if with_floor {
            scene.add_quad(DAffine3::from_rotation_z(0.3), DVec2::splat(50.0), Paint::Plain(GREEN));
        }
        scene.add_marker(DAffine3::IDENTITY, Dictionary::default().marker(1).unwrap(), 0.3, 0.05);
        view(&scene, dvec3(0.5, 0.3, 0.8), DVec3::ZERO, DVec3::Z)
    };
    assert!(seen(true) == seen(false) && count(&seen(true), GREEN) < 9000);
}

#[test]
fn tiles_have_their_size_and_stay_with_the_floor() {
    let mut scene = Scene::new(SKY);
    scene.add_quad(DAffine3::IDENTITY, DVec2::splat(4.0), Paint::Mottled { colour: [150; 3], tile: 0.2 });
    let (here, there) = (from_above(&scene), view(&scene, dvec3(0.07, 0.0, 1.0), DVec3::X * 0.07, DVec3::Y));
    let row = here.grey().data[..100].to_vec();
    assert_eq!(row.chunk_by(|a, b| a == b).map(<[u8]>::len).collect::<Vec<_>>(), [10, 20, 20, 20, 20, 10]);
    assert_eq!(row[7..], there.grey().data[..93]);
}

#[test]
fn noise_is_seeded_and_has_the_deviation_asked_for() {
    let noisy = |seed| add_noise(from_above(&Scene::new([128; 3])), 5.0, seed);
    assert!(noisy(1) == noisy(1) && noisy(1) != noisy(2));
    let variance = noisy(1).data.iter().map(|&level| (f64::from(level) - 128.0).powi(2)).sum::<f64>() / 30_000.0;
    assert!((variance.sqrt() - 5.0).abs() < 0.2, "{variance}");
}

#[test]
fn a_balls_outline_is_true_to_a_pixel_and_has_no_cracks() {
    let mut scene = Scene::new(SKY);
    scene.add_ball(DVec3::ZERO, 0.6, RED);
    let lens = Intrinsics::from_fov(640, 480, 1.0).unwrap();
    let picture = scene.render(&lens, looking_at(dvec3(0.48, 0.64, 0.6), DVec3::ZERO, DVec3::Z).unwrap());
    let radius = lens.focal().x * 0.3f64.asin().tan();
    for (index, pixel) in picture.data.chunks(3).enumerate() {
        let outside = dvec2((index % 640) as f64, (index / 640) as f64).distance(lens.centre()) - radius;
        assert!(outside.abs() < 1.0 || (outside > 0.0) == (pixel == SKY), "{outside}");
    }
}

#[test]
fn a_top_is_lighter_than_a_side_and_a_cups_inside_is_darker() {
    let shades = |scene: &Scene| {
        let picture = view(scene, dvec3(0.5, 0.0, 0.8), DVec3::ZERO, DVec3::Z);
        let column: Vec<u8> = picture.data.chunks(300).map(|row| row[150]).filter(|&red| red > 0).collect();
        column.chunk_by(|a, b| a == b).map(|run| run[0]).collect::<Vec<_>>()
    };
    let (mut cylinder, mut cup) = (Scene::new(SKY), Scene::new(SKY));
    cylinder.add_cylinder(DAffine3::IDENTITY, 0.4, 0.2, RED);
    cup.add_cup(DAffine3::IDENTITY, 0.4, 0.2, 0.03, RED);
    assert!(matches!(shades(&cylinder)[..], [255, side] if side < 230));
    assert!(matches!(shades(&cup)[..], [255, wall, floor, 255, side] if wall < floor && floor < side));
}
