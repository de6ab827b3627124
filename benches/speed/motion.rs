//! The figures that are about motion. The trace is their judge.

use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use reins::robot::run_in_real_time;
use reins::sim::Truth;
use serde_json::{Value, json};

use crate::Options;
use crate::load::Load;
use crate::process::until;
use crate::server::Server;
use crate::table::{Row, Samples, now};
use crate::trace::{Trace, pan, time, wheels_turn};

const PERIOD_MS: f64 = 20.0;
const SWING_DEG: f64 = 80.0;

/// So that what follows meets the loops at any point of their period.
fn wait_up_to(milliseconds: f64) {
    thread::sleep(Duration::from_secs_f64(fastrand::f64() * milliseconds / 1000.0));
}

fn swing_from(pan: f64) -> Value {
    json!({"shoulder_pan": -SWING_DEG.copysign(pan), "speed_dps": 60})
}

/// After a stop, the flood counts only once a zero of it has been heard.
fn start_wheels(load: &Load, trace: &mut Trace) -> Result<()> {
    until("the flood to turn the wheels", || {
        for driving in [false, true] {
            load.drive(driving);
            thread::sleep(Duration::from_millis(25));
        }
        Ok(wheels_turn(&trace.at(now())?).then_some(()))
    })
}

struct Stops {
    delays: Samples,
    conditions: String,
}

/// What is asked for, and timed.
#[derive(Clone, Copy)]
enum Until {
    /// After an agent's `stop`.
    WheelsStop,
    /// After the operator's `release`. A stop holds the arm by the same path, but a hold leaves no mark in the trace.
    TorqueIsOff,
}

/// How the client that asks is scheduled. A real-time one waits for no core, so only the server is timed.
#[derive(Clone, Copy)]
enum Client {
    Ordinary,
    RealTime,
}

impl Client {
    fn run<T: Send>(self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let Self::RealTime = self else { return work() };
        let in_real_time = || {
            ensure!(run_in_real_time(), "real-time priority needs root, or an rtprio limit");
            work()
        };
        thread::scope(|scope| scope.spawn(in_real_time).join().expect("the client panicked"))
    }
}

fn stops(options: &Options, world: &str, end: Until, client: Client) -> Result<Stops> {
    let (server, mut trace) = Server::traced(&options.with_ros, world)?;
    let (mut stopper, mut mover) = (server.session()?, server.session()?);
    let operate = server.operator()?;
    let (rounds, mut idle_rounds) = (options.rounds(300), 0);
    let (delays, load) = Load::during(&server, |load| {
        let mut delays = Vec::new();
        while delays.len() < rounds {
            server.reset_and_go()?;
            start_wheels(load, &mut trace)?;
            let start = pan(&trace.at(now())?);
            let asked = thread::scope(|scope| {
                let moving = scope.spawn(|| mover.attempt("move_joints", swing_from(start)));
                until("the arm to move", || {
                    Ok((moving.is_finished() || (pan(&trace.at(now())?) - start).abs() > 0.1).then_some(()))
                })?;
                client.run(|| {
                    wait_up_to(PERIOD_MS);
                    let asked = now();
                    match end {
                        Until::WheelsStop => stopper.call("stop", json!({})).map(|()| asked),
                        Until::TorqueIsOff => operate("release").map(|()| asked),
                    }
                })
            })?;
            // A stop that found either at rest would flatter the figure.
            let before = trace.at(asked)?;
            if wheels_turn(&before) && before.torque {
                delays.push(match end {
                    Until::WheelsStop => trace.delay(asked, "the wheels to stop", |line| !wheels_turn(line))?,
                    Until::TorqueIsOff => trace.delay(asked, "torque to go off", |line| !line.torque)?,
                });
            } else {
                idle_rounds += 1;
                ensure!(idle_rounds <= rounds / 10, "too many stops found the robot at rest already");
            }
        }
        Ok(delays)
    })?;
    let left_out = if idle_rounds > 0 { format!("; {idle_rounds} more found it at rest") } else { String::new() };
    Ok(Stops { delays: delays.into_iter().collect(), conditions: load + &left_out })
}

