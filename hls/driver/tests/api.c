// Parts of the API that hosts lean on. The argument is `all` or `faults`. A failed check aborts.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define OK(call) assert((call) == CL_SUCCESS)

static const char *SOURCE = "channel int link;\n"
                            "kernel void add(global int *a, int b) { a[get_global_id(0)] += b; }\n"
                            "kernel void send(global int *a, int n) {\n"
                            "  for (int i = 0; i < n; i++) write_channel_intel(link, a[i]);\n"
                            "}\n"
                            "kernel void take(global int *a, int n) {\n"
                            "  for (int i = 0; i < n; i++) a[i] = read_channel_intel(link);\n"
                            "  printf(\"took %d\\n\", n);\n"
                            "}\n";

enum { COUNT = 64 };

static cl_device_id device;
static cl_context context;
static cl_program program;
static cl_command_queue queue;
static cl_int data[COUNT];

static cl_mem counting(void) {
  cl_int values[COUNT];
  for (int i = 0; i < COUNT; i++)
    values[i] = i;
  return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
}

static cl_event launch(cl_command_queue on, const char *name, size_t items, cl_mem buffer,
                       cl_int number, cl_event after) {
  cl_kernel kernel = clCreateKernel(program, name, NULL);
  cl_event event;
  OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  OK(clSetKernelArg(kernel, 1, sizeof number, &number));
  OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, NULL, !!after, after ? &after : NULL,
                            &event));
  OK(clReleaseKernel(kernel));
  return event;
}

static cl_int read_back(cl_command_queue on, cl_mem buffer, cl_int *into) {
  return clEnqueueReadBuffer(on, buffer, CL_TRUE, 0, sizeof data, into, 0, NULL, NULL);
}

static void buffers(void) {
  cl_mem whole = counting();
  cl_buffer_region half = {128, 128}, misaligned = {4, 4};
  cl_int error, seven = 7;
  clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &misaligned, &error);
  assert(error == CL_MISALIGNED_SUB_BUFFER_OFFSET);
  cl_mem upper = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, NULL);
  launch(queue, "add", 32, upper, 100, NULL);
  OK(clEnqueueFillBuffer(queue, whole, &seven, 4, 0, 8, 0, NULL, NULL));
  assert(clEnqueueCopyBuffer(queue, whole, upper, 124, 0, 8, 0, NULL, NULL) == CL_MEM_COPY_OVERLAP);
  cl_int *mapped =
      clEnqueueMapBuffer(queue, upper, CL_TRUE, CL_MAP_WRITE, 4, 4, 0, NULL, NULL, NULL);
  *mapped = -1;
  OK(clEnqueueUnmapMemObject(queue, upper, mapped, 0, NULL, NULL));
  launch(queue, "add", COUNT, whole, 1, NULL);

  size_t from[] = {0, 0, 0}, to[] = {0, 0, 0}, columns[] = {12, 2, 1};
  OK(clEnqueueReadBufferRect(queue, whole, CL_TRUE, from, to, columns, 128, 0, 0, 0, data, 0, NULL,
                             NULL));
  assert(!memcmp(data, (cl_int[]){8, 8, 3, 133, 0, 135}, 24));
  OK(clReleaseMemObject(upper));
  assert(clReleaseMemObject(upper) == CL_INVALID_MEM_OBJECT);
}

static void note(cl_event event, cl_int status, void *seen) {
  (void)event;
  *(atomic_int *)seen = status;
}

static void events(void) {
  cl_mem buffer = counting();
  cl_event gate = clCreateUserEvent(context, NULL), broken = clCreateUserEvent(context, NULL);
  cl_event added = launch(queue, "add", COUNT, buffer, 5, gate);
  static atomic_int seen = CL_QUEUED;
  OK(clSetEventCallback(added, CL_COMPLETE, note, &seen));
  OK(clFlush(queue));
  cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
  OK(read_back(other, buffer, data));
  assert(data[1] == 1 && seen == CL_QUEUED);

  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  assert(clSetUserEventStatus(gate, CL_COMPLETE) == CL_INVALID_OPERATION);
  cl_event doomed = launch(queue, "add", COUNT, buffer, 1000, broken);
  OK(clSetUserEventStatus(broken, -1));
  assert(clWaitForEvents(1, &doomed) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  OK(read_back(queue, buffer, data));
  assert(data[1] == 6 && seen == CL_COMPLETE);
}

static void *add_often(void *buffer) {
  cl_command_queue own = clCreateCommandQueue(context, device, 0, NULL);
  cl_int sums[COUNT];
  for (int round = 1; round <= 20; round++) {
    OK(clReleaseEvent(launch(own, "add", COUNT, buffer, 1, NULL)));
    OK(read_back(own, buffer, sums));
    assert(sums[9] == 9 + round);
  }
  return NULL;
}

static void threads(void) {
  pthread_t all[4];
  for (int i = 0; i < 4; i++)
    pthread_create(&all[i], NULL, add_often, counting());
  for (int i = 0; i < 4; i++)
    pthread_join(all[i], NULL);
}

static void out_of_order(void) {
  cl_command_queue free =
      clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
  cl_mem taken = clCreateBuffer(context, 0, sizeof data, NULL, NULL);
  launch(free, "take", 1, taken, COUNT, NULL);
  launch(free, "send", 1, counting(), COUNT, NULL);
  OK(clEnqueueBarrierWithWaitList(free, 0, NULL, NULL));
  OK(read_back(free, taken, data));
  assert(data[63] == 63);
}

static void faults(void) {
  cl_mem buffer = counting();
  launch(queue, "take", 1, buffer, 1, NULL);
  assert(clFinish(queue) == CL_OUT_OF_RESOURCES);
  launch(queue, "add", 2 * COUNT, buffer, 0, NULL);
  assert(read_back(queue, buffer, data) == CL_OUT_OF_RESOURCES);
  launch(queue, "add", COUNT, buffer, 2, NULL);
  OK(read_back(queue, buffer, data));
  assert(data[5] == 7);
}

int main(int count, char **arguments) {
  cl_platform_id platform;
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, NULL);
  OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  assert(count == 2);
  if (!strcmp(arguments[1], "faults")) {
    faults();
    return 0;
  }
  buffers();
  events();
  threads();
  out_of_order();
}
