#include <set>

#include "device/kernels.hpp"
#include "device/outside_files.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

TEST(PlacedObject, WorksAsBeforeAtAnotherPlaceInItsPage) {
  const Bundle bundle = bundle_of_source("sample.cpp", R"(#include <stdexcept>
    #include <string>
    static int counter = 40, zeroed[5000];
    static int* const volatile pointer = &counter;
    thread_local int own = 1;
    const std::string constructed(100, 'x');
    alignas(64) static double aligned[8];
    extern "C" int sample() {
      volatile long address = (long)aligned;
      try {
        throw std::runtime_error("caught");
      } catch (const std::exception&) {
        return ++*pointer + own + zeroed[4999]++ + constructed.size() + address % 64;
      }
    })",
                                         {"-O1"});
  const Executable built = Compiler().build(bundle, "the sample");
  std::set<std::uintptr_t> places;
  for (std::uint64_t placement = 0; placement < 64; ++placement) {
    void* sample = load_symbol(placed_object(built.object, placement), "sample");
    places.insert(reinterpret_cast<std::uintptr_t>(sample) % 4096);
    // Each copy has its own counters.
    ASSERT_EQ(reinterpret_cast<int (*)()>(sample)(), 142) << placement;
  }
#ifdef __x86_64__
  EXPECT_EQ(places.size(), 64);
#endif
}

TEST(OutsideFiles, AreFoundInSourcesAndFlags) {
  const auto is_closed = [](const std::string& text, const std::vector<std::string>& flags = {"-O3"}) {
    return is_self_contained(bundle_of_source("k.cpp", text, flags));
  };
  EXPECT_TRUE(is_closed("#include <cmath>\n  #  include <math.h>\n#include \"k.cpp\"\nincluded = 1;"));
  for (const char* text : {"#include \"/site/k.h\"", "#include \"other.h\"", "#include <Eigen/Core>", "#include HEADER",
                           "  INCLUDE 'common.inc'"})
    EXPECT_FALSE(is_closed(text)) << text;
  for (const char* flag : {"-Isite", "-include", "-lblas", "/site/libk.a"}) EXPECT_FALSE(is_closed("", {flag})) << flag;
}

}  // namespace
}  // namespace stencilbench
