#include "worker/python/interpreter.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/process.h"
#include "common/base/socket_pair.h"
#include "common/base/text.h"
#include "common/protocol/domain_json.h"
#include "common/protocol/unpack.h"
#include "worker/backends/device.h"
#include "worker/python/package.h"

namespace tunefarm::executor {
namespace {

enum class PythonReply { done, alive, raised, device_lost, trouble };
constexpr auto enum_names(PythonReply /*tag*/) { return names("done", "alive", "raised", "device_lost", "trouble"); }

struct Domain {
  double low = 0;
  double high = 0;
  bool any_value = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Domain, low, high, any_value)

struct PythonTensor {
  std::string name;
  DataType type{};
  std::int64_t elements = 0;
  Role role{};
  bool is_given = false;         // By `inputs`.
  std::optional<Domain> domain;  // If it is a plain random draw.
  bool on_gpu = false;
  double rounding = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PythonTensor, name, type, elements, role, is_given, domain, on_gpu, rounding)

[[noreturn]] void blame_user(Fault fault, std::string_view text) {
  LaunchError error{"{}", text};
  error.fault = fault;
  throw error;  // NOLINT(misc-throw-by-value-catch-by-reference, cert-err09-cpp, cert-err61-cpp)
}

// What the manifest declares, with what `inputs` gave laid over it.
Tensor complete(const PythonTensor& found, std::span<const Tensor> declared) {
  const auto namesake = std::ranges::find(declared, found.name, &Tensor::name);
  Tensor tensor = namesake != declared.end() ? *namesake : Tensor{.name = found.name, .any_value = true};
  if (!found.is_given) return tensor;
  tensor.type = found.type;
  tensor.size = found.elements;
  tensor.role = found.role;
  tensor.rounding = found.rounding;
  tensor.any_order = std::min(tensor.any_order, tensor.size);
  if (tensor.any_order > 0 && tensor.size % tensor.any_order != 0) {
    blame_user(Fault::raised, fmt::format("runs of {} elements do not divide the {} of '{}'", tensor.any_order,
                                          tensor.size, tensor.name));
  }
  // Unless the manifest states a range, which says that any values in it will do.
  const bool has_range = !tensor.any_value && !tensor.content;
  tensor.is_drawn = has_range || found.domain;
  if (found.domain && !has_range) {
    tensor.low = found.domain->low;
    tensor.high = found.domain->high;
  }
  tensor.any_value = !has_range && found.domain && found.domain->any_value;
  return tensor;
}

}  // namespace

class Interpreter::Child {
 public:
  Child(const PythonPlan& plan, bool only_compiles, const Pulse& pulse) : plan_{plan}, pulse_{pulse} {
    if (!exchange_.is_open()) throw_errno("cannot create a file in memory");
    start();
    // Loading a large library holds Python's lock, so nothing there can say that it is alive.
    const Clock::time_point patient_until = after(plan.compile_timeout);
    ask({{"packages", plan.code.packages},
         {"folder", folder_.path() / "user"},
         {"exchange", exchange_.get()},
         {"patience_s", plan.compile_timeout.count() / 1000}},
        patient_until);
    const PythonCode& code = plan.code;
    const Target& target = plan.target;
    ask({{"request", "aim"},
         {"backend", target.backend},
         {"processor", target.processor()},
         {"warp_size", target.limits.warp_size},
         {"shared_bytes", target.limits.shared_bytes},
         {"uses_triton", code.uses_triton},
         {"only_compiles", only_compiles}},
        patient_until);
    ask({{"request", "load"},
         {"inputs", code.inputs},
         {"reference", code.reference},
         {"check", code.check},
         {"function", code.function}},
        patient_until);
  }

  [[nodiscard]] bool runs(const PythonPlan& plan) const {
    return plan.code == plan_.code && plan.target == plan_.target && plan.compile_timeout == plan_.compile_timeout;
  }

