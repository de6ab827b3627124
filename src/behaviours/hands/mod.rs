//! The arm's jobs with objects: picking up, putting down, pushing, and routines.

mod context;
mod looking;
mod move_by;
mod pick;
mod place;
mod routine;
mod single;

pub use routine::run_routine;
pub use single::perform;
