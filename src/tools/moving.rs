//! Takes a tool's motion to the core, or only checks it, and words how that went.

use serde_json::{Value, json};

use super::parameter::number;
use super::tool::{DRY_RUN, Describe, DryRun};
use super::witnessed::witnessed;
use super::{Answer, Arguments, MotionRequest, Parameter, Tool, Toolbox};
use crate::model::{Applied, BaseMotion, Call, Code, Done, GoScope, Motion, Outcome, Refusal, Report, Terms};
use crate::robot::shutting_down;

impl Toolbox {
    /// Makes a motion, or only checks it.
    pub(super) async fn make(
        &self,
        call: &Call,
        (name, tool, requested): (&str, &Tool, Value),
        arguments: &Arguments,
        motion: Motion,
        describe: &Describe,
    ) -> Result<Answer, Refusal> {
        let ok = |report| Answer::ok(name, self.robot().clock().wall(), requested.clone(), report);
        let describe =
            |applied: &Applied, done: Option<&Done>| Self::with_speed(call, tool, describe(arguments, applied, done));
        if arguments.read::<DryRun>().dry_run {
            let ((applied, done), remark) = self.dry_run_in_scope(call, motion).await?;
            let report = describe(&applied, done.as_ref());
            let message = format!("dry run, nothing moved: {}{remark}", report.message);
            return Ok(ok(Report { message, ..report }).with(json!({DRY_RUN: true})));
        }
        let request = MotionRequest { tool: tool.name, arguments: arguments.all().clone().into(), motion };
        let (outcome, (remarks, fields)) = match request.motion {
            Motion::Base(BaseMotion::Drive { speed, seconds }) => {
                let driving = || self.dispatch.dispatch(call.clone(), request);
                witnessed(self.robot(), call, speed, seconds, driving).await
            }
            _ => (self.dispatch.dispatch(call.clone(), request).await, Default::default()),
        };
        match outcome {
            Outcome { applied: Some(applied), result: Ok(done) } => {
                let report = describe(&applied, Some(&done));
                Ok(ok(Report { message: report.message.clone() + &remarks, ..report }).with(fields))
            }
            Outcome { applied: Some(applied), result: Err(refusal) } => {
                let applied = describe(&applied, None).applied;
                let answer = self.refuse(name, &refusal);
                Ok(answer.with(json!({"requested": requested, "applied": applied})).with(fields))
            }
            Outcome { applied: None, result } => Err(result.err().unwrap_or_else(shutting_down)),
        }
    }

    /// Adds to what was applied the speed that a call which named none has got.
    fn with_speed(call: &Call, tool: &Tool, mut report: Report) -> Report {
        let max_dps = call.terms().scope.max_speed.map_or(f64::INFINITY, |max| max.radians_per_second().to_degrees());
        for Parameter { name, default, .. } in tool.parameters.iter().filter(|parameter| parameter.is_late) {
            if let (true, Some(dps)) = (report.applied[name].is_null(), default.as_ref().and_then(Value::as_f64)) {
                report.applied[name] = number(dps.min(max_dps), 9);
            }
        }
        report
    }

    /// Checks a motion as GO's scope would have it go. A dry run needs no GO, so one outside that gets only a remark.
    pub(super) async fn dry_run_in_scope(
        &self,
        call: &Call,
        motion: Motion,
    ) -> Result<((Applied, Option<Done>), String), Refusal> {
        let Some(scope) = self.robot().state().safety.scope else {
            return Ok((self.dry_run(call, motion).await?, String::new()));
        };
        let remark = format!("; but it is outside this GO, which is granted {}", GoScope::from(&scope));
        if self.robot().has_leave_for(call, &motion) {
            call.bind(Terms { scope, ..Terms::default() });
            match self.dry_run(call, motion.clone()).await {
                Err(refusal) if refusal.code == Code::NoGo => call.bind(Terms::default()),
                checked => return Ok((checked?, String::new())),
            }
        }
        Ok((self.dry_run(call, motion).await?, remark))
    }

    async fn dry_run(&self, call: &Call, motion: Motion) -> Result<(Applied, Option<Done>), Refusal> {
        let (robot, call) = (self.robot().clone(), call.dry_run());
        if let Motion::Behaviour(_) = motion {
            return Ok((Applied::Behaviour, Some(robot.perform(call, motion).await.result?)));
        }
        // Planning must not hold up a thread that a stop might need.
        let planning = tokio::task::spawn_blocking(move || robot.dry_run(&call, &motion));
        Ok((planning.await.map_err(|_| shutting_down())??, None))
    }
}
