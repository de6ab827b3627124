//! When reins has something to say by itself.

use serde::{Deserialize, Serialize};

use crate::model::{Battery, Code, EventKind, Notice, Topic, shortened};
use crate::store::{StateFolder, Versioned, read_record};

const FILE: &str = "battery.json";
/// The battery levels that warn, in percent and the lowest first, each with its advice.
const WARNINGS: [(u8, &str); 2] = [(10, "Charge it now."), (20, "Charge it soon.")];
/// A pack that has risen this many percent above a warning's level has been charged, not merely rested.
const RECHARGE: f64 = 20.0;
/// The least voltage of a pack. Less means that the HAT is switched off, or has no pack.
const PRESENT_VOLTS: f64 = 3.0;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Discharge {
    warned_percent: Vec<u8>,
}

/// Warns of a low battery. Each level warns once per discharge, whichever server sees it.
pub struct BatteryWarnings {
    folder: StateFolder,
    discharge: Discharge,
}

impl BatteryWarnings {
    /// Reads which warnings have been given. An unreadable file costs at worst a second warning.
    pub fn load(folder: &StateFolder) -> Self {
        let discharge = read_record(&folder.path().join(FILE)).unwrap_or_default().unwrap_or_default();
        Self { folder: folder.clone(), discharge }
    }

    pub fn due(&mut self, battery: Battery) -> Option<Notice> {
        if !battery.settled || battery.volts < PRESENT_VOLTS {
            return None;
        }
        let (percent, warned) = (battery.percent.round(), &self.discharge.warned_percent);
        let is_passed = |&(level, _): &(u8, &str)| match warned.contains(&level) {
            true => percent < f64::from(level) + RECHARGE,
            false => percent <= f64::from(level),
        };
        let passed: Vec<_> = WARNINGS.into_iter().filter(is_passed).collect();
        let advice = passed.iter().find(|(level, _)| !warned.contains(level)).map(|&(_, advice)| advice);
        self.remember(Discharge { warned_percent: passed.iter().map(|&(level, _)| level).collect() });
        advice.map(|advice| Notice::new(Topic::Battery, format!("The battery is at {percent} percent. {advice}")))
    }

    fn remember(&mut self, discharge: Discharge) {
        if std::mem::replace(&mut self.discharge, discharge) != self.discharge
            && let Err(error) = self.store()
        {
            tracing::warn!("a restart may repeat the battery's warning, for {FILE} cannot be written: {error}");
        }
    }

    fn store(&self) -> anyhow::Result<()> {
        self.folder.refuse_later_format(FILE)?;
        Ok(self.folder.write_private(FILE, &serde_json::to_vec(&Versioned::first(&self.discharge))?)?)
    }
}

/// Tells the owner that an agent waits for GO: once for each wait, however often the agent tries.
pub struct WaitingForGo {
    console: String,
    told: bool,
}

impl WaitingForGo {
    pub fn new(console: &str) -> Self {
        Self { console: console.to_owned(), told: false }
    }

    pub fn on_event(&mut self, what: &EventKind) -> Option<Notice> {
        match what {
            EventKind::Safety { go: true, .. } => self.told = false,
            // With something applied, it was GO that ran out under a motion.
            EventKind::Call { code: Some(Code::NoGo), applied, cmd, requested, .. }
                if !self.told && applied.is_null() =>
            {
                self.told = true;
                let wish = shortened(&format!("{cmd} {requested}"), 200);
                let text = format!("An agent waits for GO at {} to run {wish}", self.console);
                return Some(Notice::new(Topic::Go, text));
            }
            _ => {}
        }
        None
    }
}
