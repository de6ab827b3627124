//! A robot as links and joints, from which both its URDF and its TF come.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3};

use crate::bag::Outlet;
use crate::bag::messages::{Header, TfMessage, Time, TransformStamped};
use crate::model::{Convex, Form, Origin, Range, rounded};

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
    /// How it moves. `None` for a fixed joint.
    pub hinge: Option<Hinge>,
}

#[derive(Clone)]
pub struct Hinge {
    pub axis: DVec3,
    pub slides: bool,
    pub range: Range,
    pub speed: f64,
    /// The most that it can give, in newton metres or newtons.
    pub effort: f64,
    /// The joint that it follows, with the multiplier and the offset.
    pub mimic: Option<(String, f64, f64)>,
}

#[derive(Clone)]
pub struct Shape {
    pub convex: Convex,
    pub paint: Paint,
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

impl Hinge {
    fn at(&self, position: f64) -> DAffine3 {
        if self.slides {
            DAffine3::from_translation(self.axis * position)
        } else {
            DAffine3::from_axis_angle(self.axis, position)
        }
    }
}

/// Text as an XML attribute can hold it.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

impl Description {
    pub fn root(&self) -> &str {
        &self.links[0].name
    }

    pub fn hinges(&self) -> impl Iterator<Item = (&Joint, &Hinge)> {
        self.joints.iter().filter_map(|joint| Some((joint, joint.hinge.as_ref()?)))
    }

    pub fn fixed_transforms(&self, stamp: Time) -> impl Iterator<Item = TransformStamped> {
        let fixed = self.joints.iter().filter(|joint| joint.hinge.is_none());
        fixed.map(move |joint| stamped(stamp, &joint.parent, &joint.child, joint.mount.transform()))
    }

    /// The transforms of the joints that turn. `angles` are in the order of [`Self::hinges`].
    pub fn moving_transforms(&self, stamp: Time, angles: &[f64]) -> Vec<TransformStamped> {
        let turned = self.hinges().zip(angles).map(|((joint, hinge), &angle)| {
            let frame = joint.mount.transform() * hinge.at(angle);
            stamped(stamp, &joint.parent, &joint.child, frame)
        });
        turned.collect()
    }

    /// Each shape with its link's frame, seen from the root. A parent's joint comes before its children's.
    pub fn placed(&self, angles: &[f64]) -> impl Iterator<Item = (DAffine3, &Shape)> + use<'_> {
        let mut frames = BTreeMap::from([(self.root(), DAffine3::IDENTITY)]);
        let mut angles = angles.iter();
        for joint in &self.joints {
            let turn = joint.hinge.as_ref().and_then(|hinge| Some(hinge.at(*angles.next()?)));
            let frame = frames[joint.parent.as_str()] * joint.mount.transform() * turn.unwrap_or_default();
            frames.insert(&joint.child, frame);
        }
        self.links.iter().flat_map(move |link| std::iter::repeat(frames[link.name.as_str()]).zip(&link.shapes))
    }

    pub fn urdf(&self) -> String {
        let parts: String = self.links.iter().map(Link::xml).chain(self.joints.iter().map(Joint::xml)).collect();
        format!("<?xml version=\"1.0\"?>\n<robot name=\"{}\">\n{parts}</robot>\n", escaped(&self.name))
    }
}

fn numbers(values: impl Into<[f64; 3]>) -> String {
    values.into().map(|value| (rounded(value, 9) + 0.0).to_string()).join(" ")
}

fn origin(Origin { xyz, rpy }: Origin) -> String {
    format!(r#"<origin xyz="{}" rpy="{}"/>"#, numbers(xyz), numbers(rpy))
}

impl Link {
    fn xml(&self) -> String {
        let shapes: String = self.shapes.iter().map(Shape::xml).collect();
        format!("  <link name=\"{}\">\n{shapes}  </link>\n", escaped(&self.name))
    }
}

impl Shape {
    fn xml(&self) -> String {
        let (mut pose, size) = (self.convex.pose, self.convex.half_extents * 2.0);
        let radius = rounded(size.x / 2.0, 9);
        let form = match &self.convex.form {
            Form::Box => format!(r#"<box size="{}"/>"#, numbers(size)),
            Form::Ball => format!(r#"<sphere radius="{radius}"/>"#),
            Form::Cylinder => format!(r#"<cylinder radius="{radius}" length="{}"/>"#, rounded(size.z, 9)),
            Form::Hull(mesh) => {
                pose *= DAffine3::from_translation(-mesh.middle);
                let file = reqwest::Url::from_file_path(&mesh.path).map(String::from).unwrap_or_default();
                format!(r#"<mesh filename="{}" scale="{}"/>"#, escaped(&file), numbers(mesh.scale))
            }
        };
        let origin = origin(Origin::of(pose));
        let solid = format!("{origin}<geometry>{form}</geometry>");
        let Paint { name, rgb } = self.paint;
        let paint = format!(r#"<material name="{name}"><color rgba="{} 1"/></material>"#, numbers(rgb));
        format!("    <visual>{solid}{paint}</visual>\n    <collision>{solid}</collision>\n")
    }
}

impl Joint {
    fn xml(&self) -> String {
        let (Self { mount, hinge, .. }, [name, parent, child]) =
            (self, [&self.name, &self.parent, &self.child].map(|it| escaped(it)));
        let kind = hinge.as_ref().map_or("fixed", |hinge| if hinge.slides { "prismatic" } else { "revolute" });
        let mut lines = vec![format!(r#"<parent link="{parent}"/><child link="{child}"/>"#), origin(*mount)];
        if let Some(Hinge { axis, range, speed, effort, mimic, .. }) = hinge.clone() {
            // Rounded inward, so that a planner which goes to a limit stays inside it.
            let [lower, upper] = [(range.min * 1e6).ceil() / 1e6, (range.max * 1e6).floor() / 1e6];
            let speed = rounded(speed, 6);
            lines.push(format!(r#"<axis xyz="{}"/>"#, numbers(axis)));
            lines.push(format!(r#"<limit lower="{lower}" upper="{upper}" velocity="{speed}" effort="{effort}"/>"#));
            lines.extend(mimic.map(|(joint, multiplier, offset)| {
                format!(r#"<mimic joint="{}" multiplier="{multiplier}" offset="{offset}"/>"#, escaped(&joint))
            }));
        }
        format!("  <joint name=\"{name}\" type=\"{kind}\">\n    {}\n  </joint>\n", lines.join("\n    "))
    }
}
