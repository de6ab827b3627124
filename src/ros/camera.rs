//! A camera that is an image topic.
//!
//! It has a hidden node of its own, which spins only while a picture is wanted. So no frame is ever
//! unpacked on the thread that carries a stop.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant, SystemTime};

use futures::StreamExt;
use futures::stream::BoxStream;
use r2r::QosProfile;
use r2r::qos::ReliabilityPolicy;
use r2r::sensor_msgs::msg::{CompressedImage, Image};

use super::{context, names_of, seconds_of, take_next};
use crate::config::CameraConfig;
use crate::drivers::DeviceError;
use crate::drivers::camera::{CameraDevice, Flips, Freshness};
use crate::model::shortened;
use crate::vision::{Encoding, Picture};

const SPIN: Duration = Duration::from_millis(50);

enum ImageMessage {
    Raw(Image),
    Compressed(CompressedImage),
}

pub struct TopicCamera {
    /// Subscriptions, by whether they are reliable. They are kept, as r2r ends one only in a spin that gets a frame.
    feeds: HashMap<bool, BoxStream<'static, ImageMessage>>,
    node: r2r::Node,
    /// Its full name, after remapping.
    topic: String,
    config: CameraConfig,
}

impl TopicCamera {
    pub fn new(name: &str, config: &CameraConfig) -> anyhow::Result<Self> {
        let node = r2r::Node::create(context::start()?, &format!("_reins_camera_{name}"), "")?;
        let topic = names_of(&node)?.topic(&config.topic);
        Ok(Self { feeds: HashMap::new(), node, topic, config: config.clone() })
    }

    /// Subscribes, reliably if a publisher offers it. Best effort hears every publisher, but loses most large frames.
    fn subscribe(&mut self) -> r2r::Result<()> {
        // r2r asserts on the QoS that another node announces.
        let ask = AssertUnwindSafe(|| self.node.get_publishers_info_by_topic(&self.topic, false));
        let publishers = catch_unwind(ask).ok().and_then(Result::ok).unwrap_or_default();
        let reliable = publishers.iter().any(|each| each.qos_profile.reliability == ReliabilityPolicy::Reliable);
        if let Entry::Vacant(feed) = self.feeds.entry(reliable) {
            let qos = if reliable { QosProfile::default() } else { QosProfile::sensor_data() }.keep_last(1);
            feed.insert(match self.topic.ends_with("/compressed") {
                true => self.node.subscribe(&self.config.topic, qos)?.map(ImageMessage::Compressed).boxed(),
                false => self.node.subscribe(&self.config.topic, qos)?.map(ImageMessage::Raw).boxed(),
            });
        }
        Ok(())
    }

    fn grab(&mut self) -> Result<Picture, String> {
        let (began, timeout) = (Instant::now(), self.config.timeout_s);
        let mut freshness = Freshness::new(wall_seconds(), self.config.warm_up(), timeout);
        let mut trouble = "no frame came";
        while began.elapsed().as_secs_f64() < timeout {
            self.subscribe().map_err(|error| error.to_string())?;
            self.node.spin_once(SPIN);
            for frame in self.feeds.values_mut().filter_map(take_next) {
                match freshness.check(frame.stamp(), wall_seconds(), began.elapsed()) {
                    Ok(()) => return frame.picture(),
                    Err(why) => trouble = why,
                }
            }
        }
        Err(format!("in {timeout} s, {trouble}"))
    }
}

impl CameraDevice for TopicCamera {
    fn capture(&mut self, flips: Flips) -> Result<Picture, DeviceError> {
        let picture = self.grab().map_err(|cause| DeviceError::Failed(format!("{}: {cause}", self.topic)))?;
        Ok(flips.apply(picture))
    }
}

impl ImageMessage {
    fn stamp(&self) -> f64 {
        let (Self::Raw(Image { header, .. }) | Self::Compressed(CompressedImage { header, .. })) = self;
        seconds_of(&header.stamp)
    }

    fn picture(self) -> Result<Picture, String> {
        match self {
            Self::Compressed(image) => Picture::decode(&image.data),
            Self::Raw(Image { width, height, step, encoding, data, .. }) => {
                Picture::from_raw([width as usize, height as usize], step as usize, encoding_of(&encoding)?, &data)
            }
        }
        .map_err(|error| format!("its frame is unusable ({error})"))
    }
}

fn encoding_of(name: &str) -> Result<Encoding, String> {
    Ok(match name.to_lowercase().as_str() {
        "mono8" | "8uc1" => Encoding::Grey,
        "rgb8" => Encoding::Rgb,
        "bgr8" | "8uc3" => Encoding::Bgr,
        "rgba8" => Encoding::Rgba,
        "bgra8" | "8uc4" => Encoding::Bgra,
        "yuyv" | "yuv422_yuy2" => Encoding::Yuyv,
        "uyvy" | "yuv422" => Encoding::Uyvy,
        "nv12" => Encoding::Nv12,
        "nv21" => Encoding::Nv21,
        "nv24" => Encoding::Nv24,
        "bayer_rggb8" => Encoding::Bayer { red: [0, 0] },
        "bayer_grbg8" => Encoding::Bayer { red: [1, 0] },
        "bayer_gbrg8" => Encoding::Bayer { red: [0, 1] },
        "bayer_bggr8" => Encoding::Bayer { red: [1, 1] },
        _ => return Err(format!("the encoding {:?} cannot be read; use a topic in rgb8", shortened(name, 40))),
    })
}

fn wall_seconds() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}
