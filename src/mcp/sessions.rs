//! Bounds the MCP sessions, and remembers what each client calls itself. No robot state lives here.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::SessionManager;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;

pub const MOST_SESSIONS: usize = 256;

struct Session {
    client: String,
    last_use: u64,
}

#[derive(Default)]
struct Known {
    sessions: HashMap<String, Session>,
    uses: u64,
}

pub struct Sessions {
    pub manager: Arc<LocalSessionManager>,
    known: Mutex<Known>,
}

impl Sessions {
    pub fn new() -> Self {
        let mut manager = LocalSessionManager::default();
        // A session ends only to make room, since some clients never initialise a second time.
        manager.session_config.keep_alive = None;
        manager.session_config.sse_retry = None;
        Self { manager: Arc::new(manager), known: Mutex::default() }
    }

    /// Notes a use of the session, and gives its client's name if the session is alive.
    pub fn touch(&self, id: &str) -> Option<String> {
        let Known { sessions, uses } = &mut *self.known.lock();
        let session = sessions.get_mut(id)?;
        *uses += 1;
        session.last_use = *uses;
        Some(session.client.clone())
    }

    pub fn forget(&self, id: &str) {
        self.known.lock().sessions.remove(id);
    }

    /// The session that has been idle longest makes room.
    pub async fn admit(&self, id: &str, client: String) {
        let evicted = {
            let Known { sessions, uses } = &mut *self.known.lock();
            *uses += 1;
            sessions.insert(id.to_owned(), Session { client, last_use: *uses });
            let idlest = sessions.iter().min_by_key(|(_, session)| session.last_use).map(|(id, _)| id.clone());
            idlest.filter(|id| sessions.len() > MOST_SESSIONS && sessions.remove(id).is_some())
        };
        if let Some(id) = evicted {
            // It may have closed by itself, which is just as good.
            let _ = self.manager.close_session(&id.into()).await;
        }
    }
}
