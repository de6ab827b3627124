//! Settings as people write them.

use std::path::Path;

use reins::config::{Config, Override, SHIPPED, yaml};

fn read(text: &str, settings: &[&str]) -> Result<Config, String> {
    let overrides: Vec<Override> = settings.iter().map(|setting| setting.parse().unwrap()).collect();
    yaml::parse("robot.yaml", text, &overrides).map_err(|error| error.to_string())
}

#[test]
fn every_shipped_config_loads() {
    for (name, _) in SHIPPED {
        Config::load(Path::new(name), &[]).unwrap();
    }
}

#[test]
fn an_untidy_file_reads_as_a_clean_one() {
    let clean = "arm:\n  on_stop: hold\n  workspace:\n    y: [-0.1, 0.1]\ntools:\n  disabled: [park]\n";
    let expected = serde_json::to_value(read(clean, &[]).unwrap()).unwrap();
    assert_eq!(expected["arm"]["workspace"]["y"], serde_json::json!([-0.1, 0.1]));
    let untidy = [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.to_uppercase(),
        format!("---\n# mine\n\n{}base:\n", clean.replace('\n', "  \n\n")),
        clean.trim_end().to_owned(),
        format!("{clean}---\n"),
    ];
    for text in untidy {
        assert_eq!(serde_json::to_value(read(&text, &[]).unwrap()).unwrap(), expected, "{text:?}");
    }
}

#[test]
fn a_whole_number_may_have_a_zero_before_or_after_it() {
    for id in ["10", "010", "10.0"] {
        let config = read(&format!("room:\n  markers: [{{id: {id}, x_m: 1, y_m: 0, yaw_deg: 90}}]"), &[]).unwrap();
        assert_eq!(config.room.markers[0].id, 10);
    }
}

#[test]
fn an_override_replaces_the_files_value() {
    let config =
        read("arm:\n  table_z: 99\n  speed_dps: 10", &["arm.table_z=-0.06", "tools.disabled=drive, steer"]).unwrap();
    assert_eq!((config.arm.table_z, config.arm.speed_dps, config.tools.disabled.len()), (-0.06, 10.0, 2));
}

#[test]
fn a_mistake_is_named_with_its_place_and_cure() {
    let cases = [
        ("# x\narm:\n  tabel_z: 0", "robot.yaml:3: arm.tabel_z: unknown key; the nearest valid key is arm.table_z"),
        ("arm:\n  colour: red", "arm.colour: unknown key; the keys here are driver,"),
        ("arm: {}\n---\nbase: {}", "line 3: a second document begins here"),
        ("blind_m: 2", "the nearest valid key is base.blind_m"),
        ("arm.table_z: 0", "no dotted keys"),
        ("base:\n  max_seconds: 1.01", "robot.yaml:2: base.max_seconds: 1.01 is outside its range 0.1 to 1"),
        ("base:\n  max_seconds: 0", "0 is outside its range 0.1 to 1"),
        ("base:\n  blind_m: 0,5", "expected a number such as 0.5"),
        ("arm:\n  table_z: .nan", "robot.yaml"),
        ("arm:\n  on_stop: hodl", "the nearest is hold"),
        ("arm:\n  workspace:\n    z: [0.07, 0.02]", "robot.yaml:3: arm.workspace.z: 0.07 is not below 0.02"),
        ("arm:\n  home_deg: [0, -101, 0, 0, 0]", "shoulder_lift is -101, outside its range -100 to 100"),
        ("arm:\n  keep_out:\n    - {name: mug, x: [0, 1], y: [0, 1]}", "robot.yaml:3: arm.keep_out.0.z: is missing"),
        ("tools:\n  disabled: [drvie]", "the nearest is drive"),
        ("tools:\n  disabled: [stop]", "stop cannot be disabled"),
        ("tools:\n  disabled: [halt]", "halt cannot be disabled"),
        ("arm:\n  table_z: 0\n  TABLE_Z: -1", "given twice"),
        ("arm:\n  table_z: 0\narm:\n  speed_dps: 9", "robot.yaml: line 3: the key \"arm\" is given twice; keep one"),
        ("- arm", "expected a section"),
        ("base:\n  driver:\u{a0}sim", "robot.yaml: line 2 has a no-break space"),
        ("base:\u{a0}{}\narm: {}", "line 1 has a no-break space"),
        ("cameras:\n  head: {width: 640.5}", "expected a whole number, but found 640.5"),
    ];
    for (text, expected) in cases {
        let error = read(text, &[]).unwrap_err();
        assert!(error.contains(expected), "{text:?} gave {error:?}");
    }
    let error = read("", &["base.max_sped_percent=3"]).unwrap_err();
    assert_eq!(error, "override: base.max_sped_percent: unknown key; the nearest valid key is base.max_speed_percent");
}

