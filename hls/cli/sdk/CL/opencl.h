/* Makefiles for aoc look for this file in the SDK's folder. */
#pragma GCC system_header
#include_next <CL/opencl.h>
