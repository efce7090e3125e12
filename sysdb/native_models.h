#pragma once

#include <vector>

#include "search/prediction/solver_model.h"
#include "sysdb/sqlite.h"

// The models' part of a native system DB. Private to sysdb.
namespace tunefarm {

// Creates their tables too. Equal models, in any order, give equal bytes.
void write_models(sqlite::Database& file, const std::vector<SolverModel>& models);

enum class OnDamage { refuse, pass_over };

// By solver. A Predictor can trust what this returns. Throws Error if the table cannot be read, or a model is refused.
std::vector<SolverModel> read_models(const sqlite::Database& file, OnDamage on_damage);

}  // namespace tunefarm
