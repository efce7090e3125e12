#pragma once

#include "coordinator/store/jobs.h"

// Pausing, resuming, cancelling and retrying campaigns. None of it needs a coordinator, or waits long for one.
namespace tunefarm::store {

enum class Order { pause, resume, cancel, retry };
constexpr auto enum_names(Order /*tag*/) { return names("pause", "resume", "cancel", "retry"); }

// The state after the order, which a repeat does not change; nothing if the order cannot be given.
std::optional<CampaignState> state_after(Order order, CampaignState state);

struct Steered {
  CampaignState state{};
  std::int64_t jobs_in_flight = 0;
  std::int64_t searches_retried = 0;
  bool is_local = false;  // Only `run` serves it.
};
// Throws InputError if the order cannot be given. A retry with nothing to bring back changes nothing.
Steered steer(sql::Transaction& tx, CampaignId campaign, Order order);

// The next few finals in which `retry` has asked for something back. Each is returned once. Nothing if no retry waits.
std::optional<std::vector<FinalsId>> take_retried_finals(sql::Transaction& tx, Only only, int most);

// What a search must do again.
struct Revived {
  SearchId search{};
  message::JobKind kind{};
  std::vector<std::string> configs;
};
// Reopens the finals and their searches that failed or have jobs set aside. A failed search's rejections are voided,
// except for wrong results and those that withdrew a record: a second try must not let those through.
std::vector<Revived> revive(sql::Transaction& tx, FinalsId finals);

}  // namespace tunefarm::store
