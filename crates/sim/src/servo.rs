//! One STS3215: its registers, and the shaft that they turn. Angles here are in ticks.

use reins_drivers::feetech::ServoCalibration;
use reins_drivers::feetech::register::{self as reg, Register, alarm, phase};
use reins_model::Range;

const TURN: f64 = reg::TICKS_PER_TURN as f64;
/// The slowest and fastest that it turns, in ticks/s.
const SPEEDS: Range = Range::new(50.0, 3000.0);
/// Thousandths of full drive for each tick of error.
const STIFFNESS: f64 = 5.0;
/// The speed reading is smoothed over about this many seconds.
const SPEED_SMOOTHING: f64 = 0.02;
/// A shaft this near its rest has reached it.
const SETTLED: f64 = 0.01;
/// How fast a load takes a shaft across the gears' play, in ticks/s.
const CROSSING_SPEED: f64 = 100.0;
const EEPROM: usize = reg::FIRST_RAM as usize;

/// The EEPROM of a new 12 V servo with firmware 3.10.
const FACTORY: [u8; EEPROM] = [
    3, 10, 0, 9, 3, 1, 0, 0, 1, 0, 0, 255, 15, 70, 140, 40, 232, 3, 12, 44, // 0 to 19
    47, 32, 32, 0, 16, 0, 1, 1, 54, 1, 0, 85, 0, 0, 20, 200, 80, 0, 200, 0, // 20 to 39
];

/// What the world does to a shaft.
#[derive(Clone, Copy)]
pub struct Mechanics {
    /// Where it is free to turn.
    pub free: Range,
    /// How far its load pulls it from its setpoint.
    pub sag: f64,
    /// How far short of that friction stops it.
    pub friction: f64,
    /// The time constant with which it follows, in seconds.
    pub lag: f64,
    /// How fast it turns when limp, in ticks/s.
    pub fall: f64,
    /// The free play between its gears and itself.
    pub backlash: f64,
    /// The side of that play to which its load pulls it: 1, -1, or 0 for no load.
    pub pull: f64,
}

/// What a servo measures of its surroundings.
#[derive(Clone, Copy, Default)]
pub struct Condition {
    pub celsius: i32,
    pub decivolts: i32,
    pub overloaded: bool,
}

pub struct Sts3215 {
    memory: [u8; 256],
    saved: [u8; EEPROM],
    /// The shaft's angle, in the ticks of the calibration that the arm was built with, whatever is written later.
    pub shaft: f64,
    /// The encoder's reading when the shaft is at 0.
    mounting: f64,
    /// A point that travels to the goal at the goal speed, and that the shaft follows.
    setpoint: f64,
    /// How far the shaft is from the middle of the gears' free play. The encoder is on the shaft.
    play: f64,
    speed: f64,
    strained_seconds: f64,
    condition: Condition,
    /// How many writes it has taken.
    pub writes: u64,
}

impl Sts3215 {
    pub fn new(id: u8, calibration: ServoCalibration, shaft: f64) -> Self {
        let mut servo = Self {
            memory: [0; 256],
            saved: FACTORY,
            shaft,
            mounting: calibration.homing_offset.into(),
            setpoint: shaft,
            play: 0.0,
            speed: 0.0,
            strained_seconds: 0.0,
            condition: Condition::default(),
            writes: 0,
        };
        servo.power_up();
        servo.set(reg::ID, id.into());
        servo.set(reg::HOMING_OFFSET, calibration.homing_offset);
        servo.set(reg::MIN_POSITION, calibration.range_min);
        servo.set(reg::MAX_POSITION, calibration.range_max);
        servo.saved.copy_from_slice(&servo.memory[..EEPROM]);
        servo
    }

    pub fn power_up(&mut self) {
        self.memory = [0; 256];
        self.memory[..EEPROM].copy_from_slice(&self.saved);
        self.set(reg::TORQUE_LIMIT, self.get(reg::MAX_TORQUE));
        self.set(reg::LOCK, 1);
    }

    pub fn get(&self, register: Register) -> i32 {
        register.decode(0, &self.memory)
    }

