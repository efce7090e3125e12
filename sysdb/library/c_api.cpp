#include <cstring>

#include "common/base/text.h"
#include "sysdb/library/boundary.h"
#include "sysdb/library/tuner.h"

struct tunefarm_library : tunefarm::library::Library {
  using Library::Library;
};
struct tunefarm_tuner : tunefarm::library::Tuner {
  using Tuner::Tuner;
};

namespace tunefarm::library {
namespace {

thread_local LastError last_error;

// A caller's struct may be from a later header. `first_size` is its size in version 1 of the ABI.
template <class Struct>
Struct read_struct(const Struct* from, std::size_t first_size, const char* name) {
  constexpr std::size_t largest = 4096;
  const std::size_t size = non_null(from, name).size;
  if (size < first_size || size > largest) throw InputError{"set `size` in `{}` to the size of the struct", name};
  const std::span bytes{reinterpret_cast<const char*>(from), size};
  if (std::ranges::any_of(bytes.subspan(std::min(size, sizeof(Struct))), std::identity{})) {
    throw InputError{"`{}` sets a member that version {} of the library does not have", name, tunefarm_version()};
  }
  Struct copy{};
  std::memcpy(&copy, from, std::min(size, sizeof copy));
  return copy;
}

std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

std::vector<std::string> read_texts(const char* const* texts, std::size_t count, const char* name) {
  return strings_of(non_null(texts, count, name), [&](const char* text) { return &non_null(text, name); });
}

Limits read_limits(std::uint64_t workspace_limit, std::uint64_t flags) {
  if ((flags & ~std::uint64_t{TUNEFARM_NEED_CODE}) != 0) throw InputError{"{:#x} holds an unknown flag", flags};
  return {workspace_limit, flags != 0};
}

Settings read_settings(const tunefarm_options* from) {
  const tunefarm_options options = read_struct(from, offsetof(tunefarm_options, miss_log_bytes) + 8, "options");
  if (options.compute_units < 0 || options.compute_units > INT32_MAX) {
    throw InputError{"{} is not a number of compute units", options.compute_units};
  }
  return {read_texts(options.system_dbs, options.system_db_count, "system_dbs"),
          {text_or_empty(options.arch), text_or_empty(options.product), static_cast<int>(options.compute_units),
           text_or_empty(options.driver)},
          read_texts(options.manifests, options.manifest_count, "manifests"),
          text_or_empty(options.user_db),
          text_or_empty(options.miss_log),
          options.miss_log_bytes};
}

const Answer& given_answer(const tunefarm_answer* answer) {
  return non_null(internal_answer(non_null(answer, "answer")), "answer");
}

}  // namespace
}  // namespace tunefarm::library

using tunefarm::library::given_answer;
using tunefarm::library::last_error;
using tunefarm::library::non_null;

const char* tunefarm_last_error() { return last_error.text(); }

const char* tunefarm_version() { return TUNEFARM_VERSION; }

const char* tunefarm_origin_name(tunefarm_origin origin) {
  constexpr std::array names{"user", "system", "sibling", "prediction", "default"};
  return static_cast<std::size_t>(origin) < names.size() ? names[origin] : "unknown";
}

tunefarm_status tunefarm_open(const tunefarm_options* options, tunefarm_library** library) {
  return last_error.guard([&] {
    non_null(library, "library") = nullptr;
    *library = std::make_unique<tunefarm_library>(tunefarm::library::read_settings(options)).release();
    return TUNEFARM_OK;
  });
}

void tunefarm_close(tunefarm_library* library) { delete library; }

tunefarm_status tunefarm_lookup(tunefarm_library* library, const char* problem, uint64_t workspace_limit,
                                uint64_t flags, const tunefarm_answer** answer) {
  return last_error.guard([&] {
    non_null(answer, "answer") = nullptr;
    const tunefarm::library::Limits limits = tunefarm::library::read_limits(workspace_limit, flags);
    const auto& reply = non_null(library, "library").lookup(&non_null(problem, "problem"), limits);
    *answer = reply.answer;
    return reply.answer != nullptr ? TUNEFARM_OK : last_error.set(TUNEFARM_NO_ANSWER, reply.why_none);
  });
}

