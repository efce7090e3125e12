#pragma once

#include "coordinator/scheduling/context.h"

// Connects a search of the `model` strategy to its model.
namespace tunefarm {

// The model shares only the immutable solver, so it may run on another thread.
std::unique_ptr<Model> make_model(const std::shared_ptr<const Solver>& solver, const Problem& problem,
                                  const Target& target, const Space& space, std::uint64_t seed);

// Asks the model for configs until the proposer has `count`, or all that are left. False while the answer is pending.
// Throws InputError if the model does.
bool refill_proposer(const Context& context, ActiveSearch& search, std::size_t count);

}  // namespace tunefarm
