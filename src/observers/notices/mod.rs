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
use crate::robot::Robot;
use crate::store::StateFolder;

const EVENTS: usize = 8192;
const MAX_WAITING: usize = 16;
const BATTERY_PERIOD: Duration = Duration::from_secs(1);

/// The loops that make and deliver notices. `speaker` switches the HAT's speaker, and `console` is where to grant GO.
pub fn notice_loops(
    scenery: &Arc<Scenery>,
    config: &NoticesConfig,
    folder: &StateFolder,
    console: &str,
    mut speaker: Option<Box<dyn Line>>,
) -> Vec<Loop> {
    let (robot, mut loops) = (scenery.robot(), Vec::new());
    let settings = config.clone();
    let chat = config
        .channel
        .as_ref()
        .map(|_| Courier::start("chat", robot, &mut loops, move |notice| commands::send_to_chat(&settings, notice)));
    let settings = config.clone();
    let voice = config.voice.first().map(|_| {
        Courier::start("voice", robot, &mut loops, move |notice| commands::say(&settings, speaker.as_mut(), notice))
    });

    let (robot, scenery, notify) = (robot.clone(), scenery.clone(), Notify::default());
    let wake = notify.clone();
    let events = robot.events().subscribe(EVENTS, move || wake.notify());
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

#[derive(Clone)]
struct Courier {
    by: &'static str,
    robot: Robot,
    notify: Notify,
    waiting: Arc<Mutex<VecDeque<Notice>>>,
}

impl Courier {
    fn start(
        by: &'static str,
        robot: &Robot,
        loops: &mut Vec<Loop>,
        mut deliver: impl FnMut(&Notice) -> anyhow::Result<()> + Send + 'static,
    ) -> Self {
        let courier = Self { by, robot: robot.clone(), notify: Notify::default(), waiting: Arc::default() };
        let own = courier.clone();
        let step = move |now: Time| {
            let Some(notice) = own.waiting.lock().pop_front() else { return now + Duration::from_secs(3600) };
            if let Err(error) = deliver(&notice) {
                own.give_up(notice, format!("{error:#}"));
            }
            now
        };
        loops.push(Loop::new(by, &courier.notify, step).may_hang());
        courier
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
