//! Text in pictures.

use anyhow::{Result, anyhow};
use plotters::prelude::*;

use crate::inspect::Shown;

/// The most entries that a legend lists.
const MAX_ENTRIES: usize = 12;

/// The name of a font that comes with the program, so that pictures are the same on every machine.
pub fn font() -> Result<&'static str> {
    plotters::style::register_font("hack", FontStyle::Normal, epaint_default_fonts::HACK_REGULAR)
        .map_err(|_| anyhow!("the built-in font is damaged"))?;
    Ok("hack")
}

/// Draws the legend into the top left corner, with as many entries as leave the picture room.
pub fn with_legend(mut shown: Shown) -> Result<Shown> {
    let line = (shown.size.height as i32 / 36).max(14);
    let room = (shown.size.height as i32 / 2 / line - 2).clamp(0, MAX_ENTRIES as i32) as usize;
    if shown.title.is_empty() || room == 0 {
        return Ok(shown);
    }
    let mut rows = vec![(None, shown.title.to_owned())];
    rows.extend(
        shown
            .legend
            .iter()
            .take(room)
            .map(|(color, text)| (Some(color.0), text.chars().take(48).collect())),
    );
    rows.extend(
        (shown.legend.len() > room)
            .then(|| (None, format!("and {} more", shown.legend.len() - room))),
    );

    let style = (font()?, line - 2).into_font().color(&WHITE);
    let mut rgb: Vec<_> = shown.color.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect();
    {
        let canvas = BitMapBackend::with_buffer(&mut rgb, (shown.size.width, shown.size.height))
            .into_drawing_area();
        let widths = rows
            .iter()
            .map(|(_, text)| canvas.estimate_text_size(text, &style).map_or(0, |size| size.0));
        let corner =
            (widths.max().unwrap_or(0) as i32 + 2 * line + 4, rows.len() as i32 * line + 12);
        canvas.draw(&Rectangle::new([(4, 4), corner], RGBColor(40, 40, 40).filled()))?;
        for (top, (swatch, text)) in (8..).step_by(line as usize).zip(&rows) {
            if let Some([r, g, b, _]) = *swatch {
                canvas.draw(&Rectangle::new(
                    [(8, top + 1), (5 + line, top + line - 2)],
                    RGBColor(r, g, b).filled(),
                ))?;
            }
            canvas.draw_text(text, &style, (if swatch.is_some() { line + 12 } else { 8 }, top))?;
        }
    }
    shown.color = rgb.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, 255]).collect();
    Ok(shown)
}
