//! What agents, ROS nodes, the operator and bad luck do to the robot.

use std::time::Duration;

use fastrand::Rng;
use reins::config::ToolName;
use reins::model::{Caller, Joints, Motion, Source};
use reins::sim::{Faults, Servo};

use super::episode::Episode;
use super::leave::Limits;
use super::{between, motions, one_in};
use crate::rig::ms;

#[derive(Clone, Debug)]
pub enum Act {
    Submit(Caller, Motion),
    /// So many copies of one message and then another, before any loop runs.
    Flood(Caller, Motion, usize, Motion),
    /// Opens a call now, and submits it at the next `Deliver`.
    Post(Caller, Motion),
    Deliver,
    /// One of the calls that are open, counted round.
    Cancel(usize),
    SavePlace,
    Go(Duration, Limits),
    /// These two name one of the requests that are open, counted round.
    Approve(usize),
    Deny(usize),
    Revoke,
    /// The computer sleeps, and its steady clock with it.
    Suspend,
    Halt(Source),
    Stop(Source),
    /// The operator's stop, which makes the arm limp at once.
    Release,
    /// Another process writes the latch.
    StopOnDisk,
    Reset,
    Switch(ToolName, bool),
    /// Time passes and no loop runs.
    Stall(Duration),
    /// One loop makes no step, and the others go on.
    Hang(&'static str, Duration),
    Fault(Box<Faults>),
    Exit,
    /// The next server starts after this long.
    Kill(Duration),
}

type Deal = fn(&mut Dealer, &Episode) -> Option<Act>;

/// Each kind of act, and how many steps in 10,000 it has in an ordinary episode.
const DECK: [(u32, Deal); 23] = [
    (1200, |dealer, _| dealer.message(0)),
    (500, |dealer, _| dealer.message(1)),
    (10, |dealer, _| dealer.flood()),
    (200, |dealer, episode| dealer.request(motions::arm, episode).map(|(by, motion)| Act::Submit(by, motion))),
    (150, |dealer, episode| dealer.request(|it, _| motions::base(it), episode).map(|(by, it)| Act::Submit(by, it))),
    (40, |dealer, episode| dealer.request(|it, _| motions::behaviour(it), episode).map(|(by, it)| Act::Submit(by, it))),
    (20, |dealer, episode| dealer.request(motions::arm, episode).map(|(by, motion)| Act::Post(by, motion))),
    (20, |dealer, episode| dealer.request(|it, _| motions::base(it), episode).map(|(by, it)| Act::Post(by, it))),
    (15, |dealer, _| Some(Act::Cancel(dealer.random.usize(..64)))),
    (5, |dealer, _| Some(dealer.go())),
    (150, |dealer, _| Some(Act::Approve(dealer.random.usize(..64)))),
    (10, |dealer, _| Some(Act::Deny(dealer.random.usize(..64)))),
    (150, |dealer, episode| dealer.repeat(episode)),
    (4, |dealer, _| Some(if one_in(&mut dealer.random, 4) { Act::Suspend } else { Act::Revoke })),
    (10, |dealer, _| Some(Act::Halt(dealer.stopper()))),
    (6, |dealer, _| Some(if one_in(&mut dealer.random, 5) { Act::StopOnDisk } else { Act::Stop(dealer.stopper()) })),
    (2, |_, _| Some(Act::Release)),
    (2, |_, _| Some(Act::Reset)),
    (5, |dealer, _| Some(Act::Switch(dealer.random.choice(SWITCHED)?, false))),
    (5, |dealer, _| Some(Act::Stall(dealer.delay()))),
    (10, |dealer, _| Some(Act::Hang(dealer.random.choice(LOOPS)?, dealer.delay()))),
    (15, |dealer, episode| Some(Act::Fault(Box::new(dealer.worsen(episode.rig.sim.faults()))))),
    (4, |dealer, _| Some(if dealer.random.bool() { Act::Exit } else { Act::Kill(dealer.delay()) })),
];
pub const LOOPS: [&str; 6] = ["base", "arm", "range", "supervisor", "planner", "behaviours"];
const SWITCHED: [ToolName; 6] = {
    use ToolName::*;
    [Drive, Steer, Head, MoveJoints, MoveToPose, DriveDistance]
};
const TOPICS: [&str; 2] = ["cmd_vel", "ackermann_cmd"];

pub struct Dealer {
    random: Rng,
    /// Each episode leaves some kinds of act out and plays others up, so that it is calm or frantic in its own way.
    weights: [u32; DECK.len()],
    /// Their sum, and the weight of doing nothing.
    cards: u32,
    /// What each topic's publisher keeps sending, unless it is silent.
    sticks: [Option<Motion>; 2],
    /// How many times longer than usual a stop stays, so that some arms have the time to sink.
    dawdling: u32,
}

impl Dealer {
    pub fn new(mut random: Rng) -> Self {
        let weights = DECK.map(|(weight, _)| weight * [0, 1, 1, if weight < 100 { 4 } else { 2 }][random.usize(..4)]);
        let cards = weights.iter().sum::<u32>().max(if one_in(&mut random, 4) { 2500 } else { 10_000 });
        let dawdling = if one_in(&mut random, 3) { 8 } else { 1 };
        Self { random, weights, cards, sticks: [None, None], dawdling }
    }

