//! A camera's loop, and the requests that wait for it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use futures::channel::oneshot::Sender;

use super::{Camera, Frame, Look, MarkerDetections, Photo};
use crate::control::Task;
use crate::drivers::camera::{CameraDevice, Flips};
use crate::model::{Refusal, Time};

const MAX_WAITING: usize = 16;

pub enum CaptureReply {
    Frame(Sender<Result<Frame, Refusal>>),
    Photo(Sender<Result<Photo, Refusal>>),
    MarkerDetections(Sender<Result<MarkerDetections, Refusal>>),
    Look(Sender<Result<Look, Refusal>>),
    /// Needs no new picture. It is here because saving one may wait for the disk.
    Drawing(Box<Frame>, Sender<Result<Photo, Refusal>>),
}

impl CaptureReply {
    pub fn refuse(self, refusal: Refusal) {
        match self {
            Self::Frame(reply) => _ = reply.send(Err(refusal)),
            Self::Photo(reply) | Self::Drawing(_, reply) => _ = reply.send(Err(refusal)),
            Self::Look(reply) => _ = reply.send(Err(refusal)),
            Self::MarkerDetections(reply) => _ = reply.send(Err(refusal)),
        }
    }

    fn is_wanted(&self) -> bool {
        !match self {
            Self::Frame(reply) => reply.is_canceled(),
            Self::Photo(reply) | Self::Drawing(_, reply) => reply.is_canceled(),
            Self::Look(reply) => reply.is_canceled(),
            Self::MarkerDetections(reply) => reply.is_canceled(),
        }
    }
}

struct CaptureRequest {
    id: u64,
    flips: Flips,
    deadline: Time,
    reply: CaptureReply,
}

/// The waiting requests. One stays here while it is served, so that it can be refused if the camera or disk hangs.
#[derive(Default)]
pub struct Queue {
    requests: VecDeque<CaptureRequest>,
    last_id: u64,
}

impl Queue {
    pub fn push(&mut self, flips: Flips, deadline: Time, reply: CaptureReply) -> Result<(), CaptureReply> {
        self.requests.retain(|request| request.reply.is_wanted());
        if self.requests.len() >= MAX_WAITING {
            return Err(reply);
        }
        self.last_id += 1;
        self.requests.push_back(CaptureRequest { id: self.last_id, flips, deadline, reply });
        Ok(())
    }

    pub fn next_deadline(&self) -> Option<Time> {
        self.requests.front().map(|request| request.deadline)
    }

    pub fn take_overdue(&mut self, now: Time) -> Option<CaptureReply> {
        self.next_deadline().filter(|&deadline| deadline <= now)?;
        self.requests.pop_front().map(|request| request.reply)
    }

    /// The requests that one picture, begun now, can answer.
    fn batch(&mut self) -> Option<(Flips, Vec<u64>)> {
        self.requests.retain(|request| request.reply.is_wanted());
        let flips = self.requests.front()?.flips;
        let alike =
            self.requests.iter().filter(|it| it.flips == flips && !matches!(it.reply, CaptureReply::Drawing(..)));
        Some((flips, alike.map(|request| request.id).collect()))
    }

    fn drawing(&self) -> Option<(u64, Frame)> {
        self.requests.iter().find_map(|request| match &request.reply {
            CaptureReply::Drawing(frame, _) => Some((request.id, Frame::clone(frame))),
            _ => None,
        })
    }

    fn any(&self, batch: &[u64], wants: impl Fn(&CaptureReply) -> bool) -> bool {
        self.requests.iter().any(|request| batch.contains(&request.id) && wants(&request.reply))
    }

    fn take(&mut self, id: u64) -> Option<CaptureReply> {
        let index = self.requests.iter().position(|request| request.id == id)?;
        self.requests.remove(index).map(|request| request.reply)
    }
}

pub struct CaptureLoop {
    pub camera: Arc<Camera>,
    pub device: Box<dyn CameraDevice>,
}

impl Task for CaptureLoop {
    fn step(&mut self, now: Time) -> Time {
        let camera = self.camera.clone();
        let drawing = camera.queue.lock().drawing();
        if let Some((id, frame)) = drawing {
            let photo = Photo::of(&camera, frame);
            if let Some(CaptureReply::Drawing(_, reply)) = camera.queue.lock().take(id) {
                _ = reply.send(photo);
            }
            return now;
        }
        let Some((flips, batch)) = camera.queue.lock().batch() else { return now + Duration::from_secs(60) };
        let (arm_before, frame) = (camera.arm(), self.capture(now, flips));
        let wanted = |kind: fn(&CaptureReply) -> bool| camera.queue.lock().any(&batch, kind);
        let photo = wanted(|reply| matches!(reply, CaptureReply::Photo(_))).then(|| Photo::of(&camera, frame.clone()?));
        let detections = wanted(|reply| matches!(reply, CaptureReply::MarkerDetections(_)))
            .then(|| MarkerDetections::of(&camera, frame.clone()?));
        let look = wanted(|reply| matches!(reply, CaptureReply::Look(_)))
            .then(|| Look::of(&camera, frame.clone()?, arm_before));
        for reply in batch.iter().filter_map(|&id| camera.queue.lock().take(id)) {
            match (reply, &photo, &detections, &look) {
                (CaptureReply::Frame(reply), ..) => _ = reply.send(frame.clone()),
                (CaptureReply::Photo(reply), Some(photo), ..) => _ = reply.send(photo.clone()),
                (CaptureReply::MarkerDetections(reply), _, Some(detections), _) => _ = reply.send(detections.clone()),
                (CaptureReply::Look(reply), .., Some(look)) => _ = reply.send(look.clone()),
                _ => {}
            }
        }
        now
    }
}

impl CaptureLoop {
    fn capture(&mut self, began: Time, flips: Flips) -> Result<Frame, Refusal> {
        let mut picture = self.device.capture(flips);
        for _ in 0..self.camera.config.retries {
            picture = picture.or_else(|_| self.device.capture(flips));
        }
        let frame =
            Frame::of(&self.camera, picture.map_err(|error| self.camera.failure(&error.to_string()))?, flips, began);
        *self.camera.latest.lock() = Some(frame.clone());
        Ok(frame)
    }
}
