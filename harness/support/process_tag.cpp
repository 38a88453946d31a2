#include "support/process_tag.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <vector>

#include "support/hash.hpp"
#include "support/text.hpp"

namespace stencilbench::inline support {
namespace {

/// A tag is these, joined by "_". The host is only for people.
struct TagParts {
  std::string host;
  std::string pid_space;
  pid_t pid = 0;
  /// In clock ticks since the boot, or 0 if it is not known.
  std::int64_t start_time = 0;
};

constexpr const char* unknown_pid_space = "0";

std::optional<TagParts> parse_tag(std::string_view tag) {
  const std::vector<std::string> parts = split(tag, '_');
  const std::int64_t pid = parts.size() == 4 ? parse_integer(parts[2]).value_or(0) : 0;
  if (pid <= 0 || pid > std::numeric_limits<pid_t>::max()) return std::nullopt;
  return TagParts{parts[0], parts[1], static_cast<pid_t>(pid), parse_integer(parts[3]).value_or(0)};
}

std::string first_line_of(const std::string& path) {
  std::string line;
  std::ifstream file(path);
  std::getline(file, line);
  return line;
}

std::string link_target(const char* path) {
  std::error_code absent;
  return std::filesystem::read_symlink(path, absent).string();
}

/// Equal for two processes only if a pid and a start time mean the same to both.
std::string pid_space() {
  const std::string boot = first_line_of("/proc/sys/kernel/random/boot_id");
  const std::string pids = link_target("/proc/self/ns/pid");
  if (boot.empty() || pids.empty()) return unknown_pid_space;
  return Hasher().add(boot).add(pids).add(link_target("/proc/self/ns/time")).digest().hex(12);
}

struct ProcessStatus {
  bool is_zombie = false;
  std::int64_t start_time = 0;
};

ProcessStatus status_of_process(pid_t pid) {
  // A /proc that was mounted for another PID namespace describes other processes.
  if (link_target("/proc/self") != std::to_string(getpid())) return {};
  const std::string line = first_line_of(fmt::format("/proc/{}/stat", pid));
  // The program's name, in brackets, may hold anything. proc(5) numbers the state 3 and the start time 22.
  const std::vector<std::string> fields = split(trim(line.substr(line.rfind(')') + 1)), ' ');
  if (fields.size() <= 22 - 3) return {};
  return {fields[0] == "Z", parse_integer(fields[22 - 3]).value_or(0)};
}

std::string short_host_name() {
  std::array<char, 256> buffer{};
  gethostname(buffer.data(), buffer.size() - 1);
  std::string name = split(buffer.data(), '.')[0].substr(0, 32);
  std::replace_if(
      name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  return name;
}

}  // namespace

std::string process_tag() {
  return fmt::format("{}_{}_{}_{}", short_host_name(), pid_space(), getpid(), status_of_process(getpid()).start_time);
}

Liveness liveness_of(std::string_view tag) {
  const std::optional<TagParts> parts = parse_tag(tag);
  if (!parts || parts->pid_space == unknown_pid_space || parts->pid_space != pid_space()) return Liveness::unknown;
  if (kill(parts->pid, 0) != 0 && errno == ESRCH) return Liveness::ended;
  const ProcessStatus status = status_of_process(parts->pid);
  // Not merely another time: qemu-user tells its process one that is a little later than the kernel's.
  const bool pid_is_reused = parts->start_time != 0 && status.start_time > parts->start_time;
  return status.is_zombie || pid_is_reused ? Liveness::ended : Liveness::running;
}

std::string describe_process(std::string_view tag) {
  const std::optional<TagParts> parts = parse_tag(tag);
  return parts ? fmt::format("process {} on {}", parts->pid, parts->host) : "an unknown process";
}

}  // namespace stencilbench::inline support
