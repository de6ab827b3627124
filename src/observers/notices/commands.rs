//! The outside programs that deliver a notice.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::Context;

use crate::config::NoticesConfig;
use crate::drivers::process::{self, Bounds};
use crate::drivers::wire::Line;
use crate::model::Notice;

/// How long the speaker gets to start. Without it, the amplifier would swallow the first word.
const SPEAKER_START: Duration = Duration::from_millis(100);

pub fn send_to_chat(config: &NoticesConfig, notice: &Notice) -> anyhow::Result<()> {
    let (channel, target) = config.channel.as_ref().zip(config.target.as_ref()).context("no chat is set")?;
    // OpenClaw takes a line that starts with `MEDIA:` for a file to attach, and a leading dash for a flag.
    let message = format!("reins: {}", on_one_line(&notice.text));
    let words = ["message", "send", "--channel", channel, "--target", target, "--message", &message];
    let media = notice.picture.iter().flat_map(|path| ["--media".into(), path.into()]);
    run(config, &config.openclaw, words.map(OsString::from).into_iter().chain(media))
}

/// Says a text aloud. The speaker is on only meanwhile, because it heats up when it is left on with no sound.
pub fn say(config: &NoticesConfig, speaker: Option<&mut Box<dyn Line>>, text: &str) -> anyhow::Result<()> {
    // A leading dash would make it a flag, and those of a voice read and write files.
    let words = on_one_line(text);
    let words = if words.starts_with('-') { format!(" {words}") } else { words };
    let speak = || run(config, &config.voice, [words.as_str().into()]);
    let Some(speaker) = speaker else { return speak() };
    let volume = ["-M", "sset", &config.mixer, &format!("{}%", config.volume_percent)].map(OsString::from);
    if let Err(error) = run(config, &["amixer".to_owned()], volume) {
        tracing::warn!("the volume stays as it is: {error:#}");
    }
    speaker.set(true, SPEAKER_START).context("cannot switch the speaker on")?;
    speak().and(speaker.set(false, Duration::ZERO).context("cannot switch the speaker off"))
}

fn run(config: &NoticesConfig, command: &[String], more: impl IntoIterator<Item = OsString>) -> anyhow::Result<()> {
    let (program, arguments) = command.split_first().context("the command is empty")?;
    let bounds = Bounds { time: Duration::from_secs_f64(config.timeout_s), output_bytes: 1 << 20 };
    process::run(program, arguments.iter().map(OsString::from).chain(more), bounds)?;
    Ok(())
}

/// Puts text on one line. It also parts the brackets of OpenClaw's `[[directives]]` and of Markdown's images,
/// which name files too, and a written `\n`, which OpenClaw makes a line break.
fn on_one_line(text: &str) -> String {
    // OpenClaw deletes markers made of private-use characters, which would join what is parted here.
    let is_gap =
        |letter: char| letter.is_whitespace() || letter.is_control() || matches!(letter, '\u{e000}'..='\u{f8ff}');
    let words: Vec<_> = text.split(is_gap).filter(|word| !word.is_empty()).collect();
    words.join(" ").replace("[[", "[ [ ").replace("![", "! [").replace("\\n", "\\ n")
}
