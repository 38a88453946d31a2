#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "bundle/bundle.hpp"

namespace stencilbench::inline bundle {

inline constexpr int bundle_format_version = 1;

/// The whole bundle as one JSON text, as the database stores it.
std::string bundle_to_json(const Bundle& bundle);
/// Throws a UserError that starts with `origin` if the text is no bundle or comes from a newer version.
Bundle bundle_from_json(const std::string& text, const std::string& origin);

/// A JSON list with the name, the region and the schedule of each kernel.
std::string schedules_to_json(const Bundle& bundle);

/// Hashes all that decides what runs: code, flags, arguments, plan and preconditions. Decisions and schedules only
/// describe the code, so the same code keeps its digest whatever is said of it.
std::string bundle_digest(const Bundle& bundle);

/// Writes the sources as files, the rest as bundle.json, and a copy of both to compare an edit with. `stencil_path` is
/// empty for a built-in stencil. An earlier bundle's file with other content may be a user's edit, and is replaced only
/// under `overwrite`. No other file is.
void write_bundle_folder(const Bundle& bundle, const std::string& stencil_path, const std::filesystem::path& folder,
                         bool overwrite);
Bundle read_bundle_folder(const std::filesystem::path& folder);
std::string stencil_path_in(const std::filesystem::path& folder);
/// Nothing for a bundle that was put together by hand.
std::optional<Bundle> unedited_bundle_in(const std::filesystem::path& folder);

}  // namespace stencilbench::inline bundle
