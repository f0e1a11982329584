//! From a buffer's entry to its contents.

use std::fs;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use weir_ir::Scalar;

use crate::file::{BufferEntry, Element};
use crate::number::{check_fit, size_of};
use crate::{Array, Job, Number};

impl Element {
    fn scalar(self) -> Scalar {
        match self {
            Self::Char => Scalar::Signed { bytes: 1 },
            Self::Uchar => Scalar::Unsigned { bytes: 1 },
            Self::Short => Scalar::Signed { bytes: 2 },
            Self::Ushort => Scalar::Unsigned { bytes: 2 },
            Self::Int => Scalar::Signed { bytes: 4 },
            Self::Uint => Scalar::Unsigned { bytes: 4 },
            Self::Long => Scalar::Signed { bytes: 8 },
            Self::Ulong => Scalar::Unsigned { bytes: 8 },
            Self::Float => Scalar::Float { bytes: 4 },
            Self::Double => Scalar::Float { bytes: 8 },
        }
    }
}

impl BufferEntry {
    /// About how many bytes it would take, found without making it.
    pub(crate) fn bytes(&self, job: &Job) -> u64 {
        let file = self.file.as_ref().and_then(|file| fs::metadata(job.resolve(file)).ok());
        let element = self.element.map_or(1, |element| size_of(element.scalar()) as u64);
        file.map_or(0, |file| file.len()).max(self.count.unwrap_or(0).saturating_mul(element))
    }

    pub(crate) fn make(&self, name: &str, job: &Job) -> Result<Array, String> {
        let fillings =
            [self.file.is_some(), self.random.is_some(), self.step.is_some(), self.values.is_some()];
        if fillings.iter().filter(|&&given| given).count() > 1 {
            return Err("give only one of `file`, `random`, `step` and `values`".into());
        }
        if let Some(file) = &self.file {
            if self.element.is_some() || self.count.is_some() {
                return Err("a `file` has its own `type` and `count`".into());
            }
            let path = job.resolve(file);
            if path.exists() && !path.is_file() {
                return Err(format!("{} is not a regular file", path.display()));
            }
            let array =
                fs::read(&path).map_err(|error| error.to_string()).and_then(|npy| Array::from_npy(&npy));
            return array.map_err(|cause| format!("cannot read {}: {cause}", path.display()));
        }
        let scalar = self.element.ok_or("give a `file`, or a `type`")?.scalar();
        let count = match (self.count, self.values.as_ref().map(|values| values.len() as u64)) {
            (Some(count), Some(values)) if count != values => {
                return Err(format!("`count` is {count}, and there are {values} values"));
            }
            (count, values) => count.or(values).ok_or("give a `count` or `values`")?,
        };
        let size = count as usize * size_of(scalar);
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size).map_err(|_| format!("this machine cannot spare {size} bytes"))?;
        if let Some(mut next) = self.generator(name, scalar, count)? {
            (0..count).try_for_each(|index| next(index).encode(scalar, &mut bytes))?;
        }
        bytes.resize(size, 0);
        Ok(Array::new(scalar, bytes))
    }

    /// Gives the element at each index in turn. Zeros need none.
    fn generator(&self, name: &str, scalar: Scalar, count: u64) -> Result<Option<Generator<'_>>, String> {
        if let Some(values) = &self.values {
            return Ok(Some(Box::new(|index| values[index as usize])));
        }
        if let Some(bounds) = self.random {
            return random(name, bounds, scalar).map(Some);
        }
        let Some(step) = self.step else { return Ok(None) };
        if let Scalar::Float { .. } = scalar {
            return Ok(Some(Box::new(move |index| Number::Float(index as f64 * step.float()))));
        }
        let step = step.integer().ok_or("`step` is not an integer")?;
        check_fit(step * i128::from(count.saturating_sub(1)), scalar)?;
        Ok(Some(Box::new(move |index| integer(step * i128::from(index)))))
    }
}

type Generator<'a> = Box<dyn FnMut(u64) -> Number + 'a>;

fn integer(value: i128) -> Number {
    i64::try_from(value).map_or(Number::Unsigned(value as u64), Number::Signed)
}

/// The seed is the buffer's name, so that its values do not depend on the rest of the job.
fn random(name: &str, [low, high]: [Number; 2], scalar: Scalar) -> Result<Generator<'static>, String> {
    let mut seed = [0; 32];
    name.bytes().enumerate().for_each(|(index, byte)| seed[index % 32] ^= byte);
    let mut random = ChaCha8Rng::from_seed(seed);
    let empty = || format!("no value is at least {low} and below {high}");
    if let Scalar::Float { bytes } = scalar {
        let round = move |value: f64| if bytes == 4 { f64::from(value as f32) } else { value };
        let (low, high) = (round(low.float()), round(high.float()));
        if !(high - low).is_finite() {
            return Err("the bounds of `random` are too far apart".into());
        }
        let range = Some(low..high).filter(|range| !range.is_empty()).ok_or_else(empty)?;
        return Ok(Box::new(move |_| {
            Number::Float(
                Some(round(random.random_range(range.clone()))).filter(|&x| x < high).unwrap_or(low),
            )
        }));
    }
    let (low, high) = low.integer().zip(high.integer()).ok_or("the bounds of `random` are not integers")?;
    let range = Some(low..high).filter(|range| !range.is_empty()).ok_or_else(empty)?;
    check_fit(low, scalar).and(check_fit(high - 1, scalar))?;
    Ok(Box::new(move |_| integer(random.random_range(range.clone()))))
}
