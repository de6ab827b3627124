use super::*;

#[test]
fn reads_over_half_a_second_apart_keep_the_old_epoch_for_200_ms() {
    let mut intake = Intake::new(at(0), Epoch(0));
    let reads = [(500, 1), (1001, 2), (1200, 3), (1201, 4)].map(|(now, epoch)| {
        let batch = intake.on_read(at(now), Epoch(epoch));
        assert_eq!(batch.now, at(now));
        (batch.epoch.0, batch.after_stall, intake.next_read())
    });
    assert_eq!(reads, [(1, false, at(750)), (1, true, at(1201)), (1, true, at(1201)), (4, false, at(1451))]);
}

#[test]
fn queued_requests_are_as_old_as_the_first_until_a_read_finds_none() {
    let (mut intake, mut backlog) = (Intake::new(at(0), Epoch(0)), Backlog::default());
    let reads = [(1, true), (2, true), (3, false), (4, true)].map(|(epoch, brought_any)| {
        (backlog.on_read(&intake.on_read(at(0), Epoch(epoch)), brought_any).0, backlog.may_have_more())
    });
    assert_eq!(reads, [(1, true), (1, true), (1, false), (4, true)]);
}

#[test]
fn a_request_to_oneself_has_under_a_second_to_arrive() {
    assert_eq!([999, 1000].map(|now| is_overdue(at(0), at(now))), [false, true]);
}

#[test]
fn a_speed_may_be_half_a_second_old_by_its_stamp_and_a_zero_any_age() {
    let dated = |(age, is_zero)| StreamIntake::default().pass_on(at(0), ms(age), is_zero);
    assert_eq!(
        [(500, false), (501, false), (9000, true)].map(dated),
        [None, Some(Staleness::OldStamp { age: ms(501), lease: ms(500) }), None]
    );
}

#[test]
fn a_stall_is_no_pause_of_a_stream() {
    let (mut intake, mut stream) = (Intake::new(at(0), Epoch(0)), StreamIntake::default());
    let caller = Caller::new(Source::RosTopic, "cmd_vel");
    let mut read = |now, epoch, has_message: bool| {
        let batch = intake.on_read(at(now), Epoch(epoch));
        has_message.then(|| stream.on_message(&batch, &caller, false));
        (has_message && !batch.after_stall).then(|| stream.pass_on(at(now), ms(0), false)).flatten()
    };
    // The gate itself refuses the old stream while it has heard of it within 250 ms.
    assert_eq!([read(0, 0, true), read(250, 1, true), read(501, 1, true)], [None, None, Some(Staleness::OldStream)]);
    assert_eq!([read(5000, 1, true), read(5200, 1, true)], [None, Some(Staleness::OldStream)]);
    assert_eq!([read(5450, 1, false), read(5700, 1, true)], [None, None]);
}
