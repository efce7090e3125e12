#include "coordinator/store/steering.h"

#include "cli/commands.h"
#include "cli/options.h"
#include "common/base/log.h"

namespace tunefarm {
namespace {

struct SteeringArguments {
  CampaignChoice choice;
  std::optional<std::string> campaign;
  FormatOptions format;
};

void explain_order(store::CampaignCommand order, const store::CommandResult& steered) {
  using store::CampaignCommand;
  if (order == CampaignCommand::retry) {
    log::info("{} will be tried again", counted(steered.searches_retried, "search", "searches"));
  } else if (order != CampaignCommand::resume && steered.jobs_in_flight > 0) {
    log::info("{} in flight will be called off; finished trials are kept", counted(steered.jobs_in_flight, "job"));
  }
  if (steered.is_local && steered.state == store::CampaignState::running) {
    log::info("only `tunefarm run` serves this campaign; if that has ended, give the same command again");
  }
}

int steering_command(store::CampaignCommand order, const SteeringArguments& options) {
  client::OpenStore store{options.choice.store, client::IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  const CampaignId id = store::find_campaign(tx, options.campaign ? options.campaign : options.choice.campaign);
  const store::CommandResult steered = store::steer(tx, id, order);
  tx.commit();
  explain_order(order, steered);
  Table table{{"campaign", "state"}};
  table.add_row({number_of(id), cell(steered.state)});
  options.format.print(table);
  return exit_done;
}

void add_order(CommandLine& command_line, store::CampaignCommand order, const std::string& summary) {
  const auto options = std::make_shared<SteeringArguments>();
  Subcommand& command = command_line.add(std::string{name_of(order)}, summary);
  command.option("CAMPAIGN", options->campaign, "The same as --campaign");
  declare(command, options->choice);
  declare(command, options->format);
  command.exclusive("CAMPAIGN", "--campaign").example(fmt::format("tunefarm {} resnet50", name_of(order)));
  command.run([order, options] { return steering_command(order, *options); });
}

}  // namespace

void add_steering(CommandLine& command_line) {
  add_order(command_line, store::CampaignCommand::pause, "Take a campaign's jobs off the workers until it is resumed");
  add_order(command_line, store::CampaignCommand::resume, "Let a paused campaign go on");
  add_order(command_line, store::CampaignCommand::cancel, "End a campaign for good, keeping what it has measured");
  add_order(command_line, store::CampaignCommand::retry,
            "Bring back a campaign's failed searches, and the jobs that were set aside");
}

}  // namespace tunefarm
