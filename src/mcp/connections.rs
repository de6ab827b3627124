//! Bounds the connections. Clients that leave theirs open would otherwise use up the memory, and the
//! file descriptors that a stop needs to get in and to be latched.

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};

use axum::extract::connect_info::Connected;
use axum::serve::{IncomingStream, Listener};
use futures::task::AtomicWaker;
use parking_lot::Mutex;
use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};

/// The most open connections: two for each MCP session, and half of the descriptors that a process usually gets.
const MAX_CONNECTIONS: usize = 512;
/// A connection that has brought this much without an answer is heavy: its buffers may hold megabytes.
const HEAVY_BYTES: usize = 32 * 1024;
const MAX_HEAVY: usize = 16;

/// A listener that makes room by closing the connection that has been idle longest.
pub struct Connections {
    listener: TcpListener,
    pools: Arc<Pools>,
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

impl Connected<IncomingStream<'_, Connections>> for Peer {
    fn connect_info(stream: IncomingStream<Connections>) -> Self {
        Self(stream.io().slot.clone())
    }
}

pub struct Connection {
    stream: TcpStream,
    slot: Arc<ConnectionSlot>,
    pools: Arc<Pools>,
    /// Bytes read since the last write. `None` once it is heavy.
    unanswered: Option<usize>,
    end_held_back: bool,
}

impl Connections {
    pub fn new(listener: TcpListener) -> Self {
        Self { listener, pools: Arc::default() }
    }
}

impl Listener for Connections {
    type Io = Connection;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Connection, SocketAddr) {
        let (stream, address) = Listener::accept(&mut self.listener).await;
        // It fails only for a peer that has gone.
        let _ = stream.set_nodelay(true);
        let connection = Connection {
            stream,
            slot: Arc::default(),
            pools: self.pools.clone(),
            unanswered: Some(0),
            end_held_back: false,
        };
        connection.note_use();
        self.pools.all.admit(&connection.slot, MAX_CONNECTIONS);
        (connection, address)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }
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
    fn note_use(&self) {
        self.slot.last_use.store(self.pools.uses.fetch_add(1, SeqCst), SeqCst);
    }

    /// Notes whether the peer has hung up. The HTTP library finds that out only after it has set the request to work.
    fn detect_hang_up(&self) {
        let next = recv(&self.stream, &mut [0], RecvFlags::PEEK | RecvFlags::DONTWAIT);
        self.slot.hung_up.fetch_or(matches!(next, Ok((0, _)) | Err(Errno::CONNRESET)), SeqCst);
    }

    /// The TCP stream. Once its connection slot is lost, an error that makes the server drop the connection.
    fn stream(&mut self, context: &Context) -> io::Result<Pin<&mut TcpStream>> {
        self.slot.holder.register(context.waker());
        match self.slot.lost.load(SeqCst) {
            true => Err(io::ErrorKind::ConnectionAborted.into()),
            false => Ok(Pin::new(&mut self.stream)),
        }
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let read = std::task::ready!(self.stream(context)?.poll_read(context, buffer));
        // The HTTP library drops a request if the stream ends right behind it. It may be a stop, so it gets one turn.
        if buffer.filled().len() == before && !std::mem::replace(&mut self.end_held_back, true) {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        read?;
        self.note_use();
        self.detect_hang_up();
        self.unanswered = self.unanswered.map(|bytes| bytes + buffer.filled().len() - before);
        if self.unanswered.take_if(|bytes| *bytes >= HEAVY_BYTES).is_some() {
            self.pools.heavy.admit(&self.slot, MAX_HEAVY);
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = std::task::ready!(self.stream(context)?.poll_write(context, bytes));
        self.note_use();
        self.unanswered = self.unanswered.and(Some(0));
        Poll::Ready(written)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.stream(context)?.poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.stream(context)?.poll_shutdown(context)
    }
}
