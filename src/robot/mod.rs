//! The two handles on the robot. Every adapter submits, stops and reads through a [`Robot`]. Only an [`Operator`]
//! grants GO.

mod approvals;
mod behaviours;
mod cameras;
mod host_monitors;
mod motions;
mod navigator;
mod objects;
mod operator;
mod path_preview;
mod planning;
mod previews;
mod real_time;
mod runner;
mod streams;
mod supervisor;
mod voice;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures::channel::oneshot;
use parking_lot::Mutex;

pub use cameras::{
    Camera, CameraParts, Cameras, Canvas, Frame, Look, MarkerDetections, PendingCapture, Photo, SeenMarker, Survey,
    VisionParts,
};
pub use futures::channel::oneshot::Receiver;
pub use navigator::{MarkerSighting, Nav2, Nav2Goal, Nav2News, Navigator, NavigatorParts, Route, UnfinishedTrip};
pub use operator::{DEFAULT_GO_MINUTES, GO_MINUTES, Operator};
pub use path_preview::PathPreview;
pub use real_time::{let_control_loops_run, run_in_real_time};
pub use runner::{Stepper, Threads};
pub use supervisor::StopResult;
pub use voice::{Speech, Voice};

use crate::arm::{Planner, PlanningScene};
use crate::control::{ArmLoop, BaseLoop, Events, Loop, RangeLoop, SharedScene, SharedState};
use crate::drivers::{ArmDevice, BaseDevice, Interrupt, RangeSensor};
use crate::model::{
    ApprovalId, Call, CallContext, Caller, Clock, Code, Command, Echo, Epoch, EventKind, HostHealth, Limits, Motion,
    Refusal, Source, State,
};
use crate::safety::{CollisionMonitor, Gate, Switch, Switches, Torque};
use crate::store::LatchStore;
use planning::Planning;
use supervisor::{Occasion, StopSupervisor};

/// What the robot needs to know of the switches, whose names mean nothing to it.
#[derive(Clone, Copy)]
pub struct SwitchNames {
    /// The switches that govern a motion.
    pub governing: fn(&Motion) -> Vec<Switch>,
    /// The switches that a GO allows when it is only for this name.
    pub allowed_by: fn(&str) -> Option<Vec<Switch>>,
}

pub struct Parts {
    pub limits: Limits,
    pub switches: Switches,
    pub switch_names: SwitchNames,
    pub clock: Arc<dyn Clock>,
    pub latch: Box<dyn LatchStore>,
    pub arm: Option<ArmParts>,
    pub base: Option<BaseParts>,
    pub cameras: VisionParts,
    pub navigator: NavigatorParts,
}

pub struct ArmParts {
    pub device: Box<dyn ArmDevice>,
    pub interrupt: Interrupt,
    pub planner: Planner,
}

pub struct BaseParts {
    pub device: Box<dyn BaseDevice>,
    pub range: Box<dyn RangeSensor>,
    pub interrupt: Interrupt,
}

#[derive(Clone)]
pub struct Robot {
    shared: Arc<SharedState>,
    limits: Arc<Limits>,
    switch_names: SwitchNames,
    supervisor: Arc<StopSupervisor>,
    cameras: Arc<Cameras>,
    navigator: Arc<Navigator>,
    planning: Option<Arc<Planning>>,
    voice: Arc<Voice>,
    host: Arc<Mutex<HostHealth>>,
    log_fault: Arc<Mutex<Option<String>>>,
    next_call: Arc<AtomicU64>,
    lending: Arc<Mutex<streams::Lending>>,
}

