//! `move_by`: a straight move from where the tip is, which may push one object.

use serde_json::json;

use super::context::{Hands, named, unknown};
use crate::hands::{Push, Sequence};
use crate::model::{Point, Refusal, Report, rounded};

pub async fn move_by(
    hands: &Hands<'_>,
    offset: Point,
    speed: Option<f64>,
    touch: Option<&str>,
) -> Result<Report, Refusal> {
    let target = hands.state()?.tip.unwrap_or_default() + offset;
    let (sequence, push) = planned(hands.sequence()?, offset, speed, touch).map_err(|it| hands.missing(target, it))?;
    let sequence = hands.accept("This move", Ok(sequence))?;
    let fields = |push: &Push| json!({"object": push.object.fields(sequence.scene().objects()), "pushed_m": rounded(push.shift.length(), 3)});
    let fields = push.as_ref().map_or(json!({}), fields);
    if hands.steps.is_dry_run() {
        let what = push.map_or("the straight line".to_owned(), |push| {
            format!("the push of {} by {} m", push.object.name, fields["pushed_m"])
        });
        return Ok(hands.forecast(&what, &sequence, fields));
    }
    for motion in sequence.motions() {
        hands.run(motion).await?;
    }
    let [x, y, z] = hands.state()?.tip.unwrap_or_default().to_array().map(|metres| rounded(metres, 3));
    let mut message = format!("arrived; the tip is at x {x}, y {y}, z {z}");
    if let Some(Push { object, .. }) = push {
        message += &format!(
            "; {} should have moved about {} m, which only find_objects can confirm",
            object.name, fields["pushed_m"]
        );
        hands.scene.update(|scene| scene.put(object));
    }
    Ok(hands.report(message, fields))
}

pub fn planned<'s>(
    sequence: Sequence<'s>,
    offset: Point,
    speed: Option<f64>,
    touch: Option<&str>,
) -> Result<(Sequence<'s>, Option<Push>), Refusal> {
    let scene = sequence.scene();
    let touch = touch.map(|name| named(scene, name).cloned().ok_or_else(|| unknown(scene, name))).transpose()?;
    sequence.then_move_by(offset, speed, touch.as_ref())
}
