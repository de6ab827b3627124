//! LeRobot's calibration file: where it is kept, what it holds, and whether the servos agree with it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use reins_config::read_text;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Calibration, Servo, ServoCalibration};

/// The followers' folders under the root, the present one first. A LeKiwi carries the same arm.
const FOLDERS: [&str; 3] = ["robots/so_follower", "robots/so101_follower", "robots/lekiwi"];
const LEADER_FOLDERS: [&str; 3] =
    ["teleoperators/so_leader", "teleoperators/so101_leader", "teleoperators/so100_leader"];
const SO100_FOLDER: &str = "robots/so100_follower";
/// What a LeKiwi's file puts before the names of its arm's joints.
const LEKIWI_PREFIX: &str = "arm_";
const RECALIBRATE: &str = "run `reins calibrate arm`";

#[derive(Serialize, Deserialize)]
struct FileEntry {
    id: u8,
    drive_mode: u8,
    homing_offset: i32,
    range_min: i32,
    range_max: i32,
}

fn entry_of(servo: Servo, file: &Map<String, Value>) -> anyhow::Result<ServoCalibration> {
    let entry = file.get(&servo.to_string()).or_else(|| file.get(&format!("{LEKIWI_PREFIX}{servo}")));
    let entry = entry.with_context(|| format!("{servo} is missing, so this is not an SO-101's file"))?;
    let FileEntry { id, drive_mode, homing_offset, range_min, range_max } = FileEntry::deserialize(entry)
        .map_err(|error| anyhow::anyhow!("{servo}: {error}; each of its five values is a whole number"))?;
    ensure!(id == servo.id(), "{servo} has id {id}, but on an SO-101 it is servo {}; {RECALIBRATE}", servo.id());
    ensure!(
        (-2047..=2047).contains(&homing_offset),
        "{servo} has homing_offset {homing_offset}, outside its range -2047 to 2047; {RECALIBRATE}"
    );
    // LeRobot's degrees ignore the drive mode. Its gripper percent does not.
    ensure!(
        servo != Servo::Gripper || drive_mode == 0,
        "gripper has drive_mode {drive_mode}, so it would open when told to close; {RECALIBRATE}"
    );
    Ok(ServoCalibration { homing_offset, range_min, range_max })
}

pub fn parse(text: &str) -> anyhow::Result<Calibration> {
    let file: Map<String, Value> = serde_json::from_str(text).context("it is not a JSON object of joints")?;
    ensure!(
        !file.contains_key("motor_names"),
        "it is in LeRobot's format of early 2025, which has another zero pose; {RECALIBRATE}"
    );
    let [pan, lift, elbow, flex, roll, gripper] = Servo::ALL.map(|servo| entry_of(servo, &file));
    Ok(Calibration::new([pan?, lift?, elbow?, flex?, roll?, gripper?])?)
}

pub fn load(path: &Path) -> anyhow::Result<Calibration> {
    let loaded = read_text(path).map_err(anyhow::Error::from).and_then(|text| parse(&text));
    loaded.with_context(|| format!("cannot use the calibration {}", path.display()))
}

pub fn to_text(calibration: &Calibration) -> serde_json::Result<String> {
    let entry = |servo: Servo| {
        let ServoCalibration { homing_offset, range_min, range_max } = calibration[servo];
        let entry = FileEntry { id: servo.id(), drive_mode: 0, homing_offset, range_min, range_max };
        Ok((servo.to_string(), serde_json::to_value(entry)?))
    };
    let file: Map<String, Value> = Servo::ALL.into_iter().map(entry).collect::<serde_json::Result<_>>()?;
    Ok(serde_json::to_string_pretty(&file)? + "\n")
}