impl Robot {
    /// Builds the robot. Nothing happens until the loops are run, by [`Threads`] or a [`Stepper`].
    pub fn new(parts: Parts) -> (Self, Operator, Vec<Loop>) {
        let Parts { limits, switches, switch_names, clock, latch, arm, base, cameras, navigator } = parts;
        let monitor = limits.base.as_ref().map(|base| CollisionMonitor::new(base.stop_distance, base.blind_distance));
        let (gate, key) = Gate::new(latch.load(), switches, monitor.unwrap_or_default(), limits.motions_per_second);
        let gate = gate.numbering_requests_after(ApprovalId(fastrand::u64(100_000..900_000)));
        let interrupts =
            (arm.as_ref().map(|arm| arm.interrupt.clone()), base.as_ref().map(|base| base.interrupt.clone()));
        let mounted_arm = limits.arm.clone().filter(|arm| arm.mount.is_some());
        let shared = Arc::new(SharedState::new(gate, clock, interrupts.0, interrupts.1, mounted_arm));
        let scene = arm.as_ref().map(|arm| SharedScene::new(PlanningScene::new(arm.planner.limits())));
        let (cameras, mut loops) = Cameras::new(&shared, cameras, &limits, scene.clone());
        let navigator = Navigator::new(&shared, navigator, scene.clone().filter(|_| shared.mounted_arm.is_some()));
        if let (Some(base), Some(limits)) = (base, &limits.base) {
            let task = BaseLoop::new(shared.clone(), base.device, limits);
            loops.push(Loop::new("base", &shared.base.notify, task).urgently());
            loops.push(Loop::new("range", &shared.range_loop, RangeLoop::new(shared.clone(), base.range)));
            loops.push(navigator.clone().into_loop());
        }
        let supervisor = Arc::new(StopSupervisor::new(shared.clone(), latch, &limits));
        let planning = arm.zip(scene).map(|(arm, scene)| {
            let planner = Arc::new(arm.planner);
            let task = ArmLoop::new(shared.clone(), arm.device, planner.clone(), scene.clone());
            loops.push(Loop::new("arm", &shared.arm.notify, task).urgently());
            let planning = Arc::new(Planning::new(shared.clone(), supervisor.clone(), planner, scene));
            let stepped = planning.clone();
            loops.push(Loop::new("planner", &planning.notify, move |now| stepped.step(now)));
            planning
        });
        let stepped = supervisor.clone();
        loops.push(Loop::new("supervisor", &shared.supervisor, move |now| stepped.step(now)));
        let robot = Self {
            shared,
            switch_names,
            limits: Arc::new(limits),
            supervisor,
            cameras: Arc::new(cameras),
            navigator,
            planning,
            voice: Arc::default(),
            host: Arc::default(),
            log_fault: Arc::default(),
            lending: Arc::default(),
            next_call: Arc::new(AtomicU64::new(1)),
        };
        loops.push(robot.clone().preview_loop());
        (robot.clone(), Operator::new(robot, key), loops)
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The arm's planner, and the scene in which its motions are planned.
    pub fn planner(&self) -> Option<(&Planner, &SharedScene)> {
        self.planning.as_ref().map(|planning| (planning.planner.as_ref(), &planning.scene))
    }

    /// The arm's latest path, whether it was run, only checked or refused. Each is a new `Arc`.
    pub fn path_preview(&self) -> Option<Arc<PathPreview>> {
        self.planning.as_ref()?.path_preview.lock().clone()
    }

    pub fn cameras(&self) -> &Cameras {
        &self.cameras
    }

    pub fn navigator(&self) -> &Navigator {
        &self.navigator
    }

    pub fn voice(&self) -> &Voice {
        &self.voice
    }

    pub fn clock(&self) -> &dyn Clock {
        self.shared.clock.as_ref()
    }

    pub fn events(&self) -> &Events {
        &self.shared.events
    }

    /// Names a request and fixes its epoch. An adapter does this the moment that a request arrives.
    pub fn call(&self, caller: Caller) -> Call {
        Call::new(self.next_call.fetch_add(1, Ordering::Relaxed), caller, self.epoch())
    }

    pub fn epoch(&self) -> Epoch {
        self.with_gate(|gate| gate.epoch())
    }

    pub fn state(&self) -> State {
        let now = self.clock().now();
        let (safety, moving, blind_left) =
            self.shared.with_gate(now, |gate| (gate.state(now), gate.is_moving(), gate.monitor.blind_left()));
        let arm = self.shared.arm.state.lock().clone();
        let base = self.limits.base.as_ref().map(|_| self.shared.base.state.lock().clone());
        let arm_silence = (self.limits.arm.is_some() && arm.is_none()).then(|| self.shared.arm_silence.lock().clone());
        State { log_fault: self.log_fault.lock().clone(), safety, moving, arm, arm_silence, base, blind_left }
    }

    pub fn note_log_fault(&self, fault: Option<String>) {
        *self.log_fault.lock() = fault;
    }

    pub fn check_enabled(&self, switch: Switch) -> Result<(), Refusal> {
        Ok(self.with_switches(|switches| switches.check(&[switch]))?)
    }

    /// Whether the gate could let a motion of this call begin now, going by the latch and GO alone.
    pub fn check_call(&self, call: &Call) -> Result<(), Refusal> {
        Ok(self.with_gate(|gate| gate.check_call(self.clock().now(), &call.request()))?)
    }

    pub fn with_switches<T>(&self, read: impl FnOnce(&Switches) -> T) -> T {
        self.with_gate(|gate| read(gate.switches()))
    }

    /// Ends all motion and latches. The receiver answers once the actuators and the disk have it.
    pub fn stop(&self, call: &Call, reason: &str) -> Receiver<StopResult> {
        self.announce(call, Command::Stop { reason: reason.to_owned() });
        let epoch = self.shared.latch(self.clock().now(), reason, &call.caller, self.limits.on_stop());
        self.supervisor.await_ack(call, epoch, Occasion::Stop)
    }

    /// Latches a stop for something that went wrong. The arm holds.
    pub fn fault(&self, call: &Call, reason: &str) -> Receiver<StopResult> {
        self.announce(call, Command::Stop { reason: reason.to_owned() });
        let epoch = self.shared.latch(self.clock().now(), reason, &call.caller, Torque::Keep);
        self.supervisor.await_ack(call, epoch, Occasion::Stop)
    }

    /// Latches a stop for a dead loop. The process is about to end, so the arm is left holding and not half lowered.
    pub fn crashed(&self, dead_loop: &str) -> Receiver<StopResult> {
        self.fault(&self.call(Caller::new(Source::Reins, "crash")), &format!("the {dead_loop} loop crashed"))
    }

    /// Whether the car's loop has obeyed the latest stop or halt, whatever the arm and the disk have done.
    pub fn is_car_still(&self) -> bool {
        let epoch = self.epoch();
        self.shared.base.ack.lock().as_ref().is_some_and(|still| still.epoch >= epoch && still.failure.is_none())
    }

    /// What keeps the latched stop from being certain: a device that has not confirmed it, or the disk.
    pub fn stop_problems(&self) -> Vec<String> {
        self.supervisor.problems(self.clock().now())
    }

    /// Ends all motion and holds the arm. It latches nothing, and GO stands.
    pub fn halt(&self, call: &Call) -> Receiver<StopResult> {
        self.announce(call, Command::Halt);
        let epoch = self.with_gate(|gate| {
            gate.halt();
            gate.epoch()
        });
        self.supervisor.await_ack(call, epoch, Occasion::Halt)
    }

    /// The distance ahead, from a ping that has not been sent yet.
    pub fn echo(&self) -> Receiver<Echo> {
        let (listener, echo) = oneshot::channel();
        let mut listeners = self.shared.listeners.lock();
        listeners.retain(|listener| !listener.is_canceled());
        listeners.push(listener);
        self.shared.range_loop.notify();
        echo
    }

    fn announce(&self, call: &Call, command: Command) {
        if !call.is_logged() {
            return;
        }
        let seconds_left = call.deadline.map(|deadline| (deadline - self.clock().now()).as_secs_f64());
        let standing = Some(CallContext { epoch: call.epoch.0, seconds_left, cancelled: call.is_cancelled() });
        let sent = call.sent.clone().filter(|_| matches!(command, Command::Motion(_)));
        self.events().emit(EventKind::Command { id: call.id, caller: call.caller.clone(), command, standing, sent });
    }

    fn with_gate<T>(&self, act: impl FnOnce(&mut Gate) -> T) -> T {
        self.shared.with_gate(self.clock().now(), act)
    }
}

/// What a dropped [`Receiver`] means.
pub fn shutting_down() -> Refusal {
    Refusal::new(Code::Device, "The server is shutting down.")
}
