//! Skills: their files, their tools, the gate on tool groups, and the examples in the shipped ones.

use std::fs;
use std::path::Path;

use reins::model::{ArmMotion, Code};
use reins::skills::{Layout, Library, MAX_SAVED, MAX_SKILL_BYTES, Origin, SHIPPED, Skill, export, find};
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use crate::rig::{Rig, assert_near};

const WAVE: &str = "---\nname: wave\ndescription: Wave at people.\n---\n\nPan twice.\n";

fn write(folder: &Path, name: &str, content: impl AsRef<[u8]>) {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// The skills in a folder with these files, and the causes of its problems.
fn read(files: &[(&str, &str)]) -> (Vec<Skill>, String) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| write(folder.path(), name, text));
    let found = find(folder.path(), Origin::Owner);
    let causes: Vec<String> = found.problems.into_iter().map(|problem| problem.cause).collect();
    (found.skills.into_iter().map(|(_, skill)| skill).collect(), causes.join("\n"))
}

fn ids(rig: &mut Rig) -> Vec<String> {
    let listed = rig.ok("list_skills", json!({}));
    listed["skills"].as_array().unwrap().iter().map(|skill| skill["id"].as_str().unwrap().to_owned()).collect()
}

fn builder(id: &str) -> Value {
    json!({"id": id, "summary": "Nod: yes.", "body": "---\nTilt the head.", "cap_groups": ["base"]})
}

/// Makes each MCP call in a shipped skill, in order. Every skill ends with a stop.
fn run_examples(id: &str) -> Rig {
    let world = if id == "robot-grasp" { include_str!("../../config/worlds/desk.yaml") } else { "" };
    let mut rig = Rig::with(&["skills.gate_tools=true"], world).granted();
    let body = rig.ok("activate_skill", json!({"id": id}))["body"].as_str().unwrap().to_owned();
    for line in body.split("```json\n").skip(1).flat_map(|block| block.split("```").next().unwrap().lines()) {
        let call: Value = serde_json::from_str(line).unwrap();
        rig.ok(call["name"].as_str().unwrap(), call["arguments"].clone());
    }
    assert!(rig.robot.state().safety.stop.is_some());
    rig
}

#[test]
fn the_arm_examples_wave_and_park() {
    let rig = run_examples("robot-arm");
    let pans: Vec<f64> = rig.trace().iter().map(|line| line.joints_deg["shoulder_pan"]).collect();
    // The first example's point is to the right, which the skill says is a positive pan.
    assert!(pans.iter().any(|pan| *pan > 20.0) && pans.iter().any(|pan| *pan < -14.0));
    assert!(!rig.truth().torque);
}

#[test]
fn the_grasp_examples_stack_a_block_fill_the_cup_and_push() {
    let things = run_examples("robot-grasp").truth().objects;
    assert_near(things["marker-2"].z, 0.045, 0.001);
    assert!((things["ball"].x - things["cup"].x).hypot(things["ball"].y - things["cup"].y) < 0.02);
    assert!(things["cylinder"].y > -0.06, "it was put at y -0.08");
}

#[test]
fn the_car_examples_turn_left() {
    let rig = run_examples("picar-x");
    assert!(rig.truth().car.x > 0.1 && rig.truth().car.yaw > 0.3, "{:?}", rig.truth().car);
    assert_eq!(rig.sim.head_deg(), [0.0, 0.0]);
}

#[test]
fn the_navigation_examples_drive_their_distances_and_come_back() {
    let rig = run_examples("robot-navigate");
    assert!(rig.trace().iter().any(|line| line.car.x > 0.45 && line.car.yaw > 0.2));
    assert!(rig.truth().car.x.hypot(rig.truth().car.y) < 0.1);
}

#[test]
fn a_shipped_skill_covers_each_refusal_and_names_no_command_of_the_operator() {
    let on_disk = find(&Path::new(env!("CARGO_MANIFEST_DIR")).join("skills"), Origin::Owner);
    assert_eq!((on_disk.skills.len(), on_disk.problems, on_disk.warnings), (SHIPPED.len(), vec![], vec![]));
    for (id, text) in SHIPPED {
        let table = text.split_once("## Refusals").unwrap().1;
        let has_wheels = text.lines().any(|line| line.starts_with("metadata") && line.contains("base"));
        for code in Code::iter().filter(|code| has_wheels || *code != Code::Obstacle) {
            assert!(table.contains(&format!("`{code}`")), "{id} says nothing of {code}");
        }
        assert!(!text.contains("reins ") && !text.contains("operator"), "{id}");
    }
}

