//! A full compilation by Quartus, from the project that `weir compile` wrote beside the RTL.

use std::fs;
use std::path::Path;

use weir_boards::Area;

use crate::{Error, QUARTUS, TOP};

/// The area, and the fastest clock in MHz. Works on a copy, because Quartus rewrites a project.
pub fn run(rtl: &Path, work: &Path, clock_mhz: u32, seed: u32) -> Result<(Area, f64), Error> {
    for entry in fs::read_dir(rtl).map_err(Error::at(rtl))? {
        let entry = entry.map_err(Error::at(rtl))?;
        if entry.path().is_file() {
            fs::copy(entry.path(), work.join(entry.file_name())).map_err(Error::at(&entry.path()))?;
        }
    }
    QUARTUS.run(work, &["--set", &format!("SEED={seed}"), TOP])?;
    QUARTUS.run(work, &["--flow", "compile", TOP])?;
    let area = summary(work, "fit", fitted_area)?;
    let slack = summary(work, "sta", least_setup_slack)?;
    Ok((area, 1000.0 / (1000.0 / f64::from(clock_mhz) - slack)))
}

fn summary<T>(work: &Path, stage: &str, parse: fn(&str) -> Option<T>) -> Result<T, Error> {
    let file = work.join(format!("output_files/{TOP}.{stage}.summary"));
    let text = fs::read(&file).map_err(Error::at(&file))?;
    parse(&String::from_utf8_lossy(&text)).ok_or_else(|| Error::at(&file)("the expected figures are missing"))
}

/// Each `name : value` line.
fn fields(summary: &str) -> impl Iterator<Item = (&str, &str)> {
    summary.lines().filter_map(|line| line.split_once(':')).map(|(name, value)| (name.trim(), value.trim()))
}

fn fitted_area(summary: &str) -> Option<Area> {
    let count = |wanted: &str| -> Option<u64> {
        let (_, value) = fields(summary).find(|(name, _)| *name == wanted)?;
        value.split_whitespace().next()?.replace(',', "").parse().ok()
    };
    Some(Area {
        luts: 2 * count("Logic utilization (in ALMs)")?,
        ffs: count("Total registers")?,
        rams: count("Total RAM Blocks")?,
        dsps: count("Total DSP Blocks")?,
    })
}

/// In nanoseconds, over all corners and clocks.
fn least_setup_slack(summary: &str) -> Option<f64> {
    let pairs = fields(summary).zip(fields(summary).skip(1));
    let setups =
        pairs.filter(|(kind, slack)| kind.0 == "Type" && kind.1.contains("Setup") && slack.0 == "Slack");
    setups.filter_map(|(_, slack)| slack.1.parse().ok()).min_by(f64::total_cmp)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summaries_give_the_area_and_the_worst_setup_slack() {
        let fit = "Logic utilization (in ALMs) : 1,204 / 427,200 ( < 1 % )\r\nTotal registers : 3310\r\n\
                   Total RAM Blocks : 26 / 2,713 ( < 1 % )\r\nTotal DSP Blocks : 1 / 1,518 ( < 1 % )\r\n";
        assert_eq!(fitted_area(fit), Some(Area { luts: 2408, ffs: 3310, rams: 26, dsps: 1 }));
        let timing = "Type  : Slow 900mV 100C Model Setup 'clk'\nSlack : 0.412\nTNS   : 0.000\n\n\
                      Type  : Slow 900mV 100C Model Hold 'clk'\nSlack : 0.020\nTNS   : 0.000\n\n\
                      Type  : Slow 900mV 0C Model Setup 'clk'\nSlack : 0.25\nTNS   : 0.000\n";
        assert_eq!(least_setup_slack(timing), Some(0.25));
        assert_eq!(fitted_area(timing), None);
    }
}
