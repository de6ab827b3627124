use std::collections::BTreeSet;

use glam::{DAffine3, DQuat, Vec3Swizzles};
use reins_model::Shape;

use super::*;
use crate::solid::Solid;

const CUP: &str = "{name: cup, shape: cup, x_m: 0.2, y_m: 0.1}";

/// An arm whose fingers point down, with the jaw opening along x.
struct Scene {
    bench: Bench,
    arm: Box<dyn ArmDevice>,
    tip: Point,
}

fn square_pose(tip: Point) -> Joints {
    let at = |roll| SO101.solve(tip, 0.0, roll, Elbow::Up).unwrap();
    let heading = |roll| SO101.hand_frame(&at(roll)).x_axis.xy().to_angle();
    at(heading(0.0) * 0.1 / (heading(0.0) - heading(0.1)))
}

impl Scene {
    /// A world with only these objects, and the tip at z = 0.08 with the fingers `gap` apart.
    fn new(objects: &str, [x, y]: [f64; 2], gap: f64) -> Self {
        let tip = Point::new(x, y, 0.08);
        let joints: Vec<f64> = square_pose(tip).iter().map(|angle| angle.to_degrees()).collect();
        let percent = SO101.opening_for(gap).unwrap() * 100.0;
        let arm = format!("arm: {{joints_deg: {joints:?}, gripper_percent: {percent}}}");
        let bench = Bench::new(&format!("{arm}\nblocks: []\nobjects: [{objects}]"));
        Self { arm: bench.arm(), bench, tip }
    }

    /// Takes the tip along a straight line.
    fn go(&mut self, x: f64, y: f64, z: f64) {
        let from = std::mem::replace(&mut self.tip, Point::new(x, y, z));
        let legs = (from.distance(self.tip) / 0.01).ceil();
        for leg in 1..=legs as u32 {
            let to = square_pose(from.lerp(self.tip, f64::from(leg) / legs));
            let trajectory = self.bench.plan(&mut *self.arm, to, 60.0);
            self.bench.follow(&mut *self.arm, &trajectory, trajectory.seconds() + 0.04);
        }
    }

    fn go_to_height(&mut self, z: f64) {
        self.go(self.tip.x, self.tip.y, z);
    }

    /// Returns whether the jaws then squeeze something.
    fn grip(&mut self, gap: f64) -> bool {
        self.bench.grip(&mut *self.arm, SO101.opening_for(gap).unwrap(), 1.0).squeezing
    }

    fn pick(&mut self, z: f64) {
        self.go_to_height(z);
        assert!(self.grip(0.0));
        self.go_to_height(0.08);
    }

    #[track_caller]
    fn assert_at(&self, name: &str, expected: [f64; 3]) {
        let at = self.bench.sim.truth().objects[name];
        assert!(Point::new(at.x, at.y, at.z).distance(expected.into()) < 0.0015, "{name} is at {at:?}");
    }

