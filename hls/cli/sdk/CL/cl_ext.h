/* Hosts for aoc expect its extensions in this header. */
#pragma GCC system_header
#include_next <CL/cl_ext.h>

#include "cl_ext_intelfpga.h"
