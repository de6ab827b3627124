use super::*;

fn stop(reason: &str, source: Source, date: u64) -> Stop {
    StopCause { reason: reason.to_owned(), caller: Caller::new(source, "someone"), date }.into()
}

fn told(stop: &Stop) -> Vec<(String, u64)> {
    stop.all_causes().into_iter().map(|cause| (cause.reason, cause.date)).collect()
}

#[test]
fn each_reason_is_kept_once_with_who_and_when() {
    let later =
        [("hot", Source::Reins, 20), ("cat", Source::Mcp, 30), ("cat", Source::Cli, 40), ("hot", Source::Reins, 50)];
    let all = later
        .iter()
        .fold(stop("cat", Source::Mcp, 10), |all, &(why, who, when)| all.followed_by(&stop(why, who, when)));
    assert_eq!(told(&all), [("cat".into(), 10), ("cat".into(), 40), ("hot".into(), 50)]);
    assert_eq!((all.id, all.reason.as_str(), &all.causes[1].caller), (50, "cat", &Caller::new(Source::Cli, "someone")));
}

#[test]
fn a_stop_of_which_only_the_reason_is_known_has_that_as_its_cause() {
    let all = Stop::new(7, "old", Source::Cli).followed_by(&stop("new", Source::Mcp, 9));
    assert_eq!(told(&all), [("old".into(), 7), ("new".into(), 9)]);
}

#[test]
fn a_flood_of_reasons_pushes_out_only_its_own() {
    let start = stop("first", Source::Mcp, 1).followed_by(&stop("hot", Source::Reins, 2));
    let all = (3..100).fold(start, |all, date| all.followed_by(&stop(&date.to_string(), Source::Mcp, date)));
    let dates = Vec::from_iter(all.causes.iter().map(|cause| cause.date));
    assert_eq!(dates, Vec::from_iter([1, 2].into_iter().chain(86..100)));
}
