//! Numbers in a job's text, and their bytes in a kernel's types.

use std::fmt;

use serde::{Deserialize, Serialize};
use weir_ir::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number")]
pub enum Number {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

impl Number {
    pub(crate) fn integer(self) -> Option<i128> {
        match self {
            Self::Signed(value) => Some(value.into()),
            Self::Unsigned(value) => Some(value.into()),
            Self::Float(_) => None,
        }
    }

    pub(crate) fn float(self) -> f64 {
        match self {
            Self::Signed(value) => value as f64,
            Self::Unsigned(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// Adds its bytes as a value of that type, if it is one.
    pub(crate) fn encode(self, scalar: Scalar, out: &mut Vec<u8>) -> Result<(), String> {
        match scalar {
            Scalar::Float { bytes: 4 } if self.float().is_finite() && (self.float() as f32).is_infinite() => {
                return Err(format!("{self} is too large for a float"));
            }
            Scalar::Float { bytes: 4 } => out.extend((self.float() as f32).to_le_bytes()),
            Scalar::Float { bytes: 8 } => out.extend(self.float().to_le_bytes()),
            Scalar::Float { .. } => return Err("a half is given as { bytes = [...] }".into()),
            Scalar::Signed { bytes } | Scalar::Unsigned { bytes } => {
                let value = self.integer().ok_or_else(|| format!("{self} is not an integer"))?;
                check_fit(value, scalar)?;
                let sign = std::iter::repeat(if value < 0 { 0xff } else { 0 });
                out.extend(value.to_le_bytes().into_iter().chain(sign).take(bytes as usize));
            }
        }
        Ok(())
    }

    /// From the bytes of a value of that type, of at most 64 bits.
    pub(crate) fn decode(bytes: &[u8], scalar: Scalar) -> Self {
        let bits = bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
        match scalar {
            Scalar::Float { bytes: 4 } => Self::Float(f32::from_bits(bits as u32).into()),
            Scalar::Float { bytes: 8 } => Self::Float(f64::from_bits(bits)),
            Scalar::Signed { bytes } => Self::Signed((bits << (64 - 8 * bytes)) as i64 >> (64 - 8 * bytes)),
            _ => Self::Unsigned(bits),
        }
    }
}

pub(crate) fn size_of(scalar: Scalar) -> usize {
    let (Scalar::Signed { bytes } | Scalar::Unsigned { bytes } | Scalar::Float { bytes }) = scalar;
    bytes as usize
}

pub(crate) fn check_fit(value: i128, scalar: Scalar) -> Result<(), String> {
    let count = 1_i128 << (8 * size_of(scalar)).min(120);
    let low = if matches!(scalar, Scalar::Signed { .. }) { -count / 2 } else { 0 };
    let high = low + count - 1;
    if (low..=high).contains(&value) {
        Ok(())
    } else {
        Err(format!("{value} is not between {low} and {high}"))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Signed(value) => write!(f, "{value}"),
            Self::Unsigned(value) => write!(f, "{value}"),
            Self::Float(value) if f64::from(value as f32) == value => write!(f, "{:?}", value as f32),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}
