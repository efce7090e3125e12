#pragma once

#include <span>

#include "common/domain/plan.h"
#include "common/domain/trial.h"
#include "spec/problem/conv.h"

// Which times no run can have taken. Every kind of solver is judged here, before its time can set a pace or win.
namespace tunefarm::worker {

// What a run must write at least, if its output is right.
double output_bytes(std::span<const Tensor> tensors);
double output_bytes(const ConvProblem& conv);

// `time` is of one whole run, not yet divided by the solver's work.
bool is_possible(Millis time, double written_bytes);

// Rejects a timing of which any sample is impossible. Only a verified run is known to have written its outputs.
Outcome reject_impossible_time(Outcome outcome, double written_bytes);

}  // namespace tunefarm::worker