    fn set(&mut self, register: Register, value: i32) {
        self.memory[register.address.into()..].iter_mut().zip(register.encode(value)).for_each(|(to, byte)| *to = byte);
    }

    pub fn id(&self) -> u8 {
        self.memory[usize::from(reg::ID.address)]
    }

    pub fn powered(&self) -> bool {
        self.get(reg::TORQUE_ENABLE) != 0
    }

    pub fn hold_still(&mut self) {
        let goal: Vec<u8> = reg::GOAL_POSITION.encode(self.position().round() as i32).collect();
        self.write(reg::GOAL_POSITION.address, &goal);
    }

    pub fn set_condition(&mut self, condition: Condition) {
        self.condition = condition;
        self.protect();
    }

    pub fn alarms(&self) -> u8 {
        let Condition { celsius, decivolts, overloaded } = self.condition;
        let volts_allowed = self.get(reg::MIN_VOLTAGE)..=self.get(reg::MAX_VOLTAGE);
        let raised = [
            (alarm::VOLTAGE, !volts_allowed.contains(&decivolts)),
            (alarm::HEAT, celsius > self.get(reg::MAX_TEMPERATURE)),
            (alarm::OVERLOAD, overloaded || self.strained_too_long()),
        ];
        raised.iter().filter(|(_, raised)| *raised).map(|(bit, _)| bit).sum()
    }

    /// Reads its registers, or gives `None` past the end of its memory.
    pub fn read(&mut self, address: u8, count: u8) -> Option<&[u8]> {
        let position = self.position().round() as i32;
        self.set(reg::POSITION, if self.has(phase::MULTI_TURN) { position } else { position % reg::TICKS_PER_TURN });
        self.set(reg::SPEED, ((self.speed / 50.0).round() * 50.0 / self.speed_unit()) as i32);
        self.set(reg::MOVING, (self.get(reg::SPEED) != 0).into());
        self.set(reg::LOAD, self.load() as i32);
        self.set(reg::VOLTAGE, self.condition.decivolts);
        self.set(reg::TEMPERATURE, self.condition.celsius);
        self.set(reg::STATUS, self.alarms().into());
        self.memory[address.into()..].get(..count.into())
    }

    pub fn write(&mut self, address: u8, bytes: &[u8]) {
        let (was_powered, unlocked) = (self.powered(), self.get(reg::LOCK) == 0);
        self.writes += 1;
        let mut goal_written = false;
        for (address, &byte) in (address..=u8::MAX).zip(bytes) {
            if (reg::ID.address..reg::POSITION.address).contains(&address) || address >= 80 {
                self.memory[usize::from(address)] = byte;
                if let Some(saved) = self.saved.get_mut(usize::from(address)).filter(|_| unlocked) {
                    *saved = byte;
                }
            }
            goal_written |= address == reg::GOAL_POSITION.address;
        }
        if self.get(reg::TORQUE_ENABLE) == 128 {
            self.set(reg::HOMING_OFFSET, (self.encoder() - TURN / 2.0).round() as i32);
            self.set(reg::TORQUE_ENABLE, was_powered.into());
        }
        if goal_written {
            self.set(reg::TORQUE_ENABLE, 1);
        }
        if !was_powered {
            (self.setpoint, self.strained_seconds) = (self.shaft, 0.0);
        }
        self.protect();
    }

    /// Its load in thousandths of full drive, positive towards more ticks.
    pub fn load(&self) -> f64 {
        if !self.powered() {
            return 0.0;
        }
        let after_overload = if self.strained_too_long() { self.get(reg::TORQUE_AFTER_OVERLOAD) * 10 } else { 1000 };
        let limit = self.get(reg::TORQUE_LIMIT).min(after_overload);
        Range::symmetric(limit.into()).clamp(self.drive() * STIFFNESS)
    }

