//! What the arm does to the things on the table: it grips, carries, pushes and touches them.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DAffine3, DVec2, Vec3Swizzles};
use reins_model::{ArmModel, Frames, Joints, Point};

use super::body::{Body, Piece};
use super::jaws::Jaws;
use super::solid::Solid;
use super::things::{Thing, Things};
use super::world::TABLE;

/// A held thing may be this far into another, or the table, and only rest on it.
const RESTING: f64 = 0.001;
/// A held thing that has moved this far along the table is dragged.
const DRAGGED: f64 = 0.003;
/// Solids this near are in contact, so a thing that was pushed clear of a finger still touches it.
const NEAR: f64 = 0.0001;
/// A push clears this much overlap beyond the pusher's own travel. A finger that is deeper in came from above.
const PUSH_SLACK: f64 = 0.001;
/// A part that goes further than this in one step was put there by a person, and pushes nothing.
const LEAP: f64 = 0.02;
/// A contact is listed for this many seconds more, so that none falls between two lines of the trace.
const LINGER: f64 = 0.02;

/// A thing that the jaw would meet, and the opening at which it would stall on it.
#[derive(Clone, Copy)]
pub struct Catch {
    index: usize,
    pub opening: f64,
}

struct Held {
    catch: Catch,
    /// Its pose in the hand's frame.
    grasp: DAffine3,
    /// Where it met the table, while it is on it.
    landed: Option<DVec2>,
}

pub struct Desk {
    /// The arm, in its URDF's own angles.
    pub model: ArmModel,
    body: Arc<Body>,
    pub things: Things,
    /// What the jaws hold, or would if they closed.
    pub catch: Option<Catch>,
    held: Option<Held>,
    /// The arm's frames and opening at the last step.
    links: Frames,
    opening: f64,
    /// Nothing moved in the last step, so while the arm is still there is nothing to work out.
    at_rest: bool,
    /// The names of what is touched, and the seconds for which each stays listed.
    contacts: BTreeMap<String, f64>,
}

impl Desk {
    pub fn new(model: ArmModel, things: Things, joints: &Joints, opening: f64) -> Self {
        let (body, links) = (Body::of(&model).into(), model.link_frames(joints, opening));
        let mut desk = Self {
            model,
            body,
            things,
            catch: None,
            held: None,
            links,
            opening,
            at_rest: false,
            contacts: BTreeMap::new(),
        };
        desk.look_again();
        desk
    }

    pub fn touching(&self) -> impl Iterator<Item = &str> {
        self.contacts.keys().map(String::as_str)
    }

    pub fn held(&self) -> Option<&Thing> {
        self.held.as_ref().map(|held| &self.things.all[held.catch.index])
    }

    /// The things that the gripper does not carry.
    pub fn loose_things(&self) -> impl Iterator<Item = &Thing> {
        let load = self.load();
        self.things.all.iter().enumerate().filter(move |(index, _)| !load.contains(index)).map(|(_, thing)| thing)
    }

    /// Moves the table under the arm, with all that stands on it.
    pub fn shift(&mut self, by: DAffine3) {
        let load = self.load();
        for (_, thing) in self.things.all.iter_mut().enumerate().filter(|(index, _)| !load.contains(index)) {
            thing.set_pose(by * thing.pose());
        }
        self.at_rest = false;
    }

    /// Whether the arm's moving links, or what it holds, meet a solid.
    pub fn meets(&self, solid: &Solid) -> bool {
        let mut pieces = self.body.pieces_below(&self.links, f64::INFINITY).filter(|(piece, _)| piece.link > 0);
        pieces.any(|(piece, _)| piece.meets(solid, 0.0)) || self.held().is_some_and(|held| held.solid().meets(solid))
    }

    fn load(&self) -> Vec<usize> {
        self.held.as_ref().map(|held| self.things.pile(held.catch.index)).unwrap_or_default()
    }

    /// Takes a thing off the table, or out of the gripper.
    pub fn take(&mut self, name: &str) -> Option<Thing> {
        let index = self.things.index_of(name)?;
        self.held = self.held.take().filter(|held| held.catch.index != index);
        if let Some(held) = &mut self.held {
            held.catch.index -= usize::from(held.catch.index > index);
        }
        let thing = self.things.all.remove(index);
        self.look_again();
        Some(thing)
    }