#[test]
fn a_broken_skill_is_refused_with_its_cause_and_costs_only_itself() {
    let long = |length| format!("description: {}", "é".repeat(length));
    let padded = |length: usize| WAVE.to_owned() + &"x".repeat(length - WAVE.len());
    let description = "description: Wave at people.";
    let other = WAVE.replace("wave", "other");
    for (text, cause) in [
        (WAVE.replace("name: wave\n", ""), "the name is missing"),
        (WAVE.replace("name:", "Name:"), "write \"Name\" as \"name\""),
        (WAVE.replace(description, ""), "the description is missing"),
        (WAVE.replace("wave", "Wave"), "lower-case letters"),
        (WAVE.replace("wave", "../x"), "lower-case letters"),
        (WAVE.replace("wave", "nod"), "must equal its folder's"),
        (WAVE.replace(description, &long(1025)), "1025 characters, but may have 1024 at most"),
        (WAVE.replace("name:", "metadata: {reins_tools: fly}\nname:"), "\"fly\", which is no tool"),
        (WAVE.replace("Wave at", "Use when: greeting"), "line 3 has an unquoted `: `"),
        (WAVE.replace("Wave at", "[Wave at"), "not valid YAML"),
        (WAVE.replace("description: ", "description:\u{a0}"), "line 3 has a no-break space"),
        (WAVE.replace('\n', "\r"), "CR alone"),
        (WAVE.replacen("---\n", "", 1), "no front matter"),
        (WAVE.replace("\n---", ""), "no closing line"),
        (padded(MAX_SKILL_BYTES + 1), "64 KiB"),
    ] {
        let (skills, causes) = read(&[("wave/SKILL.md", &text), ("other/SKILL.md", &other)]);
        assert!(causes.contains(cause), "{causes:?} lacks {cause:?}");
        assert_eq!(skills.iter().map(|skill| &skill.id).collect::<Vec<_>>(), ["other"]);
    }
    let optional = "license: MIT\nmetadata: {\"openclaw\": {\"requires\": {\"bins\": [\"x\"]}}}\nname:";
    for text in [WAVE.replace(description, &long(1024)), padded(MAX_SKILL_BYTES), WAVE.replace("name:", optional)] {
        assert_eq!(read(&[("wave/SKILL.md", &text)]).1, "");
    }
}

#[test]
fn only_a_skill_that_is_being_written_keeps_openclaws_rule() {
    let mut rig = Rig::new();
    for (length, is_brief) in [(159, true), (160, false)] {
        let summary = "é".repeat(length);
        let (loaded, _) = read(&[("wave/SKILL.md", &WAVE.replace("Wave at people.", &summary))]);
        assert_eq!(loaded[0].check_brevity().is_ok(), is_brief);
        let answer = rig.tool("save_skill", json!({"id": "nod", "summary": summary, "body": "b"}));
        assert_eq!(answer["error"].as_str().is_some_and(|error| error.contains("OpenClaw's rule")), !is_brief);
    }
}

#[test]
fn a_name_with_an_underscore_loads_and_is_exported_with_a_hyphen() {
    let (skills, _) =
        read(&[("wave_twice/SKILL.md", "---\n{\"name\": \"wave_twice\", \"description\": \"d\"}\n---\nb")]);
    let folder = tempfile::tempdir().unwrap();
    export(&skills, Layout::SkillMd, folder.path(), false).unwrap();
    assert_eq!([&skills[0].id, &find(folder.path(), Origin::Owner).skills[0].1.id], ["wave_twice", "wave-twice"]);
}

#[test]
fn skills_are_found_in_dot_folders_at_any_depth_and_once_each() {
    let folder = tempfile::tempdir().unwrap();
    for (path, id) in [(".agents/skills", "a"), (".claude/skills", "a"), ("1/2/3/4/5/6/7/8", "b"), (".git", "c")] {
        write(folder.path(), &format!("{path}/{id}/SKILL.md"), WAVE.replace("wave", id));
    }
    std::os::unix::fs::symlink(folder.path(), folder.path().join("1/loop")).unwrap();
    let found = find(folder.path(), Origin::Owner);
    assert_eq!(found.skills.iter().map(|(_, skill)| &skill.id).collect::<Vec<_>>(), ["b", "a"]);
    assert_eq!(found.problems, []);
}

