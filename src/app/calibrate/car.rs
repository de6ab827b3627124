//! Calibrates a PiCar-X. Each trial is an ordinary motion: through the safety core, under the guard.

use std::sync::Arc;

use anyhow::{Context, ensure};

use super::{PendingFile, Person, Terminal};
use crate::app::{Assembly, assemble, hardware};
use crate::config::{ArmDriver, BaseDriver, Config, read_text};
use crate::drivers::Interrupt;
use crate::drivers::port::HatPort;
use crate::drivers::robot_hat::calibration_file::{CarFile, SPEEDS, usual_paths};
use crate::drivers::robot_hat::line::{MIN_CONTRAST, is_like_a_drop};
use crate::drivers::robot_hat::{CarCalibration, Mcu};
use crate::model::{BaseMotion, Caller, Clock, Range, Source, SteadyClock};
use crate::robot::Threads;
use crate::store::StateFolder;

/// The allowed trims, in degrees. Each is tried on the car, where a slip of the finger could jam the steering.
const TRIAL_TRIMS: Range = Range::symmetric(30.0);
const CENTIMETRES: Range = Range::new(1.0, 500.0);

pub(super) trait Trials {
    /// Runs one motion on a car that has this calibration.
    fn run(&mut self, calibration: &CarCalibration, motion: BaseMotion) -> anyhow::Result<()>;

    fn grayscale(&mut self) -> anyhow::Result<[u16; 3]>;
}

struct RealCar<'a> {
    config: Config,
    folder: &'a StateFolder,
}

impl Trials for RealCar<'_> {
    fn run(&mut self, calibration: &CarCalibration, motion: BaseMotion) -> anyhow::Result<()> {
        // A car that is held in the air would see a cliff by its levels, and learns no floor without them.
        let calibration = CarCalibration { cliff_levels: None, ..calibration.clone() };
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, CarFile { calibration, speeds: None }.to_text(""))?;
        self.config.base.calibration = Some(file.path().to_owned());
        let clock: Arc<dyn Clock> = Arc::new(SteadyClock);
        let Assembly { robot, operator, loops } =
            assemble(&self.config, None, clock.clone(), Box::new(self.folder.latch()))?;
        let _threads = Threads::start(loops, &clock, |_| std::process::exit(70))?;
        let call = || robot.call(Caller::new(Source::Cli, "calibrate"));
        // The person's Enter is the GO, and it ends with this one motion.
        operator.go(&call(), Some(0.1))?;
        futures::executor::block_on(robot.submit(call(), motion.into()))?.result?;
        Ok(())
    }

    fn grayscale(&mut self) -> anyhow::Result<[u16; 3]> {
        let hat = HatPort::at(self.config.base.i2c())?;
        let _lock = hat.lock()?;
        Mcu::new(hat.i2c()?, Interrupt::default()).grayscale()?.context("the Robot HAT has just restarted; try again")
    }
}

pub fn calibrate_car(mut config: Config, folder: &StateFolder) -> anyhow::Result<()> {
    ensure!(config.base_driver() == BaseDriver::RobotHat, "this config has no real car; try --config picarx");
    config.arm.driver = Some(ArmDriver::None);
    config.base.lower_limits(|name| std::env::var(name).ok()).map_err(anyhow::Error::msg)?;
    drop(HatPort::at(config.base.i2c())?.lock()?);
    folder.create()?;
    let path =
        hardware::car_path(&config.base)?.or_else(|| usual_paths().pop()).context("there is nowhere to save it")?;
    let (old, mut file) = if path.exists() { (read_text(&path)?, CarFile::load(&path)?) } else { Default::default() };
    let pending_file = PendingFile::begin(&path)?;
    let person = &mut Terminal::open();
    let finished = dialogue(&config, &mut file, &mut RealCar { config: config.clone(), folder }, person);
    // Each step that was completed is worth keeping, whatever became of the next.
    if finished.is_ok() || file != CarFile::parse(&old)? {
        pending_file.finish(&file.to_text(&old), person)?;
    }
    finished
}

pub(super) fn dialogue(
    config: &Config,
    file: &mut CarFile,
    car: &mut impl Trials,
    person: &mut impl Person,
) -> anyhow::Result<()> {
    if person.agrees("Set the trims? The steering and the head will turn.")? {
        file.calibration = trims(file.calibration.clone(), config.base.head, car, person)?;
    }
    if person.agrees("Set the motors' directions?")? {
        file.calibration = directions(config, file.calibration.clone(), car, person)?;
    }
    if person.agrees("Set the cliff levels?")? {
        file.calibration.cliff_levels = cliff_levels(car, person)?;
    }
    if person.agrees("Measure the speeds? You need a ruler and a metre of clear floor.")? {
        file.speeds = speeds(config, &file.calibration, car, person)?.or(file.speeds);
    }
    if let Some(cliff_levels) = file.calibration.cliff_levels
        && person.agrees("Set the levels for following a line? You need a strip of dark tape on the floor.")?
    {
        file.calibration.line_levels = line_levels(cliff_levels, car, person)?;
    }
    Ok(())
}

