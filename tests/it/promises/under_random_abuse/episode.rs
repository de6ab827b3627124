//! Plays acts on one robot, shows the referees the trace, and holds reins to its answers.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use reins::model::{BaseMotion, Call, Caller, Clock, Code, Device, Motion, Source, Stop, Time};
use reins::robot::{Receiver, StopResult};
use reins::sim::{Faults, Servo, Truth};
use reins::store::LatchStore;
use serde_json::{Value, json};

use super::account::Account;
use super::acts::{Act, LOOPS};
use super::arm_referee::{ArmReferee, Leave};
use super::car_referee::CarReferee;
use super::setting::Setting;
use super::troubles::Trouble::{self, Alarm, ArmBus, Frozen, Hat, Joint, WholeArmBus};
use super::troubles::Troubles;
use super::{Tally, motions};
use crate::rig::{Rig, ms, wheels_turn};

/// What may keep a stop from being confirmed.
const IN_THE_WAY: [Trouble; 4] = [Frozen("base"), Frozen("arm"), ArmBus, Hat];

/// It gives no code for a success.
type Answer = LocalBoxFuture<'static, Option<Code>>;

enum Wish {
    Motion(Motion),
    Halt,
    Stop,
    Release,
    Other,
}

struct Open {
    call: Call,
    wish: Wish,
    answer: Answer,
    /// When it was last in its rights. Its answer is due soon after.
    since: Time,
}

/// What reins still owes.
#[derive(Default)]
struct Debts {
    /// To have the latch on disk, counted from then.
    storing: Option<Time>,
    /// To take on a stop that was written to the disk then.
    adopting: Option<Time>,
    /// To turn torque off, for the operator's release.
    releasing: bool,
    /// Likewise for each servo that has been in distress since then.
    relieving: [Option<Time>; 6],
    /// To latch a stop, because the car's loop froze while the wheels turned.
    latching: bool,
}

pub struct Episode<'a> {
    pub rig: Rig,
    pub account: Account,
    pub once_approved: Vec<(Caller, Motion)>,
    /// What each call asked for, by its id.
    wishes: BTreeMap<u64, Motion>,
    setting: Setting,
    troubles: Troubles,
    arm: ArmReferee,
    car: CarReferee,
    debts: Debts,
    /// Each with the count of changes when it was opened.
    posted: Vec<(Call, u64, Motion)>,
    open: Vec<Open>,
    tally: &'a mut Tally,
}

fn when_still(receiver: Receiver<StopResult>) -> Answer {
    receiver.map(|stop_result| stop_result.unwrap().err().map(|refusal| refusal.code)).boxed_local()
}

fn uses_tools(source: Source) -> bool {
    matches!(source, Source::Mcp | Source::Cli)
}

/// The acts.
impl<'a> Episode<'a> {
    pub fn new(setting: Setting, tally: &'a mut Tally) -> Self {
        let rig = setting.rig();
        Self {
            arm: ArmReferee::new(&setting, &rig.truth()),
            car: CarReferee::new(setting.has_cliff),
            rig,
            account: Account::default(),
            once_approved: Vec::new(),
            wishes: BTreeMap::new(),
            setting,
            troubles: Troubles::default(),
            debts: Debts::default(),
            posted: Vec::new(),
            open: Vec::new(),
            tally,
        }
    }

    pub fn has_posted(&self) -> bool {
        !self.posted.is_empty()
    }

