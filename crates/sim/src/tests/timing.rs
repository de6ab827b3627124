//! What `wire_timing` makes an exchange cost.

use super::*;

/// In microseconds: a ping, one that nothing answers, a write to the HAT, and an echo from 1.5 m.
fn costs(world: &str) -> [u128; 4] {
    let bench = Bench::new(world);
    let (mut bus, mut hat, mut sensor) = (bench.bus(), bench.sim.hat_wires().i2c, bench.sim.echo_timer());
    let cost = |exchange: &mut dyn FnMut()| {
        let began = bench.now();
        exchange();
        (bench.now() - began).as_micros()
    };
    [
        cost(&mut || assert!(bus.ping(1).unwrap().is_some())),
        cost(&mut || assert!(bus.ping(9).unwrap().is_none())),
        cost(&mut || hat.write(&[0x2d, 0, 0]).unwrap()),
        cost(&mut || _ = sensor.ping(Duration::from_millis(30)).unwrap()),
    ]
}

#[test]
fn wires_take_time_only_when_the_world_says_so() {
    assert_eq!(costs(""), [0; 4]);
    let [answered, unanswered, write, echo] = costs("wire_timing: true");
    assert_eq!([answered, unanswered, write], [1060, 20_060, 380]);
    assert_near(echo as f64, 8740.0, 200.0);
}
