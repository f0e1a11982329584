// A host as it would be written for aoc: it loads an .aocx, and gives each kernel a queue.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_ext_intelfpga.h>
#include <CL/opencl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 4096 };

static cl_int status;

static void check(const char *what) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "%s: error %d\n", what, status);
    exit(1);
  }
}

static cl_program load(cl_context context, cl_device_id device, const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) {
    perror(path);
    exit(1);
  }
  fseek(file, 0, SEEK_END);
  size_t size = ftell(file);
  rewind(file);
  unsigned char *bytes = malloc(size);
  size = fread(bytes, 1, size, file);
  fclose(file);
  const unsigned char *binary = bytes;
  cl_program program =
      clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &status);
  check("clCreateProgramWithBinary");
  free(bytes);
  status = clBuildProgram(program, 0, NULL, "", NULL, NULL);
  check("clBuildProgram");
  return program;
}

static cl_event start(cl_command_queue queue, cl_program program, const char *name, cl_mem buffer) {
  cl_int count = COUNT;
  cl_event event;
  cl_kernel kernel = clCreateKernel(program, name, &status);
  check(name);
  clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
  clSetKernelArg(kernel, 1, sizeof count, &count);
  status = clEnqueueTask(queue, kernel, 0, NULL, &event);
  check("clEnqueueTask");
  clReleaseKernel(kernel);
  return event;
}

int main(void) {
  static cl_int in[COUNT], out[COUNT];
  for (int i = 0; i < COUNT; i++)
    in[i] = i - 100;

  cl_platform_id platform;
  cl_device_id device;
  status = clGetPlatformIDs(1, &platform, NULL);
  check("clGetPlatformIDs");
  status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &device, NULL);
  check("clGetDeviceIDs");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check("clCreateContext");
  cl_program program = load(context, device, "squares.aocx");

  cl_command_queue first = clCreateCommandQueue(context, device, 0, NULL);
  cl_command_queue second = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
  cl_mem_flags copied = CL_MEM_COPY_HOST_PTR | CL_CHANNEL_1_INTELFPGA;
  cl_mem input = clCreateBuffer(context, copied, sizeof in, in, NULL);
  cl_mem output = clCreateBuffer(context, CL_CHANNEL_2_INTELFPGA, sizeof out, NULL, NULL);
  start(first, program, "produce", input);
  cl_event consumed = start(second, program, "consume", output);
  status = clEnqueueReadBuffer(second, output, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL);
  check("clEnqueueReadBuffer");
  clFinish(first);

  int wrong = 0;
  for (int i = 0; i < COUNT; i++)
    wrong += out[i] != in[i] * in[i];
  cl_ulong began, ended;
  clGetEventProfilingInfo(consumed, CL_PROFILING_COMMAND_START, sizeof began, &began, NULL);
  clGetEventProfilingInfo(consumed, CL_PROFILING_COMMAND_END, sizeof ended, &ended, NULL);
  printf("%d of %d results are wrong, after %lu ns\n", wrong, COUNT,
         (unsigned long)(ended - began));
  return wrong != 0;
}
