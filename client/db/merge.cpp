#include "client/db/merge.h"

#include "miopen/files/files.h"

namespace tunefarm::client {
namespace {

// Lower is better.
std::pair<int, Millis> merge_rank(const InputValue& offer, MergeRule rule) {
  if (offer.value.time && !is_measured(offer)) return {2, {}};
  if (rule == MergeRule::fastest && offer.value.time) return {0, *offer.value.time};
  return {1, {}};
}

}  // namespace

bool is_measured(const InputValue& offer) { return offer.value.time && miopen::is_possible_time(*offer.value.time); }

std::size_t pick_winner(const ItemId& id, std::span<const InputValue> offers, MergeRule rule,
                        const ReportConflict& report) {
  std::size_t best = 0;
  for (std::size_t i = 1; i < offers.size(); ++i) {
    if (merge_rank(offers[i], rule) <= merge_rank(offers[best], rule)) best = i;
  }
  const ItemValue& kept = offers[best].value;
  for (const InputValue& offer : offers) {
    const bool same = id.kind == ItemKind::perf ? offer.value.config == kept.config : offer.value == kept;
    if (!same) report({id, offers[best], offer});
  }
  return best;
}

}  // namespace tunefarm::client
