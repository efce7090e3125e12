#pragma once

#include "coordinator/store/sql.h"
#include "spec/campaign/campaign.h"
#include "sysdb/versions.h"

// Writing native system DBs into a folder that may already have some.
namespace tunefarm::client {

// Throws InputError if it is plain that the campaign's records could not be merged in. Call it before any long work.
void check_native_folder(const fs::path& folder, const Campaign& campaign);

// Merges each DB into the folder's file for its target, and takes out of all the folder's files what is of another
// version of these solvers or has been withdrawn. A file that loses a record which the store does not have is first
// copied into the subfolder `replaced`. Returns the files of `dbs`. Throws InputError, before it changes anything, if a
// file holds another project's definition of a primitive or a newer version of a solver, or cannot be read.
std::vector<fs::path> export_native(sql::Transaction& tx, std::vector<SystemDb> dbs, const fs::path& folder);

}  // namespace tunefarm::client
