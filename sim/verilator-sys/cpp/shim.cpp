// The C face of the model `Vtop`. ports.inc holds a line PORT(name) for each port.
#include "runtime.h"

#include "Vtop.h"

#define EXPORT extern "C" __attribute__((visibility("default")))

struct Instance {
  VerilatedContext context;
  std::unique_ptr<Vtop> top;
#if VM_TRACE
  VerilatedFstC trace;
#endif
  std::string error;
};

EXPORT Instance *model_new([[maybe_unused]] const char *trace_file) {
  auto *model = new Instance;
  model->context.threads(1);
  // Registers start at random values, the same in each run, so that a missing reset shows.
  model->context.randReset(2);
  model->context.randSeed(1);
  model->context.traceEverOn(VM_TRACE);
  model->top = std::make_unique<Vtop>(&model->context);
#if VM_TRACE
  model->top->trace(&model->trace, 99);
  model->trace.open(trace_file);
#endif
  return model;
}

EXPORT void model_delete(Instance *model) {
  Verilated::threadContextp(&model->context);
#if VM_TRACE
  model->trace.close();
#endif
  delete model;
}

EXPORT void *model_port(Instance *model, const char *name, size_t *bytes) {
#define PORT(port)                                                                                 \
  if (!std::strcmp(name, #port)) {                                                                 \
    *bytes = sizeof model->top->port;                                                              \
    return &model->top->port;                                                                      \
  }
#include "ports.inc"
  return nullptr;
}

// Gives null, or what went wrong.
EXPORT const char *model_eval(Instance *model, [[maybe_unused]] uint64_t picoseconds) {
  try {
    Verilated::threadContextp(&model->context);
    model->top->eval_step();
#if VM_TRACE
    model->trace.dump(picoseconds);
#endif
    return nullptr;
  } catch (const std::exception &error) {
    model->error = error.what();
    return model->error.c_str();
  }
}
