//! The folder that one server owns, and through which commands find that server.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::net::SocketAddr;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{LatchFile, LaterFormat, Versioned, read_record};

const SERVER: &str = "server.json";

#[derive(Clone, Debug)]
pub struct StateFolder(PathBuf);

/// The lock on the folder, held for as long as a server runs. The system lets go of it when the process dies.
pub struct Ownership {
    _lock: File,
}

/// What the last server left for commands to find.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ServerRecord {
    pub url: String,
    pub listening: Option<SocketAddr>,
    pub token: Option<String>,
    /// The settings in force, so that a stop can reach the hardware without the server.
    pub config: Value,
}

impl StateFolder {
    /// `given`, or else `reins` under the user's state home.
    pub fn locate(given: Option<&Path>) -> anyhow::Result<Self> {
        let state_home = || {
            let chosen = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
            chosen.or_else(|| Some(std::env::home_dir()?.join(".local/state")))
        };
        let path = given.map(Path::to_owned).or_else(|| Some(state_home()?.join("reins")));
        path.map(Self).context("there is no home folder; give --state-dir or set REINS_STATE_DIR")
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn latch(&self) -> LatchFile {
        LatchFile(self.0.join("latch.json"))
    }

    pub fn places(&self) -> PathBuf {
        self.0.join("places.json")
    }

    pub fn audit_log(&self) -> PathBuf {
        self.0.join("audit.jsonl")
    }

    pub fn saved_skills(&self) -> PathBuf {
        self.0.join("skills")
    }

    pub fn create(&self) -> anyhow::Result<()> {
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&self.0);
        created.with_context(|| format!("cannot create the state folder {}", self.0.display()))
    }

    /// Locks the folder for this server. One that a later format's server has used is left alone.
    pub fn own(&self) -> anyhow::Result<Ownership> {
        self.create()?;
        self.refuse_later_format(SERVER)?;
        let cannot = || format!("cannot write to the state folder {}", self.0.display());
        let lock = File::create(self.0.join("server.lock")).with_context(cannot)?;
        // A command that is looking for a server holds the lock for a moment.
        for _ in 0..20 {
            match lock.try_lock() {
                Ok(()) => return Ok(Ownership { _lock: lock }),
                Err(TryLockError::WouldBlock) => std::thread::sleep(std::time::Duration::from_millis(5)),
                Err(TryLockError::Error(error)) => return Err(error).with_context(cannot),
            }
        }
        bail!("another server owns the state folder {}; end it, or give this one its own --state-dir", self.0.display())
    }

    /// Removes the half-written files that killed servers have left. Only the folder's owner may.
    pub fn tidy(&self) {
        let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let folders = [self.0.clone()].into_iter().chain(entries(&self.saved_skills()));
        let is_temporary =
            |name: &str| name.strip_prefix(".tmp").is_some_and(|rest| rest.len() == 6 && !rest.contains('.'));
        for path in folders.flat_map(|folder| entries(&folder)) {
            if path.file_name().and_then(|name| name.to_str()).is_some_and(is_temporary) {
                let _harmless_if_it_stays = fs::remove_file(path);
            }
        }
    }

    /// Whether a server is alive, though it may not be answering.
    pub fn is_owned(&self) -> bool {
        let lock = File::open(self.0.join("server.lock"));
        lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn announce(&self, server: &ServerRecord) -> io::Result<()> {
        self.write_private(SERVER, &serde_json::to_vec(&Versioned::first(server))?)
    }

    /// The last server's record if it can be read, for callers that can do without it.
    pub fn last_server(&self) -> Option<ServerRecord> {
        self.read_last_server().ok().flatten()
    }

    pub fn read_last_server(&self) -> anyhow::Result<Option<ServerRecord>> {
        let path = self.0.join(SERVER);
        read_record(&path).with_context(|| format!("cannot read {}", path.display()))
    }

    /// Fails if the file has a later format. It is for a file that is otherwise replaced whatever it holds.
    pub fn refuse_later_format(&self, name: &str) -> anyhow::Result<()> {
        let path = self.0.join(name);
        match read_record::<IgnoredAny>(&path) {
            Err(error) if LaterFormat::caused(&error) => bail!("cannot replace {}: {error}", path.display()),
            _ => Ok(()),
        }
    }

    pub fn operator_key(&self) -> anyhow::Result<String> {
        let path = self.0.join("operator.key");
        let key =
            fs::read_to_string(&path).with_context(|| format!("cannot read the operator key {}", path.display()))?;
        Ok(key.trim().to_owned())
    }

    /// The operator key, which is kept across restarts. One that is too short or that others could read is replaced.
    pub fn ensure_operator_key(&self) -> anyhow::Result<String> {
        const BYTES: usize = 32;
        let private =
            fs::metadata(self.0.join("operator.key")).is_ok_and(|file| file.permissions().mode() & 0o077 == 0);
        match self.operator_key() {
            Ok(key) if private && key.len() >= BYTES => Ok(key),
            _ => {
                let key = super::new_secret::<BYTES>()?;
                self.write_private("operator.key", format!("{key}\n").as_bytes())
                    .context("cannot write the operator key")?;
                Ok(key)
            }
        }
    }

    /// Keeps a URDF that was heard on a topic, under a name that its text decides, so that a log can be replayed with it.
    pub fn keep_urdf(&self, text: &str) -> anyhow::Result<PathBuf> {
        const KEPT: usize = 16;
        self.create()?;
        let name = format!("arm-{}.urdf", hex::encode(&Sha256::digest(text)[..6]));
        self.write_private(&name, text.as_bytes()).context("cannot keep the arm's URDF in the state folder")?;
        let is_one = |file: &fs::DirEntry| {
            file.file_name()
                .to_str()
                .is_some_and(|it| it.len() == name.len() && it.starts_with("arm-") && it.ends_with(".urdf"))
        };
        let mut all = Vec::from_iter(fs::read_dir(&self.0)?.flatten().filter(is_one));
        all.sort_by_key(|file| std::cmp::Reverse(file.metadata().and_then(|it| it.modified()).ok()));
        all.iter().skip(KEPT).try_for_each(|old| fs::remove_file(old.path()))?;
        Ok(std::path::absolute(self.0.join(name))?)
    }

    /// Replaces a file whole or not at all, with mode 0600.
    pub fn write_private(&self, name: &str, content: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(self.0.join(name))?;
        Ok(())
    }
}
