//! A topic that reins writes: its name, its type and how it is delivered.

use std::borrow::Cow;
use std::marker::PhantomData;

use super::{Message, Schema};

/// A topic's name, type and QoS. It is always reliable, which suits subscribers of either reliability.
#[derive(Clone, Debug)]
pub struct Channel {
    /// The topic's name, relative to the node's namespace.
    pub name: Cow<'static, str>,
    pub schema: Schema,
    pub depth: usize,
    /// Whether late subscribers get the last message.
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

    /// An outlet whose name comes from the config, such as a camera's.
    pub const fn named(name: String, depth: usize) -> Self {
        Self::of(Cow::Owned(name), depth, false)
    }

    pub const fn named_and_latched(name: String) -> Self {
        Self::of(Cow::Owned(name), 1, true)
    }

    const fn of(name: Cow<'static, str>, depth: usize, latched: bool) -> Self {
        Self { channel: Channel { name, schema: M::SCHEMA, depth, latched }, message: PhantomData }
    }

    pub fn channel(&self) -> Channel {
        self.channel.clone()
    }
}
