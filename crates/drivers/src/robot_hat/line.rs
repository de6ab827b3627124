//! Reads a dark line on the floor with the grayscale sensors.

use reins_model::LineReading;

/// The least by which two surfaces' readings must differ for them to be told apart.
pub const MIN_CONTRAST: f64 = 30.0;
/// A sensor is wholly on the tape, or wholly off it, when it reads this share under or over its level.
const TRANSITION: f64 = 0.35;

/// Whether something that reads so little could pass for a drop.
pub fn is_like_a_drop(readings: [f64; 3], cliff_levels: [f64; 3]) -> bool {
    readings.iter().zip(cliff_levels).any(|(reading, cliff)| reading - cliff < MIN_CONTRAST)
}

pub(super) fn read_line(readings: [Option<f64>; 3], levels: Option<[f64; 3]>, cliff: Option<[f64; 3]>) -> LineReading {
    match (readings, levels, cliff) {
        (_, None, _) => LineReading::Uncalibrated,
        (_, Some(levels), Some(cliff)) if is_like_a_drop(levels, cliff) => LineReading::LikeADrop,
        ([Some(left), Some(middle), Some(right)], Some(levels), Some(_)) => {
            let share = |reading: f64, level: f64| (0.5 + (1.0 - reading / level) / (2.0 * TRANSITION)).clamp(0.0, 1.0);
            LineReading::Shares([share(left, levels[0]), share(middle, levels[1]), share(right, levels[2])])
        }
        _ => LineReading::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_read_only_by_levels_that_are_clear_of_the_cliff_levels() {
        let read = |levels, cliff| read_line([900.0, 600.0, 300.0].map(Some), levels, cliff);
        assert_eq!(read(Some([600.0; 3]), Some([570.0; 3])), LineReading::Shares([0.0, 0.5, 1.0]));
        assert_eq!(read(Some([600.0; 3]), Some([200.0, 571.0, 200.0])), LineReading::LikeADrop);
        assert_eq!(read(Some([600.0; 3]), None), LineReading::Unknown);
        assert_eq!(read(None, Some([200.0; 3])), LineReading::Uncalibrated);
    }
}
