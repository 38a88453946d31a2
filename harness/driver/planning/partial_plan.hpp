#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/planning/plan.hpp"
#include "results/shard.hpp"
#include "results/store.hpp"

// Running part of a plan: one shard, or what an interrupted run left.

namespace stencilbench::inline driver {

/// The value of run_setting::plan. It covers the cases, their code and inputs, the baseline, the commit, the machine,
/// the toolchain and every setting but the seed and the shard.
std::string plan_digest(const std::vector<Group>& groups, const RunInfo& info);

/// Deals the items out in turn, so that each shard gets its share of every grid.
template <class Item>
void keep_shard(std::vector<Item>& items, const Shard& shard) {
  std::vector<Item> kept;
  for (std::size_t i = shard.index - 1; i < items.size(); i += shard.count) kept.push_back(std::move(items[i]));
  items = std::move(kept);
}

/// If the last run that this database made of the same plan and shard is unfinished, or has the uuid `even_finished`,
/// gives the groups the results that it has, and returns its description.
std::optional<RunInfo> resume_run(const Store& store, const RunInfo& planned, const std::string& even_finished,
                                  std::vector<Group>& groups, Progress& progress);

}  // namespace stencilbench::inline driver
