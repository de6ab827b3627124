//! The tools that use a camera.

use futures::FutureExt;
use serde_json::{Value, json};

use super::arguments::arguments;
use super::describe::Describe;
use super::publish::{Caption, Publish};
use super::{Action, Arguments, Kind, Parameter, Tool};
use crate::behaviours::glance;
use crate::config::ToolName;
use crate::drivers::camera::Flips;
use crate::model::{Behaviour, Call, Limits, Range, Refusal, Report, Sight, rounded};
use crate::robot::{Camera, Robot, SeenMarker, shutting_down};

arguments! {
    struct CameraName(sight: &Sight) {
        camera: Option<String> = optional(Kind::Text, sight.cameras.join(" or ")),
    }
    struct Flip() {
        vflip: Option<bool> = optional(Kind::Flag, "swap top and bottom"),
        hflip: Option<bool> = optional(Kind::Flag, "swap left and right"),
    }
    struct Marker(sight: &Sight) {
        id: u16 = required(Kind::Whole(Range::new(0.0, sight.last_marker.into())), "the marker's id"),
    }
}

pub fn tools(limits: &Limits) -> Vec<Tool> {
    let sight = &limits.sight;
    if sight.cameras.is_empty() {
        return Vec::new();
    }
    let mut tools = vec![Tool::new(
        ToolName::Snapshot,
        "Take a picture.",
        [CameraName::parameters(sight), Flip::parameters(), Publish::parameters(), Caption::parameters()].concat(),
        Action::Look(|robot, _, arguments| snapshot(robot, arguments).boxed()),
    )];
    tools.extend(sight.ahead.then(|| perceive(sight)));
    tools.push(Tool::new(
        ToolName::FindMarkers,
        "List the ArUco markers in view, such as those on blocks, with ids and positions.",
        CameraName::parameters(sight),
        Action::Look(|robot, call, arguments| find_markers(robot, call, arguments).boxed()),
    ));
    tools.extend((sight.on_arm && limits.arm.as_ref().is_some_and(|arm| arm.model.has_shape())).then(|| {
        Tool::new(
            ToolName::FindObjects,
            "List the objects on the table, marked or not, with names, places and a picture. The arm then avoids them.",
            CameraName::parameters(sight),
            Action::Look(|robot, call, arguments| find_objects(robot, call, arguments).boxed()),
        )
    }));
    let grasps = sight.on_arm && limits.arm.as_ref().is_some_and(|arm| arm.can_grasp());
    tools.extend(grasps.then(|| grasp_marker(sight)));
    tools
}

pub fn is_for_cameras(name: &str) -> bool {
    use ToolName::*;
    matches!(name.parse(), Ok(Snapshot | Perceive | FindMarkers | FindObjects | GraspMarker))
}

fn perceive(sight: &Sight) -> Tool {
    let extras = [Describe::parameters(), Publish::parameters()].concat();
    let description = "Get the distance ahead of the car, the markers in view and a picture.";
    let at_rest = Action::Look(|robot, _, _| glance(robot).boxed());
    if !sight.on_head {
        return Tool::new(ToolName::Perceive, description, extras, at_rest);
    }
    let sweep = Parameter::optional("sweep_head", Kind::Flag, "look from side to side, up and down");
    let parameters = [vec![sweep], extras].concat();
    Tool::behaviour(ToolName::Perceive, description, parameters, |()| Behaviour::SweepHead).only_if_flagged(at_rest)
}

fn grasp_marker(sight: &Sight) -> Tool {
    Tool::behaviour(
        ToolName::GraspMarker,
        "Pick up the block that has this marker on top. It is pick of marker-ID.",
        Marker::parameters(sight),
        |Marker { id }| Behaviour::GraspMarker { id },
    )
}

/// The camera that was asked for, or else the usual one, or else any.
fn chosen<'a>(robot: &'a Robot, arguments: &Arguments, usual: Option<&'a Camera>) -> Result<&'a Camera, Refusal> {
    match (arguments.read::<CameraName>().camera, usual.or(robot.cameras().all().next())) {
        (None, Some(camera)) => Ok(camera),
        (name, _) => robot.cameras().named(&name.unwrap_or_default()),
    }
}

