//! OpenCL's `printf`, on top of C's.

use std::ffi::CString;

use weir_ir::{BigUint, Float, Sign, word};

/// Of one number's text. A format that asks for more is cut short.
const MAX_BYTES: usize = 4096;

/// Each conversion takes one value, with its width in bits; a float's width names its format. A
/// vector's conversion takes one value that packs exactly its lanes. Strings are part of the format
/// by now. A conversion that is malformed or lacks its value prints as it stands.
pub fn printf(format: &[u8], values: &[(BigUint, u32)]) -> Vec<u8> {
    let (mut text, mut values, mut rest) = (Vec::new(), values.iter(), format);
    while let Some((&byte, after)) = rest.split_first() {
        rest = after;
        if byte == b'%'
            && let Some((conversion, after)) = Conversion::read(rest)
            && let Some(value) = values.next()
        {
            text.extend(conversion.apply(value));
            rest = after;
        } else {
            text.push(byte);
            rest = rest.strip_prefix(b"%").filter(|_| byte == b'%').unwrap_or(rest);
        }
    }
    text
}

struct Conversion<'a> {
    /// Flags, width and precision.
    layout: &'a [u8],
    lanes: u32,
    /// What `hh` and `h` cut an integer to.
    max_width: u32,
    letter: u8,
}

/// Takes the leading bytes that are in a set.
fn take<'a>(text: &mut &'a [u8], set: &[u8]) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| set.contains(byte)).count());
    taken
}

impl<'a> Conversion<'a> {
    /// From what follows a `%`; also gives what follows the conversion.
    fn read(mut text: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let layout = take(&mut text, b"-+ #.0123456789");
        let lanes = match take(&mut text, b"v0123456789") {
            [] => 1,
            [_, digits @ ..] => {
                str::from_utf8(digits).ok()?.parse().ok().filter(|lanes| (2..=16).contains(lanes))?
            }
        };
        let max_width = match take(&mut text, b"hlz") {
            b"hh" => 8,
            b"h" => 16,
            _ => 64,
        };
        let (&letter, rest) =
            text.split_first().filter(|(letter, _)| b"diouxXcpfFeEgGaA".contains(letter))?;
        Some((Self { layout, lanes, max_width, letter }, rest))
    }

    fn apply(&self, (bits, width): &(BigUint, u32)) -> Vec<u8> {
        let width = (width / self.lanes).max(1);
        let lane = |index| self.number(word::low(&(bits >> (index * width))), width.min(64));
        (0..self.lanes).map(lane).collect::<Vec<_>>().join(&b',')
    }

    fn number(&self, bits: u64, width: u32) -> Vec<u8> {
        let letter = [self.letter];
        let [flag, length, letter]: [&[u8]; 3] = match self.letter {
            b'p' => [b"#", b"ll", b"x"],
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => [b"", b"ll", &letter],
            _ => [b"", b"", &letter],
        };
        let format = CString::new([b"%", flag, self.layout, length, letter].concat()).unwrap_or_default();
        let sign = if b"di".contains(&self.letter) && width > 1 { Sign::Signed } else { Sign::Unsigned };
        let kept = width.min(self.max_width);
        let integer = word::extend(sign, (bits & word::mask(kept), kept));
        let mut text = vec![0u8; MAX_BYTES];
        let (to, format) = (text.as_mut_ptr().cast(), format.as_ptr());
        // SAFETY: the format is one conversion with no `*`, `$` or `n`, the argument has its type,
        // and `text` is as long as `snprintf` is told.
        let bytes = unsafe {
            match self.letter {
                b'c' => libc::snprintf(to, MAX_BYTES, format, integer as libc::c_int),
                _ if length.is_empty() => libc::snprintf(to, MAX_BYTES, format, to_double(bits, width)),
                _ => libc::snprintf(to, MAX_BYTES, format, integer),
            }
        };
        text.truncate(usize::try_from(bytes).unwrap_or(0).min(MAX_BYTES - 1));
        text
    }
}

fn to_double(bits: u64, width: u32) -> f64 {
    match width {
        16 => f64::from_bits(word::float(Float::Resize, [bits & word::mask(16), 0, 0], 16, 64)),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conversions_follow_opencl() {
        let singles = u128::from(1.5f32.to_bits()) | u128::from((-2f32).to_bits()) << 32;
        for (format, bits, width, text) in [
            ("%d%% %5.2", 0xffff_ffff, 32, "-1% %5.2"),
            ("[%-4hhu]", 0x1ff, 32, "[255 ]"),
            ("%#lx %d", u64::MAX.into(), 64, "0xffffffffffffffff %d"),
            ("%c%n", 65, 32, "A%n"),
            ("%+.2e", 1234.5f64.to_bits().into(), 64, "+1.23e+03"),
            ("%.1v2hlf", singles, 64, "1.5,-2.0"),
            ("%v3hhd", 0x80_02_01, 24, "1,2,-128"),
        ] {
            assert_eq!(String::from_utf8(printf(format.as_bytes(), &[(bits.into(), width)])).unwrap(), text);
        }
    }
}