fn trims(
    mut trial: CarCalibration,
    has_head: bool,
    car: &mut impl Trials,
    person: &mut impl Person,
) -> anyhow::Result<CarCalibration> {
    type Trim = fn(&mut CarCalibration) -> &mut f64;
    let centred = BaseMotion::Head { pan: Some(0.0), tilt: Some(0.0) };
    let servos: [(&str, &str, BaseMotion, Trim); 3] = [
        ("the front wheels point straight", "right", BaseMotion::Steer { angle: 0.0 }, |car| &mut car.steering_trim),
        ("the camera looks straight ahead", "left", centred, |car| &mut car.pan_trim),
        ("the camera is level", "down", centred, |car| &mut car.tilt_trim),
    ];
    for (goal, more, motion, trim) in servos.into_iter().take(if has_head { 3 } else { 1 }) {
        loop {
            car.run(&trial, motion)?;
            let now = *trim(&mut trial);
            let question = format!("The trim is {now}°. Type another (more is {more}), or just Enter when {goal}.");
            let Some(degrees) = person.ask_number(&question, TRIAL_TRIMS)? else { break };
            *trim(&mut trial) = degrees;
        }
    }
    Ok(trial)
}

/// Finds each motor's direction and side. The second run reverses motor 1 alone, which shows its side.
fn directions(
    config: &Config,
    calibration: CarCalibration,
    car: &mut impl Trials,
    person: &mut impl Person,
) -> anyhow::Result<CarCalibration> {
    let motion = BaseMotion::Drive { speed: config.base.min_speed(), seconds: 1.0 };
    let mut run = |reversed| -> anyhow::Result<[bool; 2]> {
        person.ask("Lift the rear wheels off the ground, with nothing close ahead. Press Enter, and watch both.")?;
        car.run(&CarCalibration { reversed, ..calibration.clone() }, motion)?;
        Ok([person.agrees("Did the left one roll forward?")?, person.agrees("And the right one?")?])
    };
    let (plain, flipped) = (run([false, false])?, run([true, false])?);
    let changed = [0, 1].map(|side| plain[side] != flipped[side]);
    ensure!(changed[0] != changed[1], "just one wheel should have changed direction; check both motors' plugs");
    let sides_swapped = changed[1];
    let reversed = if sides_swapped { [!plain[1], !plain[0]] } else { [!plain[0], !plain[1]] };
    Ok(CarCalibration { reversed, sides_swapped, ..calibration })
}

fn cliff_levels(car: &mut impl Trials, person: &mut impl Person) -> anyhow::Result<Option<[f64; 3]>> {
    person.ask(
        "Stand the car on the darkest floor that it will drive on. If it is to follow a line, that is the tape, laid \
         across under all three sensors. Press Enter.",
    )?;
    let floor = car.grayscale()?.map(f64::from);
    person.ask("Hold the car with its nose out over the edge of a table. Press Enter.")?;
    let drop = car.grayscale()?.map(f64::from);
    person.tell(&format!("The floor reads {floor:?}, and the drop {drop:?}."));
    if (0..3).any(|sensor| floor[sensor] - drop[sensor] < MIN_CONTRAST) {
        person.tell("Those are too alike, so cliff sensing is off. Check the sensor's cable, or try a lighter floor.");
        return Ok(None);
    }
    Ok(Some(std::array::from_fn(|sensor| (floor[sensor] + drop[sensor]) / 2.0)))
}

/// It never moves the cliff levels: a tape that reads like a drop is not followed.
fn line_levels(cliff: [f64; 3], car: &mut impl Trials, person: &mut impl Person) -> anyhow::Result<Option<[f64; 3]>> {
    person.ask("Stand the car on the bare floor beside the line. Press Enter.")?;
    let floor = car.grayscale()?.map(f64::from);
    person.ask("Stand it across the line, with all three sensors over the tape. Press Enter.")?;
    let tape = car.grayscale()?.map(f64::from);
    person.tell(&format!("The floor reads {floor:?}, and the tape {tape:?}."));
    let problem = if is_like_a_drop(tape, cliff) {
        "The tape reads like a drop, so the car will follow no line. Set the cliff levels on the tape, or use a lighter one."
    } else if (0..3).any(|sensor| floor[sensor] - tape[sensor] < MIN_CONTRAST) {
        "Those are too alike, so the car will follow no line. Use a darker tape, or a lighter floor."
    } else {
        return Ok(Some(std::array::from_fn(|sensor| floor[sensor].midpoint(tape[sensor]))));
    };
    person.tell(problem);
    Ok(None)
}

/// Measures m/s at speeds 1 and 100. The car never exceeds its limit, so 100 is extrapolated from the two runs.
fn speeds(
    config: &Config,
    calibration: &CarCalibration,
    car: &mut impl Trials,
    person: &mut impl Person,
) -> anyhow::Result<Option<[f64; 2]>> {
    let (fast, seconds) = (config.base.max_speed_percent, config.base.max_seconds);
    let mut measure = |percent: f64| -> anyhow::Result<Option<f64>> {
        person.ask(&format!(
            "Mark where the car stands. Press Enter, and it drives at speed {percent} for {seconds} s."
        ))?;
        car.run(calibration, BaseMotion::Drive { speed: config.base.limits().scale.speed(percent), seconds })?;
        let travelled = person.ask_number("How many centimetres did it go? Just Enter skips this.", CENTIMETRES)?;
        Ok(travelled.map(|centimetres| centimetres / 100.0 / seconds))
    };
    let Some(slowest) = measure(1.0)? else { return Ok(None) };
    let Some(faster) = measure(fast)? else { return Ok(None) };
    let fastest = slowest + (faster - slowest) * 99.0 / (fast - 1.0);
    if fastest - slowest < 0.01 || !SPEEDS.contains(slowest) || !SPEEDS.contains(fastest) {
        person.tell("Those distances give no scale: the second should be the longer. The speeds stay as they were.");
        return Ok(None);
    }
    Ok(Some([slowest, fastest]))
}
