// The common float functions in fixed point: a few small tables and multipliers each, and no float
// operator. "Qn" is a number with n bits after the point.
#include "tables.h"

// A row of a table, built from logic.
__attribute__((const)) long __weir_table(__constant long *row, int length, uint index);
#define ENTRY(table, row, index) __weir_table(table[row], sizeof table[row] / sizeof(long), index)

#define SIGN 0x80000000u
#define INFINITE 0x7f800000u
#define ONE 0x3f800000u

static bool is_negative(float x) { return as_uint(x) >> 31; }
static uint magnitude_of(float x) { return as_uint(x) & ~SIGN; }
static int exponent_of(float x) { return (int)(magnitude_of(x) >> 23) - 127; }
static uint significand_of(float x) { return (as_uint(x) & 0x7fffff) | 0x800000; }
static bool is_nan(float x) { return magnitude_of(x) > INFINITE; }
static bool is_infinite(float x) { return magnitude_of(x) == INFINITE; }
static bool is_zero(float x) { return exponent_of(x) == -127; }
static float with_sign(uint magnitude, bool negative) {
  return as_float(magnitude | (uint)negative << 31);
}

// The magnitude of a float, from a Q28 significand between 1 and 2.
static uint assemble(int exponent, uint significand) {
  uint rounded = ((uint)(exponent + 126) << 23) + ((significand + 16) >> 5);
  return exponent < -126 ? 0 : exponent > 127 ? INFINITE : rounded;
}

// A step of Horner's rule that uses only the top `bits` of the Q28 fraction `at` within its
// segment.
static long horner(long coefficient, long higher, uint at, int bits) {
  return coefficient + ((higher * (long)((at & 0x3fffff) >> (22 - bits))) >> bits);
}

#define COEFFICIENT(table, row, at) ENTRY(table, row, ((at) >> 22) & 63)
#define QUADRATIC(table, at)                                                                       \
  horner(COEFFICIENT(table, 0, at),                                                                \
         horner(COEFFICIENT(table, 1, at), COEFFICIENT(table, 2, at), at, 17), at, 22)

// The magnitude of 2 to the power of `product`, which is Q48 once it is shifted right by `down`.
static uint power_of_two(ulong product, int down, bool negative) {
  long magnitude = down > 63 ? 0 : (product >> 20) >> down;
  long power = negative ? -magnitude : magnitude;
  uint at = power & 0xfffffff;
  uint result = assemble(power >> 28, QUADRATIC(exp2_table, at));
  return down >= 0 ? result : negative ? 0 : INFINITE;
}

static float exponential(float x, ulong log2_of_base_q32) {
  uint result =
      power_of_two(significand_of(x) * log2_of_base_q32, 7 - exponent_of(x), is_negative(x));
  return is_nan(x) ? NAN : as_float(result);
}

OVERLOAD float weir_exp2(float x) { return exponential(x, 1ul << 32); }
OVERLOAD float weir_exp(float x) { return exponential(x, (ulong)(M_LOG2E * 0x1p32 + 0.5)); }
OVERLOAD float weir_exp10(float x) {
  return exponential(x, (ulong)(M_LN10 / M_LN2 * 0x1p32 + 0.5));
}

// x is 2^whole * (1 + rest), with the Q24 rest from -1/4 to 1/2. Its logarithm is then rest times a
// smooth slope, which keeps the relative error small near 1.
static bool is_halved(float x) { return as_uint(x) >> 22 & 1; }
static long whole_of(float x) { return exponent_of(x) + is_halved(x); }
static long rest_of(float x) {
  return (int)(is_halved(x) ? significand_of(x) : significand_of(x) << 1) - (1 << 24);
}
static uint fraction_of(float x) { return (as_uint(x) & 0x7fffff) << 5; }

// The slope and the logarithm of 2 both have `scale` bits after the point.
static float logarithm(float x, long slope, long of_two, int scale) {
  uint scaled = as_uint((float)((whole_of(x) * of_two * (1 << 24) + rest_of(x) * slope) >> 2));
  float result = as_uint(x) == ONE ? 0 : as_float(scaled - ((uint)(scale + 22) << 23));
  return is_zero(x) ? -INFINITY : as_uint(x) > INFINITE ? NAN : is_infinite(x) ? x : result;
}

OVERLOAD float weir_log2(float x) {
  return logarithm(x, QUADRATIC(log2_table, fraction_of(x)), 1 << 28, 28);
}
OVERLOAD float weir_log(float x) {
  return logarithm(x, QUADRATIC(log_table, fraction_of(x)), (long)(M_LN2 * 0x1p28 + 0.5), 28);
}
OVERLOAD float weir_log10(float x) {
  return logarithm(x, QUADRATIC(log10_table, fraction_of(x)), (long)(M_LN2 / M_LN10 * 0x1p30 + 0.5),
                   30);
}