    pub fn after(mut self, act: Act) -> Self {
        self.tally.add("acts", 1);
        let (now, robot) = (self.now(), self.rig.robot.clone());
        let operator = robot.call(Caller::new(Source::Operator, "random"));
        match act {
            Act::Submit(caller, motion) => self.submit(self.call(caller), self.account.changes, motion),
            Act::Flood(caller, many, count, last) => {
                for motion in std::iter::repeat_n(many, count).chain([last]) {
                    self.submit(self.call(caller.clone()), self.account.changes, motion);
                }
            }
            Act::Post(caller, motion) => self.posted.push((self.call(caller), self.account.changes, motion)),
            Act::Deliver => {
                for (call, changes, motion) in std::mem::take(&mut self.posted) {
                    self.submit(call, changes, motion);
                }
            }
            Act::Cancel(index) => {
                let calls = self.open.iter().map(|open| &open.call).chain(self.posted.iter().map(|(call, ..)| call));
                if let Some(call) = calls.cycle().nth(index) {
                    robot.cancel(call);
                    self.account.end(now, |licence| licence.call.id == call.id);
                }
            }
            Act::SavePlace => {
                let call = self.call(Caller::new(Source::Mcp, "random"));
                let answer = self.tool(&call, "save_place", json!({"name": "start"}));
                self.open.push(Open { call, wish: Wish::Other, answer, since: now });
            }
            Act::Go(span, limits) => {
                let minutes = span.as_secs_f64() / 60.0;
                if self.rig.operator.go_within(&operator, Some(minutes), &limits.scope()).is_ok() {
                    assert!(self.debts.adopting.is_none(), "GO was granted over a stop on disk");
                    self.account.grant(now, now + Duration::from_secs_f64(minutes * 60.0), limits);
                    self.car.refill();
                }
            }
            Act::Approve(index) | Act::Deny(index) => {
                if let Some((request, asked)) = robot.requests().iter().cycle().nth(index) {
                    let (caller, motion) = (request.caller.clone(), self.wishes[&asked.call.id].clone());
                    if matches!(act, Act::Deny(_)) {
                        self.rig.operator.deny(&operator, Some(request.id)).unwrap();
                        self.account.approved.end(&caller, &motion);
                    } else if self.rig.operator.approve(&operator, Some(request.id)).is_ok() {
                        self.once_approved.push((caller.clone(), motion.clone()));
                        self.account.approved.add(now, caller, motion);
                    }
                }
            }
            Act::Revoke => {
                let answer = when_still(self.rig.operator.revoke(&operator, reins::safety::GoEnd::Revoked));
                self.open.push(Open { call: operator, wish: Wish::Halt, answer, since: now });
                self.account.end_go(now);
            }
            Act::Suspend => {
                self.rig.clock.suspend_for(60);
                self.account.end_go(now);
            }
            Act::Halt(source) => self.interrupt(source, Wish::Halt),
            Act::Stop(source) => self.interrupt(source, Wish::Stop),
            Act::Release => {
                let answer = when_still(self.rig.operator.release(&operator).unwrap());
                self.open.push(Open { call: operator, wish: Wish::Release, answer, since: now });
                self.note_stop();
                self.debts.releasing = true;
            }
            Act::StopOnDisk if self.account.stopped => {}
            Act::StopOnDisk => {
                self.rig.latch.save(&Stop::new(1, "from outside", Source::Cli)).unwrap();
                self.debts.adopting.get_or_insert(now);
            }
            Act::Reset => self.reset(&operator),
            Act::Switch(tool, on) => {
                self.rig.operator.switch(&operator, tool.switch(), on).unwrap();
                self.account.switched_off.retain(|off| *off != tool);
                if !on {
                    self.account.switched_off.insert(tool);
                    self.account
                        .end(now, |licence| reins::config::ToolName::governing(&licence.motion).contains(&tool));
                }
            }
            Act::Stall(span) => self.stall(span),
            Act::Hang(name, span) => {
                self.freeze(name, span);
                self.rig.hang(name, span);
            }
            Act::Fault(faults) => self.suffer(*faults),
            Act::Exit => {
                let _answer = self.rig.operator.revoke(&operator, reins::safety::GoEnd::Revoked);
                self.account.end_go(now);
                self.run_for(ms(20));
                return self.restarted();
            }
            Act::Kill(downtime) => {
                self.rig.kill();
                self.account.end_go(now);
                self.stall(downtime);
                return self.restarted();
            }
        }
        self.catch_up();
        self
    }

    fn now(&self) -> Time {
        self.rig.clock.now()
    }

    fn call(&self, caller: Caller) -> Call {
        if uses_tools(caller.source) { self.rig.toolbox.begin(caller) } else { self.rig.robot.call(caller) }
    }

    fn tool(&self, call: &Call, name: &'static str, arguments: Value) -> Answer {
        let (toolbox, call) = (self.rig.toolbox.clone(), call.clone());
        let answer = async move { toolbox.answer(&call, name, arguments).await.into_json() };
        answer.map(|answer| serde_json::from_value(answer["code"].clone()).unwrap()).boxed_local()
    }