  Json ask(const Json& request, Clock::time_point patient_until = {}) {
    const std::string line = dump(request) + '\n';
    if (send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL) < 0) mourn();
    for (;;) {
      Json reply = parse_json(receive(patient_until));
      const auto text = reply.value("text", std::string{});
      switch (reply.at("reply").get<PythonReply>()) {
        case PythonReply::done: return reply;
        case PythonReply::alive: pulse_(); break;
        case PythonReply::raised: blame_user(Fault::raised, text);
        case PythonReply::device_lost: blame_user(Fault::launch_failed, text);
        case PythonReply::trouble: throw Error{"{}", text};
      }
    }
  }

  template <class Byte, class Transfer>
  void transfer(Transfer call, std::size_t offset, std::span<Byte> data) const {
    constexpr std::size_t piece = 16 << 20;
    while (!data.empty()) {
      const ssize_t size = call(exchange_.get(), data.data(), std::min(data.size(), piece), static_cast<off_t>(offset));
      if (size <= 0) throw_errno("cannot exchange a tensor with Python");
      offset += size;
      data = data.subspan(size);
      pulse_();
    }
  }

 private:
  void start() {
    unpack_python_package(folder_.path() / "main");
    write_file(folder_.path() / "main/__main__.py", "import tunefarm._executor.__main__\n");
    for (const auto& [name, content] : plan_.code.files) {
      unpack_file(folder_.path() / "user", name, content.data, "the solver's");
    }
    SocketPair pair;
    socket_ = std::move(pair.ours);
    try {
      // On SIGQUIT it prints where it is, and dies.
      process_.emplace(Command{.arguments = {python_program(), "-u", folder_.path() / "main"},
                               .environment = plan_.environment,
                               .input = pair.theirs.get(),
                               .output = STDERR_FILENO,
                               .errors = STDERR_FILENO,
                               .inherited = exchange_.get(),
                               .own_group = false,
                               .orphan_signal = SIGQUIT});
    } catch (const Error& error) {
      throw Error{"{}; put Python 3.10 or later on PATH, or name it in TUNEFARM_PYTHON", error.what()};
    }
  }

  std::string receive(Clock::time_point patient_until) {
    std::size_t end = 0;
    while ((end = received_.find('\n')) == std::string::npos) {
      if (Clock::now() < patient_until) pulse_();
      pollfd watch{socket_.get(), POLLIN, 0};
      if (poll(&watch, 1, 100) <= 0) {
        // A process that it forked may hold the socket open.
        if (process_->wait_for(Millis{0})) mourn();
        continue;
      }
      std::array<char, 1 << 14> buffer;
      const ssize_t size = ::read(socket_.get(), buffer.data(), buffer.size());
      if (size <= 0) mourn();
      received_.append(buffer.data(), size);
    }
    std::string line = received_.substr(0, end);
    received_.erase(0, end + 1);
    return line;
  }

  [[noreturn]] void mourn() {
    const std::optional<ExitStatus> ended = process_->wait_for(Millis{2000});
    const ExitStatus status = ended ? *ended : process_->kill();
    wait_if_terminated(status.code());
    if (status.code() == 128 + SIGKILL) {
      blame_user(Fault::over_memory_limit, "Python was killed by signal 9, as when the machine runs out of memory");
    }
    fmt::print(stderr, "Python {}\n", status.describe());
    fs::remove_all(folder_.path());
    _exit(1);
  }

  PythonPlan plan_;
  const Pulse& pulse_;
  ScratchFolder folder_;
  Descriptor exchange_{memfd_create("exchange", MFD_CLOEXEC)};
  Descriptor socket_;
  std::optional<Process> process_;
  std::string received_;
};

Interpreter::Interpreter(Pulse pulse) : pulse_{std::move(pulse)} {}
Interpreter::~Interpreter() = default;

void Interpreter::start(const PythonPlan& plan, bool only_compiles) {
  if (child_ && child_->runs(plan)) return;
  child_.reset();
  child_ = std::make_unique<Child>(plan, only_compiles, pulse_);
}

