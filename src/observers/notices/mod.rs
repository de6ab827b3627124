//! Tells the robot's owner what no model need pass on: by chat, and aloud.
//!
//! A notice is an event, so the audit log has each one. Every way of delivering has a loop and a
//! queue of its own, so that a command that hangs holds up nothing else.

mod commands;
mod triggers;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use self::triggers::{BatteryWarnings, WaitingForApproval};
use super::Scenery;
use crate::config::NoticesConfig;
use crate::control::{Loop, Notify};
use crate::drivers::wire::Line;
use crate::model::{EventKind, Notice, Time, Topic};
use crate::robot::{Robot, Speech};
use crate::store::StateFolder;

const EVENTS: usize = 8192;
const MAX_WAITING: usize = 16;
const IDLE: Duration = Duration::from_secs(3600);
const BATTERY_PERIOD: Duration = Duration::from_secs(1);

/// The loops that make and deliver notices. `speaker` switches the HAT's speaker, and `console` is where to grant GO.
pub fn notice_loops(
    scenery: &Arc<Scenery>,
    config: &NoticesConfig,
    folder: &StateFolder,
    console: &str,
    speaker: Option<Box<dyn Line>>,
) -> Vec<Loop> {
    let (robot, mut loops) = (scenery.robot(), Vec::new());
    let chat = config.channel.as_ref().map(|_| Courier::new("chat", robot, Notify::default()));
    loops.extend(chat.clone().map(|courier| {
        let (config, notify) = (config.clone(), courier.notify.clone());
        let step =
            move |now| if courier.deliver(|notice| commands::send_to_chat(&config, notice)) { now } else { now + IDLE };
        Loop::new("chat", &notify, step).may_hang()
    }));
    let voice = config.voice.first().map(|_| Courier::new("voice", robot, robot.voice().notify.clone()));
    loops.extend(voice.clone().map(|courier| voice_loop(courier, config.clone(), speaker)));

    let (robot, scenery, notify) = (robot.clone(), scenery.clone(), Notify::default());
    let events = robot.events().subscribe_patiently(EVENTS, &notify);
    let (mut battery, mut waiting) = (BatteryWarnings::load(folder), WaitingForApproval::new(console));
    let mut battery_due = Time::ZERO;
    loops.push(Loop::new("notices", &notify, move |now| {
        let announce = |notice| robot.events().emit(EventKind::Notice(notice));
        if now >= battery_due {
            battery_due = now + BATTERY_PERIOD;
            robot.state().base.and_then(|base| battery.due(base.battery?)).map(announce);
        }
        for event in events.queue.try_iter().take(EVENTS) {
            if let EventKind::Notice(notice) = &event.what {
                let aloud = voice.iter().filter(|_| notice.topic == Topic::Battery);
                chat.iter().chain(aloud).for_each(|courier| courier.enqueue(notice));
            }
        }
        chat.as_ref().and_then(|_| waiting.due(&scenery)).map(announce);
        battery_due
    }));
    loops
}

/// Speaks warnings and, when none is waiting, what an agent has asked it to.
fn voice_loop(courier: Courier, config: NoticesConfig, mut speaker: Option<Box<dyn Line>>) -> Loop {
    let notify = courier.notify.clone();
    let step = move |now: Time| {
        if courier.deliver(|notice| commands::say(&config, speaker.as_mut(), &notice.text)) {
            return now;
        }
        let Some(Speech { text, deadline, reply }) = courier.robot.voice().take() else { return now + IDLE };
        let timeout_s = config.timeout_s.min(deadline.map_or(f64::INFINITY, |it| (it - now).as_secs_f64()));
        let spoken = commands::say(&NoticesConfig { timeout_s, ..config.clone() }, speaker.as_mut(), &text);
        _ = reply.send(spoken.map_err(|error| format!("{error:#}")));
        now
    };
    Loop::new("voice", &notify, step).may_hang()
}

#[derive(Clone)]
struct Courier {
    by: &'static str,
    robot: Robot,
    notify: Notify,
    waiting: Arc<Mutex<VecDeque<Notice>>>,
}

impl Courier {
    fn new(by: &'static str, robot: &Robot, notify: Notify) -> Self {
        Self { by, robot: robot.clone(), notify, waiting: Arc::default() }
    }

    /// Delivers the next notice. False if none is waiting.
    fn deliver(&self, by: impl FnOnce(&Notice) -> anyhow::Result<()>) -> bool {
        let Some(notice) = self.waiting.lock().pop_front() else { return false };
        if let Err(error) = by(&notice) {
            self.give_up(notice, format!("{error:#}"));
        }
        true
    }

    /// Queues a notice. Warnings overtake pictures, so that no agent can crowd one out.
    fn enqueue(&self, notice: &Notice) {
        let mut waiting = self.waiting.lock();
        let place = waiting.partition_point(|earlier| earlier.topic <= notice.topic);
        waiting.insert(place, notice.clone());
        if let Some(last) = waiting.remove(MAX_WAITING) {
            self.give_up(last, format!("{MAX_WAITING} notices are waiting already"));
        }
        self.notify.notify();
    }

    fn give_up(&self, notice: Notice, cause: String) {
        tracing::warn!("a notice was not delivered by {}: {cause:?}", self.by);
        self.robot.events().emit(EventKind::Undelivered { by: self.by.to_owned(), text: notice.text, cause });
    }
}
