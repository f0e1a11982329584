// Verilator's runtime as one unit. Where it would end the process, it throws instead.
#define VL_USER_FATAL
#define VL_USER_FINISH

#include "runtime.h"

#include <verilated.cpp>
#include <verilated_threads.cpp>

#if VM_TRACE
#include <verilated_fst_c.cpp>
#endif

void vl_fatal(const char *file, int line, const char *, const char *message) {
  throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " + message);
}

void vl_finish(const char *file, int line, const char *scope) {
  vl_fatal(file, line, scope, "$finish");
}
