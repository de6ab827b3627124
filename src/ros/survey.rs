//! Listens to a running stack before there is a robot: for its URDF, or for all that `reins doctor` needs.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Context;
use r2r::QosProfile;
use r2r::sensor_msgs::msg::JointState;
use r2r::std_msgs::msg::String as Text;

use super::graph::{JointsQuery, actions};
use super::{context, names_of, publishers_on, take_next};
use crate::drivers::ros::{Names, Survey};
use crate::model::{Clock, SteadyClock, Time};

const SPIN: Duration = Duration::from_millis(20);
/// How long DDS gets to find a first action, and how long the graph must then stay the same.
const FINDING: Duration = Duration::from_secs(5);
const SETTLING: Duration = Duration::from_millis(1200);
/// How long the topics are listened to.
const LISTENING: Duration = Duration::from_millis(1800);
const DESCRIPTION_TIMEOUT: Duration = Duration::from_secs(30);
/// The most topics and controllers of a kind that are asked, and the most joints that are kept of one.
const MOST: usize = 64;
const LATCHED: QosProfile = QosProfile::default().transient_local().keep_last(1);

/// Waits for the URDF on a topic.
pub fn hear_description(node: &mut r2r::Node, topic: &str) -> anyhow::Result<String> {
    let (mut texts, began, name) =
        (node.subscribe::<Text>(topic, LATCHED)?, SteadyClock.now(), names_of(node)?.topic(topic));
    tracing::info!("waiting for the arm's URDF on {name}");
    let mut spins = std::iter::repeat_with(|| node.spin_once(SPIN))
        .take_while(|()| SteadyClock.now() - began < DESCRIPTION_TIMEOUT);
    let heard = spins.find_map(|()| take_next(&mut texts));
    let cure = "start the stack's robot_state_publisher, or set arm.ros.description";
    heard
        .map(|text| text.data)
        .with_context(|| format!("nothing published a URDF on {name} for {} s; {cure}", DESCRIPTION_TIMEOUT.as_secs()))
}

/// Looks at the stack in this process's namespace. It sends no goal.
pub fn survey() -> anyhow::Result<(Survey, Names)> {
    let mut node = r2r::Node::create(context::start()?, "reins_doctor", "")?;
    let (names, mut survey) = (names_of(&node)?, Survey::default());
    let (began, mut changed) = (SteadyClock.now(), Time::ZERO);
    let is_ours = |name: &String| name.starts_with(&names.topic(""));
    while SteadyClock.now() - began < FINDING && (survey.actions.is_empty() || SteadyClock.now() - changed < SETTLING) {
        node.spin_once(5 * SPIN);
        let found = BTreeMap::from_iter(actions(&node).into_iter().filter(|(name, _)| is_ours(name)).take(MOST));
        if std::mem::replace(&mut survey.actions, found) != survey.actions {
            changed = SteadyClock.now();
        }
    }
    let topics = BTreeMap::from_iter(node.get_topic_names_and_types()?);
    let published = |kind: &str| {
        let has = |topic: &&String| {
            publishers_on(&node, topic).iter().any(|it| it.kind == kind && !it.node.ends_with("/reins"))
        };
        Vec::from_iter(topics.keys().filter(|topic| is_ours(topic)).filter(has).take(MOST).cloned())
    };
    let (states, texts) = (published("sensor_msgs/msg/JointState"), published("std_msgs/msg/String"));
    let (mut reports, mut descriptions, mut queries) = (Vec::new(), Vec::new(), Vec::new());
    for topic in states {
        reports.push((node.subscribe::<JointState>(&topic, QosProfile::sensor_data())?, topic));
    }
    for topic in texts.into_iter().filter(|topic| topic.ends_with("robot_description")) {
        descriptions.push((node.subscribe::<Text>(&topic, LATCHED)?, topic));
    }
    for action in survey.actions.keys() {
        queries.push((JointsQuery::new(&mut node, action)?, action.clone()));
    }
    let began = SteadyClock.now();
    while !survey.actions.is_empty() && SteadyClock.now() - began < LISTENING {
        node.spin_once(SPIN);
        for (messages, topic) in &mut reports {
            for name in std::iter::from_fn(|| take_next(messages)).flat_map(|state| state.name) {
                let known = survey.states.entry(topic.clone()).or_default();
                if known.len() < MOST && !known.contains(&name) {
                    known.push(name);
                }
            }
        }
        survey
            .descriptions
            .extend(descriptions.iter_mut().filter_map(|(texts, topic)| Some((topic.clone(), take_next(texts)?.data))));
        let answers = queries
            .iter_mut()
            .filter_map(|(query, action)| Some((action.clone(), query.joints(SteadyClock.now())?.clone())));
        survey.controlled.extend(answers);
    }
    Ok((survey, names))
}