    /// All that was touched since the last call.
    fn touched(&self) -> Vec<String> {
        let lines = self.bench.sim.take_recorded();
        lines.into_iter().flat_map(|line| line.touching).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

fn thing(name: &str, shape: &str, x: f64, y: f64) -> String {
    format!("{{name: {name}, shape: {shape}, x_m: {x}, y_m: {y}}}")
}

#[test]
fn things_start_on_or_in_earlier_ones_and_a_person_can_move_them() {
    let objects = [CUP, &thing("ball", "ball", 0.2, 0.1), &thing("can", "cylinder", 0.2, 0.005)].join(",");
    let bench = Bench::new(&format!("objects: [{objects}]"));
    let heights = || bench.sim.truth().objects.into_values().map(|at| at.z).collect::<Vec<_>>();
    assert_eq!(heights(), [0.018, 0.045, 0.025, 0.015]);
    assert!(bench.sim.put("ball", 0.3, 0.0) && bench.sim.put("marker-1", 0.2, 0.11) && bench.sim.take_away("cup"));
    assert!(!bench.sim.put("cup", 0.1, 0.1) && !bench.sim.put("ball", f64::NAN, 0.0) && !bench.sim.take_away("cup"));
    bench.wait(1.0);
    assert_eq!(heights(), [0.015; 3]);
    assert_eq!(bench.sim.truth().blocks[&1].y, 0.11);

    let bench = Bench::new(&format!("blocks: [{{id: 4, x_m: 0.2, y_m: 0.1}}]\nobjects: [{CUP}]"));
    assert_eq!((bench.sim.truth().blocks[&4].z, bench.sim.truth().objects["cup"].z), (0.018, 0.025));
}

#[test]
fn a_clean_pick_slides_a_thing_to_the_fixed_finger_and_touches_nothing_on_its_way_into_a_cup() {
    for shape in ["box", "cylinder", "ball"] {
        let mut scene = Scene::new(&format!("{CUP}, {}", thing("it", shape, 0.2, 0.0)), [0.181, 0.0], 0.04);
        scene.pick(0.015);
        scene.assert_at("it", [0.196, 0.0, 0.08]);
        assert_near(SO101.grip_width(scene.bench.sim.truth().gripper_percent / 100.0), 0.03, 0.0005);
        scene.go(0.182, 0.1, 0.08);
        scene.go_to_height(0.043);
        scene.grip(0.034);
        scene.go_to_height(0.08);
        scene.assert_at("it", [0.197, 0.1, 0.018]);
        assert_eq!(scene.touched(), [""; 0], "{shape}");
    }
}

#[test]
fn a_stack_is_built_without_a_touch() {
    let things = [thing("a", "box", 0.2, 0.0), thing("b", "box", 0.2, 0.06)].join(",");
    let mut scene = Scene::new(&things, [0.181, 0.0], 0.04);
    scene.pick(0.015);
    scene.go(0.185, 0.06, 0.08);
    scene.go_to_height(0.045);
    scene.grip(0.04);
    scene.go(0.183, 0.06, 0.045);
    scene.go_to_height(0.08);
    scene.assert_at("a", [0.2, 0.06, 0.045]);
    assert_eq!(scene.touched(), [""; 0]);
}

#[test]
fn the_jaws_square_a_box_that_is_only_a_little_askew() {
    for (before, after) in [(18.0, 0.0), (-108.0, -90.0), (23.0, 23.0)] {
        let mut scene = Scene::new(&format!("{{name: it, x_m: 0.2, y_m: 0, yaw_deg: {before}}}"), [0.177, 0.0], 0.05);
        scene.pick(0.015);
        assert_near(scene.bench.sim.objects()[0].yaw.to_degrees(), after, 0.5);
        assert_eq!(scene.touched(), [""; 0]);
    }
}

#[test]
fn a_finger_that_comes_down_into_a_thing_is_listed_but_takes_it_and_leaves_it_unmoved() {
    let mut scene = Scene::new(&thing("it", "box", 0.2, 0.0), [0.2, 0.0], 0.06);
    scene.go_to_height(0.015);
    assert_eq!(scene.bench.sim.truth().touching, ["it"]);
    assert!(scene.grip(0.0) && scene.bench.sim.truth().touching.is_empty());
    scene.grip(0.06);
    scene.go(0.19, 0.0, 0.08);
    scene.assert_at("it", [0.2, 0.0, 0.015]);
    assert!(scene.bench.sim.truth().touching.is_empty());
}

#[test]
fn a_cup_that_is_lifted_by_its_wall_carries_what_is_in_it() {
    let cup = "{name: cup, shape: cup, size_m: [0.08, 0.08, 0.03], x_m: 0.18, y_m: 0}";
    let mut scene = Scene::new(&format!("{cup}, {}", thing("ball", "ball", 0.17, 0.0)), [0.217, 0.0], 0.02);
    scene.go(0.214, 0.0, 0.08);
    scene.go_to_height(0.025);
    scene.grip(0.0);
    scene.go_to_height(0.075);
    scene.go(0.214, 0.03, 0.075);
    scene.assert_at("cup", [0.177, 0.03, 0.065]);
    scene.assert_at("ball", [0.167, 0.03, 0.068]);
    assert!(scene.bench.sim.take_away("cup"));
    scene.bench.wait(1.0);
    scene.assert_at("ball", [0.167, 0.03, 0.015]);
}

#[test]
fn a_push_slides_a_thing_with_what_stands_on_it_and_what_it_meets() {
    let top = "{name: top, size_m: [0.01, 0.01, 0.01], x_m: 0.2, y_m: 0.005}";
    let things = [&thing("a", "box", 0.2, 0.0), top, &thing("b", "cylinder", 0.2, 0.04)].join(",");
    let mut scene = Scene::new(&things, [0.2, -0.05], 0.0);
    scene.go_to_height(0.02);
    assert_eq!(scene.touched(), [""; 0]);
    scene.go(0.2, 0.0, 0.02);
    let now = scene.bench.sim.truth();
    assert_eq!(now.touching, ["a"]);
    let slid = now.objects["a"].y;
    assert_near(slid, 0.027, 0.005);
    scene.assert_at("top", [0.2, slid + 0.005, 0.035]);
    scene.assert_at("b", [0.2, slid + 0.03, 0.015]);
    scene.go_to_height(0.08);
    scene.assert_at("a", [0.2, slid, 0.015]);
    assert_eq!(scene.touched(), ["a"]);
}

#[test]
fn a_held_thing_pushes_others_and_touches_the_table_when_it_is_pressed_or_dragged() {
    let things = [thing("a", "box", 0.2, 0.0), thing("b", "box", 0.2, 0.05)].join(",");
    let mut scene = Scene::new(&things, [0.183, 0.0], 0.04);
    scene.pick(0.02);
    scene.go_to_height(0.025);
    scene.go(0.183, 0.04, 0.025);
    scene.assert_at("b", [0.2, 0.069, 0.015]);
    assert_eq!(scene.touched(), ["b"]);
    scene.go(0.183, 0.0, 0.025);
    for (y, z, touching) in [(0.0, 0.0195, 0), (0.0, 0.018, 1), (0.0, 0.0195, 0), (-0.01, 0.0195, 1), (0.0, 0.03, 0)] {
        scene.go(0.183, y, z);
        assert_eq!(scene.bench.sim.truth().touching, ["table"][..touching], "{y} {z}");
    }
}

#[test]
fn the_table_is_touched_by_a_finger_that_is_driven_into_it_and_by_an_arm_that_falls_on_it() {
    let mut scene = Scene::new("", [0.2, 0.0], 0.0);
    for (z, touching) in [(0.008, 0), (0.005, 1)] {
        scene.go_to_height(z);
        assert_eq!(scene.touched(), ["table"][..touching]);
    }
    let bench = Bench::new("arm: {falls: true, joints_deg: [0, 20, -20, 0, 0]}\nblocks: []");
    bench.wait(20.0);
    assert_eq!(bench.sim.truth().touching, ["table"]);
}

#[test]
fn a_cups_wall_and_a_thing_beside_the_upper_arm_are_touched() {
    for (x, touching) in [(0.205, 0), (0.16, 1)] {
        let mut scene = Scene::new(CUP, [x, 0.1], 0.0);
        scene.go_to_height(0.03);
        assert_eq!(scene.touched(), ["cup"][..touching]);
    }
    let tower = "{name: tower, size_m: [0.02, 0.02, 0.3], x_m: 0.07, y_m: 0.03}";
    assert_eq!(Scene::new(tower, [0.2, 0.0], 0.0).touched(), ["tower"]);
}

#[test]
fn the_car_touches_a_wall_or_a_box_until_it_backs_away() {
    for (world, name) in [("car: {x_m: 1.4}", "wall"), ("boxes: [{x_m: [0.25, 0.4], y_m: [-1, 1]}]", "box")] {
        let bench = Bench::new(world);
        let (mut car, _) = bench.car();
        for (speed, touching) in [(0.15, 1), (-0.15, 0)] {
            car.drive(permit(bench.now()), speed, 0.0).unwrap();
            bench.wait(1.0);
            car.brake(bench.now()).unwrap();
            bench.wait(1.0);
            assert_eq!(bench.sim.truth().touching, [name][..touching]);
        }
    }
}

#[test]
fn a_line_without_objects_or_contacts_is_still_read() {
    let mut line = serde_json::to_value(Bench::new("").sim.truth()).unwrap();
    line.as_object_mut().unwrap().retain(|key, _| key != "objects" && key != "touching");
    assert!(serde_json::from_value::<Truth>(line).unwrap().objects.is_empty());
}

#[test]
fn a_turned_box_meets_a_ball_exactly_when_it_is_within_its_radius() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut point = || Point::from_array([(); 3].map(|()| random.f64() - 0.5));
    for _ in 0..2000 {
        let pose = DAffine3::from_quat(DQuat::from_scaled_axis(point() * 6.0));
        let (cuboid, centre) = (Solid { shape: Shape::Box, pose, half: point().abs() * 0.05 }, point() * 0.1);
        let distance = cuboid.nearest_to(centre).distance(centre);
        let ball = Solid { shape: Shape::Ball, pose: DAffine3::from_translation(centre), half: Point::splat(distance) };
        assert!(cuboid.meets(&ball.grown(2e-5)) && (distance < 2e-5 || !cuboid.meets(&ball.grown(-2e-5))));
    }
}

#[test]
fn the_desk_has_six_things_of_six_colours_that_stand_apart_and_within_reach() {
    let world = World::load(Some("desk".as_ref())).unwrap();
    assert_eq!(world.walls, World::default().walls);
    let sim = Simulator::new(world, &Config::default(), Arc::new(VirtualClock::default())).unwrap();
    let objects = sim.objects();
    assert_eq!(objects.iter().map(|object| object.colour).collect::<BTreeSet<_>>().len(), 6);
    assert!(sim.truth().touching.is_empty());
    for object in &objects {
        assert!((0.17..0.25).contains(&object.centre.xy().length()) && object.bottom() == 0.0);
        let radius = if object.shape == Shape::Box { object.size.xy().length() } else { object.size.x } / 2.0;
        let mut others = objects.iter().filter(|other| other.name != object.name);
        assert!(others.all(|other| other.distance_from_above(object.centre.xy()) - radius >= 0.035), "{}", object.name);
    }
}