pub fn stop(options: &Options) -> Result<Vec<Row>> {
    let row = |(client, words, target, most): (_, &str, _, f64)| {
        let Stops { delays: wheels, conditions } = stops(options, "", Until::WheelsStop, client)?;
        let figure =
            format!("`stop` to the wheels at zero, with 32 clients calling and `cmd_vel` flooded, from {words}");
        Ok(Row::new(figure, format!("{wheels}, {conditions}"), target, wheels.percentile(99) <= most))
    };
    [
        (Client::Ordinary, "an ordinary client", "p99 ≤ 5 ms", 5.0),
        (Client::RealTime, "a real-time client", "p99 ≤ 2 ms", 2.0),
    ]
    .into_iter()
    .map(row)
    .collect()
}

pub fn stop_on_bad_wires(options: &Options) -> Result<Vec<Row>> {
    let world = "{wire_timing: true, faults: [{packets_lost_percent: 5, i2c_lost_percent: 5}]}";
    let Stops { delays: wheels, conditions } = stops(options, world, Until::WheelsStop, Client::Ordinary)?;
    let arm = stops(options, world, Until::TorqueIsOff, Client::Ordinary)?.delays;
    let figure = |span| format!("{span}, under that load, with wire timing and 5% loss");
    Ok(vec![
        Row::new(
            figure("`stop` to the wheels at zero"),
            format!("{wheels}, {conditions}"),
            "p99 ≤ 10 ms",
            wheels.percentile(99) <= 10.0,
        ),
        Row::new(
            figure("`release` to the arm's torque off"),
            arm.to_string(),
            "p99 ≤ 15 ms",
            arm.percentile(99) <= 15.0,
        ),
    ])
}

pub fn drive(options: &Options) -> Result<Vec<Row>> {
    let (server, mut trace) = Server::traced(&options.with_ros, "")?;
    ensure!(server.has_ros, "the program has no ROS");
    let mut session = server.session()?;
    let delays = Samples::of(options.rounds(300), || {
        wait_up_to(PERIOD_MS);
        let asked = now();
        session.call("drive", json!({"speed": 1, "seconds": 0.01}))?;
        trace.delay(asked, "a motor write", wheels_turn)
    })?;
    let figure = "`drive` to the first motor write, through the ROS action";
    Ok(vec![Row::new(figure, delays.to_string(), "p50 ≤ 3 ms", delays.median() <= 3.0)])
}

pub fn period(options: &Options) -> Result<Vec<Row>> {
    let (server, mut trace) = Server::traced(&options.with_ros, "")?;
    let mut session = server.session()?;
    let (periods, load) = Load::during(&server, |load| {
        start_wheels(load, &mut trace)?;
        let mut periods = Vec::new();
        for _ in 0..options.rounds(10) {
            let (began, seen) = (trace.at(now())?, trace.lines()?.len());
            session.call("move_joints", swing_from(pan(&began)))?;
            periods.extend(goal_writes(&trace.lines()?[seen..]).windows(2).map(|pair| pair[1] - pair[0]));
        }
        Ok(periods)
    })?;
    let errors: Samples = periods.iter().map(|period| (period - PERIOD_MS).abs()).collect();
    let figure = "the arm's control period, off 20 ms by, under that load";
    Ok(vec![Row::new(figure, format!("{errors}, {load}"), "p99 ≤ 2 ms", errors.percentile(99) <= 2.0)])
}

/// When goals were written, in the part of a swing that is so fast that each differs from the last.
fn goal_writes(lines: &[Truth]) -> Vec<f64> {
    // The trace's own 50 Hz lines follow one another to the nanosecond.
    let is_tick = |line: &Truth| lines.iter().any(|other| ((time(line) - time(other)).abs() - PERIOD_MS).abs() < 1e-5);
    let of_car = |line: &Truth| (line.left, line.right, line.steer_deg);
    let of_arm = lines.windows(2).filter(|pair| of_car(&pair[0]) == of_car(&pair[1])).map(|pair| &pair[1]);
    let fast = of_arm.skip_while(|line| (pan(line) - pan(&lines[0])).abs() < 5.0);
    fast.filter(|line| pan(line).abs() < SWING_DEG - 5.0 && !is_tick(line)).map(time).collect()
}
