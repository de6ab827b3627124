//! A mesh, of which only convex hulls count: its own, and those of a few slices.

use std::path::PathBuf;

use crate::Point;

/// How many corners are searched one by one.
const LEAF: usize = 16;
/// The most slices that a mesh is cut into.
const MAX_SLICES: f64 = 5.0;

/// A mesh's file, and what is in it.
pub struct MeshFile {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// All its points are given from the middle of the box around it.
#[derive(Debug)]
pub struct Mesh {
    pub path: PathBuf,
    pub scale: Point,
    /// That middle, in the file's own frame.
    pub middle: Point,
    pub half_extents: Point,
    pub(super) whole: Hull,
    /// Together they fit more closely where the mesh is waisted or bent.
    pub(super) slices: Vec<Hull>,
}

#[derive(Debug)]
pub(super) struct Hull {
    pub corners: Vec<Point>,
    /// The box around all corners, then those around each half of them, and so on, as in a heap.
    tree: Vec<[Point; 2]>,
}

fn box_around(points: impl Iterator<Item = Point>) -> [Point; 2] {
    let (min, max) = points.fold((Point::INFINITY, Point::NEG_INFINITY), |(min, max), at| (min.min(at), max.max(at)));
    [min.midpoint(max), (max - min) / 2.0]
}

impl Mesh {
    /// Reads an STL or an OBJ file. An error is a clause.
    pub fn parse(MeshFile { path, bytes }: MeshFile, scale: Point) -> Result<Self, String> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let scene = match extension.to_str() {
            Some("stl") => mesh_loader::stl::from_slice(&bytes),
            Some("obj") => mesh_loader::obj::from_slice(&bytes, None, |_| Ok(b"")),
            _ => return Err("is neither STL nor OBJ; export it as one of those".to_owned()),
        };
        let scene = scene.map_err(|error| format!("is damaged ({error}); export it again"))?;
        let mesh = mesh_loader::Mesh::merge(scene.meshes);
        let mut corners = Vec::from_iter(mesh.vertices.iter().map(|at| Point::from(at.map(f64::from)) * scale));
        if corners.is_empty() || !corners.iter().all(|at| at.is_finite()) {
            return Err("has no sound triangles; export it again".to_owned());
        }
        let [middle, half_extents] = box_around(corners.iter().copied());
        corners.iter_mut().for_each(|corner| *corner -= middle);
        let edges = mesh.faces.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let edges = edges.filter_map(|[from, to]| Some([*corners.get(from as usize)?, *corners.get(to as usize)?]));
        let slices = slices(&Vec::from_iter(edges), half_extents);
        Ok(Self { path, scale, middle, half_extents, whole: Hull::of(corners), slices })
    }
}

impl Hull {
    fn of(mut corners: Vec<Point>) -> Self {
        corners.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)).then(a.z.total_cmp(&b.z)));
        corners.dedup();
        let mut tree = vec![[Point::ZERO; 2]; 2 * corners.len().div_ceil(LEAF).next_power_of_two()];
        sort_into(&mut tree, 1, &mut corners);
        Self { corners, tree }
    }

    /// The middle and the half extents of the box around it.
    pub fn bounds(&self) -> [Point; 2] {
        self.tree[1]
    }

    /// The corner that lies furthest in a direction.
    pub fn furthest(&self, direction: Point) -> Point {
        let mut best = (self.corners[0].dot(direction), self.corners[0]);
        self.search(1, &self.corners, direction, &mut best);
        best.1
    }

    fn search(&self, node: usize, corners: &[Point], direction: Point, best: &mut (f64, Point)) {
        if corners.len() <= LEAF {
            for &corner in corners {
                if corner.dot(direction) > best.0 {
                    *best = (corner.dot(direction), corner);
                }
            }
            return;
        }
        let bound = |node: usize| self.tree[node][0].dot(direction) + self.tree[node][1].dot(direction.abs());
        let (low, high) = corners.split_at(corners.len() / 2);
        let mut halves = [(bound(2 * node), 2 * node, low), (bound(2 * node + 1), 2 * node + 1, high)];
        if halves[1].0 > halves[0].0 {
            halves.swap(0, 1);
        }
        for (bound, node, corners) in halves {
            if bound > best.0 {
                self.search(node, corners, direction, best);
            }
        }
    }
}

fn sort_into(tree: &mut [[Point; 2]], node: usize, corners: &mut [Point]) {
    tree[node] = box_around(corners.iter().copied());
    if corners.len() > LEAF {
        let (axis, half) = (tree[node][1].max_position(), corners.len() / 2);
        corners.select_nth_unstable_by(half, |a, b| a[axis].total_cmp(&b[axis]));
        let (low, high) = corners.split_at_mut(half);
        sort_into(tree, 2 * node, low);
        sort_into(tree, 2 * node + 1, high);
    }
}

/// Cuts a mesh across its length.
fn slices(edges: &[[Point; 2]], half: Point) -> Vec<Hull> {
    let axis = half.max_position();
    let count = (2.0 * half[axis] / half.min_element()).round().clamp(1.0, MAX_SLICES);
    let slice = |index: u8| {
        let [begins, ends] = [index, index + 1].map(|cut| half[axis] * (2.0 * f64::from(cut) / count - 1.0));
        let inside = edges.iter().filter(|[a, b]| a[axis].max(b[axis]) >= begins && a[axis].min(b[axis]) <= ends);
        Vec::from_iter(inside.flat_map(|&[a, b]| {
            let cut = |from: Point, to: Point| match from[axis].clamp(begins, ends) - from[axis] {
                0.0 => from,
                outside => from.lerp(to, outside / (to[axis] - from[axis])),
            };
            [cut(a, b), cut(b, a)]
        }))
    };
    (0..count as u8).map(slice).filter(|corners| !corners.is_empty()).map(Hull::of).collect()
}
