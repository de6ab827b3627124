//! What stands on the table, from one picture.
//!
//! The picture itself teaches what the bare table, the calibration sheet and a shadow look like (`background`), and
//! each pixel is labelled by that (`labels`). The pixels that are left form `regions`. Each region suggests boxes,
//! cylinders, balls and cups (`starts`), and so do the `clues`. Each guess is moved until its `edges` lie on the
//! picture's, and scored by those and by its shading (`fit`). The best takes its pixels, and the `search` goes on with
//! the rest. Last, `stacks` works out what stands on what.

mod background;
mod canvas;
mod clues;
mod colour;
mod edges;
mod fit;
mod guesses;
mod label;
mod labels;
mod outline;
mod print;
mod regions;
mod search;
mod shadow;
mod solid;
mod stacks;
mod starts;
mod surface;
#[cfg(test)]
mod tests;
mod view;

use reins_model::Object;

use self::canvas::Canvas;
pub use self::clues::Clues;
use self::clues::MAX_OBJECTS;
use self::fit::Fit;
use self::guesses::depth;
use self::labels::Labels;
pub use self::view::{Occluder, Viewpoint};
use crate::Picture;

/// The things that stand on the table within half a metre of the arm's base: at most 32, the surest first.
///
/// One that confirms a known thing has its name. One that fits no shape is a box around it, with low confidence.
pub fn find_objects(picture: &Picture, view: &Viewpoint, clues: &Clues) -> Vec<Object> {
    let Some(canvas) = Canvas::new(picture, view) else { return Vec::new() };
    let mut objects = Labels::new(&canvas, clues).map(|labels| things(labels, clues)).unwrap_or_default();
    stacks::put_into_cups(&canvas, &mut objects);
    stacks::drop_doubles(&mut objects);
    clues.attach_markers(&canvas, &mut objects);
    stacks::prop_up(canvas.table_z, &mut objects);
    objects.retain(|object| object.pose().is_finite() && object.size.is_finite());
    objects.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    objects.truncate(MAX_OBJECTS);
    clues.attach_names(&mut objects);
    objects
}

fn things(mut labels: Labels, clues: &Clues) -> Vec<Object> {
    let canvas = labels.canvas;
    let (mut fits, mut objects) = search::explain(labels.clone(), &clues.guesses(canvas));
    fits.retain(|fit| !fit.is_flat() && !fit.is_floor());
    stacks::lift(canvas, &mut fits);
    // Now that it is known which hides which, each is fitted again to the pixels that the nearer ones leave.
    fits.sort_by(|a, b| depth(canvas, &a.object).total_cmp(&depth(canvas, &b.object)));
    for fit in fits {
        let again = Fit::new(&labels, &fit.object, fit.hue, fit.slack);
        let fit = if again.quality() > fit.quality() { again } else { fit };
        objects.push(fit.described(&labels));
        labels.take(&fit.object, fit.hue);
    }
    objects
}
