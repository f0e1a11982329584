// Where libclc misses the specification. A call of NAME itself reaches libclc's.

// `WIDE` holds the exact results.
#define INTEGER(T, WIDE, LEAST, MOST)                                                              \
  static T saturated_##T(WIDE x) { return x<(WIDE)LEAST ? LEAST : x>(WIDE) MOST ? MOST : (T)x; }   \
  OVERLOAD T weir_sub_sat(T a, T b) { return saturated_##T((WIDE)a - (WIDE)b); }                   \
  OVERLOAD T weir_mul_hi(T a, T b) { return (WIDE)a * (WIDE)b >> 8 * sizeof(T); }                  \
  OVERLOAD T weir_mad_hi(T a, T b, T c) { return (ulong)weir_mul_hi(a, b) + (ulong)c; }            \
  OVERLOAD T weir_mad_sat(T a, T b, T c) { return saturated_##T((WIDE)a * (WIDE)b + (WIDE)c); }

// libclc compares after converting back, which saturates at the top of the range.
#define TRUNCATED(T, REAL, DIGITS)                                                                 \
  OVERLOAD static REAL truncated_##REAL(T x, bool away) {                                          \
    ulong magnitude = abs(x), dropped = magnitude == 0 ? 0 : ~0ul >> DIGITS >> clz(magnitude);     \
    REAL rounded =                                                                                 \
        (REAL)(magnitude & ~dropped) + (away && magnitude & dropped ? (REAL)(dropped + 1) : 0);    \
    return x > 0 ? rounded : 0 - rounded;                                                          \
  }                                                                                                \
  OVERLOAD REAL weir_convert_##REAL##_rtz(T x) { return truncated_##REAL(x, false); }              \
  OVERLOAD REAL weir_convert_##REAL##_rtn(T x) { return truncated_##REAL(x, x <= 0); }

// libclc gives some zeros the wrong sign.
#define SIGNED_ZEROS(T)                                                                            \
  OVERLOAD T weir_cospi(T x) { return cospi(x) + 0; }                                              \
  OVERLOAD T weir_sinpi(T x) { return x == trunc(x) && !isinf(x) ? copysign((T)0, x) : sinpi(x); } \
  OVERLOAD T weir_tanpi(T x) { return x == trunc(x) ? weir_sinpi(x) * cospi(x) : tanpi(x); }       \
  OVERLOAD T weir_fdim(T x, T y) { return x <= y ? 0 : x - y; }                                    \
  OVERLOAD T weir_sign(T x) { return isnan(x) ? 0 : copysign((T)(x != 0), x); }

#define ODD(NAME)                                                                                  \
  OVERLOAD double weir_##NAME(double x) { return x == 0 ? x : NAME(x); }

#define NEXT_AFTER(T, BITS)                                                                        \
  OVERLOAD T weir_nextafter(T x, T y) {                                                            \
    BITS from = as_##BITS(fabs(x)), to = as_##BITS(fabs(y));                                       \
    bool outwards = signbit(x) == signbit(y) && to > from;                                         \
    T next = from == 0 ? copysign(as_##T((BITS)1), y)                                              \
                       : copysign(as_##T(outwards ? from + 1 : from - 1), x);                      \
    return isnan(x) || isnan(y)                               ? NAN                                \
           : as_##BITS(x) == as_##BITS(y) || (from | to) == 0 ? y                                  \
                                                              : next;                              \
  }

// The front end passes what `vstore_half_rtp` and `vstore_half_rtn` store through these, since
// libclc rounds values far below the least half to zero in every mode.
#define LIFTED(T)                                                                                  \
  OVERLOAD T weir_before_rtp(T x) { return x > 0 && x < 0x1p-24f ? 0x1p-24f : x; }                 \
  OVERLOAD T weir_before_rtn(T x) { return -weir_before_rtp(-x); }

// libclc lacks some mixes of vectors and scalars, and lets NaN through others.
#define COMMON(T)                                                                                  \
  OVERLOAD T weir_clamp(T x, T low, T high) { return fmin(fmax(x, low), high); }                   \
  OVERLOAD T weir_smoothstep(T low, T high, T x) {                                                 \
    T t = clamp((x - low) / (high - low), (T)0, (T)1);                                             \
    return t * t * (3 - 2 * t);                                                                    \
  }

// clang-format off
INTEGER(char, int, CHAR_MIN, CHAR_MAX) INTEGER(uchar, int, 0, UCHAR_MAX)
INTEGER(short, int, SHRT_MIN, SHRT_MAX) INTEGER(ushort, long, 0, USHRT_MAX)
INTEGER(int, long, INT_MIN, INT_MAX) INTEGER(uint, _BitInt(66), 0, UINT_MAX)
INTEGER(long, _BitInt(128), LONG_MIN, LONG_MAX) INTEGER(ulong, _BitInt(130), 0, ULONG_MAX)
TRUNCATED(int, float, 24) TRUNCATED(uint, float, 24) TRUNCATED(long, float, 24) TRUNCATED(ulong, float, 24)
TRUNCATED(long, double, 53) TRUNCATED(ulong, double, 53)
SIGNED_ZEROS(float) SIGNED_ZEROS(double)
ODD(atan) ODD(atanpi) ODD(erf) ODD(expm1) ODD(sin) ODD(tan)
NEXT_AFTER(float, uint) NEXT_AFTER(double, ulong)
LIFTED(float) LIFTED(double)
COMMON(float) COMMON(double)
    // clang-format on

    // libclc's overflow a signed number, which leaves the result undefined.
    OVERLOAD int weir_mul24(int a, int b) {
  return (long)(_BitInt(24))a * (_BitInt(24))b;
}
OVERLOAD int weir_mad24(int a, int b, int c) { return (uint)weir_mul24(a, b) + c; }

OVERLOAD double weir_nan(ulong code) { return as_double(code | 0x7ff8000000000000); }

OVERLOAD float weir_remainder(float x, float y) { return y == 0 ? NAN : remainder(x, y); }

// libclc loses results just above the least normal number, which only these two roots can have.
OVERLOAD float weir_rootn(float x, int n) { return n == 1 ? x : n == -1 ? 1 / x : rootn(x, n); }

// libclc steps away from a result that was flushed, to the least subnormal number.
static float flushed(float x) {
  return as_float(as_uint(x) & (as_uint(x) << 1 >> 24 ? ~0u : 1u << 31));
}
OVERLOAD float weir_convert_float_rtp(double x) { return flushed(convert_float_rtp(x)); }
OVERLOAD float weir_convert_float_rtn(double x) { return flushed(convert_float_rtn(x)); }

static double power_of(int exponent) { return as_double((1023l + exponent) << 52); }

// In three steps, of which only the last can round.
OVERLOAD double weir_ldexp(double x, int n) {
  int last = clamp(n, -1022, 1023), rest = clamp(n, -3000, 3000) - last,
      second = clamp(rest, -1022, 1023);
  int first = clamp(rest - second, -1022, 1023);
  return x * power_of(first) * power_of(second) * power_of(last);
}

// Stirling's series, from 12 upwards, with the recurrence below that and the reflection left of 0.
OVERLOAD double weir_tgamma(double x) {
  double a = fmin(fabs(x), 200), y = a < 12 ? a + 12 : a, lost = a < 12 ? a - (y - 12) : 0;
  double steps = (a + 1) * (a + 2) * (a + 3) * (a + 4) * (a + 5) * (a + 6);
  steps *= (a + 7) * (a + 8) * (a + 9) * (a + 10) * (a + 11);
  double r = 1 / (y * y), series = 1.0 / 1188 + r * (-691.0 / 360360 + r / 156);
  series = (1.0 / 12 + r * (-1.0 / 360 + r * (1.0 / 1260 + r * (-1.0 / 1680 + r * series)))) / y;
  // The power is applied in two halves, so that nothing overflows before the result does.
  double root = pow(y, y / 2 - 0.25);
  double rest =
      2.5066282746310005 * exp(series + lost * log(y)) * exp(-y) * root / (a < 12 ? steps : 1);
  double right = rest * root / (a < 12 ? a : 1);
  double left = M_PI / (a < 12 ? rest : rest * a) / root / weir_sinpi(x);
  bool is_pole = x < 0 && x == trunc(x);
  return isnan(x) || is_pole ? NAN : a < 0x1p-60 ? 1 / x : x > 0 ? right : left;
}

OVERLOAD float weir_tgamma(float x) { return weir_tgamma((double)x); }
