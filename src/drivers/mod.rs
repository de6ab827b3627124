//! What the control loops need from a device, and the protocols that provide it.

mod device;

pub use device::{ArmDevice, ArmReading, BaseDevice, BaseReading, DeviceError, Interrupt, RangeSensor};
