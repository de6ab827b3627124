//! A Panda, a UR5 and an xArm, judged by Pinocchio.

use serde_json::json;

use super::trials::{ARMS, compare_poses, plan_problems, public, solve_poses};
use super::{carry_a_block, rehearsal};

#[test]
#[ignore = "needs Pinocchio and example-robot-data"]
fn pinocchio_agrees_on_1000_poses_of_each_with_its_srdf_and_without() {
    for files in ARMS.map(public) {
        for tally in compare_poses(&files) {
            println!("{}: {tally:?}", files[0]);
            assert!(tally.worst_tip_m <= 1e-4 && tally.colliding > 50 && tally.colliding_accepted == 0, "{tally:?}");
            assert!(tally.clear > 100 && tally.clear_accepted * 100 >= tally.clear * 95, "{tally:?}");
        }
    }
}

#[test]
#[ignore = "needs Pinocchio and example-robot-data"]
fn ik_solves_995_of_1000_reachable_poses_of_each() {
    for files in ARMS.map(public) {
        let verdict = solve_poses(&files);
        println!("{}: {verdict}", files[0]);
        assert!(verdict["solved"].as_u64().unwrap() >= 995, "{verdict}");
    }
}

#[test]
#[ignore = "needs Pinocchio and ../shared"]
fn the_planner_solves_99_in_100_public_problems_and_every_path_is_free() {
    let planned = plan_problems();
    println!("median {:?} of {}; {:#?}", planned.times[planned.times.len() / 2], planned.times.len(), planned.unsolved);
    assert!(planned.times.len() >= 699 && planned.unsolved.len() * 100 <= planned.times.len());
    assert_eq!(planned.refuted, [""; 0]);
}

#[test]
#[ignore = "needs example-robot-data"]
fn the_panda_carries_a_block_and_the_others_move_their_tips() {
    let [panda, others @ ..] = ARMS.map(public);
    carry_a_block(&mut rehearsal(&panda[0], &[&format!("arm.srdf={}", panda[1])]));
    for [urdf, _] in others {
        let mut rig = rehearsal(&urdf, &[]);
        assert!(!rig.offered().contains(&"open_gripper"));
        rig.ok("move_to_pose", json!({"x": 0.35, "y": -0.25, "z": 0.02, "tilt_deg": 10, "roll_deg": 40}));
        rig.ok("move_by", json!({"forward_m": 0.1, "up_m": 0.1}));
        let tip = rig.truth().tip_m;
        assert!((tip.x - 0.45).hypot(tip.y + 0.25).hypot(tip.z - 0.12) < 0.001, "{urdf}: {tip:?}");
        rig.ok("go_home", json!({}));
        assert!(rig.trace().iter().all(|line| line.touching.is_empty()), "{urdf}");
    }
}
