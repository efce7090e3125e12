#include "worker/verify/references/reference.h"

#include <list>
#include <ranges>

#include "common/base/text.h"
#include "worker/verify/judge.h"
#include "worker/verify/loaded_program.h"

namespace tunefarm::executor {
namespace {

// One config as a reference. It is loaded for each run, because other configs run in between.
class VoterReference final : public Reference {
 public:
  VoterReference(Runnable code, const ReferenceContext& context) : code_{std::move(code)}, context_{context} {}

  [[nodiscard]] bool takes_any_inputs() const override { return true; }
  Run run(const Inputs& /*inputs*/, Poison poison, const std::function<void()>& starting) override {
    LoadedProgram program{context_.device, context_.fixture, code_, context_.pulse};
    return {program.run(poison, TimingMode::warm, starting), context_.fixture.check_memory()};
  }
  void read(std::size_t tensor, Memory& copy) const override { context_.fixture.read(tensor, copy); }

 private:
  Runnable code_;
  ReferenceContext context_;
};

// The configs that would pass if the first of them were the reference.
struct Camp {
  Camp(const Runnable& founder, const ReferenceContext& context, const Inputs& inputs)
      : driver{std::make_unique<VoterReference>(founder, context), context, [](const ReferenceRun&) {}},
        set{.inputs = inputs} {}

  ReferenceDriver driver;
  InputSet set;
  std::vector<std::size_t> members;
  std::string difference;  // From the first camp.
};

// The worker does not try again after this fault, which would be without the last voter.
Rejection undecided(std::string log) { return {Fault::raised, std::move(log)}; }

class Vote {
 public:
  Vote(const Agreement& agreement, const ReferenceContext& context, const Inputs& inputs, std::uint64_t seed)
      : agreement_{agreement}, context_{context}, inputs_{inputs}, seed_{seed} {}

  // The voter that stands for the majority.
  std::variant<std::size_t, Rejection> hold() {
    for (std::size_t voter = 0; voter < agreement_.voters.size() && !is_decided(voter); ++voter) {
      const std::optional<std::string> failure = hear(voter);
      if (failure) failures_.push_back(fmt::format("{}: {}", agreement_.voters[voter].config, *failure));
    }
    if (camps_.empty() || heard_ == 1) return undecided(explain_too_few());
    camps_.sort([](const Camp& one, const Camp& other) { return one.members.size() > other.members.size(); });
    const Camp& largest = camps_.front();
    if (2 * largest.members.size() <= heard_) return undecided(explain_split());
    for (const std::optional<Expectation>& output : largest.set.outputs) {
      if (!output || !output->magnitudes().has_nan || output->magnitudes().largest > 0) continue;
      return undecided(
          fmt::format("most configs give only NaN in '{}' on random inputs, so they cannot check each other",
                      output->tensor().name));
    }
    return largest.members.front();
  }

 private:
  [[nodiscard]] bool is_decided(std::size_t asked) const {
    if (camps_.size() == 1 && heard_ >= Agreement::unanimous_enough) return true;
    const std::size_t most_heard = heard_ + agreement_.voters.size() - asked;
    return std::ranges::any_of(
        camps_, [&](const Camp& camp) { return camp.members.size() > 1 && 2 * camp.members.size() > most_heard; });
  }

  // Why it has no vote, if so. Throws LaunchError if it may have damaged the executor.
  std::optional<std::string> hear(std::size_t position) {
    const Agreement::Voter& voter = agreement_.voters[position];
    if (voter.failure) return voter.failure;
    context_.announce({.patience = agreement_.patience, .voter = position});
    Camp own{voter.program, context_, inputs_};
    try {
      if (const std::optional<Rejection> rejection = own.driver.answer(own.set)) return rejection->log;
    } catch (const LaunchError& error) {
      if (error.fault != Fault::raised) throw;
      std::ignore = context_.fixture.check_memory();
      // The first line says it, and the config's own trial has the rest.
      return std::string{split(error.what(), '\n').front()};
    }
    ++heard_;
    for (Camp& camp : camps_) {
      Judge judge{context_.tensors, camp.set, context_.pulse};
      judge.collect(camp.set, Answers{own.set});
      const auto verdict = judge.compare(camp.set, agreement_.tolerance, camp.driver, seed_);
      const auto* failure = std::get_if<Judge::Failure>(&verdict);
      if (failure == nullptr) {
        camp.members.push_back(position);
        return std::nullopt;
      }
      if (own.difference.empty()) own.difference = failure->log;
    }
    own.members = {position};
    camps_.push_back(std::move(own));
    return std::nullopt;
  }

