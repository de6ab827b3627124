//! The computer that reins runs on: its heat, and what a Raspberry Pi's firmware says of its supply.

use std::path::Path;
use std::time::Duration;

use reins_model::HostHealth;

use crate::process::{self, Bounds};

const THERMAL_ZONE: &str = "/sys/class/thermal/thermal_zone0/temp";
const BOUNDS: Bounds = Bounds { time: Duration::from_secs(2), output_bytes: 256 };
/// What each bit of `get_throttled` means. Sixteen bits up, each is repeated for "has happened".
const CONDITIONS: [&str; 4] = ["under-voltage", "CPU frequency capped", "throttled", "soft temperature limit"];

pub fn read_host() -> HostHealth {
    let printed = process::run("vcgencmd", ["get_throttled"], BOUNDS);
    let printed = printed.map_err(|error| format!("only a Raspberry Pi reports this: {error}"));
    HostHealth {
        cpu_celsius: cpu_celsius(Path::new(THERMAL_ZONE)),
        throttled: printed.and_then(|printed| in_words(&String::from_utf8_lossy(&printed))),
    }
}

fn cpu_celsius(file: &Path) -> Result<f64, String> {
    let text = std::fs::read_to_string(file).map_err(|error| format!("this computer shows no CPU sensor: {error}"))?;
    let thousandths: i32 = text.trim().parse().map_err(|_| format!("the CPU's sensor gave {:?}", text.trim()))?;
    Ok(f64::from(thousandths) / 1000.0)
}

fn in_words(printed: &str) -> Result<Vec<String>, String> {
    let bits = printed.trim().strip_prefix("throttled=0x").and_then(|digits| u32::from_str_radix(digits, 16).ok());
    let bits = bits.ok_or_else(|| format!("vcgencmd printed {:?}", printed.trim()))?;
    let words = CONDITIONS.iter().enumerate().filter_map(|(bit, condition)| {
        let (_, when) = [(bit, "now"), (bit + 16, "since boot")].into_iter().find(|(bit, _)| bits >> bit & 1 == 1)?;
        Some(format!("{condition} {when}"))
    });
    Ok(words.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_firmwares_flags_become_words() {
        assert_eq!(in_words("throttled=0x0\n"), Ok(Vec::new()));
        assert_eq!(in_words("throttled=0x50000\n").unwrap(), ["under-voltage since boot", "throttled since boot"]);
        assert_eq!(in_words("throttled=0xa000a").unwrap(), ["CPU frequency capped now", "soft temperature limit now"]);
        assert_eq!(in_words("error=1").unwrap_err(), "vcgencmd printed \"error=1\"");
    }

    #[test]
    fn the_sensor_counts_thousandths() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert!(cpu_celsius(file.path()).is_err());
        std::fs::write(&file, "48686\n").unwrap();
        assert_eq!(cpu_celsius(file.path()), Ok(48.686));
    }
}
