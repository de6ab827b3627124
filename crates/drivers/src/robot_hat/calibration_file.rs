//! The vendor's `picar-x.conf`. reins adds keys of its own, which the vendor's library passes over.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use reins_config::read_text;
use reins_model::{Range, SpeedScale, rounded};

use super::CarCalibration;

/// The allowed trims, in degrees. With more, a servo would reach its end before the wheels were fully steered.
pub const TRIMS: Range = Range::symmetric(60.0);
/// The trims that get no warning, in degrees. More than this is over a tooth of the servo's shaft.
const USUAL_TRIMS: Range = Range::symmetric(20.0);
/// The allowed measured speeds, in m/s.
pub const SPEEDS: Range = Range::new(0.01, 10.0);
/// The cliff levels that the vendor's library falls back on. They call many real floors a cliff.
const VENDOR_CLIFF_LEVELS: [f64; 3] = [500.0; 3];
/// Likewise its line levels.
const VENDOR_LINE_LEVELS: [f64; 3] = [1000.0; 3];
const READINGS: Range = Range::new(0.0, 4095.0);

const REFIT: &str = "Take the servo's horn off, refit it nearer to straight, and run `reins calibrate car`";

const STEERING: &str = "picarx_dir_servo";
const PAN: &str = "picarx_cam_pan_servo";
const TILT: &str = "picarx_cam_tilt_servo";
const MOTORS: &str = "picarx_dir_motor";
const CLIFF: &str = "cliff_reference";
const LINE: &str = "line_reference";
const SWAPPED: &str = "reins_sides_swapped";
const SPEED_SCALE: &str = "reins_speeds";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CarFile {
    pub calibration: CarCalibration,
    /// What speeds 1 and 100 were measured to be.
    pub speeds: Option<[f64; 2]>,
}

/// Where the vendor's library keeps the file, and where its older one did.
pub fn usual_paths() -> Vec<PathBuf> {
    let older = std::env::home_dir().map(|home| home.join(".config/picar-x/picar-x.conf"));
    [PathBuf::from("/opt/picar-x/picar-x.conf")].into_iter().chain(older).collect()
}

/// The first file that has a key. The vendor's library leaves one that is empty, in a folder that others cannot enter.
pub fn first_in_use(paths: &[PathBuf]) -> anyhow::Result<Option<&PathBuf>> {
    for path in paths {
        match read_text(path) {
            Ok(text) if text.split(['\r', '\n']).all(|line| split(line).is_some_and(|(key, _)| key.is_empty())) => {}
            Ok(_) => return Ok(Some(path)),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            Err(error) => {
                let cure = "let this account read it and enter its folder, or name another in base.calibration";
                bail!("cannot read the calibration {}: {error}; {cure}", path.display());
            }
        }
    }
    Ok(None)
}

/// The key in lower case and its value. A comment or a blank line has an empty key.
fn split(line: &str) -> Option<(String, &str)> {
    let content = line.split('#').next().unwrap_or_default().trim();
    let (key, value) = if content.is_empty() { ("", "") } else { content.split_once('=')? };
    Some((key.trim().to_lowercase(), value.trim()))
}

fn numbers<const N: usize>(value: &str, range: Range) -> anyhow::Result<[f64; N]> {
    let bare = value.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(value);
    let parsed: Option<Vec<f64>> = bare.split(',').map(|number| number.trim().parse().ok()).collect();
    let Some(Ok(numbers)) = parsed.map(<[f64; N]>::try_from) else {
        let expected = if N == 1 { "a number such as -6.4".to_owned() } else { format!("{N} numbers in [ ]") };
        bail!("expected {expected}, but found {value:?}");
    };
    ensure!(numbers.iter().all(|&number| range.contains(number)), "{value} is outside its {range}");
    Ok(numbers)
}

fn trim(value: &str) -> anyhow::Result<f64> {
    let [degrees] = numbers(value, Range::symmetric(f64::INFINITY))?;
    ensure!(TRIMS.contains(degrees), "{value} is outside its {TRIMS}. {REFIT}");
    Ok(degrees)
}

