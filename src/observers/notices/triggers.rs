//! When reins has something to say by itself.

use serde::{Deserialize, Serialize};

use crate::model::{ApprovalId, Battery, Notice, Topic, shortened};
use crate::observers::{Scenery, request_fields};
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

/// Tells the owner of each request for approval, once. Only a few are ever waiting in the chat, so that a flood cannot
/// push one out of sight. The next is told when one of those has ended.
pub struct WaitingForApproval {
    console: String,
    told: Vec<ApprovalId>,
}

impl WaitingForApproval {
    const MAX_TOLD: usize = 3;

    pub fn new(console: &str) -> Self {
        Self { console: console.to_owned(), told: Vec::new() }
    }

    pub fn due(&mut self, scenery: &Scenery) -> Option<Notice> {
        let mut waiting = scenery.robot().requests();
        waiting.retain(|(request, _)| !request.is_approved);
        self.told.retain(|id| waiting.iter().any(|(request, _)| request.id == *id));
        let untold =
            waiting.iter().find(|(request, asked)| asked.preview.is_some() && !self.told.contains(&request.id));
        let (request, asked) = untold.filter(|_| self.told.len() < Self::MAX_TOLD)?;
        self.told.push(request.id);
        let (fields, ApprovalId(id)) = (request_fields(scenery.robot(), request, asked), request.id);
        let [plan, client, call] =
            ["plan", "client", "call"].map(|name| shortened(fields[name].as_str().unwrap_or_default(), 250));
        let verdict = match fields["state"] == "waiting" {
            true => format!(
                "To allow only that, approve request {id} there, or send /robot_approve {id}. Its plan: {plan}."
            ),
            false => format!("It cannot be approved by itself: {plan}"),
        };
        // The caller's own words come last, so that they cannot pass for those of reins.
        let text = format!("A call waits for GO at {}. {verdict} [{client}] sent: {call}", self.console);
        Some(Notice {
            picture: scenery.picture_of(asked).and_then(|picture| picture.path),
            ..Notice::new(Topic::Go, text)
        })
    }
}
