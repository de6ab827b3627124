//! Times inverse kinematics beside OptIK, and the planner on public problems. Exits 1 if a target is missed.

#[allow(dead_code)]
#[path = "../tests/it/urdf/trials.rs"]
mod trials;

use std::process::ExitCode;
use std::time::Duration;

const MEDIAN_PLAN: Duration = Duration::from_millis(10);

fn main() -> ExitCode {
    let mut is_met = true;
    for files in trials::ARMS {
        let verdict = trials::solve_poses(&trials::public(files));
        let [ours, theirs] = ["mean_us", "optik_mean_us"].map(|key| verdict[key].as_f64().unwrap());
        let (solved, rival) = (&verdict["solved"], &verdict["optik_solved"]);
        println!("{}: {solved} of 1000 in a mean of {ours:.0} µs; OptIK {rival} in {theirs:.0} µs", files[0]);
        is_met &= ours <= theirs;
    }
    let trials::Planned { times, unsolved, refuted } = trials::plan_problems();
    let [median, p99] = [50, 99].map(|percent| times[times.len() * percent / 100]);
    let (count, solved, refuted) = (times.len(), times.len() - unsolved.len(), refuted.len());
    println!(
        "planner: {solved} of {count}, {refuted} refuted; median {median:.1?}, p99 {p99:.0?}, most {:.0?}",
        times[count - 1]
    );
    if is_met && median <= MEDIAN_PLAN { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
