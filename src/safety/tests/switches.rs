use super::*;
use crate::model::ToolName::{Drive, Halt, Park, Steer, Stop};
use crate::safety::Switches;

#[test]
fn the_operator_switches_a_tool_off_and_on() {
    let mut switches = Switches::new(&[]);
    switches.set(Drive, false).unwrap();
    assert_eq!(
        [Drive, Steer].map(|tool| (switches.is_on(tool), switches.is_locked(tool))),
        [(false, false), (true, false)]
    );
    assert_eq!(*switches.switched_off(), [Drive].into());
    assert_refused(switches.check([Steer, Drive]), Code::Disabled, "drive is switched off");
    switches.set(Drive, true).unwrap();
    assert_eq!(switches.check([Steer, Drive]), Ok(()));
}

#[test]
fn the_config_locks_a_tool_off() {
    let mut gate = Gate::new(&limits(), &[Park], None);
    assert_refused(gate.switches.set(Park, true), Code::Disabled, "locked off by tools.disabled");
    assert_eq!([Park, Drive].map(|tool| code(gate.check_enabled(&[tool]))), [Some(Code::Disabled), None]);
    assert!(gate.switches.is_locked(Park) && gate.switches.switched_off().is_empty());
    assert_eq!(gate.switches.set(Park, false), Ok(()));
}

#[test]
fn nothing_turns_stop_or_halt_off() {
    for tool in [Stop, Halt] {
        let mut switches = Switches::new(&[tool]);
        assert_refused(switches.set(tool, false), Code::Rule, "cannot be switched off");
        assert!(switches.is_on(tool) && switches.is_locked(tool));
        assert_eq!(switches.set(tool, true), Ok(()));
    }
}
