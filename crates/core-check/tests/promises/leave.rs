//! Scopes and approvals: nothing moves outside a scope, an approval runs one call once, and none outlives a stop.
//!
//! A [`World`] is a gate and two callers. Beside them it keeps its own account of what a person has allowed. Its
//! adapter is as careless as can be: it offers the gate any request that was ever opened for the same motion.

use std::time::Duration;

use reins_core::*;
use stateright::{Model, Property};

use crate::{explore, gate};

/// Two of these outlast an approval, and a GO.
const WAIT: Duration = Duration::from_secs(40);
const GO_SPAN: Duration = Duration::from_secs(70);
const ARM: Switch = Switch("arm");
const WHEELS: Switch = Switch("wheels");
const SLOW: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
enum Motion {
    SlowReach,
    FastReach,
    Drive,
    /// It moves the arm by its steps alone.
    Routine,
}

impl Motion {
    fn demand(self) -> Demand {
        let (kind, devices, switch, speed): (_, &[_], _, _) = match self {
            Self::SlowReach => (MotionKind::Single, &[Device::Arm], ARM, Some(SLOW)),
            Self::FastReach => (MotionKind::Single, &[Device::Arm], ARM, Some(2.0 * SLOW)),
            Self::Drive => (MotionKind::Single, &[Device::Base], WHEELS, None),
            Self::Routine => (MotionKind::Behaviour, &[Device::Arm], ARM, None),
        };
        Demand { switches: vec![switch], speed: speed.map(JointSpeed::new), ..Demand::new(kind, devices) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
enum Go {
    Everything,
    OnlyWheels,
    OnlyArmSlowly,
}

impl Go {
    fn scope(self) -> Scope {
        let only = |switch: Switch| Scope { only: [(switch.0.to_owned(), vec![switch])].into(), ..Scope::default() };
        match self {
            Self::Everything => Scope::default(),
            Self::OnlyWheels => only(WHEELS),
            Self::OnlyArmSlowly => Scope { max_speed: Some(JointSpeed::new(SLOW)), ..only(ARM) },
        }
    }

    fn covers(self, motion: Motion) -> bool {
        match self {
            Self::Everything => true,
            Self::OnlyWheels => motion == Motion::Drive,
            Self::OnlyArmSlowly => matches!(motion, Motion::SlowReach | Motion::Routine),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Event {
    Grant(Go),
    Revoke,
    Stop,
    Reset,
    Halt,
    Restart,
    Wait,
    Call(usize, Motion),
    /// The routine that runs takes a step.
    Step(Motion),
    Finish,
    /// These name a request by its place among all that were ever opened.
    Approve(usize),
    Deny(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
enum Standing {
    Waiting,
    ApprovedUntil(Time),
    Ended,
    EndedByAStop,
}

/// A request for approval, as the account knows it.
#[derive(Clone, Debug, PartialEq, Hash)]
struct Asked {
    id: ApprovalId,
    caller: usize,
    motion: Motion,
    standing: Standing,
}

#[derive(Clone, Debug, PartialEq, Hash)]
struct Running {
    request: Request,
    motion: Motion,
    /// By the account, it or its routine began on an approval, and nothing has ended motion since.
    is_approved: bool,
}

#[derive(Clone, Debug, PartialEq, Hash)]
struct World {
    gate: Gate,
    now: Time,
    go: Option<(Go, Time)>,
    is_stopped: bool,
    asked: Vec<Asked>,
    running: Vec<Running>,
    /// How the request stood, on which the gate has admitted a call that nobody had approved.
    misused: Option<Standing>,
    events_left: u8,
}

impl World {
    fn new(events_left: u8) -> Self {
        let (gate, asked, running) = (gate(None).0, Vec::new(), Vec::new());
        Self { gate, now: Time::ZERO, go: None, is_stopped: false, asked, running, misused: None, events_left }
    }

    fn arrival(&self, caller: usize) -> Request {
        let number = (1..).find(|number| self.running.iter().all(|each| each.request.id.call != *number)).unwrap();
        Request::new(number, Caller::new(Source::Mcp, ["one", "other"][caller]), self.gate.epoch())
    }

    fn writers(&self) -> impl Iterator<Item = &Running> {
        self.running.iter().filter(|each| self.gate.permit(self.now, &each.request).is_ok())
    }

    fn begin(&mut self, request: &Request, demand: &Demand) -> Result<Admission, Denial> {
        let admission = self.gate.admit(self.now, request, demand)?;
        self.gate.refund(request.id);
        if demand.devices == [Device::Base] {
            self.gate.begin_lease(self.now, request, MAX_LEASE, Duration::ZERO)?;
        }
        Ok(admission)
    }

    fn call(&mut self, caller: usize, motion: Motion) {
        let request = self.arrival(caller);
        let same = self.asked.iter().rposition(|asked| asked.motion == motion);
        let demand = Demand { repeats: same.map(|index| self.asked[index].id), ..motion.demand() };
        match self.begin(&request, &demand) {
            Ok(Admission { approval, .. }) => {
                if let Some(asked) = self.asked.iter_mut().find(|asked| Some(asked.id) == approval) {
                    let is_due = matches!(asked.standing, Standing::ApprovedUntil(end) if self.now < end);
                    self.misused = (!is_due || asked.caller != caller).then_some(asked.standing);
                    asked.standing = Standing::Ended;
                }
                self.running.push(Running { request, motion, is_approved: approval.is_some() });
            }
            Err(Denial::NoGo | Denial::OutOfScope(_) | Denial::TooFast(_) | Denial::Stopped { .. }) => {
                let opened = self.gate.request_approval(self.now, &request, &demand).ok();
                let standing = if self.is_stopped { Standing::EndedByAStop } else { Standing::Waiting };
                self.asked.extend(opened.map(|id| Asked { id, caller, motion, standing }));
            }
            Err(_) => {}
        }
    }

    fn step(&mut self, motion: Motion) -> Option<()> {
        let routine = self.running.last().filter(|last| last.motion == Motion::Routine)?.clone();
        let request = Request { id: RequestId { step: 1, ..routine.request.id }, ..routine.request };
        self.begin(&request, &motion.demand()).ok()?;
        self.running.push(Running { request, motion, ..routine });
        Some(())
    }

    fn end_motions(&mut self) {
        self.running.iter_mut().for_each(|each| each.is_approved = false);
    }

    fn end_requests(&mut self, standing: Standing) {
        self.asked.iter_mut().filter(|it| it.standing != Standing::EndedByAStop).for_each(|it| it.standing = standing);
    }

    fn after(mut self, event: Event, key: &OperatorKey) -> Option<Self> {
        let (now, order) = (self.now, self.arrival(0));
        match event {
            Event::Grant(go) => {
                let _ = self.gate.grant(key, now, &order, Some(GO_SPAN), go.scope());
                self.go = (!self.is_stopped).then_some((go, now + GO_SPAN));
                if go == Go::Everything {
                    self.end_requests(Standing::Ended);
                }
            }
            Event::Revoke => {
                self.gate.end_go(now, GoEnd::Revoked);
                self.go = None;
                self.end_motions();
                self.end_requests(Standing::Ended);
            }
            Event::Stop => {
                self.gate.stop(now, Stop::new(1, "", Source::Mcp), Torque::Keep);
                (self.go, self.is_stopped) = (None, true);
                self.end_motions();
                self.end_requests(Standing::EndedByAStop);
            }
            Event::Reset => {
                self.gate.reset(key, now, &order, None).ok()?;
                self.is_stopped = false;
                self.end_motions();
            }
            Event::Halt => {
                self.gate.halt();
                self.end_motions();
            }
            Event::Restart => {
                let last_id = self.asked.last().map(|asked| asked.id).unwrap_or_default();
                self.gate = gate(self.gate.state(now).stop).0.numbering_requests_after(last_id);
                (self.go, self.running) = (None, Vec::new());
                self.end_requests(Standing::Ended);
            }
            Event::Wait => {
                self.now = now + WAIT;
                self.go.take_if(|(_, end)| self.now >= *end);
            }
            Event::Call(caller, motion) => self.call(caller, motion),
            Event::Step(motion) => self.step(motion)?,
            Event::Finish => self.gate.release(self.running.pop()?.request.id),
            Event::Approve(index) => {
                let asked = self.asked.get_mut(index)?;
                let _ = self.gate.approve(key, now, &order, asked.id);
                if asked.standing == Standing::Waiting {
                    asked.standing = Standing::ApprovedUntil(now + Duration::from_secs(60));
                }
            }
            Event::Deny(index) => {
                let asked = self.asked.get_mut(index).filter(|asked| asked.standing != Standing::EndedByAStop)?;
                self.gate.deny(key, Some(asked.id));
                asked.standing = Standing::Ended;
            }
        }
        self.gate.tick(self.now, Duration::ZERO);
        self.gate.take_changes();
        Some(self)
    }
}

struct Leave(OperatorKey);

impl Model for Leave {
    type State = World;
    type Action = Event;

    fn init_states(&self) -> Vec<World> {
        let approved = |motion| vec![Event::Call(0, motion), Event::Approve(0)];
        let starts = [vec![], approved(Motion::FastReach), approved(Motion::Drive), approved(Motion::Routine)];
        let run = |events: Vec<_>| events.into_iter().try_fold(World::new(5), |world, it| world.after(it, &self.0));
        starts.map(|events| run(events).unwrap()).into()
    }

    fn actions(&self, world: &World, events: &mut Vec<Event>) {
        use {Event::*, Motion::*};
        if world.events_left == 0 {
            return;
        }
        events.extend([Go::Everything, Go::OnlyWheels, Go::OnlyArmSlowly].map(Grant));
        events.extend([Revoke, Stop, Reset, Halt, Restart, Wait, Step(SlowReach), Step(FastReach), Finish]);
        events.extend([SlowReach, FastReach, Drive, Routine].into_iter().flat_map(|it| [Call(0, it), Call(1, it)]));
        events.extend((0..world.asked.len()).flat_map(|index| [Approve(index), Deny(index)]));
    }

    fn next_state(&self, world: &World, event: Event) -> Option<World> {
        World { events_left: world.events_left - 1, ..world.clone() }.after(event, &self.0)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        let (always, sometimes) = (Property::<Self>::always, Property::<Self>::sometimes);
        vec![
            always("nothing moves outside a scope", |_, world| {
                world.writers().all(|each| each.is_approved || world.go.is_some_and(|(go, _)| go.covers(each.motion)))
            }),
            always("an approval runs one call once", |_, world| {
                world.misused.is_none_or(|standing| standing == Standing::EndedByAStop)
            }),
            always("no approval outlives a stop", |_, world| world.misused != Some(Standing::EndedByAStop)),
            always("no request is buried or swapped", |_, world| {
                let waiting = world.asked.iter().filter(|asked| asked.standing == Standing::Waiting);
                let shown = world.gate.approvals().open().iter().filter(|request| !request.is_approved);
                waiting.map(|asked| asked.id).eq(shown.map(|request| request.id))
            }),
            sometimes("the arm moves under a scope", |_, world| {
                world.writers().any(|each| !each.is_approved) && matches!(world.go, Some((Go::OnlyArmSlowly, _)))
            }),
            sometimes("an approved drive runs beside a scope", |_, world| {
                let is_drive = |each: &Running| each.motion == Motion::Drive;
                world.writers().any(is_drive) && matches!(world.go, Some((Go::OnlyArmSlowly, _)))
            }),
            sometimes("an approved routine takes a step without GO", |_, world| {
                world.go.is_none() && world.writers().any(|each| each.request.id.is_step())
            }),
        ]
    }
}

#[test]
fn no_order_of_five_events_moves_the_robot_without_leave() {
    explore(Leave(gate(None).1));
}
