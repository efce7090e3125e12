#include "cli/options.h"

#include <cmath>

#include "cli/moment.h"
#include "client/input.h"
#include "coordinator/store/campaigns.h"
#include "coordinator/store/releases.h"

namespace tunefarm {
void declare(Subcommand& command, client::InputOptions& options) {
  command.begin_section("Campaign")
      .argument("INPUT", options.input,
                "A campaign (.toml), a T1 file, a capture, a model's config.json, a problem list or a log; - for "
                "standard input")
      .option("--problem-batch", options.problem_batch, "Replace every problem's batch size, and so its key", 1)
      .option("--max-configs", options.max_configs, "Try at most this many configs in each search", 1)
      .option("--max-time TIME", options.max_time, parse_duration, "Workers' time for each search")
      .option("--strategy", options.strategy, "model (the default), random or exhaustive")
      .option("--budget TIME", options.budget, parse_duration,
              "Workers' time for the whole campaign, such as 2h, spent where it saves most")
      .option("--deadline TIME", options.deadline, parse_duration,
              "End within this much wall time, with the best so far")
      .flag("--no-stop-early", options.no_stop_early, "Let searches go on that have converged or are far behind")
      .option("--run-timeout TIME", options.run_timeout, parse_duration, "Reject a config whose one run takes longer")
      .option("--priority", options.priority, "Campaigns with a higher one are served first (default: 0)", INT64_MIN)
      .option(
          "--target TARGET", options.targets,
          "Tune for this target, such as gfx942, gfx90a:104 (compute units; on RDNA, work-group processors) or miopen")
      .option("--tag TAG", options.selection.tags, "Only the problems with this tag")
      .option("--problem KEY", options.selection.problems, "Only the problem with this key")
      .option("--miopen-solver NAME", options.selection.miopen_solvers, "Tune just this one of MIOpen's solvers")
      .option("--algorithm NAME", options.selection.algorithms, "Only solvers of this algorithm, such as winograd")
      .option("--skip-algorithm NAME", options.selection.skip_algorithms, "No solver of this algorithm")
      .flag("--dynamic-only", options.selection.dynamic_only, "Only solvers whose one binary serves every shape")
      .option("--max-workspace SIZE", options.max_workspace, parse_bytes,
              "Skip solvers that need more, such as 0 or 256MiB")
      .flag("--find-only", options.find_only, "Rank each solver's stored or default config, with no search")
      .flag("--revalidate", options.revalidate, "Report which old records got slower or broke; exit 1 if any broke")
      .flag("--compile-only", options.compile_only, "Fill the store with code objects, and measure nothing")
      .flag("--widen", options.capture.widen, "For a capture: search all mixes of the listed values, warps and stages")
      .option("--reference KERNEL=FILE:NAME", options.capture.references,
              "For a capture: check a kernel against this Python function")
      .option("--tolerance X", options.capture.tolerance, "For a capture: the absolute and relative error to allow")
      .option("--server", options.model.server, "For a model: vllm or sglang (default: the one that is installed)")
      .option("--tp-size", options.model.tp_size, "For a model: the tensor-parallel size (default: 1)", 1)
      .option("--ep-size", options.model.ep_size, "For a model: the expert-parallel size (default: 1)", 1)
      .option("--dtype", options.model.dtype,
              "For a model: float16, bfloat16, fp8_w8a8 or int8_w8a16 (default: its config's)")
      .option("--tokens LIST", options.model.tokens,
              "For a model: token counts, such as 1,16,256 (default: 18 of them)")
      .option("--hidden-size", options.model.hidden_size, "For a server's log: the model's hidden size", 1)
      .option("--top-k", options.model.top_k, "For a server's log: the experts for each token", 1)
      .end_section();
}

void declare(Subcommand& command, client::BackendOptions& options) {
  command.begin_section("Back-end")
      .option("--backend", options.backend,
              "hip, cuda, opencl, host, miopen or replay (default: what the targets and devices imply)")
      .option("--recording FILE", options.recording, "The recorded space that the replay back end answers from")
      .option("--miopen-prefix COMMAND", options.miopen.prefix,
              "The command that MIOpen's programs run behind: 'apptainer exec --rocm IMAGE'")
      .option("--miopen-driver PATH", options.miopen.driver,
              "The driver: a path, or a name on PATH or in ROCm's bin folder")
      .option("--miopen-fin PATH", options.miopen.fin, "Use this Fin for the solvers that MIOpen must search itself")
      .option("--miopen-fin-compiler PATH", options.miopen.fin_compiler,
              "A Fin built for no GPU, to compile for the other")
      .option("--miopen-env VARIABLE", options.miopen.variables, "Also give MIOpen the variable NAME, or NAME=VALUE")
      .end_section();
}

void declare(Subcommand& command, client::StoreOptions& options) {
  command.begin_section("Store")
      .option("--db URL", options.db, "The store's PostgreSQL URL (or set TUNEFARM_DB)")
      .option("--state DIR", options.state,
              "The private server's folder, used with no --db (default: ~/.local/state/tunefarm)")
      .end_section();
}

void declare(Subcommand& command, CampaignChoice& options) {
  command.option("--campaign NAME", options.campaign, "The campaign's name or number (default: the latest)");
  declare(command, options.store);
}

void declare(Subcommand& command, RecordChoice& options) {
  command.flag("--all", options.all, "The current records of every campaign")
      .option("--release NAME", options.release, "The records of this release")
      .option("--tag TAG", options.tags, "Only the problems with this tag");
  declare(command, options.choice);
}

store::RecordScope RecordChoice::scope(sql::Transaction& tx) const {
  if (all ? choice.campaign || release : choice.campaign && release) {
    throw InputError{"give only one of --all, --campaign and --release"};
  }
  if (all) return {};
  if (release) return {.release = store::find_release(tx, *release)};
  return {.campaign = store::find_campaign(tx, choice.campaign)};
}

void declare(Subcommand& command, client::ExportOptions& options) {
  command.begin_section("Export")
      .option("--base PATH", options.base,
              "Lay the records over MIOpen's installed DBs, such as /opt/rocm/share/miopen/db")
      .option("--base-name NAME", options.base_name,
              "What MIOpen's file names start with, such as gfx120020, if not the usual")
      .option("--device-name NAME", options.device_name, "The GPU's name in an LLM server's files, if not the usual")
      .flag("--allow-unverified", options.allow_unverified, "Export records whose output was never checked")
      .end_section();
}

void declare(Subcommand& command, client::MachineOptions& options, const std::string& workers_help) {
  command.option("--workers", options.workers, workers_help, 1)
      .flag("--verbose", options.verbose, "Show the coordinator's and the workers' logs");
  declare(command, options.backend);
}

void declare(Subcommand& command, FormatOptions& options) {
  command.begin_section("Format")
      .flag("--csv", options.csv, "Print CSV, with every column")
      .flag("--json", options.json, "Print JSON, with every column")
      .exclusive("--csv", "--json")
      .end_section();
}

void declare(Subcommand& command, SinceOption& options) {
  command.option("--since TIME", options.moment, parse_moment,
                 "Only what is this recent: 2d, or 2025-03-01 or '2025-03-01 14:00' in UTC");
}

bool SinceOption::admits(std::string_view iso_8601) const {
  return !moment || parse_moment(iso_8601) >= std::floor(*moment);
}

void FormatOptions::print(const Table& table) const {
  if (csv) {
    fmt::print("{}", table.csv());
  } else if (json) {
    table.print_json();
  } else {
    table.print_text();
  }
}

}  // namespace tunefarm
