#pragma once

#include "worker/verify/judge.h"

namespace tunefarm::executor {

// The stronger inputs that are fit for one problem, with the reference's answers.
//
// Inputs are unfit if the reference does not survive them, oversteps a buffer, leaves an output unwritten, reads
// memory that it does not own, overflows, or takes much longer than on the plain ones.
class StrongerSets final : private InputTester {
 public:
  // All but the request must outlive it. Runs the reference on each set that the request calls for.
  StrongerSets(ReferenceDriver& reference, Judge& judge, std::span<const Tensor> tensors, const InputSet& plain,
               const Prepare& request, const Pulse& pulse);

  [[nodiscard]] std::size_t size() const { return sets_.size(); }
  [[nodiscard]] const InputRecipe& recipe(std::size_t position) const { return sets_[position].recipe; }
  // A set that was too large to keep is made again, which runs the reference. Null if that fails this time.
  std::shared_ptr<InputSet> get(std::size_t position);

 private:
  struct Entry {
    InputRecipe recipe;
    std::shared_ptr<InputSet> kept;
  };

  bool is_fit(const InputRecipe& recipe) override;
  bool adopt(const InputRecipe& recipe) override;

  // These return null for unfit inputs.
  std::shared_ptr<InputSet> make(const InputRecipe& recipe);
  std::shared_ptr<InputSet> make_fit(const InputRecipe& recipe, std::span<const Poison> other_poisons);
  [[nodiscard]] bool has_overflowed(const InputSet& set) const;
  bool has_wrapped(const InputSet& set);

  ReferenceDriver& reference_;
  Judge& judge_;
  std::span<const Tensor> tensors_;
  const InputSet& plain_;
  const Pulse& pulse_;
  std::uint64_t seed_;
  std::size_t most_sets_;
  std::vector<int> fatal_;
  double elements_ = 0;  // Of all tensors.
  double kept_bytes_ = 0;
  Millis spent_on_optional_{};
  std::vector<Entry> sets_;
};

// How long the runs of one program on the optional sets may take together.
inline constexpr Millis optional_sets_time{500};

}  // namespace tunefarm::executor
