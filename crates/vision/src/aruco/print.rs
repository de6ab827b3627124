//! A marker to print.

use super::{Marker, MarkerError};

const SCALE_BAR_MM: f64 = 50.0;

impl Marker {
    /// An SVG page, in millimetres, on which the black square is `size` metres wide.
    pub fn to_svg(&self, size: f64) -> Result<String, MarkerError> {
        if !(0.005..=1.0).contains(&size) {
            return Err(MarkerError::Size(size));
        }
        let Self { dictionary, id, .. } = self;
        let cells = dictionary.cells() as i32;
        let side = (size * 1e5).round() / 100.0;
        let cell = side / f64::from(cells);
        let (paper, corner) = (side + 2.0 * cell, 5.0 + cell);
        let (width, height) = (paper.max(70.0).ceil() + 10.0, paper.ceil() + 30.0);
        let (caption, bar, advice) = (height - 19.0, height - 15.0, height - 9.0);
        // One path, so that no seam shows between cells.
        let black: String = (0..cells * cells)
            .map(|index| (index % cells, index / cells))
            .filter(|&(column, row)| !self.is_white(column, row))
            .map(|(column, row)| format!("M{column} {row}h1v1h-1z"))
            .collect();
        Ok(format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}mm" height="{height}mm" viewBox="0 0 {width} {height}">
<rect width="{width}" height="{height}" fill="#fff"/>
<rect x="5" y="5" width="{paper:.3}" height="{paper:.3}" fill="none" stroke="#bbb" stroke-width="0.1"/>
<path transform="translate({corner:.3} {corner:.3}) scale({cell:.5})" d="{black}"/>
<rect x="5" y="{bar}" width="{SCALE_BAR_MM}" height="1.5"/>
<g font-family="sans-serif" font-size="2.8">
<text x="5" y="{caption}">ArUco {dictionary}, id {id}, {side} mm, this way up</text>
<text x="5" y="{advice}">Print at 100%: the bar must be {SCALE_BAR_MM} mm long.<tspan x="5" dy="4">Cut on the grey line, to keep the white margin.</tspan></text>
</g>
</svg>
"##
        ))
    }
}

#[cfg(test)]
mod tests {
    use crate::Dictionary;

    #[test]
    fn the_page_is_in_millimetres_and_six_cells_make_the_size() {
        let svg = Dictionary::default().marker(0).unwrap().to_svg(0.06).unwrap();
        assert!(svg.contains(r#"width="90mm" height="110mm" viewBox="0 0 90 110""#), "{svg}");
        assert!(svg.contains("scale(10.00000)") && svg.contains(r#"width="50" height="1.5""#));
        // The second row of marker 0 is black, white, black, white, white, black.
        assert!(svg.contains("M0 1h1v1h-1zM2 1h1v1h-1zM5 1h1v1h-1z"));
    }

    #[test]
    fn sizes_outside_the_range_are_refused() {
        for (size, allowed) in [(0.0049, false), (0.005, true), (1.0, true), (1.01, false), (f64::NAN, false)] {
            assert_eq!(Dictionary::default().marker(0).unwrap().to_svg(size).is_ok(), allowed, "{size}");
        }
    }
}
