// The runner. A worker compiles this file against the user's own MIOpen, so it uses only public APIs and C++17.
//
//   runner find PROBLEM   runs MIOpen's Find, as MIOpenDriver would
//   runner name PROBLEM   has MIOpen log the name of each solver, after a line with its number
//   runner serve LOG      answers each line of standard input with "ok VALUE" or "failed REASON"
//
// A problem is numbers: the direction, the rank, the group count, the pads, strides and dilations, and for each of x, w
// and y its type, its layout or -1, its lengths and its strides. miopen/provider/runner_process.cpp is the other side.

#include <fcntl.h>
#include <hip/hip_runtime_api.h>
#include <miopen/miopen.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <iostream>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

void check(miopenStatus_t status) {
  if (status != miopenStatusSuccess) throw std::runtime_error{miopenGetErrorString(status)};
}

void check(hipError_t status) {
  if (status != hipSuccess) throw std::runtime_error{hipGetErrorString(status)};
}

template <class Number = int>
Number next(std::istream& words) {
  Number number{};
  if (!(words >> number)) throw std::runtime_error{"the request is too short"};
  return number;
}

std::vector<int> next_list(std::istream& words, int count) {
  std::vector<int> numbers;
  while (count-- > 0) numbers.push_back(next(words));
  return numbers;
}

char* next_address(std::istream& words) { return reinterpret_cast<char*>(next<std::uintptr_t>(words)); }

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(hipMemGetInfo(&free, &total));
  return free;
}

// For questions to which MIOpen says no by printing an error.
struct Quiet {
  Quiet() { std::cerr.setstate(std::ios::failbit); }
  ~Quiet() { std::cerr.clear(); }
};

std::vector<std::uint64_t> all_solvers() {
  std::vector<std::uint64_t> solvers;
  miopenConvAlgorithm_t algorithm{};
  const Quiet quiet;
  for (std::uint64_t solver = 1; solver < 1000; ++solver) {
    if (miopenGetSolverIdConvAlgorithm(solver, &algorithm) == miopenStatusSuccess) solvers.push_back(solver);
  }
  return solvers;
}

// With a handle of its own, because a handle runs again whichever kernel it first had for a problem and a solver.
class Convolution {
 public:
  explicit Convolution(std::istream& words) : direction_{static_cast<miopenProblemDirection_t>(next(words))} {
    const int rank = next(words);
    const int groups = next(words);
    std::vector<int> pads = next_list(words, rank);
    std::vector<int> strides = next_list(words, rank);
    std::vector<int> dilations = next_list(words, rank);
    check(miopenCreate(&handle_));
    check(miopenEnableProfiling(handle_, true));
    check(miopenCreateConvolutionDescriptor(&conv_));
    check(miopenInitConvolutionNdDescriptor(conv_, rank, pads.data(), strides.data(), dilations.data(),
                                            miopenConvolution));
    check(miopenSetConvolutionGroupCount(conv_, groups));
    for (miopenTensorDescriptor_t* tensor : {&x_, &w_, &y_}) {
      const auto type = static_cast<miopenDataType_t>(next(words));
      const int layout = next(words);
      std::vector<int> lengths = next_list(words, rank + 2);
      std::vector<int> steps = next_list(words, rank + 2);
      check(miopenCreateTensorDescriptor(tensor));
      check(layout < 0 ? miopenSetTensorDescriptor(*tensor, type, rank + 2, lengths.data(), steps.data())
                       : miopenSetNdTensorDescriptorWithLayout(*tensor, type, static_cast<miopenTensorLayout_t>(layout),
                                                               lengths.data(), rank + 2));
    }
  }
  Convolution(const Convolution&) = delete;
  Convolution& operator=(const Convolution&) = delete;
  ~Convolution() {
    for (miopenTensorDescriptor_t tensor : {x_, w_, y_}) miopenDestroyTensorDescriptor(tensor);
    miopenDestroyConvolutionDescriptor(conv_);
    miopenDestroy(handle_);
  }

