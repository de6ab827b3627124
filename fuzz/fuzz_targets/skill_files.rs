//! Skills: a `SKILL.md` that is read survives an export, and what an agent saves reads back as it was given.
//!
//! An input that begins with `{` is a `skills_list.json`. One that begins with `!` is an agent's
//! summary, a NUL and its body. Any other is a `SKILL.md`.
#![no_main]

use std::fs;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use reins::skills::{Layout, Library, Origin, SHIPPED, export, find};
use reins_fuzz::seed;
use tempfile::TempDir;

const SAMPLES: [&str; 4] = [
    "---\nname: wave\ndescription: Wave the arm.\ncap_groups: [arm, cap_lua]\n---\n\n# Wave\n",
    "---\r\nname: 'wave'\r\ndescription: >-\r\n  Wave: twice.\r\nmetadata: &m\r\n  cap_groups: arm, vision\r\nb: *m\r\n---\r\nGo.",
    r#"{"skills": [{"id": "wave_arm", "file": "wave.md", "summary": "Wave the arm.", "cap_groups": ["arm"]}]}"#,
    "!Wave: \"twice\" \u{e9}\0---\n# Wave\n",
];

static LIBRARY: LazyLock<Library> = LazyLock::new(|| Library::open(&[], None).0);
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    let folder = TempDir::new_in(env!("CARGO_MANIFEST_DIR").to_owned() + "/corpus").unwrap();
    fs::create_dir(folder.path().join("wave")).unwrap();
    fs::write(folder.path().join("wave/wave.md"), "# Wave\n").unwrap();
    folder
});

fn samples() -> impl Iterator<Item = String> {
    let shipped = SHIPPED.iter().map(|(id, text)| text.replacen(id, "wave", 1).chars().take(600).collect());
    shipped.chain(SAMPLES.map(String::from))
}

fn save(text: &str) {
    let (summary, body) = text.split_once('\0').unwrap_or((text, "Go."));
    match LIBRARY.save("wave", summary, body, Vec::new()) {
        Ok(skill) => assert!(skill.summary.split_whitespace().eq(summary.split_whitespace()), "{skill:?}"),
        Err(refusal) => assert!(!refusal.message.contains("front matter"), "reins wrote it badly: {refusal}"),
    }
}

fn read(name: &str, input: &[u8]) {
    let (path, exported) = (FOLDER.path().join("wave").join(name), FOLDER.path().join("exported"));
    fs::write(&path, input).unwrap();
    let found = find(&path, Origin::Owner);
    assert!(!found.skills.is_empty() || !found.problems.is_empty());
    for (_, skill) in found.skills {
        let files = export(std::slice::from_ref(&skill), Layout::SkillMd, &exported, true).unwrap();
        let again = find(&files[0], Origin::Owner);
        let [(_, again)] = &again.skills[..] else { panic!("{skill:?} was exported, and gave {again:?}") };
        assert_eq!((&again.summary, &again.cap_groups), (&skill.summary, &skill.cap_groups));
        fs::remove_dir_all(files[0].parent().unwrap()).unwrap();
    }
}

fuzz_target!(init: seed("skill_files", samples()), |input: &[u8]| {
    match input {
        [b'!', text @ ..] => save(&String::from_utf8_lossy(text)),
        [b'{', ..] => read("skills_list.json", input),
        _ => read("SKILL.md", input),
    }
});