async fn snapshot(robot: &Robot, arguments: &Arguments) -> Result<Report, Refusal> {
    let camera = chosen(robot, arguments, robot.cameras().on_car())?;
    let Flip { vflip, hflip } = arguments.read();
    let flips =
        Flips { horizontal: hflip.unwrap_or(camera.config.hflip), vertical: vflip.unwrap_or(camera.config.vflip) };
    let photo = camera.photo(flips).await.map_err(|_| shutting_down())??;
    let picture = &photo.frame.picture;
    let fields = json!({
        "camera": camera.name,
        "path": photo.path.as_ref().map(|path| path.to_string_lossy()),
        "backend": camera.config.backend,
        "width": picture.width(),
        "height": picture.height(),
        "took_ms": photo.frame.took.as_millis() as u64,
    });
    let report = Report::new(format!("took a picture with the camera {}", camera.name), fields);
    let applied = json!({"camera": camera.name, "vflip": flips.vertical, "hflip": flips.horizontal});
    Ok(Report { pictures: vec![photo.attached(&camera.name)], ..report.applying(applied) })
}

async fn find_objects(robot: &Robot, call: &Call, arguments: &Arguments) -> Result<Report, Refusal> {
    let camera = chosen(robot, arguments, robot.cameras().on_arm().next())?;
    let survey = robot.look(call, camera).await?.survey?;
    let scene = robot.planner().map(|(_, scene)| scene.current()).ok_or_else(|| camera.not_over_table())?;
    let photo = camera.show(survey.drawn(&[], None)).await.map_err(|_| shutting_down())??;
    let mut message = format!("the camera {} sees {}", camera.name, survey.in_words());
    let hidden = scene.objects().iter().filter(|object| survey.seen.iter().all(|seen| seen.name != object.name));
    message.extend(hidden.map(|object| format!("; {} was seen before, and is hidden now", object.name)));
    message.extend(scene.held().map(|held| format!("; the gripper holds {}", held.object.name)));
    message.extend(survey.blind_spot().map(|at| {
        let [x, y] = [at.x, at.y].map(|metres| rounded(metres, 2));
        format!("; the arm hides the table around x {x}, y {y}, so if something is missing, turn shoulder_pan by 45 degrees and look again")
    }));
    message += &format!("; in the picture, {}", survey.directions());
    let objects = Vec::from_iter(scene.objects().iter().map(|object| survey.fields(object, scene.objects())));
    let report = Report::new(message, json!({"camera": camera.name, "objects": objects}));
    Ok(report.applying(json!({"camera": camera.name})).showing(vec![photo.attached(&camera.name)]))
}

async fn find_markers(robot: &Robot, call: &Call, arguments: &Arguments) -> Result<Report, Refusal> {
    let cameras = robot.cameras();
    let camera = chosen(robot, arguments, cameras.on_arm().next().or(cameras.all().find(|camera| camera.locates())))?;
    let detections = robot.look(call, camera).await?.markers;
    robot.navigator().note_markers(&detections);
    let (frame, origin) =
        if detections.carrier.is_arm() { ("arm", "the arm's base") } else { ("car", "the car's rear axle") };
    let mut message = format!("the camera {} sees {}", camera.name, detections.in_words());
    if !detections.markers.is_empty() {
        message = format!("{message}; x is forward of {origin}, and y to its left");
    }
    let markers: Vec<Value> = detections.markers.iter().map(marker_fields).collect();
    let fields = json!({"camera": camera.name, "frame": frame, "markers": markers});
    Ok(Report::new(message, fields).applying(json!({"camera": camera.name})))
}

fn marker_fields(marker: &SeenMarker) -> Value {
    let [x, y, z] = marker.pose.translation.to_array().map(|metres| rounded(metres, 4));
    let yaw = rounded(marker.yaw().to_degrees(), 1);
    json!({"id": marker.id, "position_m": {"x": x, "y": y, "z": z}, "yaw_deg": yaw, "faces_up": marker.faces_up()})
}