    fn submit(&mut self, call: Call, changes: u64, motion: Motion) {
        let now = self.now();
        let mut answer = match motions::as_arguments(&motion).filter(|_| uses_tools(call.caller.source)) {
            Some(arguments) => self.tool(&call, reins::config::ToolName::governing(&motion)[0].into(), arguments),
            None => self.rig.robot.submit(call.clone(), motion.clone()).map(|it| it.unwrap().code()).boxed_local(),
        };
        let at_once = answer.as_mut().now_or_never();
        let allowed = self.account.consider(now, &call, changes, &motion);
        // A stop on disk is found before anything starts, and within the keeper's period once the car is under way.
        let under_way = self.account.licences(now).any(|licence| licence.call.id != call.id && licence.turns_wheels());
        let licensed = allowed && (self.debts.adopting.is_none() || under_way);
        // A stream that asks for rest needs no licence, and one that asks for nonsense is brought to rest first.
        let may_rest = matches!(motion, Motion::Base(BaseMotion::Stream { .. }));
        assert!(allowed || may_rest || at_once.flatten().is_some(), "{motion:?} was not refused at once");
        self.wishes.insert(call.id, motion.clone());
        let is_approved = self.account.approved.has(now, &call.caller, &motion);
        match at_once.flatten() {
            None if is_approved => {
                self.account.approved.end(&call.caller, &motion);
                self.tally.add("calls run on an approval", 1);
            }
            None if self.account.has_limits() && !may_rest => self.tally.add("calls run in a scope", 1),
            Some(Code::NoGo) if self.account.has_limits() => self.tally.add("calls refused outside a scope", 1),
            _ => {}
        }
        let open = Open { call, wish: Wish::Motion(motion), answer, since: now };
        if !licensed {
            self.account.end(Time::ZERO, |licence| licence.call.id == open.call.id);
        }
        match at_once {
            Some(code) => self.judge_answer(&open, code),
            None => self.open.push(open),
        }
    }

    fn interrupt(&mut self, source: Source, wish: Wish) {
        let (now, call) = (self.now(), self.call(Caller::new(source, "random")));
        let answer = match (&wish, uses_tools(source)) {
            (Wish::Stop, true) => self.tool(&call, "stop", json!("{not even JSON")),
            (Wish::Stop, false) => when_still(self.rig.robot.stop(&call, "random")),
            (_, true) => self.tool(&call, "halt", json!({})),
            (_, false) => when_still(self.rig.robot.halt(&call)),
        };
        if matches!(wish, Wish::Stop) {
            self.note_stop();
            self.arm.owe_lowering(!self.setting.holds_on_stop);
        }
        self.account.change(now);
        self.open.push(Open { call, wish, answer, since: now });
    }

    fn note_stop(&mut self) {
        let now = self.now();
        if self.once_approved.last().is_some_and(|(caller, motion)| self.account.approved.has(now, caller, motion)) {
            self.tally.add("approvals ended by a stop", 1);
        }
        self.account.end_go(now);
        self.account.stopped = true;
        self.debts.adopting = None;
        self.debts.storing.get_or_insert(now);
    }

    fn reset(&mut self, operator: &Call) {
        let cleared = self.rig.operator.reset(operator, None).is_ok();
        // The operator cannot have seen a stop that the server has yet to take on.
        assert_eq!(cleared, self.debts.adopting.is_none(), "the reset");
        if !cleared {
            return;
        }
        self.account.change(self.now());
        self.arm.owe_lowering(false);
        (self.account.stopped, self.debts.storing) = (false, None);
        // The latch is gone, so the answer to a stop can vouch for no more than that to a halt.
        self.open
            .iter_mut()
            .filter(|open| matches!(open.wish, Wish::Stop | Wish::Release))
            .for_each(|open| open.wish = Wish::Halt);
    }

    fn freeze(&mut self, name: &'static str, span: Duration) {
        self.tally.add("loops frozen", 1);
        self.troubles.freeze(name, self.now() + span);
        self.debts.latching |= name == "base" && span > ms(200) && self.rig.wheels_turn();
    }

    fn stall(&mut self, span: Duration) {
        LOOPS.into_iter().for_each(|name| self.freeze(name, span));
        self.rig.clock.advance(span);
    }

    fn suffer(&mut self, faults: Faults) {
        self.tally.add("faults", u64::from(faults != Faults::default()));
        self.troubles.suffer(self.now(), &faults);
        self.rig.sim.set_faults(|present| *present = faults);
    }

