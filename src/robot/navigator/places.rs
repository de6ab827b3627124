//! Saves and finds places by name, away from the threads that answer a stop.

use futures::channel::oneshot;
use parking_lot::Mutex;

use super::Navigator;
use crate::control::Notify;
use crate::model::{Code, Pose2, Refusal, rounded, shortened};
use crate::robot::Receiver;
use crate::store::{FrameId, Place, Places};

const MAX_PLACES: usize = 100;
const MAX_NAME: usize = 64;
const MAX_WAITING: usize = 16;

type PlaceRequest = Box<dyn FnOnce(&mut Places) + Send>;

pub struct PlaceStore {
    pub notify: Notify,
    places: Mutex<Places>,
    requests: Mutex<Vec<PlaceRequest>>,
}

impl PlaceStore {
    pub fn new(places: Places) -> Self {
        Self { notify: Notify::default(), places: Mutex::new(places), requests: Mutex::default() }
    }

    pub fn serve(&self) {
        let requests = std::mem::take(&mut *self.requests.lock());
        requests.into_iter().for_each(|request| request(&mut self.places.lock()));
    }

    fn ask<T: Send + 'static>(
        &self,
        request: impl FnOnce(&mut Places) -> Result<T, Refusal> + Send + 'static,
    ) -> Receiver<Result<T, Refusal>> {
        let ((answer, receiver), mut requests) = (oneshot::channel(), self.requests.lock());
        if requests.len() < MAX_WAITING {
            requests.push(Box::new(move |places| _ = answer.send(request(places))));
            self.notify.notify();
        } else {
            let _ = answer.send(Err(Refusal::new(Code::Busy, "The disk is slow to answer. Try again in a moment.")));
        }
        receiver
    }
}

impl Navigator {
    /// Checks a place's name, and gives it without the spaces around it.
    pub fn check_name(name: &str) -> Result<&str, Refusal> {
        let name = name.trim();
        if (1..=MAX_NAME).contains(&name.chars().count()) && !name.contains(char::is_control) {
            return Ok(name);
        }
        let message = format!(
            "name is {:?}, but must be one line, of a length in the range 1 to {MAX_NAME}. Pick one such as kitchen.",
            shortened(name, MAX_NAME)
        );
        Err(Refusal::new(Code::OutOfRange, message))
    }

    /// Saves a place whose `name` has passed [`Self::check_name`]. The answer is the place that it replaced.
    pub fn save_place(&self, name: &str, pose: Pose2) -> Receiver<Result<Option<Place>, Refusal>> {
        let (x_m, y_m, yaw_deg) = (rounded(pose.x, 4), rounded(pose.y, 4), rounded(pose.yaw.to_degrees(), 2));
        let place = Place { name: name.to_owned(), x_m, y_m, yaw_deg, frame: self.frame() };
        self.place_store.ask(move |store| {
            let mut places = load(store)?;
            let old = places.iter().position(|old| is_called(old, &place.name));
            let replaced = old.map(|index| places[index].clone());
            match old {
                Some(index) => places[index] = place,
                None if places.len() < MAX_PLACES => places.push(place),
                None => {
                    let message = format!("The car knows {MAX_PLACES} places, which is its most. Save over one.");
                    return Err(Refusal::new(Code::OutOfRange, message));
                }
            }
            store.store(places).map(|()| replaced).map_err(|error| {
                let message = format!("The place cannot be saved: {error}. Tell the user to check the disk.");
                Refusal::new(Code::Device, message)
            })
        })
    }

    /// The places that the car can still find.
    pub fn places(&self) -> Receiver<Result<Vec<Place>, Refusal>> {
        let frame = self.frame();
        self.place_store.ask(move |store| Ok(load(store)?.into_iter().filter(|place| place.frame == frame).collect()))
    }

    /// Finds a place by name. It refuses one that was measured from something that the car no longer has.
    pub fn find_place(&self, name: &str) -> Receiver<Result<Place, Refusal>> {
        let (name, frame) = (name.trim().to_owned(), self.frame());
        self.place_store.ask(move |store| {
            let places = load(store)?;
            match places.iter().find(|place| is_called(place, &name)) {
                Some(place) if place.frame == frame => Ok(place.clone()),
                Some(place) => Err(lost(place)),
                None => Err(unknown(&name, &places, &frame)),
            }
        })
    }
}

fn is_called(place: &Place, name: &str) -> bool {
    place.name.to_lowercase() == name.to_lowercase()
}

fn load(store: &Places) -> Result<Vec<Place>, Refusal> {
    store.load().map_err(|error| {
        let next = "Nothing was changed. Ask the user to mend or remove it.";
        Refusal::new(Code::Device, format!("The file of places cannot be read: {error}. {next}"))
    })
}

fn unknown(name: &str, places: &[Place], frame: &FrameId) -> Refusal {
    let listed = |place: &Place| {
        format!("{:?}{}", shortened(&place.name, MAX_NAME), if place.frame == *frame { "" } else { " (lost)" })
    };
    let known = match places {
        [] => "None has been saved: call save_place where the car should come back to.".to_owned(),
        _ => format!("The places are: {}.", places.iter().map(listed).collect::<Vec<_>>().join(", ")),
    };
    Refusal::new(Code::NotFound, format!("There is no place {:?}. {known}", shortened(name, MAX_NAME)))
}

fn lost(Place { name, frame, .. }: &Place) -> Refusal {
    let cause = match frame {
        FrameId::Odometry { .. } => "by odometry alone, whose origin has been lost in a restart",
        FrameId::Room => "by the room's markers, which the car no longer goes by",
        FrameId::Map => "on Nav2's map, which the car no longer goes by",
    };
    let next = "Drive there with the user's help, and call save_place again.";
    Refusal::new(Code::NotFound, format!("The place {name:?} was saved {cause}. {next}"))
}
