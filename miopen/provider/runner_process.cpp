#include "miopen/provider/runner_process.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "common/base/text.h"
#include "miopen/provider/log_reading.h"
#include "miopen/provider/user_dbs.h"
#include "spec/problem/conv_keys.h"

namespace tunefarm::miopen {
namespace {

// A container may be slow to start, and MIOpen compiles its helper kernels and sets up rocBLAS at a first run.
constexpr Millis time_to_start = std::chrono::minutes{2};

// miopenDataType_t.
int type_number(ConvType type) {
  constexpr std::array numbers{1, 0, 5, 6, 3, 2};
  return numbers.at(static_cast<std::size_t>(type));
}

// miopenTensorLayout_t. Where lengths are 1, strides fit several layouts, and MIOpen might name another in the key.
int layout_number(std::string_view layout) {
  constexpr auto known = names("NCHW", "NHWC", "CHWN", "", "", "", "", "NCDHW", "NDHWC");
  const auto* const found = std::ranges::find(known, layout);
  return found == known.end() ? -1 : static_cast<int>(found - known.begin());
}

// "TYPE LAYOUT LENGTHS STRIDES", for lengths along N, C and the spatial axes.
std::string tensor_for_runner(const ConvTensor& tensor, const std::vector<std::int64_t>& lengths) {
  const std::string_view axes = lengths.size() == 4 ? "NCHW" : "NCDHW";
  const std::string_view layout = name_of(tensor.layout);
  std::vector<std::int64_t> strides(lengths.size());
  std::int64_t stride = 1;
  for (auto letter = layout.rbegin(); letter != layout.rend(); ++letter) {
    strides.at(axes.find(*letter)) = stride;
    stride *= lengths.at(axes.find(*letter));
  }
  return fmt::format("{} {} {} {}", type_number(tensor.type), layout_number(tensor.layout_in_keys()),
                     fmt::join(lengths, " "), fmt::join(strides, " "));
}

}  // namespace

std::string problem_for_runner(const std::string& key) {
  const ConvProblem conv = from_find_key(key);
  const auto along_axes = [&](auto member, std::vector<std::int64_t> numbers = {}) {
    for (const ConvAxis& axis : std::span{conv.axes}.subspan(conv.first_axis()))
      numbers.push_back(std::invoke(member, axis));
    return numbers;
  };
  return fmt::format("{} {} {} {} {} {} {} {} {}", static_cast<int>(conv.direction), conv.spatial_dim, conv.groups,
                     fmt::join(along_axes(&ConvAxis::pad), " "), fmt::join(along_axes(&ConvAxis::stride), " "),
                     fmt::join(along_axes(&ConvAxis::dilation), " "),
                     tensor_for_runner(conv.x, along_axes(&ConvAxis::in, {conv.n, conv.c})),
                     tensor_for_runner(conv.w, along_axes(&ConvAxis::filter, {conv.k, conv.c / conv.groups})),
                     tensor_for_runner(conv.y, along_axes(&ConvAxis::out, {conv.n, conv.k})));
}

RunnerProcess::RunnerProcess(const Install& install, int device, const executor::Pulse& pulse)
    : launcher_{install, {.device = device}, pulse},
      pulse_{pulse},
      log_{launcher_.folder() / "log", O_RDWR | O_CREAT | O_APPEND} {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_errno("cannot create a socket");
  socket_ = Descriptor{ends[0]};
  const Descriptor its_end{ends[1]};
  process_.emplace(Command{
      .arguments = launcher_.arguments({install.runner(), "serve", launcher_.folder() / "log"}, {"MIOPEN_LOG_LEVEL=6"}),
      .input = its_end.get(),
      .output = its_end.get(),
      .errors = log_.get(),
      .own_group = false});
}

RunnerProcess::Chosen RunnerProcess::choose(const MiopenCall& call) {
  const auto& numbers = launcher_.install().solver_numbers;
  if (!numbers.contains(call.solver))
    throw Failure{Fault::cannot_launch, fmt::format("this MIOpen has no solver {}", call.solver)};
  seed_config(launcher_, call);
  take_log();
  const std::string request = fmt::format("choose {} {}", numbers.at(call.solver), problem_for_runner(call.problem));
  const std::string workspace = ask(request, {}, Fault::compile_failed, executor::miopen_patience);
  ProgramOutput printed = take_log();
  check_config_was_used(printed, call);
  return {parse_number<std::int64_t>(workspace).value(), std::move(printed.errors)};
}

Millis RunnerProcess::run(std::span<const std::uint64_t> addresses, bool is_first) {
  const std::string time = ask(fmt::format("run {}", fmt::join(addresses, " ")), {}, Fault::launch_failed,
                               is_first ? time_to_start : Millis{});
  return Millis{parse_number<double>(time).value_or(0)};
}

void RunnerProcess::write(std::uint64_t address, std::span<const std::byte> data) {
  ask(fmt::format("write {} {}", address, data.size()), {reinterpret_cast<const char*>(data.data()), data.size()});
}

void RunnerProcess::read(std::uint64_t address, std::span<std::byte> data) {
  ask(fmt::format("read {} {}", address, data.size()));
  while (received_.size() < data.size()) receive({});
  std::memcpy(data.data(), received_.data(), data.size());
  received_.clear();
}

void RunnerProcess::fill(std::uint64_t address, std::size_t size, std::byte value) {
  ask(fmt::format("fill {} {} {}", address, size, std::to_integer<int>(value)));
}

std::uint64_t RunnerProcess::number(std::string_view request) {
  return parse_number<std::uint64_t>(ask(request)).value();
}

std::string RunnerProcess::ask(std::string_view request, std::string_view data, Fault fault, Millis patience) {
  const std::string whole = fmt::format("{}\n{}", request, data);
  for (std::string_view rest = whole; !rest.empty();) {
    const ssize_t sent = TEMP_FAILURE_RETRY(send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL));
    if (sent < 0) mourn();
    rest.remove_prefix(sent);
  }
  const Clock::time_point patient_until = after(has_answered_ ? patience : std::max(patience, time_to_start));
  for (;;) {
    while (received_.find('\n') == std::string::npos) receive(patient_until);
    const std::string line = received_.substr(0, received_.find('\n'));
    received_.erase(0, line.size() + 1);
    has_answered_ = true;
    if (line.starts_with("ok ")) return line.substr(3);
    // Any other line is a greeting of the container's.
    if (line.starts_with("failed ")) take_log().fail(fault, fmt::format("gave {}", line.substr(7)));
  }
}

