// Takes the place of the CUDA driver or, with STAND_IN_HIP, the HIP runtime. It runs objects of the stand-in compiler
// on the host, and refuses what the real one would, or what would only work by luck.

#include <fstream>
#include <vector>

#include "calls.hpp"

namespace stand_in {
namespace {

constexpr std::size_t memory_bytes = std::size_t{16} << 30U;
constexpr int clock_khz = 2'000'000;
constexpr unsigned wall_clock_khz = is_hip ? 100'000 : 1'000'000;

Device& gpu() { return process.device; }
std::string architecture() { return setting("ARCH", is_hip ? "gfx942" : "sm_90"); }
int hip_release() { return number_setting("HIP_RELEASE", 6); }

int checked_device(int device) {
  require(device >= 0 && device < number_setting("DEVICES", 1), "no such device");
  return device;
}

int attribute(int code) {
  if (code == (is_hip ? 5 : 13)) return clock_khz;
  if (code == (is_hip ? 19 : 38)) return (is_hip ? 4 : 50) << 20;
  if (code == (is_hip ? 63 : 16)) return number_setting("UNITS", is_hip ? 228 : 132);
  if (!is_hip && code == 75) return std::stoi(architecture().substr(3)) / 10;
  if (!is_hip && code == 76) return std::stoi(architecture().substr(3)) % 10;
  // What GCC's libgomp asks for.
  const std::map<int, int> more = {{1, 1024}, {10, 32}, {12, 65536}, {15, 1}, {18, 0},    {19, 1},
                                   {20, 0},   {31, 1},  {39, 2048},  {40, 2}, {82, 65536}};
  if (!is_hip && more.contains(code)) return more.at(code);
  if (is_hip && code == 10017) return hip_release() > 5 ? wall_clock_khz : throw Status{invalid_value};
  require(is_hip && code == 10018 && hip_release() == 7, "an attribute that this release does not have");
  return number_setting("CHIPLETS", 6);
}

void enqueue(Handle stream, Operation operation) { gpu().enqueue(stream, std::move(operation)); }

/// The real calls wait for the device. The harness must not need that, but an OpenACC runtime may.
void wait_implicitly() {
  if (!process.ptx_images.empty()) gpu().drain();
}

void check_dimensions(const Kernel& kernel, Dimensions grid, Dimensions block) {
  const std::uint64_t threads = std::uint64_t{block.x} * block.y * block.z;
  require(threads > 0 && threads <= 1024 && block.z <= (is_hip ? 1024 : 64), "a block out of range");
  require(threads <= kernel.most_threads, "more threads than the launch bounds allow");
  require(grid.x > 0 && grid.y > 0 && grid.z > 0, "an empty grid");
  require(grid.x <= INT32_MAX && grid.y <= 65535 && grid.z <= 65535, "a grid out of range");
  require(!is_hip || std::uint64_t{grid.x} * block.x <= UINT32_MAX, "2^32 threads in one dimension");
}

void launch(Handle handle, Dimensions grid, Dimensions block, Handle stream, void** parameters) {
  const Function& function = gpu().functions.at(handle);
  gpu().modules.at(function.module);
  if (function.nest != nullptr) {
    note("nest of " + std::to_string(block.x * block.y) + " threads");
    const auto run = [image = gpu().modules.at(function.module).ptx, nest = function.nest,
                      given = *static_cast<void**>(*parameters)] {
      for (const auto& variable : image->variables) require(variable.is_up_to_date(), "a variable was not uploaded");
      nest(given);
    };
    return enqueue(stream, {nullptr, run});
  }
  const Kernel& kernel = *function.kernel;
  note(kernel.name);
  check_dimensions(kernel, grid, block);
  std::vector<unsigned long long> words;
  for (const Parameter* parameter = kernel.parameters; parameter->bytes > 0; ++parameter, ++parameters) {
    std::memcpy(&words.emplace_back(), *parameters, parameter->bytes);
    if (parameter->is_pointer) gpu().view(words.back(), 0);
  }
  double cycles_per_tick = static_cast<double>(clock_khz) / wall_clock_khz;
  if (kernel.name == std::string("sb_read_clock") && process.clock_readings++ < number_setting("SLOW_READINGS", 0))
    cycles_per_tick *= number_setting("SLOW_PERCENT", 40) / 100.0;
  enqueue(stream, {nullptr, [=, &kernel] {
                     note(std::string("<") + kernel.name + ">");
                     kernel.run({grid, block, words.data(), cycles_per_tick, wall_clock_khz / 1000});
                   }});
}

}  // namespace

// For tests that have loaded this library themselves.
STAND_IN_EXPORT void stand_in_reset() { process = {}, current_device = -1; }
STAND_IN_EXPORT const char* stand_in_trace() { return process.trace.c_str(); }
STAND_IN_EXPORT std::size_t stand_in_bytes_moved() { return process.bytes_moved; }
STAND_IN_EXPORT const char* stand_in_faults() {
  static std::string faults;
  return (faults = process.faults()).c_str();
}

STAND_IN_FUNCTION(cuInit, hipInit)(unsigned flags) {
  return call(__func__, Needs::nothing, [&] {
    require(flags == 0, "flags are not 0");
    if (number_setting("DEVICES", 1) == 0) throw Status{is_hip ? 101 : 100};
    process.is_initialized = true;
  });
}

STAND_IN_FUNCTION(cuDriverGetVersion, hipRuntimeGetVersion)(int* version) {
  return call(__func__, Needs::nothing, [&] { *version = is_hip ? hip_release() * 10'000'000 + 342'134 : 12'040; });
}

STAND_IN_FUNCTION(cuDeviceGetCount, hipGetDeviceCount)(int* count) {
  return call(__func__, Needs::initialization, [&] { *count = number_setting("DEVICES", 1); });
}

STAND_IN_FUNCTION(cuDeviceGet, hipDeviceGet)(int* device, int index) {
  return call(__func__, Needs::initialization, [&] { *device = checked_device(index); });
}

STAND_IN_FUNCTION(cuDeviceGetName, hipDeviceGetName)(char* name, int size, int device) {
  return call(__func__, Needs::initialization, [&] {
    const std::string model = setting("MODEL", setting("ARCH", is_hip ? "MI300A" : "H100"));
    std::snprintf(name, size, "stand-in %d for %s, not a GPU", checked_device(device), model.c_str());
  });
}

STAND_IN_FUNCTION(cuDeviceTotalMem_v2, hipDeviceTotalMem)(std::size_t* bytes, int device) {
  return call(__func__, Needs::initialization, [&] { checked_device(device), *bytes = memory_bytes; });
}

STAND_IN_FUNCTION(cuDeviceGetAttribute, hipDeviceGetAttribute)(int* value, int code, int device) {
  return call(__func__, Needs::initialization, [&] {
    note(std::to_string(code));
    checked_device(device);
    *value = attribute(code);
  });
}

STAND_IN_FUNCTION(cuCtxSynchronize, hipDeviceSynchronize)() {
  return call(__func__, Needs::context_to_clean_up, [] { gpu().drain(); });
}

STAND_IN_FUNCTION(cuMemAlloc_v2, hipMalloc)(Handle* address, std::size_t bytes) {
  return call(__func__, Needs::context, [&] {
    note("on device " + std::to_string(current_device));
    *address = bytes <= memory_bytes ? Device::map(gpu().memory, bytes) : throw Status{2};
  });
}

STAND_IN_FUNCTION(cuMemFree_v2, hipFree)(Handle address) {
  return call(__func__, Needs::context_to_clean_up, [&] { wait_implicitly(), gpu().unmap(gpu().memory, address); });
}

STAND_IN_FUNCTION(cuMemHostAlloc, hipHostMalloc)(Handle* address, std::size_t bytes, unsigned flags) {
  return call(__func__, Needs::context, [&] {
    require(flags == (is_hip ? 0x40000002 : 2), "a running kernel would not see the host's writes");
    *address = Device::map(gpu().host_memory, bytes);
  });
}

STAND_IN_FUNCTION(cuMemFreeHost, hipHostFree)(Handle address) {
  return call(__func__, Needs::context_to_clean_up, [&] { gpu().unmap(gpu().host_memory, address); });
}

STAND_IN_FUNCTION(cuMemHostGetDevicePointer_v2, hipHostGetDevicePointer)(Handle* mapped, Handle host, unsigned) {
  return call(__func__, Needs::context, [&] { gpu().host_memory.at(host), *mapped = host; });
}

STAND_IN_FUNCTION(cuMemcpyHtoD_v2, hipMemcpyHtoD)(Handle to, const char* from, std::size_t bytes) {
  return call(__func__, Needs::context, [&] { gpu().stage(to, {from, bytes}, 0), process.bytes_moved += bytes; });
}

STAND_IN_FUNCTION(cuMemcpyDtoH_v2, hipMemcpyDtoH)(void* to, Handle from, std::size_t bytes) {
  return call(__func__, Needs::context, [&] {
    wait_implicitly();
    gpu().require_idle();
    std::memcpy(to, gpu().view(from, bytes), bytes);
    process.bytes_moved += bytes;
  });
}

STAND_IN_FUNCTION(cuMemcpyDtoD_v2, hipMemcpyDtoD)(Handle to, Handle from, std::size_t bytes) {
  return call(__func__, Needs::context, [&] {
    require(to + bytes <= from || from + bytes <= to, "the two ranges overlap");
    char* target = gpu().view(to, bytes);
    enqueue(0, {nullptr, [=, source = gpu().view(from, bytes)] { std::memcpy(target, source, bytes); }});
  });
}

STAND_IN_FUNCTION(cuMemsetD8Async, hipMemsetD8Async)(Handle to, unsigned char value, std::size_t bytes, Handle stream) {
  return call(__func__, Needs::context, [&] {
    note(std::to_string(bytes >> 20U) + " MiB");
    // Dropping the pages clears a buffer the size of a GPU's caches at no cost.
    const bool clears_all = value == 0 && gpu().memory.live.contains(to) && gpu().memory.at(to) == bytes;
    enqueue(stream, {nullptr, [=, target = gpu().view(to, bytes)] {
                       if (!clears_all || madvise(target, bytes, MADV_DONTNEED) != 0) std::memset(target, value, bytes);
                     }});
  });
}

STAND_IN_FUNCTION(cuModuleLoadData, hipModuleLoadData)(Handle* handle, const void* image) {
  return call(__func__, Needs::context, [&] {
    if (const PtxImage* ptx = PtxImage::from(image)) {
      *handle = gpu().add(gpu().modules, {.ptx = ptx});
      return;
    }
    const Module module = Device::load(image);
    const auto* built_for = static_cast<const char*>(dlsym(module.library, "stand_in_architecture"));
    const std::size_t compared = is_hip ? std::string::npos : architecture().size() - 1;
    if (built_for == nullptr || std::string(built_for).substr(0, compared) != architecture().substr(0, compared)) {
      Device::unload(module);
      throw Status{209};
    }
    *handle = gpu().add(gpu().modules, module);
  });
}

STAND_IN_FUNCTION(cuModuleUnload, hipModuleUnload)(Handle module) {
  return call(__func__, Needs::context_to_clean_up,
              [&] { gpu().require_idle(), Device::unload(gpu().modules.take(module)); });
}

STAND_IN_FUNCTION(cuModuleGetFunction, hipModuleGetFunction)(Handle* function, Handle module, const char* name) {
  return call(__func__, Needs::context, [&] {
    if (const PtxImage* ptx = gpu().modules.at(module).ptx) {
      const HostNest nest = ptx->host_nest(name);
      *function = nest != nullptr ? gpu().add(gpu().functions, {module, nullptr, nest}) : throw Status{not_found};
      return;
    }
    const auto* kernel = static_cast<const Kernel*>(dlsym(gpu().modules.at(module).library, "stand_in_kernels"));
    while (kernel->name != nullptr && kernel->name != std::string(name)) ++kernel;
    *function = kernel->name != nullptr ? gpu().add(gpu().functions, {module, kernel}) : throw Status{not_found};
  });
}

STAND_IN_FUNCTION(cuLaunchKernel, hipModuleLaunchKernel)
(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
 unsigned block_z, unsigned shared_bytes, Handle stream, void** parameters, void** extra) {
  return call(__func__, Needs::context, [&] {
    require(shared_bytes == 0 && extra == nullptr, "the stand-in takes only plain parameters");
    launch(function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, stream, parameters);
  });
}

STAND_IN_FUNCTION(cuStreamCreate, hipStreamCreateWithFlags)(Handle* stream, unsigned flags) {
  return call(__func__, Needs::context, [&] {
    require(flags == 1 || !process.ptx_images.empty(), "the stream would wait for the default one");
    *stream = gpu().add(gpu().streams, {});
    if (flags == 0) gpu().blocking_streams.insert(*stream);
  });
}

STAND_IN_FUNCTION(cuStreamDestroy_v2, hipStreamDestroy)(Handle stream) {
  return call(__func__, Needs::context_to_clean_up, [&] {
    require(stream != 0 && gpu().streams.at(stream).empty(), "the stream is the default one, or busy");
    gpu().streams.take(stream);
  });
}

STAND_IN_FUNCTION(cuStreamWaitEvent, hipStreamWaitEvent)(Handle stream, Handle event, unsigned flags) {
  return call(__func__, Needs::context, [&] {
    require(flags == 0 && gpu().events.at(event).latest, "the event was never recorded");
    enqueue(stream, {gpu().events.at(event).latest, nullptr});
  });
}

STAND_IN_FUNCTION(cuEventCreate, hipEventCreateWithFlags)(Handle* event, unsigned flags) {
  return call(__func__, Needs::context, [&] {
    constexpr unsigned without_time = 2;
    constexpr unsigned without_fence = 0x20000000;
    const bool knows_fences = is_hip && hip_release() > 5;
    if (flags == without_fence && !knows_fences) throw Status{invalid_value};
    require(flags == without_time || flags == (knows_fences ? without_fence : 0), "timing would flush the caches");
    *event = gpu().add(gpu().events, {flags != without_time});
  });
}

STAND_IN_FUNCTION(cuEventDestroy_v2, hipEventDestroy)(Handle event) {
  return call(__func__, Needs::context_to_clean_up, [&] { gpu().events.take(event); });
}

STAND_IN_FUNCTION(cuEventRecord, hipEventRecord)(Handle event, Handle stream) {
  return call(__func__, Needs::context, [&] {
    const auto mark = gpu().events.at(event).latest = std::make_shared<Mark>();
    enqueue(stream, {nullptr, [mark, keeps_time = gpu().events.at(event).keeps_time] {
                       *mark = {true, std::chrono::steady_clock::now()};
                       if (keeps_time) note("<time>");
                     }});
    // An idle stream reaches it at once, while the host goes on.
    if (gpu().events.at(event).keeps_time && gpu().streams.at(stream).size() == 1) {
      gpu().streams.at(stream).front().perform();
      gpu().streams.at(stream).clear();
    }
  });
}

STAND_IN_FUNCTION(cuEventElapsedTime, hipEventElapsedTime)(float* milliseconds, Handle start, Handle stop) {
  return call(__func__, Needs::context, [&] {
    const auto time_of = [](const Event& event) {
      require(event.keeps_time && event.latest && event.latest->is_reached, "the event has no time");
      return event.latest->time;
    };
    const auto span = time_of(gpu().events.at(stop)) - time_of(gpu().events.at(start));
    *milliseconds = std::chrono::duration<float, std::milli>(span).count();
  });
}

#ifdef STAND_IN_HIP
STAND_IN_EXPORT const char* hipGetErrorName(int status) { return name_of_status(status); }

STAND_IN_EXPORT int hipSetDevice(int device) {
  return call(__func__, Needs::initialization, [&] { current_device = checked_device(device); });
}

STAND_IN_EXPORT int hipGetDeviceProperties(char* properties, int device) {
  return call(__func__, Needs::initialization, [&] {
    checked_device(device);
    std::memset(properties, 0x5A, 1472);
    std::snprintf(properties, 256, "gfx in a name");
    std::snprintf(properties + (hip_release() > 5 ? 1160 : 396), 256, "%s:sramecc+:xnack-", architecture().c_str());
  });
}

STAND_IN_EXPORT int hipDeviceGetPCIBusId(char* text, int size, int device) {
  return call(__func__, Needs::initialization, [&] {
    std::snprintf(text, size, "0001:%02x:03.0",
                  pci_bus_of(checked_device(device) + number_setting("HIDDEN_DEVICES", 0)));
  });
}
#else
STAND_IN_EXPORT int cuGetErrorName(int status, const char** name) { return *name = name_of_status(status), 0; }

STAND_IN_EXPORT int cuDevicePrimaryCtxRetain(Handle* context, int device) {
  return call(__func__, Needs::initialization,
              [&] { ++process.contexts[checked_device(device)], *context = device + 1; });
}

STAND_IN_EXPORT int cuDevicePrimaryCtxRelease_v2(int device) {
  if (!setting("BYTES_FILE").empty())
    std::ofstream(setting("BYTES_FILE"), std::ios::app) << process.bytes_moved << "\n";
  const bool was_retained = process.contexts[device]-- > 0;
  return call(__func__, Needs::initialization, [&] { require(was_retained, "the context is not retained"); });
}

STAND_IN_EXPORT int cuCtxSetCurrent(Handle context) {
  return call(__func__, Needs::initialization, [&] {
    require(process.contexts[static_cast<int>(context) - 1] > 0, "unknown or released context");
    current_device = static_cast<int>(context) - 1;
  });
}
#endif

}  // namespace stand_in