  // Find 2.0 would allocate for itself, but gives some solvers too little workspace, and then records nothing.
  void find() const {
    void* const x = allocate(x_);
    void* const w = allocate(w_);
    void* const y = allocate(y_);
    const std::size_t bytes = largest_workspace();
    void* const space = allocate(bytes);
    miopenConvAlgoPerf_t best{};
    int count = 0;
    check(direction_ == miopenProblemDirectionForward
              ? miopenFindConvolutionForwardAlgorithm(handle_, x_, x, w_, w, conv_, y_, y, 1, &count, &best, space,
                                                      bytes, false)
          : direction_ == miopenProblemDirectionBackward
              ? miopenFindConvolutionBackwardDataAlgorithm(handle_, y_, y, w_, w, conv_, x_, x, 1, &count, &best, space,
                                                           bytes, false)
              : miopenFindConvolutionBackwardWeightsAlgorithm(handle_, y_, y, x_, x, conv_, w_, w, 1, &count, &best,
                                                              space, bytes, false));
  }

  miopenStatus_t ask_workspace(std::uint64_t solver, std::size_t& bytes) const {
    if (direction_ == miopenProblemDirectionForward)
      return miopenConvolutionForwardGetSolutionWorkspaceSize(handle_, w_, x_, conv_, y_, solver, &bytes);
    if (direction_ == miopenProblemDirectionBackward)
      return miopenConvolutionBackwardDataGetSolutionWorkspaceSize(handle_, y_, w_, conv_, x_, solver, &bytes);
    return miopenConvolutionBackwardWeightsGetSolutionWorkspaceSize(handle_, y_, x_, conv_, w_, solver, &bytes);
  }

  // Compiles the solver's kernels for the config in the perf-db, and returns the size of its workspace.
  std::size_t choose(std::uint64_t solver) {
    solver_ = solver;
    check(ask_workspace(solver, workspace_bytes_));
    check(direction_ == miopenProblemDirectionForward
              ? miopenConvolutionForwardCompileSolution(handle_, w_, x_, conv_, y_, solver)
          : direction_ == miopenProblemDirectionBackward
              ? miopenConvolutionBackwardDataCompileSolution(handle_, y_, w_, conv_, x_, solver)
              : miopenConvolutionBackwardWeightsCompileSolution(handle_, y_, x_, conv_, w_, solver));
    return workspace_bytes_;
  }

  // Returns the kernels' time in milliseconds.
  float run(std::istream& words) const {
    char* const x = next_address(words);
    char* const w = next_address(words);
    char* const y = next_address(words);
    char* const space = workspace_bytes_ > 0 ? next_address(words) : nullptr;
    const std::size_t bytes = workspace_bytes_;
    check(direction_ == miopenProblemDirectionForward
              ? miopenConvolutionForwardImmediate(handle_, w_, w, x_, x, conv_, y_, y, space, bytes, solver_)
          : direction_ == miopenProblemDirectionBackward
              ? miopenConvolutionBackwardDataImmediate(handle_, y_, y, w_, w, conv_, x_, x, space, bytes, solver_)
              : miopenConvolutionBackwardWeightsImmediate(handle_, y_, y, x_, x, conv_, w_, w, space, bytes, solver_));
    check(hipDeviceSynchronize());
    float time = 0;
    check(miopenGetKernelTime(handle_, &time));
    return time;
  }

 private:
  static void* allocate(std::size_t bytes) {
    void* address = nullptr;
    if (bytes > 0) check(hipMalloc(&address, bytes));
    return address;
  }

  static void* allocate(miopenTensorDescriptor_t tensor) {
    std::size_t bytes = 0;
    check(miopenGetTensorNumBytes(tensor, &bytes));
    return allocate(bytes);
  }

