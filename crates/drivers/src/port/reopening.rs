//! A connection that outlives a pulled cable.

use std::io;

type Open<T> = Box<dyn FnMut() -> io::Result<T> + Send>;

pub struct Reopening<T> {
    open: Open<T>,
    connection: Option<T>,
}

impl<T> Reopening<T> {
    pub fn new(mut open: impl FnMut() -> io::Result<T> + Send + 'static) -> io::Result<Self> {
        Ok(Self { connection: Some(open()?), open: Box::new(open) })
    }

    /// Runs `act` on the connection, opening it if need be. A failure closes the connection, which frees its name for
    /// the device's return. Nothing is kept to be sent later.
    pub fn with<R>(&mut self, act: impl FnOnce(&mut T) -> io::Result<R>) -> io::Result<R> {
        let mut connection = self.connection.take().map_or_else(&mut self.open, Ok)?;
        let result = act(&mut connection)?;
        self.connection = Some(connection);
        Ok(result)
    }
}
