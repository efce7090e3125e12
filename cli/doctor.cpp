#include "cli/commands.h"
#include "cli/options.h"
#include "coordinator/store/schema.h"

namespace tunefarm {
namespace {

struct DoctorArguments {
  client::BackendOptions backend;
  client::StoreOptions store;
  std::vector<std::string> targets;
  bool json = false;
};

// Something that is absent is no fault unless the user asked for it.
enum class Diagnosis { ok, absent, fault };
constexpr auto enum_names(Diagnosis /*tag*/) { return names("ok", "absent", "fault"); }

class Examination {
 public:
  void note(const std::string& subject, Diagnosis finding, const std::string& detail) {
    rows_.push_back({subject, finding, detail});
  }

  // Notes what `check` returns, or else what it throws. True if it returned.
  bool check(const std::string& subject, Diagnosis if_it_throws, const std::function<std::string()>& check) {
    try {
      note(subject, Diagnosis::ok, check());
      return true;
    } catch (const Error& error) {
      note(subject, if_it_throws, error.what());
      return false;
    }
  }

  [[nodiscard]] int print(bool json) const {
    Table table{{"check", "result", "detail"}};
    for (const auto& [subject, finding, detail] : rows_) table.add_row({subject, cell(finding), detail});
    FormatOptions{.json = json}.print(table);
    return std::ranges::count(rows_, Diagnosis::fault, &Row::finding) > 0 ? exit_faults : exit_done;
  }

 private:
  struct Row {
    std::string subject;
    Diagnosis finding;
    std::string detail;
  };
  std::vector<Row> rows_;
};

void examine_compiler(Examination& exam, const worker::BackendChoice& choice, const Target& target) {
  exam.check(fmt::format("{} compile", name_of(choice.backend)), Diagnosis::fault, [&] {
    worker::check_compiles_for(choice, target);
    return "compiles for " + target.processor();
  });
}

void examine_backend(Examination& exam, const worker::BackendChoice& choice, Diagnosis if_missing,
                     const std::vector<Target>& targets) {
  const std::string name{name_of(choice.backend)};
  const bool named = std::ranges::count(targets, choice.backend, &Target::backend) > 0;
  executor::Description machine;
  const bool usable = exam.check(name + " toolchain", named ? Diagnosis::fault : if_missing, [&] {
    machine = worker::describe(choice);
    return fmt::format("{}; runtime: {}", machine.toolchain.compiler,
                       machine.toolchain.runtime.empty() ? "none" : machine.toolchain.runtime);
  });
  if (!usable) return;
  if (!machine.why_searched_whole.empty())
    exam.note(name + " runner", Diagnosis::absent, "each solver will be searched whole: " + machine.why_searched_whole);
  for (const Target& target : targets) {
    if (target.backend == choice.backend) examine_compiler(exam, choice, target);
  }
  if (machine.devices.empty()) {
    if (!named && traits_of(choice.backend).compiles_by_name())
      examine_compiler(exam, choice, named_target(traits_of(choice.backend).old_processor));
    exam.note(name + " devices", named ? Diagnosis::absent : if_missing, machine.why_no_devices);
  }
  for (const std::string& other : machine.passed_over) exam.note(name + " device", Diagnosis::absent, other);
  // A recording holds only its own configs, so there is no kernel to try on it.
  if (traits_of(choice.backend).hardware == Hardware::recording) return;
  for (int position = 0; const DeviceInfo& device : machine.devices) {
    exam.check(fmt::format("{} device {}", name, device.uid), Diagnosis::fault, [&, at = position++] {
      const Millis time = worker::self_test(choice, at);
      return fmt::format("{}: a test kernel compiled, verified and ran in {:.3g} ms", device.target.describe(),
                         time.count());
    });
  }
}

std::string examine_store(const client::StoreOptions& options) {
  const auto version = [](const client::StoreOptions& which) {
    client::OpenStore store{which, client::IfAbsent::create};
    return store::server_version(store.connection());
  };
  if (options.url()) return "connected to PostgreSQL " + version(options);
  const fs::path state = options.state_folder();
  if (has_private_store(state)) return fmt::format("private PostgreSQL {} in {}", version(options), state.string());
  const ScratchFolder trial;
  return fmt::format("a private PostgreSQL {} can start; {} holds no store yet", version({.state = trial.path()}),
                     state.string());
}

int doctor_command(const DoctorArguments& options) {
  std::vector<Target> targets;
  for (const std::string& target : options.targets) targets.push_back(parse_option("--target", target, named_target));
  Examination exam;
  if (options.backend.backend || options.backend.recording || options.backend.asks_for_miopen()) {
    examine_backend(exam, options.backend.choose({}), Diagnosis::fault, targets);
  } else {
    const Backend best = worker::best_backend();
    for (const Backend backend : backends_where(&BackendTraits::runs_kernels)) {
      examine_backend(exam, {backend}, backend == best ? Diagnosis::fault : Diagnosis::absent, targets);
    }
  }
  exam.check("store", Diagnosis::fault, [&] { return examine_store(options.store); });
  return exam.print(options.json);
}

}  // namespace

void add_doctor(CommandLine& command_line) {
  const auto options = std::make_shared<DoctorArguments>();
  Subcommand& command = command_line.add("doctor", "Check this machine's back ends, devices and store");
  declare(command, options->backend);
  command.option("--target TARGET", options->targets, "Also check that the compiler knows this GPU")
      .flag("--json", options->json, "Print JSON");
  declare(command, options->store);
  command.example("tunefarm doctor --target gfx942").run([options] { return doctor_command(*options); });
}

}  // namespace tunefarm
