//! Finds the patches of a grey picture that are darker than their surroundings.

use super::Picture;

/// Brightness is summed up in square tiles of this many pixels a side.
const TILE: usize = 8;
/// How many tiles to each side count as surroundings. Few follow shadows and dark backgrounds; many bridge blur.
const REACHES: [usize; 2] = [1, 4];
const MIN_SIDE: usize = 8;
/// Grain up to this standard deviation, in grey levels, needs no smoothing.
const QUIET: f64 = 3.0;

/// The left and right ends of a blob in each of its rows, from the top, as (x, y).
pub type Outline = Vec<[(i32, i32); 2]>;

pub fn dark_outlines(grey: &Picture) -> Vec<Outline> {
    if grey.width <= MIN_SIDE || grey.height <= MIN_SIDE {
        return Vec::new();
    }
    let grain = grain(grey);
    let smooth = (grain > QUIET).then(|| smoothed(grey));
    let (grey, grain) = smooth.as_ref().map_or((grey, grain), |smooth| (smooth, 0.375 * grain));
    let tiles = Tiles::of(grey);
    let margin = (3.0 + 1.5 * grain) as u32;
    let outlines_at = |reach| outlines(dark_runs(grey, &tiles, &tiles.thresholds(reach, margin)), grey);
    REACHES.into_iter().flat_map(outlines_at).collect()
}

/// The standard deviation of the noise, from the median difference between neighbouring pixels.
fn grain(grey: &Picture) -> f64 {
    let stride = (grey.data.len() / 1000) | 1;
    let mut steps: Vec<u8> = grey.data.windows(2).step_by(stride).map(|pair| pair[0].abs_diff(pair[1])).collect();
    let middle = steps.len() / 2;
    1.05 * f64::from(*steps.select_nth_unstable(middle).1)
}

/// Blurs a picture, with weights of 1, 2, 1 along the rows and then down the columns.
fn smoothed(grey: &Picture) -> Picture {
    let pass = |from: &[u8], step: usize, rounding: u16| {
        let mut result = from.to_vec();
        let count = from.len() - 2 * step;
        let (before, here, after) = (&from[..count], &from[step..][..count], &from[2 * step..][..count]);
        let (to, mut at) = (&mut result[step..][..count], 0);
        while at < count {
            to[at] = ((before[at] as u16 + 2 * here[at] as u16 + after[at] as u16 + rounding) >> 2) as u8;
            at += 1;
        }
        result
    };
    Picture { data: pass(&pass(&grey.data, 1, 1), grey.width, 2), ..*grey }
}

struct Tiles {
    across: usize,
    down: usize,
    darkest: Vec<u8>,
    /// The sum of the tiles' means above and left of each tile corner.
    integral: Vec<u32>,
}

impl Tiles {
    fn of(grey: &Picture) -> Self {
        let (width, data) = (grey.width, &grey.data[..]);
        let (across, down) = (width.div_ceil(TILE), grey.height.div_ceil(TILE));
        let mut darkest = Vec::with_capacity(across * down);
        let mut integral = vec![0; (across + 1) * (down + 1)];
        for row in 0..down {
            let mut so_far = 0;
            for column in 0..across {
                // The last tiles overlap their neighbours, so that all are whole.
                let mut line = (row * TILE).min(grey.height - TILE) * width + (column * TILE).min(width - TILE);
                let (mut sum, mut least, last) = (0, u8::MAX, line + (TILE - 1) * width);
                while line <= last {
                    let (mut at, end) = (line, line + TILE);
                    while at < end {
                        let value = data[at];
                        sum += value as u32;
                        least = if value < least { value } else { least };
                        at += 1;
                    }
                    line += width;
                }
                darkest.push(least);
                so_far += sum / (TILE * TILE) as u32;
                integral[(row + 1) * (across + 1) + column + 1] = integral[row * (across + 1) + column + 1] + so_far;
            }
        }
        Self { across, down, darkest, integral }
    }

    /// For each tile, the level below which a pixel is dark.
    fn thresholds(&self, reach: usize, margin: u32) -> Vec<u8> {
        let (integral, stride) = (&self.integral[..], self.across + 1);
        let mut levels = Vec::with_capacity(self.darkest.len());
        for row in 0..self.down {
            let (top, bottom) = (row.saturating_sub(reach), (row + reach + 1).min(self.down));
            for column in 0..self.across {
                let (left, right) = (column.saturating_sub(reach), (column + reach + 1).min(self.across));
                let sum = integral[bottom * stride + right] + integral[top * stride + left]
                    - integral[top * stride + right]
                    - integral[bottom * stride + left];
                levels.push((sum / ((bottom - top) * (right - left)) as u32).saturating_sub(margin) as u8);
            }
        }
        levels
    }
}

/// Dark pixels side by side, from `start` up to but not including `end`.
#[derive(Clone, Copy)]
struct Run {
    y: usize,
    start: usize,
    end: usize,
    /// An earlier run of the same blob, or this one's own index if it is the first.
    parent: usize,
}

fn dark_runs(grey: &Picture, tiles: &Tiles, thresholds: &[u8]) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for (y, row) in grey.data.chunks_exact(grey.width).enumerate() {
        let first = y / TILE * tiles.across;
        let (levels, darkest) = (&thresholds[first..], &tiles.darkest[first..]);
        let (mut x, width) = (0, row.len());
        while x < width {
            let (tile, start) = (x / TILE, x);
            if darkest[tile] >= levels[tile] {
                x = (tile + 1) * TILE;
                continue;
            }
            while x < width && row[x] < levels[x / TILE] {
                x += 1;
            }
            if x > start {
                runs.push(Run { y, start, end: x, parent: runs.len() });
            }
            x += 1;
        }
    }
    runs
}

fn first_of_blob(runs: &mut [Run], mut index: usize) -> usize {
    while runs[index].parent != index {
        runs[index].parent = runs[runs[index].parent].parent;
        index = runs[index].parent;
    }
    index
}

/// Joins runs that touch, and keeps the blobs that are large enough and clear of the picture's edge.
fn outlines(mut runs: Vec<Run>, grey: &Picture) -> Vec<Outline> {
    let runs = &mut runs[..];
    let mut above = 0;
    for index in 0..runs.len() {
        let Run { y, start, end, .. } = runs[index];
        while runs[above].y + 1 < y || (runs[above].y < y && runs[above].end <= start) {
            above += 1;
        }
        let mut other = above;
        while runs[other].y < y && runs[other].start < end {
            let (a, b) = (first_of_blob(runs, other), first_of_blob(runs, index));
            runs[a.max(b)].parent = a.min(b);
            other += 1;
        }
    }

    let mut heights = vec![0; runs.len()];
    for index in 0..runs.len() {
        let first = first_of_blob(runs, index);
        runs[index].parent = first;
        heights[first] = runs[index].y - runs[first].y + 1;
    }
    let mut blobs = vec![Outline::new(); runs.len()];
    for run in runs.iter().filter(|run| heights[run.parent] >= MIN_SIDE) {
        let (blob, y) = (&mut blobs[run.parent], run.y as i32);
        match blob.last_mut() {
            Some([_, right]) if right.1 == y => right.0 = run.end as i32 - 1,
            _ => blob.push([(run.start as i32, y), (run.end as i32 - 1, y)]),
        }
    }
    let (last_x, last_y) = (grey.width as i32 - 1, grey.height as i32 - 1);
    let clear = |&[(left, y), (right, _)]: &[(i32, i32); 2]| left > 0 && right < last_x && y > 0 && y < last_y;
    blobs.retain(|blob| !blob.is_empty() && blob.iter().all(clear));
    blobs
}
