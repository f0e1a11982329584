//! C += A * B. References become `restrict` buffers, and a panic ends the run at its source line.
#![no_std]

const N: usize = 32;
type Matrix = [[f32; N]; N];

#[unsafe(no_mangle)]
pub extern "C" fn gemm(c: &mut Matrix, a: &Matrix, b: &Matrix) {
    for (results, row) in c.iter_mut().zip(a) {
        for (j, result) in results.iter_mut().enumerate() {
            for k in 0..N {
                *result += row[k] * b[k][j];
            }
        }
    }
}
