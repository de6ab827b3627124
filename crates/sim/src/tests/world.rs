use std::path::Path;

use super::*;

#[test]
fn the_shipped_world_an_empty_file_and_no_file_are_one_world() {
    assert_eq!(World::load(Some(Path::new("default"))).unwrap(), World::default());
    assert_eq!(World::parse("").unwrap(), World::load(None).unwrap());
}

#[test]
fn an_untidy_file_is_the_same_world() {
    let tidy = World::parse("car:\n  x_m: 1\nfaults:\n  - servos_gone: [elbow_flex]\n").unwrap();
    let untidy = "\u{feff}Car:\r\n  X_M: 1.0\r\n\r\nboxes:\r\nFaults:\r\n  - servos_gone: Elbow_Flex\r\n";
    assert_eq!(World::parse(untidy).unwrap(), tidy);
    assert_eq!(tidy.faults[0].faults.servos_gone, [Servo::ElbowFlex]);
}

#[test]
fn a_mistake_is_refused_with_its_place() {
    let cases = [
        ("car:\n  batery_v: 7", "world:2: car.batery_v: unknown key; the nearest valid key is car.battery_v"),
        ("car: {slip_percent: 101}", "101 is outside its range 0 to 100"),
        ("blocks: [{id: 1, x_m: 0.2}]", "blocks.0.y_m: is missing"),
        ("blocks: [{id: 1, x_m: 0.2, y_m: 0}, {id: 1, x_m: 0.1, y_m: 0}]", "blocks.1.id: an earlier block is also 1"),
        ("objects: [{name: marker-1, x_m: 0, y_m: 0}]", "objects.0.name: a block is also marker-1"),
        ("objects: [{name: a, x_m: 0, y_m: 0}, {name: a, x_m: 1, y_m: 0}]", "objects.1.name: an earlier object"),
        ("objects: [{name: table, x_m: 0, y_m: 0}]", "objects.0.name: the trace uses table"),
        ("objects: [{name: '', x_m: 0, y_m: 0}]", "objects.0.name: must have from 1 to 40 characters"),
        ("objects: [{name: a, x_m: 0, y_m: 0, shape: cilinder}]", "the nearest is cylinder"),
        ("objects: [{name: a, x_m: 0, y_m: 0, size_m: [30, 30, 30]}]", "30 is outside its range 0.005 to 0.3"),
        ("objects: [{name: a, x_m: 0, y_m: 0, shape: ball, size_m: [0.1, 0.1, 0.2]}]", "size_m: a ball is round"),
        ("objects: [{name: a, x_m: 0, y_m: 0, shape: cup, size_m: [0.1, 0.2, 0.2]}]", "size_m: a cup is round"),
        ("objects: [{name: a, x_m: 0, y_m: 0, colour: teal}]", "objects.0.colour: must be one of red, orange"),
        ("blocks: [{id: 1, x_m: 0, y_m: 0, colour: [0, 0, 256]}]", "blocks.0.colour: must be one of"),
        ("walls: [{from_m: [1, 1], to_m: [1, 1]}]", "walls.0.to_m: is the same point"),
        ("cliffs: [{x_m: [1, 0], y_m: [0, 1]}]", "cliffs.0.x_m: 1 is not below 0"),
        ("faults: [{servos_hot: [elbow]}]", "the nearest is elbow_flex"),
        ("faults: [{bus_gon: true}]", "faults.0.bus_gone"),
        ("faults: [{from_s: 2, until_s: 2}]", "faults.0.until_s: 2 must be after from_s"),
    ];
    for (yaml, expected) in cases {
        let message = World::parse(yaml).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_starting_pose_that_the_arm_cannot_take_is_refused() {
    let cases =
        [("0, -106, 0, 0, 0", "shoulder_lift is -106, outside its"), ("0, 0", "has 2 angles, but the arm has 5")];
    for (angles, expected) in cases {
        let world = World::parse(&format!("arm: {{joints_deg: [{angles}]}}")).unwrap();
        let refusal = Simulator::new(world, &Config::default(), Arc::new(VirtualClock::default())).err().unwrap();
        assert!(refusal.to_string().contains(expected), "{refusal}");
    }
}

#[test]
fn a_colour_is_a_word_or_three_numbers() {
    for (colour, word) in [("Gray", "grey"), ("[10, 60, 230]", "blue")] {
        let bench = Bench::new(&format!("blocks: []\nobjects: [{{name: a, x_m: 0.2, y_m: 0, colour: {colour}}}]"));
        assert_eq!(bench.sim.objects()[0].colour, word);
    }
}

#[test]
fn faults_come_and_go_at_their_times_and_add_up() {
    let bench =
        Bench::new("faults: [{from_s: 1, until_s: 3, servos_gone: [gripper]}, {from_s: 2, servos_gone: [wrist_roll]}]");
    let mut bus = bench.bus();
    for (wait, expected) in [(0.99, [true, true]), (0.02, [true, false]), (1.0, [false, false]), (1.0, [false, true])] {
        bench.wait(wait);
        assert_eq!([5, 6].map(|id| bus.ping(id).unwrap().is_some()), expected);
    }
}

#[test]
fn the_manual_lists_every_key() {
    fn check(schema: &serde_json::Value) {
        for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
            let manual = include_str!("../../../../docs/concepts/simulator.md");
            assert!(manual.contains(&format!("{key}`")) || manual.contains(&format!("`{key}.")), "{key}");
            check(inner.get("items").unwrap_or(inner));
        }
    }
    check(&reins_config::yaml::schema_of::<World>());
}
