// Whether a lock of the system keeps out other nodes. It is granted either way, so only the mount can tell.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace stencilbench::inline support {

/// Two processes that get the same word see each other's fcntl() locks on a file, wherever they run: "disk", "nfs",
/// "lustre" or "gpfs". It is "" where locks may stop at the node, and for any file system that is not known.
std::string lock_reach_of_mount(std::string_view type, std::string_view options);

/// That of the folder's mount, or "" if a lock that is tried there has no effect.
std::string lock_reach_in(const std::filesystem::path& folder);

}  // namespace stencilbench::inline support
