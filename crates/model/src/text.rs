//! Small helpers for messages that people and models read.

/// Rounds to so many decimals, and never gives `-0`.
pub fn rounded(value: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    let scaled = value * scale;
    if scaled.is_finite() { scaled.round() / scale + 0.0 } else { value }
}

/// Cuts text from outside down to a length that is fit to repeat in a message or a log.
pub fn shortened(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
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

/// The candidate of which `typed` is a misspelling: more than half of it is as typed.
pub fn misspelt<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    likeliest(typed, candidates, |_, _| false)
}

/// The candidate of which `typed` is a misspelling, or else some of the words, as `speed` is of `max_speed_dps`.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let words = |name: &str| format!("_{}_", name.replace('.', "_"));
    likeliest(typed, candidates, |typed, candidate| words(candidate).contains(&words(typed)))
}

/// The most similar candidate that fits. No guess is better than a wild one: a model sends whatever it is pointed to.
fn likeliest<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    also_fits: impl Fn(&str, &str) -> bool,
) -> Option<&'a str> {
    let typed = shortened(typed, 100).to_lowercase();
    let fits = |it: &&str| strsim::normalized_damerau_levenshtein(&typed, it) > 0.5 || also_fits(&typed, it);
    let likeness = |candidate: &str| strsim::sorensen_dice(&typed, candidate) + strsim::jaro_winkler(&typed, candidate);
    candidates.into_iter().filter(fits).min_by(|a, b| likeness(b).total_cmp(&likeness(a)))
}
