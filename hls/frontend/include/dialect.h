// aoc's built-in functions, in terms of the markers that the importer knows.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

int __weir_pack(int, const __private void *from);
void __weir_unpack(int parcel, __private void *to);
int __weir_read(int blocking, __constant void *channel);
int __weir_arrived(int parcel);
int __weir_write(int blocking, __constant void *channel, int parcel);
int __weir_register(int parcel);
size_t __weir_get_compute_id(uint dimension);
int __weir_before_loop(int loop);
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable
int __weir_in_loop(int loop, __constant char *pragma, int has_number, long number, ...);
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : disable

#define __weir_unpacked(model, parcel)                                                             \
  ({                                                                                               \
    __typeof_unqual__(model) __value;                                                              \
    __weir_unpack(parcel, &__value);                                                               \
    __value;                                                                                       \
  })
#define __weir_packed(model, ...)                                                                  \
  ({                                                                                               \
    __typeof_unqual__(model) __sent = (__VA_ARGS__);                                               \
    __weir_pack(0, &__sent);                                                                       \
  })

#define read_channel_intel(c) __weir_unpacked(c, __weir_read(1, &(c)))
#define read_channel_nb_intel(c, arrived)                                                          \
  ({                                                                                               \
    int __parcel = __weir_read(0, &(c));                                                           \
    *(arrived) = __weir_arrived(__parcel);                                                         \
    __weir_unpacked(c, __parcel);                                                                  \
  })
#define write_channel_intel(c, ...) ((void)__weir_write(1, &(c), __weir_packed(c, __VA_ARGS__)))
#define write_channel_nb_intel(c, ...) ((bool)__weir_write(0, &(c), __weir_packed(c, __VA_ARGS__)))
#define read_channel_altera read_channel_intel
#define read_channel_nb_altera read_channel_nb_intel
#define write_channel_altera write_channel_intel
#define write_channel_nb_altera write_channel_nb_intel

#define __fpga_reg(...)                                                                            \
  ({                                                                                               \
    __auto_type __held = (__VA_ARGS__);                                                            \
    __weir_unpack(__weir_register(__weir_pack(0, &__held)), &__held);                              \
    __held;                                                                                        \
  })
#define __builtin_fpga_reg __fpga_reg
#define get_compute_id __weir_get_compute_id

// 2 leaves it to the pipe's `blocking` attribute.
#define __weir_read_pipe(p, to)                                                                    \
  ({                                                                                               \
    int __parcel = __weir_read(2, p), __arrived = __weir_arrived(__parcel);                        \
    if (__arrived)                                                                                 \
      *(to) = __weir_unpacked(*(p), __parcel);                                                     \
    __arrived - 1;                                                                                 \
  })
#define __weir_write_pipe(p, from) (__weir_write(2, p, __weir_packed(*(p), *(from))) - 1)
