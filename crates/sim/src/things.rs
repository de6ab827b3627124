//! The things on the table: what rests on what, and how they fall and slide.

use glam::{DAffine3, DMat3, DVec2, Vec3Swizzles};
use reins_model::{Object, Point, Shape};

use super::colour::word_for;
use super::solid::Solid;
use super::{Block, Colour, ObjectSetup, World};

/// How fast a thing falls, in m/s.
const FALL_SPEED: f64 = 1.0;
/// Things that overlap by less than this only lie against each other.
const SNUG: f64 = 0.0002;
/// The blocks' colours by id, in turn: green, red, blue and purple.
const BLOCKS: [[u8; 3]; 4] = [[60, 165, 80], [205, 55, 45], [55, 100, 205], [150, 80, 185]];

#[derive(Clone)]
pub struct Thing {
    pub object: Object,
    pub rgb: [u8; 3],
    /// How it is turned. Only in the gripper is that more than its yaw.
    rotation: DMat3,
}

impl Thing {
    fn new(object: Object, colour: Option<&Colour>, usual: [u8; 3]) -> Self {
        let rgb = colour.and_then(|colour| colour.rgb().ok()).unwrap_or(usual);
        let rotation = DMat3::from_rotation_z(object.yaw);
        Self { object: Object { colour: word_for(rgb), confidence: 1.0, ..object }, rgb, rotation }
    }

    fn of_block(block: &Block) -> Self {
        let object = Object {
            name: block.name(),
            marker: block.id.try_into().ok(),
            centre: Point::new(block.x_m, block.y_m, 0.0),
            size: Point::splat(block.size_m),
            yaw: block.yaw_deg.to_radians(),
            ..Object::default()
        };
        Self::new(object, block.colour.as_ref(), BLOCKS[block.id as usize % BLOCKS.len()])
    }

    fn of_object(setup: &ObjectSetup) -> Self {
        let object = Object {
            name: setup.name.clone(),
            shape: setup.shape,
            centre: Point::new(setup.x_m, setup.y_m, 0.0),
            size: setup.size().into(),
            yaw: setup.yaw_deg.to_radians(),
            ..Object::default()
        };
        Self::new(object, setup.colour.as_ref(), BLOCKS[1])
    }

    pub fn pose(&self) -> DAffine3 {
        DAffine3 { matrix3: self.rotation, translation: self.object.centre }
    }

    pub fn set_pose(&mut self, pose: DAffine3) {
        (self.rotation, self.object.centre) = (pose.matrix3, pose.translation);
        self.object.yaw = pose.x_axis.xy().to_angle();
    }

    /// Stands it upright, facing along `yaw`.
    pub fn turn_to(&mut self, yaw: f64) {
        (self.rotation, self.object.yaw) = (DMat3::from_rotation_z(yaw), yaw);
    }

    pub fn solid(&self) -> Solid {
        Solid { shape: self.object.shape, pose: self.pose(), half: self.object.size / 2.0 }
    }

    /// The height at which it bears another thing, if it is under that one's centre. A cup bears on its rim what is
    /// too wide for it.
    fn bears(&self, other: &Object) -> Option<f64> {
        let own = &self.object;
        let is_under = own.bottom() < other.bottom() - SNUG && own.distance_from_above(other.centre.xy()) <= 0.0;
        let fits = || other.size.x.max(other.size.y) <= own.size.x - 2.0 * Object::WALL;
        is_under.then(|| if fits() { own.surface() } else { own.top() }).filter(|&height| height < other.centre.z)
    }
}

pub struct Things {
    pub all: Vec<Thing>,
    pub table_z: f64,
}

impl Things {
    /// Sets down the blocks and then the objects, except that a block in a cup must come after it.
    pub fn new(world: &World, table_z: f64) -> Self {
        let objects: Vec<Thing> = world.objects.iter().map(Thing::of_object).collect();
        let (in_cups, blocks): (Vec<_>, Vec<_>) = world.blocks.iter().map(Thing::of_block).partition(|block| {
            let mut cups = objects.iter().filter(|thing| thing.object.shape == Shape::Cup);
            let Object { size, centre, .. } = block.object;
            cups.any(|cup| size.x < cup.object.size.x && cup.object.distance_from_above(centre.xy()) <= 0.0)
        });
        let mut things = Self { all: Vec::new(), table_z };
        blocks.into_iter().chain(objects).chain(in_cups).for_each(|thing| things.set_down(thing));
        things
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.all.iter().position(|thing| thing.object.name == name)
    }

    /// Adds a thing, upright, on top of whatever is at its x and y.
    pub fn set_down(&mut self, mut thing: Thing) {
        thing.turn_to(thing.object.yaw);
        thing.object.centre.z = f64::INFINITY;
        thing.object.centre.z = self.resting_height(&thing.object);
        self.all.push(thing);
    }

    /// The height of a thing's centre when it rests on what is under it now.
    pub fn resting_height(&self, object: &Object) -> f64 {
        self.all.iter().filter_map(|under| under.bears(object)).fold(self.table_z, f64::max) + object.size.z / 2.0
    }

    /// A thing, and all that rests on it or in it, directly or not.
    pub fn pile(&self, base: usize) -> Vec<usize> {
        let (mut pile, mut done) = (vec![base], 0);
        while let Some(&under) = pile.get(done) {
            for (index, Thing { object, .. }) in self.all.iter().enumerate() {
                let rests = self.all[under].bears(object).is_some_and(|height| object.bottom() < height + SNUG);
                if rests && !pile.contains(&index) {
                    pile.push(index);
                }
            }
            done += 1;
        }
        pile
    }

    /// Lets all but the `held` fall, and returns whether any moved.
    pub fn fall(&mut self, seconds: f64, held: &[usize]) -> bool {
        let mut moved = false;
        for index in (0..self.all.len()).filter(|index| !held.contains(index)) {
            let before = self.all[index].object.centre.z;
            let after = (before - FALL_SPEED * seconds).max(self.resting_height(&self.all[index].object));
            self.all[index].object.centre.z = after;
            moved |= after != before;
        }
        moved
    }

    /// Slides a thing with its pile, and with it whatever that runs into, other than the `held`.
    pub fn slide(&mut self, first: usize, by: DVec2, held: &[usize]) {
        let (mut sliding, mut done, by) = (self.pile(first), 0, by.extend(0.0));
        while let Some(&pusher) = sliding.get(done) {
            let before = self.all[pusher].solid().grown(-SNUG);
            for (index, other) in self.all.iter().map(Thing::solid).enumerate() {
                if !sliding.contains(&index) && before.moved(by).meets(&other) && !before.meets(&other) {
                    let pile: Vec<_> = self.pile(index).into_iter().filter(|it| !sliding.contains(it)).collect();
                    sliding.extend(pile);
                }
            }
            done += 1;
        }
        for index in sliding.into_iter().filter(|index| !held.contains(index)) {
            self.all[index].object.centre += by;
        }
    }
}