    pub fn set_down(&mut self, thing: Thing) {
        self.things.set_down(thing);
        self.look_again();
    }

    /// Works out the contacts afresh, with no time passing.
    fn look_again(&mut self) {
        self.contacts.clear();
        (self.at_rest, self.catch) = (false, self.held.as_ref().map(|held| held.catch));
        self.step(0.0, self.links, self.opening, self.held.is_some());
        self.at_rest = false;
    }

    /// Follows the arm to a new pose, and returns whether anything changed. `pinches` says that the jaw has stalled on
    /// [`Self::catch`].
    pub fn step(&mut self, seconds: f64, links: Frames, opening: f64, pinches: bool) -> bool {
        let is_still = *links == *self.links;
        if is_still && self.at_rest && pinches == self.held.is_some() {
            return false;
        }
        let before = std::mem::replace(&mut self.links, links);
        let closes = opening < std::mem::replace(&mut self.opening, opening);
        let (jaws, body) = (Jaws::new(&self.model, &links, opening), self.body.clone());
        let mut touched = Vec::new();
        let mut changed = pinches != self.held.is_some();
        if let (Some(catch), None) = (self.catch, &self.held) {
            touched.extend(self.meet_jaw(catch.index, &jaws, closes));
        }
        self.grip(pinches);
        let (load, mut pieces, mut on_table) = self.carry();
        changed |= self.things.fall(seconds, &load);

        let highest = self.things.all.iter().map(|thing| thing.object.top()).fold(self.things.table_z, f64::max);
        for (piece, bottom) in body.pieces_below(&links, highest + body.rounding + NEAR) {
            on_table |= bottom < self.things.table_z + body.rounding + NEAR && piece.link > body.level_links;
            pieces.push((piece, false));
        }
        for index in (0..self.things.all.len()).filter(|index| load.first() != Some(index)) {
            // The jaw's boxes are fatter than the jaw, whose face `meet_jaw` has dealt with.
            let is_caught = self.catch.is_some_and(|catch| catch.index == index);
            let is_carried = load.contains(&index);
            let counts = |(piece, is_load): &&(Piece, bool)| {
                !(is_caught && piece.link > self.model.chain.hand || is_carried && *is_load)
            };
            let solid = self.things.all[index].solid();
            let near = pieces.iter().filter(counts).map(|(piece, _)| *piece);
            let near: Vec<Piece> = near.filter(|piece| piece.meets(&solid, NEAR)).collect();
            if !near.is_empty() {
                touched.push(index);
            }
            if let Some(by) = push(&near, &solid, &before, &links).filter(|_| !is_carried) {
                self.things.slide(index, by, &load);
            }
        }
        self.catch = self.held.as_ref().map(|held| held.catch).or_else(|| self.find_catch(&jaws));
        changed |= self.list(seconds, &touched, on_table);
        self.at_rest = is_still && !changed;
        changed
    }

    fn find_catch(&self, jaws: &Jaws) -> Option<Catch> {
        let (index, fit) = jaws.nearest_between(self.things.all.iter().map(|thing| &thing.object))?;
        let opening = self.model.opening_for(fit.squared.map_or(fit.width, |(_, width)| width))?;
        Some(Catch { index, opening })
    }

    /// Lets the jaw slide a thing towards the fixed finger, and square it there. Returns the thing if the jaw bumps
    /// it, which a jaw that closes on it does not.
    fn meet_jaw(&mut self, index: usize, jaws: &Jaws, closes: bool) -> Option<usize> {
        let mut fit = jaws.fit(&self.things.all[index].object);
        if let Some((yaw, _)) = fit.squared.filter(|_| closes && jaws.gap < fit.width) {
            self.things.all[index].turn_to(yaw);
            fit = jaws.fit(&self.things.all[index].object);
        }
        let overlap = fit.room + fit.width - jaws.gap - if closes { 0.0 } else { self.body.rounding };
        // Where both fingers move, the first may be the one that meets it.
        if self.model.centres() && fit.room < 0.0 {
            self.things.slide(index, jaws.across * fit.room.max(overlap).min(0.0).abs(), &[]);
        }
        if overlap.min(fit.room) > 0.0 {
            self.things.slide(index, -jaws.across * overlap.min(fit.room), &[]);
        }
        (!closes && overlap > -NEAR).then_some(index)
    }

