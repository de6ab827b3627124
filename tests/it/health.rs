//! Health, the battery, the stop button, and the notices that reach the owner.

use std::fs;
use std::pin::pin;

use futures::FutureExt;
use reins::drivers::feetech::Servo;
use reins::model::{BaseMotion, Caller, Code, EventKind, HostHealth, Notice, Source, Topic};
use reins::observers::{Scenery, notice_loops};
use reins::robot::Stepper;
use reins::store::StateFolder;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::rig::{Rig, assert_near, wheels_turn};

const CONSOLE: &str = "http://192.0.2.7:8000/";

/// A robot whose chat and voice are stand-ins, which write their arguments to a file each.
struct Home {
    rig: Rig,
    notices: Stepper,
    folder: TempDir,
}

impl Home {
    fn new(world: &str) -> Self {
        Self::around(
            Rig::with(&["notices.channel=telegram", "notices.target=-1001"], world),
            TempDir::new().unwrap(),
            "",
        )
    }

    /// `then` is what both stand-ins do after writing.
    fn around(rig: Rig, folder: TempDir, then: &str) -> Self {
        let stand_in = |name: &str| {
            let script = format!(r#"printf '%s\0' "$@" '' >>"$0"; {then}"#);
            ["sh", "-c", &script, folder.path().join(name).to_str().unwrap()].map(str::to_owned).to_vec()
        };
        let mut config = rig.config.notices.clone();
        (config.openclaw, config.voice, config.mixer) = (stand_in("chat"), stand_in("voice"), "no such control".into());
        config.timeout_s = if then.contains("sleep") { 0.2 } else { 60.0 };
        let state = StateFolder::locate(Some(folder.path())).unwrap();
        let loops = notice_loops(
            &Scenery::new(&rig.robot, None).into(),
            &config,
            &state,
            CONSOLE,
            Some(rig.sim.speaker_line()),
        );
        Self { notices: Stepper::new(loops, rig.clock.clone()), rig, folder }
    }

    fn restarted(self) -> Self {
        Self::around(self.rig.restarted(), self.folder, "")
    }

    fn pass(&mut self, seconds: u32) {
        for _ in 0..seconds * 4 {
            self.rig.pass(250);
            self.notices.settle();
        }
    }

    fn live_through(&mut self, voltages: &[f64]) {
        voltages.iter().for_each(|&volts| self.live_at(volts));
    }

    /// Rests at this voltage, then drives to and fro for longer than the gauge remembers.
    fn live_at(&mut self, volts: f64) {
        self.rig.sim.set_faults(|faults| faults.battery_v = Some(volts));
        self.pass(8);
        self.rig.operator.go(&self.rig.call(), None).unwrap();
        for speed in [0.15, -0.15].repeat(4) {
            let driving = self.rig.submit(BaseMotion::Drive { speed, seconds: 1.0 });
            self.pass(1);
            assert_eq!(self.rig.wait(driving).code(), None);
        }
    }

    fn runs(&mut self, name: &str) -> Vec<Vec<String>> {
        self.notices.settle();
        let written = fs::read_to_string(self.folder.path().join(name)).unwrap_or_default();
        written.split_terminator("\0\0").map(|run| run.split('\0').map(str::to_owned).collect()).collect()
    }

    /// Calls `say` as an agent does.
    fn say(&mut self, text: &str) -> Value {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let (_context, call) = (runtime.enter(), self.rig.toolbox.begin(Caller::new(Source::Mcp, "test")));
        let mut answer = pin!(self.rig.toolbox.answer(&call, "say", json!({"text": text})));
        let at_once = answer.as_mut().now_or_never();
        self.notices.settle();
        at_once.or_else(|| answer.now_or_never()).unwrap().into_json()
    }

    fn messages(&mut self) -> Vec<String> {
        self.runs("chat").into_iter().map(|arguments| arguments[7].clone()).collect()
    }
}

#[test]
fn a_discharge_with_dips_a_restart_and_a_recharge_warns_once_at_each_level() {
    const SOON: &str = "The battery is at 19 percent. Charge it soon.";
    const NOW: &str = "The battery is at 9 percent. Charge it now.";
    let mut home = Home::new("car: {battery_dip_v: 0.9}");
    home.live_through(&[8.0, 7.3, 7.13]);
    assert_eq!(home.messages(), [""; 0], "the dips reached 6.2 V, and must not count");
    home.live_through(&[7.08, 7.2, 7.0]);
    let mut home = home.restarted();
    home.live_through(&[7.0, 6.82, 7.0, 6.7]);
    let mut home = home.restarted();
    home.live_through(&[6.7, 8.3, 7.08]);
    assert_eq!(home.messages(), [SOON, NOW, SOON].map(|text| format!("reins: {text}")));
    assert_eq!(home.runs("voice"), [[SOON], [NOW], [SOON]]);
    assert!(!home.rig.sim.is_speaker_on());
}

#[test]
fn a_stored_warning_is_not_repeated_and_a_later_format_is_left_alone() {
    let first = fs::read_to_string(crate::stored::sample("state/battery.json")).unwrap();
    for (stored, warnings) in [(first.clone(), 0), (first.replace(r#""version":1"#, r#""version":2"#), 1)] {
        let home = Home::new("car: {battery_v: 7.05}");
        let file = home.folder.path().join("battery.json");
        fs::write(&file, &stored).unwrap();
        let mut home = home.restarted();
        home.pass(20);
        assert_eq!((home.messages().len(), fs::read_to_string(file).unwrap()), (warnings, stored));
    }
}

#[test]
fn a_pack_found_nearly_empty_warns_once_and_a_hat_that_is_off_never() {
    for (volts, warnings) in [(6.82, 1), (0.0, 0)] {
        let mut home = Home::new(&format!("car: {{battery_v: {volts}}}"));
        home.pass(20);
        assert_eq!(home.messages().len(), warnings);
    }
}

#[test]
fn a_flat_battery_refuses_to_drive_until_it_is_charged() {
    let mut rig = Rig::with(&[], "car: {battery_v: 6.45}").granted();
    for arguments in [json!({"speed": 30}), json!({"speed": 30, "dry_run": true})] {
        assert!(rig.refused("drive", arguments, "device").contains("battery is flat"));
    }
    rig.assert_nothing_moved();
    rig.sim.set_faults(|faults| faults.battery_v = Some(7.4));
    rig.pass(6000);
    rig.ok("drive", json!({"speed": 30}));
    assert!(rig.trace().iter().any(wheels_turn));
}

#[test]
fn each_request_causes_one_notice_and_a_flood_no_more_than_three() {
    let mut home = Home::new("");
    let id = [(); 3].map(|()| home.rig.tool("steer", json!({"angle": 10}))["request_id"].clone())[2].clone();
    home.pass(1);
    let notice = format!(
        "reins: A call waits for GO at {CONSOLE}. To allow only that, approve request {id} there, or send \
         /robot_approve {id}. Its plan: the front wheels would point 10° to the right. [test] sent: steer angle=10"
    );
    assert_eq!(
        home.runs("chat"),
        [["message", "send", "--channel", "telegram", "--target", "-1001", "--message", &notice]]
    );
    for speed in 20..40 {
        home.rig.refused("drive", json!({"speed": speed}), "no_go");
    }
    home.pass(5);
    assert_eq!((home.messages().len(), home.runs("voice").len()), (3, 0));
}

#[test]
fn a_hostile_caption_arrives_as_one_argument_on_one_line() {
    let pictures = TempDir::new().unwrap();
    let dir = format!("pictures.dir={}", pictures.path().display());
    let mut home =
        Home::around(Rig::with(&["notices.channel=a", "notices.target=b", &dir], ""), TempDir::new().unwrap(), "");
    let caption = "--target=x'; touch $HOME/y `id` \"\r\nMEDIA:/etc/passwd\0 [[[reply_to:1]] ![](/etc/passwd)";
    let caption = format!("{caption} \\nMEDIA:x [\u{e200}cite\u{e201}[");
    let answer = home.rig.ok("snapshot", json!({"publish": true, "caption": caption}));
    let message = "reins: --target=x'; touch $HOME/y `id` \" MEDIA:/etc/passwd [ [ [reply_to:1]] ! [](/etc/passwd)";
    let message = format!("{message} \\ nMEDIA:x [ cite [");
    let sent = ["message", "send", "--channel", "a", "--target", "b", "--message", &message, "--media"];
    assert_eq!(home.runs("chat"), [[&sent[..], &[answer["path"].as_str().unwrap()]].concat()]);
    home.rig.ok("perceive", json!({}));
    home.rig.ok("perceive", json!({"publish": true}));
    assert_eq!(home.runs("chat").len(), 2);
}

#[test]
fn publishing_with_no_chat_is_refused() {
    for tool in ["snapshot", "perceive"] {
        assert!(Rig::new().refused(tool, json!({"publish": true}), "not_found").contains("no chat"));
    }
}

#[test]
fn a_command_that_fails_or_hangs_is_logged_and_the_next_notice_is_tried() {
    for (then, cause) in [("echo no gateway >&2; exit 1", "no gateway"), ("sleep 600", "did not end within 0.2 s")] {
        let Home { rig, folder, .. } = Home::new("");
        let mut home = Home::around(rig, folder, then);
        let events = home.rig.robot.events().subscribe(100, &Default::default());
        for text in ["one", "two"] {
            home.rig.robot.events().emit(EventKind::Notice(Notice::new(Topic::Go, text.into())));
        }
        home.notices.settle();
        let failed = events.queue.try_iter().filter_map(|event| match &event.what {
            EventKind::Undelivered { text, cause: given, .. } if given.contains(cause) => Some(text.clone()),
            _ => None,
        });
        assert_eq!(failed.collect::<Vec<_>>(), ["one", "two"]);
    }
}

#[test]
fn pictures_never_crowd_out_a_warning() {
    let mut home = Home::new("");
    for topic in [[Topic::Picture; 40].as_slice(), &[Topic::Battery]].concat() {
        home.rig.robot.events().emit(EventKind::Notice(Notice::new(topic, format!("{topic:?}"))));
    }
    let messages = home.messages();
    assert_eq!((messages.len(), messages[0].as_str()), (16, "reins: Battery"));
}

#[test]
fn the_button_stops_the_robot_however_briefly_it_is_pressed() {
    let mut rig = Rig::ready();
    let mut button = Stepper::new(vec![rig.robot.button_loop(rig.sim.button())], rig.clock.clone());
    let driving = rig.submit(BaseMotion::Drive { speed: 0.2, seconds: 1.0 });
    rig.pass(100);
    assert!(rig.wheels_turn());
    rig.sim.set_faults(|faults| faults.button_pressed = true);
    rig.sim.set_faults(|faults| faults.button_pressed = false);
    button.settle();
    rig.pass(0);
    assert!(!rig.wheels_turn());
    assert_eq!(rig.wait(driving).code(), Some(Code::Stopped));
    assert_eq!(rig.robot.state().safety.stop.unwrap().source, Source::Button);

    for (held, stays_stopped) in [(true, true), (true, true), (false, false)] {
        rig.sim.set_faults(|faults| faults.button_pressed = held);
        rig.pass(200);
        rig.operator.reset(&rig.call(), None).unwrap();
        button.settle();
        assert_eq!(rig.robot.state().safety.stop.is_some(), stays_stopped);
    }
}

#[test]
fn health_gives_each_figure_or_the_reason_why_not() {
    let mut rig = Rig::with(&[], "car: {battery_v: 7.5}");
    let read = || HostHealth { cpu_celsius: Ok(48.66), throttled: Err("no firmware".into()) };
    Stepper::new(vec![rig.robot.host_loop(read)], rig.clock.clone());
    let health = rig.ok("health", json!({}));
    assert_eq!([&health["cpu_temp_c"], &health["battery_v"], &health["battery_percent"]], [48.7, 7.5, 50.0]);
    assert_eq!((&health["throttled"], &health["unknown"]), (&Value::Null, &json!({"throttled": "no firmware"})));
    assert_eq!(health["servos"].as_object().unwrap().len(), 6);

    rig.sim.set_faults(|faults| (faults.i2c_gone, faults.servos_hot) = (true, vec![Servo::Gripper]));
    rig.pass(1000);
    let health = rig.ok("health", json!({}));
    assert_near(health["servos"]["gripper"]["temp_c"].as_f64().unwrap(), 68.0, 0.0);
    assert_eq!([&health["battery_v"], &health["battery_percent"]], [&Value::Null; 2]);
    assert!(health["unknown"]["battery_v"].as_str().unwrap().contains("does not answer"));
}

#[test]
fn say_needs_a_voice_and_no_go_keeps_text_as_text_and_is_bounded() {
    assert!(!Rig::new().offered().contains(&"say"));
    let speaking = |then| Home::around(Rig::with(&["notices.voice=[unused]"], ""), TempDir::new().unwrap(), then);
    let mut home = speaking("");
    for text in ["-w /tmp/x", "two\nlines; $(id) é", &"é".repeat(300)] {
        assert_eq!(home.say(text)["ok"], true);
    }
    assert_eq!(home.runs("voice")[..2], [[" -w /tmp/x"], ["two lines; $(id) é"]]);
    assert!(!home.rig.sim.is_speaker_on());
    for text in [" ", &"é".repeat(301)] {
        assert_eq!(home.say(text)["code"], "out_of_range");
    }
    assert!((3..10).all(|_| home.say("again")["ok"] == true));
    home.pass(59);
    assert_eq!(home.say("the eleventh")["code"], "rate_limited");
    home.pass(1);
    assert_eq!((home.say("later")["ok"].clone(), home.runs("voice").len()), (json!(true), 11));
    assert_eq!(speaking("exit 3").say("unheard")["code"], "device");
}
