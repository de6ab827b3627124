//! Secrets that nobody can guess.

/// A new secret of `BYTES` random bytes, in hex.
pub fn new_secret<const BYTES: usize>() -> anyhow::Result<String> {
    let mut secret = [0; BYTES];
    getrandom::fill(&mut secret).map_err(|error| anyhow::anyhow!("there is no randomness for a key: {error}"))?;
    Ok(hex::encode(secret))
}
