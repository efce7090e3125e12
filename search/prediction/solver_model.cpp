#include "search/prediction/solver_model.h"

#include <algorithm>

#include "common/base/json.h"

namespace tunefarm {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DataParallel, tau, alpha, beta, gamma, delta, surcharge, resident)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StreamK, fixed, step)
template <>
inline constexpr std::string_view tag_of<DataParallel> = "data_parallel";
template <>
inline constexpr std::string_view tag_of<StreamK> = "stream_k";
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ConfigCurve, config, curve, factors)

namespace {

constexpr std::size_t longest_model = 4 << 20;

Json encode_kind(const KindModel& kind) {
  Json fields = Json::array();
  for (const Value& field : kind.fields)
    fields.push_back(field.is_integer() ? Json(field.integer()) : Json(field.text()));
  return {{"fields", fields}, {"tuned_ms", kind.tuned_ms}, {"default_ms", kind.default_ms}};
}

KindModel decode_kind(const Json& json) {
  KindModel kind{{}, json.at("tuned_ms").get<double>(), json.at("default_ms").get<double>()};
  for (const Json& field : json.at("fields")) {
    kind.fields.push_back(field.is_number_integer() ? Value{field.get<std::int64_t>()}
                                                    : Value{field.get<std::string>()});
  }
  return kind;
}

// One flat list, without the zeros at its end, since reading these is most of what a model costs to open.
Json encode_shape(const KnownShape& shape) {
  Json row = Json::array({shape.kind, shape.work, shape.config, shape.time});
  std::span<const std::int16_t> sizes = shape.sizes;
  while (!sizes.empty() && sizes.back() == 0) sizes = sizes.first(sizes.size() - 1);
  for (const std::int16_t size : sizes) row.push_back(size);
  return row;
}

void expect_of_model(bool holds, std::string_view what) {
  if (!holds) throw Error{"{} is out of range", what};
}

KnownShape decode_shape(const Json& row) {
  KnownShape shape{row.at(0).get<std::size_t>(),
                   row.at(1).get<double>(),
                   {},
                   row.at(2).get<std::optional<std::size_t>>(),
                   row.at(3).get<Millis>()};
  expect_of_model(row.size() <= 4 + shape.sizes.size(), "the number of a shape's sizes");
  for (std::size_t at = 4; at < row.size(); ++at) {
    const auto size = row[at].get<double>();
    expect_of_model(size >= 0 && size <= farthest_size, "a shape's size");
    shape.sizes.at(at - 4) = static_cast<std::int16_t>(size);
  }
  return shape;
}

// One flat list too: three numbers for each question, and then the leaves.
Json encode_tree(const Tree& tree) {
  Json row = Json::array();
  for (const auto& [input, less, threshold] : tree.questions) row.insert(row.end(), {input, less, threshold});
  for (const std::int16_t leaf : tree.leaves) row.push_back(leaf);
  return row;
}

Tree decode_tree(const Json& row) {
  Tree tree;
  std::size_t at = 0;
  const auto take = [&](auto& number, double least, double most) {
    const auto given = row.at(at++).get<double>();
    expect_of_model(given >= least && given <= most, "a tree");
    number = static_cast<std::remove_reference_t<decltype(number)>>(given);
  };
  for (auto& [input, less, threshold] : tree.questions) {
    take(input, 0, TreeInputs::end - 1);
    take(less, 0, TreeInputs::end - 1);
    take(threshold, INT16_MIN, INT16_MAX);
  }
  for (std::int16_t& leaf : tree.leaves) take(leaf, INT16_MIN, INT16_MAX);
  return tree;
}

bool is_factor(double value) { return value > 1e-80 && value < 1e30; }

bool is_sound(const CostCurve& curve) {
  if (const auto* even = std::get_if<StreamK>(&curve))
    return is_factor(even->step) && is_factor(even->fixed + 1) && even->fixed >= 0;
  const auto& form = std::get<DataParallel>(curve);
  return std::ranges::all_of(std::array{form.tau, form.alpha, form.beta, form.gamma, form.delta, form.surcharge + 1},
                             is_factor) &&
         form.gamma >= 1 && form.surcharge >= 0 && form.resident >= 1;
}

void check_model(const SolverModel& model) {
  expect_of_model(model.kinds.size() <= most_model_kinds && model.curves.size() <= most_model_curves &&
                      model.shapes.size() <= most_model_shapes && model.trees.size() <= most_trees &&
                      model.configs.size() <= most_model_shapes + most_model_curves,
                  "its size");
  expect_of_model(is_factor(model.scale) && model.growth >= 0 && model.growth <= 1, "its scale or growth");
  for (const KindModel& kind : model.kinds) {
    expect_of_model(is_factor(kind.tuned_ms) && is_factor(kind.default_ms) && kind.fields.size() <= 256, "a kind");
  }
  for (const auto& [config, curve, factors] : model.curves) {
    expect_of_model(config < model.configs.size() && is_sound(curve) && factors.size() == model.kinds.size() &&
                        std::ranges::all_of(factors, is_factor),
                    "a curve");
  }
  for (const KnownShape& shape : model.shapes) {
    expect_of_model(shape.kind < model.kinds.size() && (!shape.config || *shape.config < model.configs.size()) &&
                        shape.work >= 1 && shape.work <= most_work && is_factor(shape.time.count()),
                    "a shape");
  }
  const auto order = [](const KnownShape& shape) { return std::pair{shape.kind, shape.work}; };
  if (!std::ranges::is_sorted(model.shapes, {}, order)) throw Error{"its shapes are out of order"};
}

}  // namespace

std::string encode_model(const SolverModel& model) {
  Json json{{"method", model.method}, {"timed_by", model.timed_by}, {"scale", model.scale},
            {"growth", model.growth}, {"configs", model.configs},   {"curves", model.curves},
            {"kinds", Json::array()}, {"shapes", Json::array()}};
  for (const KindModel& kind : model.kinds) json["kinds"].push_back(encode_kind(kind));
  for (const KnownShape& shape : model.shapes) json["shapes"].push_back(encode_shape(shape));
  for (const Tree& tree : model.trees) json["trees"].push_back(encode_tree(tree));
  return dump(json);
}

void decode_model(std::string_view text, SolverModel& model) {
  try {
    expect_of_model(text.size() <= longest_model, "its size");
    const Json json = parse_json(text);
    json.at("method").get_to(model.method);
    model.timed_by = json.at("timed_by").get<std::optional<GuessMethod>>();
    json.at("scale").get_to(model.scale);
    json.at("growth").get_to(model.growth);
    json.at("configs").get_to(model.configs);
    json.at("curves").get_to(model.curves);
    model.kinds.clear();
    for (const Json& kind : json.at("kinds")) model.kinds.push_back(decode_kind(kind));
    model.shapes.clear();
    for (const Json& shape : json.at("shapes")) model.shapes.push_back(decode_shape(shape));
    model.trees.clear();
    for (const Json& tree : json.value("trees", Json::array())) model.trees.push_back(decode_tree(tree));
    check_model(model);
  } catch (const std::exception& error) {
    throw Error{"the model of {}: {}", model.solver, error.what()};
  }
}

}  // namespace tunefarm
