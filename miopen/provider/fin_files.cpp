#include "miopen/provider/fin_files.h"

#include "common/base/json.h"
#include "common/base/text.h"
#include "common/protocol/executor.h"
#include "miopen/files/items.h"
#include "miopen/logs/commands.h"

namespace tunefarm::miopen {
namespace {

bool evaluates(FinStep step) { return step == FinStep::find_eval || step == FinStep::perf_eval; }

FinStep compile_step_of(FinStep step) {
  return step == FinStep::perf_compile || step == FinStep::perf_eval ? FinStep::perf_compile : FinStep::find_compile;
}

std::string list_of(FinStep step) { return fmt::format("{}_result", name_of(step)); }

const char* verdict_of(FinStep step) {
  if (evaluates(step)) return "evaluated";
  return step == FinStep::perf_compile ? "perf_compiled" : "find_compiled";
}

Json config_of(const ConvProblem& conv) {
  const std::vector<std::string> command = write_conv_command(conv);
  Json config{{"id", 0},
              {"valid", 1},
              {"cmd", command.front()},
              {"driver", "MIOpenDriver " + join(command, " ")},
              {"direction", conv.direction},
              {"mode", "conv"},
              {"pad_mode", "default"},
              {"in_layout", conv.x.layout},
              {"wei_layout", conv.w.layout},
              {"out_layout", conv.y.layout},
              {"spatial_dim", conv.spatial_dim},
              {"batchsize", conv.n},
              {"in_channels", conv.c},
              {"out_channels", conv.k},
              {"group_count", conv.groups}};
  for (std::size_t i = 0; i < conv.axes.size(); ++i) {
    // As in a perf key, a depth that is not there has no stride and no dilation.
    const ConvAxis axis = i < conv.first_axis() ? ConvAxis{.stride = 0, .dilation = 0} : conv.axes.at(i);
    const auto set = [&](std::string_view name, std::int64_t value) {
      config[fmt::format("{}_{}", name, "dhw"[i])] = value;
    };
    set("in", axis.in);
    set("fil", axis.filter);
    set("pad", axis.pad);
    set("conv_stride", axis.stride);
    set("dilation", axis.dilation);
    set("trans_output_pad", 0);
  }
  return config;
}

Json compile_result_of(const FinEntry& entry, const FinJob& job) {
  Json objects = Json::array();
  for (const Kernel& kernel : entry.kernels) {
    objects.push_back({{"kernel_file", kernel.name},
                       {"comp_options", kernel.arguments},
                       {"blob", kernel.blob},
                       {"md5_sum", kernel.md5},
                       {"uncompressed_size", kernel.uncompressed_size}});
  }
  Json result{{"solver_name", entry.solver},
              {verdict_of(compile_step_of(job.step)), true},
              {"workspace", entry.workspace_bytes},
              {"kernel_objects", std::move(objects)}};
  if (!entry.algorithm.empty()) {
    result["algorithm"] = algorithm_name(job.problem.direction, parse_enum<Algorithm>(entry.algorithm));
  }
  return result;
}

Kernel read_fin_kernel(const Json& object) {
  Kernel kernel{object.at("kernel_file"), object.at("comp_options"), object.at("blob").get<Bytes>(),
                object.at("md5_sum"), object.at("uncompressed_size")};
  if (const auto damage = kernel_damage(kernel)) throw InputError{"the kernel {} is damaged: {}", kernel.name, *damage};
  return kernel;
}

// An older Fin says solver_id, and gives no reason for a compile that went well.
FinEntry read_fin_entry(const Json& json, FinStep step) {
  FinEntry entry{.solver = json.at(json.contains("solver_name") ? "solver_name" : "solver_id"),
                 .reason = json.value("reason", evaluates(step) ? "" : "Success"),
                 .config = json.value("params", ""),
                 .workspace_bytes = json.value("workspace", std::int64_t{0})};
  const std::string algorithm = json.value("algorithm", "");
  if (const std::size_t at = algorithm.find("Algo"); at != std::string::npos) {
    entry.algorithm = miopen_algorithm(algorithm.substr(at + 4)).value_or("");
  }
  entry.succeeded = json.value(verdict_of(step), false) && entry.reason == "Success";
  if (entry.succeeded && evaluates(step)) {
    const Millis time{json.at("time").is_number() ? json.at("time").get<double>() : 0};
    entry.succeeded = time >= executor::shortest_time && time <= executor::longest_time;
    if (entry.succeeded) entry.time = time;
    if (!entry.succeeded) entry.reason = fmt::format("a time of {} ms is no measurement", time.count());
  }
  // An eval step's kernels need not belong to the config that it reports.
  if (!evaluates(step)) {
    for (const Json& object : json.value("kernel_objects", Json{})) entry.kernels.push_back(read_fin_kernel(object));
  }
  return entry;
}

FinResult read_fin_step(const Json& json, FinStep step) {
  FinResult result;
  if (step == FinStep::get_solvers) {
    const auto is_set = [](const Json& flag) { return flag == "1" || flag == "true"; };
    for (const Json& solver : json.at("all_solvers")) {
      if (solver.value("type", "convolution") != "convolution") continue;
      result.solvers.push_back({solver.at("name"), is_set(solver.at("tunable")), is_set(solver.at("dynamic"))});
    }
  } else if (step == FinStep::applicability) {
    for (const Json& name : json.at("applicable_solvers")) result.applicable.push_back(name);
  } else {
    result.key = json.at("db_key");
    for (const Json& entry : json.at(list_of(step))) result.entries.push_back(read_fin_entry(entry, step));
  }
  return result;
}

}  // namespace

std::string write_fin_job(const FinJob& job) {
  Json json{{"steps", Json::array({job.step})}};
  if (job.step == FinStep::get_solvers) return dump(Json::array({json}));
  json.update({{"arch", job.arch},
               {"num_cu", job.compute_units},
               {"config_tuna_id", 0},
               {"direction", 1 << static_cast<int>(job.problem.direction)},
               {"config", config_of(job.problem)}});
  if (job.step != FinStep::applicability) json["dynamic_only"] = job.dynamic_only;
  for (const FinEntry& entry : job.entries) {
    json["solvers"].push_back(entry.solver);
    if (evaluates(job.step)) json[list_of(compile_step_of(job.step))].push_back(compile_result_of(entry, job));
  }
  if (evaluates(job.step)) json["steps"] = Json::array({"alloc_buf", "fill_buf", job.step});
  return dump(Json::array({json}));
}

FinResult read_fin_result(std::string_view text, FinStep step) {
  if (trim(text).empty()) throw InputError{"it is empty"};
  Json json;
  try {
    json = parse_json(text);
  } catch (const InputError&) {
    throw InputError{"it is not JSON, or it is cut short"};  // The parser would quote it.
  }
  if (!json.is_array() || json.size() != 2) throw InputError{"it does not hold the result of one job"};
  try {
    return read_fin_step(json[1], step);
  } catch (const Json::exception& error) {
    throw InputError{"it has no result of {}: {}", name_of(step), error.what()};
  }
}

}  // namespace tunefarm::miopen
