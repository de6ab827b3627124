//! Small helpers for messages that people and models read.

/// Rounds to so many decimals, and never gives `-0`.
pub fn rounded(value: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    let scaled = value * scale;
    if scaled.is_finite() { scaled.round() / scale + 0.0 } else { value }
}

/// Cuts text from outside down to a length that is fit to repeat in a message or a log.
pub fn shortened(text: &str, most_chars: usize) -> String {
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// The candidate that `typed` most resembles.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = shortened(typed, 100).to_lowercase();
    let likeness = |candidate: &str| strsim::sorensen_dice(&typed, candidate) + strsim::jaro_winkler(&typed, candidate);
    candidates.into_iter().min_by(|a, b| likeness(b).total_cmp(&likeness(a)))
}
