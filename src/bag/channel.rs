//! A topic that reins writes: its name, its type and how it is delivered.

use std::borrow::Cow;
use std::marker::PhantomData;

use super::{Message, Schema};

/// Always reliable, which listeners of either reliability can hear.
#[derive(Clone, Debug)]
pub struct Channel {
    /// Relative to the node's namespace.
    pub name: Cow<'static, str>,
    pub schema: Schema,
    pub depth: usize,
    /// Late joiners get the last message.
    pub latched: bool,
}

/// A channel that takes only messages of its own type.
pub struct Outlet<M> {
    channel: Channel,
    message: PhantomData<M>,
}

impl<M: Message> Outlet<M> {
    pub const fn new(name: &'static str, depth: usize) -> Self {
        Self::of(Cow::Borrowed(name), depth, false)
    }

    pub const fn latched(name: &'static str) -> Self {
        Self::of(Cow::Borrowed(name), 1, true)
    }

    /// For a name that comes from the config, such as a camera's.
    pub const fn named(name: String, depth: usize) -> Self {
        Self::of(Cow::Owned(name), depth, false)
    }

    const fn of(name: Cow<'static, str>, depth: usize, latched: bool) -> Self {
        Self { channel: Channel { name, schema: M::SCHEMA, depth, latched }, message: PhantomData }
    }

    pub fn channel(&self) -> Channel {
        self.channel.clone()
    }
}
