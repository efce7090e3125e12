#pragma once

#include "coordinator/scheduling/context.h"

// Between a search of the `model` strategy and its model.
namespace tunefarm {

// For a thread of its own: it shares only the solver, which is immutable.
std::unique_ptr<Model> make_model(const std::shared_ptr<const Solver>& solver, const Problem& problem,
                                  const Target& target, std::uint64_t seed);

// Sees that the search's proposer has `count` configs to give, or all that are left. False while the model thinks.
// Throws InputError where the model does.
bool stock_up(const Context& context, ActiveSearch& search, std::size_t count);

}  // namespace tunefarm
