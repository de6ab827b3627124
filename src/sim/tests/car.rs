use super::*;
use crate::model::Echo;

#[test]
fn the_car_goes_as_fast_as_it_is_told_and_hears_the_wall_come_nearer() {
    let bench = Bench::new("");
    let (mut car, mut range) = bench.car();
    assert_eq!(car.sense(bench.now()).unwrap().cliff, Some(false));
    car.drive(bench.now(), 0.15, 0.0).unwrap();
    bench.wait(2.0);
    car.brake(bench.now()).unwrap();
    bench.wait(1.0);
    assert_eq!(bench.sim.truth().car, crate::model::Pose2 { x: 0.3, y: 0.0, yaw: 0.0 });
    let Echo::Distance(distance) = range.measure(bench.now()) else { panic!("no echo") };
    assert_near(distance, 1.2, 1e-6);
}
