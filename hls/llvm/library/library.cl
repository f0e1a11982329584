// The built-in functions that libclc lacks, gets wrong, or has code for that would make poor
// hardware. `weir_NAME` stands in for NAME with the same parameters, and for each lane of NAME on
// their vectors.
#define OVERLOAD __attribute__((overloadable))

#include "elementary.h"
#include "repairs.h"