tunefarm_status tunefarm_get_counts(const tunefarm_library* library, tunefarm_counts* counts) {
  return last_error.guard([&] {
    tunefarm_counts found = non_null(library, "library").counts();
    found.size = non_null(counts, "counts").size;
    if (found.size < offsetof(tunefarm_counts, system_dbs_in_use) + 8) {
      return last_error.set(TUNEFARM_BAD_INPUT, "set `size` in `counts` to the size of the struct");
    }
    std::memcpy(counts, &found, std::min(found.size, sizeof found));
    return TUNEFARM_OK;
  });
}

tunefarm_status tunefarm_get_code(const tunefarm_answer* answer, const void** code, size_t* size) {
  return last_error.guard([&] {
    non_null(code, "code") = nullptr;
    non_null(size, "size") = 0;
    const tunefarm::Bytes* object = given_answer(answer).code();
    if (object == nullptr)
      return last_error.set(TUNEFARM_NO_ANSWER, "the answer has no code object; compile its source");
    *code = object->data.data();
    *size = object->data.size();
    return TUNEFARM_OK;
  });
}

tunefarm_status tunefarm_pack_arguments(const tunefarm_kernel* kernel, const tunefarm_buffer* buffers,
                                        size_t buffer_count, void* packed, size_t capacity) {
  return last_error.guard([&] {
    tunefarm::library::pack_arguments(non_null(kernel, "kernel"), non_null(buffers, buffer_count, "buffers"),
                                      non_null(static_cast<char*>(packed), capacity, "packed"));
    return TUNEFARM_OK;
  });
}

tunefarm_status tunefarm_get_parameters(const tunefarm_answer* answer, const tunefarm_parameter** parameters,
                                        size_t* count) {
  return last_error.guard([&] {
    const std::span<const tunefarm_parameter> all = given_answer(answer).parameters();
    non_null(parameters, "parameters") = all.data();
    non_null(count, "count") = all.size();
    return TUNEFARM_OK;
  });
}

tunefarm_status tunefarm_get_source(const tunefarm_answer* answer, const tunefarm_source** source) {
  return last_error.guard([&] {
    non_null(source, "source") = nullptr;
    *source = &given_answer(answer).source();
    return TUNEFARM_OK;
  });
}

tunefarm_status tunefarm_find_symbol(const tunefarm_answer* answer, size_t kernel, const void* code, size_t size,
                                     const char** symbol) {
  return last_error.guard([&] {
    non_null(symbol, "symbol") = nullptr;
    *symbol = given_answer(answer).find_symbol(kernel, {&non_null(static_cast<const char*>(code), "code"), size});
    return TUNEFARM_OK;
  });
}

tunefarm_status tunefarm_tuner_open(tunefarm_library* library, const tunefarm_tuning* tuning, tunefarm_tuner** tuner) {
  using namespace tunefarm::library;
  return last_error.guard([&] {
    non_null(tuner, "tuner") = nullptr;
    const tunefarm_tuning asked = read_struct(tuning, offsetof(tunefarm_tuning, callable_count) + 8, "tuning");
    *tuner = std::make_unique<tunefarm_tuner>(non_null(library, "library"), &non_null(asked.problem, "problem"),
                                              asked.answers, read_limits(asked.workspace_limit, asked.flags),
                                              read_texts(asked.callables, asked.callable_count, "callables"))
                 .release();
    return TUNEFARM_OK;
  });
}

void tunefarm_tuner_close(tunefarm_tuner* tuner) { delete tuner; }

tunefarm_status tunefarm_tuner_next(tunefarm_tuner* tuner, const tunefarm_candidate** candidate, int* timed) {
  return last_error.guard([&] {
    const tunefarm_tuner::Turn turn = non_null(tuner, "tuner").next();
    non_null(candidate, "candidate") = turn.candidate;
    non_null(timed, "timed") = turn.timed ? 1 : 0;
    return turn.candidate != nullptr ? TUNEFARM_OK : last_error.set(TUNEFARM_NO_ANSWER, tuner->why_none());
  });
}

tunefarm_status tunefarm_tuner_report(tunefarm_tuner* tuner, const tunefarm_candidate* candidate, double time_ms) {
  return last_error.guard([&] {
    non_null(tuner, "tuner").report(candidate, tunefarm::Millis{time_ms});
    return TUNEFARM_OK;
  });
}

tunefarm_status tunefarm_tuner_reject(tunefarm_tuner* tuner, const tunefarm_candidate* candidate) {
  return last_error.guard([&] {
    non_null(tuner, "tuner").reject(candidate);
    return TUNEFARM_OK;
  });
}
