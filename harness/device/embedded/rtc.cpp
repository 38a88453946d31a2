// Calls NVRTC or hipRTC in a process of its own, so that a crash there is one failed compilation, and several can run
// at once. It uses only the C library: a toolkit may need a newer C++ library than the system's.
//
//   rtc nvrtc|hiprtc find LIBRARY...
//       prints "found MAJOR MINOR FILE" for the first that loads, and why each before it did not
//   rtc nvrtc|hiprtc compile LIBRARY SOURCE HEADER... -- OPTION...
//       writes built.log and built.object, and with NVRTC built.ptx

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace {

// The two interfaces differ only in their prefix, and in what they call the object.
using Version = int(int* major, int* minor);
using CreateProgram = int(void** program, const char* source, const char* name, int headers, const char* const* texts,
                          const char* const* names);
using CompileProgram = int(void* program, int count, const char* const* options);
using GetSize = int(void* program, size_t* bytes);
using GetBytes = int(void* program, char* bytes);
using DestroyProgram = int(void** program);
using GetErrorString = const char*(int status);

const char* prefix = nullptr;
void* library = nullptr;

[[noreturn]] void give_up(const char* what, const char* why) {
  fprintf(stderr, "%s: %s\n", what, why);
  exit(1);
}

template <class Function>
Function* function(const char* name, const char* suffix = "") {
  char symbol[100];
  snprintf(symbol, sizeof symbol, "%s%s%s", prefix, name, suffix);
  void* address = dlsym(library, symbol);
  if (address == nullptr) give_up(symbol, "the library has no such function");
  return reinterpret_cast<Function*>(address);
}

void check(const char* name, int status) {
  if (status != 0) give_up(name, function<GetErrorString>("GetErrorString")(status));
}

template <class T>
T* zeros(size_t count) {
  void* memory = calloc(count + 1, sizeof(T));
  if (memory == nullptr) give_up("calloc", "out of memory");
  return static_cast<T*>(memory);
}

const char* text_of(const char* path) {
  FILE* file = fopen(path, "rb");
  if (file == nullptr || fseek(file, 0, SEEK_END) != 0) give_up(path, "cannot read");
  const size_t size = ftell(file);
  char* text = zeros<char>(size);
  if (fseek(file, 0, SEEK_SET) != 0 || fread(text, 1, size, file) != size) give_up(path, "cannot read");
  fclose(file);
  return text;
}

const char* save(void* program, const char* getter, const char* path, bool is_text) {
  size_t size = 0;
  check(getter, function<GetSize>(getter, "Size")(program, &size));
  char* bytes = zeros<char>(size);
  if (size > 0) check(getter, function<GetBytes>(getter)(program, bytes));
  if (is_text) size = strlen(bytes);
  FILE* file = fopen(path, "wb");
  if (file == nullptr || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) give_up(path, "cannot write");
  return bytes;
}

int find(char** candidates) {
  for (; *candidates != nullptr; ++candidates) {
    library = dlopen(*candidates, RTLD_NOW);
    if (library == nullptr) {
      printf("%s\n", dlerror());
      continue;
    }
    int major = 0;
    int minor = 0;
    check("Version", function<Version>("Version")(&major, &minor));
    Dl_info place;
    if (dladdr(reinterpret_cast<void*>(function<Version>("Version")), &place) == 0) give_up(*candidates, "no file");
    printf("found %d %d %s\n", major, minor, place.dli_fname);
    return 0;
  }
  return 1;
}

// NVRTC opens this by its bare name, which fails for a toolkit that is not on the loader's path.
void preload_builtins(const char* nvrtc) {
  int major = 0;
  int minor = 0;
  check("Version", function<Version>("Version")(&major, &minor));
  const int folder_length = static_cast<int>(strrchr(nvrtc, '/') - nvrtc);
  char path[4200];
  snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d", folder_length, nvrtc, major, minor);
  dlopen(path, RTLD_NOW);
}

int compile(const char* path, char** files, char** end) {
  const bool is_nvrtc = strcmp(prefix, "nvrtc") == 0;
  // NVRTC has no figures to report for what it finds in the driver's cache.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  library = dlopen(path, RTLD_NOW);
  if (library == nullptr) give_up(path, dlerror());
  if (is_nvrtc) preload_builtins(path);

  const char** texts = zeros<const char*>(end - files);
  int count = 0;
  for (; strcmp(files[count], "--") != 0; ++count) texts[count] = text_of(files[count]);
  char** options = files + count + 1;
  void* program = nullptr;
  check("CreateProgram",
        function<CreateProgram>("CreateProgram")(&program, texts[0], files[0], count - 1, texts + 1, files + 1));
  const int status = function<CompileProgram>("CompileProgram")(program, static_cast<int>(end - options), options);
  const char* log = save(program, "GetProgramLog", "built.log", true);
  if (status != 0) fprintf(stderr, "%s\n", log);
  check("CompileProgram", status);
  if (is_nvrtc) save(program, "GetPTX", "built.ptx", true);
  save(program, is_nvrtc ? "GetCUBIN" : "GetCode", "built.object", false);
  check("DestroyProgram", function<DestroyProgram>("DestroyProgram")(&program));
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) give_up(argv[0], "only stencilbench calls this");
  prefix = argv[1];
  return strcmp(argv[2], "find") == 0 ? find(argv + 3) : compile(argv[3], argv + 4, argv + argc);
}
