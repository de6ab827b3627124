//! The simulator's cameras: the arm's table and the car's room, in perspective.

use std::sync::Arc;

use anyhow::Context;
use glam::{DAffine3, DVec2, DVec3, dvec2, dvec3};
use reins_config::{CameraConfig, Carrier, MarkersConfig};
use reins_drivers::DeviceError;
use reins_drivers::camera::{CameraDevice, Flips, Mount, lens_of};
use reins_model::{ArmModel, Object, Shape};
use reins_vision::render::{Paint, Scene, add_noise};
use reins_vision::sheet::{self, BoardMarker};
use reins_vision::{Dictionary, Intrinsics, Picture};

use super::mount::deck;
use super::room::{BOX_HEIGHT, WALL_HEIGHT};
use super::simulator::Setup;
use super::things::Thing;
use super::{Area, Simulator, World};

const SKY: [u8; 3] = [205, 215, 225];
const TABLE: Paint = Paint::Mottled { colour: [170, 135, 95], tile: 0.05 };
const FLOOR: Paint = Paint::Mottled { colour: [140, 125, 110], tile: 0.1 };
const WALL: Paint = Paint::Mottled { colour: [195, 195, 180], tile: 0.1 };
const BOX: Paint = Paint::Mottled { colour: [185, 130, 65], tile: 0.04 };
const VOID: Paint = Paint::Plain([15, 15, 20]);
const TAPE: Paint = Paint::Plain([25, 25, 25]);
const PAPER: Paint = Paint::Plain([245, 245, 245]);
const PLASTIC: Paint = Paint::Plain([235, 190, 50]);
const SERVO: Paint = Paint::Plain([45, 45, 50]);
/// A marker stands this far off its wall, so that it shows though its place was rounded.
const OFF_WALL: f64 = 0.001;
/// The paper around a marker, as a share of its size.
const MARGIN: f64 = 0.2;
/// The noise in a picture, in grey levels.
const GRAIN: f64 = 2.0;

struct SimCamera {
    simulator: Simulator,
    setup: Arc<Setup>,
    dictionary: Dictionary,
    lens: Intrinsics,
    mount: Mount,
    taken: u64,
}

impl Simulator {
    pub fn world(&self) -> &World {
        &self.setup.world
    }

    /// Opens a camera. It is where the simulator's own config says, whatever its user's config does.
    pub fn camera(&self, name: &str) -> anyhow::Result<Box<dyn CameraDevice>> {
        let setup = self.setup.clone();
        let config: CameraConfig = setup.config.cameras().remove(name).context("the simulator has no such camera")?;
        let lens = lens_of(&config)?.context("it has no lens")?.scaled_to(config.width, config.height)?;
        let mount = Mount::of(&config).context("it has no position_m")?;
        let dictionary = setup.config.markers.dictionary.parse()?;
        Ok(Box::new(SimCamera { simulator: self.clone(), setup, dictionary, lens, mount, taken: 0 }))
    }
}

impl CameraDevice for SimCamera {
    fn capture(&mut self, flips: Flips) -> Result<Picture, DeviceError> {
        // Copied, so that the world goes on while the picture is drawn.
        let now = self.simulator.physics();
        let (things, model) = (now.arm.desk.things.all.clone(), now.arm.desk.model.clone());
        let (joints, opening, mount, arm_frame) = (now.arm.joints(), now.arm.opening(), now.mount, now.arm_frame());
        let (car, [pan, tilt], gone) = (now.car.pose, now.car.head_deg(), now.faults.cameras_gone);
        drop(now);
        if gone {
            return Err(DeviceError::Failed("its cable is unplugged".into()));
        }
        let mut camera = self.mount.optical(model.tip_frame(&joints), -pan.to_radians(), tilt.to_radians());
        let mut scene = Scene::new(SKY);
        let is_on_arm = self.mount.carrier.is_arm();
        camera = if is_on_arm { arm_frame } else { car.frame() } * camera;
        if !is_on_arm || mount.is_some() {
            self.draw_room(&mut scene);
        }
        if is_on_arm || mount.is_some() {
            self.draw_table(&mut scene, arm_frame, &things);
        }
        if is_on_arm {
            draw_arm(&mut scene, &model, arm_frame, &model.link_frames(&joints, opening));
            mount.iter().map(deck).for_each(|deck| scene.add_box(arm_frame * deck.pose, deck.half * 2.0, SERVO));
        }
        self.taken += 1;
        let seed = self.setup.world.seed.rotate_left(32) ^ self.taken;
        Ok(flips.apply(add_noise(scene.render(&self.lens, camera), GRAIN, seed)))
    }
}

