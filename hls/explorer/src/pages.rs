//! The two pages, put together from `web/`.

use askama::Template;
use serde_json::json;
use weir_report::Report;
use weir_runtime::Record;

use crate::sources::Source;

/// Each module comes after those that it imports.
macro_rules! web {
    ($($name:literal),+) => { [$(include_str!(concat!("../web/", $name))),+] };
}

const SHARED: &[&str] =
    &web!["shared/dom.js", "shared/source.js", "shared/banks.js", "shared/grid.js", "shared/wiring.js"];
const EXPLORER: &[&str] = &web![
    "explorer/api.js",
    "explorer/settings.js",
    "explorer/bits.js",
    "explorer/controls.js",
    "explorer/verdict.js",
    "explorer/figures.js",
    "explorer/stepper.js",
    "explorer/plot.js",
    "explorer/write.js",
    "explorer/main.js"
];
const REPORT: &[&str] = &web![
    "report/loops.js",
    "report/schedule.js",
    "report/memories.js",
    "report/area.js",
    "report/graph.js",
    "report/run.js",
    "report/main.js"
];
const EXPLORER_STYLE: &[&str] = &web!["shared/style.css", "explorer/style.css"];
const REPORT_STYLE: &[&str] = &web!["shared/style.css", "report/style.css"];

#[derive(Template)]
#[template(path = "report.html")]
struct ReportPage<'a> {
    title: &'a str,
    style: String,
    data: String,
    script: String,
}

/// `report.html`. Without `shows_source`, as for a program compiled elsewhere, no file is read.
pub fn report_page(report: &Report, run: Option<&Record>, shows_source: bool) -> String {
    let source =
        |name: &String| if shows_source { Source::named_by_position(name) } else { Source::new(name, None) };
    let sources: Vec<_> = report.files.iter().map(source).collect();
    // With no `<` in it, nothing can end the script element that holds it.
    let data =
        json!({ "report": report, "sources": sources, "run": run }).to_string().replace('<', "\\u003c");
    let title = report.files.first().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    ReportPage { title, style: REPORT_STYLE.concat(), data, script: join_modules(REPORT) }.to_string()
}

/// The media type and the text at a path of the explorer.
pub fn explorer_file(path: &str) -> Option<(&'static str, String)> {
    match path {
        "/" => Some(("text/html; charset=utf-8", include_str!("../web/explorer/index.html").to_owned())),
        "/explorer.js" => Some(("text/javascript; charset=utf-8", join_modules(EXPLORER))),
        "/explorer.css" => Some(("text/css; charset=utf-8", EXPLORER_STYLE.concat())),
        _ => None,
    }
}

/// A page's modules become one by losing their imports.
fn join_modules(own: &[&str]) -> String {
    let mut in_import = false;
    let is_kept = |line: &&str| {
        let is_import = in_import || line.starts_with("import ");
        in_import = is_import && !line.trim_end().ends_with(';');
        !is_import
    };
    SHARED.iter().chain(own).flat_map(|module| module.split_inclusive('\n')).filter(is_kept).collect()
}
