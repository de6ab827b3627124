//! Tells a drop from the floor, for a car whose cliff levels have not been calibrated.

/// A sensor that reads less at rest sees no floor, or one that is too dark to tell from a drop.
const DARKEST_FLOOR: f64 = 80.0;
/// A reading under this share of the floor's is a drop.
const DROP: f64 = 0.2;
/// A level follows a floor that is darker only down to this share of it, so a car that rests half over an edge keeps it.
const DARKER: f64 = 0.5;

/// What each grayscale sensor has read at rest.
#[derive(Default)]
pub struct Floor([Option<f64>; 3]);

impl Floor {
    pub fn learn(&mut self, readings: [Option<f64>; 3]) {
        for (level, reading) in self.0.iter_mut().zip(readings) {
            let least = level.map_or(0.0, |level| level * DARKER).max(DARKEST_FLOOR);
            *level = reading.filter(|&reading| reading >= least).or(*level);
        }
    }

    /// Each sensor's cliff level, once any has seen a floor. One that has not goes by the darkest that another has.
    pub fn cliff_levels(&self) -> Option<[f64; 3]> {
        let darkest = self.0.into_iter().flatten().min_by(f64::total_cmp)?;
        Some(self.0.map(|level| level.unwrap_or(darkest) * DROP))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_are_a_fifth_of_the_floor_and_follow_it_but_not_over_an_edge() {
        let mut floor = Floor::default();
        let mut rest_on = |readings: [f64; 3]| {
            floor.learn(readings.map(Some));
            floor.cliff_levels()
        };
        assert_eq!(rest_on([20.0, 79.0, 20.0]), None);
        assert_eq!(rest_on([20.0, 400.0, 200.0]), Some([40.0, 80.0, 40.0]));
        assert_eq!(rest_on([1000.0, 200.0, 99.0]), Some([200.0, 40.0, 40.0]));
    }
}