#[test]
fn a_skill_whose_tools_the_robot_lacks_is_not_listed() {
    let folder = tempfile::tempdir().unwrap();
    let opening = |id, groups| WAVE.replace("name: wave", &format!("name: {id}\ncap_groups: [{groups}]"));
    write(folder.path(), "look/SKILL.md", opening("look", "vision"));
    write(folder.path(), "nod/SKILL.md", opening("nod", "base, cap_lua"));
    write(folder.path(), "rest/SKILL.md", WAVE.replace("wave", "rest") + "Call get_status, then `go_home`.");
    let dirs = format!("skills.dirs={}", folder.path().display());
    for (setting, expected) in [
        ("arm.driver=none", "look nod picar-x robot-navigate"),
        ("base.driver=none", "look rest robot-arm robot-grasp"),
        ("tools.disabled=vision,move_to_pose", "nod rest robot-arm picar-x robot-navigate"),
    ] {
        assert_eq!(ids(&mut Rig::with(&[&dirs, setting], "")).join(" "), expected);
    }
}

#[test]
fn a_skill_saved_on_windows_reads_the_same() {
    let windows = format!("\u{feff}{}\r\n", WAVE.replace('\n', "\r\n"));
    assert_eq!(read(&[("wave/SKILL.md", &windows)]), read(&[("wave/SKILL.md", WAVE)]));
    let pasted = "---\n{\"name\": \"wave\", \"description\":\u{a0}\"Wave.\"}\n---\n";
    assert_eq!(read(&[("wave/SKILL.md", pasted)]).0[0].summary, "Wave.");
    assert!(read(&[("wave/skill.md", WAVE)]).1.contains("named exactly SKILL.md"));
}

#[test]
fn a_broken_entry_of_a_list_costs_only_itself() {
    let good = json!({"id": "say_hi", "file": "hi.md", "summary": "Greet.", "cap_groups": ["cap_lua", "arm"]});
    for (entry, cause) in [
        (json!({"id": "../x", "file": "hi.md", "summary": "s"}), "lower-case letters"),
        (json!({"id": "x", "file": "../hi.md", "summary": "s"}), "outside the list's folder"),
        (json!({"id": "x", "file": "gone.md", "summary": "s"}), "cannot read it"),
        (json!({"id": "x", "file": "hi.md"}), "the summary is missing"),
        (json!({"id": "x", "file": "hi.md", "summary": "s", "cap_groups": [1]}), "cap_groups must be a list"),
        (good.clone(), "already taken"),
        (json!("x"), "must be an object"),
    ] {
        let list = json!({"skills": [good, entry]}).to_string();
        let (skills, causes) = read(&[("skills_list.json", &list), ("hi.md", "Hello.")]);
        assert!(causes.starts_with("skill 2: ") && causes.contains(cause), "{causes:?} lacks {cause:?}");
        assert_eq!(skills.iter().map(|skill| skill.body.as_str()).collect::<Vec<_>>(), ["Hello.\n"]);
    }
    for (list, cause) in [("{\"skills\": [", "not valid JSON"), ("[]", "no list under \"skills\"")] {
        let (skills, causes) = read(&[("skills_list.json", list), ("wave/SKILL.md", WAVE)]);
        assert!(causes.contains(cause) && skills.len() == 1, "{causes}");
    }
}

#[test]
fn an_export_in_either_layout_reads_back_and_overwrites_nothing() {
    let shipped: Vec<Skill> = Library::open(&[], None).0.all().iter().map(|(skill, _)| Skill::clone(skill)).collect();
    let essence = |skill: &Skill| (skill.summary.clone(), skill.body.clone(), skill.groups().collect::<Vec<_>>());
    for layout in [Layout::SkillMd, Layout::EspClaw] {
        let folder = tempfile::tempdir().unwrap();
        let files = export(&shipped, layout, folder.path(), false).unwrap();
        let found = find(folder.path(), Origin::Owner);
        assert_eq!((found.skills.len(), found.problems), (4, vec![]));
        for (_, skill) in &found.skills {
            assert_eq!(essence(skill), essence(shipped.iter().find(|old| old.id == skill.id).unwrap()));
        }
        fs::write(&files[1], "mine").unwrap();
        assert!(export(&shipped, layout, folder.path(), false).is_err());
        assert_eq!(fs::read_to_string(&files[1]).unwrap(), "mine");
    }
}