impl SimCamera {
    /// Draws the table, unless the arm is on the car, and what is on it. `arm_frame` takes the things into the scene.
    fn draw_table(&self, scene: &mut Scene, arm_frame: DAffine3, things: &[Thing]) {
        let (arm, face_up) = (&self.setup.config.arm, DAffine3::from_rotation_z(-90f64.to_radians()));
        let table_z = arm.table_z + arm_frame.translation.z;
        if arm.mount.is_none() {
            scene.add_quad(lying(dvec3(0.2, 0.0, table_z), 0.0), DVec2::splat(1.2 + 4.0 * arm.further_out()), TABLE);
        }
        if self.simulator.physics().has_sheet {
            let (size, origin) = (sheet::size(), DVec3::Z * table_z);
            scene.add_quad(lying(sheet::middle().extend(table_z), 0.0), dvec2(size.y, size.x), PAPER);
            sheet::board().for_each(|it| scene.add_marker(it.pose(origin), it.marker, BoardMarker::SIZE, 0.0));
        }
        for marker in &self.setup.world.table_markers {
            let pose = lying(dvec3(marker.x_m, marker.y_m, table_z), marker.yaw_deg.to_radians());
            self.draw_marker(scene, pose * face_up, marker.id, marker.size_m, Carrier::ArmBase);
        }
        for thing in things {
            let (pose, Object { shape, size, marker, .. }) = (arm_frame * thing.pose(), &thing.object);
            match shape {
                Shape::Box => scene.add_box(pose, *size, Paint::Plain(thing.rgb)),
                Shape::Cylinder => scene.add_cylinder(pose, size.x, size.z, thing.rgb),
                Shape::Ball => scene.add_ball(pose.translation, size.x, thing.rgb),
                Shape::Cup => scene.add_cup(pose, size.x, size.z, Object::WALL, thing.rgb),
            }
            if let Some(id) = *marker {
                let top = pose * DAffine3::from_translation(DVec3::Z * size.z / 2.0) * face_up;
                self.draw_marker(scene, top, id, None, Carrier::ArmBase);
            }
        }
    }

    fn draw_room(&self, scene: &mut Scene) {
        let world = &self.setup.world;
        scene.add_quad(lying(dvec3(world.car.x_m, world.car.y_m, 0.0), 0.0), DVec2::splat(60.0), FLOOR);
        for (line, [from, to]) in world.lines.iter().flat_map(|line| line.pieces().map(move |ends| (line, ends))) {
            let size = dvec2(from.distance(to) + line.width_m / 2.0, line.width_m);
            scene.add_quad(lying(from.midpoint(to).extend(0.0), (to - from).to_angle()), size, TAPE);
        }
        for (centre, size) in world.cliffs.iter().map(extent) {
            scene.add_quad(lying(centre.extend(0.0), 0.0), size, VOID);
        }
        for wall in &world.walls {
            let (from, to) = (DVec2::from(wall.from_m), DVec2::from(wall.to_m));
            let pose = standing(from.midpoint(to).extend(WALL_HEIGHT / 2.0), (to - from).perp().to_angle());
            scene.add_quad(pose, dvec2(from.distance(to), WALL_HEIGHT), WALL);
        }
        for (centre, size) in world.boxes.iter().map(extent) {
            scene.add_box(lying(centre.extend(BOX_HEIGHT / 2.0), 0.0), size.extend(BOX_HEIGHT), BOX);
        }
        for marker in &world.markers {
            let pose = standing(dvec3(marker.x_m, marker.y_m, marker.z_m), marker.yaw_deg.to_radians());
            let pose = pose * DAffine3::from_translation(DVec3::Z * OFF_WALL);
            self.draw_marker(scene, pose, marker.id, marker.size_m, Carrier::Car);
        }
    }

    /// Draws a marker, unless the dictionary lacks its id.
    fn draw_marker(&self, scene: &mut Scene, pose: DAffine3, id: u16, size: Option<f64>, seen_from: Carrier) {
        let markers: &MarkersConfig = &self.setup.config.markers;
        let size = size.unwrap_or_else(|| markers.size(id, seen_from));
        if let Ok(marker) = self.dictionary.marker(id) {
            scene.add_marker(pose, marker, size, size * MARGIN);
        }
    }
}

fn draw_arm(scene: &mut Scene, model: &ArmModel, base: DAffine3, links: &[DAffine3]) {
    for part in model.parts() {
        let paint = if part.name.ends_with("servo") { SERVO } else { PLASTIC };
        part.shape
            .boxes()
            .into_iter()
            .for_each(|(pose, half)| scene.add_box(base * links[part.link] * pose, half * 2.0, paint));
    }
}

fn extent(area: &Area) -> (DVec2, DVec2) {
    let (least, most) = (dvec2(area.x_m[0], area.y_m[0]), dvec2(area.x_m[1], area.y_m[1]));
    (least.midpoint(most), most - least)
}

fn lying(centre: DVec3, yaw: f64) -> DAffine3 {
    DAffine3::from_translation(centre) * DAffine3::from_rotation_z(yaw)
}

/// An upright pose, with y up and z along the heading `facing`.
fn standing(centre: DVec3, facing: f64) -> DAffine3 {
    let out = DVec2::from_angle(facing);
    DAffine3::from_cols(out.perp().extend(0.0), DVec3::Z, out.extend(0.0), centre)
}
