// Linked into every OpenACC reference, so that it shares the reference's runtime and offload images.

#include <openacc.h>

// Chooses the device, and has it store `mark` at `word`, which is device memory.
// Returns 0, or 1 if OpenACC has no such device, or 2 if the code ran on the host.
extern "C" int sb_openacc_probe(int is_nvidia, int device, int* word, int mark) {
#ifdef __NVCOMPILER
  const acc_device_t type = acc_device_nvidia;
#else
  const acc_device_t type = is_nvidia != 0 ? acc_device_nvidia : acc_device_radeon;
#endif
  if (acc_get_num_devices(type) <= device) return 1;
  acc_set_device_num(device, type);
  int on_host = 1;
#pragma acc parallel num_gangs(1) copy(on_host) deviceptr(word)
  {
    on_host = acc_on_device(acc_device_host);
    if (on_host == 0) *word = mark;
  }
  return on_host == 0 ? 0 : 2;
}
