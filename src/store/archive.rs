//! The audit log's oldest part. It keeps what moved the robot, and each GO and stop, and folds the rest into counts,
//! so that no flood of refusals, reads or repeated stops can push history out.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

/// About what a line of counts takes.
const FOLD_BYTES: u64 = 120;
/// A trajectory that would take more than this share of the archive is kept without its points.
const MAX_SHARE: u64 = 16;

/// As much of a line as decides its fate.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    version: u64,
    ts: String,
    t: f64,
    event: String,
    id: u64,
    source: String,
    client: String,
    command: Command,
    applied: Value,
    stop: Option<IgnoredAny>,
    go: bool,
    count: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Command {
    r#type: String,
}

/// Decides line by line. A motion's lines are kept until its outcome shows that nothing moved.
#[derive(Default)]
struct Sieve {
    kept: Vec<bool>,
    /// By id, the lines of each motion that has not ended.
    open: HashMap<u64, Vec<usize>>,
    kept_ids: HashSet<u64>,
    /// Whether a stop was latched, and whether there was GO.
    safety: (bool, bool),
    /// Whether something has been asked to move, and since then nothing has halted it.
    may_halt: bool,
    was_driving: bool,
}

impl Sieve {
    fn on_line(&mut self, line: &Line) {
        self.was_driving &= line.event != "safety" || line.go;
        let keeps = match line.event.as_str() {
            _ if line.version > 1 => true,
            "command" => self.on_command(line),
            "outcome" => self.on_outcome(line),
            "call" => self.kept_ids.remove(&line.id),
            "safety" => std::mem::replace(&mut self.safety, (line.stop.is_some(), line.go)) != self.safety || line.go,
            "serve" => {
                let kept = std::mem::take(&mut self.kept);
                *self = Self { kept, safety: (line.stop.is_some(), false), ..Self::default() };
                true
            }
            "folded" | "" => false,
            _ => true,
        };
        self.kept.push(keeps);
    }

    fn on_command(&mut self, line: &Line) -> bool {
        let keeps = match line.command.r#type.as_str() {
            "unusable" => false,
            "stop" => !self.safety.0,
            "halt" => !self.open.is_empty() && std::mem::take(&mut self.may_halt),
            "go" | "approve" | "deny" | "reset" | "revoke" | "release" | "switch" => true,
            "cancel" => return self.open.get_mut(&line.id).map(|lines| lines.push(self.kept.len())).is_some(),
            _ => {
                self.open.insert(line.id, vec![self.kept.len()]);
                self.may_halt = true;
                return true;
            }
        };
        self.kept_ids.extend(keeps.then_some(line.id));
        keeps
    }

    fn on_outcome(&mut self, Line { id, applied, .. }: &Line) -> bool {
        let Some(lines) = self.open.remove(id) else { return self.kept_ids.contains(id) };
        let is_drive = applied["type"] == "drive";
        let rests = is_drive && (applied["speed"] == 0.0 || applied["seconds"] == 0.0);
        // The zero that ends a stream matters, and those that follow it do not.
        let keeps = !applied.is_null() && (!is_drive || std::mem::replace(&mut self.was_driving, !rests) || !rests);
        lines.into_iter().for_each(|index| self.kept[index] = keeps);
        self.kept_ids.extend(keeps.then_some(*id));
        keeps
    }
}

fn for_each_line(parts: &[&Path], mut act: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    for part in parts.iter().filter(|part| part.exists()) {
        BufReader::new(File::open(part)?).split(b'\n').try_for_each(|line| act(&line?))?;
    }
    Ok(())
}

/// Takes the part that is `retiring` into the archive. The oldest history makes room beyond `max_bytes`.
pub fn absorb(archive: &Path, retiring: &Path, max_bytes: u64) -> io::Result<()> {
    let (parts, longest) = ([archive, retiring], max_bytes / MAX_SHARE);
    let read = |text: &[u8]| serde_json::from_slice::<Line>(text).unwrap_or_default();
    let is_huge = |line: &Line, text: &[u8]| line.event == "command" && text.len() as u64 > longest;
    let (mut sieve, mut sizes) = (Sieve::default(), Vec::new());
    for_each_line(&parts, |text| {
        let line = read(text);
        sizes.push(if is_huge(&line, text) { 3 * FOLD_BYTES } else { text.len() as u64 + 1 });
        sieve.on_line(&line);
        Ok(())
    })?;
    let (kept, mut taken) = (sieve.kept, FOLD_BYTES);
    let first = (0..kept.len()).rfind(|&index| {
        let begins_fold = index > 0 && kept[index - 1];
        taken += if kept[index] { sizes[index] } else { FOLD_BYTES * u64::from(begins_fold) };
        taken > max_bytes
    });

    let temporary = tempfile::NamedTempFile::new_in(archive.parent().unwrap_or(Path::new(".")))?;
    let (mut out, mut fates, mut folded) = (BufWriter::new(temporary.as_file()), kept.iter().enumerate(), None::<Line>);
    let write_fold = |out: &mut BufWriter<_>, fold: Option<Line>| {
        fold.map_or(Ok(()), |Line { ts, t, count, .. }| {
            writeln!(out, "{}", json!({"version": 1, "ts": ts, "t": t, "event": "folded", "count": count}))
        })
    };
    for_each_line(&parts, |text| {
        let Some((_, &keeps)) =
            fates.next().filter(|&(index, _)| first.is_none_or(|last_dropped| index > last_dropped))
        else {
            return Ok(());
        };
        let line = read(text);
        if !keeps {
            let count =
                folded.as_ref().map_or(0, |fold| fold.count) + if line.event == "folded" { line.count } else { 1 };
            folded = Some(Line { count, ..line });
            return Ok(());
        }
        write_fold(&mut out, folded.take())?;
        if is_huge(&line, text) {
            let Line { ts, t, id, source, client, command, .. } = line;
            let command = json!({"type": "unusable", "name": command.r#type});
            let brief = json!({"version": 1, "ts": ts, "t": t, "event": "command", "id": id, "source": source, "client": client, "command": command});
            return writeln!(out, "{brief}");
        }
        out.write_all(text).and_then(|()| out.write_all(b"\n"))
    })?;
    write_fold(&mut out, folded)?;
    out.into_inner()?.sync_all()?;
    Ok(temporary.persist(archive).map(drop)?)
}