Reply Interpreter::compile(const PythonPlan& plan, const std::string& config) {
  start(plan, true);
  const Json reply = child_->ask({{"request", "compile"}, {"fields", plan.fields}, {"config", config}});
  if (const auto obstacle = reply.at("obstacle").get<std::optional<std::string>>())
    return Rejected{{Fault::cannot_launch, *obstacle}};
  const CompiledKernel kernel{reply.at("symbol"), {.shared_bytes = reply.at("shared_bytes")}};
  return Compiled{reply.at("code").get<Bytes>(), {kernel}};
}

std::vector<Tensor> Interpreter::prepare(const Prepare& request) {
  const PythonPlan& plan = request.python.value();
  start(plan, false);
  Json declared = Json::array();
  for (const Tensor& each : request.tensors) {
    declared.push_back({{"name", each.name}, {"type", each.type}, {"elements", each.size}, {"role", each.role}});
  }
  const Json reply =
      child_->ask({{"request", "prepare"}, {"fields", plan.fields}, {"seed", request.seed}, {"declared", declared}});

  std::vector<Tensor> tensors;
  tensors_.clear();
  copy_bytes_ = 0;
  for (const PythonTensor& found : reply.at("tensors").get<std::vector<PythonTensor>>()) {
    Tensor& tensor = tensors.emplace_back(complete(found, request.tensors));
    tensors_.push_back({found.name, copy_bytes_, found.on_gpu});
    copy_bytes_ += tensor.bytes();
    if (!found.is_given || found.role == Role::output) continue;
    std::string& content = tensor.content.emplace().data;
    content.resize(tensor.bytes());
    take(Copy::arguments, tensors_.size() - 1, std::as_writable_bytes(std::span{content}));
  }
  return tensors;
}

std::size_t Interpreter::offset_of(Copy copy, std::size_t tensor) const {
  return static_cast<std::size_t>(copy) * copy_bytes_ + tensors_.at(tensor).offset;
}

void Interpreter::give(Copy copy, std::size_t tensor, std::span<const std::byte> data) {
  child_->transfer(pwrite, offset_of(copy, tensor), data);
}

void Interpreter::take(Copy copy, std::size_t tensor, std::span<std::byte> data) const {
  child_->transfer(pread, offset_of(copy, tensor), data);
}

Millis Interpreter::run_reference() { return child_->ask({{"request", "reference"}}).at("time_ms").get<Millis>(); }

std::optional<std::string> Interpreter::run_check() {
  auto refusal = child_->ask({{"request", "check"}}).at("text").get<std::string>();
  return refusal.empty() ? std::nullopt : std::optional{std::move(refusal)};
}

void Interpreter::allocate(std::size_t tensor, std::size_t size, std::size_t start, const std::string& shared_file) {
  child_->ask({{"request", "allocate"},
               {"tensor", tensors_.at(tensor).name},
               {"size", size},
               {"start", start},
               {"shared_file", shared_file}});
}

void Interpreter::write(std::size_t tensor, std::size_t offset, std::span<const std::byte> data) {
  child_->transfer(pwrite, 0, data);
  child_->ask({{"request", "write"}, {"tensor", tensors_.at(tensor).name}, {"offset", offset}, {"size", data.size()}});
}

void Interpreter::read(std::size_t tensor, std::size_t offset, std::span<std::byte> data) {
  child_->ask({{"request", "read"}, {"tensor", tensors_.at(tensor).name}, {"offset", offset}, {"size", data.size()}});
  child_->transfer(pread, 0, data);
}

void Interpreter::fill(std::size_t tensor, std::size_t offset, std::size_t size, std::byte value) {
  child_->ask({{"request", "fill"},
               {"tensor", tensors_.at(tensor).name},
               {"offset", offset},
               {"size", size},
               {"value", std::to_integer<int>(value)}});
}

void Interpreter::choose(const std::string& config, const Bytes& code) {
  child_->ask({{"request", "choose"}, {"config", config}, {"code", code}});
}

Millis Interpreter::run_function(TimingMode mode, bool is_first) {
  return child_->ask({{"request", "run"}, {"cold", mode == TimingMode::cold}, {"is_first", is_first}})
      .at("time_ms")
      .get<Millis>();
}

}  // namespace tunefarm::executor
