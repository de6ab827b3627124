//! Carries out a call that came under another robot's name for it.

use serde_json::{Value, json};

use super::tool::{DRY_RUN, DryRun};
use super::vocabulary::Wording;
use super::{Action, Answer, Arguments, Tool, Toolbox};
use crate::config::ToolName;
use crate::model::{Call, Refusal};

impl Toolbox {
    /// Runs a translated call's steps. They share one call, so a halt or a cancel between two of them ends the rest.
    pub(super) async fn translate(
        &self,
        call: &Call,
        name: &str,
        wording: &Wording,
        given: &Value,
        arguments: &Arguments,
    ) -> Result<Answer, Refusal> {
        // Every step is checked before the first is taken.
        let mut steps = Vec::new();
        for (tool, mut translated) in (wording.steps)(self.robot(), arguments)? {
            let tool = self.entry_for(&call.caller, tool.into())?.tool;
            if arguments.read::<DryRun>().dry_run {
                translated[DRY_RUN] = true.into();
            }
            let translated = translated.as_object().cloned().unwrap_or_default();
            steps.push((tool, Arguments::check(&tool.parameters, &translated)?));
        }
        if let Some(whole) = self.as_routine(call, &steps).await {
            steps = vec![whole];
        }
        let mut so_far: Option<Answer> = None;
        for (tool, arguments) in steps {
            let answer = self.perform(call, name, tool, given, arguments).await;
            let mut answer = answer.unwrap_or_else(|refusal| self.refuse(name, &refusal));
            if let Some(earlier) = so_far {
                answer = after(&earlier, answer);
            }
            if let Some((suggested, (ours, theirs))) = answer.get("suggestion").as_object().zip(wording.renamed) {
                let renamed =
                    suggested.iter().map(|(name, value)| (if name == ours { theirs } else { name }, value.clone()));
                let suggestion = Value::from_iter(renamed);
                answer = answer.with(json!({"suggestion": suggestion}));
            }
            if !answer.is_ok() {
                return Ok(answer);
            }
            so_far = Some(answer);
        }
        so_far.ok_or_else(crate::robot::shutting_down)
    }

    /// Several motions as one routine, if GO does not cover them all. A person can then approve the call whole.
    async fn as_routine(&self, call: &Call, steps: &[(&Tool, Arguments)]) -> Option<(&Tool, Arguments)> {
        let has_zone = self.robot().state().safety.scope.is_some_and(|scope| scope.zone.is_some());
        let mut lacks_go = false;
        for (tool, arguments) in steps.iter().filter(|(_, it)| steps.len() > 1 && !it.read::<DryRun>().dry_run) {
            let Action::Move { motion, .. } = &tool.action else { continue };
            let motion = motion(arguments).ok()?;
            lacks_go |= !self.robot().has_leave_for(call, &motion)
                || (has_zone && self.dry_run_in_scope(call, motion).await.is_ok_and(|(_, remark)| !remark.is_empty()));
        }
        lacks_go.then_some(())?;
        let routine = self.entry_for(&call.caller, ToolName::RunRoutine.into()).ok()?.tool;
        let calls = steps.iter().map(|(tool, arguments)| json!({"tool": tool.name, "arguments": arguments.all()}));
        let given = [("steps".to_owned(), calls.collect())].into_iter().collect();
        Some((routine, Arguments::check(&routine.parameters, &given).ok()?))
    }
}

/// One answer for two steps.
fn after(earlier: &Answer, later: Answer) -> Answer {
    let mut applied = earlier.get("applied").as_object().cloned().unwrap_or_default();
    applied.extend(later.get("applied").as_object().cloned().unwrap_or_default());
    let (first, second) = (earlier.words(), later.words());
    let words = match later.is_ok() {
        true => json!({"message": format!("{first}; {second}")}),
        false => json!({"error": format!("The first part was done ({first}), but not the second. {second}")}),
    };
    later.with(words).with(json!({"requested": earlier.get("requested"), "applied": applied}))
}
