//! Marker detection against OpenCV's, on its 200 pictures of 640x480: `cargo bench --bench markers`.
//!
//! Both run on one thread, and each picture counts with the least CPU time of three runs. Fails if reins is slower.

#[path = "../tests/it/opencv_judge.rs"]
mod opencv_judge;

use std::hint::black_box;

use reins::vision::detect;
use rustix::time::{ClockId, clock_gettime};

fn cpu_seconds<T>(work: impl Fn() -> T) -> f64 {
    let once = |_| {
        let start = clock_gettime(ClockId::ThreadCPUTime);
        black_box(work());
        let spent = clock_gettime(ClockId::ThreadCPUTime) - start;
        spent.tv_sec as f64 + spent.tv_nsec as f64 / 1e9
    };
    (0..3).map(once).fold(f64::INFINITY, f64::min)
}

fn main() {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for (picture, case) in opencv_judge::drawn_pictures() {
        let dictionary = case["dictionary"].as_str().unwrap().parse().unwrap();
        ours.push(cpu_seconds(|| detect(black_box(&picture), dictionary)) * 1000.0);
        theirs.push(case["seconds"].as_f64().unwrap() * 1000.0);
    }
    let slower = ours.iter().zip(&theirs).filter(|(ours, theirs)| ours > theirs).count();
    let [ours, theirs] = [("reins", ours), ("OpenCV", theirs)].map(|(name, mut times)| {
        times.sort_by(f64::total_cmp);
        let median = times[times.len() / 2];
        println!("{name}: median {median:.2} ms, slowest {:.2} ms", times[times.len() - 1]);
        median
    });
    println!("reins is the slower on {slower} pictures");
    assert!(ours <= theirs, "detection is slower than OpenCV's");
}
