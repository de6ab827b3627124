use super::*;

type Book = Goals<&'static str, u32>;

fn id(number: u128) -> GoalId {
    GoalId(number.to_be_bytes())
}

/// Goal `number`, accepted at ten times that.
fn info(number: u128) -> Info {
    Info { id: id(number), stamp: number as i64 * 10 }
}

fn running(count: u128) -> Book {
    let mut goals = Book::new();
    for number in 1..=count {
        goals.accept(info(number)).unwrap();
    }
    goals
}

fn finish(goals: &mut Book, number: u128, seconds: f64) -> Option<Vec<u32>> {
    goals.finish(id(number), Ending::Succeeded, "done", Time::from(seconds))
}

fn statuses(goals: &Book) -> Vec<i8> {
    goals.statuses().map(|(_, status)| status).collect()
}

#[test]
fn each_form_of_cancel_selects_its_goals() {
    let forms: [(u128, i64, &[u128]); 6] =
        [(0, 0, &[1, 2, 3]), (0, 20, &[1, 2]), (0, 19, &[1]), (2, 0, &[2]), (3, 10, &[1, 3]), (9, 5, &[])];
    for (number, stamp, expected) in forms {
        let expected = expected.iter().copied().map(info).collect();
        assert_eq!(running(3).cancel(Info { id: id(number), stamp }), (CancelCode::Accepted, expected));
    }
}

#[test]
fn a_cancel_of_one_goal_says_why_it_did_nothing() {
    let mut goals = running(2);
    finish(&mut goals, 1, 0.0);
    let mut cancel = |number| goals.cancel(Info { id: id(number), stamp: 0 });
    assert_eq!(cancel(2), (CancelCode::Accepted, vec![info(2)]));
    assert_eq!(cancel(2), (CancelCode::AlreadyEnding, vec![]));
    assert_eq!(cancel(1), (CancelCode::AlreadyEnding, vec![]));
    assert_eq!(cancel(9), (CancelCode::UnknownGoal, vec![]));
    assert_eq!(cancel(0), (CancelCode::Accepted, vec![]));
}

#[test]
fn a_status_follows_its_goal_and_is_final_once_ended() {
    let mut goals = running(1);
    assert_eq!(statuses(&goals), [2]);
    assert!(goals.begin_cancel(id(1)) && !goals.begin_cancel(id(1)));
    assert_eq!(statuses(&goals), [3]);
    goals.finish(id(1), Ending::Canceled, "", Time::ZERO).unwrap();
    assert_eq!(finish(&mut goals, 1, 0.0), None);
    assert_eq!(statuses(&goals), [5]);
}

#[test]
fn an_id_is_refused_for_as_long_as_it_is_known() {
    let mut goals = running(1);
    assert_eq!(goals.accept(info(1)), Err(Rejection::DuplicateId));
    finish(&mut goals, 1, 0.0);
    assert_eq!(goals.accept(info(1)), Err(Rejection::DuplicateId));
    goals.expire(Time::from(900.0));
    assert_eq!(goals.accept(info(1)), Ok(()));
}

#[test]
fn the_65th_running_goal_is_refused() {
    let mut goals = running(64);
    assert_eq!(goals.accept(info(65)), Err(Rejection::TooMany));
    finish(&mut goals, 1, 0.0);
    assert_eq!(goals.accept(info(65)), Ok(()));
}

#[test]
fn sixteen_result_requests_wait_for_the_end_and_the_next_is_answered_at_once() {
    let mut goals = running(1);
    for request in 0..16 {
        assert_eq!(goals.result(id(1), request), Lookup::Deferred);
    }
    assert_eq!(goals.result(id(1), 16), Lookup::Unknown(16));
    assert_eq!(finish(&mut goals, 1, 0.0), Some((0..16).collect()));
}

#[test]
fn a_result_lives_900_seconds_from_the_goals_end() {
    let mut goals = running(1);
    assert!(!goals.expire(Time::from(5000.0)));
    finish(&mut goals, 1, 5000.0);
    assert!(!goals.expire(Time::from(5899.999)));
    assert_eq!(goals.result(id(1), 7), Lookup::Ready(7, Ending::Succeeded, &"done"));
    assert!(goals.expire(Time::from(5900.0)));
    assert_eq!(goals.result(id(1), 7), Lookup::Unknown(7));
    assert!(statuses(&goals).is_empty());
}

#[test]
fn after_100_000_goals_little_is_kept_and_a_long_goal_is_still_listed() {
    let mut goals = running(1);
    for number in 2..=100_000 {
        goals.accept(info(number)).unwrap();
        finish(&mut goals, number, 0.0);
    }
    let listed: Vec<_> = goals.statuses().map(|(info, _)| info).collect();
    assert_eq!(listed, (99_985..=100_000).chain([1]).map(info).collect::<Vec<_>>());
    assert_eq!(goals.result(id(100_000 - 1023), 0), Lookup::Ready(0, Ending::Succeeded, &"done"));
    assert_eq!(goals.result(id(100_000 - 1024), 0), Lookup::Unknown(0));
}
