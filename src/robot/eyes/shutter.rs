//! A camera's loop, and the requests that wait for it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use futures::channel::oneshot::Sender;

use super::{Eye, Photo, Shot, Sighting};
use crate::control::Machine;
use crate::drivers::camera::{Camera, Flips};
use crate::model::{Refusal, Time};

const MAX_WAITING: usize = 16;

pub enum Reply {
    Shot(Sender<Result<Shot, Refusal>>),
    Photo(Sender<Result<Photo, Refusal>>),
    Sighting(Sender<Result<Sighting, Refusal>>),
}

impl Reply {
    pub fn refuse(self, refusal: Refusal) {
        match self {
            Self::Shot(reply) => _ = reply.send(Err(refusal)),
            Self::Photo(reply) => _ = reply.send(Err(refusal)),
            Self::Sighting(reply) => _ = reply.send(Err(refusal)),
        }
    }

    fn is_wanted(&self) -> bool {
        !match self {
            Self::Shot(reply) => reply.is_canceled(),
            Self::Photo(reply) => reply.is_canceled(),
            Self::Sighting(reply) => reply.is_canceled(),
        }
    }
}

struct Request {
    id: u64,
    flips: Flips,
    deadline: Time,
    reply: Reply,
}

/// A request stays in here while it is served, so that it can be refused if the camera or the disk hangs.
#[derive(Default)]
pub struct Queue {
    requests: VecDeque<Request>,
    last_id: u64,
}

impl Queue {
    pub fn push(&mut self, flips: Flips, deadline: Time, reply: Reply) -> Result<(), Reply> {
        self.requests.retain(|request| request.reply.is_wanted());
        if self.requests.len() >= MAX_WAITING {
            return Err(reply);
        }
        self.last_id += 1;
        self.requests.push_back(Request { id: self.last_id, flips, deadline, reply });
        Ok(())
    }

    pub fn next_deadline(&self) -> Option<Time> {
        self.requests.front().map(|request| request.deadline)
    }

    pub fn take_overdue(&mut self, now: Time) -> Option<Reply> {
        self.next_deadline().filter(|&deadline| deadline <= now)?;
        self.requests.pop_front().map(|request| request.reply)
    }

    /// The requests that one picture, begun now, can answer.
    fn batch(&mut self) -> Option<(Flips, Vec<u64>)> {
        self.requests.retain(|request| request.reply.is_wanted());
        let flips = self.requests.front()?.flips;
        Some((flips, self.requests.iter().filter(|request| request.flips == flips).map(|request| request.id).collect()))
    }

    fn any(&self, batch: &[u64], wants: impl Fn(&Reply) -> bool) -> bool {
        self.requests.iter().any(|request| batch.contains(&request.id) && wants(&request.reply))
    }

    fn take(&mut self, id: u64) -> Option<Reply> {
        let index = self.requests.iter().position(|request| request.id == id)?;
        self.requests.remove(index).map(|request| request.reply)
    }
}

pub struct Shutter {
    pub eye: Arc<Eye>,
    pub device: Box<dyn Camera>,
}

impl Machine for Shutter {
    fn step(&mut self, now: Time) -> Time {
        let eye = self.eye.clone();
        let Some((flips, batch)) = eye.queue.lock().batch() else { return now + Duration::from_secs(60) };
        let shot = self.shoot(now, flips);
        let wanted = |kind: fn(&Reply) -> bool| eye.queue.lock().any(&batch, kind);
        let photo = wanted(|reply| matches!(reply, Reply::Photo(_))).then(|| Photo::of(&eye, shot.clone()?));
        let sighting = wanted(|reply| matches!(reply, Reply::Sighting(_))).then(|| Sighting::of(&eye, shot.clone()?));
        if let Some(Ok(sighting)) = &sighting {
            *eye.latest_sighting.lock() = Some(sighting.clone());
        }
        for reply in batch.iter().filter_map(|&id| eye.queue.lock().take(id)) {
            match (reply, &photo, &sighting) {
                (Reply::Shot(reply), ..) => _ = reply.send(shot.clone()),
                (Reply::Photo(reply), Some(photo), _) => _ = reply.send(photo.clone()),
                (Reply::Sighting(reply), _, Some(sighting)) => _ = reply.send(sighting.clone()),
                _ => {}
            }
        }
        now
    }
}

impl Shutter {
    fn shoot(&mut self, began: Time, flips: Flips) -> Result<Shot, Refusal> {
        let mut picture = self.device.capture(flips);
        for _ in 0..self.eye.config.retries {
            picture = picture.or_else(|_| self.device.capture(flips));
        }
        let shot = Shot::of(&self.eye, picture.map_err(|error| self.eye.failure(&error.to_string()))?, began);
        *self.eye.latest.lock() = Some(shot.clone());
        Ok(shot)
    }
}
