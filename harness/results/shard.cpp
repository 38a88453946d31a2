#include "results/shard.hpp"

#include <fmt/core.h>

#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {

std::string setting_of(const RunInfo& info, const std::string& key) { return value_or_empty(info.settings, key); }

std::optional<Shard> parse_shard(std::string_view text) {
  const std::vector<std::string> parts = split(text, '/');
  if (parts.size() != 2) return std::nullopt;
  const std::int64_t index = parse_integer(parts[0]).value_or(0);
  const std::int64_t count = parse_integer(parts[1]).value_or(0);
  if (index < 1 || index > count || count > most_shards) return std::nullopt;
  return Shard{static_cast<int>(index), static_cast<int>(count)};
}

std::string shard_text(const Shard& shard) { return fmt::format("{}/{}", shard.index, shard.count); }

std::optional<Shard> shard_of(const RunInfo& info) { return parse_shard(setting_of(info, run_setting::shard)); }

}  // namespace stencilbench::inline results
