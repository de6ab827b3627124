use std::path::Path;

use super::*;

fn tracing_to(path: &Path) -> Config {
    let mut config = Config::default();
    config.sim.trace = Some(path.into());
    config
}

#[test]
fn the_file_gains_a_line_at_the_start_at_each_change_and_at_fifty_hertz_while_anything_moves() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "earlier\n").unwrap();
    let bench = Bench::with_config("", &tracing_to(file.path()));
    let (mut car, _) = bench.car();
    bench.wait(1.0);
    for _ in 0..5 {
        car.drive(permit(bench.now()), 0.15, 0.0).unwrap();
        bench.wait(PERIOD);
    }
    drop(car);
    bench.wait(1.0);
    let recorded = bench.sim.take_recorded();
    drop(bench);
    let text = std::fs::read_to_string(&file).unwrap();
    let first = r#"{"t":0.0,"left":0.0,"right":0.0,"steer_deg":0.0,"joints_deg":{"elbow_flex":80.0,"#.to_owned()
        + r#""shoulder_lift":-90.0,"shoulder_pan":0.0,"wrist_flex":50.0,"wrist_roll":0.0},"#
        + r#""tip_m":{"x":0.205509,"y":-0.000011,"z":0.064744},"gripper_percent":0.0,"torque":false,"powered":[],"#
        + r#""car":{"x":0.0,"y":0.0,"yaw":0.0},"blocks":{"1":{"x":0.2,"y":0.0,"z":0.015}},"#
        + r#""objects":{"marker-1":{"x":0.2,"y":0.0,"z":0.015}},"touching":[]}"#;
    assert_eq!(text.lines().take(2).collect::<Vec<_>>(), ["earlier", &first]);
    let lines: Vec<Truth> = text.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines, recorded);
    let milliseconds: Vec<f64> = lines.iter().map(|line| (line.t * 1000.0).round()).collect();
    assert_eq!(milliseconds, [0.0, 1000.0, 1000.0, 1020.0, 1040.0, 1060.0, 1080.0, 1100.0, 1100.0, 1100.0]);
}

#[test]
fn an_idle_world_is_not_traced_and_asks_for_few_steps_however_much_it_is_read() {
    let bench = Bench::new("arm: {torque: true}");
    let (mut arm, (mut car, _)) = (bench.arm(), bench.car());
    bench.wait(1.0);
    bench.sim.take_recorded();
    bench.wait(1e9);
    arm.sense(bench.now()).and_then(|_| car.sense(bench.now())).unwrap();
    assert_eq!(bench.sim.step(bench.now()) - bench.now(), Duration::from_millis(100));
    assert_eq!(bench.sim.take_recorded(), []);
    car.drive(permit(bench.now()), 0.15, 0.0).unwrap();
    assert_eq!(bench.sim.step(bench.now()) - bench.now(), Duration::from_millis(20));
}

#[test]
fn of_a_leap_of_the_clock_only_a_minute_is_played() {
    let bench = Bench::new("walls: []");
    let (mut car, _) = bench.car();
    car.drive(permit(bench.now()), 0.15, 0.0).unwrap();
    bench.wait(1e9);
    assert_eq!((bench.sim.truth().t, bench.sim.truth().car.x), (1e9, 9.0));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_does_not_stop_the_world() {
    let bench = Bench::with_config("", &tracing_to(Path::new("/dev/full")));
    assert_eq!(bench.grip(&mut *bench.arm(), 1.0, 1.1).opening, 1.0);
}

#[test]
fn a_trace_that_cannot_be_opened_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let config = tracing_to(&folder.path().join("missing/trace.jsonl"));
    let message =
        Simulator::new(World::default(), &config, Arc::new(VirtualClock::default())).err().unwrap().to_string();
    assert!(message.starts_with("cannot open sim.trace") && message.contains("missing/trace.jsonl"));
}
