use super::{config, names};
use crate::ros::{Names, PublisherInfo, Wiring};

fn in_r1(remaps: &[&str]) -> Names {
    let arguments: Vec<&str> = remaps.iter().flat_map(|&rule| ["-r", rule]).collect();
    Names::new("/r1", "reins", &names(&arguments))
}

#[test]
fn a_name_is_expanded_and_then_takes_the_first_remap_that_is_meant_for_it() {
    assert_eq!(Names::new("/", "reins", &[]).topic("odom"), "/odom");
    assert_eq!(["odom", "/odom", "~/odom"].map(|name| in_r1(&[]).topic(name)), ["/r1/odom", "/odom", "/r1/reins/odom"]);
    let remapped = |rules: &[&str]| in_r1(rules).topic("odom");
    assert_eq!(remapped(&["/r1/odom:=a", "odom:=b", "a:=c"]), "/r1/a");
    assert_eq!(remapped(&["other:odom:=a", "rosservice://odom:=b", "reins:rostopic://odom:=/c"]), "/c");
    assert_eq!(in_r1(&["grip/_action/send_goal:=/jaw/_action/send_goal"]).action("grip"), "/jaw");
}

#[test]
fn a_config_that_would_hear_its_own_output_is_refused_however_the_name_is_spelt() {
    let own_action = "arm.ros.trajectory_action=reins/arm_controller/follow_joint_trajectory";
    let loops: [(&str, &[&str], &[&str]); 7] = [
        ("ros-base", &["base.ros.command=reins/cmd_vel"], &[]),
        ("ros-base", &["base.ros.command=/r1/reins/ackermann_cmd"], &[]),
        ("ros-base", &["base.ros.command=~/cmd_vel"], &[]),
        ("ros-base", &[], &["reins/cmd_vel:=cmd_vel"]),
        ("ros-base", &[], &["cmd_vel:=/bus", "reins/cmd_vel:=/bus"]),
        ("ros-arm", &[own_action], &[]),
        ("ros-arm", &[], &["reins/gripper_controller/gripper_cmd:=gripper_controller/gripper_cmd"]),
    ];
    for (name, settings, remaps) in loops {
        let refusal = Wiring::new(&config(name, settings), &in_r1(remaps)).err().unwrap();
        assert!(refusal.contains("would hear its own output"), "{refusal}");
    }
    let twice = Wiring::new(&config("ros-base", &["base.ros.odom=cmd_vel"]), &in_r1(&[])).err().unwrap();
    assert!(twice.starts_with("base.ros.command and base.ros.odom both lead to /r1/cmd_vel"), "{twice}");
    let between = in_r1(&["reins/cmd_vel:=cmd_vel", "cmd_vel:=wheels"]);
    assert!(Wiring::new(&config("ros-base", &["arm.driver=ros"]), &between).is_ok());
}

#[test]
fn rivals_and_wrong_types_are_warned_of_and_a_sound_graph_is_not() {
    let wiring = Wiring::new(&config("ros-base", &["arm.driver=ros"]), &in_r1(&[])).unwrap();
    let warnings = |graph: &[(&str, &str, &str)]| {
        wiring.warnings(|topic| {
            let publishers = graph.iter().filter(|(on, ..)| *on == topic);
            publishers.map(|&(_, node, kind)| PublisherInfo { node: node.to_owned(), kind: kind.to_owned() }).collect()
        })
    };
    let jaw = "/r1/gripper_controller/gripper_cmd/_action/feedback";
    let own = ("/r1/cmd_vel", "/r1/reins", "geometry_msgs/msg/TwistStamped");
    let sound = [
        own,
        ("/r1/odom", "/base", "nav_msgs/msg/Odometry"),
        (jaw, "/jaw", "control_msgs/action/GripperCommand_FeedbackMessage"),
    ];
    assert_eq!(warnings(&sound), [""; 0]);
    let mistakes = [
        (own, "/r1/reins publishes on /r1/cmd_vel, past reins"),
        (("/r1/arm_controller/joint_trajectory", "/servo", ""), "/servo publishes on /r1/arm_controller/joint_tra"),
        (("/r1/range", "/sonar", "std_msgs/msg/Float32"), "/sonar offers /r1/range as std_msgs/msg/Float32, but base."),
        ((jaw, "/jaw", "control_msgs/action/PointHead_FeedbackMessage"), "PointHead, but"),
    ];
    for (mistake, words) in mistakes {
        let found = warnings(&[own, mistake]);
        assert!(found.len() == 1 && found[0].contains(words), "{found:?}");
    }
}
