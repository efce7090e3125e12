#include "client/modelling.h"

#include "common/base/log.h"
#include "coordinator/store/catalog.h"
#include "search/racing.h"
#include "spec/solver/manifest.h"

namespace tunefarm::client {
namespace {

// The timing mode is the same for all subjects, since their times are compared.
ModelSubject subject_of(sql::Transaction& tx, std::vector<store::StoredRecord> records, TimingMode mode,
                        const ModelLimits& limits) {
  const std::size_t count = records.size();
  const auto leave_out = [&](const auto& is_unfit, std::string_view why) {
    std::erase_if(records, is_unfit);
    if (records.size() < fewest_model_shapes && count >= fewest_model_shapes) {
      throw InputError{"a model needs {} tuned shapes, and only {} of its {} records {}", fewest_model_shapes,
                       records.size(), count, why};
    }
    if (records.empty())
      throw InputError{"a model needs {} tuned shapes, and none of its records {}", fewest_model_shapes, why};
  };
  using store::StoredRecord;
  leave_out([](const StoredRecord& each) { return each.record.verification == Verification::none; }, "were verified");
  leave_out([](const StoredRecord& each) { return each.stale.has_value(); },
            "are not stale; `tunefarm run --revalidate` renews them");
  const StoredRecord newest = records.back();
  leave_out(
      [&](const StoredRecord& each) {
        return each.record.timing_mode != mode || each.record.toolchain != newest.record.toolchain;
      },
      "have the newest one's timing mode and toolchain");

  store::TrialSource source{load_solver(store::find_bundle(tx, newest.record.solver_bundle).value()), newest.target,
                            newest.record.toolchain, mode};
  if (!source.solver->kind->is_checked) throw InputError{"it is a program, which an application cannot launch"};
  std::vector<Record> fit;
  for (StoredRecord& each : records) fit.push_back(std::move(each.record));
  return {tx, std::move(source), fit, limits};
}

}  // namespace

ModelSubject::ModelSubject(sql::Transaction& tx, store::TrialSource source, const std::vector<Record>& records,
                           const ModelLimits& limits)
    : source_{std::move(source)},
      target_{store::get_target(tx, source_.target)},
      pooled_{store::pooled_times(tx, source_)},
      banned_{store::rejected_configs(tx, source_)} {
  for (const Record& record : records) {
    std::optional<TunedShape> shape = untuned_shape(source_.solver, Problem::from_key(record.problem), target_);
    if (!shape || !shape->accepts(record.config)) continue;
    shape->best = record.config;
    shape->times[record.config] = record.time;
    shapes_.push_back(std::move(*shape));
  }
  take_times([](const store::PooledTime& each) { return each.tuning_time; });
  plan_ = plan_model(shapes_, banned_, limits);
}

void ModelSubject::take_times(std::optional<Millis> (*time_of)(const store::PooledTime&)) {
  std::map<std::string_view, TunedShape*> by_key;
  for (TunedShape& shape : shapes_) by_key[shape.problem.key] = &shape;
  for (const store::PooledTime& each : pooled_) {
    const auto found = by_key.find(each.problem);
    const std::optional<Millis> time = time_of(each);
    if (found == by_key.end() || !time || banned_.contains(each.config)) continue;
    if (found->second->accepts(each.config)) found->second->times[each.config] = *time;
  }
}

void ModelSubject::refresh(sql::Transaction& tx) {
  pooled_ = store::pooled_times(tx, source_);
  banned_ = store::rejected_configs(tx, source_);
  take_times([](const store::PooledTime& each) { return std::optional{each.time}; });
}

store::Measurements ModelSubject::missing() const {
  std::map<std::string, std::set<std::string>> wanted = plan_.wanted;
  std::set<Hash> to_compile;
  for (const store::PooledTime& each : pooled_) {
    const auto found = wanted.find(each.problem);
    if (found == wanted.end() || !found->second.contains(each.config)) continue;
    const bool was_pruned = source_.solver->dynamic && each.build && !each.has_code;
    if (!was_pruned || !to_compile.insert(*each.build).second) found->second.erase(each.config);
  }
  store::Measurements missing{&source_, {}};
  for (const auto& [problem, configs] : wanted) {
    for (const std::string& config : configs) {
      if (!banned_.contains(config)) missing.configs[problem].push_back(config);
    }
  }
  return missing;
}

TrainedModel ModelSubject::train(sql::Transaction& tx) const {
  TrainedModel trained = train_model(shapes_, banned_, plan_, target_.compute_units);
  std::set<std::string> guessed{trained.model.configs.begin(), trained.model.configs.end()};
  for (const TunedShape& shape : shapes_) {
    if (shape.default_config && !banned_.contains(*shape.default_config)) guessed.insert(*shape.default_config);
  }
  std::set<Hash> builds;
  for (const store::PooledTime& each : pooled_) {
    if (source_.solver->dynamic && each.has_code && guessed.contains(each.config)) builds.insert(each.build.value());
  }
  store::add_model(tx, source_, {trained.model, {builds.begin(), builds.end()}});
  return trained;
}

std::vector<ModelSubject> model_subjects(sql::Transaction& tx, std::vector<store::StoredRecord> records,
                                         const ModelLimits& limits) {
  std::ranges::stable_sort(records, {}, [](const store::StoredRecord& each) { return each.record.measured_at; });
  std::map<TargetId, Target> targets;
  std::map<std::pair<TargetId, std::string>, std::vector<store::StoredRecord>> groups;
  TimingMode mode{};
  for (store::StoredRecord& each : records) {
    if (!targets.contains(each.target)) targets.emplace(each.target, store::get_target(tx, each.target));
    if (targets.at(each.target).traits().is_library()) continue;
    mode = each.record.timing_mode;
    groups[{each.target, each.record.solver}].push_back(std::move(each));
  }
  for (const auto& [id, target] : targets) {
    if (target.traits().is_library()) log::warn("no models for {}: MIOpen cannot use them", target.describe());
  }
  std::vector<ModelSubject> subjects;
  for (auto& [group, its_records] : groups) {
    try {
      subjects.push_back(subject_of(tx, std::move(its_records), mode, limits));
    } catch (const InputError& error) {
      log::warn("no model of {} for {}: {}", group.second, targets.at(group.first).describe(), error.what());
    }
  }
  return subjects;
}

}  // namespace tunefarm::client
