//! A seeded campaign: every source at once, with bus faults, stalls and restarts, on a virtual clock.
//! Referees that keep their own account of who may move judge every line of the simulator's trace.
//! `docs/development/testing.md` has the method.

mod account;
mod acts;
mod arm_referee;
mod car_referee;
mod episode;
mod leave;
mod motions;
mod setting;
mod troubles;

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};

use acts::Dealer;
use episode::Episode;
use fastrand::Rng;
use reins::model::Clock;
use setting::Setting;

const STEPS_IN_AN_EPISODE: u64 = 2000;
const ACTS_SHOWN: usize = 25;

/// How often each kind of thing happened.
#[derive(Default)]
struct Tally(BTreeMap<String, u64>);

impl Tally {
    fn add(&mut self, what: impl Into<String>, count: u64) {
        *self.0.entry(what.into()).or_default() += count;
    }
}

fn between(random: &mut Rng, least: f64, most: f64) -> f64 {
    least + random.f64() * (most - least)
}

fn one_in(random: &mut Rng, count: u32) -> bool {
    random.u32(..count) == 0
}

/// All of an episode follows from its seed. False if it broke a promise.
fn play(seed: u64, tally: &mut Tally) -> bool {
    let mut random = Rng::with_seed(seed);
    let setting = Setting::draw(&mut random);
    let (mut dealer, mut last_acts) = (Dealer::new(random), VecDeque::new());
    let played = catch_unwind(AssertUnwindSafe(|| {
        let mut episode = Episode::new(setting, tally);
        for _ in 0..STEPS_IN_AN_EPISODE {
            if let Some(act) = dealer.act(&episode) {
                last_acts.truncate(ACTS_SHOWN - 1);
                last_acts.push_front((episode.rig.clock.now().seconds(), act.clone()));
                episode = episode.after(act);
            }
            dealer.pause().inspect(|&span| episode.run_for(span));
        }
        episode.finish();
    }));
    if played.is_err() {
        println!("REINS_CAMPAIGN_SEED={seed} begins with this episode, in {setting:?}. Its last acts:");
        last_acts.iter().rev().for_each(|(at, act)| println!("  {at:.3} {act:.3?}"));
    }
    played.is_ok()
}

#[test]
fn the_promises_hold() {
    let variable = |name: &str| std::env::var(name).ok().map(|value| value.parse::<u64>().expect(name));
    let (first, steps) = (variable("REINS_CAMPAIGN_SEED"), variable("REINS_CAMPAIGN_STEPS").unwrap_or(20_000));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let _context = runtime.enter();

    let mut tally = Tally::default();
    let seeds = (first.unwrap_or(0)..).take(steps.div_ceil(STEPS_IN_AN_EPISODE) as usize);
    let broken: Vec<u64> = seeds.filter(|&seed| !play(seed, &mut tally)).collect();
    tally.0.iter().for_each(|(what, count)| println!("{count:>9} {what}"));
    assert!(broken.is_empty(), "the episodes {broken:?} broke a promise");

    // One episode, played again by its seed, need not have everything in it.
    if first.is_none() {
        let endings = ["arm", "base", "stream", "behaviour", "stop"].map(|what| format!("{what} ended ok"));
        let refusals = ["arm ended stopped", "arm ended busy", "base ended no_go", "stream ended cancelled"];
        let rest = [
            "stops that reins latched itself",
            "restarts",
            "calls run on an approval",
            "calls run in a scope",
            "calls refused outside a scope",
            "approvals ended by a stop",
        ];
        for what in endings.iter().map(String::as_str).chain(refusals).chain(rest) {
            assert!(tally.0.contains_key(what), "no {what}, so too little was tested");
        }
    }
}