    /// Advances the servo, and returns whether anything is still changing.
    pub fn step(&mut self, seconds: f64, mechanics: Mechanics) -> bool {
        let before = (self.shaft, self.setpoint, self.play, self.strained_seconds);
        let travel = if self.powered() { self.driven_travel(seconds, mechanics) } else { mechanics.fall * seconds };
        let travel = self.through_play(travel, seconds, mechanics);
        self.shaft = mechanics.free.clamp(self.shaft + travel);
        let speed = (self.shaft - before.0) / seconds;
        self.speed += (speed - self.speed) * (1.0 - (-seconds / SPEED_SMOOTHING).exp());
        if speed == 0.0 && self.speed.abs() < 10.0 {
            self.speed = 0.0;
        }
        if !self.strained_too_long() {
            let strained = self.load().abs() > f64::from(self.get(reg::OVERLOAD_THRESHOLD) * 10);
            self.strained_seconds = if strained { self.strained_seconds + seconds } else { 0.0 };
        }
        before != (self.shaft, self.setpoint, self.play, self.strained_seconds) || self.speed != 0.0
    }

    /// How far the shaft turns when the gears turn by `travel`. A load keeps it against one side of their play.
    fn through_play(&mut self, travel: f64, seconds: f64, Mechanics { backlash, pull, .. }: Mechanics) -> f64 {
        let shift = if pull == 0.0 { -travel } else { pull * CROSSING_SPEED * seconds };
        let play = Range::symmetric(backlash / 2.0).clamp(self.play + shift);
        travel + play - std::mem::replace(&mut self.play, play)
    }

    /// Puts the shaft there, as a hand does.
    pub fn place(&mut self, shaft: f64) {
        (self.shaft, self.speed) = (shaft, 0.0);
    }

    /// How far the setpoint is from the shaft.
    pub fn drive(&self) -> f64 {
        self.setpoint - self.shaft
    }

    fn driven_travel(&mut self, seconds: f64, Mechanics { sag, friction, lag, .. }: Mechanics) -> f64 {
        let limits = Range::new(self.get(reg::MIN_POSITION).into(), self.get(reg::MAX_POSITION).into());
        // The servo's own frame is a whole number of ticks from the shaft's.
        let goal = limits.clamp(self.get(reg::GOAL_POSITION).into()) + (self.shaft - self.position()).round();
        let reach = self.speed_limit() * seconds;
        self.setpoint = Range::new(self.setpoint - reach, self.setpoint + reach).clamp(goal);
        // Beyond the error that gives full drive, the setpoint waits for the shaft.
        self.setpoint =
            Range::new(self.shaft - 1000.0 / STIFFNESS, self.shaft + 1000.0 / STIFFNESS).clamp(self.setpoint);
        let error = self.setpoint + sag - self.shaft;
        let unresisted = error - Range::symmetric(friction).clamp(error);
        match lag {
            0.0 => unresisted,
            _ if unresisted.abs() < SETTLED => 0.0,
            _ => unresisted * (1.0 - (-seconds / lag).exp()),
        }
    }

    fn protect(&mut self) {
        if self.alarms() & alarm::HEAT & self.get(reg::UNLOAD_ALARMS) as u8 != 0 {
            self.set(reg::TORQUE_ENABLE, 0);
        }
    }

    fn strained_too_long(&self) -> bool {
        self.strained_seconds > f64::from(self.get(reg::OVERLOAD_TIME)) / 100.0
    }

    fn has(&self, phase_bit: i32) -> bool {
        self.get(reg::PHASE) & phase_bit != 0
    }

    fn encoder(&self) -> f64 {
        (self.shaft + self.mounting).rem_euclid(TURN)
    }

    fn position(&self) -> f64 {
        let position = self.encoder() - f64::from(self.get(reg::HOMING_OFFSET));
        if self.has(phase::MULTI_TURN) { position } else { position.rem_euclid(TURN) }
    }

    fn speed_unit(&self) -> f64 {
        if self.has(phase::FINE_SPEED) { 1.0 } else { 50.0 }
    }

    fn speed_limit(&self) -> f64 {
        match self.get(reg::GOAL_SPEED).abs() {
            0 if self.has(phase::ZERO_SPEED_IS_FASTEST) => SPEEDS.max,
            0 => 0.0,
            setting => SPEEDS.clamp(f64::from(setting) * self.speed_unit()),
        }
    }
}
