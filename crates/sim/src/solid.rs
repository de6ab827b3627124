//! Shapes in space, and whether two of them overlap. The planner's collision code is not used, so this can judge it.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DMat3, Vec3Swizzles};
use reins_model::{Object, Point, Shape};

/// A cup's wall is taken as this many flat staves.
const STAVES: u32 = 24;

#[derive(Clone, Copy)]
pub struct Solid {
    pub shape: Shape,
    pub pose: DAffine3,
    /// Half the sides of the box around it.
    pub half: Point,
}

impl Solid {
    pub fn grown(self, by: f64) -> Self {
        Self { half: self.half + by, ..self }
    }

    pub fn moved(self, by: Point) -> Self {
        Self { pose: DAffine3 { translation: self.pose.translation + by, ..self.pose }, ..self }
    }

    /// The height of its lowest point.
    pub fn bottom(&self) -> f64 {
        self.furthest(Point::NEG_Z).z
    }

    /// The point of the box around it that is nearest to `point`.
    pub fn nearest_to(&self, point: Point) -> Point {
        self.pose.transform_point3(self.pose.inverse().transform_point3(point).min(self.half).max(-self.half))
    }

    pub fn meets(&self, other: &Self) -> bool {
        let reach = self.half.length() + other.half.length();
        if self.pose.translation.distance(other.pose.translation) > reach
            || !self.hull_meets(other.pose.translation, &|way| other.furthest(way))
        {
            return false;
        }
        match (self.shape, other.shape) {
            (Shape::Cup, _) => self.floor_and_staves().any(|piece| piece.meets(other)),
            (_, Shape::Cup) => other.floor_and_staves().any(|piece| piece.meets(self)),
            _ => true,
        }
    }

    /// Whether it meets a convex shape, given a point near that one's middle and its furthest point in each direction.
    pub fn meets_convex(&self, middle: Point, furthest: &dyn Fn(Point) -> Point) -> bool {
        self.hull_meets(middle, furthest)
            && (self.shape != Shape::Cup || self.floor_and_staves().any(|piece| piece.hull_meets(middle, furthest)))
    }

    fn floor_and_staves(&self) -> impl Iterator<Item = Self> {
        let (Self { pose, half, .. }, wall) = (*self, Object::WALL / 2.0);
        let stave = move |index: u32| {
            let turned = pose * DAffine3::from_rotation_z(TAU * f64::from(index) / f64::from(STAVES));
            let pose = turned * DAffine3::from_translation(Point::X * (half.x - wall));
            Self { shape: Shape::Box, pose, half: Point::new(wall, half.x * (PI / f64::from(STAVES)).tan(), half.z) }
        };
        let floor = Self { shape: Shape::Cylinder, pose, half: half.with_z(wall) };
        (0..STAVES).map(stave).chain([floor.moved(pose.z_axis * (wall - half.z))])
    }

    /// The point of its convex hull that lies furthest in a direction.
    fn furthest(&self, direction: Point) -> Point {
        let local = self.pose.matrix3.mul_transpose_vec3(direction);
        self.pose.transform_point3(match self.shape {
            Shape::Box => self.half.copysign(local),
            Shape::Ball => local.normalize_or_zero() * self.half.x,
            Shape::Cylinder | Shape::Cup => {
                (local.xy().normalize_or_zero() * self.half.x).extend(self.half.z.copysign(local.z))
            }
        })
    }

    /// Whether the convex hulls overlap, by Gilbert, Johnson and Keerthi's search for a plane between them.
    /// In doubt they do.
    fn hull_meets(&self, middle: Point, furthest: &dyn Fn(Point) -> Point) -> bool {
        let (mut gap, mut simplex) = (self.pose.translation - middle, Vec::new());
        for _ in 0..64 {
            if gap.length() < 1e-7 {
                break;
            }
            let newest = self.furthest(-gap) - furthest(gap);
            if newest.dot(gap) > 0.0 {
                return false;
            }
            let sides = (0..1 << simplex.len()).filter_map(|chosen: usize| {
                let kept = simplex.iter().enumerate().filter(|(index, _)| chosen >> index & 1 == 1);
                let side: Vec<Point> = kept.map(|(_, corner)| *corner).chain([newest]).collect();
                Some((foot_of_origin(&side)?, side))
            });
            let Some(nearest) = sides.min_by(|a, b| a.0.length().total_cmp(&b.0.length())) else { break };
            (gap, simplex) = nearest;
        }
        true
    }
}

/// The origin's projection on a point, segment, triangle or tetrahedron, if it falls inside.
fn foot_of_origin(corners: &[Point]) -> Option<Point> {
    let inside = |origin: Point, edges: DMat3, counted: Point| {
        let shares = (edges.determinant().abs() > 1e-30).then(|| edges.inverse() * -origin * counted)?;
        (shares.min_element() >= 0.0 && shares.element_sum() <= 1.0).then(|| origin + edges * shares)
    };
    match *corners {
        [a] => Some(a),
        [a, b] => {
            let share = a.dot(a - b) / a.distance_squared(b);
            (0.0..=1.0).contains(&share).then(|| a.lerp(b, share))
        }
        [a, b, c] => inside(a, DMat3::from_cols(b - a, c - a, (b - a).cross(c - a)), Point::new(1.0, 1.0, 0.0)),
        [a, b, c, d] => inside(a, DMat3::from_cols(b - a, c - a, d - a), Point::ONE),
        _ => None,
    }
}