    fn grip(&mut self, pinches: bool) {
        match (self.catch.filter(|_| pinches), &self.held) {
            (Some(catch), None) => {
                let thing = &self.things.all[catch.index];
                self.contacts.remove(&thing.object.name);
                let grasp = self.links[self.model.chain.hand].inverse() * thing.pose();
                self.held = Some(Held { catch, grasp, landed: None });
            }
            (None, Some(held)) => {
                let thing = &mut self.things.all[held.catch.index];
                thing.turn_to(thing.object.yaw);
                self.held = None;
            }
            _ => {}
        }
    }

    /// Moves the held thing and its pile with the hand. Returns them, their solids, each marked as part of the load,
    /// and whether the load is pressed on the table or dragged along it.
    fn carry(&mut self) -> (Vec<usize>, Vec<(Piece<'static>, bool)>, bool) {
        let Some(held) = &mut self.held else { return Default::default() };
        let (link, index) = (self.model.chain.hand, held.catch.index);
        let (load, from) = (self.things.pile(index), self.things.all[index].object.clone());
        let mut pose = self.links[link] * held.grasp;
        // What it is pressed on holds it up, but its contacts are those of the place where the hand would have it.
        let pressed = (self.things.resting_height(&from) - pose.translation.z).max(0.0);
        pose.translation.z += pressed;
        load.iter().for_each(|&it| self.things.all[it].object.centre += pose.translation - from.centre);
        self.things.all[index].set_pose(pose);

        let solid = |index: usize| self.things.all[index].solid().moved(Point::NEG_Z * pressed);
        let (depth, place) = (self.things.table_z - solid(index).bottom(), pose.translation.xy());
        held.landed = (depth > -NEAR).then(|| held.landed.unwrap_or(place));
        let on_table = depth > RESTING || held.landed.is_some_and(|landed| landed.distance(place) > DRAGGED);
        let pieces =
            load.iter().map(|&it| (Piece { link, solid: solid(it).grown(-RESTING), hull: None }, true)).collect();
        (load, pieces, on_table)
    }

    /// Brings the list of contacts up to date, and returns whether it is still changing.
    fn list(&mut self, seconds: f64, touched: &[usize], on_table: bool) -> bool {
        let mut changed = false;
        self.contacts.values_mut().for_each(|left| *left -= seconds);
        let names = touched.iter().map(|&index| self.things.all[index].object.name.as_str());
        for name in names.chain(on_table.then_some(TABLE)) {
            changed |= self.contacts.insert(name.to_owned(), LINGER).is_none();
        }
        changed |= self.contacts.values().any(|&left| left < LINGER);
        self.contacts.retain(|_, left| *left > 0.0);
        changed
    }
}

/// How far the pieces that have moved sideways into a thing slide it: along their own way, until it is clear of them.
fn push(pieces: &[Piece], thing: &Solid, before: &Frames, now: &Frames) -> Option<DVec2> {
    let Piece { link, solid, .. } = pieces.iter().find(|piece| piece.meets(thing, 0.0))?;
    let point = solid.nearest_to(thing.pose.translation);
    let travel = point - (before[*link] * now[*link].inverse()).transform_point3(point);
    let sideways = travel.xy().length();
    if sideways <= travel.z.abs() / 2.0 || !(1e-9..LEAP).contains(&sideways) {
        return None;
    }
    let way = travel.xy() / sideways;
    let clears = |by: f64| !pieces.iter().any(|piece| piece.meets(&thing.moved((way * by).extend(0.0)), 0.0));
    let (mut short, mut enough) = (0.0, Some(sideways + PUSH_SLACK).filter(|&most| clears(most))?);
    while enough - short > NEAR / 4.0 {
        let middle = f64::midpoint(short, enough);
        (short, enough) = if clears(middle) { (short, middle) } else { (middle, enough) };
    }
    Some(way * enough)
}
