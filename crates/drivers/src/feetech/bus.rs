//! Exchanges on a half-duplex bus that loses, damages and sometimes echoes packets.

use std::io;
use std::time::Duration;

use super::Servo;
use super::packet::{self, BROADCAST, Decoder, Packet};
use super::register::{Register, TORQUE_ENABLE};
use crate::wire::Serial;
use crate::{DeviceError, Interrupt};

type Result<T> = std::result::Result<T, DeviceError>;

/// The longest that a stop waits for the bus.
const SLICE: Duration = Duration::from_millis(1);
/// Silent slices before a reply counts as lost. Some USB adapters sit on bytes for 16 ms.
const TIMEOUT: usize = 20;
/// A line that never falls silent is given up on after this many reads.
const MAX_READS: usize = 512;
/// Tries for each exchange. With one packet in twenty lost each way, a servo misses them all once in 10⁸.
const TRIES: usize = 8;
/// No servo of an arm has this ID, so whatever answers a ping to it is the adapter's echo.
const UNUSED_ID: u8 = 0xFD;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// Gives way to a stop.
    Routine,
    MakingSafe,
}

/// A run of one servo's registers.
#[derive(Clone, Debug)]
pub struct Block {
    first: u8,
    bytes: Vec<u8>,
    /// The reply's alarm bits. They arrive beside good data, and do not spoil it.
    pub alarms: u8,
}

impl Block {
    /// The value of a register, which must be one of those that were read.
    pub fn get(&self, register: Register) -> i32 {
        register.decode(self.first, &self.bytes)
    }
}

pub struct Bus {
    wire: Box<dyn Serial>,
    interrupt: Interrupt,
    /// The adapter repeats each request. An echoed ping looks just like a reply with the voltage alarm.
    echoes: bool,
    /// Sync reads in a row that nothing answered, though single reads worked.
    failed_sync_reads: usize,
    /// Which servos missed all their tries when last read.
    gone: [bool; 6],
    /// For each servo, whether something came back when it was last asked alone, but was no sound packet.
    garbled: [bool; 6],
}

fn port_failed(error: io::Error) -> DeviceError {
    DeviceError::Failed(format!("the arm's serial port failed: {error}"))
}

impl Bus {
    pub fn open(wire: Box<dyn Serial>, interrupt: Interrupt) -> Result<Self> {
        let mut bus =
            Self { wire, interrupt, echoes: false, failed_sync_reads: 0, gone: [false; 6], garbled: [false; 6] };
        bus.echoes = bus.ping(UNUSED_ID)?.is_some();
        Ok(bus)
    }

    /// Pings once, and gives the alarm bits of the servo that answers.
    pub fn ping(&mut self, id: u8) -> Result<Option<u8>> {
        let replies = self.exchange(&Packet::new(id, packet::PING, []), &[id], 0, Priority::Routine)?;
        Ok(replies.first().map(|reply| reply.code))
    }

    /// Reads from `first` to `last` of each servo, or names those that do not answer.
    pub fn read(&mut self, servos: &[Servo], registers: [Register; 2], priority: Priority) -> Result<Vec<Block>> {
        let blocks = self.read_those_present(servos, registers, priority)?;
        self.require_all(servos, &blocks)?;
        Ok(blocks.into_iter().flatten().collect())
    }

    pub fn read_those_present(
        &mut self,
        servos: &[Servo],
        registers: [Register; 2],
        priority: Priority,
    ) -> Result<Vec<Option<Block>>> {
        let mut blocks = self.read_once(servos, registers, priority)?;
        let sync_read_failed = servos.len() > 1 && blocks.iter().all(Option::is_none);
        // A single servo has just had its first try.
        let mut tries = TRIES - usize::from(servos.len() == 1);
        for (servo, block) in servos.iter().zip(&mut blocks).filter(|(_, block)| block.is_none()) {
            // One that is known to be gone must not hold up the watch on the others.
            for _ in 0..if self.gone[servo.index()] { 1 } else { tries } {
                *block = self.read_once(&[*servo], registers, priority)?.pop().flatten();
                if block.is_some() {
                    break;
                }
            }
            // Once one servo is gone the others get fewer tries, so a dead bus is known soon.
            tries = if block.is_some() { tries } else { 2 };
        }
        servos.iter().zip(&blocks).for_each(|(servo, block)| self.gone[servo.index()] = block.is_none());
        if sync_read_failed && blocks.iter().any(Option::is_some) {
            self.failed_sync_reads = self.failed_sync_reads.saturating_add(1);
        }
        Ok(blocks)
    }

