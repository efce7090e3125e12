#pragma once

#include <memory>
#include <span>

#include "common/base/files.h"
#include "common/protocol/serve.h"

namespace tunefarm::executor {

// The exchange between the executor and Python holds these copies of each tensor.
enum class Copy { arguments, expected, got };

// The child process that runs the user's Python: TUNEFARM_PYTHON, or else python3. Its side is in
// python/tunefarm/_executor/session.py, with a method for each request.
//
// Calls throw LaunchError where the user's code is at fault, and Error where the machine is. If Python crashes, the
// executor ends too, so that the worker stores what Python printed.
class Interpreter {
 public:
  explicit Interpreter(Pulse pulse);
  ~Interpreter();

  // What Triton makes of the function's kernels under a config. An interpreter that does this does nothing else.
  Reply compile(const PythonPlan& plan, const std::string& config);

  // The request's tensors, completed by its `inputs`. Starts Python, unless it is running the same code. The other
  // calls are about this problem, and name a tensor by its position.
  std::vector<Tensor> prepare(const Prepare& request);
  [[nodiscard]] std::size_t tensor_count() const { return tensors_.size(); }
  [[nodiscard]] bool is_on_gpu(std::size_t tensor) const { return tensors_.at(tensor).on_gpu; }

  void give(Copy copy, std::size_t tensor, std::span<const std::byte> data);
  void take(Copy copy, std::size_t tensor, std::span<std::byte> data) const;
  // From the arguments, it makes the expected copy of each output. Returns its time.
  Millis run_reference();
  // Why the user's check refuses what was got, if it does.
  std::optional<std::string> run_check();

  // Makes the buffer that the function gets a tensor in. For one on the CPU, it is the middle of `shared_file`.
  void allocate(std::size_t tensor, std::size_t size, std::size_t start, const std::string& shared_file);
  // These three are for a buffer on a GPU, and overwrite the exchange.
  void write(std::size_t tensor, std::size_t offset, std::span<const std::byte> data);
  void read(std::size_t tensor, std::size_t offset, std::span<std::byte> data);
  void fill(std::size_t tensor, std::size_t offset, std::size_t size, std::byte value);

  // For later runs of the function: "BLOCK=64,FAST=True". `code` is empty, or from `compile`.
  void choose(const std::string& config, const Bytes& code);
  // A first run gets time to compile.
  Millis run_function(TimingMode mode, bool is_first);

 private:
  class Child;
  struct Placed {
    std::string name;
    std::size_t offset = 0;  // In one copy.
    bool on_gpu = false;
  };

  void start(const PythonPlan& plan, bool only_compiles);
  [[nodiscard]] std::size_t offset_of(Copy copy, std::size_t tensor) const;

  Pulse pulse_;
  std::unique_ptr<Child> child_;
  std::vector<Placed> tensors_;
  std::size_t copy_bytes_ = 0;
};

}  // namespace tunefarm::executor
