#pragma once

#include "search/recording/recording.h"

// What the readers of the formats share. Private to this folder.
namespace tunefarm::recording {

using Status = Recording::Status;

// A file's content, as its reader found it.
struct Contents {
  struct Entry {
    Config config;
    Recording::Row row;  // Its `config` is filled in later.
    long line = 0;       // Only in CSV.
  };

  // These throw InputError for what no recording may hold, and past the limits of size.
  void set_parameters(std::vector<std::string> names);
  void add(Entry entry);

  std::vector<std::string> parameters;
  std::vector<Entry> entries;
};

// An InputError about one line of the file.
class LineError : public InputError {
 public:
  LineError(long line, std::string_view what) : InputError{"{}: {}", line, what} {}
};

// Throws InputError unless `milliseconds` lies between 0 and a day. `what` names the field.
Millis checked_time(double milliseconds, std::string_view what);

// Throws InputError if a recording may have no more than `configs`.
void check_room_for_another(std::size_t configs);

Contents read_csv(std::string_view text);
// A Kernel Tuner cache file, even one that was never closed, or a T4 file.
Contents read_json(std::string_view text);

}  // namespace tunefarm::recording