    /// Reads the servos in one exchange at most, with no retry.
    pub fn read_once(
        &mut self,
        servos: &[Servo],
        [first, last]: [Register; 2],
        priority: Priority,
    ) -> Result<Vec<Option<Block>>> {
        let span = [first.address, last.end() - first.address];
        let ids: Vec<u8> = servos.iter().map(|servo| servo.id()).collect();
        let request = match ids[..] {
            [id] => Packet::new(id, packet::READ, span),
            [_, ..] if self.failed_sync_reads < 2 * TRIES => {
                Packet::new(BROADCAST, packet::SYNC_READ, [&span[..], &ids].concat())
            }
            // Some firmware never answers a sync read. Waiting for it each time would halve the loop's rate.
            _ => return Ok(vec![None; ids.len()]),
        };
        let mut replies = self.exchange(&request, &ids, span[1].into(), priority)?;
        if ids.len() > 1 && !replies.is_empty() {
            self.failed_sync_reads = 0;
        }
        let block = |id: &u8| {
            let reply = replies.swap_remove(replies.iter().position(|reply| reply.id == *id)?);
            Some(Block { first: first.address, bytes: reply.data, alarms: reply.code })
        };
        Ok(ids.iter().map(block).collect())
    }

    /// Writes one register of the servo with any ID, EEPROM included, and waits for its reply.
    pub fn write(&mut self, id: u8, register: Register, value: i32) -> Result<()> {
        let data: Vec<u8> = [register.address].into_iter().chain(register.encode(value)).collect();
        let request = Packet::new(id, packet::WRITE, data);
        for _ in 0..TRIES {
            if !self.exchange(&request, &[id], 0, Priority::Routine)?.is_empty() {
                return Ok(());
            }
        }
        Err(DeviceError::Failed(format!("servo {id} does not answer")))
    }

    /// Writes adjoining registers of several servos in one packet. Nothing confirms it.
    pub fn sync_write<const N: usize>(
        &mut self,
        registers: [Register; N],
        values: &[(Servo, [i32; N])],
        priority: Priority,
    ) -> Result<()> {
        let mut data = vec![registers[0].address, registers[N - 1].end() - registers[0].address];
        for (servo, values) in values {
            data.push(servo.id());
            data.extend(registers.iter().zip(values).flat_map(|(register, value)| register.encode(*value)));
        }
        self.give_way(priority)?;
        self.wire.send(&Packet::new(BROADCAST, packet::SYNC_WRITE, data).encode()).map_err(port_failed)
    }

    /// Writes until each servo reads back its value. One that is gone does not keep the rest from it.
    pub fn write_confirmed(&mut self, register: Register, values: &[(Servo, i32)], priority: Priority) -> Result<()> {
        let mut pending: Vec<_> = values.iter().map(|&(servo, value)| (servo, [value])).collect();
        let mut all_answered = Ok(());
        for _ in 0..TRIES {
            if pending.is_empty() {
                break;
            }
            self.sync_write([register], &pending, priority)?;
            let servos: Vec<Servo> = pending.iter().map(|(servo, _)| *servo).collect();
            let blocks = self.read_those_present(&servos, [register; 2], priority)?;
            all_answered = all_answered.and(self.require_all(&servos, &blocks));
            let mut read_back = blocks.iter().map(|block| block.as_ref().map(|block| block.get(register)));
            pending.retain(|(_, [value])| read_back.next().flatten().is_some_and(|read| read != *value));
        }
        match pending.first() {
            None => all_answered,
            Some((servo, [value])) => Err(DeviceError::Failed(format!(
                "{} does not take {value} in its register {}",
                servo.label(),
                register.address
            ))),
        }
    }

