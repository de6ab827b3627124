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

/// Writes out, as JSON does, each character that a terminal would obey or that would reorder or
/// break a line. Compact JSON keeps its meaning.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        let is_layout =
            matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if letter.is_control() || is_layout {
            shown += &format!("\\u{:04x}", u32::from(letter));
        } else {
            shown.push(letter);
        }
    }
    shown
}

/// The candidate that `typed` most resembles.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = shortened(typed, 100).to_lowercase();
    let likeness = |candidate: &str| strsim::sorensen_dice(&typed, candidate) + strsim::jaro_winkler(&typed, candidate);
    candidates.into_iter().min_by(|a, b| likeness(b).total_cmp(&likeness(a)))
}

/// The nearest candidate, if at least half of it is as typed: a model calls whatever it is pointed to.
pub fn misspelt<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = shortened(typed, 100).to_lowercase();
    nearest(&typed, candidates).filter(|near| strsim::normalized_damerau_levenshtein(&typed, near) >= 0.5)
}
