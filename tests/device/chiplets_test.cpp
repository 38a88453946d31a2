#include "device/vendor/chiplets.hpp"

#include "device/vendor/checks.hpp"
#include "stand_in_device.hpp"

namespace stencilbench {
namespace {

class Chiplets : public StandInDevice {
 protected:
  Chiplets() : StandInDevice(GpuVendor::amd) {}

  void add_node(const std::string& name, int simds, int domain, int location, const std::string& more) const {
    write_file(
        nodes_ / name / "properties",
        fmt::format("cpu_cores_count 0\nsimd_count {}\nunique_id 18446744073709551615\nlocation_id {}\ndomain {}\n{}",
                    simds, location, domain, more));
  }

  static std::string found() {
    const DeviceInfo device = describe_device(GpuVendor::amd, 0);
    return fmt::format("{} by {}", device.chiplets, device.chiplets_source);
  }

  const ScratchFolder nodes_;
  const ScopedVariable topology_{"STENCILBENCH_KFD_NODES", nodes_.path()};
};

TEST_F(Chiplets, AreThoseOfTheNodeAtTheDevicesAddress) {
  const PciAddress card = parse_pci_address("0001:c1:03.0").value();
  EXPECT_EQ(chiplets_in_topology(nodes_ / "absent", card), std::nullopt);
  add_node("0", 0, 1, 0xC118, "num_xcc 5\n");
  add_node("1", 912, 0, 0xC118, "num_xcc 6\n");
  add_node("2", 912, 1, 0xC218, "num_xcc 8\n");
  make_folder(nodes_ / "3");
  EXPECT_EQ(chiplets_in_topology(nodes_.path(), card), std::nullopt);
  for (const char* line : {"", "num_xcc 0\n", "num_xcc many\n"}) {
    add_node("4", 304, 1, 0xC11A, line);
    EXPECT_EQ(chiplets_in_topology(nodes_.path(), card), std::nullopt) << line;
  }
  add_node("4", 304, 1, 0xC11A, "num_xcc 2\r\n");
  EXPECT_EQ(chiplets_in_topology(nodes_.path(), card), 2);
  EXPECT_FALSE(parse_pci_address("none"));
}

TEST_F(Chiplets, ComeFromTheBestSourceThereIs) {
  EXPECT_EQ(found(), "6 by the table of GPU models");
  const ScopedVariable units("STAND_IN_UNITS", "80");
  const ScopedVariable smi("STAND_IN_SMI_CHIPLETS", "4");
  EXPECT_EQ(found(), "4 by AMD SMI");
  add_node("1", 912, 1, 0xC118, "num_xcc 3\n");
  EXPECT_EQ(found(), "3 by sysfs");
  const ScopedVariable old("STAND_IN_HIP_RELEASE", "5");
  EXPECT_EQ(found(), "3 by sysfs");
  const ScopedVariable recent("STAND_IN_HIP_RELEASE", "7");
  const ScopedVariable by_runtime("STAND_IN_CHIPLETS", "2");
  EXPECT_EQ(found(), "2 by the HIP runtime");
  const ScopedVariable no_answer("STAND_IN_CHIPLETS", "0");
  EXPECT_EQ(found(), "3 by sysfs");
}

TEST_F(Chiplets, FollowPartitionsAlsoWhereOnlyTheCardIsKnown) {
  const ScopedVariable third_of_a_card("STAND_IN_UNITS", "76");
  const ScopedVariable smi("STAND_IN_SMI_CHIPLETS", "6");
  EXPECT_EQ(found(), "2 by AMD SMI");
  const ScopedVariable no_smi("STENCILBENCH_AMD_SMI", nodes_ / "absent.so");
  EXPECT_EQ(found(), "2 by the table of GPU models");
  const ScopedVariable unknown("STAND_IN_ARCH", "gfx950");
  EXPECT_EQ(found(), "1 by the default for an unknown GPU");
}

TEST_F(Chiplets, AreAmongWhatDoctorShows) {
  const ScopedVariable two("STAND_IN_DEVICES", "2");
  EXPECT_THAT(examine_devices(GpuVendor::amd), AllOf(HasSubstr("HIP 6.3; 0: stand-in 0"), HasSubstr("; 1: stand-in 1"),
                                                     HasSubstr("--arch mi300a"), HasSubstr("6 chiplets by the table")));
  EXPECT_EQ(examine_toolkit(GpuVendor::amd), "hipRTC 0.0 compiles for gfx942");
  EXPECT_EQ(examine_openacc(), "stand-in OpenACC compiler offloads to gfx942");
}

}  // namespace
}  // namespace stencilbench