    /// Turns their torque off, and reads that back.
    pub fn release(&mut self, servos: &[Servo]) -> Result<()> {
        // Once more than the confirmed write does: finding out that a packet was lost takes far longer.
        let zeros: Vec<_> = servos.iter().map(|&servo| (servo, [0])).collect();
        self.sync_write([TORQUE_ENABLE], &zeros, Priority::MakingSafe)?;
        let zeros: Vec<_> = servos.iter().map(|&servo| (servo, 0)).collect();
        self.write_confirmed(TORQUE_ENABLE, &zeros, Priority::MakingSafe)
    }

    /// Whether the servo was last heard only as damaged packets.
    pub fn is_garbled(&self, servo: Servo) -> bool {
        self.garbled[servo.index()]
    }

    /// Fails if any servo gave no answer, and names those.
    pub(super) fn require_all<T>(&self, servos: &[Servo], answers: &[Option<T>]) -> Result<()> {
        let silent: Vec<Servo> =
            servos.iter().zip(answers).filter(|(_, answer)| answer.is_none()).map(|(&servo, _)| servo).collect();
        let labels = || silent.iter().map(|servo| servo.label()).collect::<Vec<_>>().join(", ");
        Err(DeviceError::Failed(match (silent.iter().find(|&&servo| self.is_garbled(servo)), silent.len()) {
            (_, 0) => return Ok(()),
            (Some(servo), _) => format!(
                "the replies of servo {} arrive with bad checksums; several servos may share that ID, as new ones do, \
                 or a cable may be loose",
                servo.id()
            ),
            (None, 1) => format!("{} does not answer", labels()),
            (None, 6) => "no servo of the arm answers; check its power and its cable".into(),
            (None, _) => format!("{} do not answer", labels()),
        }))
    }

    fn give_way(&self, priority: Priority) -> Result<()> {
        if priority == Priority::Routine { self.interrupt.check() } else { Ok(()) }
    }

    /// Sends a request, and collects one reply of `size` bytes from each of `ids`, which answer in order.
    fn exchange(&mut self, request: &Packet, ids: &[u8], size: usize, priority: Priority) -> Result<Vec<Packet>> {
        self.give_way(priority)?;
        let sent = request.encode();
        self.wire.discard_input().and_then(|()| self.wire.send(&sent)).map_err(port_failed)?;
        let (mut decoder, mut buffer) = (Decoder::default(), [0; 256]);
        let mut replies: Vec<Packet> = Vec::new();
        let (mut echo_due, mut silent_slices) = (self.echoes, 0);
        let mut heard = 0;
        for _ in 0..MAX_READS {
            let count = self.wire.receive(&mut buffer, SLICE).map_err(port_failed)?;
            silent_slices += usize::from(count == 0);
            heard += count;
            decoder.push(&buffer[..count]);
            while let Some(packet) = decoder.pop(size.max(request.data.len())) {
                if packet == *request && (echo_due || request.code != packet::PING) {
                    echo_due = false;
                } else if packet.code < 0x80 && packet.data.len() == size && ids.contains(&packet.id) {
                    replies.retain(|earlier| earlier.id != packet.id);
                    replies.push(packet);
                }
            }
            if silent_slices >= TIMEOUT || replies.iter().any(|reply| Some(&reply.id) == ids.last()) {
                break;
            }
            self.give_way(priority)?;
        }
        if let Some(servo) = Servo::ALL.into_iter().find(|servo| ids == [servo.id()]) {
            self.garbled[servo.index()] = replies.is_empty() && heard > if self.echoes { sent.len() } else { 0 };
        }
        Ok(replies)
    }
}
