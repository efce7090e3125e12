#include "worker/agent/spool.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

#include "common/base/log.h"
#include "common/base/text.h"

namespace tunefarm::worker {
namespace {

// It holds the worker's token and hello, and the lock.
constexpr auto identity_file = "worker.json";
constexpr std::string_view request_suffix = ".request";

std::string file_name_of(Spool::Entry entry) {
  return fmt::format("{:012}{}", static_cast<std::uint64_t>(entry), request_suffix);
}

// In order. None if the folder has gone.
std::set<fs::path> paths_in(const fs::path& folder, std::string_view suffix = {}) {
  std::set<fs::path> paths;
  std::error_code failure;
  for (fs::directory_iterator each{folder, failure}; !failure && each != end(each); each.increment(failure)) {
    if (each->path().string().ends_with(suffix)) paths.insert(each->path());
  }
  return paths;
}

void remove_quietly(const fs::path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

// Not open if its worker is alive, or if another is sending for it.
Descriptor lock_if_left(const fs::path& folder) {
  Descriptor lock{open((folder / identity_file).c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW)};
  struct stat status{};
  const bool is_ours = lock.is_open() && fstat(lock.get(), &status) == 0 && status.st_uid == geteuid();
  return is_ours && flock(lock.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(lock) : Descriptor{};
}

std::optional<message::Request> read_kept(const fs::path& file) {
  try {
    return message::decode_request(read_file(file, message::largest_message));
  } catch (const Error& error) {
    log::warn("{} cannot be sent again, so its job will be run again: {}", file.string(), shorten(error.what(), 200));
    return std::nullopt;
  }
}

// False if it gave up.
bool send_folder(const fs::path& folder, const Spool::Send& send) {
  const std::set<fs::path> files = paths_in(folder, request_suffix);
  if (files.empty()) return true;
  const std::optional<message::Request> greeting = read_kept(folder / identity_file);
  const auto* hello = greeting ? std::get_if<message::Hello>(&greeting->body) : nullptr;
  if (hello == nullptr) return true;
  log::info("sending {} that worker {} left", counted(std::ssize(files), "message"), hello->name);
  for (const fs::path& file : files) {
    const std::optional<message::Request> request = read_kept(file);
    // A job's later reports make no sense without the earlier ones.
    if (!request) break;
    if (!send({greeting->worker, *hello}, request->body)) return false;
    remove_quietly(file);
  }
  return true;
}

bool is_forgotten(const fs::path& folder) {
  std::error_code failure;
  const auto changed = fs::last_write_time(folder, failure);
  return !failure && fs::file_time_type::clock::now() - changed > std::chrono::days{30};
}

}  // namespace

fs::path default_spool_folder() {
  fs::path folder = fs::temp_directory_path() / fmt::format("tunefarm-spool-{}", geteuid());
  mkdir(folder.c_str(), 0700);
  struct stat status{};
  if (lstat(folder.c_str(), &status) == 0 && (status.st_uid != geteuid() || !S_ISDIR(status.st_mode))) {
    throw InputError{"{}: it is not this user's folder; choose another with --spool", folder.string()};
  }
  return folder;
}

Spool::Spool(fs::path shared, const Hash& farm, const Identity& identity)
    : shared_{std::move(shared)}, prefix_{farm.hex.substr(0, 16) + '-'}, own_{shared_ / (prefix_ + identity.token)} {
  // Under another name until it is locked, or it would pass for a dead worker's.
  const fs::path draft = shared_ / ("new-" + identity.token);
  try {
    fs::create_directories(shared_);
    if (mkdir(draft.c_str(), 0700) != 0) throw_errno("cannot write there");
    lock_ = Descriptor{draft / identity_file, O_RDWR | O_CREAT};
    if (flock(lock_.get(), LOCK_EX) != 0) throw_errno("cannot lock a file there");
    write_all(lock_.get(), message::encode(message::Request{.worker = identity.token, .body = identity.hello}));
    fs::rename(draft, own_);
  } catch (const std::runtime_error& error) {
    remove_quietly(draft);
    throw InputError{"{}: cannot keep results there: {}; choose another folder with --spool", shared_.string(),
                     error.what()};
  }
}

Spool::~Spool() {
  if (paths_in(own_, request_suffix).empty()) remove_quietly(own_);
}

Spool::Entry Spool::add(const message::Request::Body& request) {
  const Entry entry{++added_};
  const fs::path file = own_ / file_name_of(entry);
  const std::optional<std::string> text = message::encode_for_sending(message::Request{.body = request});
  try {
    if (text) write_file(file, *text);
  } catch (const Error&) {
    remove_quietly(file);
    throw;
  }
  return entry;
}

void Spool::remove(Entry entry) { unlink((own_ / file_name_of(entry)).c_str()); }

void Spool::send_leftovers(const Send& send) const {
  for (const fs::path& folder : paths_in(shared_)) {
    const bool is_of_farm = folder.filename().string().starts_with(prefix_);
    // Whatever else the user keeps here is not touched.
    const bool is_a_spool = folder.filename().string().size() == own_.filename().string().size();
    if (folder == own_ || !is_a_spool || !(is_of_farm || is_forgotten(folder))) continue;
    const Descriptor lock = lock_if_left(folder);
    if (!lock.is_open()) continue;
    if (is_of_farm && !send_folder(folder, send)) return;
    remove_quietly(folder);
  }
}

}  // namespace tunefarm::worker