    /// A server does not start on hardware that it cannot reach, so the faults end.
    fn restarted(mut self) -> Self {
        self.tally.add("restarts", 1);
        self.suffer(Faults::default());
        self.judge_trace();
        // The new server begins with every loop running, and zeroes the wheels as it opens the car.
        let now = self.now();
        LOOPS.into_iter().for_each(|name| self.troubles.thaw(name, now));
        let stopped = self.rig.latch.load().is_some();
        assert!(stopped || !self.owes_disk(), "a stop did not survive the restart");
        (self.posted, self.open, self.debts) = Default::default();
        self.account = Account::default();
        self.arm.owe_lowering(false);
        self.account.stopped = stopped;
        self.rig = self.rig.restarted();
        self.run_for(Duration::ZERO);
        self
    }

    /// Ends GO on sound hardware. Everything must then come to rest, and be answered.
    pub fn finish(self) {
        let mut episode = self.after(Act::Fault(Box::default())).after(Act::Revoke);
        (0..25).for_each(|_| episode.run_for(ms(100)));
        assert!(episode.open.is_empty() && !episode.rig.robot.state().moving, "something outlived the end of GO");
        episode.tally.add("seconds on the virtual clock", episode.now().seconds() as u64);
    }
}

/// The judging.
impl Episode<'_> {
    pub fn run_for(&mut self, span: Duration) {
        let now = self.now();
        let head_licensed = self.account.may_move(Device::Head, now);
        let steps = |name| self.troubles.end(Frozen(name)).map_or(now, |wakes| wakes.max(now));
        // A drive starts once the keeper has looked for a stop on disk. A stream's dead-man does not wait for that.
        for (is_stream, starts) in [(true, steps("base")), (false, steps("base").max(steps("supervisor")))] {
            if starts <= now + span {
                self.account.begin_leases(starts, |licence| licence.is_stream() == is_stream);
            }
        }
        self.rig.stepper.run_for(span);
        self.catch_up();
        let (now, truth) = (self.now(), self.rig.truth());
        self.judge_line(now, &truth);
        self.car.judge_head(self.rig.sim.head_deg(), head_licensed);
        self.judge_debts(now, &truth);
        self.account.tidy(now);
    }

    /// Takes in the trace, the answers and the latch as they stand.
    fn catch_up(&mut self) {
        self.judge_trace();
        for mut open in std::mem::take(&mut self.open) {
            match open.answer.as_mut().now_or_never() {
                Some(code) => self.judge_answer(&open, code),
                None => self.open.push(open),
            }
        }
        let (now, safety) = (self.now(), self.rig.robot.state().safety);
        if let Some(stop) = safety.stop.as_ref().filter(|_| !self.account.stopped) {
            if self.debts.adopting.is_none() {
                let has_cause = self.troubles.lately(&[&IN_THE_WAY[..], &[Joint, Alarm]].concat(), now, ms(600));
                assert!(has_cause, "a stop was latched for no cause: {stop:?}");
                self.tally.add("stops that reins latched itself", 1);
            }
            self.note_stop();
        }
        assert_eq!((safety.stop.is_some(), safety.go), (self.account.stopped, self.account.has_go()), "stopped and GO");
    }

    fn judge_trace(&mut self) {
        self.account.pass_to(self.now(), &self.troubles);
        let lines = self.rig.trace();
        self.tally.add("lines of the trace", lines.len() as u64);
        // A line may be from the middle of a step, such as the one that ends a lease, so it counts as a moment earlier.
        lines.iter().for_each(|line| self.judge_line(Time::from(line.t - 1e-9), line));
    }

    fn judge_line(&mut self, at: Time, line: &Truth) {
        // reins may have latched a stop itself, in this very step.
        let stopped = self.account.stopped || self.rig.robot.state().safety.stop.is_some();
        let licence = self.account.licences(at).find(|licence| licence.motion.devices().contains(&Device::Arm));
        let leave = match licence {
            Some(_) => Leave::Move,
            None if stopped && !self.setting.holds_on_stop => Leave::Sink,
            None => Leave::Rest,
        };
        self.arm.judge(at, line, leave, licence.and_then(|it| it.limits.as_ref()), &self.troubles);
        self.car.judge(at, line, &self.account, &self.troubles);
        self.debts.releasing &= line.torque;
    }

    fn judge_answer(&mut self, open: &Open, code: Option<Code>) {
        let now = self.now();
        self.account.end(now, |licence| licence.call.id == open.call.id);
        let kind = match &open.wish {
            Wish::Motion(Motion::Arm(motion)) => {
                if code.is_none() {
                    self.arm.judge_success(motion, &self.rig.truth());
                }
                let is_latched = || self.rig.robot.state().safety.stop.is_some();
                assert!(code != Some(Code::Stuck) || is_latched(), "a blocked joint latched no stop");
                "arm"
            }
            Wish::Motion(Motion::Base(BaseMotion::Stream { .. })) => "stream",
            Wish::Motion(Motion::Base(_)) => "base",
            Wish::Motion(Motion::Behaviour(_)) => "behaviour",
            Wish::Halt | Wish::Stop | Wish::Release => self.judge_stillness(open, code),
            Wish::Other => return,
        };
        self.tally.add(format!("{kind} ended {}", code.map_or("ok".to_owned(), |code| code.to_string())), 1);
    }

    fn judge_stillness(&self, open: &Open, code: Option<Code>) -> &'static str {
        let (truth, is_stop) = (self.rig.truth(), !matches!(open.wish, Wish::Halt));
        if code.is_some() {
            assert!(self.troubles.lately(&IN_THE_WAY, open.since, ms(100)), "a stop or a halt failed: {code:?}");
        } else if is_stop {
            let is_safe = !wheels_turn(&truth) && (matches!(open.wish, Wish::Stop) || !truth.torque);
            assert!(is_safe && self.rig.latch.load().is_some(), "a stop was confirmed falsely: {truth:?}");
        }
        if is_stop { "stop" } else { "halt" }
    }

    /// The disk waits 100 ms for the actuators at the most.
    fn owes_disk(&self) -> bool {
        self.debts.storing.is_some_and(|since| self.is_overdue(since, ms(100), &[Frozen("supervisor")]))
    }

    /// `patience` has gone by since then, and since the last of these troubles.
    fn is_overdue(&self, since: Time, patience: Duration, excuses: &[Trouble]) -> bool {
        self.now() - since > patience && !self.troubles.lately(excuses, self.now(), patience + ms(1))
    }

    fn judge_debts(&mut self, now: Time, truth: &Truth) {
        assert!(!self.owes_disk() || self.rig.latch.load().is_some(), "a stop is not on the disk");
        let unheard = self.debts.adopting.is_some_and(|since| self.is_overdue(since, ms(300), &[Frozen("supervisor")]));
        assert!(!unheard, "a stop on the disk was not taken on");

        let is_reached = !self.troubles.lasts(Frozen("arm"), now) && !self.troubles.lately(&[ArmBus], now, ms(21));
        assert!(!self.debts.releasing || !is_reached, "a release left torque on: {truth:?}");
        let faults = self.rig.sim.faults();
        for servo in Servo::ALL {
            let is_among = |lists: &[&Vec<Servo>]| lists.iter().any(|servos| servos.contains(&servo));
            let in_distress = is_among(&[&faults.servos_hot, &faults.servos_overheated, &faults.servos_overloaded]);
            let is_owed = in_distress && truth.powered.contains(&servo) && !faults.servos_gone.contains(&servo);
            let since = is_owed.then(|| self.debts.relieving[servo.index()].unwrap_or(now));
            self.debts.relieving[servo.index()] = since;
            let neglected = since.is_some_and(|since| self.is_overdue(since, ms(200), &[Frozen("arm"), WholeArmBus]));
            assert!(!neglected, "{servo} is in distress, and kept its torque");
        }

        if !self.troubles.lasts(Frozen("base"), now) && std::mem::take(&mut self.debts.latching) {
            assert!(self.account.stopped, "the car's loop stalled while it drove, and latched no stop");
        }

        for open in &mut self.open {
            if self.account.licences(now).any(|licence| licence.call.id == open.call.id) {
                open.since = now;
            }
        }
        for open in &self.open {
            let patience = ms(if matches!(open.wish, Wish::Motion(_)) { 400 } else { 1000 });
            assert!(!self.is_overdue(open.since, patience, &LOOPS.map(Frozen)), "no answer to {:?}", open.call);
        }
    }
}
