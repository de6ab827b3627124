use reins_model::{Object, Point, Shape};

use super::limits;
use crate::arm::PlanningScene;

#[test]
fn part_of_a_half_hidden_cup_is_no_new_object_and_a_thing_in_it_or_beside_it_is() {
    let blue = |shape, y, width: f64, height: f64| {
        let (centre, size) = (Point::new(0.18, y, height / 2.0), Point::new(width, width, height));
        Object { colour: "blue", shape, centre, size, confidence: 1.0, ..Object::default() }
    };
    let count_with_ball_at = |y| {
        let mut scene = PlanningScene::new(&limits());
        scene.take_in(vec![blue(Shape::Cup, 0.0, 0.076, 0.056)], |_, _| 1.0);
        scene.take_in(vec![blue(Shape::Ball, y, 0.04, 0.04)], |_, _| 0.3);
        scene.objects().len()
    };
    assert_eq!([0.01, 0.032, 0.059].map(count_with_ball_at), [2, 1, 2]);
}

fn block(colour: &'static str, x: f64, level: f64, confidence: f64) -> Object {
    let centre = Point::new(x, 0.0, 0.015 + 0.03 * level);
    Object { colour, centre, size: Point::splat(0.03), confidence, ..Object::default() }
}

#[test]
fn a_poor_view_of_a_stack_leaves_it_standing_and_a_good_view_of_its_fall_does_not() {
    let heights_after = |new: Object| {
        let mut scene = PlanningScene::new(&limits());
        scene.take_in(vec![block("purple", 0.2, 0.0, 0.9), block("white", 0.2, 1.0, 0.9)], |_, _| 1.0);
        scene.take_in(vec![new], |_, _| 1.0);
        Vec::from_iter(scene.objects().iter().map(|it| (it.top() * 1000.0).round()))
    };
    assert_eq!(heights_after(block("grey", 0.194, 0.0, 0.3)), [30.0, 60.0]);
    assert_eq!(heights_after(block("purple", 0.2, 0.0, 0.9)), [30.0]);
}

#[test]
fn a_thing_is_no_higher_than_the_bottom_of_what_stands_on_it() {
    let mut scene = PlanningScene::new(&limits());
    let lower = Object { height_error: 0.04, ..block("purple", 0.2, 0.0, 0.3) };
    scene.take_in(vec![lower, block("white", 0.2, 1.0, 0.9)], |_, _| 1.0);
    assert!(scene.objects().iter().all(|it| it.height_error < 1e-9));
}
