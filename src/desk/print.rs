//! The sheet as a file to print. All three formats come from one list of black shapes.

use std::convert::Infallible;

use embedded_graphics::mono_font::{MonoTextStyle, ascii::FONT_10X20};
use embedded_graphics::pixelcolor::BinaryColor;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{Circle, Line, PrimitiveStyle, Rectangle};
use embedded_graphics::text::{Baseline, Text};
use pdf_writer::types::LineCapStyle;
use pdf_writer::{Content, Finish, Pdf, Rect, Ref};

use crate::vision::sheet::{self, DOTS, FOOT, MARKER_SIDE, MIDDLE, SIZE};

/// The page's unit, which is also a PNG's pixel.
const UNITS_PER_MM: f64 = 10.0;
const DOT_DIAMETER: u32 = 24;
const LINE_WIDTH: u32 = 4;
/// Text beside the base: on its left, and on its right.
const INSTRUCTIONS: [&str; 2] = [
    "reins\ncalibrate desk\n\nPrint at 100%.\nThe bar below\nis 30 mm long.",
    "Stand the arm's\nbase exactly on\nthe outline.\nTape the sheet\ndown flat.",
];

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Format {
    Pdf,
    Svg,
    Png,
}

/// The sheet's black shapes, in page units from the top left.
#[derive(Default)]
struct Drawing {
    rectangles: Vec<Rectangle>,
    lines: Vec<Line>,
    dots: Vec<Point>,
}

fn units(millimetres: f64) -> i32 {
    (millimetres * UNITS_PER_MM).round() as i32
}

fn page_size() -> Size {
    Size::new(units(SIZE[0]) as u32, units(SIZE[1]) as u32)
}

/// Converts millimetres in the arm's frame to a point on the page.
fn on_page([x, y]: [f64; 2]) -> Point {
    Point::new(units(SIZE[0] / 2.0 - y), units(SIZE[1] / 2.0 + MIDDLE - x))
}

/// Hands each black pixel to a function.
struct Ink<F>(F);

impl<F> OriginDimensions for Ink<F> {
    fn size(&self) -> Size {
        page_size()
    }
}

impl<F: FnMut(Point)> DrawTarget for Ink<F> {
    type Color = BinaryColor;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<BinaryColor>>>(&mut self, pixels: I) -> Result<(), Infallible> {
        pixels.into_iter().filter(|Pixel(_, colour)| colour.is_on()).for_each(|Pixel(at, _)| self.0(at));
        Ok(())
    }
}

impl Drawing {
    fn of_sheet() -> Self {
        let mut drawing = Self::default();
        let cells = sheet::dictionary().cells() as i32;
        let cell = units(MARKER_SIDE) / cells;
        for placed in sheet::board() {
            let corner = on_page(placed.at.map(|middle| middle + MARKER_SIDE / 2.0));
            let all = (0..cells).flat_map(|row| (0..cells).map(move |column| Point::new(column, row)));
            let black = all.filter(|at| !placed.marker.is_white(at.x, at.y));
            drawing.rectangles.extend(black.map(|at| Rectangle::new(corner + at * cell, Size::new_equal(cell as u32))));
        }
        for (number, dot) in (1..).zip(DOTS) {
            let (at, label) = (on_page(dot.at), format!("{number}"));
            drawing.dots.push(at);
            let left = if dot.at[1] < 0.0 { -30 - 30 * label.len() as i32 } else { 30 };
            drawing.write(&label, at + Point::new(left, -28), 3);
        }
        for side in [1.0, -1.0] {
            let corners = FOOT.map(|[x, y]| on_page([x, y * side]));
            drawing.lines.extend(corners.windows(2).map(|ends| Line::new(ends[0], ends[1])));
        }
        drawing.write(INSTRUCTIONS[0], on_page([66.0, 92.0]), 2);
        drawing.write(INSTRUCTIONS[1], on_page([66.0, -62.0]), 2);
        drawing.rectangles.push(Rectangle::new(on_page([39.0, 92.0]), Size::new(units(30.0) as u32, 12)));
        drawing
    }

    /// Draws text. Each pixel of the font becomes a square of `scale` units, so no format needs a font of its own.
    fn write(&mut self, text: &str, corner: Point, scale: i32) {
        let mut ink =
            Ink(|at: Point| self.rectangles.push(Rectangle::new(corner + at * scale, Size::new_equal(scale as u32))));
        let style = MonoTextStyle::new(&FONT_10X20, BinaryColor::On);
        let Ok(_) = Text::with_baseline(text, Point::zero(), style, Baseline::Top).draw(&mut ink);
    }

