//! What can go wrong with the hardware.

use std::time::Duration;

use reins_drivers::feetech::Servo;
use reins_model::Time;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Faults {
    /// The arm's USB cable is out. The servos keep their power and their goals.
    pub bus_gone: bool,
    /// The serial adapter repeats each request.
    pub bus_echoes: bool,
    /// The share of packets that vanish, each way.
    #[schemars(range(min = 0, max = 100))]
    pub packets_lost_percent: f64,
    /// The share of packets that have a bit flipped, each way.
    #[schemars(range(min = 0, max = 100))]
    pub packets_damaged_percent: f64,
    /// The servos ignore sync reads, as some firmware does.
    pub sync_read_broken: bool,
    /// Servos that neither hear nor answer.
    pub servos_gone: Vec<Servo>,
    /// Servos with no supply. They come back limp, with their RAM as at power-up.
    pub servos_unpowered: Vec<Servo>,
    /// Servos that cannot turn.
    pub servos_blocked: Vec<Servo>,
    /// Servos at 68 °C: too hot for reins, but not yet for their own protection.
    pub servos_hot: Vec<Servo>,
    /// Servos at 75 °C, which raise their heat alarm and go limp.
    pub servos_overheated: Vec<Servo>,
    /// Servos that raise their overload alarm.
    pub servos_overloaded: Vec<Servo>,
    /// Servos whose supply is over their limit, and which raise their voltage alarm.
    pub servos_overvolted: Vec<Servo>,
    /// The servos' supply dips under their limit, as a weak one does under load. They raise their voltage alarm.
    pub servo_supply_dips: bool,
    /// Every transfer to the Robot HAT fails.
    pub i2c_gone: bool,
    /// The share of transfers to the Robot HAT that fail.
    #[schemars(range(min = 0, max = 100))]
    pub i2c_lost_percent: f64,
    /// The Robot HAT keeps its outputs and answers nothing, until a reset clears this fault.
    pub hat_stuck: bool,
    /// The Robot HAT restarts once, as in a brown-out.
    pub hat_restarts: bool,
    /// The ultrasonic sensor never hears an echo.
    pub ultrasonic_dead: bool,
    /// The ultrasonic sensor's echo line stays high.
    pub ultrasonic_stuck: bool,
    /// The cameras give no picture.
    pub cameras_gone: bool,
    /// Someone holds the Robot HAT's user button down.
    pub button_pressed: bool,
    /// The battery has this voltage at rest, in place of `car.battery_v`.
    #[schemars(range(min = 0, max = 9.9))]
    pub battery_v: Option<f64>,
}

impl Faults {
    fn add(&mut self, other: &Self) {
        self.bus_gone |= other.bus_gone;
        self.bus_echoes |= other.bus_echoes;
        self.packets_lost_percent += other.packets_lost_percent;
        self.packets_damaged_percent += other.packets_damaged_percent;
        self.sync_read_broken |= other.sync_read_broken;
        self.servos_gone.extend(&other.servos_gone);
        self.servos_unpowered.extend(&other.servos_unpowered);
        self.servos_blocked.extend(&other.servos_blocked);
        self.servos_hot.extend(&other.servos_hot);
        self.servos_overheated.extend(&other.servos_overheated);
        self.servos_overloaded.extend(&other.servos_overloaded);
        self.servos_overvolted.extend(&other.servos_overvolted);
        self.servo_supply_dips |= other.servo_supply_dips;
        self.i2c_gone |= other.i2c_gone;
        self.i2c_lost_percent += other.i2c_lost_percent;
        self.hat_stuck |= other.hat_stuck;
        self.hat_restarts |= other.hat_restarts;
        self.ultrasonic_dead |= other.ultrasonic_dead;
        self.ultrasonic_stuck |= other.ultrasonic_stuck;
        self.cameras_gone |= other.cameras_gone;
        self.button_pressed |= other.button_pressed;
        self.battery_v = other.battery_v.or(self.battery_v);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TimedFaults {
    /// When they begin, in seconds after the simulator starts.
    #[schemars(range(min = 0, max = 1_000_000))]
    pub from_s: f64,
    /// When they end. Unset, they last.
    #[schemars(range(min = 0, max = 1_000_000))]
    pub until_s: Option<f64>,
    #[serde(flatten)]
    pub faults: Faults,
}

/// The moments at which the faults change, and what they become, the earliest last.
pub fn timeline(schedule: &[TimedFaults], start: Time) -> Vec<(Time, Faults)> {
    let mut moments: Vec<f64> =
        schedule.iter().flat_map(|timed| [Some(timed.from_s), timed.until_s]).flatten().collect();
    moments.sort_by(|a, b| b.total_cmp(a));
    moments.dedup();
    let change = |moment: f64| {
        let mut faults = Faults::default();
        let active = |timed: &&TimedFaults| (timed.from_s..timed.until_s.unwrap_or(f64::INFINITY)).contains(&moment);
        schedule.iter().filter(active).for_each(|timed| faults.add(&timed.faults));
        (start + Duration::try_from_secs_f64(moment).unwrap_or_default(), faults)
    };
    moments.into_iter().map(change).collect()
}

/// True that many times in a hundred.
pub fn chance(random: &mut fastrand::Rng, percent: f64) -> bool {
    percent > 0.0 && random.f64() * 100.0 < percent
}
