//! Bounds the connections. Clients that leave theirs open would otherwise use up the memory, and the
//! file descriptors that a stop needs to get in and to be latched.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, ready};

use futures::task::AtomicWaker;
use parking_lot::Mutex;
use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};
use tokio::io::unix::AsyncFd;
use tokio::io::{AsyncRead, AsyncWrite, Interest, ReadBuf};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// The most open connections: two for each MCP session, and half of the descriptors that a process usually gets.
const MAX_CONNECTIONS: usize = 512;
/// How many more may be on their way out, waiting for a worker to close them.
const MAX_CLOSING: usize = 64;
/// A connection that has brought this much without an answer is heavy: its buffers may hold megabytes.
const HEAVY_BYTES: usize = 32 * 1024;
const MAX_HEAVY: usize = 16;

/// The open connections. Room is made by closing the one that has been idle longest.
pub struct Connections {
    pools: Arc<Pools>,
    descriptors: Arc<Semaphore>,
}

#[derive(Default)]
struct Pools {
    all: Pool,
    heavy: Pool,
    uses: AtomicU64,
}

#[derive(Default)]
struct Pool(Mutex<Vec<Weak<ConnectionSlot>>>);

#[derive(Default)]
struct ConnectionSlot {
    last_use: AtomicU64,
    lost: AtomicBool,
    hung_up: AtomicBool,
    holder: AtomicWaker,
}

/// The other end of a request's connection.
#[derive(Clone)]
pub struct Peer(Arc<ConnectionSlot>);

impl Peer {
    /// True if it had left before its request was read, as when that waited for a frozen server.
    pub fn has_hung_up(&self) -> bool {
        self.0.hung_up.load(SeqCst)
    }
}

pub struct Connection {
    stream: AsyncFd<Arc<TcpStream>>,
    slot: Arc<ConnectionSlot>,
    pools: Arc<Pools>,
    _room: OwnedSemaphorePermit,
    /// Bytes read since the last write. `None` once it is heavy.
    unanswered: Option<usize>,
    end_held_back: bool,
}

impl Default for Connections {
    fn default() -> Self {
        Self { pools: Arc::default(), descriptors: Arc::new(Semaphore::new(MAX_CONNECTIONS + MAX_CLOSING)) }
    }
}

impl Connections {
    /// Waits until another connection may be accepted.
    pub async fn room(&self) -> OwnedSemaphorePermit {
        self.descriptors.clone().acquire_owned().await.expect("the semaphore is never closed")
    }

    /// Takes a stream that does not block.
    pub fn admit(&self, stream: Arc<TcpStream>, room: OwnedSemaphorePermit) -> io::Result<Connection> {
        let connection = Connection {
            stream: registered(stream, Interest::READABLE | Interest::WRITABLE)?,
            slot: Arc::default(),
            pools: self.pools.clone(),
            _room: room,
            unanswered: Some(0),
            end_held_back: false,
        };
        connection.note_use();
        self.pools.all.admit(&connection.slot, MAX_CONNECTIONS);
        Ok(connection)
    }
}

/// Has the current runtime report on a stream. Two runtimes can do so with no second descriptor.
#[allow(unsafe_code, reason = "the Arc keeps the stream's one descriptor open for as long as it is registered")]
pub fn registered(stream: Arc<TcpStream>, interest: Interest) -> io::Result<AsyncFd<Arc<TcpStream>>> {
    Ok(unsafe { AsyncFd::register_with_interest(stream, interest) }?)
}

impl Pool {
    fn admit(&self, newcomer: &Arc<ConnectionSlot>, max: usize) {
        let mut slots = self.0.lock();
        if slots.len() >= max {
            slots.retain(|slot| slot.upgrade().is_some_and(|slot| !slot.lost.load(SeqCst)));
        }
        if slots.len() >= max
            && let Some(idlest) = slots.iter().filter_map(Weak::upgrade).min_by_key(|slot| slot.last_use.load(SeqCst))
        {
            idlest.lost.store(true, SeqCst);
            idlest.holder.wake();
        }
        slots.push(Arc::downgrade(newcomer));
    }
}

impl Connection {
    pub fn peer(&self) -> Peer {
        Peer(self.slot.clone())
    }

    fn note_use(&self) {
        self.slot.last_use.store(self.pools.uses.fetch_add(1, SeqCst), SeqCst);
    }

    /// Notes whether the peer has hung up. The HTTP library finds that out only after it has set the request to work.
    fn detect_hang_up(&self) {
        let next = recv(&self.stream, &mut [0], RecvFlags::PEEK | RecvFlags::DONTWAIT);
        self.slot.hung_up.fetch_or(matches!(next, Ok((0, _)) | Err(Errno::CONNRESET)), SeqCst);
    }

    /// The TCP stream. Once its connection slot is lost, an error that makes the server drop the connection.
    fn stream(&self, context: &Context) -> io::Result<&TcpStream> {
        self.slot.holder.register(context.waker());
        match self.slot.lost.load(SeqCst) {
            true => Err(ErrorKind::ConnectionAborted.into()),
            false => Ok(self.stream.get_ref()),
        }
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        // It reads before it asks the runtime, whose busy workers may not have heard of a stop yet.
        let read = loop {
            match self.stream(context)?.read(buffer.initialize_unfilled()) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    ready!(self.stream.poll_read_ready(context))?.clear_ready();
                }
                read => break read,
            }
        };
        // The HTTP library drops a request if the stream ends right behind it. It may be a stop, so it gets one turn.
        if !matches!(read, Ok(1..)) && !std::mem::replace(&mut self.end_held_back, true) {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        let count = read?;
        buffer.advance(count);
        self.note_use();
        self.detect_hang_up();
        self.unanswered = self.unanswered.map(|bytes| bytes + count);
        if self.unanswered.take_if(|bytes| *bytes >= HEAVY_BYTES).is_some() {
            self.pools.heavy.admit(&self.slot, MAX_HEAVY);
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = loop {
            match self.stream(context)?.write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    ready!(self.stream.poll_write_ready(context))?.clear_ready();
                }
                written => break written,
            }
        };
        self.note_use();
        self.unanswered = self.unanswered.and(Some(0));
        Poll::Ready(written)
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(self.stream(context)?.flush())
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(self.stream(context)?.shutdown(Shutdown::Write))
    }
}
