#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "common/base/process.h"
#include "common/protocol/executor.h"
#include "tests/support/test.h"

namespace tunefarm::test {

using namespace executor;

// A kernel with one launch. Its arguments are buffers, by name, and then `numbers`, as 32-bit integers.
struct Kernel {
  std::string source;
  std::string name = "kernel";
  std::vector<std::string> buffers{"x", "y"};
  std::vector<std::int32_t> numbers;
  std::vector<Macro> macros;
  Extent grid{1, 1, 1};
  Extent block{64, 1, 1};
  std::int64_t shared_bytes = 0;
  std::int64_t workspace_bytes = 0;
  std::vector<std::string> options;

  [[nodiscard]] Variant variant() const {
    EntryPoint entry{name};
    for (const std::string& buffer : buffers) entry.parameters.push_back({std::nullopt, buffer});
    entry.parameters.resize(buffers.size() + numbers.size(), {DataType::i32, "n"});
    return {macros, {entry}};
  }

  [[nodiscard]] Runnable runnable(const Compiled& compiled) const {
    Launch launch{grid, block, shared_bytes};
    for (const std::string& buffer : buffers) launch.arguments.push_back({buffer});
    for (const std::int32_t& number : numbers) {
      launch.arguments.push_back({"", {std::string{reinterpret_cast<const char*>(&number), sizeof number}}});
    }
    return {compiled.object, {compiled.kernels.at(0).symbol}, {launch}, workspace_bytes};
  }
};

template <class Expected>
Expected expect(const Reply& reply) {
  INFO(encode(reply).substr(0, 4000));
  REQUIRE(std::holds_alternative<Expected>(reply));
  return std::get<Expected>(reply);
}

// "wrong_output: 3 of 64 elements ...".
inline std::string rejection_of(const Reply& reply) {
  const Rejection rejection = expect<Rejected>(reply).rejection;
  return fmt::format("{}: {}", name_of(rejection.fault), rejection.log);
}

// The real host executor, as a child process.
class HostProcess {
 public:
  explicit HostProcess(std::vector<std::string> settings = {})
      : process_{{.arguments = {program_folder() / "tunefarm-exec-host"},
                  .environment = std::move(settings),
                  .input = requests_.read_end.get(),
                  .output = replies_.write_end.get(),
                  .errors = log_.get()}} {
    replies_.write_end.close();
  }

  // Trouble, saying how, if the executor has died.
  Reply ask_line(const std::string& request) {
    write_all(requests_.write_end.get(), request + '\n');
    for (;;) {
      std::array<char, 65536> chunk{};
      while (pending_.find('\n') == std::string::npos) {
        const ssize_t size = read(replies_.read_end.get(), chunk.data(), chunk.size());
        if (size <= 0) return Trouble{"the executor " + process_.wait().describe()};
        pending_.append(chunk.data(), size);
      }
      const std::size_t end = pending_.find('\n');
      Reply reply = decode_reply(pending_.substr(0, end));
      pending_.erase(0, end + 1);
      if (!std::holds_alternative<Alive>(reply)) return reply;
    }
  }
  Reply ask(const Request& request) { return ask_line(encode(request)); }

  const Target& target() {
    if (!target_) target_ = expect<Description>(ask(Describe{})).devices.at(0).target;
    return *target_;
  }
  Reply compile(const Kernel& kernel, const Variant& variant) {
    return ask(Compile{target(), {{kernel.source}, kernel.options}, variant});
  }
  Reply compile(const Kernel& kernel) { return compile(kernel, kernel.variant()); }
  Runnable build(const Kernel& kernel) { return kernel.runnable(expect<Compiled>(compile(kernel))); }
  Reply prepare(const std::vector<Tensor>& tensors, const Kernel& reference) {
    return ask(Prepare{.tensors = tensors, .reference = build(reference), .seed = 7});
  }
  Reply evaluate(const Runnable& program) { return ask(Evaluate{.program = program, .race = {2}}); }
  Reply evaluate(const Kernel& kernel) { return evaluate(build(kernel)); }

  [[nodiscard]] std::string log() const { return read_file(folder_.path() / "log", 1 << 20); }
  ExitStatus finish() {
    requests_.write_end.close();
    return process_.wait();
  }

 private:
  ScratchFolder folder_;
  Descriptor log_{folder_.path() / "log", O_WRONLY | O_CREAT};
  Pipe requests_;
  Pipe replies_;
  Process process_;
  std::string pending_;
  std::optional<Target> target_;
};

inline std::vector<Tensor> x_and_y(std::int64_t x_size, std::int64_t y_size, DataType type = DataType::fp32) {
  return {{"x", type, x_size}, {"y", type, y_size, Role::output}};
}

}  // namespace tunefarm::test
