#pragma once

#include <span>
#include <string>

#include "common/base/bytes.h"
#include "worker/backends/gpu/library.h"

namespace tunefarm::gpu {

// The calls that hiprtc and NVRTC share, argument for argument.
struct RtcApi {
  Function<void**, const char*, const char*, int, const char* const*, const char* const*> create;
  Function<void**> destroy;
  Function<void*, int, const char* const*> compile;
  Function<void*, std::size_t*> log_size;
  Function<void*, char*> log;
  Function<void*, std::size_t*> code_size;
  Function<void*, char*> code;
  Function<void*, const char*> add_name;
  Function<void*, const char*, const char**> lowered_name;
};

// Throws Error if a call to a compiler's library fails.
void check_status(const char* function, int status);

template <class... Args>
void call(const Function<Args...>& function, std::type_identity_t<Args>... args) {
  check_status(function.name, function.address(args...));
}

// One source in hiprtc or NVRTC.
class RtcProgram {
 public:
  RtcProgram(const RtcApi& api, const std::string& source);
  RtcProgram(const RtcProgram&) = delete;
  RtcProgram& operator=(const RtcProgram&) = delete;
  ~RtcProgram();

  // Before compiling: asks for the symbol of the kernel that `expression` points to.
  void request_symbol(const std::string& expression);
  // False if the source or the options are at fault. Throws Error if the compiler is.
  [[nodiscard]] bool compile(std::span<const std::string> options);

  [[nodiscard]] std::string log() const;
  [[nodiscard]] Bytes code() const;
  [[nodiscard]] std::string symbol(const std::string& expression) const;

 private:
  const RtcApi& api_;
  void* program_ = nullptr;
};

}  // namespace tunefarm::gpu
