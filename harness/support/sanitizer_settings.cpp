// What the sanitizers ask a program for. Workers get it too, whatever their environment.

#if defined(__SANITIZE_ADDRESS__)
// LeakSanitizer misreads the thread-local storage of libraries that were loaded late, as kernels are, and crashes.
// A kernel that crashes must end its worker with the signal, as it does in any other build.
extern "C" const char* __asan_default_options() { return "intercept_tls_get_addr=0:handle_segv=0"; }
// libgomp keeps its records of a device's memory until the process ends.
extern "C" const char* __lsan_default_suppressions() { return "leak:libgomp.so"; }
extern "C" const char* __lsan_default_options() { return "print_suppressions=0"; }
#endif
