#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/store.hpp"
#include "results/store/database.hpp"

// What the sources of Store share about the rows of a run.

namespace stencilbench::inline results {

/// How a run came into the database: the values of runs.arrival.
namespace arrival {
constexpr std::string_view local = "local";
constexpr std::string_view merge = "merge";
constexpr std::string_view baseline = "baseline";
}  // namespace arrival

/// Holds for every stored time and bandwidth.
inline bool is_measurement(double value) { return std::isfinite(value) && value > 0; }

/// Inserts the run with its cases and bandwidth, and returns its id. Call it in a transaction.
std::int64_t insert_run(Database& database, const Run& run, std::string_view arrived_by);
/// Adds the settings, or replaces those of the same keys.
void write_settings(Database& database, std::int64_t run_id, const std::map<std::string, std::string>& settings);
/// Unless it is there.
void insert_acceptance(Database& database, const Acceptance& acceptance);
/// Copies the texts that the run's cases name, and returns how many bundles were new.
int copy_bundles(const Store& source, const Run& run, Database& target);
/// The id of the joined run, by the uuid of each shard's run that went into one.
std::map<std::string, std::int64_t> joined_shard_runs(Database& database);
bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other);

std::optional<std::int64_t> find_run(Database& database, const std::string& uuid);
/// These three throw a UserError if there is no such run.
void require_run(Database& database, std::int64_t id);
RunInfo load_run_info(Database& database, std::int64_t id);
RunListing load_run_listing(Database& database, std::int64_t id);
std::vector<BandwidthSample> load_bandwidth(Database& database, std::int64_t run_id);
/// By start time, then id.
std::vector<std::int64_t> runs_in_time_order(Database& database);

}  // namespace stencilbench::inline results