// |x|^y, where neither is NaN, y is not 0 and |x| is not 1.
static uint power(float x, float y) {
  uint at = fraction_of(x);
  long slope =
      horner(COEFFICIENT(fine_log2_table, 2, at), COEFFICIENT(fine_log2_table, 3, at), at, 17);
  slope = horner(COEFFICIENT(fine_log2_table, 1, at), slope, at, 17);
  slope = horner(COEFFICIENT(fine_log2_table, 0, at), slope, at, 17);
  long log_q55 = whole_of(x) * (1l << 55) + (rest_of(x) * slope >> 3);
  ulong magnitude = abs(log_q55);
  int zeros = __builtin_clzl(magnitude | 1);
  int down = is_zero(x) || is_infinite(x) ? -1 : zeros - exponent_of(y);
  return power_of_two(significand_of(y) * (magnitude << zeros >> 30), down,
                      (log_q55 < 0) != is_negative(y));
}

OVERLOAD float weir_pow(float x, float y) {
  // From the bit of y that counts 1, downwards.
  int exponent = exponent_of(y);
  uint low = exponent > 23 ? 0 : exponent < 0 ? 1 : significand_of(y) << 8 << exponent;
  bool is_whole = low << 1 == 0, is_odd = low == SIGN;
  float result = with_sign(magnitude_of(x) == ONE ? ONE : power(x, y), is_negative(x) && is_odd);
  bool has_no_root = is_negative(x) && !is_whole && !is_zero(x) && !is_infinite(x);
  return is_zero(y) || as_uint(x) == ONE ? 1 : is_nan(x) || is_nan(y) || has_no_root ? NAN : result;
}

OVERLOAD float weir_powr(float x, float y) {
  bool is_indefinite =
      is_zero(y) ? is_zero(x) || is_infinite(x) : as_uint(x) == ONE && is_infinite(y);
  float result = is_zero(y) || as_uint(x) == ONE ? 1 : as_float(power(x, y));
  return is_nan(x) || is_nan(y) || is_indefinite || (is_negative(x) && !is_zero(x)) ? NAN : result;
}

OVERLOAD float weir_rsqrt(float x) {
  uint at = fraction_of(x);
  int exponent = exponent_of(x);
#define EITHER(row)                                                                                \
  (exponent & 1 ? COEFFICIENT(rsqrt_odd_table, row, at) : COEFFICIENT(rsqrt_even_table, row, at))
  uint twice = horner(EITHER(0), horner(EITHER(1), EITHER(2), at, 17), at, 17);
  float result = is_infinite(x) ? 0 : as_float(assemble(-1 - (exponent >> 1), twice));
  return is_zero(x) ? with_sign(INFINITE, is_negative(x)) : as_uint(x) > INFINITE ? NAN : result;
}

// Below 2 to this power, the sine is the angle and the cosine is 1.
#define SMALL_ANGLE -12

// |x| in quarter turns, modulo 4, in Q56. The table holds only those bits of 2/pi that matter at
// each exponent, so any angle is reduced in full.
static ulong quarter_turns(float x) {
  uint row = (exponent_of(x) - SMALL_ANGLE) & 255;
  ulong low = ENTRY(quarter_turns_table, 0, row) & ((1ul << 41) - 1),
        high = ENTRY(quarter_turns_table, 1, row);
  return (high * significand_of(x) << 17) + ((low >> 1) * significand_of(x) >> 23);
}

static float sine(ulong turns, bool negative) {
  ulong folded = (turns >> 56 & 1 ? ~turns : turns) & ((1ul << 56) - 1);
  uint at = folded >> 28;
  int zeros = __builtin_clzl(folded << 8 | 1ul << 32);
  uint product =
      (folded << 8 << zeros >> 37) * ((ulong)QUADRATIC(sine_table, at) >> 2 & 0x7ffffff) >> 24;
  uint magnitude = product >> 29 ? assemble(-zeros, product >> 1) : assemble(-zeros - 1, product);
  return with_sign(magnitude, negative != (turns >> 57 & 1));
}

OVERLOAD float weir_sin(float x) {
  return exponent_of(x) < SMALL_ANGLE ? x
         : exponent_of(x) == 128      ? NAN
                                      : sine(quarter_turns(x), is_negative(x));
}

OVERLOAD float weir_cos(float x) {
  return exponent_of(x) < SMALL_ANGLE ? 1
         : exponent_of(x) == 128      ? NAN
                                      : sine(quarter_turns(x) + (1ul << 56), false);
}

OVERLOAD float weir_tan(float x) { return weir_sin(x) / weir_cos(x); }

OVERLOAD float weir_sincos(float x, __private float *cosine) {
  *cosine = weir_cos(x);
  return weir_sin(x);
}