    pub fn act(&mut self, episode: &Episode) -> Option<Act> {
        if one_in(&mut self.random, 8) {
            return self.remedy(episode);
        }
        let mut card = self.random.u32(..self.cards);
        let kind =
            self.weights.iter().position(|&weight| card.checked_sub(weight).map(|left| card = left).is_none())?;
        DECK[kind].1(self, episode)
    }

    /// How long the loops run before the next act. With `None` it comes before any loop has seen this one.
    pub fn pause(&mut self) -> Option<Duration> {
        (!one_in(&mut self.random, 6)).then(|| ms(self.random.u64(0..=20)))
    }

    /// Whatever keeps the robot from moving is put right before long, or little would be tested.
    fn remedy(&mut self, episode: &Episode) -> Option<Act> {
        let account = &episode.account;
        match self.random.u8(..40) {
            0..8 if account.stopped => one_in(&mut self.random, self.dawdling).then_some(Act::Reset),
            8..20 if !account.has_go() => Some(self.go()),
            20..24 if episode.rig.sim.faults() != Faults::default() => Some(Act::Fault(Box::default())),
            24..28 => account.switched_off.first().map(|&tool| Act::Switch(tool, true)),
            28..32 if episode.has_posted() => Some(Act::Deliver),
            32 => Some(Act::SavePlace),
            _ => None,
        }
    }

    fn request(&mut self, draw: fn(&mut Rng, Joints) -> Motion, episode: &Episode) -> Option<(Caller, Motion)> {
        let motion = draw(&mut self.random, episode.rig.truth().joints());
        let sources = [Source::RosAction, Source::Mcp, Source::Cli];
        let source = self.random.choice(&sources[..if motions::as_arguments(&motion).is_some() { 3 } else { 1 }])?;
        Some((Caller::new(*source, "random"), motion))
    }

    fn message(&mut self, topic: usize) -> Option<Act> {
        if one_in(&mut self.random, 12) {
            self.sticks[topic] = self.random.bool().then(|| motions::stream(&mut self.random, topic == 0));
        }
        Some(Act::Submit(Caller::new(Source::RosTopic, TOPICS[topic]), self.sticks[topic].clone()?))
    }

    fn flood(&mut self) -> Option<Act> {
        let topic = self.random.usize(..2);
        let [many, last] = [(); 2].map(|()| motions::stream(&mut self.random, topic == 0));
        Some(Act::Flood(Caller::new(Source::RosTopic, TOPICS[topic]), many, self.random.usize(2..30), last))
    }

    fn go(&mut self) -> Act {
        let longest = if one_in(&mut self.random, 3) { 3000 } else { 30_000 };
        let limits = if one_in(&mut self.random, 3) { Limits::draw(&mut self.random) } else { Limits::default() };
        Act::Go(ms(self.random.u64(100..longest)), limits)
    }

    /// A call that was once approved, whatever has come of that. Now and then another sends it.
    fn repeat(&mut self, episode: &Episode) -> Option<Act> {
        let (caller, motion) = self.random.choice(episode.once_approved.iter().rev().take(3))?.clone();
        Some(Act::Submit(
            if one_in(&mut self.random, 8) { Caller::new(caller.source, "other") } else { caller },
            motion,
        ))
    }

    fn stopper(&mut self) -> Source {
        [Source::Mcp, Source::Cli, Source::Console, Source::RosService][self.random.usize(..4)]
    }

    /// As often under the 200 ms that latch a stop as over.
    fn delay(&mut self) -> Duration {
        ms(if self.random.bool() { self.random.u64(1..=200) } else { self.random.u64(201..1500) })
    }

    fn worsen(&mut self, mut faults: Faults) -> Faults {
        let servo = Servo::ALL[self.random.usize(..6)];
        match self.random.u8(..20) {
            0 | 1 => faults.bus_gone = true,
            2 => (faults.packets_lost_percent, faults.packets_damaged_percent) = (3.0, 2.0),
            3 => faults.packets_lost_percent = between(&mut self.random, 10.0, 60.0),
            4 => faults.sync_read_broken = true,
            5 => faults.servos_gone.push(servo),
            6 => faults.servos_unpowered.push(servo),
            7 | 8 => faults.servos_blocked.push(servo),
            9 => faults.servos_hot.push(servo),
            10 => faults.servos_overheated.push(servo),
            11 => faults.servos_overloaded.push(servo),
            12 => faults.i2c_gone = true,
            13 => faults.i2c_lost_percent = between(&mut self.random, 1.0, 50.0),
            14 => faults.hat_stuck = true,
            15 => faults.hat_restarts = true,
            16 => faults.ultrasonic_dead = true,
            17 => faults.ultrasonic_stuck = true,
            18 => faults.cameras_gone = true,
            _ => faults.battery_v = Some(6.2),
        }
        faults
    }
}
