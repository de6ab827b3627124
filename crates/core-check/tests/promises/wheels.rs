//! Promises 1 to 5 and 9, under a GO for everything.
//!
//! A [`World`] is a gate, two callers and the car's loop. Beside them it keeps its own account of what a person has
//! allowed, without epochs or claims. In every state, each request is asked whether the gate would let it write.

use std::hash::{Hash, Hasher};
use std::time::Duration;

use reins_core::*;
use stateright::{Model, Property};

use crate::{explore, gate};

/// Two of these outlast a stream's lease, and four a drive's lease and the GO.
const WAIT: Duration = Duration::from_millis(300);
const GO_SPAN: Duration = Duration::from_millis(1100);
const TOPICS: [&str; 2] = ["cmd_vel", "ackermann_cmd"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Event {
    Grant,
    Revoke,
    Suspend,
    Stop,
    Halt,
    Restart,
    Wait,
    /// A reset arrives, and is acted on by a later [`Event::Reset`].
    ResetArrives,
    Reset,
    /// A caller's drive arrives, and is acted on by a later [`Event::Begin`].
    CallArrives(usize),
    HangUp(usize),
    Begin(usize),
    Message {
        caller: usize,
        is_zero: bool,
    },
    LoopStep,
}

/// A request, with what the account knows of it.
#[derive(Clone, Debug, PartialEq, Hash)]
struct Tracked {
    request: Request,
    caller: usize,
    /// Something has happened since it arrived after which it must not count.
    is_outdated: bool,
    /// The latest time until which it may turn the wheels.
    until: Time,
}

/// What a caller has in flight.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
struct Sender {
    waiting: Option<Tracked>,
    /// When its stream was last heard, and whether that has flowed since before something that outdates it.
    stream: Option<(Time, bool)>,
}

#[derive(Clone, Debug, PartialEq, Hash)]
struct World {
    gate: Gate,
    now: Time,
    slept: Duration,
    senders: [Sender; 2],
    reset: Option<Tracked>,
    running: Vec<Tracked>,
    brake: BrakeDuty,
    wheels_turn: bool,
    /// The loop has ended a step with the wheels turning for no request.
    ran_away: bool,
    go_until: Option<Time>,
    is_stopped: bool,
}

impl World {
    fn new() -> Self {
        let mut world = Self {
            gate: gate(None).0,
            now: Time::ZERO,
            slept: Duration::ZERO,
            senders: Default::default(),
            reset: None,
            running: Vec::new(),
            brake: BrakeDuty::default(),
            wheels_turn: false,
            ran_away: false,
            go_until: None,
            is_stopped: false,
        };
        world.gate.tick(world.now, world.slept);
        world
    }

    /// A request that arrives now. It takes the lowest free number, so that equal states are seen to be equal.
    fn arrival(&self, caller: usize, source: Source) -> Tracked {
        let number = (1..).find(|number| self.requests().all(|each| each.request.id.call != *number)).unwrap();
        let request = Request::new(number, Caller::new(source, TOPICS[caller]), self.gate.epoch());
        Tracked { request, caller, is_outdated: false, until: Time::ZERO }
    }

    fn requests(&self) -> impl Iterator<Item = &Tracked> {
        self.senders.iter().filter_map(|sender| sender.waiting.as_ref()).chain(&self.running)
    }

    fn writers(&self) -> impl Iterator<Item = &Tracked> {
        self.requests().filter(|each| self.gate.permit(self.now, &each.request).is_ok())
    }

    /// The account, and the gate's answer to each thing that could be asked of it next, with times counted from now.
    fn summary(&self) -> impl Hash {
        let (gate, now) = (&self.gate, self.now);
        let standing = |each: &Tracked| {
            let answers = [gate.check_call(now, &each.request).is_ok(), gate.permit(now, &each.request).is_ok()];
            (each.caller, each.request.caller.source, each.is_outdated, each.until - now, answers)
        };
        let sender = |caller: usize| {
            let Sender { waiting, stream } = &self.senders[caller];
            let demand = Demand::new(MotionKind::Stream { is_zero: false }, &[]);
            let is_heard = gate.clone().admit(now, &self.arrival(caller, Source::RosTopic).request, &demand).is_ok();
            (waiting.as_ref().map(standing), stream.map(|(heard, is_old)| (now - heard, is_old)), is_heard)
        };
        let mut brake = self.brake.clone();
        brake.review(gate.stop_request(), false, false);
        let reset =
            self.reset.as_ref().map(|reset| (reset.is_outdated, gate.check_reset(&reset.request, None).is_ok()));
        let SafetyState { stop, go_left, .. } = gate.state(now);
        let flags = [stop.is_some(), self.is_stopped, brake.is_owed(), self.wheels_turn, self.ran_away];
        let running: Vec<_> = self.running.iter().map(standing).collect();
        (flags, go_left, self.go_until.map(|end| end - now), reset, [0, 1].map(sender), running)
    }

    fn outdate_motions(&mut self) {
        let waiting = self.senders.iter_mut().filter_map(|sender| sender.waiting.as_mut());
        waiting.chain(&mut self.running).for_each(|each| each.is_outdated = true);
        self.senders.iter_mut().filter_map(|sender| sender.stream.as_mut()).for_each(|stream| stream.1 = true);
    }

    fn end_go(&mut self) {
        self.go_until = None;
        self.outdate_motions();
    }

    /// Does what an adapter and then the car's loop do with a motion. Each asks for far too long a time.
    fn begin(&mut self, motion: Tracked, kind: MotionKind, longest: Duration) {
        let demand = Demand::new(kind, &[Device::Base]);
        if self.gate.admit(self.now, &motion.request, &demand).is_ok() {
            // The rate limit is no part of these promises, and what it remembers would multiply the states.
            self.gate.refund(motion.request.id);
            self.end_stream(motion.caller);
            let _ = self.gate.begin_lease(self.now, &motion.request, Duration::from_secs(60), Duration::ZERO);
            self.running.push(Tracked { until: self.now + longest, ..motion });
        }
    }

    fn end_stream(&mut self, caller: usize) {
        let is_its = |each: &mut Tracked| each.caller == caller && each.request.caller.source == Source::RosTopic;
        self.running.extract_if(.., is_its).for_each(|ended| self.gate.release(ended.request.id));
    }

    fn on_message(&mut self, caller: usize, is_zero: bool) {
        let is_old =
            !is_zero && (self.go_until.is_none() || self.senders[caller].stream.is_some_and(|stream| stream.1));
        self.senders[caller].stream = Some((self.now, is_old));
        let message = Tracked { is_outdated: is_old, ..self.arrival(caller, Source::RosTopic) };
        if !is_zero {
            self.begin(message, MotionKind::Stream { is_zero }, Duration::from_millis(500));
        } else if self.gate.admit_rest(self.now, &message.request, true) {
            self.end_stream(caller);
            self.gate.release(message.request.id);
        }
    }

    fn step_loop(&mut self) {
        let (gate, now, turning) = (self.gate.clone(), self.now, self.wheels_turn);
        let has_ended = |each: &mut Tracked| !matches!(gate.permit_on_lease(now, &each.request, turning), Ok(Some(_)));
        self.running.extract_if(.., has_ended).for_each(|ended| self.gate.release(ended.request.id));
        self.brake.review(gate.stop_request(), !self.running.is_empty(), turning);
        self.wheels_turn = !self.running.is_empty() || (turning && !self.brake.is_owed());
        self.brake.confirm();
        self.ran_away = self.wheels_turn && self.writers().next().is_none();
    }

    fn after(mut self, event: Event, key: &OperatorKey) -> Option<Self> {
        match event {
            Event::Grant => {
                let order = self.arrival(0, Source::Operator).request;
                let _ = self.gate.grant(key, self.now, &order, Some(GO_SPAN), Scope::default());
                self.go_until = (!self.is_stopped).then_some(self.now + GO_SPAN);
            }
            Event::Revoke => {
                self.gate.end_go(self.now, GoEnd::Revoked);
                self.end_go();
            }
            Event::Suspend => {
                self.slept += Duration::from_secs(60);
                self.end_go();
            }
            Event::Stop => {
                self.gate.stop(self.now, Stop::new(1, "", Source::Mcp), Torque::Keep);
                self.is_stopped = true;
                self.end_go();
                self.reset.iter_mut().for_each(|reset| reset.is_outdated = true);
            }
            Event::Halt => {
                self.gate.halt();
                self.outdate_motions();
            }
            Event::Restart => {
                let gate = gate(self.gate.state(self.now).stop).0;
                self = Self { gate, is_stopped: self.is_stopped, ..Self::new() };
            }
            Event::Wait => {
                self.now = self.now + WAIT;
                for sender in &mut self.senders {
                    sender.stream.take_if(|(heard, _)| self.now - *heard >= Duration::from_millis(500));
                }
                if self.go_until.is_some_and(|end| self.now >= end) {
                    self.end_go();
                }
            }
            Event::ResetArrives if self.reset.is_some() => return None,
            Event::CallArrives(caller) if self.senders[caller].waiting.is_some() => return None,
            Event::ResetArrives => self.reset = Some(self.arrival(0, Source::Operator)),
            Event::Reset => {
                let reset = self.reset.take()?;
                let was_done = self.gate.reset(key, self.now, &reset.request, None).is_ok();
                self.is_stopped &= reset.is_outdated;
                if was_done {
                    self.outdate_motions();
                }
            }
            Event::CallArrives(caller) => self.senders[caller].waiting = Some(self.arrival(caller, Source::Mcp)),
            Event::HangUp(caller) => {
                let call = self.senders[caller].waiting.as_mut()?;
                (call.request.staleness, call.is_outdated) = (Some(Staleness::SenderGone), true);
            }
            Event::Begin(caller) => {
                let call = self.senders[caller].waiting.take()?;
                self.begin(call, MotionKind::Single, Duration::from_secs(1));
            }
            Event::Message { caller, is_zero } => self.on_message(caller, is_zero),
            Event::LoopStep => self.step_loop(),
        }
        self.gate.tick(self.now, self.slept);
        self.gate.take_changes();
        Some(self)
    }
}

/// A world, and how far it is still to be explored.
#[derive(Clone, Debug, PartialEq)]
struct Node {
    world: World,
    /// `None` for runs of any length. Times and epochs only grow, so those end only by [`World::summary`].
    events_left: Option<u8>,
}

impl Hash for Node {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        if self.events_left.is_some() { self.world.hash(hasher) } else { self.world.summary().hash(hasher) }
    }
}

