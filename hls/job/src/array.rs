//! A buffer's contents, and its form as an `.npy` file.

use std::io::{self, Write};

use npyz::{
    DType, DTypeError, Endianness, NpyHeader, Order, TypeChar, TypeWrite, WriteOptions, WriterBuilder,
};
use weir_ir::Scalar;

use crate::number::size_of;

/// The time to parse a header is exponential in its depth. This allows three levels of structs.
const DEEPEST_HEADER: i32 = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub bytes: Vec<u8>,
    dtype: DType,
    shape: Vec<u64>,
}

impl Array {
    /// A row of values.
    pub fn new(scalar: Scalar, bytes: Vec<u8>) -> Self {
        let letter = match scalar {
            Scalar::Signed { .. } => 'i',
            Scalar::Unsigned { .. } => 'u',
            Scalar::Float { .. } => 'f',
        };
        let size = size_of(scalar);
        let order = if size == 1 { '|' } else { '<' };
        let dtype =
            DType::Plain(format!("{order}{letter}{size}").parse().expect("NumPy has each scalar type"));
        Self { shape: vec![(bytes.len() / size) as u64], dtype, bytes }
    }

    /// The same type and shape, with as many other bytes.
    pub fn with_bytes(&self, bytes: Vec<u8>) -> Self {
        Self { bytes, dtype: self.dtype.clone(), shape: self.shape.clone() }
    }

    pub fn from_npy(mut file: &[u8]) -> Result<Self, String> {
        if header_depth(file) > DEEPEST_HEADER {
            return Err(format!("its header nests more than {DEEPEST_HEADER} brackets"));
        }
        let header =
            NpyHeader::from_reader(&mut file).map_err(|error| format!("it is no .npy file: {error}"))?;
        let (dtype, shape) = (header.dtype(), header.shape().to_vec());
        if header.order() == Order::Fortran && shape.iter().filter(|&&size| size > 1).count() > 1 {
            return Err("it is in Fortran order; save numpy.ascontiguousarray(a)".into());
        }
        if is_big_endian(&dtype) {
            return Err("it is big-endian; save a.astype(a.dtype.newbyteorder('<'))".into());
        }
        let size = dtype.num_bytes().filter(|&size| size > 0).ok_or("its elements have no size")?;
        let wanted = shape.iter().fold(size as u128, |bytes, &size| bytes.saturating_mul(size.into()));
        if wanted != file.len() as u128 {
            return Err(format!("its header promises {wanted} bytes of data, and it has {}", file.len()));
        }
        Ok(Self { bytes: file.to_vec(), dtype, shape })
    }

    pub fn to_npy(&self) -> Vec<u8> {
        let mut file = Vec::with_capacity(self.bytes.len() + 128);
        let mut write = || {
            let options = WriteOptions::<Raw>::new().dtype(self.dtype.clone()).shape(&self.shape);
            let mut writer = options.writer(&mut file).begin_nd()?;
            writer.extend(self.bytes.chunks(self.element_bytes()).map(Raw))?;
            writer.finish()
        };
        write().expect("the shape is that of the bytes");
        file
    }

    pub fn holds_floats(&self) -> bool {
        matches!(self.scalar(), Some(Scalar::Float { .. }))
    }

    pub(crate) fn element_bytes(&self) -> usize {
        self.dtype.num_bytes().expect("elements have a size")
    }

    /// The type of its elements, where they are plain numbers.
    pub(crate) fn scalar(&self) -> Option<Scalar> {
        let DType::Plain(plain) = &self.dtype else { return None };
        match (plain.type_char(), plain.size_field() as u32) {
            (TypeChar::Int, bytes @ 1..=8) => Some(Scalar::Signed { bytes }),
            (TypeChar::Uint, bytes @ 1..=8) => Some(Scalar::Unsigned { bytes }),
            (TypeChar::Float, bytes @ (4 | 8)) => Some(Scalar::Float { bytes }),
            _ => None,
        }
    }
}

fn header_depth(file: &[u8]) -> i32 {
    let length = match *file {
        [_, _, _, _, _, _, 1, _, a, b, ..] => usize::from(u16::from_le_bytes([a, b])),
        [_, _, _, _, _, _, _, _, a, b, c, d, ..] => u32::from_le_bytes([a, b, c, d]) as usize + 2,
        _ => 0,
    };
    let step = |(depth, deepest): (i32, i32), byte: &u8| {
        let depth = (depth + i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte))).max(0);
        (depth, deepest.max(depth))
    };
    file.iter().skip(10).take(length).fold((0, 0), step).1
}

fn is_big_endian(dtype: &DType) -> bool {
    match dtype {
        DType::Plain(plain) => plain.endianness() == Endianness::Big && plain.size_field() > 1,
        DType::Array(_, element) => is_big_endian(element),
        DType::Record(fields) => fields.iter().any(|field| is_big_endian(&field.dtype)),
    }
}

/// An element of any type, as its bytes. It is its own writer.
struct Raw<'a>(&'a [u8]);

impl npyz::Serialize for Raw<'_> {
    type TypeWriter = Self;

    fn writer(_: &DType) -> Result<Self, DTypeError> {
        Ok(Self(&[]))
    }
}

impl TypeWrite for Raw<'_> {
    type Value = Self;

    fn write_one<W: Write>(&self, mut writer: W, value: &Self) -> io::Result<()> {
        writer.write_all(value.0)
    }
}
