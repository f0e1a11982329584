// The built-in functions that generated kernels use, written from the OpenCL specification.
// HOST is the address of a function that answers queries and waits at barriers.

#include <opencl-c-base.h>

#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
#pragma OPENCL FP_CONTRACT OFF

#define BUILT_IN static __attribute__((overloadable))
#define ASK(question, dimension) ((ulong(*)(uint, uint))HOST)(question, dimension)

#define get_group_id(d) ASK(0, d)
#define get_local_id(d) ASK(1, d)
#define get_local_size(d) ASK(2, d)
#define get_global_size(d) ASK(3, d)
#define get_global_offset(d) ASK(4, d)
#define get_num_groups(d) (get_global_size(d) / get_local_size(d))
#define barrier(flags) ASK(5, 0)
#define get_global_id(d) (get_group_id(d) * get_local_size(d) + get_local_id(d) + get_global_offset(d))

#define atomic_add(p, x) __sync_fetch_and_add(p, x)
#define atomic_sub(p, x) __sync_fetch_and_sub(p, x)
#define atomic_xor(p, x) __sync_fetch_and_xor(p, x)
#define atomic_min(p, x) __sync_fetch_and_umin(p, x)
#define atomic_max(p, x) __sync_fetch_and_umax(p, x)

#define VECTORS(T, SPACE) \
  BUILT_IN T##2 vload2(size_t i, SPACE const T *p) { return (T##2)(p[2 * i], p[2 * i + 1]); } \
  BUILT_IN T##4 vload4(size_t i, SPACE const T *p) { return (T##4)(vload2(2 * i, p), vload2(2 * i + 1, p)); }

#define INTEGERS(T, U, LEAST, MOST) \
  VECTORS(T, __global) \
  VECTORS(T, __constant) \
  BUILT_IN T min(T a, T b) { return a < b ? a : b; } \
  BUILT_IN T max(T a, T b) { return a < b ? b : a; } \
  static T saturate_##T(__int128 x) { return x < LEAST ? LEAST : x > MOST ? MOST : x; } \
  BUILT_IN T add_sat(T a, T b) { return saturate_##T((__int128)a + b); } \
  BUILT_IN T sub_sat(T a, T b) { return saturate_##T((__int128)a - b); } \
  BUILT_IN T hadd(T a, T b) { return ((__int128)a + b) >> 1; } \
  BUILT_IN T rhadd(T a, T b) { return ((__int128)a + b + 1) >> 1; } \
  BUILT_IN U abs_diff(T a, T b) { return a < b ? (__int128)b - a : (__int128)a - b; } \
  BUILT_IN U abs(T a) { return abs_diff(a, (T)0); } \
  BUILT_IN T mul_hi(T a, T b) { return (unsigned __int128)a * b >> 8 * sizeof a; } \
  BUILT_IN T popcount(T a) { return __builtin_popcountl((U)a); } \
  BUILT_IN T clz(T a) { return a ? __builtin_clzl((U)a) - 64 + 8 * sizeof a : 8 * sizeof a; } \
  BUILT_IN T rotate(T a, T b) { \
    unsigned __int128 moved = (unsigned __int128)(U)a << (U)b % (8 * sizeof a); \
    return moved | moved >> 8 * sizeof a; \
  }

INTEGERS(char, uchar, CHAR_MIN, CHAR_MAX)
INTEGERS(uchar, uchar, 0, UCHAR_MAX)
INTEGERS(short, ushort, SHRT_MIN, SHRT_MAX)
INTEGERS(ushort, ushort, 0, USHRT_MAX)
INTEGERS(int, uint, INT_MIN, INT_MAX)
INTEGERS(uint, uint, 0, UINT_MAX)
INTEGERS(long, ulong, LONG_MIN, LONG_MAX)
INTEGERS(ulong, ulong, 0, ULONG_MAX)

#define FLOATS(T, SUFFIX) \
  VECTORS(T, __global) \
  VECTORS(T, __constant) \
  BUILT_IN T fabs(T a) { return __builtin_fabs##SUFFIX(a); } \
  BUILT_IN T sqrt(T a) { return __builtin_sqrt##SUFFIX(a); } \
  BUILT_IN T floor(T a) { return __builtin_floor##SUFFIX(a); } \
  BUILT_IN T ceil(T a) { return __builtin_ceil##SUFFIX(a); } \
  BUILT_IN T trunc(T a) { return __builtin_trunc##SUFFIX(a); } \
  BUILT_IN T rint(T a) { return __builtin_rint##SUFFIX(a); } \
  BUILT_IN T fma(T a, T b, T c) { return __builtin_fma##SUFFIX(a, b, c); } \
  BUILT_IN int convert_int_sat(T a) { return a >= 0x1p31f ? INT_MAX : a <= -0x1p31f ? INT_MIN : (int)a; }

FLOATS(float, f)
FLOATS(double, )
