#pragma once

#include <tunefarm/tunefarm.h>

#include <array>
#include <string_view>

#include "sysdb/native_file.h"

// Where exceptions become statuses.
namespace tunefarm::library {

// A thread's last message. Setting it cannot fail.
class LastError {
 public:
  tunefarm_status set(tunefarm_status status, std::string_view message) noexcept {
    text_[message.copy(text_.data(), text_.size() - 1)] = '\0';
    return status;
  }
  [[nodiscard]] const char* text() const { return text_.data(); }

  template <class Call>
  tunefarm_status guard(const Call& call) noexcept {
    try {
      return call();
    } catch (const FileError& error) {
      return set(TUNEFARM_BAD_FILE, error.what());
    } catch (const InputError& error) {
      return set(TUNEFARM_BAD_INPUT, error.what());
    } catch (const std::exception& error) {
      return set(TUNEFARM_FAILED, error.what());
    }
  }

 private:
  std::array<char, 2048> text_{};
};

template <class T>
T& non_null(T* pointer, const char* name) {
  if (pointer == nullptr) throw InputError{"`{}` is null", name};
  return *pointer;
}

template <class T>
std::span<T> non_null(T* first, std::size_t count, const char* name) {
  return {count > 0 ? &non_null(first, name) : nullptr, count};
}

}  // namespace tunefarm::library
