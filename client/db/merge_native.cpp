#include <algorithm>
#include <ranges>

#include "client/db/merge.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "sysdb/ranking.h"
#include "sysdb/versions.h"

namespace tunefarm::client {

template <>
struct SpooledMembers<Hash> {
  static auto of(auto& hash) { return std::tie(hash.hex); }
};

template <>
struct SpooledMembers<Record> {
  // The binding stops compiling when Record gains a member.
  static auto of(auto& record) {
    auto& [problem, solver, config, bundle, time, default_config, default_time, workspace_bytes, origin, verification,
           timing_mode, toolchain, measured_at, build, device, was_beaten, repeatable, project] = record;
    auto& [compiler, runtime] = toolchain;
    return std::tie(problem, solver, config, bundle, time, default_config, default_time, workspace_bytes, origin,
                    verification, timing_mode, compiler, runtime, measured_at, build, device, was_beaten, repeatable,
                    project);
  }
};

namespace {

template <class T, class Key>
void add_missing(std::vector<T>& all, const std::vector<T>& more, const Key& key_of) {
  std::set<std::invoke_result_t<Key, const T&>> present;
  for (const T& each : all) present.insert(key_of(each));
  for (const T& each : more) {
    if (present.insert(key_of(each)).second) all.push_back(each);
  }
}

template <class Row>
std::vector<RowSource<Row>> sources_in(const std::vector<StreamedDb>& inputs, RowSource<Row> StreamedDb::* list) {
  std::vector<RowSource<Row>> sources;
  for (const StreamedDb& input : inputs) sources.push_back(input.*list);
  return sources;
}

// Of rows with one key, the last source's.
template <class Row, class KeyOf>
RowSource<Row> united(std::vector<RowSource<Row>> sources, KeyOf key_of) {
  return [sources = std::move(sources), key_of]() -> Cursor<Row> {
    return [all = std::make_shared<Lockstep<Row, KeyOf>>(sources, key_of)] { return all->next(); };
  };
}

// Decides between the inputs' records, one problem and solver at a time, and then puts the result together.
class NativeMerger {
 public:
  NativeMerger(std::vector<StreamedDb> inputs, MergeRule rule, const ReportConflict& report)
      : inputs_{std::move(inputs)}, rule_{rule}, report_{report}, current_{newest_solvers(newest_first(inputs_))} {
    SystemDb& pooled = merged_.outline;
    pooled.target = inputs_.back().outline.target;
    for (StreamedDb& input : inputs_) {
      pooled.rejected.merge(input.outline.rejected);
      for (const auto& [bundle, solver] : by_bundle(input.outline))
        versions_.try_emplace(bundle, solver, current_.conflicting_with(*solver) == nullptr);
      remove_outdated_models(input.outline, current_);
    }
    for (const StreamedDb& input : inputs_ | std::views::reverse)
      add_missing(pooled.models, input.outline.models, [](const SolverModel& model) { return model.solver; });
  }

  StreamedDb merge() && {
    const std::vector<RowSource<Record>> sources = sources_in(inputs_, &StreamedDb::records);
    for (Lockstep all{sources, record_order}; const Record* any = all.next();) {
      decide({ItemKind::record, any->problem, any->solver}, all.rows());
    }
    for (std::size_t i = inputs_.size(); i-- > 0;) pool(inputs_[i], std::move(sifted_[i]));
    merged_.records = winners_.rows();
    merged_.builds =
        united(sources_in(inputs_, &StreamedDb::builds), [](const Build& build) -> const Hash& { return build.key; });
    merged_.objects = united(sources_in(inputs_, &StreamedDb::objects),
                             [](const CompressedObject& object) -> const Hash& { return object.first; });
    drop_unused(merged_, std::move(losers_builds_));
    if (left_out_ > 0) {
      log::warn("left out: {} of an older version of a solver, or since found wrong, such as that of {} for {}",
                counted(left_out_, "record"), first_left_out_.solver, first_left_out_.key);
    }
    return std::move(merged_);
  }

 private:
  struct SolverStanding {
    std::shared_ptr<const Solver> solver;
    bool is_current = false;
  };

  // One input's records, parted into those that are up to date and those that are not.
  struct Sifted {
    RecordSummary up_to_date;
    AbandonedBuilds outdated_builds;
  };

  [[nodiscard]] bool is_outdated(const Record& record) const {
    const SolverStanding& version = versions_.at(record.solver_bundle);
    return !version.is_current || is_refuted(record, *version.solver, merged_.outline.rejected);
  }

  // `records` has each input's, or null.
  void decide(const ItemId& id, std::span<const Record* const> records) {
    std::vector<InputValue> offers;
    std::vector<InputValue> outdated;
    for (std::size_t i = 0; i < records.size(); ++i) {
      if (records[i] == nullptr) continue;
      if (is_outdated(*records[i])) {
        outdated.push_back({i, value_of(*records[i])});
        sifted_[i].outdated_builds.add(*records[i], inputs_[i].outline);
      } else {
        offers.push_back({i, value_of(*records[i])});
        sifted_[i].up_to_date.add(*records[i]);
      }
    }
    if (offers.empty()) {
      if (left_out_++ == 0) first_left_out_ = id;
      return;
    }
    std::ranges::sort(
        offers, {}, [&](const InputValue& offer) { return std::tie(records[offer.input]->measured_at, offer.input); });
    const Record& oldest = *records[offers[0].input];
    // Two runs of an opaque solver may have differed in what no hash covers.
    const bool is_comparable = !versions_.at(oldest.solver_bundle).solver->is_opaque() &&
                               std::ranges::all_of(offers, [&](const InputValue& offer) {
                                 return are_comparable(*records[offer.input], oldest);
                               });
    const InputValue& winner = offers[pick_winner(id, offers, is_comparable ? rule_ : MergeRule::newest, report_)];
    for (const InputValue& offer : outdated) report_({id, winner, offer});
    const Record& kept = *records[winner.input];
    winners_.add(kept);
    merged_.summary.add(kept);
    for (const InputValue& offer : offers) {
      if (records[offer.input]->build != kept.build) losers_builds_.add(*records[offer.input], merged_.outline);
    }
  }

  // Takes the solvers and probes that the input's records that are up to date need, and leaves it only their code.
  void pool(StreamedDb& input, Sifted sifted) {
    input.summary = std::move(sifted.up_to_date);
    input.records = rows_where(std::move(input.records), [this](const Record& record) { return !is_outdated(record); });
    drop_unused(input, std::move(sifted.outdated_builds));
    add_missing(merged_.outline.solvers, input.outline.solvers,
                [](const auto& solver) { return solver->bundle.hash(); });
    merged_.outline.probed.merge(input.outline.probed);
  }

  std::vector<StreamedDb> inputs_;
  MergeRule rule_;
  const ReportConflict& report_;
  CurrentSolvers current_;
  std::map<Hash, SolverStanding> versions_;  // By bundle.

  std::vector<Sifted> sifted_ = std::vector<Sifted>(inputs_.size());
  Spool<Record> winners_;
  AbandonedBuilds losers_builds_;
  std::int64_t left_out_ = 0;
  ItemId first_left_out_;
  StreamedDb merged_;
};

}  // namespace

StreamedDb merge_native(std::vector<StreamedDb> inputs, MergeRule rule, const ReportConflict& report) {
  return NativeMerger{std::move(inputs), rule, report}.merge();
}

}  // namespace tunefarm::client
