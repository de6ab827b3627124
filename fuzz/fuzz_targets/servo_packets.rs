//! The arm's driver on a bus that answers anything.
//!
//! An input is one byte, and then the answer to each request after its length. If the first byte is
//! odd the checksums are mended, so that a change reaches the driver.
#![no_main]

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::mpsc;
use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use reins::arm::Trajectory;
use reins::drivers::feetech::FeetechArm;
use reins::drivers::feetech::packet::{Decoder, MAX_DATA, Packet};
use reins::drivers::wire::Serial;
use reins::drivers::{ArmDevice, DeviceError, Interrupt};
use reins::model::Time;
use reins_core::testing::permit;
use reins_fuzz::{Rig, seed};

/// `answer` turns a request into all that is heard after it.
struct Wire<F> {
    answer: F,
    unread: VecDeque<u8>,
}

impl<F: FnMut(&[u8]) -> Vec<u8> + Send> Serial for Wire<F> {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        assert_eq!(packets(bytes, bytes.len()).len(), 1, "the driver sent {bytes:?}");
        self.unread.extend((self.answer)(bytes));
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8], _: Duration) -> io::Result<usize> {
        self.unread.read(buffer)
    }

    fn discard_input(&mut self) -> io::Result<()> {
        self.unread.clear();
        Ok(())
    }
}

fn packets(bytes: &[u8], at_a_time: usize) -> Vec<Packet> {
    let (mut decoder, mut found) = (Decoder::default(), Vec::new());
    for part in bytes.chunks(at_a_time) {
        decoder.push(part);
        found.extend(std::iter::from_fn(|| decoder.pop(MAX_DATA)));
    }
    found
}

fn mend_checksums(mut bytes: &mut [u8]) {
    while let [0xFF, 0xFF, _, length, ..] = *bytes
        && let Some([_, _, summed @ .., checksum]) = bytes.split_off_mut(..usize::from(length) + 4)
    {
        *checksum = !summed.iter().fold(0, |sum: u8, byte| sum.wrapping_add(*byte));
    }
}

/// Whether every step worked.
fn use_arm(answer: impl FnMut(&[u8]) -> Vec<u8> + Send + 'static) -> Result<(), DeviceError> {
    let mut arm = FeetechArm::open(Box::new(Wire { answer, unread: VecDeque::new() }), Interrupt::default())?;
    let mut steps = Vec::new();
    for seconds in [0.0, 0.02] {
        let now = Time::from(seconds);
        let reading = arm.sense(now)?;
        assert!(reading.joints.iter().all(|angle| angle.abs() < std::f64::consts::TAU), "{reading:?}");
        assert!((0.0..=1.0).contains(&reading.opening), "{reading:?}");
        let path = Trajectory::between(reading.joints, reading.joints.map(|angle| angle + 0.1), 1.0, 4.0);
        steps.extend([arm.follow(permit(now), &path, seconds), arm.grip(permit(now), 0.5)]);
    }
    steps.extend([arm.hold(Time::from(0.04)), arm.release(Time::from(0.04))]);
    steps.into_iter().collect()
}

/// What the emulated servos answer.
fn sample() -> Vec<u8> {
    let (mut servos, (heard, answers)) = (Rig::start().simulator.serial(), mpsc::channel());
    let listening = move |request: &[u8]| {
        let mut answer = vec![0; u8::MAX.into()];
        servos.send(request).unwrap();
        let length = servos.receive(&mut answer, Duration::ZERO).unwrap();
        answer.truncate(length);
        heard.send([&[length as u8], &answer[..]].concat()).unwrap();
        answer
    };
    use_arm(listening).unwrap();
    answers.iter().flatten().collect()
}

fuzz_target!(init: seed("servo_packets", [0, 1].map(|mended| [vec![mended], sample()].concat())), |input: &[u8]| {
    let [first, stream @ ..] = input else { return };
    assert_eq!(packets(stream, usize::from(*first) + 1), packets(stream, input.len()));

    let (mended, mut stream) = (first % 2 == 1, VecDeque::from(stream.to_vec()));
    let _ = use_arm(move |_| {
        let length = stream.pop_front().map_or(0, usize::from).min(stream.len());
        let mut answer: Vec<u8> = stream.drain(..length).collect();
        if mended {
            mend_checksums(&mut answer);
        }
        answer
    });
});
