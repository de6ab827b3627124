//! A robot as links and joints, from which both its URDF and its TF come.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3};

use crate::bag::Outlet;
use crate::bag::messages::{Header, TfMessage, Time, TransformStamped};
use crate::model::{Origin, Range, rounded};

pub(super) const TF: Outlet<TfMessage> = Outlet::new("tf", 100);

#[derive(Clone)]
pub struct Description {
    pub name: String,
    /// The links, the root first.
    pub links: Vec<Link>,
    pub joints: Vec<Joint>,
}

#[derive(Clone)]
pub struct Link {
    pub name: String,
    pub shapes: Vec<Shape>,
}

#[derive(Clone)]
pub struct Joint {
    pub name: String,
    pub parent: String,
    pub child: String,
    pub mount: Origin,
    /// How it turns. `None` for a fixed joint.
    pub hinge: Option<Hinge>,
}

#[derive(Clone, Copy)]
pub struct Hinge {
    pub axis: DVec3,
    pub range: Range,
    pub speed: f64,
    /// The most torque, in newton metres.
    pub effort: f64,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub centre: DVec3,
    pub form: Form,
    pub paint: Paint,
}

#[derive(Clone, Copy)]
pub enum Form {
    Box(DVec3),
    /// A cylinder along y.
    Wheel {
        radius: f64,
        width: f64,
    },
}

#[derive(Clone, Copy)]
pub struct Paint {
    pub name: &'static str,
    pub rgb: [f64; 3],
}

impl Paint {
    pub const DARK: Self = Self { name: "dark", rgb: [0.15, 0.15, 0.17] };
    pub const LIGHT: Self = Self { name: "light", rgb: [0.9, 0.88, 0.8] };
}

pub fn stamped(stamp: Time, parent: &str, child: &str, frame: DAffine3) -> TransformStamped {
    TransformStamped { header: Header::new(stamp, parent), child_frame_id: child.to_owned(), transform: frame.into() }
}

impl Description {
    pub fn root(&self) -> &str {
        &self.links[0].name
    }

    pub fn hinges(&self) -> impl Iterator<Item = (&Joint, Hinge)> {
        self.joints.iter().filter_map(|joint| Some((joint, joint.hinge?)))
    }

    pub fn fixed_transforms(&self, stamp: Time) -> impl Iterator<Item = TransformStamped> {
        let fixed = self.joints.iter().filter(|joint| joint.hinge.is_none());
        fixed.map(move |joint| stamped(stamp, &joint.parent, &joint.child, joint.mount.transform()))
    }

    /// The transforms of the joints that turn. `angles` are in the order of [`Self::hinges`].
    pub fn moving_transforms(&self, stamp: Time, angles: &[f64]) -> Vec<TransformStamped> {
        let turned = self.hinges().zip(angles).map(|((joint, hinge), &angle)| {
            let frame = joint.mount.transform() * DAffine3::from_axis_angle(hinge.axis, angle);
            stamped(stamp, &joint.parent, &joint.child, frame)
        });
        turned.collect()
    }

    /// Each shape with its link's frame, seen from the root. A parent's joint comes before its children's.
    pub fn placed(&self, angles: &[f64]) -> impl Iterator<Item = (DAffine3, Shape)> + use<'_> {
        let mut frames = BTreeMap::from([(self.root(), DAffine3::IDENTITY)]);
        let mut angles = angles.iter();
        for joint in &self.joints {
            let turn = joint.hinge.and_then(|hinge| Some(DAffine3::from_axis_angle(hinge.axis, *angles.next()?)));
            let frame = frames[joint.parent.as_str()] * joint.mount.transform() * turn.unwrap_or_default();
            frames.insert(&joint.child, frame);
        }
        self.links
            .iter()
            .flat_map(move |link| std::iter::repeat(frames[link.name.as_str()]).zip(link.shapes.iter().copied()))
    }

    /// The URDF's text. Every name in it is one of ours, so none needs escaping.
    pub fn urdf(&self) -> String {
        let parts: String = self.links.iter().map(Link::xml).chain(self.joints.iter().map(Joint::xml)).collect();
        format!("<?xml version=\"1.0\"?>\n<robot name=\"{}\">\n{parts}</robot>\n", self.name)
    }
}

fn numbers(values: impl Into<[f64; 3]>) -> String {
    values.into().map(|value| rounded(value, 9).to_string()).join(" ")
}

fn origin(Origin { xyz, rpy }: Origin) -> String {
    format!(r#"<origin xyz="{}" rpy="{}"/>"#, numbers(xyz), numbers(rpy))
}

impl Link {
    fn xml(&self) -> String {
        let shapes: String = self.shapes.iter().map(Shape::xml).collect();
        format!("  <link name=\"{}\">\n{shapes}  </link>\n", self.name)
    }
}

impl Shape {
    fn xml(&self) -> String {
        let (roll, form) = match self.form {
            Form::Box(size) => (0.0, format!(r#"<box size="{}"/>"#, numbers(size))),
            Form::Wheel { radius, width } => {
                (std::f64::consts::FRAC_PI_2, format!(r#"<cylinder radius="{radius}" length="{width}"/>"#))
            }
        };
        let origin = origin(Origin { xyz: self.centre.into(), rpy: [roll, 0.0, 0.0] });
        let solid = format!("{origin}<geometry>{form}</geometry>");
        let Paint { name, rgb } = self.paint;
        let paint = format!(r#"<material name="{name}"><color rgba="{} 1"/></material>"#, numbers(rgb));
        format!("    <visual>{solid}{paint}</visual>\n    <collision>{solid}</collision>\n")
    }
}

impl Joint {
    fn xml(&self) -> String {
        let Self { name, parent, child, mount, hinge } = self;
        let kind = if hinge.is_some() { "revolute" } else { "fixed" };
        let mut lines = vec![format!(r#"<parent link="{parent}"/><child link="{child}"/>"#), origin(*mount)];
        if let Some(Hinge { axis, range, speed, effort }) = *hinge {
            // Rounded inward, so that a planner which goes to a limit stays inside it.
            let [lower, upper] = [(range.min * 1e6).ceil() / 1e6, (range.max * 1e6).floor() / 1e6];
            let speed = rounded(speed, 6);
            lines.push(format!(r#"<axis xyz="{}"/>"#, numbers(axis)));
            lines.push(format!(r#"<limit lower="{lower}" upper="{upper}" velocity="{speed}" effort="{effort}"/>"#));
        }
        format!("  <joint name=\"{name}\" type=\"{kind}\">\n    {}\n  </joint>\n", lines.join("\n    "))
    }
}