  [[nodiscard]] std::string explain_too_few() const {
    const std::string why = failures_.empty() ? "" : ". " + failures_.front();
    return heard_ == 0 ? "none of the configs that were to check each other could run" + why
                       : "only one config ran, so no other can vouch for it; name a reference" + why;
  }

  [[nodiscard]] std::string explain_split() const {
    constexpr std::size_t most_shown = 4;
    std::string text = "the configs disagree, and no result has a majority; mend the kernel, or name a reference";
    for (const Camp& camp : camps_ | std::views::take(most_shown)) {
      const auto config_of = [&](std::size_t voter) { return agreement_.voters[voter].config; };
      text += fmt::format("\n  {} of {}: {}{}", camp.members.size(), heard_,
                          join(strings_of(camp.members | std::views::take(most_shown), config_of), "  "),
                          camp.members.size() > most_shown ? "  ..." : "");
      if (!camp.difference.empty()) text += "\n    against the first that ran, " + camp.difference;
    }
    if (camps_.size() > most_shown) text += fmt::format("\n  and {} more results", camps_.size() - most_shown);
    return text;
  }

  struct Answers final : Outputs {
    explicit Answers(const InputSet& answered) : set{answered} {}
    void read(std::size_t tensor, Memory& copy) const override {
      std::ranges::copy(set.outputs[tensor].value().values(), copy.bytes().begin());
    }
    const InputSet& set;
  };

  const Agreement& agreement_;
  const ReferenceContext& context_;
  const Inputs& inputs_;
  std::uint64_t seed_;
  std::list<Camp> camps_;
  std::size_t heard_ = 0;
  std::vector<std::string> failures_;
};

// Its first run is a vote among the configs. From then on, one of the majority is the reference.
class AgreementReference final : public Reference {
 public:
  AgreementReference(const Prepare& request, const ReferenceContext& context)
      : agreement_{request.agreement.value()}, seed_{request.seed}, context_{context} {}

  [[nodiscard]] Verification verification() const override { return Verification::agreement; }
  [[nodiscard]] bool takes_any_inputs() const override { return true; }

  Run run(const Inputs& inputs, Poison poison, const std::function<void()>& starting) override {
    if (!speaker_) {
      if (std::ranges::count(context_.tensors, Role::input, &Tensor::role) == std::ssize(context_.tensors))
        return {.rejection = undecided("no tensor is an output, so the configs have nothing to agree on")};
      const auto result = Vote{agreement_, context_, inputs, seed_}.hold();
      if (const auto* rejection = std::get_if<Rejection>(&result)) return {.rejection = *rejection};
      const std::size_t voter = std::get<std::size_t>(result);
      context_.announce({.patience = agreement_.patience, .voter = voter});
      speaker_.emplace(agreement_.voters[voter].program, context_);
    }
    return speaker_->run(inputs, poison, starting);
  }
  void read(std::size_t tensor, Memory& copy) const override { context_.fixture.read(tensor, copy); }

 private:
  Agreement agreement_;
  std::uint64_t seed_;
  ReferenceContext context_;
  std::optional<VoterReference> speaker_;
};

}  // namespace

std::unique_ptr<Reference> open_agreement(const Prepare& request, const ReferenceContext& context) {
  return request.agreement ? std::make_unique<AgreementReference>(request, context) : nullptr;
}

}  // namespace tunefarm::executor
