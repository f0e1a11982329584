//! Reads the attributes of memories and kernels. The memory planner judges whether they can be met.

use weir_ir::{KernelAttributes, MemoryAttributes, Storage};

use crate::prepare::Annotation;

/// An error is the cause, for the caller to place.
type Outcome<T> = Result<T, String>;

impl Annotation {
    pub fn number(&self) -> Outcome<u64> {
        match *self.numbers.as_slice() {
            [number] if i64::try_from(number).is_ok() => Ok(number),
            _ => Err(format!("`{}` takes one number that is not negative", self.name)),
        }
    }

    /// From one to three counts; those left out are 1.
    fn counts(&self) -> Outcome<[u32; 3]> {
        let mut counts = [1; 3];
        let wrong = || format!("`{}` takes one to three positive numbers", self.name);
        if !(1..=3).contains(&self.numbers.len()) {
            return Err(wrong());
        }
        for (count, &number) in counts.iter_mut().zip(&self.numbers) {
            *count = u32::try_from(number).ok().filter(|&count| count > 0).ok_or_else(wrong)?;
        }
        Ok(counts)
    }
}

pub fn of_memory(annotations: &[Annotation]) -> Outcome<MemoryAttributes> {
    let mut all = MemoryAttributes::default();
    for one in annotations {
        let texts: Vec<_> = one.texts.iter().map(|text| text.to_ascii_lowercase()).collect();
        match (one.name.as_str(), texts.iter().map(String::as_str).collect::<Vec<_>>().as_slice()) {
            ("register", _) => all.storage = Some(Storage::Registers),
            ("memory", []) => all.storage = Some(Storage::AnyRam),
            ("memory", ["mlab"]) => all.storage = Some(Storage::LutRam),
            ("memory", ["block_ram" | "m20k"]) => all.storage = Some(Storage::BlockRam),
            ("memory", _) => return Err("`memory` takes \"MLAB\", \"BLOCK_RAM\" or nothing".into()),
            ("numbanks", _) => all.banks = Some(one.number()?),
            ("bankwidth", _) => all.bank_width_bytes = Some(one.number()?),
            ("bank_bits", _) => all.bank_bits = Some(one.numbers.clone()),
            ("singlepump" | "doublepump", _) => all.double_pump = Some(one.name == "doublepump"),
            ("numreadports", _) => all.read_ports = Some(one.number()?),
            ("numwriteports", _) => all.write_ports = Some(one.number()?),
            ("numports_readonly_writeonly", _) => {
                (all.read_ports, all.write_ports) =
                    (one.numbers.first().copied(), one.numbers.get(1).copied());
            }
            ("max_replicates", _) => all.max_replicates = Some(one.number()?),
            ("simple_dual_port" | "simple_dual_port_memory", _) => all.simple_dual_port = true,
            // aoc reads 0 as no limit.
            ("private_copies" | "max_concurrency", _) => {
                all.private_copies = Some(one.number()?).filter(|&n| n > 0)
            }
            ("merge", [_, by @ ("width" | "depth")]) => {
                all.merge = Some((one.texts[0].clone(), *by == "width"))
            }
            ("merge", _) => return Err("`merge` takes a label, then \"width\" or \"depth\"".into()),
            ("force_pow2_depth", _) => all.force_pow2_depth = Some(one.number()? != 0),
            (name, _) if name.starts_with("weir_") => all.own.push((one.name.clone(), one.numbers.clone())),
            _ => {}
        }
    }
    Ok(all)
}

/// Also gives whether a launch has one work-item.
pub fn of_kernel(annotations: &[Annotation], mut all: KernelAttributes) -> Outcome<(KernelAttributes, bool)> {
    let mut is_task = false;
    for one in annotations {
        match one.name.as_str() {
            "task" => is_task = true,
            "autorun" => (all.autorun, is_task) = (true, true),
            "max_global_work_dim" => is_task |= one.number()? == 0,
            "max_work_group_size" => {
                all.max_group_size = one.counts()?.into_iter().reduce(u32::saturating_mul)
            }
            "num_simd_work_items" => all.simd_work_items = Some(one.counts()?[0]),
            "num_compute_units" => all.compute_units = Some(one.counts()?),
            "uses_global_work_offset" => all.no_global_offset = one.number()? == 0,
            "scheduler_target_fmax_mhz" => all.target_mhz = Some(one.counts()?[0]),
            _ => {}
        }
    }
    if let (Some(lanes), Some([size, ..])) = (all.simd_work_items, all.required_group_size)
        && !size.is_multiple_of(lanes)
    {
        return Err(format!("num_simd_work_items({lanes}) does not divide the work-group's size of {size}"));
    }
    Ok((all, is_task))
}
