// The headers that every model needs, which are precompiled once.
#pragma once

#include <verilated.h>

#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>

#if VM_TRACE
#include <verilated_fst_c.h>
#endif
