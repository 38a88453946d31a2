// Linked into every OpenACC reference, so that it shares the reference's runtime and offload images.

#include <openacc.h>
#include <stdint.h>

// Chooses the device, and has it store `mark` at `word`, which is device memory.
// Returns 0, or 1 if OpenACC has no such device, or 2 if the code ran on the host.
extern "C" int sb_openacc_probe(int is_nvidia, int device, uint64_t word, int mark) {
#ifdef __NVCOMPILER
  const acc_device_t type = acc_device_nvidia;
#else
  const acc_device_t type = is_nvidia != 0 ? acc_device_nvidia : acc_device_radeon;
#endif
  if (acc_get_num_devices(type) <= device) return 1;
  acc_set_device_num(device, type);
  struct {
    uint64_t word;
    int mark;
    int on_host;
  } probe = {word, mark, 1};
#pragma acc parallel num_gangs(1) copy(probe)
  {
    probe.on_host = acc_on_device(acc_device_host);
    if (probe.on_host == 0) *reinterpret_cast<int*>(probe.word) = probe.mark;  // NOLINT(performance-no-int-to-ptr)
  }
  return probe.on_host == 0 ? 0 : 2;
}

// Launched as the shipped references' nests are.
extern "C" void sb_openacc_empty_nest() {
#pragma acc parallel loop gang vector vector_length(128) async(1)
  for (int i = 0; i < 1; ++i) {
  }
}

extern "C" void sb_openacc_wait() {
#pragma acc wait
}

// GCC's runtime frees what queued nests have mapped only at its next allocation, which would be in the next sample.
extern "C" void sb_openacc_free_leftovers() { acc_free(acc_malloc(1)); }
