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
