// Takes the place of AMD SMI. It knows the stand-in HIP device's card, and answers only if STAND_IN_SMI_CHIPLETS is
// set.

#include <cstdint>

#include "settings.hpp"

namespace {

constexpr int invalid = 1;
constexpr int not_supported = 2;
bool is_started = false;

}  // namespace

STAND_IN_EXPORT int amdsmi_init(std::uint64_t flags) {
  if (flags != 2 || is_started) return invalid;
  is_started = true;
  return 0;
}

STAND_IN_EXPORT int amdsmi_shut_down() {
  is_started = false;
  return 0;
}

STAND_IN_EXPORT int amdsmi_get_processor_handle_from_bdf(std::uint64_t address, void** handle) {
  // 0001:c1:03.0
  if (!is_started || address != 0x1C118) return invalid;
  *handle = &is_started;
  return 0;
}

STAND_IN_EXPORT int amdsmi_get_gpu_xcd_counter(void* handle, std::uint16_t* count) {
  if (!is_started || handle != &is_started) return invalid;
  if (stand_in::setting("SMI_CHIPLETS").empty()) return not_supported;
  *count = stand_in::number_setting("SMI_CHIPLETS", 0);
  return 0;
}
