use std::f64::consts::PI;
use std::sync::Arc;

use reins_config::RosBaseConfig;
use reins_model::{Echo, Range};

use super::{at, names, small_arm};
use crate::RangeSensor;
use crate::ros::{BaseFeed, JointFeed, RangeFeed, RosRanger, Scan, range_echo};

fn feed() -> JointFeed {
    let arm = small_arm().arm;
    JointFeed::new("/joint_states", &arm.limits())
}

fn positions(feed: &JointFeed, milliseconds: u64) -> Result<Vec<f64>, String> {
    feed.fresh(at(milliseconds)).map(|tracks| tracks.iter().map(|track| track.position).collect())
}

#[test]
fn partial_messages_merge_by_name_and_each_joint_ages_by_itself() {
    let mut feed = feed();
    feed.on_message(at(0), 0, &names(&["wheel", "B_joint", "a", "caster"]), &[9.0, 2.0, 1.0, 9.0]);
    let cure =
        "it does have [\"caster\", \"wheel\"], so say in arm.ros.names which joint is which, as `reins doctor` can";
    assert_eq!(
        positions(&feed, 0).unwrap_err(),
        format!("/joint_states has no fresh state of gripper (never heard); {cure}")
    );
    feed.on_message(at(100), 0, &names(&["gripper", "b"]), &[0.03, 7.0]);
    assert_eq!(positions(&feed, 300).unwrap(), [1.0, 2.0, 0.03]);
    let stale = "/joint_states has no fresh state of a, B_joint (nothing for over 0.3 s); check that the robot's ROS stack runs";
    assert!(positions(&feed, 301).unwrap_err().starts_with(stale));
}

#[test]
fn a_report_with_nan_a_wrong_length_or_a_repeated_stamp_refreshes_nothing() {
    let all = names(&["a", "B_joint", "gripper"]);
    let flawed: [(i64, &[f64], &str); 4] = [
        (8, &[f64::NAN, 0.0, 0.0], "of a (its position is not a number)"),
        (8, &[0.0, f64::INFINITY, 0.0], "of B_joint (its position is not a number)"),
        (8, &[0.0, 0.0], "differ in number"),
        (7, &[0.0, 0.0, 0.0], "its stamp stands still"),
    ];
    for (stamp, report, cause) in flawed {
        let mut feed = feed();
        feed.on_message(at(0), 7, &all, &[0.0; 3]);
        feed.on_message(at(200), stamp, &all, report);
        assert_eq!(positions(&feed, 300).unwrap(), [0.0; 3]);
        assert!(positions(&feed, 301).unwrap_err().contains(cause), "{cause}");
    }
}

#[test]
fn an_encoder_that_flickers_is_still_and_the_slowest_move_at_10_hz_is_not() {
    let mut feed = feed();
    for tick in 0..10 {
        let angles = [0.088 * (tick % 2) as f64, 0.5 * tick as f64].map(f64::to_radians);
        feed.on_message(at(100 * tick), 0, &names(&["a", "B_joint", "gripper"]), &[angles[0], angles[1], 0.0]);
    }
    let tracks = feed.fresh(at(900)).unwrap();
    assert!(tracks[0].is_still() && !tracks[1].is_still());
    assert!((tracks[1].velocity().to_degrees() - 5.0).abs() < 1e-9);
}

#[test]
fn a_range_follows_rep_117() {
    assert_eq!(range_echo(4.0, 4.0), Echo::Distance(4.0));
    assert_eq!(range_echo(4.01, 4.0), Echo::Nothing);
    assert_eq!(range_echo(f64::INFINITY, 0.0), Echo::Nothing);
    assert_eq!(range_echo(f64::NEG_INFINITY, 4.0), Echo::Distance(0.0));
    assert!(matches!(range_echo(f64::NAN, 4.0), Echo::Fault(_)));
}

/// One beam a degree, from 0 to 359. Those not listed read `rest`.
fn scan(config: &RosBaseConfig, rest: f32, beams: &[(usize, f32)]) -> Option<f64> {
    let mut distances = [rest; 360];
    beams.iter().for_each(|&(degrees, distance)| distances[degrees] = distance);
    let scan = Scan { first_angle: 0.0, angle_step: PI / 180.0, valid: Range::new(0.125, 8.0), distances: &distances };
    if let Echo::Distance(distance) = scan.echo(config) { Some(reins_model::rounded(distance, 3)) } else { None }
}

#[test]
fn a_scan_sees_the_nearest_point_in_the_lane_ahead() {
    let (config, open) = (RosBaseConfig::default(), f32::INFINITY);
    assert_eq!(scan(&config, open, &[(330, 0.299), (0, 1.0), (180, 0.2)]), Some(0.259));
    assert_eq!(scan(&config, open, &[(330, 0.301), (0, 1.0), (180, 0.2)]), Some(1.0));
    assert_eq!(scan(&config, open, &[(0, 0.0), (1, f32::NAN)]), Some(8.0));
    assert_eq!(scan(&config, open, &[(0, f32::NEG_INFINITY)]), Some(0.125));
    assert_eq!(scan(&config, f32::NAN, &[(90, 1.0)]), None);
    let turned = RosBaseConfig { scan_ahead_deg: 180.0, scan_setback_m: 0.1, ..config };
    assert_eq!(scan(&turned, open, &[(0, 0.2), (180, 0.5)]), Some(0.4));
}

#[test]
fn the_nearest_fresh_sensor_counts_less_the_travel_since() {
    let sensors = ["/range", "/scan"].map(|topic| Arc::new(RangeFeed::new(topic).into())).to_vec();
    let mut range_loop = RosRanger { sensors, base: Arc::new(BaseFeed::new(None).into()) };
    range_loop.sensors[0].lock().on_message(at(0), 1, Echo::Distance(1.0));
    range_loop.sensors[0].lock().on_message(at(100), 1, Echo::Distance(1.0));
    range_loop.sensors[1].lock().on_message(at(151), 1, Echo::Distance(2.0));
    assert_eq!(range_loop.measure(at(400)), Echo::Distance(1.0));
    range_loop.base.lock().speed = 1.0;
    assert_eq!(range_loop.measure(at(401)), Echo::Distance(1.75));
    let silent = "/range has no fresh reading, and /scan has no fresh reading";
    assert_eq!(range_loop.measure(at(552)), Echo::Fault(silent.to_owned()));
}
