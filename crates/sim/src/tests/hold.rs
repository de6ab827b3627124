//! How long a hold takes to reach the servos when one of them is dead.

use std::io;

use reins_drivers::feetech::FeetechArm;
use reins_drivers::wire::Serial;

use super::*;

/// A wire on which waiting in vain takes time.
struct Slow(Box<dyn Serial>, Arc<VirtualClock>);

impl Serial for Slow {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.send(bytes)
    }

    fn receive(&mut self, buffer: &mut [u8], wait: Duration) -> io::Result<usize> {
        let count = self.0.receive(buffer, wait)?;
        if count == 0 {
            self.1.advance(wait);
        }
        Ok(count)
    }

    fn discard_input(&mut self) -> io::Result<()> {
        self.0.discard_input()
    }
}

#[test]
fn a_dead_servo_delays_the_hold_of_the_others_by_under_25_ms() {
    for dead in &Servo::ALL[1..] {
        let bench = Bench::new("");
        let wire = Box::new(Slow(bench.sim.serial(), bench.clock.clone()));
        let arm = &mut FeetechArm::open(wire, Interrupt::default()).unwrap();
        // A goal far ahead, which the joint keeps chasing at 500 ticks a second until it is held.
        let mut other_program = bench.bus();
        other_program.write(1, register::GOAL_SPEED, 500).unwrap();
        other_program.write(1, register::GOAL_POSITION, 3000).unwrap();
        bench.wait(0.2);
        bench.sim.set_faults(|faults| faults.servos_gone = vec![*dead]);
        let before = bench.sim.truth();
        assert!(failure(arm.hold(bench.now())).starts_with(&dead.label()));
        bench.wait(1.0);
        assert!(moved(&before, &bench.sim.truth()) < 500.0 * 0.025 * 360.0 / 4095.0, "{dead}");
        let farthest = bench.sim.take_recorded().iter().map(|line| line.joints()[0]).fold(0.0, f64::max);
        assert!((farthest - before.joints()[0]).to_degrees() < 1.1, "{dead}");
    }
}