impl CarFile {
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let loaded = read_text(path).map_err(anyhow::Error::from).and_then(|text| Self::parse(&text));
        loaded.with_context(|| format!("cannot use the calibration {}", path.display()))
    }

    /// Reads a file's text. The last of two equal keys wins, as in the vendor's library.
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let mut file = Self::default();
        for (number, line) in (1..).zip(text.split('\n').flat_map(|line| line.trim_end().split('\r'))) {
            let (key, value) = split(line).with_context(|| format!("line {number}: expected key = value"))?;
            file.set(&key, value).with_context(|| format!("line {number}: {key}"))?;
        }
        Ok(file)
    }

    fn set(&mut self, key: &str, value: &str) -> anyhow::Result<()> {
        let car = &mut self.calibration;
        match key {
            STEERING => car.steering_trim = trim(value)?,
            PAN | "picarx_cam_servo1" => car.pan_trim = trim(value)?,
            TILT | "picarx_cam_servo2" => car.tilt_trim = trim(value)?,
            MOTORS => {
                let signs = numbers(value, Range::symmetric(1.0))?;
                ensure!(signs.map(f64::abs) == [1.0; 2], "each motor is 1 or -1, but found {value}");
                car.reversed = signs.map(|sign| sign < 0.0);
            }
            CLIFF => {
                let levels = numbers(value, READINGS)?;
                car.cliff_levels = (levels != VENDOR_CLIFF_LEVELS).then_some(levels);
            }
            // Only `follow_line` needs them, so levels that make no sense must not keep the car from starting.
            LINE => car.line_levels = numbers(value, READINGS).ok().filter(|&levels| levels != VENDOR_LINE_LEVELS),
            SWAPPED => car.sides_swapped = value.to_lowercase().parse().context("expected true or false")?,
            SPEED_SCALE => {
                let [slowest, fastest] = numbers(value, SPEEDS)?;
                ensure!(slowest < fastest, "{slowest} is not below {fastest}; give the least first");
                self.speeds = Some([slowest, fastest]);
            }
            _ => {}
        }
        Ok(())
    }

    /// A sentence for each trim that works, but shows that a horn sits askew.
    pub fn warnings(&self) -> Vec<String> {
        let car = &self.calibration;
        let trims = [(STEERING, car.steering_trim), (PAN, car.pan_trim), (TILT, car.tilt_trim)].into_iter();
        let large = trims.filter(|&(_, degrees)| !USUAL_TRIMS.contains(degrees));
        large
            .map(|(key, degrees)| format!("{key} is {degrees} degrees, so that horn should be refitted. {REFIT}"))
            .collect()
    }

    pub fn scale(&self) -> Option<SpeedScale> {
        self.speeds.map(|[slowest, fastest]| SpeedScale { slowest, fastest })
    }

    /// The file's text, keeping the comments and other keys of `old`.
    pub fn to_text(&self, old: &str) -> String {
        let car = &self.calibration;
        let list = |numbers: &[f64]| format!("{:?}", numbers.iter().map(|&n| rounded(n, 3)).collect::<Vec<_>>());
        let ours = [
            (STEERING, Some(car.steering_trim.to_string())),
            (PAN, Some(car.pan_trim.to_string())),
            (TILT, Some(car.tilt_trim.to_string())),
            // The vendor reads these as whole numbers.
            (MOTORS, Some(format!("{:?}", car.reversed.map(|reversed| if reversed { -1 } else { 1 })))),
            (CLIFF, car.cliff_levels.map(|levels| list(&levels))),
            (LINE, car.line_levels.map(|levels| list(&levels))),
            (SWAPPED, Some(car.sides_swapped.to_string())),
            (SPEED_SCALE, self.speeds.map(|speeds| list(&speeds))),
        ];
        let is_ours = |line: &str| split(line).is_some_and(|(key, _)| ours.iter().any(|(own, _)| *own == key));
        let kept = old.split(['\r', '\n']).filter(|line| !line.trim().is_empty() && !is_ours(line)).map(str::to_owned);
        let written = ours.iter().filter_map(|(key, value)| Some(format!("{key} = {}", value.as_ref()?)));
        // The vendor's library never reads the last line, so that must be a blank one.
        kept.chain(written).map(|line| line + "\n\n").collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_file_hides_nothing_and_one_that_cannot_be_read_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["vendors", "owners"].map(|name| folder.path().join(name));
        assert_eq!(first_in_use(&paths).unwrap(), None);
        std::fs::write(&paths[1], "picarx_dir_servo = 3\n").unwrap();
        for (vendors, in_use) in [("", 1), ("# robot-hat config\n\n", 1), ("picarx_dir_servo = 0", 0)] {
            std::fs::write(&paths[0], vendors).unwrap();
            assert_eq!(first_in_use(&paths).unwrap(), Some(&paths[in_use]));
        }
        let unreadable = [folder.path().to_owned(), paths[1].clone()];
        assert!(first_in_use(&unreadable).unwrap_err().to_string().contains("cannot read the calibration"));
    }

    const OWNERS: &str = "# robot-hat config\n\npicarx_dir_servo = 3\n\npicarx_dir_servo = -7.6\n\n\
        picarx_cam_servo1 = 2\n\npicarx_dir_motor = [1, -1]\n\nline_reference = [370, 213, 909]\n\n\
        cliff_reference = [28, 33.5, 346]";

    #[test]
    fn an_owners_file_reads_the_same_however_it_was_saved() {
        let expected = CarCalibration {
            steering_trim: -7.6,
            pan_trim: 2.0,
            reversed: [false, true],
            cliff_levels: Some([28.0, 33.5, 346.0]),
            line_levels: Some([370.0, 213.0, 909.0]),
            ..CarCalibration::default()
        };
        let saved = |ending| OWNERS.replace('\n', ending);
        for text in [saved("\n"), saved("\r\n"), saved("\r"), OWNERS.to_uppercase(), OWNERS.replace(' ', "")] {
            assert_eq!(CarFile::parse(&text).unwrap(), CarFile { calibration: expected.clone(), speeds: None });
        }
    }

    #[test]
    fn the_vendors_default_levels_and_senseless_line_levels_are_no_calibration() {
        for line in ["cliff_reference = [500.0, 500, 500]", "line_reference = [1000, 1000, 1000]", "line_reference = ?"]
        {
            assert_eq!(CarFile::parse(line).unwrap(), CarFile::default());
        }
    }

    #[test]
    fn a_large_trim_is_used_and_gets_a_warning() {
        let file = CarFile::parse("picarx_dir_servo = 33.2\npicarx_cam_pan_servo = -20").unwrap();
        assert_eq!(file.calibration.steering_trim, 33.2);
        assert!(
            matches!(&file.warnings()[..], [only] if only.contains("33.2 degrees, so that horn should be refitted"))
        );
    }

    #[test]
    fn a_bad_value_is_refused_with_its_line() {
        assert!(CarFile::parse("picarx_dir_servo = 60").is_ok());
        for (line, cause) in [
            ("picarx_dir_servo = 60.1", "range -60 to 60. Take the servo's horn off"),
            ("picarx_dir_servo = nan", "outside its range"),
            ("picarx_dir_servo = -7,6", "a number such as"),
            ("picarx_dir_servo: -7.6", "key = value"),
            ("picarx_dir_motor = [1, 0]", "1 or -1"),
            ("cliff_reference = [1, 2]", "3 numbers"),
            ("reins_speeds = [0.3, 0.2]", "least first"),
        ] {
            let refusal = format!("{:#}", CarFile::parse(&format!("\r\n{line}")).unwrap_err());
            assert!(refusal.starts_with("line 2") && refusal.contains(cause), "{refusal}");
        }
    }

    #[test]
    fn a_written_file_keeps_what_is_not_ours_and_ends_with_a_blank_line() {
        let mut file = CarFile::parse(OWNERS).unwrap();
        (file.calibration.pan_trim, file.calibration.sides_swapped, file.speeds) = (-1.5, true, Some([0.12, 0.4]));
        let text = file.to_text(OWNERS);
        assert_eq!(CarFile::parse(&text).unwrap(), file);
        assert!(text.starts_with("# robot-hat config\n") && text.contains("line_reference = [370.0, 213.0, 909.0]\n"));
        assert!(file.to_text("volume = 3").starts_with("volume = 3\n"));
        assert!(text.contains("picarx_dir_motor = [1, -1]\n") && text.ends_with("\n\n"));
    }
}
