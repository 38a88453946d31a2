// An OpenACC runtime that claims to have the stand-in device, whose memory is the host's.
#pragma once

#include <stdlib.h>

enum acc_device_t { acc_device_host, acc_device_nvidia, acc_device_radeon };

inline int acc_get_num_devices(acc_device_t) { return 1; }
inline void acc_set_device_num(int, acc_device_t) {}
inline int acc_on_device(acc_device_t type) {
  return (type == acc_device_host) == (getenv("STAND_IN_OPENACC_ON_HOST") != nullptr);
}
