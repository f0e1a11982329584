//! Iterations a cycle for each kernel, as bars on a logarithmic scale.

use crate::Row;

const LEFT: f64 = 110.0;
const TOP: f64 = 44.0;
const ROW_HEIGHT: f64 = 24.0;
const DECADE_WIDTH: f64 = 130.0;
const TICKS: [f64; 6] = [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0];
const LITERAL: &str = "#b0b7c0";
const AUTOMATIC: &str = "#1f6fb2";
const FLOOR: &str = "#c2410c";

fn x(rate: f64) -> f64 {
    LEFT + DECADE_WIDTH * (rate.clamp(TICKS[0], TICKS[5]) / TICKS[0]).log10()
}

fn text(x: f64, y: f64, anchor: &str, colour: &str, words: &str) -> String {
    format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}" fill="{colour}">{words}</text>"#)
}

fn rectangle(x: f64, y: f64, width: f64, height: f64, colour: &str) -> String {
    format!(r#"<rect x="{x:.0}" y="{y:.0}" width="{width:.0}" height="{height:.0}" fill="{colour}"/>"#)
}

/// Only kernels of `anchors.csv` have iterations, so no name needs escaping.
pub fn draw(rows: &[Row]) -> String {
    let rates = |row: &Row| {
        Some([row.rate(row.literal_cycles)?, row.rate(row.built.simulated.cycles)?, row.rate(row.floor)?])
    };
    let mut bars: Vec<_> = rows.iter().filter_map(|row| Some((&row.name, rates(row)?))).collect();
    bars.sort_by(|a, b| b.1[1].total_cmp(&a.1[1]));
    let (width, bottom) = (x(TICKS[5]) + 40.0, TOP + ROW_HEIGHT * bars.len() as f64);
    let mut parts = vec![rectangle(0.0, 0.0, width, bottom + 44.0, "white")];
    let legend = [("--literal", LITERAL), ("default", AUTOMATIC), ("memory's limit", FLOOR)];
    for (place, (words, colour)) in [0.0, 1.0, 2.0].into_iter().zip(legend) {
        parts.push(rectangle(LEFT + place * DECADE_WIDTH, 14.0, 10.0, 10.0, colour));
        parts.push(text(LEFT + place * DECADE_WIDTH + 16.0, 24.0, "start", "black", words));
    }
    for tick in TICKS {
        parts.push(rectangle(x(tick), TOP - 6.0, 1.0, bottom - TOP + 6.0, "#e2e5e9"));
        parts.push(text(x(tick), bottom + 16.0, "middle", "black", &tick.to_string()));
    }
    parts.push(text((LEFT + width) / 2.0, bottom + 36.0, "middle", "black", "innermost iterations a cycle"));
    for (index, (name, [literal, automatic, floor])) in bars.into_iter().enumerate() {
        let y = TOP + ROW_HEIGHT * index as f64;
        parts.extend([
            text(LEFT - 8.0, y + 13.0, "end", "black", name),
            rectangle(LEFT, y, x(literal) - LEFT, 5.0, LITERAL),
            rectangle(LEFT, y + 5.0, x(automatic) - LEFT, 14.0, AUTOMATIC),
            text(x(automatic) - 4.0, y + 16.0, "end", "white", &format!("{automatic:.1}")),
            rectangle(x(floor), y, 2.0, 19.0, FLOOR),
        ]);
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{}\" font-family=\"sans-serif\" \
         font-size=\"12\">\n{}\n</svg>\n",
        bottom + 44.0,
        parts.join("\n")
    )
}
