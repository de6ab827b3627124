//! Each limit just inside and just outside, with the expected numbers written again.

mod approvals;
mod claims;
mod collision_monitor;
mod gate;
mod intake;
mod joint_stream;
mod loops;
mod scope;
mod stop;
mod switches;

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use crate::*;

const DRIVE: Switch = Switch("drive");
const HOME: Switch = Switch("home");
const TRIP: Switch = Switch("trip");

fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// So many milliseconds after a start that is not zero.
fn at(milliseconds: u64) -> Time {
    Time::ZERO + ms(7000 + milliseconds)
}

fn demand(kind: MotionKind, devices: &'static [Device], switch: Switch) -> Demand {
    Demand { switches: vec![switch], ..Demand::new(kind, devices) }
}

fn drive() -> Demand {
    demand(MotionKind::Single, &[Device::Base], DRIVE)
}

fn home() -> Demand {
    demand(MotionKind::Single, &[Device::Arm], HOME)
}

fn trip() -> Demand {
    demand(MotionKind::Behaviour, &[Device::Base, Device::Head], TRIP)
}

fn stream(speed: f64) -> Demand {
    demand(MotionKind::Stream { is_zero: speed == 0.0 }, &[Device::Base], DRIVE)
}

fn only(switch: Switch) -> Scope {
    Scope { only: [(switch.0.to_owned(), vec![switch])].into(), ..Scope::default() }
}

fn up_to(speed: f64) -> Scope {
    Scope { max_speed: Some(JointSpeed::new(speed)), ..Scope::default() }
}

fn home_at(speed: f64) -> Demand {
    Demand { speed: Some(JointSpeed::new(speed)), ..home() }
}

fn fresh_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

fn step_of(call: &Request) -> Request {
    Request { id: RequestId { step: fresh_number(), ..call.id }, ..call.clone() }
}

fn stopped(reason: &str) -> Denial {
    Denial::Stopped { reason: reason.to_owned() }
}

/// A gate with its operator.
struct Bench {
    gate: Gate,
    key: OperatorKey,
}

impl Deref for Bench {
    type Target = Gate;

    fn deref(&self) -> &Gate {
        &self.gate
    }
}

impl DerefMut for Bench {
    fn deref_mut(&mut self) -> &mut Gate {
        &mut self.gate
    }
}

impl Bench {
    fn new(latched: Option<Stop>) -> Self {
        let (gate, key) = Gate::new(latched, Switches::default(), CollisionMonitor::new(0.15, 1.0), 20);
        Self { gate, key }
    }

    /// With a GO that does not expire.
    fn open() -> Self {
        let mut bench = Self::new(None);
        bench.go(0, None).unwrap();
        bench
    }

    fn call(&self) -> Request {
        Request::new(fresh_number(), Caller::new(Source::Mcp, "agent"), self.epoch())
    }

    fn message(&self, topic: &str) -> Request {
        Request::new(fresh_number(), Caller::new(Source::RosTopic, topic), self.epoch())
    }

    fn go(&mut self, milliseconds: u64, span: Option<Duration>) -> Result<(), Denial> {
        self.gate.grant(&self.key, at(milliseconds), &self.call(), span, Scope::default())
    }

    fn go_within(&mut self, scope: Scope) {
        self.gate.grant(&self.key, at(0), &self.call(), None, scope).unwrap();
    }

    fn latch(&mut self, id: u64, reason: &str, torque: Torque) -> Stop {
        self.gate.stop(at(0), Stop::new(id, reason, Source::Console), torque);
        self.state(at(0)).stop.unwrap()
    }

    fn clear(&mut self, named: Option<u64>) -> Result<Option<Stop>, Denial> {
        self.gate.reset(&self.key, at(0), &self.call(), named)
    }

    fn set(&mut self, switch: Switch, on: bool) {
        self.gate.switch(&self.key, &self.call(), switch, on).unwrap();
    }

    #[track_caller]
    fn begin(&mut self, demand: &Demand) -> Request {
        let call = self.call();
        self.admit(at(0), &call, demand).unwrap();
        call
    }

    /// Admits a motion that ends at once, and gives the denial if there is one.
    fn pass(&mut self, milliseconds: u64, request: &Request, demand: &Demand) -> Option<Denial> {
        let admitted = self.admit(at(milliseconds), request, demand);
        self.release(request.id);
        admitted.err()
    }

    fn try_another(&mut self, demand: &Demand) -> Option<Denial> {
        self.pass(0, &self.call(), demand)
    }

    fn send(&mut self, milliseconds: u64, topic: &str, speed: f64) -> Option<Denial> {
        self.pass(milliseconds, &self.message(topic), &stream(speed))
    }
}

#[test]
fn time_is_in_seconds_and_never_negative() {
    assert_eq!([Time::from(7.25), Time::from(-1.0), Time::from(f64::NAN)], [at(250), Time::ZERO, Time::ZERO]);
    assert_eq!((at(250).seconds(), at(250) - at(0), at(0) - at(250)), (7.25, ms(250), ms(0)));
}

#[test]
fn a_callers_name_is_cut_at_100_characters() {
    let name = |length| Caller::new(Source::Mcp, &"é".repeat(length)).client;
    assert_eq!([name(100), name(101)], ["é".repeat(100), "é".repeat(100) + "..."]);
}