    fn to_svg(&self) -> String {
        let ([width_mm, height_mm], Size { width, height }) = (SIZE, page_size());
        let rectangle = |it: &Rectangle| {
            format!("M{} {}h{w}v{}h-{w}z", it.top_left.x, it.top_left.y, it.size.height, w = it.size.width)
        };
        let line = |Line { start, end }: &Line| format!("M{} {}L{} {}", start.x, start.y, end.x, end.y);
        let dot = |at: &Point| format!("<circle cx=\"{}\" cy=\"{}\" r=\"{}\"/>\n", at.x, at.y, DOT_DIAMETER / 2);
        // One path, so that no seam shows between cells.
        let filled: String = self.rectangles.iter().map(rectangle).collect();
        let (lines, dots) =
            (String::from_iter(self.lines.iter().map(line)), String::from_iter(self.dots.iter().map(dot)));
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width_mm}mm" height="{height_mm}mm" viewBox="0 0 {width} {height}">
<rect width="{width}" height="{height}" fill="#fff"/>
<path d="{filled}"/>
<path d="{lines}" stroke="#000" stroke-width="{LINE_WIDTH}" stroke-linecap="round"/>
{dots}</svg>
"##
        )
    }

    fn to_pdf(&self) -> Vec<u8> {
        let points_per_unit = (72.0 / 25.4 / UNITS_PER_MM) as f32;
        let [width, height] = [page_size().width, page_size().height].map(|units| units as f32 * points_per_unit);
        let mut content = Content::new();
        content.transform([points_per_unit, 0.0, 0.0, -points_per_unit, 0.0, height]);
        for Rectangle { top_left, size } in &self.rectangles {
            content.rect(top_left.x as f32, top_left.y as f32, size.width as f32, size.height as f32);
        }
        content.fill_nonzero().set_line_cap(LineCapStyle::RoundCap);
        let lines = self.lines.iter().map(|&line| (line, LINE_WIDTH));
        for (Line { start, end }, width) in lines.chain(self.dots.iter().map(|&at| (Line::new(at, at), DOT_DIAMETER))) {
            content.set_line_width(width as f32).move_to(start.x as f32, start.y as f32);
            content.line_to(end.x as f32, end.y as f32).stroke();
        }
        let ([catalog, pages, page, stream], mut pdf) = ([1, 2, 3, 4].map(Ref::new), Pdf::new());
        let mut root = pdf.catalog(catalog);
        root.pages(pages).viewer_preferences().pair(pdf_writer::Name(b"PrintScaling"), pdf_writer::Name(b"None"));
        root.finish();
        pdf.pages(pages).kids([page]).count(1);
        pdf.page(page).parent(pages).media_box(Rect::new(0.0, 0.0, width, height)).contents(stream).resources();
        pdf.stream(stream, &content.finish());
        pdf.finish()
    }

    fn to_png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let Size { width, height } = page_size();
        // One bit for each pixel, and 1 is white.
        let mut bits = vec![u8::MAX; (width * height / 8) as usize];
        let mut ink = Ink(|at: Point| {
            let pixel = (at.y * width as i32 + at.x) as usize;
            bits[pixel / 8] &= !(0x80 >> (pixel % 8));
        });
        let (filled, stroked) =
            (PrimitiveStyle::with_fill(BinaryColor::On), PrimitiveStyle::with_stroke(BinaryColor::On, LINE_WIDTH));
        let Ok(()) = self.rectangles.iter().try_for_each(|rectangle| rectangle.into_styled(filled).draw(&mut ink));
        let Ok(()) = self.lines.iter().try_for_each(|line| line.into_styled(stroked).draw(&mut ink));
        let disc = |at: &Point| Circle::new(*at - Size::new_equal(DOT_DIAMETER / 2), DOT_DIAMETER);
        let Ok(()) = self.dots.iter().try_for_each(|at| disc(at).into_styled(filled).draw(&mut ink));

        let (mut file, per_metre) = (Vec::new(), units(1000.0) as u32);
        let mut encoder = png::Encoder::new(&mut file, width, height);
        encoder.set_depth(png::BitDepth::One);
        encoder.set_pixel_dims(Some(png::PixelDimensions { xppu: per_metre, yppu: per_metre, unit: png::Unit::Meter }));
        encoder.write_header()?.write_image_data(&bits)?;
        Ok(file)
    }
}

impl Format {
    /// The file's bytes. Each format says how large the sheet is.
    pub fn sheet(self) -> std::io::Result<Vec<u8>> {
        let drawing = Drawing::of_sheet();
        Ok(match self {
            Self::Pdf => drawing.to_pdf(),
            Self::Svg => drawing.to_svg().into_bytes(),
            Self::Png => drawing.to_png()?,
        })
    }
}