#[test]
fn a_path_in_a_file_is_relative_to_that_file_and_an_override_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("robot.yaml");
    std::fs::write(&file, "sim: {world: room.yaml, trace: a.jsonl}").unwrap();
    let config = Config::load(&file, &["sim.trace=b.jsonl".parse().unwrap()]).unwrap();
    assert_eq!((config.sim.world, config.sim.trace), (Some(folder.path().join("room.yaml")), Some("b.jsonl".into())));
}

#[test]
fn the_token_is_never_written_out_with_the_settings() {
    let config = read("server: {token: 12345}", &[]).unwrap();
    assert_eq!(config.server.token.as_deref(), Some("12345"));
    assert!(!serde_json::to_string(&config).unwrap().contains("12345"));
}

#[test]
fn a_keep_out_box_in_other_units_or_around_the_shoulder_is_refused_with_the_cause() {
    let with = |sides: &str| read(&format!("arm: {{keep_out: [{{name: mug, {sides}}}]}}"), &[]).map(drop);
    for (sides, cause) in [
        ("x: [10, 25], y: [14, 25], z: [0, 12]", "17 m from the arm"),
        ("x: [100, 250], y: [-50, 50], z: [0, 120]", "not in cm or mm"),
        ("x: [0, 20], y: [-5, 5], z: [0, 12]", "holds the arm's own shoulder"),
    ] {
        assert!(with(sides).unwrap_err().contains(cause), "{sides}");
    }
    assert_eq!(with("x: [-5, 5], y: [0.8, 5], z: [-1, 3]"), Ok(()));
}

#[test]
fn a_fence_or_a_zone_that_cannot_be_meant_is_refused_with_the_cause() {
    for (sides, cause) in [
        ("x: [0, 30], y: [-20, 20], z: [0, 30]", "not in cm or mm"),
        ("x: [0.3, 0], y: [-0.2, 0.2], z: [0, 0.3]", "give the least first"),
        ("x: [0, 0.3], y: [-0.2, 0.2]", "z"),
    ] {
        for text in [format!("arm: {{fence: {{{sides}}}}}"), format!("zones: {{mat: {{{sides}}}}}")] {
            assert!(read(&text, &[]).map(drop).unwrap_err().contains(cause), "{text}");
        }
    }
}

#[test]
fn a_policy_whose_command_is_no_list_of_words_is_refused_with_the_cure() {
    let with =
        |command: &str| read(&format!("policies: {{cup: {{summary: Fills it., command: {command}}}}}"), &[]).map(drop);
    for command in ["[lerobot-rollout --fps=30]", "lerobot-rollout --fps=30", "[]"] {
        assert!(with(command).unwrap_err().contains("policies.cup.command"), "{command}");
    }
    assert_eq!(with("['/my programs/run', --steps, 30]"), Ok(()));
}

#[test]
fn an_empty_config_file_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for text in ["", "\u{feff}\r\n", "# arm:\n#   driver: feetech\n", "---\n"] {
        std::fs::write(&file, text).unwrap();
        assert!(Config::load(file.path(), &[]).unwrap_err().to_string().contains("is empty"), "{text:?}");
    }
}
