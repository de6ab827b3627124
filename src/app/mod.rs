//! The programs that the commands run, put together from the parts above.

mod assembly;
mod demo;
mod serve;
mod stop;

pub use assembly::{Assembly, assemble};
pub use demo::demo;
pub use serve::{ServeOptions, Server, serve};
pub use stop::stop;
