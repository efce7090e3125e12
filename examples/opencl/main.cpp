// Looks up the kernel that was tuned for the first OpenCL device, and launches it.
// usage: matvec DB [DRIVER]   (DRIVER stands in for the driver's version, to show what happens after an upgrade)

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <tunefarm/tunefarm.hpp>

#include <algorithm>
#include <array>
#include <iostream>

namespace api = tunefarm::api;

namespace {

constexpr size_t rows = 256;
constexpr size_t cols = 1024;

void check(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error{"OpenCL gave error " + std::to_string(status)};
}

// Calls one of the functions that return a handle, and give their status last.
template <class Create, class... Args>
auto create(Create function, Args... args) {
  cl_int status = CL_SUCCESS;
  const auto made = function(args..., &status);
  check(status);
  return made;
}

std::string text_of(cl_device_id device, cl_device_info what) {
  std::array<char, 1024> text{};
  check(clGetDeviceInfo(device, what, text.size(), text.data(), nullptr));
  return text.data();
}

// A real application keeps its programs, and releases what it makes.
cl_program build(const api::Answer& answer, cl_context context, cl_device_id device) {
  cl_program program = nullptr;
  std::string options;
  if (answer.code_hash != nullptr) {
    const std::string_view binary = api::code(answer);
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const size_t size = binary.size();
    program = create(clCreateProgramWithBinary, context, 1, &device, &size, &bytes, nullptr);
  } else {
    const tunefarm_source& source = api::source(answer);
    const char* text = source.text;
    program = create(clCreateProgramWithSource, context, 1, &text, nullptr);
    for (size_t at = 0; at < source.option_count; ++at) options += std::string{source.options[at]} + ' ';
  }
  check(clBuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr));
  return program;
}

void launch(const api::Kernel& kernel, cl_program program, const std::vector<api::Buffer>& buffers,
            cl_command_queue queue) {
  cl_kernel function = create(clCreateKernel, program, kernel.symbol);
  const std::vector<char> packed = api::pack_arguments(kernel, buffers);
  for (cl_uint at = 0; at < kernel.slot_count; ++at) {
    const tunefarm_slot& slot = kernel.slots[at];
    check(clSetKernelArg(function, at, slot.size, slot.local != 0 ? nullptr : &packed[slot.offset]));
  }
  std::array<size_t, 3> local{}, global{};
  for (size_t axis = 0; axis < 3; ++axis) {
    local.at(axis) = kernel.block[axis];
    global.at(axis) = local.at(axis) * kernel.grid[axis];
  }
  check(clEnqueueNDRangeKernel(queue, function, 3, nullptr, global.data(), local.data(), 0, nullptr, nullptr));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error{"usage: matvec DB [DRIVER]"};
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  check(clGetPlatformIDs(1, &platform, nullptr));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));

  api::Options options;
  options.system_dbs = {argv[1]};
  options.arch = "opencl";
  options.product = text_of(device, CL_DEVICE_NAME);
  options.driver = argc > 2 ? argv[2] : text_of(device, CL_DRIVER_VERSION);
  const api::Library library{options};
  const api::Answer* answer = library.lookup("matvec rows=256 cols=1024");
  if (answer == nullptr) throw std::runtime_error{tunefarm_last_error()};
  std::cout << answer->solver << ' ' << answer->config << " (" << tunefarm_origin_name(answer->origin) << "), from "
            << (answer->code_hash != nullptr ? "its binary" : "its source") << '\n';

  cl_context context = create(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  cl_command_queue queue = create(clCreateCommandQueue, context, device, 0);
  const auto upload = [&](auto& values) {
    return create(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof values[0], values.data());
  };
  constexpr cl_half one = 0x3C00;
  std::vector<cl_half> a(rows * cols, one);
  std::vector<float> x(cols, 0.5F), y(rows);
  cl_mem result = upload(y);
  const std::vector<api::Buffer> buffers{{"a", upload(a)}, {"x", upload(x)}, {"y", result}};
  cl_program program = build(*answer, context, device);
  for (size_t at = 0; at < answer->kernel_count; ++at) launch(*answer->kernels[at], program, buffers, queue);
  check(clEnqueueReadBuffer(queue, result, CL_TRUE, 0, rows * sizeof(float), y.data(), 0, nullptr, nullptr));
  std::cout << std::count(y.begin(), y.end(), cols + 1) << " of " << rows << " elements are right\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
