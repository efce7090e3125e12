#pragma once

#include "coordinator/store/jobs.h"

// Pausing, resuming, cancelling and retrying campaigns. None of it needs a coordinator, or waits long for one.
namespace tunefarm::store {

enum class CampaignCommand { pause, resume, cancel, retry };
constexpr auto enum_names(CampaignCommand /*tag*/) { return names("pause", "resume", "cancel", "retry"); }

// The state after the command, or nothing if it is not allowed. Repeating a command changes nothing.
std::optional<CampaignState> state_after(CampaignCommand command, CampaignState state);

struct CommandResult {
  CampaignState state{};
  std::int64_t jobs_in_flight = 0;
  std::int64_t searches_retried = 0;
  bool is_local = false;  // Only `run` serves it.
};
// Throws InputError if the command is not allowed. A retry with nothing to retry changes nothing.
CommandResult steer(sql::Transaction& tx, CampaignId campaign, CampaignCommand command);

// The next few finals that have work to retry. Each is returned once. Nothing if no retry is waiting.
std::optional<std::vector<FinalsId>> take_retried_finals(sql::Transaction& tx, Only only, int most);

// What a search must do again.
struct RetriedSearch {
  SearchId search{};
  message::JobKind kind{};
  std::vector<std::string> configs;
};
// Reopens the finals and their searches that failed or have jobs set aside. A failed search's rejections are voided,
// except for wrong results and those that withdrew a record: a second try must not let those through.
std::vector<RetriedSearch> reopen_for_retry(sql::Transaction& tx, FinalsId finals);

}  // namespace tunefarm::store
