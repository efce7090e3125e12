#pragma once

#include "coordinator/store/models.h"
#include "coordinator/store/results.h"
#include "search/prediction/training.h"

// Making the models for unseen shapes from what the store holds.
namespace tunefarm::client {

// One solver on one target.
class ModelSubject {
 public:
  // Plans from tuning's trials alone, so that measuring does not change the plan. Throws InputError, with the reason,
  // if the records do not allow a model.
  ModelSubject(sql::Transaction& tx, store::TrialSource source, const std::vector<Record>& records,
               const ModelLimits& limits);

  [[nodiscard]] const store::TrialSource& source() const { return source_; }
  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] const ModelPlan& plan() const { return plan_; }
  [[nodiscard]] const std::vector<TunedShape>& shapes() const { return shapes_; }

  // Takes in the trials that were stored meanwhile.
  void refresh(sql::Transaction& tx);

  // What the plan wants and the store lacks: a time, or a dynamic solver's code.
  [[nodiscard]] store::Measurements missing() const;

  // Fits the model, and stores it.
  TrainedModel train(sql::Transaction& tx) const;

 private:
  void take_times(std::optional<Millis> (*time_of)(const store::PooledTime&));

  store::TrialSource source_;
  Target target_;
  std::vector<TunedShape> shapes_;
  std::vector<store::PooledTime> pooled_;
  std::set<std::string> banned_;
  ModelPlan plan_;
};

// One for each solver and target that can have a model; for the others, a warning says why not. Only verified records
// that are not stale count, and of those the ones that were timed like the newest.
std::vector<ModelSubject> model_subjects(sql::Transaction& tx, std::vector<store::StoredRecord> records,
                                         const ModelLimits& limits);

}  // namespace tunefarm::client
