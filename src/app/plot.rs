//! The chart that `precision -o` draws.

use anyhow::Result;
use plotters::prelude::*;

use super::legend::font;
use crate::Size;
use crate::inspect::{Precision, Shown};
use crate::plan::DepthMode;

/// Gap against distance on log axes, with a panel for each mode.
pub fn plot(precision: &Precision) -> Result<Shown> {
    let (size, font) = (Size::new(1280, 520), font()?);
    let gaps = precision.rows.iter().flat_map(|row| [row.gap, row.predicted]);
    let (least, most) =
        gaps.fold((f64::INFINITY, 0.0_f64), |(least, most), gap| (least.min(gap), most.max(gap)));
    let mut rgb = vec![255; 3 * size.pixels()];
    {
        let title = format!(
            "Smallest gap in the right order: measured (dots) and predicted (lines), near {} and far {}",
            precision.near, precision.far
        );
        let canvas =
            BitMapBackend::with_buffer(&mut rgb, (size.width, size.height)).into_drawing_area();
        let canvas = canvas.margin(10, 0, 0, 10).titled(&title, (font, 19))?;
        for (panel, mode) in canvas.split_evenly((1, 3)).iter().zip(DepthMode::ALL) {
            let mut chart = ChartBuilder::on(panel)
                .caption(mode.to_string(), (font, 18))
                .margin(12)
                .x_label_area_size(42)
                .y_label_area_size(62)
                .build_cartesian_2d(
                    (precision.near..precision.far).log_scale(),
                    (least / 2.0..most * 2.0).log_scale(),
                )?;
            let short = |value: &f64| format!("{value:.0e}");
            (chart
                .configure_mesh()
                .x_desc("distance")
                .y_desc("gap")
                .label_style((font, 14))
                .light_line_style(WHITE))
            .x_label_formatter(&short)
            .y_label_formatter(&short)
            .draw()?;
            let colors = [
                RGBColor(31, 119, 180),
                RGBColor(230, 110, 20),
                RGBColor(44, 160, 44),
                RGBColor(200, 40, 90),
            ];
            // Formats that agree would hide each other, so each has smaller dots than the last.
            for ((rows, color), radius) in
                precision.series().filter(|rows| rows[0].mode == mode).zip(colors).zip([6, 4, 3, 3])
            {
                chart.draw_series(LineSeries::new(
                    rows.iter().map(|row| (row.distance, row.predicted)),
                    color,
                ))?;
                (chart
                    .draw_series(rows.iter().map(|row| {
                        Circle::new((row.distance, row.gap), radius, color.filled())
                    }))?)
                .label(rows[0].format.to_string())
                .legend(move |(x, y)| Circle::new((x + 8, y), radius, color.filled()));
            }
            (chart.configure_series_labels().position(SeriesLabelPosition::UpperLeft))
                .label_font((font, 15))
                .background_style(WHITE)
                .draw()?;
        }
    }
    let color = rgb.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, 255]).collect();
    Ok(Shown { size, color, title: "", legend: Vec::new() })
}