void RunnerProcess::receive(Clock::time_point patient_until) {
  for (pollfd watched{socket_.get(), POLLIN, 0}; poll(&watched, 1, 100) <= 0;) {
    if (Clock::now() < patient_until) pulse_();
  }
  std::array<char, 1 << 16> buffer;
  const ssize_t size = TEMP_FAILURE_RETRY(recv(socket_.get(), buffer.data(), buffer.size(), 0));
  if (size <= 0) mourn();
  received_.append(buffer.data(), size);
}

ProgramOutput RunnerProcess::take_log() {
  ProgramOutput printed{.program = "MIOpen", .errors = read_file(log_.proc_path(), most_printed)};
  if (ftruncate(log_.get(), 0) != 0) throw_errno("cannot empty MIOpen's log");
  return printed;
}

void RunnerProcess::mourn() {
  const std::optional<ExitStatus> ended = process_->wait_for(Millis{2000});
  const ExitStatus status = ended ? *ended : process_->kill();
  executor::wait_if_terminated(status.code());
  ProgramOutput printed = take_log();
  if (!has_answered_) printed.fail(Fault::crashed, "did not answer; the prefix must pass standard input on");
  fmt::print(stderr, "{}\n", printed.explain(status.describe()));
  fs::remove_all(launcher_.folder());
  _exit(1);
}

}  // namespace tunefarm::miopen
