//! Picks a bag's topics, and turns their messages into events.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::engine::no_commands;
use super::{Engine, ReplayOptions, foreign};
use crate::bag::messages::{self, Text};
use crate::bag::{Bag, BagMessage, Topic, decode};
use crate::model::{Caller, Code, Command, Event, EventKind, Refusal, Source, Time, shortened};
use crate::store::parse_event;

const COMMANDS_KIND: &str = "reins/msg/Command";
const CONFIG_TOPIC: &str = "reins/config";
/// How far out of order a message may be. Recorders write in the order of arrival, give or take this.
const DISORDER: Duration = Duration::from_secs(1);

pub fn play(options: &ReplayOptions, engine: &mut Engine) -> Result<()> {
    let mut bag = Bag::open(&options.path)?;
    let played = play_bag(&mut bag, options, engine);
    bag.warnings.into_iter().for_each(|warning| engine.report.warn(warning));
    played
}

fn play_bag(bag: &mut Bag, options: &ReplayOptions, engine: &mut Engine) -> Result<()> {
    let all = bag.topics()?;
    let picked = pick(&all, &options.topics)?;
    engine.report.topics = picked.iter().map(|topic| (topic.name.clone(), 0)).collect();
    match picked.as_slice() {
        [] => {
            bag.check_ends()?;
            let kinds = foreign::KINDS.map(|(kind, _)| kind).join(", ");
            let detail = format!(" Its topics: {}. Types that replay: {COMMANDS_KIND}, {kinds}.", listed(&all));
            bail!(no_commands(options, &detail))
        }
        [commands] if commands.kind == COMMANDS_KIND => play_recording(bag, commands, &all, engine),
        several if several.iter().any(|topic| topic.kind == COMMANDS_KIND) => {
            let message = format!("A reins recording plays alone. Pick one with --topic: {}.", listed(several));
            bail!(Refusal::new(Code::MissingParameter, message))
        }
        _ => play_foreign(bag, &picked, engine),
    }
}

/// Picks the topics to play. reins' own commands come first, since they include what it made of `cmd_vel`.
fn pick(all: &BTreeSet<Topic>, named: &[String]) -> Result<Vec<Topic>, Refusal> {
    let is_ours = |topic: &&Topic| topic.kind == COMMANDS_KIND;
    let playable: Vec<&Topic> = all.iter().filter(|topic| is_ours(topic) || foreign::is_known(topic)).collect();
    let is_named = |topic: &Topic, name: &str| topic.name.trim_start_matches('/') == name.trim_start_matches('/');
    if let Some(name) = named.iter().find(|name| !playable.iter().any(|topic| is_named(topic, name))) {
        let problem = match all.iter().find(|topic| is_named(topic, name)) {
            Some(topic) => format!("{} is of type {}, which holds no commands", topic.name, topic.kind),
            None => format!("The bag has no topic {name}"),
        };
        return Err(Refusal::new(Code::NotFound, format!("{problem}. Topics that replay: {}.", listed(playable))));
    }
    let has_ours = playable.iter().any(is_ours);
    let is_picked = |topic: &&Topic| match named {
        [] => is_ours(topic) || !has_ours,
        _ => named.iter().any(|name| is_named(topic, name)),
    };
    Ok(playable.into_iter().filter(is_picked).cloned().collect())
}

fn listed<'a>(topics: impl IntoIterator<Item = &'a Topic>) -> String {
    let names: Vec<_> = topics.into_iter().map(|topic| format!("{} ({})", topic.name, topic.kind)).collect();
    if names.is_empty() { "none".to_owned() } else { shortened(&names.join(", "), 2000) }
}

fn play_recording(bag: &mut Bag, commands: &Topic, all: &BTreeSet<Topic>, engine: &mut Engine) -> Result<()> {
    let namespace = &commands.name[..commands.name.rfind('/').map_or(0, |slash| slash + 1)];
    let config = all.iter().find(|topic| topic.name.strip_prefix(namespace) == Some(CONFIG_TOPIC));
    let wanted: Vec<Topic> = [commands].into_iter().chain(config).cloned().collect();
    // The start has no steady time of its own, so it gets one from the event after it.
    let mut start: Option<(u64, EventKind)> = None;
    bag.read(&wanted, |entry| {
        if entry.topic != commands {
            let read = || {
                // The start's own times are not used, and may be missing.
                let mut written: serde_json::Map<_, _> = decode::<Text>(&entry.payload()?)?.data.parse()?;
                written.extend([("ts".into(), "".into()), ("t".into(), 0.into())]);
                parse_event(&serde_json::to_vec(&written)?)?.context("it is not the server's start")
            };
            start = decoded(&entry, read(), engine).map(|serve| (entry.nanoseconds, serve.what));
            return Ok(());
        }
        let read = || parse_event(decode::<messages::Command>(&entry.payload()?)?.record.as_bytes());
        let Some(Some(event)) = decoded(&entry, read(), engine) else { return Ok(()) };
        if let Some((logged, what)) = start.take() {
            let earlier = Duration::from_nanos(entry.nanoseconds.saturating_sub(logged));
            let t = Time::from(event.t.seconds() - earlier.as_secs_f64());
            engine.play(Event { ts: event.ts.clone(), t, what })?;
        }
        engine.play(event)
    })
}

fn play_foreign(bag: &mut Bag, topics: &[Topic], engine: &mut Engine) -> Result<()> {
    engine.expects_outcomes = false;
    if topics.iter().filter(|topic| foreign::drives(topic)).count() > 1 {
        engine.report.warn("several topics compete for the wheels; --topic picks one".into());
    }
    let mut last: Option<Time> = None;
    bag.read(topics, |entry| {
        let Some(motion) = decoded(&entry, foreign::motion(&entry), engine) else { return Ok(()) };
        let t = Time::ZERO + Duration::from_nanos(entry.nanoseconds);
        let event = |source, command| {
            let caller = Caller::new(source, &entry.topic.name);
            Event {
                ts: String::new(),
                t,
                what: EventKind::Command { id: 0, caller, command, standing: None, sent: None },
            }
        };
        match last.replace(t) {
            None => engine.play(event(Source::Operator, Command::Go { seconds: None, scope: None }))?,
            Some(last) if last - t > DISORDER => {
                engine.report.warn("the bag's times go backward, and it was played in the order of its files".into());
            }
            Some(_) => {}
        }
        engine.play(event(Source::RosTopic, Command::Motion(motion)))
    })
}

/// Counts a message, as read or as unreadable.
fn decoded<T>(entry: &BagMessage, message: Result<T>, engine: &mut Engine) -> Option<T> {
    let Topic { name, kind } = entry.topic;
    match (&message, engine.report.topics.get_mut(name)) {
        (Ok(_), Some(count)) => *count += 1,
        (Ok(_), None) => {}
        (Err(error), _) => engine.report.skip_unreadable(&format!("a {kind} on {name}"), error),
    }
    message.ok()
}