#[test]
fn an_agent_saves_edits_and_deletes_only_skills_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "wave/SKILL.md", WAVE);
    let mut rig = Rig::with(&[&format!("skills.dirs={}", folder.path().display()), "base.driver=none"], "");
    rig.ok("save_skill", json!({"id": "nod", "summary": "Nod.", "body": "Once.", "cap_groups": ["arm"]}));
    assert_eq!(ids(&mut rig), ["wave", "robot-arm", "robot-grasp", "nod"]);
    rig.ok("save_skill", json!({"id": "nod", "summary": "Nod.", "body": "Twice."}));
    assert_eq!(rig.ok("activate_skill", json!({"id": "nod"}))["body"], "Twice.\n");
    for id in ["robot-arm", "wave"] {
        rig.refused("save_skill", builder(id), "rule");
        rig.refused("delete_skill", json!({"id": id}), "rule");
    }
    assert!(rig.refused("save_skill", builder("../x"), "out_of_range").contains("lower-case"));
    let large = json!({"id": "nod", "summary": "s", "body": "x".repeat(MAX_SKILL_BYTES)});
    assert!(rig.refused("save_skill", large, "out_of_range").contains("64 KiB"));
    rig.refused("save_skill", json!({"id": "a", "summary": "s", "body": "b", "cap_groups": ["go"]}), "out_of_range");
    rig.ok("delete_skill", json!({"id": "nod"}));
    assert!(rig.refused("activate_skill", json!({"id": "nod"}), "not_found").contains("robot-arm"));
}

#[test]
fn saved_skills_are_bounded_and_their_first_format_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let open = || Library::open(&[], Some(folder.path().to_owned())).0;
    let saved = open().save("nod", "Nod: \"yes\".", "---\nTilt.", vec!["base".into()]).unwrap();
    let front =
        "name: \"nod\"\ndescription: \"Nod: \\\"yes\\\".\"\nmetadata:\n  cap_groups: [\"base\"]\n  reins_format: \"1\"";
    assert_eq!(
        fs::read_to_string(folder.path().join("nod/SKILL.md")).unwrap(),
        format!("---\n{front}\n---\n\n---\nTilt.\n")
    );
    assert_eq!(open().get("nod").unwrap(), saved);
    open().delete("nod").unwrap();
    assert!(open().get("nod").is_err());

    let library = Library::open(&[], None).0;
    let save = |number: usize| library.save(&format!("s{number}"), "s", "b", Vec::new());
    assert!((0..MAX_SAVED).all(|number| save(number).is_ok()));
    assert!(save(MAX_SAVED).is_err() && save(0).is_ok());
}

#[test]
fn a_summary_with_characters_that_yaml_forbids_is_saved_as_it_is() {
    let library = Library::open(&[], None).0;
    for letter in ['\0', '\u{7f}', '\u{9f}', '\u{feff}', '\u{fffe}', '\u{ffff}'] {
        let summary = format!("a{letter}b");
        assert_eq!(library.save("nod", &summary, "Tilt.", Vec::new()).unwrap().summary, summary);
    }
}

#[test]
fn a_gated_group_is_listed_and_callable_only_while_a_skill_opens_it() {
    let mut rig = Rig::with(&["skills.gate_tools=true", "tools.disabled=drive"], "").granted();
    let closed = rig.offered();
    let skill_tools = ["list_skills", "activate_skill", "deactivate_skill", "save_skill", "delete_skill"];
    assert!(skill_tools.iter().chain(&["get_status", "stop", "halt"]).all(|name| closed.contains(name)));
    for (name, arguments) in [("go_home", json!({})), ("InitArmPose", json!({})), ("steer", json!({"angle": 9}))] {
        assert!(!closed.contains(&name));
        assert!(rig.refused(name, arguments, "disabled").contains("Call activate_skill with one of"));
    }
    rig.assert_nothing_moved();
    assert_eq!(rig.run(ArmMotion::Open { opening: 0.2 }), None, "a ROS node reads no skills");

    let mut changes = rig.toolbox.list_changes();
    rig.ok("save_skill", builder("nod"));
    assert!(!changes.has_changed().unwrap());
    rig.ok("activate_skill", json!({"id": "nod"}));
    assert!(changes.has_changed().unwrap() && changes.borrow_and_update().contains(&"steer"));
    rig.ok("steer", json!({"angle": 9}));
    assert!(rig.refused("drive", json!({"speed": 30}), "disabled").contains("switched off"));
    assert!(!rig.offered().contains(&"drive") && !rig.offered().contains(&"go_home"));

    rig.ok("activate_skill", json!({"id": "picar-x"}));
    rig.ok("delete_skill", json!({"id": "nod"}));
    rig.ok("steer", json!({"angle": 0}));
    rig.ok("deactivate_skill", json!({"id": "picar-x"}));
    assert_eq!(rig.offered(), closed);
}