  // Of those that fit in the GPU.
  [[nodiscard]] std::size_t largest_workspace() const {
    const std::size_t room = free_bytes() / 10 * 9;
    std::size_t largest = 0;
    const std::vector<std::uint64_t> solvers = all_solvers();
    const Quiet quiet;
    for (const std::uint64_t solver : solvers) {
      std::size_t bytes = 0;
      if (ask_workspace(solver, bytes) == miopenStatusSuccess && bytes <= room) largest = std::max(largest, bytes);
    }
    return largest;
  }

  miopenProblemDirection_t direction_;
  miopenHandle_t handle_{};
  miopenConvolutionDescriptor_t conv_{};
  miopenTensorDescriptor_t x_{};
  miopenTensorDescriptor_t w_{};
  miopenTensorDescriptor_t y_{};
  std::uint64_t solver_ = 0;
  std::size_t workspace_bytes_ = 0;
};

// The public API knows solvers by number alone, and the log by name alone.
void name_solvers(const Convolution& convolution) {
  for (const std::uint64_t solver : all_solvers()) {
    std::cerr << "solver number " << solver << '\n';
    std::size_t bytes = 0;
    convolution.ask_workspace(solver, bytes);
  }
}

class Server {
 public:
  // `data` is what follows the line of a `write`, and that of the reply to a `read`.
  std::string answer(std::istream& words, std::string& data) {
    const auto verb = next<std::string>(words);
    std::ostringstream value;
    value.precision(9);
    if (verb == "choose") {
      const auto solver = next<std::uint64_t>(words);
      // The old handle goes last, so that MIOpen's libraries are not set up again.
      chosen_ = std::make_unique<Convolution>(words);
      value << chosen_->choose(solver);
    } else if (verb == "run") {
      value << chosen_->run(words);
    } else if (verb == "memory") {
      value << free_bytes();
    } else if (verb == "allocate") {
      void* address = nullptr;
      check(hipMalloc(&address, next<std::size_t>(words)));
      value << reinterpret_cast<std::uintptr_t>(address);
    } else {
      use_memory(verb, words, data);
    }
    return value.str();
  }

 private:
  static void use_memory(const std::string& verb, std::istream& words, std::string& data) {
    char* const address = next_address(words);
    if (verb == "free") return check(hipFree(address));
    const auto size = next<std::size_t>(words);
    if (verb == "fill") {
      check(hipMemset(address, next(words), size));
    } else if (verb == "read") {
      data.resize(size);
      check(hipMemcpy(data.data(), address, size, hipMemcpyDeviceToHost));
    } else {
      std::string given(size, '\0');
      std::cin.read(given.data(), static_cast<std::streamsize>(size));
      check(hipMemcpy(address, given.data(), size, hipMemcpyHostToDevice));
    }
    check(hipDeviceSynchronize());
  }

  std::unique_ptr<Convolution> chosen_;
};

void serve(const char* log) {
  // The log is a file, so that it is whole when a reply arrives, whatever relays the streams out of a container.
  std::FILE* const replies = fdopen(dup(STDOUT_FILENO), "w");
  const int file = open(log, O_WRONLY | O_APPEND);
  if (file < 0 || dup2(file, STDOUT_FILENO) < 0 || dup2(file, STDERR_FILENO) < 0)
    throw std::runtime_error{"cannot open the log"};
  Server server;
  for (std::string line; std::getline(std::cin, line); std::fflush(replies)) {
    std::istringstream words{line};
    try {
      std::string data;
      std::fprintf(replies, "ok %s\n", server.answer(words, data).c_str());
      std::fwrite(data.data(), 1, data.size(), replies);
    } catch (const std::exception& error) {
      std::fprintf(replies, "failed %s\n", error.what());
    }
  }
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) throw std::runtime_error{"give a mode and its argument"};
  const std::string mode = arguments[1];
  std::istringstream problem{arguments[2]};
  if (mode == "serve") serve(arguments[2]);
  if (mode == "find") Convolution{problem}.find();
  if (mode == "name") name_solvers(Convolution{problem});
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
