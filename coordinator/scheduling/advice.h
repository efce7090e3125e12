#pragma once

#include "coordinator/scheduling/context.h"

// Connects a search of the `model` strategy to its model.
namespace tunefarm {

// The model shares only the immutable solver, so it may run on another thread.
std::unique_ptr<Model> make_model(const std::shared_ptr<const Solver>& solver, const Problem& problem,
                                  const Target& target, const Space& space, std::uint64_t seed);

// Whether the search has nothing to give until its slow model answers, so that a worker should turn to another.
bool is_held_up(const ActiveSearch& search, std::size_t consumers);

// Asks the model for configs until the proposer has `count`, or all that are left. False while a worker should wait
// for the answer. With many consumers it asks ahead, and does not wait for the model unless the search is rationed.
// Throws InputError if the model does.
bool refill_proposer(const Context& context, ActiveSearch& search, std::size_t count, std::size_t consumers);

}  // namespace tunefarm
