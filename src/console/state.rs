//! What the page polls for: the fast `state`, and the slower `panel`.

use serde_json::{Value, json};

use super::CallHistory;
use super::troubles::troubles;
use crate::model::{GoScope, Rank, Stop};
use crate::observers::{Scenery, request_fields};
use crate::safety::GoEnd;
use crate::tools::{Toolbox, cause_fields, health, stream_fields};

/// A guest gets the latch and GO, and nothing that an agent or a sensor has said.
pub fn state(scenery: &Scenery, history: &CallHistory, rank: Rank, seen: &str) -> Value {
    let (robot, is_guest) = (scenery.robot(), rank == Rank::Anonymous);
    let state = robot.state();
    let guests = || json!({"guest": true, "troubles": [], "views": [], "requests": []});
    let mut fields = if is_guest { guests() } else { history.since(seen) };
    // The id is too long for a JavaScript number.
    let stop = |stop: &Stop| {
        let causes = Vec::from_iter(stop.all_causes().iter().filter(|_| !is_guest).map(cause_fields));
        json!({"id": stop.id.to_string(), "causes": causes, "problems": robot.stop_problems()})
    };
    fields["stop"] = json!(state.safety.stop.as_ref().map(stop));
    fields["go"] = state.safety.go.into();
    fields["go_seconds_left"] = state.safety.go_left.map(|left| left.as_secs_f64()).into();
    fields["go_scope"] = state.safety.scope.as_ref().map(|scope| GoScope::from(scope).fields()).into();
    fields["go_ended"] = json!(state.safety.go_ended.map(|end| match end {
        GoEnd::Expired => "expired",
        GoEnd::Suspended => "suspended",
        GoEnd::Revoked | GoEnd::Shutdown => "revoked",
    }));
    fields["moving"] = state.moving.into();
    if !is_guest {
        let arm = robot.limits().arm.as_ref().zip(state.arm.as_ref());
        fields["troubles"] = json!(troubles(robot, &state));
        fields["arm_powered"] = arm.is_some_and(|(limits, arm)| limits.build.torque_switch && arm.torque).into();
        fields["arm_after_stop"] = json!(arm.and_then(|(_, arm)| arm.after_stop).map(|after_stop| after_stop.words()));
        fields["stream"] = json!(arm.and_then(|(_, arm)| arm.stream.as_ref()).map(stream_fields));
        fields["objects"] = robot.planner().map_or(0, |(_, scene)| scene.current().objects().len()).into();
        fields["requests"] =
            robot.requests().iter().map(|(request, asked)| request_fields(robot, request, asked)).collect();
        fields["views"] = json!(scenery.views(&state));
    }
    fields
}

pub fn panel(toolbox: &Toolbox, rank: Rank, shows_cameras: bool) -> Value {
    if rank == Rank::Anonymous {
        return json!({"operator": false, "health": null, "tools": [], "cameras": []});
    }
    let (robot, limits) = (toolbox.robot(), toolbox.robot().limits());
    let arm = limits.arm.as_ref().map(|arm| {
        let speeds = arm.speed.to_degrees();
        let zones = Vec::from_iter(arm.zones.iter().map(|zone| &zone.name));
        json!({"zones": zones, "speed_dps": [speeds.min, speeds.max], "has_servos": arm.build.torque_switch})
    });
    json!({
        "operator": rank == Rank::Operator,
        "arm": arm,
        "has_car": limits.base.is_some(),
        "health": health(robot).fields,
        "tools": toolbox.switches(),
        "cameras": Vec::from_iter(robot.cameras().all().map(|camera| &camera.name).filter(|_| shows_cameras)),
    })
}
