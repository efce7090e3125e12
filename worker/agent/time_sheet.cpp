#include "worker/agent/time_sheet.h"

#include "common/base/text.h"

namespace tunefarm::worker {
namespace {

constexpr std::array parts{&TimeUse::compiling, &TimeUse::running, &TimeUse::checking, &TimeUse::waiting};

}  // namespace

std::string TimeUse::text() const {
  return fmt::format("{} {} {} {}\n", compiling.count(), running.count(), checking.count(), waiting.count());
}

TimeUse TimeUse::parse(std::string_view lines) {
  const std::vector<std::string_view> numbers = words(lines);
  const std::size_t count = numbers.size() / parts.size();
  TimeUse mean;
  for (std::size_t at = 0; at < count * parts.size(); ++at)
    mean.*parts.at(at % parts.size()) += Millis{parse_number<double>(numbers[at]).value_or(0)} / count;
  return mean;
}

TimeSheet::TimeSheet(std::size_t devices, Clock::time_point now)
    : devices_{std::max(1.0, static_cast<double>(devices))}, changed_at_{now} {}

void TimeSheet::change(Work work, int threads, Clock::time_point now) {
  const std::scoped_lock lock{mutex_};
  now = std::max(now, changed_at_);
  const Millis span = now - std::exchange(changed_at_, now);
  const double busy = measuring_ / devices_;
  use_.checking += busy * span;
  (compiling_ > 0 ? use_.compiling : use_.waiting) += (1 - busy) * span;
  (work == Work::compiling ? compiling_ : measuring_) += threads;
}

void TimeSheet::add_running(Millis time) {
  const std::scoped_lock lock{mutex_};
  use_.running += time / devices_;
  use_.checking -= time / devices_;
}

TimeUse TimeSheet::use() const {
  const std::scoped_lock lock{mutex_};
  return use_;
}

}  // namespace tunefarm::worker
