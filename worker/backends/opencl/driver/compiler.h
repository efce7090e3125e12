#pragma once

#include "worker/backends/opencl/driver/arguments.h"
#include "worker/backends/opencl/driver/platforms.h"

namespace tunefarm::opencl {

class Compiler {
 public:
  explicit Compiler(const Found& found) : device_{found.device}, context_{found.open_context()} {}

  // Compiled, with the program's binary, or Rejected.
  executor::Reply compile(const executor::Compile& request);

 private:
  // The program, or the compiler's log.
  [[nodiscard]] std::variant<Owned, std::string> build(const std::string& text, const std::string& options) const;
  [[nodiscard]] std::string size_checks_for(const Variant& variant);
  executor::Reply describe(const Variant& variant, Handle program);

  Handle device_;
  Owned context_;
  // By kernel, as of its last compile. With these the next needs one pass, and not one to learn them and one to check.
  std::map<std::string, OwnTypes> own_types_;
};

}  // namespace tunefarm::opencl
