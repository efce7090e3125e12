#include "coordinator/store/keys.h"

#include "cli/commands.h"
#include "cli/options.h"
#include "common/base/log.h"

namespace tunefarm {
namespace {

struct KeysArguments {
  client::StoreOptions store;
  FormatOptions format;
  std::string name;
  std::string out;
};

void check_key_name(const std::string& name) {
  constexpr std::size_t longest = 100;
  if (name.size() > longest || !is_word_with(name, "-.@")) {
    throw InputError{"a key's name has at most {} letters, digits and characters of _-.@", longest};
  }
}

int create_key_command(const KeysArguments& options) {
  check_key_name(options.name);
  if (options.out == "-") throw InputError{"--out takes a file's name; a key is never printed"};
  client::OpenStore store{options.store, client::IfAbsent::create};
  sql::Transaction tx{store.connection()};
  const WorkerKey key{options.name, make_key_pair(), store::coordinator_key(tx).public_key};
  store::add_key(tx, key.name, key.own.public_key);
  // The file first: the store must not allow a key that nobody has.
  write_key_file(options.out, key);
  try {
    tx.commit();
  } catch (const Error&) {
    fs::remove(options.out);
    throw;
  }
  log::info("wrote {}; give it to workers with --key", options.out);
  return exit_done;
}

int list_keys_command(const KeysArguments& options) {
  client::OpenStore store{options.store, client::IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  Table table{{"name", "public_key", "created", "revoked", "workers"}};
  for (const store::KeyListing& key : store::list_keys(tx)) {
    table.add_row(
        {key.name, to_base64(key.public_key), key.created, key.revoked ? Cell{*key.revoked} : Cell{}, key.workers});
  }
  options.format.print(table);
  return exit_done;
}

int revoke_key_command(const KeysArguments& options) {
  client::OpenStore store{options.store, client::IfAbsent::refuse};
  {
    sql::Transaction tx{store.connection()};
    if (!store::revoke_key(tx, options.name)) {
      if (std::ranges::count(store::list_keys(tx), options.name, &store::KeyListing::name) > 0)
        throw InputError{"the key '{}' is already revoked", options.name};
      throw InputError{"there is no key named '{}' to revoke; `tunefarm keys list` shows them", options.name};
    }
    tx.commit();
  }
  log::info("revoked {}", options.name);
  return exit_done;
}

}  // namespace

void add_keys(CommandLine& command_line) {
  const auto options = std::make_shared<KeysArguments>();
  command_line.add("keys", "Create, list and revoke the keys that let workers in");

  Subcommand& create = command_line.add("keys create", "Allow a new key, and write it to a file for workers");
  create.argument("NAME", options->name, "Its name in the list")
      .required_option("--out FILE", options->out, "The key file, which must not exist");
  declare(create, options->store);
  create.example("tunefarm keys create rack7 --out rack7.key").run([options] { return create_key_command(*options); });

  Subcommand& list = command_line.add("keys list", "List the keys, revoked ones too");
  declare(list, options->store);
  declare(list, options->format);
  list.example("tunefarm keys list").run([options] { return list_keys_command(*options); });

  Subcommand& revoke = command_line.add("keys revoke", "Shut out a key's workers, also those that are connected");
  revoke.argument("NAME", options->name, "The key's name");
  declare(revoke, options->store);
  revoke.example("tunefarm keys revoke rack7").run([options] { return revoke_key_command(*options); });
}

}  // namespace tunefarm
