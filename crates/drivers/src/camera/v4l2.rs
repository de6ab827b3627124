//! A USB camera, through Video4Linux.
//!
//! It is opened for each picture. So no buffer holds an old frame, a camera that was plugged in
//! again just works, and an idle one costs nothing.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use linuxvideo::format::{PixFormat, PixelFormat};
use linuxvideo::{CapabilityFlags, Device, VideoCaptureDevice};
use reins_config::CameraConfig;
use reins_vision::{Encoding, Picture};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::{CameraDevice, Flips};
use crate::DeviceError;

/// The formats, best first. `None` is JPEG, which leaves room on a USB hub for the servos and a second camera.
const FORMATS: [(&[u8; 4], Option<Encoding>); 9] = [
    (b"MJPG", None),
    (b"JPEG", None),
    (b"YUYV", Some(Encoding::Yuyv)),
    (b"UYVY", Some(Encoding::Uyvy)),
    (b"NV12", Some(Encoding::Nv12)),
    (b"NV21", Some(Encoding::Nv21)),
    (b"RGB3", Some(Encoding::Rgb)),
    (b"BGR3", Some(Encoding::Bgr)),
    (b"GREY", Some(Encoding::Grey)),
];

/// Each USB camera's name and device. A device in `/dev/v4l/by-id` is preferred, since it survives replugging.
pub fn usb_cameras() -> Vec<(String, PathBuf)> {
    let links =
        Vec::from_iter(Path::new("/dev/v4l/by-id").read_dir().into_iter().flatten().flatten().map(|link| link.path()));
    let camera = |path: PathBuf| {
        let found = Device::open(&path).and_then(|device| device.capabilities()).ok()?;
        // A Raspberry Pi has a dozen video devices of its own, none of which gives a picture this way.
        let is_camera = found.device_capabilities().contains(CapabilityFlags::VIDEO_CAPTURE)
            && !found.bus_info().starts_with("platform:");
        let link = links.iter().find(|link| link.canonicalize().is_ok_and(|target| target == path));
        is_camera.then(|| (found.card().to_owned(), link.cloned().unwrap_or(path)))
    };
    (0..64).map(|number| PathBuf::from(format!("/dev/video{number}"))).filter_map(camera).collect()
}

pub struct V4l2(pub CameraConfig);

impl CameraDevice for V4l2 {
    fn capture(&mut self, flips: Flips) -> Result<Picture, DeviceError> {
        let path = self.0.v4l2_device().unwrap_or(Path::new(""));
        self.grab(path).map(|picture| flips.apply(picture)).map_err(|error| {
            let cause = match error.kind() {
                ErrorKind::NotFound => "it is not there".to_owned(),
                ErrorKind::PermissionDenied => "this account is not in the group video".to_owned(),
                ErrorKind::ResourceBusy => "another program is using it".to_owned(),
                _ if error.raw_os_error() == Some(Errno::NOTTY.raw_os_error()) => "it is no video device".to_owned(),
                _ => error.to_string(),
            };
            DeviceError::Failed(format!("{}: {cause}", path.display()))
        })
    }
}

impl V4l2 {
    fn grab(&self, path: &Path) -> io::Result<Picture> {
        let deadline = Instant::now() + Duration::from_secs_f64(self.0.timeout_s);
        let (device, encoding) = self.open(path)?;
        // The camera may have chosen another size.
        let format = device.format();
        let (size, stride) = ([format.width() as usize, format.height() as usize], format.bytes_per_line() as usize);
        let decode = |frame: &[u8]| {
            encoding.map_or_else(|| Picture::decode(frame), |raw| Picture::from_raw(size, stride, raw, frame))
        };
        let mut stream = device.into_stream()?;
        let (mut first_frame, mut trouble) = (None, "no frame came");
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            let left = Timespec::try_from(left).map_err(io::Error::other)?;
            if rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&stream, PollFlags::IN)], Some(&left)))? == 0 {
                break;
            }
            // Some cameras begin with a frame from their last use, so the first never counts.
            let warm = first_frame.is_some_and(|first: Instant| first.elapsed() >= self.0.warm_up());
            first_frame.get_or_insert_with(Instant::now);
            trouble = if warm { "only damaged frames came" } else { "it had not warmed up" };
            let picture = stream.dequeue(|frame| Ok((warm && !frame.is_error()).then(|| decode(&frame))))?;
            if let Some(Ok(picture)) = picture {
                return Ok(picture);
            }
        }
        Err(io::Error::other(format!("{trouble} within {} s", self.0.timeout_s)))
    }

    fn open(&self, path: &Path) -> io::Result<(VideoCaptureDevice, Option<Encoding>)> {
        let device = Device::open(path)?;
        if !device.capabilities()?.device_capabilities().contains(CapabilityFlags::VIDEO_CAPTURE) {
            return Err(io::Error::other(
                "it gives no pictures; a USB camera has two devices, and the first is the one",
            ));
        }
        let offered = device.formats(linuxvideo::BufType::VIDEO_CAPTURE).map(|each| Ok(each?.pixel_format()));
        let offered = offered.collect::<io::Result<Vec<_>>>()?;
        let mut known = FORMATS.iter().map(|&(name, encoding)| (PixelFormat::from_fourcc(*name), encoding));
        let (format, encoding) = known.find(|(format, _)| offered.contains(format)).ok_or_else(|| {
            io::Error::other(format!(
                "its formats {offered:?} cannot be read; a Raspberry Pi camera needs backend rpicam"
            ))
        })?;
        Ok((device.video_capture(PixFormat::new(self.0.width as u32, self.0.height as u32, format))?, encoding))
    }
}
