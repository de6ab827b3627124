//! The socket through which `reins sim` lends a hand and a camera. Each connection has one request and one reply.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use serde::{Deserialize, Serialize};

use crate::drivers::DeviceError;
use crate::drivers::camera::{CameraDevice, Flips};
use crate::sim::{Gesture, Simulator};
use crate::vision::Picture;

/// The simulator's camera by the arm.
pub const CAMERA: &str = "table";
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REQUEST_BYTES: u64 = 1 << 10;
const MAX_REPLY_BYTES: u64 = 32 << 20;
const JPEG_QUALITY: u8 = 95;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RehearsalCommand {
    Gesture(Gesture),
    /// Take a picture. The reply is a JPEG, or empty if the camera gives no picture.
    Picture,
}

pub fn serve(simulator: &Simulator, listener: &UnixListener) {
    let mut camera = simulator.camera(CAMERA).ok();
    let mut answer = |mut client: UnixStream| -> anyhow::Result<()> {
        client.set_read_timeout(Some(TIMEOUT)).and(client.set_write_timeout(Some(TIMEOUT)))?;
        match serde_json::from_reader((&client).take(MAX_REQUEST_BYTES))? {
            RehearsalCommand::Gesture(gesture) => simulator.make_gesture(gesture),
            RehearsalCommand::Picture => {
                let picture = camera.as_mut().context("no camera")?.capture(Flips::default())?;
                client.write_all(&picture.to_jpeg(JPEG_QUALITY)?)?;
            }
        }
        Ok(())
    };
    for client in listener.incoming().flatten() {
        let _the_empty_reply_tells = answer(client);
    }
}

fn ask(socket: &Path, request: &RehearsalCommand) -> io::Result<Vec<u8>> {
    let (mut server, mut reply) = (UnixStream::connect(socket)?, Vec::new());
    server.set_read_timeout(Some(TIMEOUT))?;
    server.write_all(&serde_json::to_vec(request)?)?;
    server.shutdown(Shutdown::Write)?;
    server.take(MAX_REPLY_BYTES).read_to_end(&mut reply)?;
    Ok(reply)
}

pub fn make_gesture(socket: &Path, gesture: Gesture) -> anyhow::Result<()> {
    ask(socket, &RehearsalCommand::Gesture(gesture)).map(drop).context("`reins sim` does not answer")
}

pub struct RehearsalCamera(pub PathBuf);

impl CameraDevice for RehearsalCamera {
    fn capture(&mut self, flips: Flips) -> Result<Picture, DeviceError> {
        let picture = ask(&self.0, &RehearsalCommand::Picture).ok().and_then(|jpeg| Picture::decode(&jpeg).ok());
        picture.map(|picture| flips.apply(picture)).ok_or_else(|| DeviceError::Failed("`reins sim` drew none".into()))
    }
}