/// LeRobot's calibration folder, by the same variables as LeRobot.
pub fn root(variable: impl Fn(&'static str) -> Option<OsString>) -> Option<PathBuf> {
    let places = [
        ("HF_LEROBOT_CALIBRATION", ""),
        ("HF_LEROBOT_HOME", "calibration"),
        ("HF_HOME", "lerobot/calibration"),
        ("XDG_CACHE_HOME", "huggingface/lerobot/calibration"),
        ("HOME", ".cache/huggingface/lerobot/calibration"),
    ];
    let path_in = |name| variable(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let folder = places.into_iter().find_map(|(name, rest)| Some(path_in(name)?.join(rest)))?;
    // LeRobot expands a `~` that no shell has.
    match folder.strip_prefix("~") {
        Ok(rest) => Some(path_in("HOME")?.join(rest)),
        Err(_) => Some(folder),
    }
}

/// Where LeRobot looks for the arm with this `--robot.id`.
pub fn path_for(root: &Path, id: &str) -> PathBuf {
    root.join(FOLDERS[0]).join(format!("{id}.json"))
}

/// Every SO-101 follower's file under `root`.
fn found_in(root: &Path) -> Vec<PathBuf> {
    files_in(root, &FOLDERS)
}

fn files_in(root: &Path, folders: &[&str]) -> Vec<PathBuf> {
    let files_in = |folder: &&str| {
        let entries = root.join(folder).read_dir().into_iter().flatten().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
        files.retain(|file| file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")));
        files.sort();
        files
    };
    folders.iter().flat_map(files_in).collect()
}

fn is_in(path: &Path, folders: &[&str]) -> bool {
    path.parent().is_some_and(|parent| folders.iter().any(|folder| parent.ends_with(folder)))
}

/// Refuses a leader arm's file. Only its folder tells a leader's file from a follower's.
pub fn refuse_leader(path: &Path) -> anyhow::Result<()> {
    ensure!(
        !is_in(path, &LEADER_FOLDERS),
        "{} is the calibration of a leader arm, which is held in the hand and is too weak to drive. reins needs the \
         follower: check arm.port and arm.calibration",
        path.display()
    );
    Ok(())
}

/// Refuses servos that LeRobot knows as a leader's.
pub fn refuse_leader_servos(root: &Path, stored: &Calibration) -> anyhow::Result<()> {
    let leader = agreeing(&files_in(root, &LEADER_FOLDERS), stored).ok().flatten().map(Path::to_owned);
    leader.map_or(Ok(()), |file| refuse_leader(&file).context("this port leads to a leader arm"))
}

/// Says where the servos' calibration is from, or why reins must not use it. `named` is the owner's choice of file.
pub fn check(named: Option<&Path>, root: Option<&Path>, stored: &Calibration) -> anyhow::Result<String> {
    named.map_or(Ok(()), refuse_leader)?;
    let files = named.map_or_else(|| root.map(found_in).unwrap_or_default(), |named| vec![named.to_owned()]);
    let agreed = agreeing(&files, stored);
    if let (Some(root), Err(_) | Ok(None)) = (root, &agreed) {
        refuse_leader_servos(root, stored)?;
        if let Ok(Some(file)) = agreeing(&files_in(root, &[SO100_FOLDER]), stored) {
            bail!(
                "LeRobot knows this arm as an SO-100, in {0}. An SO-100 has another shape, so reins cannot check its \
                 paths. If the arm is an SO-101 after all, set arm.calibration to {0}",
                file.display()
            );
        }
    }
    Ok(match agreed? {
        Some(file) if is_in(file, &[SO100_FOLDER]) => {
            format!(
                "the servos agree with {}, which is filed as an SO-100's; reins takes the arm for an SO-101",
                file.display()
            )
        }
        Some(file) => format!("the servos agree with {}", file.display()),
        None => "read from the servos".to_owned(),
    })
}

/// Refuses to write over a file that has more in it than this arm, as a LeKiwi's has its wheels.
pub fn refuse_to_replace(path: &Path) -> anyhow::Result<()> {
    refuse_leader(path)?;
    let file: Map<String, Value> =
        read_text(path).ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let is_joint = |key: &String| Servo::ALL.iter().any(|servo| servo.to_string() == *key);
    let other = file.iter().find(|(key, entry)| !is_joint(key) && entry.get("range_min").is_some());
    other.map_or(Ok(()), |(key, _)| {
        bail!(
            "{} also calibrates {key}, so it is another robot's; calibrate that with LeRobot, or unset arm.calibration",
            path.display()
        )
    })
}

/// The first of `files` that agrees with the servos. With no files, the servos' word stands alone.
fn agreeing<'a>(files: &'a [PathBuf], stored: &Calibration) -> anyhow::Result<Option<&'a Path>> {
    let mut refusals = Vec::new();
    for path in files {
        match load(path).and_then(|file| require_agreement(path, &file, stored)) {
            Ok(()) => return Ok(Some(path)),
            Err(refusal) => refusals.push(format!("{refusal:#}")),
        }
    }
    ensure!(refusals.is_empty(), "{}", refusals.join("\n"));
    Ok(None)
}

fn require_agreement(path: &Path, file: &Calibration, stored: &Calibration) -> anyhow::Result<()> {
    let Some(servo) = Servo::ALL.into_iter().find(|&servo| file[servo] != stored[servo]) else { return Ok(()) };
    let [in_file, in_servo] = [file, stored].map(|calibration| {
        let ServoCalibration { homing_offset, range_min, range_max } = calibration[servo];
        format!("offset {homing_offset} and range {range_min} to {range_max}")
    });
    bail!(
        "{path} disagrees with the servos: {} has {in_servo}, but the file says {in_file}. If the file is \
         another arm's, name this arm's own in arm.calibration, or write one with `reins calibrate arm --export FILE`. \
         Only if it is this arm's, and the servos are wrong, run `reins calibrate arm --from {path}`",
        servo.label(),
        path = path.display(),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn calibration(homing_offset: i32) -> Calibration {
        Calibration::new([ServoCalibration { homing_offset, range_min: 900, range_max: 3100 }; 6]).unwrap()
    }

    fn refusal(change: impl FnOnce(&mut Value)) -> String {
        let mut file = to_text(&calibration(7)).unwrap().parse().unwrap();
        change(&mut file);
        format!("{:#}", parse(&file.to_string()).unwrap_err())
    }

    #[test]
    fn a_wrong_file_is_refused_with_the_joint_and_the_cure() {
        for (joint, key, value, cause) in [
            ("elbow_flex", "range_max", 910, "never swept"),
            ("wrist_flex", "range_max", 4096, "outside one turn"),
            ("shoulder_pan", "id", 2, "has id 2"),
            ("shoulder_lift", "homing_offset", -2048, "range -2047 to 2047"),
            ("gripper", "drive_mode", 1, "would open"),
        ] {
            let refusal = refusal(|file| file[joint][key] = value.into());
            assert!(refusal.starts_with(joint) && refusal.contains(cause), "{refusal}");
            assert!(refusal.contains("reins calibrate arm"), "{refusal}");
        }
        let wrapped = json!({"id": 2, "drive_mode": 0, "homing_offset": 0, "range_min": 3, "range_max": 4090});
        assert!(refusal(|file| file["shoulder_lift"] = wrapped).contains("not at mid-range"));
        assert!(refusal(|file| file["gripper"]["range_min"] = "900".into()).starts_with("gripper: invalid type"));
        assert!(refusal(|file| *file = json!({})).contains("shoulder_pan is missing"));
        assert!(refusal(|file| *file = json!({"motor_names": [], "homing_offset": []})).contains("early 2025"));
    }

    #[test]
    fn the_most_particular_variable_names_the_folder() {
        let all = ["HF_LEROBOT_CALIBRATION", "HF_LEROBOT_HOME", "HF_HOME", "XDG_CACHE_HOME", "HOME"];
        let found = |set: &[&str]| root(|name| Some(if set.contains(&name) { "/x" } else { "" }.into()));
        let expected = [
            "/x",
            "/x/calibration",
            "/x/lerobot/calibration",
            "/x/huggingface/lerobot/calibration",
            "/x/.cache/huggingface/lerobot/calibration",
        ];
        for (first, expected) in expected.into_iter().enumerate() {
            assert_eq!(found(&all[first..]).unwrap(), Path::new(expected));
        }
        assert_eq!(found(&[]), None);
        let unexpanded = root(|name| Some(if name == "HOME" { "/x" } else { "~/arms" }.into()));
        assert_eq!(unexpanded.unwrap(), Path::new("/x/arms"));
    }

    #[test]
    fn other_robots_files_are_read_or_named_for_what_they_are_with_no_advice_to_calibrate_again() {
        let root = tempfile::tempdir().unwrap();
        let write = |folder: &str, text: String| {
            let path = root.path().join(folder).join("mine.json");
            std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(&path, text)).unwrap();
            path
        };
        let text = |offset| to_text(&calibration(offset)).unwrap();
        let file: Map<String, Value> = serde_json::from_str(&text(1)).unwrap();
        let mut kiwi: Map<_, _> = file.into_iter().map(|(joint, entry)| (format!("arm_{joint}"), entry)).collect();
        kiwi.insert(
            "base_left_wheel".into(),
            json!({"id": 7, "drive_mode": 0, "homing_offset": 0, "range_min": 0, "range_max": 4095}),
        );
        let kiwi = write("robots/lekiwi", Value::from(kiwi).to_string());
        let (leader, so100) = (write("teleoperators/so_leader", text(2)), write("robots/so100_follower", text(3)));
        let verdict =
            |named, offset| check(named, Some(root.path()), &calibration(offset)).map_err(|error| format!("{error:#}"));

        assert!(verdict(None, 1).unwrap().contains("lekiwi"));
        for (named, offset, words) in [
            (None, 2, "a leader arm"),
            (Some(&*leader), 2, "a leader arm"),
            (Some(&*kiwi), 2, "a leader arm"),
            (None, 3, "an SO-100"),
        ] {
            let refusal = verdict(named, offset).unwrap_err();
            assert!(refusal.contains(words) && !refusal.contains("reins calibrate"), "{refusal}");
        }
        assert!(verdict(Some(&so100), 3).unwrap().contains("filed as an SO-100's"));
        assert!(refuse_to_replace(&kiwi).is_err() && refuse_to_replace(&leader).is_err());
        assert!(refuse_to_replace(&so100).is_ok() && refuse_to_replace(&root.path().join("new.json")).is_ok());
    }

    #[test]
    fn among_several_arms_files_the_one_that_agrees_with_the_servos_is_taken() {
        let root = tempfile::tempdir().unwrap();
        assert_eq!(agreeing(&found_in(root.path()), &calibration(1)).unwrap(), None);
        let paths = [path_for(root.path(), "None"), root.path().join("robots/so101_follower/old.json")];
        for (path, offset) in paths.iter().zip([1, 2]) {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            let as_notepad_saves = format!("\u{feff}{}", to_text(&calibration(offset)).unwrap().replace('\n', "\r\n"));
            std::fs::write(path, as_notepad_saves).unwrap();
        }
        let files = found_in(root.path());
        assert_eq!(agreeing(&files, &calibration(1)).unwrap(), Some(&*paths[0]));
        assert_eq!(agreeing(&files, &calibration(2)).unwrap(), Some(&*paths[1]));
        let refusal = agreeing(&files, &calibration(3)).unwrap_err().to_string();
        assert!(refusal.contains("shoulder_pan (servo 1) has offset 3") && refusal.contains("--from"), "{refusal}");
    }
}
