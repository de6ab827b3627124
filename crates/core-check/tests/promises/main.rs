//! Explores the real gate over every order of events, and holds it to the promises of `docs/concepts/safety.md`.

mod leave;
mod wheels;

use std::fmt::Debug;
use std::hash::Hash;

use reins_core::*;
use stateright::{Checker, Expectation, HasDiscoveries, Model, Property};

fn gate(latched: Option<Stop>) -> (Gate, OperatorKey) {
    Gate::new(latched, Switches::default(), CollisionMonitor::default(), 20)
}

fn explore<M>(model: M)
where
    M: Model + Send + Sync + 'static,
    M::State: Hash + Send + Sync + Clone + PartialEq,
    M::Action: Debug + Clone + PartialEq,
{
    let checker = model.checker().finish_when(HasDiscoveries::AnyFailures).spawn_bfs().join();
    println!("{} distinct states, the farthest after {} events", checker.unique_state_count(), checker.max_depth() - 1);
    let (promises, uses): (Vec<_>, Vec<_>) =
        checker.model().properties().into_iter().partition(|each| each.expectation == Expectation::Always);
    let broken = promises.into_iter().filter_map(|Property { name, .. }| {
        Some(format!("broken: {name}, by {:?}\n", checker.discovery(name)?.into_actions()))
    });
    assert_eq!(broken.collect::<String>(), "");
    // A gate that let nothing move would keep every promise.
    for Property { name, .. } in uses {
        assert!(checker.discovery(name).is_some(), "this never happened: {name}");
    }
}
