#pragma once

#include <memory>
#include <span>

#include "sysdb/native_file.h"

// Which system DBs serve a device.
namespace tunefarm::library {

// What an application says of its device. What it leaves out is empty or 0.
struct Device {
  std::string arch;
  std::string product;
  int compute_units = 0;
  std::string driver;
};

struct DeviceMatch {
  Target target;                   // The device's.
  std::vector<std::size_t> order;  // Of the targets whose code runs on it: its own, then the siblings, nearest first.
};

// Throws InputError if what is left out would decide between different targets.
DeviceMatch match_device(const Device& described, std::span<const Target> targets);

// A folder stands for its .tfdb files, by name, less those that no application can launch. Throws FileError.
std::vector<std::unique_ptr<NativeFile>> open_system_dbs(std::span<const std::string> paths);

}  // namespace tunefarm::library
