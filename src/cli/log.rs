//! The arguments of `reins log`.

use std::io::{self, BufWriter, ErrorKind};
use std::path::PathBuf;
use std::time::SystemTime;

use clap::Args;
use strum::IntoEnumIterator;

use super::{Connection, tools};
use crate::app::{self, LogFilter, LogOptions};
use crate::model::Source;

const SHOWN_BEFORE_FOLLOWING: usize = 10;

#[derive(Args)]
#[command(after_help = "WHEN is a time ago, such as 90s, 10m or 2days, or a UTC date, such as 2027-01-05T10:00.")]
pub struct Log {
    /// Read this audit log instead of the one in the state folder
    file: Option<PathBuf>,
    /// Show the last 10 entries, then each new one
    #[arg(long, short)]
    follow: bool,
    /// Only the last N entries that match
    #[arg(long, short = 'n', value_name = "N")]
    last: Option<usize>,
    /// Only requests from this source, such as mcp, operator or ros_topic. May be a list
    #[arg(long = "source", value_name = "SOURCE", value_delimiter = ',', value_parser = source)]
    sources: Vec<Source>,
    /// Only this tool or command, such as drive, stop or go. May be a list
    #[arg(long = "tool", value_name = "NAME", value_delimiter = ',')]
    tools: Vec<String>,
    /// Only requests that were refused or failed
    #[arg(long)]
    refused: bool,
    /// Nothing earlier
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    since: Option<SystemTime>,
    /// Nothing later
    #[arg(long, value_name = "WHEN", value_parser = moment, conflicts_with = "follow")]
    until: Option<SystemTime>,
    /// One JSON object a line
    #[arg(long)]
    json: bool,
}

impl Log {
    pub fn run(self, connection: &Connection) -> anyhow::Result<()> {
        let Self { file, follow, last, sources, tools, refused, since, until, json } = self;
        let path = file.map_or_else(|| connection.folder().map(|folder| folder.audit_log()), Ok)?;
        let tools = tools.iter().map(|typed| tools::name_for(typed.trim())).collect();
        let filter = LogFilter { sources, tools, refused_only: refused, since, until };
        let last = last.or((follow && since.is_none()).then_some(SHOWN_BEFORE_FOLLOWING));
        match app::show_log(&LogOptions { path, filter, last, follow, json }, BufWriter::new(io::stdout())) {
            // A reader such as `head` has had enough.
            Err(error) if error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::BrokenPipe) => Ok(()),
            shown => shown,
        }
    }
}

fn source(text: &str) -> Result<Source, String> {
    let typed = text.trim().to_lowercase().replace('-', "_");
    Source::iter().find(|source| source.to_string() == typed).ok_or_else(|| {
        format!("expected one of {}", Source::iter().map(|source| source.to_string()).collect::<Vec<_>>().join(", "))
    })
}

fn moment(text: &str) -> Result<SystemTime, &'static str> {
    let ago = humantime::parse_duration(text.trim_end_matches("ago").trim()).ok();
    let date = text.trim().to_uppercase();
    let completed = |rest| humantime::parse_rfc3339_weak(&format!("{}{rest}", date.trim_end_matches('Z'))).ok();
    ago.and_then(|ago| SystemTime::now().checked_sub(ago))
        .or_else(|| ["", ":00", "T00:00:00"].into_iter().find_map(completed))
        .ok_or("expected a time ago, such as 10m, or a UTC date, such as 2027-01-05 or 2027-01-05T10:00")
}
