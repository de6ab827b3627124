//! Bounds the MCP sessions, and remembers what each client calls itself. No robot state lives here.

use std::collections::HashMap;

use parking_lot::Mutex;
use tokio_util::sync::{CancellationToken, DropGuard};

pub const MAX_SESSIONS: usize = 256;

struct Session {
    client: String,
    last_use: u64,
    /// Ends its event stream.
    stream: Option<DropGuard>,
}

#[derive(Default)]
struct Known {
    sessions: HashMap<String, Session>,
    uses: u64,
}

#[derive(Default)]
pub struct Sessions(Mutex<Known>);

impl Sessions {
    /// Notes a use of the session, and gives its client's name if the session is alive.
    pub fn touch(&self, id: &str) -> Option<String> {
        let Known { sessions, uses } = &mut *self.0.lock();
        let session = sessions.get_mut(id)?;
        *uses += 1;
        session.last_use = *uses;
        Some(session.client.clone())
    }

    pub fn forget(&self, id: &str) {
        self.0.lock().sessions.remove(id);
    }

    /// Gives the token that ends the session's new event stream, and ends any earlier stream.
    pub fn listen(&self, id: &str) -> Option<CancellationToken> {
        let ended = CancellationToken::new();
        self.0.lock().sessions.get_mut(id)?.stream.replace(ended.clone().drop_guard());
        Some(ended)
    }

    /// Opens a session and gives its id, which unlocks nothing and so is no secret. A session ends only to make
    /// room, the idlest first, since some clients never initialise a second time.
    pub fn open(&self, client: String) -> String {
        let Known { sessions, uses } = &mut *self.0.lock();
        let idlest = sessions.iter().min_by_key(|(_, session)| session.last_use).map(|(id, _)| id.clone());
        if let Some(id) = idlest.filter(|_| sessions.len() == MAX_SESSIONS) {
            sessions.remove(&id);
        }
        *uses += 1;
        let id = format!("{:032x}", fastrand::u128(..));
        sessions.insert(id.clone(), Session { client, last_use: *uses, stream: None });
        id
    }
}
