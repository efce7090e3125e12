#pragma once

#include <vector>

#include "common/prediction/solver_model.h"
#include "sysdb/sqlite.h"

// The models' part of a native system DB. Private to sysdb.
namespace tunefarm {

// Creates their tables too. Equal models, in any order, give equal bytes.
void write_models(sqlite::Database& file, const std::vector<SolverModel>& models);

// By solver. Throws Error for one that is damaged: a Predictor can trust what this returns.
std::vector<SolverModel> read_models(const sqlite::Database& file);

}  // namespace tunefarm
