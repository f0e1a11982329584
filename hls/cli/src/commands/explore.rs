//! `weir explore`

use std::path::PathBuf;
use std::process::{Command, Stdio};

use weir_explorer::{Server, Subject};

use crate::build::BuildFlags;
use crate::failure::{Failure, Result};
use crate::{console, reproducer};

#[derive(clap::Args)]
pub struct Arguments {
    /// A source, or a job that names one
    file: PathBuf,
    /// Take options, arguments and data from this job, and offer to run it in Verilator
    #[arg(long, value_name = "JOB.toml")]
    job: Option<PathBuf>,
    /// List the plans of this array, and serve no page
    #[arg(long, value_name = "MEMORY", conflicts_with_all = ["port", "no_open"])]
    sweep: Option<String>,
    /// List them as a JSON array
    #[arg(long, requires = "sweep")]
    json: bool,
    /// Also run the job on each plan in Verilator
    #[arg(long, requires = "sweep")]
    measure: bool,
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the page's address
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    build: BuildFlags,
}

pub fn run(arguments: &Arguments) -> Result {
    reproducer::note_inputs([&arguments.file].into_iter().chain(&arguments.job));
    let subject = Subject::new(&arguments.file, arguments.job.as_deref(), arguments.build.options()?)?;
    if let Some(name) = &arguments.sweep {
        return sweep(&subject, name, arguments);
    }
    let server = Server::new(subject, arguments.port.unwrap_or(0))?;
    console::out(format!("{}\n", server.url()));
    console::err("The explorer is at that address, and follows your edits. Ctrl-C ends it.\n");
    if !arguments.no_open {
        open_browser(server.url());
    }
    server.serve();
    Ok(())
}

fn sweep(subject: &Subject, name: &str, arguments: &Arguments) -> Result {
    let design = subject.load()?;
    let array = design.array(name)?;
    let points = console::with_status(name, |status| {
        status.set("compiling each plan");
        let mut points = design.sweep(array)?;
        let count = points.len();
        for (done, point) in points.iter_mut().enumerate().filter(|_| arguments.measure) {
            status.set(format!("simulating plan {} of {count}", done + 1));
            point.measured = Some(design.measure(array, &point.settings)?);
        }
        Result::Ok(points)
    })?;
    console::out(match arguments.json {
        true => serde_json::to_string_pretty(&points).expect("a point has only strings as keys") + "\n",
        false => weir_explorer::table(&points),
    });
    Failure::if_any(
        points.into_iter().flat_map(|point| point.measured).flat_map(|it| it.mismatches).collect(),
    )
}

/// Where there is no desktop, the printed address is enough.
fn open_browser(url: String) {
    if ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some()) {
        let mut command = Command::new("setsid");
        // A browser that is weir's child would end with it.
        command
            .args(["--fork", "xdg-open", &url])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        std::thread::spawn(move || command.status());
    }
}
