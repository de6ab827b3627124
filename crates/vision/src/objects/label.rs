//! What a pixel shows.

/// The first four are in the order of how surely they show a thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Label {
    /// The table or the sheet.
    Ground,
    /// The ground's hue, as dark as the arm's shadow.
    Shadow,
    /// The ground's hue at another brightness: a thing, or a shadow of unknown depth.
    Dim,
    Thing,
    Marker,
    /// Part of a thing that has been found.
    Taken,
    Arm,
    /// Out of reach.
    Far,
    /// Out of the picture.
    Outside,
}
