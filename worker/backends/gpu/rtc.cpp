#include "worker/backends/gpu/rtc.h"

#include <vector>

#include "common/base/error.h"
#include "common/base/log.h"

namespace tunefarm::gpu {
namespace {

// The libraries share these numbers.
constexpr int invalid_option = 5;
constexpr int compilation_failed = 6;
constexpr int linking_failed = 100;  // hiprtc only.

}  // namespace

void check_status(const char* function, int status) {
  if (status != 0) throw Error{"{} failed with status {}", function, status};
}

RtcProgram::RtcProgram(const RtcApi& api, const std::string& source) : api_{api} {
  call(api_.create, &program_, source.c_str(), "unit", 0, nullptr, nullptr);
}

RtcProgram::~RtcProgram() {
  if (const int status = api_.destroy.address(&program_); status != 0) {
    log::warn("{} failed with status {}", api_.destroy.name, status);
  }
}

void RtcProgram::request_symbol(const std::string& expression) { call(api_.add_name, program_, expression.c_str()); }

bool RtcProgram::compile(std::span<const std::string> options) {
  std::vector<const char*> pointers;
  for (const std::string& option : options) pointers.push_back(option.c_str());
  const int status = api_.compile.address(program_, static_cast<int>(pointers.size()), pointers.data());
  if (status == invalid_option || status == compilation_failed || status == linking_failed) return false;
  if (status != 0) throw Error{"{} failed with status {}: {}", api_.compile.name, status, log()};
  return true;
}

std::string RtcProgram::log() const {
  std::size_t size = 0;
  call(api_.log_size, program_, &size);
  // NVRTC counts the closing NUL, and hiprtc does not.
  std::string text(size + 1, '\0');
  call(api_.log, program_, text.data());
  return text.substr(0, text.find('\0'));
}

Bytes RtcProgram::code() const {
  std::size_t size = 0;
  call(api_.code_size, program_, &size);
  Bytes code{std::string(size, '\0')};
  call(api_.code, program_, code.data.data());
  return code;
}

std::string RtcProgram::symbol(const std::string& expression) const {
  const char* name = nullptr;
  call(api_.lowered_name, program_, expression.c_str(), &name);
  return name;
}

}  // namespace tunefarm::gpu
