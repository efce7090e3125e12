#include "tests/system/chaos/faults.h"

#include "common/base/random.h"

namespace tunefarm::chaos {
namespace {

struct Card {
  Blow blow;
  int copies;
  double shortest_s;
  double longest_s;
  double gap_s;  // The mean wait after it. A fault that stops the whole farm must leave it time to work.
};

// An executor that is frozen beyond its 5 s deadline is a config that hangs, and would rightly change the records.
constexpr std::array cards{Card{Blow::kill_worker, 3, 0, 1, 0.3},       Card{Blow::drain_worker, 1, 0, 1, 0.3},
                           Card{Blow::freeze_worker, 4, 1, 5, 0.3},     Card{Blow::kill_executor, 3, 0, 0, 0.3},
                           Card{Blow::freeze_executor, 2, 1, 4, 0.3},   Card{Blow::kill_leader, 2, 0, 2, 0.8},
                           Card{Blow::freeze_leader, 1, 0.5, 4, 1},     Card{Blow::kill_standby, 1, 0, 1, 0.1},
                           Card{Blow::kill_postgres, 1, 0, 0.5, 1.2},   Card{Blow::kill_backend, 1, 0, 0, 1},
                           Card{Blow::freeze_postgres, 1, 0.2, 2.5, 1}, Card{Blow::cut_node, 2, 2, 6, 1},
                           Card{Blow::cut_leader, 1, 0.5, 4, 1},        Card{Blow::cut_store, 1, 0.2, 2.5, 1}};

}  // namespace

std::vector<PlannedFault> plan_faults(std::uint64_t seed, std::size_t count, bool can_cut) {
  std::vector<Card> deck;
  for (const Card& card : cards) {
    if (can_cut || card.blow < Blow::cut_node) deck.insert(deck.end(), card.copies, card);
  }
  Random random{seed};
  std::vector<PlannedFault> plan;
  for (Millis gap{0}; plan.size() < count;) {
    const Permutation order{deck.size(), random.next()};
    for (std::size_t i = 0; i < deck.size() && plan.size() < count; ++i) {
      const Card& card = deck[order(i)];
      const Millis lasts{1000 * (card.shortest_s + (card.longest_s - card.shortest_s) * random.uniform())};
      plan.push_back({card.blow, gap, lasts, random.next()});
      gap = Millis{2000 * card.gap_s * random.uniform()};
    }
  }
  return plan;
}

}  // namespace tunefarm::chaos
