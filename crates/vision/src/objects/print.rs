//! Where the calibration sheet lies, and where it has ink.

use glam::{DAffine2, DMat3, DVec2, DVec3, IVec2, Vec3Swizzles, dvec2};

use super::canvas::{Canvas, pixels};
use crate::{detect, sheet};

/// The map's cells in a millimetre.
const CELLS_PER_MM: f64 = 2.0;
/// How far the print may be from where it is expected, with the lens's blur, in pixels.
const BLUR_PX: f64 = 1.5;
/// Below this x, in millimetres, are the instructions and the base's outline.
const SMALL_PRINT_END: f64 = 68.0;
/// The reach of a dot and its number, in millimetres.
const DOT_REACH: DVec2 = dvec2(3.5, 9.5);

/// What a pixel of the bare table may show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Print {
    Table,
    /// The sheet's border: table or paper.
    Border,
    Paper,
    Ink,
    /// Small print, or the edge of a marker: ink, paper or a mixture.
    Either,
}

pub struct Sheet {
    /// From the table, in metres, to the sheet's own millimetres.
    from_table: DAffine2,
    /// The print, in rows along y, with its border.
    map: Vec<Print>,
    blur: f64,
    /// The map's first corner, in millimetres.
    first: DVec2,
    cells: IVec2,
}

impl Sheet {
    /// The sheet where its markers show it to be. If none can be read, the sheet at `origin`.
    pub fn locate(canvas: &Canvas, origin: Option<DVec3>) -> Option<Self> {
        let expected = |origin: DVec3| DAffine2::from_translation(-origin.xy());
        let from_table = DAffine2::from_scale(DVec2::splat(1000.0)) * by_markers(canvas).or(origin.map(expected))?;
        let middle = from_table.inverse().transform_point2(sheet::middle() * 1000.0).extend(canvas.table_z);
        let blur = (BLUR_PX * 1000.0 * canvas.pixel_size(middle)).clamp(0.5, 4.0).max(0.5);
        let (middle, half) = (sheet::middle() * 1000.0, dvec2(sheet::SIZE[1], sheet::SIZE[0]) / 2.0);
        let cells = ((half + 1.5 * blur) * 2.0 * CELLS_PER_MM).as_ivec2();
        let map = vec![Print::Border; cells.element_product() as usize];
        let mut sheet = Self { from_table, map, blur, first: middle - half - 1.5 * blur, cells };
        sheet.fill(middle, half - 1.5 * blur, Print::Paper);
        sheet.draw_print(half);
        Some(sheet)
    }

    pub fn at(&self, point: DVec3) -> Print {
        let cell = (self.from_table.transform_point2(point.xy()) - self.first) * CELLS_PER_MM;
        let is_inside = cell.cmpge(DVec2::ZERO).all() && cell.cmplt(self.cells.as_dvec2()).all();
        if is_inside { self.map[(cell.y as i32 * self.cells.x + cell.x as i32) as usize] } else { Print::Table }
    }

    fn draw_print(&mut self, half: DVec2) {
        let small_print = dvec2((SMALL_PRINT_END - sheet::MIDDLE + half.x) / 2.0, half.y);
        self.fill(dvec2(SMALL_PRINT_END - small_print.x, 0.0), small_print - 1.5 * self.blur, Print::Either);
        for dot in sheet::DOTS {
            self.fill(dot.at.into(), DOT_REACH + self.blur, Print::Either);
        }
        let count = sheet::dictionary().cells() as i32;
        let side = sheet::MARKER_SIDE / f64::from(count);
        for placed in sheet::board() {
            let (middle, half) = (DVec2::from(placed.at), DVec2::splat(sheet::MARKER_SIDE / 2.0));
            self.fill(middle, half + self.blur, Print::Either);
            self.fill(middle, half - self.blur, Print::Ink);
            for cell in pixels(IVec2::ZERO, IVec2::splat(count - 1), 1).filter(|at| placed.marker.is_white(at.y, at.x))
            {
                let middle = middle + half - (cell.as_dvec2() + 0.5) * side;
                self.fill(middle, DVec2::splat(side / 2.0 + self.blur), Print::Either);
                self.fill(middle, DVec2::splat(side / 2.0 - self.blur), Print::Paper);
            }
        }
    }

    fn fill(&mut self, middle: DVec2, half: DVec2, print: Print) {
        let cell = |at: DVec2| ((at - self.first) * CELLS_PER_MM).round().as_ivec2().clamp(IVec2::ZERO, self.cells);
        let (first, end) = (cell(middle - half), cell(middle + half));
        for row in (first.y..end.y).map(|y| y * self.cells.x) {
            self.map[(row + first.x) as usize..(row + end.x.max(first.x)) as usize].fill(print);
        }
    }
}

/// The map from the table to the sheet that fits its markers best. It takes up the error in the camera's pose too.
fn by_markers(canvas: &Canvas) -> Option<DAffine2> {
    let (mut normal, mut pull) = (DMat3::ZERO, [DVec3::ZERO; 2]);
    for found in detect(&canvas.picture, sheet::dictionary()) {
        let Some(placed) = sheet::board().find(|placed| placed.id == found.id) else { continue };
        for (pixel, printed) in found.corners.into_iter().zip(placed.corners(DVec3::ZERO)) {
            let seen = canvas.on_table(pixel).with_z(1.0);
            normal += DMat3::from_cols(seen * seen.x, seen * seen.y, seen);
            pull = [pull[0] + seen * printed.x, pull[1] + seen * printed.y];
        }
    }
    let inverse = (normal.determinant() > 1e-12).then(|| normal.inverse())?;
    let map = DAffine2::from_mat3(DMat3::from_cols(inverse * pull[0], inverse * pull[1], DVec3::Z).transpose());
    // A sheet of another size, or one that is held up, is not the sheet on the table.
    (0.7..1.4).contains(&map.matrix2.determinant()).then_some(map)
}
