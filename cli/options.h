#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "cli/table.h"
#include "client/export.h"
#include "client/input.h"
#include "client/machine.h"
#include "client/store.h"

// Options that several subcommands share.
namespace tunefarm {

// The options of a command that reads one campaign.
struct CampaignChoice {
  client::StoreOptions store;
  std::optional<std::string> campaign;
};

// The options of a command that reads the records of one campaign or release, or all current ones.
struct RecordChoice {
  CampaignChoice choice;
  std::optional<std::string> release;
  bool all = false;
  std::vector<std::string> tags;

  [[nodiscard]] store::RecordScope scope(sql::Transaction& tx) const;
};

struct FormatOptions {
  bool csv = false;
  bool json = false;

  [[nodiscard]] bool for_people() const { return !csv && !json; }
  void print(const Table& table) const;
};

struct SinceOption {
  std::optional<double> moment;  // Unix time.

  [[nodiscard]] bool admits(std::string_view iso_8601) const;
};

void declare(Subcommand& command, SinceOption& options);
void declare(Subcommand& command, client::InputOptions& options);
void declare(Subcommand& command, client::BackendOptions& options);
void declare(Subcommand& command, client::StoreOptions& options);
void declare(Subcommand& command, client::ExportOptions& options);
void declare(Subcommand& command, CampaignChoice& options);
void declare(Subcommand& command, RecordChoice& options);
void declare(Subcommand& command, FormatOptions& options);
void declare(Subcommand& command, client::MachineOptions& options, const std::string& workers_help);

}  // namespace tunefarm
