use std::sync::Arc;

use reins_config::CommandType;
use reins_core::testing::permit;
use reins_model::Pose2;

use super::at;
use crate::BaseDevice;
use crate::ros::{BaseCommand, BaseFeed, BaseOutput, RosBase, Shared};

type Sent = Shared<Vec<BaseCommand>>;

impl BaseOutput for Sent {
    fn publish(&mut self, command: BaseCommand) -> Result<(), String> {
        self.lock().push(command);
        Ok(())
    }

    fn absence(&self) -> Option<String> {
        None
    }
}

fn base(kind: CommandType) -> (RosBase, Shared<BaseFeed>, Sent) {
    let (feed, sent) = (Shared::new(BaseFeed::new(Some("/odom".to_owned())).into()), Sent::default());
    (RosBase::new(Arc::clone(&feed), Box::new(sent.clone()), kind, 0.25), feed, sent)
}

#[test]
fn a_twist_base_steers_only_while_it_rolls_and_turns_the_other_way_in_reverse() {
    let (mut base, _, sent) = base(CommandType::Twist);
    let angle = 0.5f64.atan();
    base.steer(permit(at(0)), angle).unwrap();
    assert!(sent.lock().is_empty());
    base.drive(permit(at(0)), -0.2, angle).unwrap();
    assert!((sent.lock()[0].yaw_rate + 0.4).abs() < 1e-12);
}

#[test]
fn a_brake_leaves_the_wheels_of_an_unused_ackermann_base_alone_only_if_it_stands_still() {
    for (speed, zeros) in [(0.0, 0), (0.1, 1)] {
        let (mut base, feed, sent) = base(CommandType::Ackermann);
        [0, 200].into_iter().for_each(|time| feed.lock().on_message(at(time), 0, Pose2::default(), speed));
        base.brake(at(200)).unwrap();
        assert_eq!(sent.lock().len(), zeros);
    }
}

#[test]
fn an_ackermann_base_keeps_its_angle_in_a_brake() {
    let (mut base, _, sent) = base(CommandType::Ackermann);
    base.steer(permit(at(0)), 0.3).unwrap();
    base.brake(at(0)).unwrap();
    assert_eq!(*sent.lock(), [BaseCommand { speed: 0.0, steering: 0.3, yaw_rate: 0.0 }; 2]);
}

#[test]
fn odometry_goes_stale_after_half_a_second_of_silence_nan_or_one_stamp() {
    let (mut base, feed, _) = base(CommandType::Twist);
    assert_eq!(base.sense(at(0)).unwrap_err().to_string(), "no odometry has been heard on /odom");
    let pose = Pose2 { x: 1.0, y: 2.0, yaw: 3.0 };
    feed.lock().on_message(at(0), 5, pose, 0.0);
    feed.lock().on_message(at(100), 5, pose, 0.0);
    feed.lock().on_message(at(200), 6, Pose2 { x: f64::NAN, ..pose }, 0.0);
    assert_eq!(base.sense(at(500)).unwrap().odometry, Some(pose));
    assert!(base.sense(at(501)).unwrap_err().to_string().starts_with("/odom has had no fresh odometry"));
}

#[test]
fn a_brake_is_sent_three_times_and_confirmed_only_once_the_pose_stands_still() {
    let (mut base, feed, sent) = base(CommandType::TwistStamped);
    base.brake(at(0)).unwrap();
    let confirmed = [0.0, 0.05, 0.08, 0.08, 0.08, 0.08].into_iter().zip(0..).map(|(x, tick)| {
        feed.lock().on_message(at(100 * tick), 0, Pose2 { x, ..Pose2::default() }, 0.0);
        base.settle(at(100 * tick)).is_ok()
    });
    assert_eq!(confirmed.collect::<Vec<_>>(), [false, false, false, false, true, true]);
    assert_eq!(sent.lock().len(), 3);
}