struct Promises {
    key: OperatorKey,
    longest_run: Option<u8>,
}

impl Model for Promises {
    type State = Node;
    type Action = Event;

    fn init_states(&self) -> Vec<Node> {
        [World::new(), World::new().after(Event::Grant, &self.key).unwrap()]
            .map(|world| Node { world, events_left: self.longest_run })
            .into()
    }

    fn actions(&self, node: &Node, events: &mut Vec<Event>) {
        use Event::*;
        if node.events_left == Some(0) {
            return;
        }
        events.extend([Grant, Revoke, Suspend, Stop, Halt, Restart, Wait, ResetArrives, Reset, LoopStep]);
        for caller in 0..2 {
            events.extend([CallArrives(caller), HangUp(caller), Begin(caller)]);
            events.extend([false, true].map(|is_zero| Message { caller, is_zero }));
        }
    }

    fn next_state(&self, node: &Node, event: Event) -> Option<Node> {
        Some(Node {
            world: node.world.clone().after(event, &self.key)?,
            events_left: node.events_left.map(|left| left - 1),
        })
    }

    fn properties(&self) -> Vec<Property<Self>> {
        let (always, sometimes) = (Property::<Self>::always, Property::<Self>::sometimes);
        vec![
            always("1. no motion without GO", |_, Node { world, .. }| {
                let has_go = world.go_until.is_some();
                world.gate.state(world.now).go == has_go && (has_go || world.writers().next().is_none())
            }),
            always("2. stop always wins", |_, Node { world, .. }| {
                !world.is_stopped || (world.writers().next().is_none() && !world.ran_away)
            }),
            always("3. a stop stays", |_, Node { world, .. }| {
                world.gate.state(world.now).stop.is_some() == world.is_stopped
            }),
            always("4. nothing old moves the robot", |_, Node { world, .. }| {
                world.writers().all(|each| !each.is_outdated)
            }),
            always("5. wheels turn only on a lease", |_, Node { world, .. }| {
                !world.ran_away && world.writers().all(|each| world.now < each.until)
            }),
            always("9. one motion per device", |_, Node { world, .. }| world.writers().count() <= 1),
            sometimes("a call drives", |_, Node { world, .. }| {
                world.writers().any(|each| each.request.caller.source == Source::Mcp)
            }),
            sometimes("a stream drives", |_, Node { world, .. }| {
                let is_stream = |each: &Tracked| each.request.caller.source == Source::RosTopic;
                world.wheels_turn && world.writers().any(is_stream)
            }),
        ]
    }
}

#[test]
fn no_order_of_six_events_breaks_a_promise() {
    explore(Promises { key: gate(None).1, longest_run: Some(6) });
}

#[test]
fn no_order_of_any_length_breaks_a_promise() {
    explore(Promises { key: gate(None).1, longest_run: None });
}
