//! Feetech's packets: `FF FF id length code data.. checksum`, in both directions.

pub const BROADCAST: u8 = 0xFE;

pub const PING: u8 = 0x01;
pub const READ: u8 = 0x02;
pub const WRITE: u8 = 0x03;
pub const SYNC_READ: u8 = 0x82;
pub const SYNC_WRITE: u8 = 0x83;

/// The most data bytes in a packet. It has 250 bytes at most, six of which are not data.
pub const MAX_DATA: usize = 244;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packet {
    pub id: u8,
    /// The instruction of a request, or the alarm bits of a reply.
    pub code: u8,
    pub data: Vec<u8>,
}

fn checksum(bytes: &[u8]) -> u8 {
    !bytes.iter().fold(0, |sum: u8, byte| sum.wrapping_add(*byte))
}

impl Packet {
    pub fn new(id: u8, code: u8, data: impl Into<Vec<u8>>) -> Self {
        Self { id, code, data: data.into() }
    }

    pub fn encode(&self) -> Vec<u8> {
        debug_assert!(self.data.len() <= MAX_DATA);
        let mut bytes = vec![0xFF, 0xFF, self.id, self.data.len() as u8 + 2, self.code];
        bytes.extend(&self.data);
        bytes.push(checksum(&bytes[2..]));
        bytes
    }
}

/// Finds the packets in a stream of bytes, whatever lies between them.
#[derive(Default)]
pub struct Decoder {
    pending: Vec<u8>,
}

impl Decoder {
    pub fn push(&mut self, bytes: &[u8]) {
        self.pending.extend(bytes);
    }

    /// The next sound packet with at most `max_data` bytes of data. A tight bound keeps a damaged
    /// length from swallowing the packets behind it.
    pub fn pop(&mut self, max_data: usize) -> Option<Packet> {
        for start in 0..self.pending.len() {
            let rest = &self.pending[start..];
            let size = match *rest {
                [0xFF, 0xFF, 0..=BROADCAST, length, ..] if (2..=max_data + 2).contains(&length.into()) => {
                    usize::from(length) + 4
                }
                [0xFF] | [0xFF, 0xFF] | [0xFF, 0xFF, _] => usize::MAX,
                _ => continue,
            };
            let Some(bytes) = rest.get(..size) else {
                self.pending.drain(..start);
                return None;
            };
            if checksum(&bytes[2..size - 1]) == bytes[size - 1] {
                let packet = Packet::new(bytes[2], bytes[4], &bytes[5..size - 1]);
                self.pending.drain(..start + size);
                return Some(packet);
            }
        }
        self.pending.clear();
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(text: &str) -> Vec<u8> {
        hex::decode(text.replace(' ', "")).unwrap()
    }

    #[test]
    fn requests_are_the_bytes_of_feetechs_manual() {
        let cases = [
            (Packet::new(1, PING, []), "FF FF 01 02 01 FB"),
            (Packet::new(1, READ, [56, 2]), "FF FF 01 04 02 38 02 BE"),
            (Packet::new(1, WRITE, [42, 0, 8]), "FF FF 01 05 03 2A 00 08 C4"),
            (Packet::new(BROADCAST, SYNC_READ, [56, 2, 1, 2, 3, 4, 5, 6]), "FF FF FE 0A 82 38 02 01 02 03 04 05 06 26"),
            (
                Packet::new(BROADCAST, SYNC_WRITE, [42, 2, 1, 0, 8, 2, 0xE8, 3]),
                "FF FF FE 0A 83 2A 02 01 00 08 02 E8 03 52",
            ),
        ];
        for (packet, expected) in cases {
            assert_eq!(packet.encode(), bytes(expected));
        }
    }

    #[test]
    fn a_packet_is_found_behind_noise_and_damage_one_byte_at_a_time() {
        let mut decoder = Decoder::default();
        let mut found = Vec::new();
        for byte in bytes("00 FF 12 FF FF 02 04 00 18 05 00 FF FF 03 F0 00 FF FF FF 01 04 00 18 05 DD") {
            decoder.push(&[byte]);
            found.extend(decoder.pop(2));
        }
        assert_eq!(found, [Packet::new(1, 0, [0x18, 0x05])]);
    }

    #[test]
    fn endless_noise_takes_no_more_room_than_one_packet() {
        let (mut decoder, mut random) = (Decoder::default(), fastrand::Rng::with_seed(1));
        for _ in 0..20_000 {
            decoder.push(&[if random.bool() { 0xFF } else { random.u8(..) }]);
            while decoder.pop(MAX_DATA).is_some() {}
            assert!(decoder.pending.len() < 250);
        }
    }
}
