//! Arithmetic on areas, resource by resource.

use weir_boards::Area;

pub fn scaled(area: Area, factor: f64) -> Area {
    Area::from_array(area.to_array().map(|amount| (amount as f64 * factor) as u64))
}

/// Never below 0.
pub fn less(area: Area, taken: Area) -> Area {
    Area::from_array(std::array::from_fn(|index| {
        area.to_array()[index].saturating_sub(taken.to_array()[index])
    }))
}
