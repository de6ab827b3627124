//! What the control loops need from a device, and the protocols that provide it.

pub mod camera;
mod device;
pub mod feetech;
pub mod host;
pub mod port;
mod priority_mutex;
pub mod process;
pub mod robot_hat;
pub mod ros;
pub mod wire;

pub use device::{ArmDevice, ArmReading, BaseDevice, BaseReading, DeviceError, Interrupt, RangeSensor};
pub use priority_mutex::PriorityMutex;
