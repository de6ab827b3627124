//! Plans for jobs of several motions: picking up, putting down and pushing. Nothing here moves anything.

mod grasp;
mod push;
mod put_down;
mod sequence;

pub use push::Push;
pub use put_down::Spot;
pub use sequence::Sequence;
