#pragma once

#include <cstdint>

namespace tunefarm {

enum class CampaignId : std::int64_t {};
enum class SolverVersionId : std::int64_t {};
enum class ProblemId : std::int64_t {};
enum class TargetId : std::int64_t {};
enum class ToolchainId : std::int64_t {};
enum class KeyId : std::int64_t {};
enum class WorkerId : std::int64_t {};
enum class DeviceId : std::int64_t {};
enum class FinalsId : std::int64_t {};
enum class SearchId : std::int64_t {};
enum class JobId : std::int64_t {};
enum class TrialId : std::int64_t {};
enum class RecordId : std::int64_t {};
enum class Attempt : std::int64_t {};

template <class Id>
constexpr std::int64_t number_of(Id id) {
  return static_cast<std::int64_t>(id);
}

}  // namespace tunefarm
