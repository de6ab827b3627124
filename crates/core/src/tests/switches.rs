use super::*;

#[test]
fn the_operator_switches_off_and_on() {
    let mut switches = Switches::default();
    switches.set(DRIVE, false).unwrap();
    let positions = [DRIVE, HOME].map(|switch| (switches.is_on(switch), switches.is_locked(switch)));
    assert_eq!(positions, [(false, false), (true, false)]);
    assert_eq!(*switches.switched_off(), [DRIVE].into());
    assert_eq!(switches.check(&[HOME, DRIVE]), Err(Denial::SwitchedOff(DRIVE)));
    switches.set(DRIVE, true).unwrap();
    assert_eq!(switches.check(&[HOME, DRIVE]), Ok(()));
}

#[test]
fn the_config_locks_a_switch_off() {
    let mut switches = Switches::new(&[], &[HOME]);
    assert_eq!(switches.set(HOME, true), Err(Denial::LockedOff(HOME)));
    assert_eq!([HOME, DRIVE].map(|switch| switches.check(&[switch])), [Err(Denial::SwitchedOff(HOME)), Ok(())]);
    assert!(switches.is_locked(HOME) && switches.switched_off().is_empty());
    assert_eq!(switches.set(HOME, false), Ok(()));
}

#[test]
fn nothing_turns_off_a_switch_that_is_locked_on() {
    let stop = Switch("stop");
    let mut switches = Switches::new(&[stop], &[stop]);
    assert_eq!(switches.set(stop, false), Err(Denial::LockedOn(stop)));
    assert!(switches.is_on(stop) && switches.is_locked(stop));
    assert_eq!(switches.set(stop, true), Ok(()));
}
