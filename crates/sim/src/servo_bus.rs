//! The servos' side of the serial bus: bytes in, bytes out.

use std::time::Duration;

use reins_drivers::feetech::packet::{self, BROADCAST, Decoder, MAX_DATA, Packet};
use reins_drivers::feetech::{Servo, register};
use reins_model::Time;

use super::Faults;
use super::faults::chance;
use super::servo::Sts3215;

/// A packet that stays unfinished for this long is forgotten.
const PACKET_TIMEOUT: Duration = Duration::from_millis(100);

pub struct ServoBus {
    decoder: Decoder,
    last_heard: Time,
    random: fastrand::Rng,
}

impl ServoBus {
    pub fn new(seed: u64) -> Self {
        Self { decoder: Decoder::default(), last_heard: Time::ZERO, random: fastrand::Rng::with_seed(seed) }
    }

    /// Takes any part of the host's stream, and gives what the host then hears.
    pub fn receive(&mut self, now: Time, bytes: &[u8], servos: &mut [Sts3215; 6], faults: &Faults) -> Vec<u8> {
        if now - std::mem::replace(&mut self.last_heard, now) > PACKET_TIMEOUT {
            self.decoder = Decoder::default();
        }
        let mut heard = if faults.bus_echoes { bytes.to_vec() } else { Vec::new() };
        let connected = |servo: &Servo| !faults.servos_gone.contains(servo) && !faults.servos_unpowered.contains(servo);
        let mut servos: Vec<_> = servos.iter_mut().zip(Servo::ALL).filter(|(_, name)| connected(name)).collect();
        self.decoder.push(bytes);
        while let Some(request) = self.decoder.pop(MAX_DATA) {
            // A servo ignores a damaged request, so that is a lost one too.
            let lost = chance(&mut self.random, faults.packets_lost_percent + faults.packets_damaged_percent);
            if lost || (request.code == packet::SYNC_READ && faults.sync_read_broken) {
                continue;
            }
            for (request, answered) in one_by_one(request) {
                let addressed = servos.iter_mut().filter(|(servo, _)| [servo.id(), BROADCAST].contains(&request.id));
                let replies: Vec<Packet> = addressed.filter_map(|(servo, _)| execute(servo, &request)).collect();
                if let (Some(reply), true) = (replies.first(), answered) {
                    heard.extend(self.transmit(reply, replies.len() > 1, faults));
                }
            }
        }
        heard
    }

    /// A reply's bytes as the host hears them. Servos that share an ID talk over each other.
    fn transmit(&mut self, reply: &Packet, collides: bool, faults: &Faults) -> Vec<u8> {
        if chance(&mut self.random, faults.packets_lost_percent) {
            return Vec::new();
        }
        let mut bytes = reply.encode();
        if collides || chance(&mut self.random, faults.packets_damaged_percent) {
            let place = self.random.usize(..bytes.len());
            bytes[place] ^= 1 << self.random.u8(..8);
        }
        bytes
    }
}

/// A sync instruction as the plain ones that it stands for, each with whether it is answered.
fn one_by_one(request: Packet) -> Vec<(Packet, bool)> {
    match (request.id, request.code, request.data.as_slice()) {
        (BROADCAST, packet::SYNC_READ, &[address, count, ref ids @ ..]) => {
            ids.iter().map(|&id| (Packet::new(id, packet::READ, [address, count]), true)).collect()
        }
        (BROADCAST, packet::SYNC_WRITE, &[address, count, ref parts @ ..]) => {
            let write = |part: &[u8]| (Packet::new(part[0], packet::WRITE, [&[address], &part[1..]].concat()), false);
            parts.chunks_exact(usize::from(count) + 1).map(write).collect()
        }
        (id, code, _) => vec![(request, id != BROADCAST || code == packet::PING)],
    }
}

fn execute(servo: &mut Sts3215, request: &Packet) -> Option<Packet> {
    let id = servo.id();
    let data = match (request.code, request.data.as_slice()) {
        (packet::PING, []) => Vec::new(),
        (packet::READ, &[address, count]) if usize::from(count) <= MAX_DATA => servo.read(address, count)?.to_vec(),
        (packet::WRITE, &[address, ref bytes @ ..]) => {
            servo.write(address, bytes);
            (servo.get(register::RESPONSE_LEVEL) != 0).then(Vec::new)?
        }
        _ => return None,
    };
    Some(Packet::new(id, servo.alarms(), data))
}
