#include <functional>
#include <nlohmann/json.hpp>

#include "bundle/bundle_format.hpp"
#include "mesh/grid.hpp"
#include "support/files.hpp"
#include "target/cpu.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

using Json = nlohmann::json;

Bundle full_bundle() {
  Bundle bundle = bundle_of_source("kernel.cpp", "// \"Z\xC3\xBCrich\"\n", {"-O2", "-DX=a b"});
  bundle.stencil = "sample";
  bundle.variant = "plain";
  bundle.arguments = {{"vn", Role::inout, ValueType::real, *parse_shape("edge,K")},
                      {"nlev", Role::scalar, ValueType::integer},
                      {"t", Role::temporary, ValueType::boolean, *parse_shape("cell,-1:K+2")},
                      table_argument(Table::V2E)};
  bundle.plan = {{"first", "all cells"}, {"second", ""}};
  bundle.preconditions = {"generic", {{"nlev", 11}}, {{Table::V2E, 5, true}}};
  bundle.decisions = {{"hoist", "moved two values"}, {"fusion", "t into y? yes", "t into y", true, {{"bytes", 24}}}};
  return bundle;
}

TEST(BundleFormat, SurvivesTheDatabaseAndAFolder) {
  const Bundle bundle = full_bundle();
  EXPECT_TRUE(bundle_from_json(bundle_to_json(bundle), "stored") == bundle);
  const ScratchFolder folder;
  write_bundle_folder(bundle, "", folder / "new", false);
  EXPECT_TRUE(read_bundle_folder(folder / "new") == bundle);

  for (const char* name : {"new/bundle.json", "new/kernel.cpp"}) {
    std::string from_windows = "\xEF\xBB\xBF";
    for (const char letter : read_file(folder / name, 10'000))
      from_windows += letter == '\n' ? "\r\n" : std::string{letter};
    write_file(folder / name, from_windows);
  }
  EXPECT_TRUE(read_bundle_folder(folder / "new") == bundle);
}

TEST(BundleFormat, OverwritesAnEditOnlyIfForced) {
  const ScratchFolder folder;
  write_bundle_folder(full_bundle(), "", folder.path(), false);
  write_bundle_folder(full_bundle(), "", folder.path(), false);
  write_file(folder / "kernel.cpp", "a day's work");
  EXPECT_THAT(user_error_of([&] { write_bundle_folder(full_bundle(), "", folder.path(), false); }),
              HasSubstr("kernel.cpp exists with other content"));
  EXPECT_EQ(read_bundle_folder(folder.path()).files.at("kernel.cpp"), "a day's work");
  write_bundle_folder(full_bundle(), "", folder.path(), true);
  EXPECT_TRUE(read_bundle_folder(folder.path()) == full_bundle());
}

TEST(BundleFormat, TheDigestCoversAllThatDecidesWhatRuns) {
  const std::vector<std::function<void(Bundle&)>> changes = {
      [](Bundle& b) { b.files["kernel.cpp"] += " "; },
      [](Bundle& b) { b.files["stencilbench_abi.h"] += " "; },
      [](Bundle& b) { b.flags.pop_back(); },
      [](Bundle& b) { std::swap(b.arguments[0], b.arguments[1]); },
      [](Bundle& b) { b.plan.pop_back(); },
      [](Bundle& b) { b.preconditions.fixed.clear(); }};
  std::set<std::string> digests = {bundle_digest(full_bundle())};
  for (const auto& change : changes) {
    Bundle changed = full_bundle();
    change(changed);
    EXPECT_TRUE(digests.insert(bundle_digest(changed)).second) << digests.size();
  }
  Bundle reworded = full_bundle();
  reworded.decisions.clear();
  EXPECT_EQ(bundle_digest(reworded), bundle_digest(full_bundle()));
}

TEST(BundleFormat, NamesThePlaceOfAMistake) {
  const std::vector<std::tuple<std::string, Json, std::string>> mistakes = {
      {"/format", "other", "not a stencilbench bundle"},
      {"/version", bundle_format_version + 1, "from a newer stencilbench"},
      {"/version", 0, "no format version 0"},
      {"/version", 4294967297, "\"version\" must be a whole number"},
      {"/flags", "-O2", "\"flags\" has the wrong type"},
      {"/source", "other.cpp", "'other.cpp' is not among \"files\""},
      {"/arguments/1/role", "input", "arguments[1]: 'input' is no valid \"role\""},
      {"/arguments/0/shape", "K,edge", "arguments[0]: 'K,edge' is no valid \"shape\""},
      {"/plan/1", "second", "plan[1]: \"kernel\" is missing"},
      {"/preconditions/layout", "elements-contiguous", "unknown layout"},
      {"/preconditions/fixed/nlev", 11.5, "\"nlev\" must be a whole number"},
      {"/preconditions/skip_free/0/slot", 6, "V2E has no slot 6"}};
  const std::string good = bundle_to_json(full_bundle());
  const auto complaint_about = [](const std::string& text) {
    return user_error_of([&] { bundle_from_json(text, "stored"); });
  };
  for (const auto& [place, value, complaint] : mistakes) {
    Json manifest = Json::parse(good);
    manifest[Json::json_pointer(place)] = value;
    EXPECT_THAT(complaint_about(manifest.dump()), AllOf(HasSubstr("stored: "), HasSubstr(complaint)));
  }
  const Json whole = Json::parse(good);
  for (const auto& entry : whole.items()) {
    Json manifest = whole;
    manifest.erase(entry.key());
    EXPECT_EQ(complaint_about(manifest.dump()), "stored: \"" + entry.key() + "\" is missing");
  }
  EXPECT_THAT(complaint_about("{\n  \"format\": ,\n}"), HasSubstr("stored: parse error at line 2"));
  EXPECT_THAT(complaint_about(good.substr(0, good.size() / 2)), HasSubstr("stored: parse error"));
  EXPECT_THAT(complaint_about(std::string(100'000, '[')), HasSubstr("nested deeper than the limit"));
}

TEST(BundleFormat, FilesStayInsideTheFolder) {
  const ScratchFolder folder;
  write_file(folder / "outside.h", "");
  write_bundle_folder(full_bundle(), "", folder / "bundle", false);
  const Json manifest = Json::parse(read_file(folder / "bundle/bundle.json", 10'000));
  for (const std::string& name : std::vector<std::string>{
           "../outside.h", folder / "outside.h", "sub/x.h", "..", "", "-o", "@flags", "bundle.json", {"a\0b", 3}}) {
    Bundle stored = full_bundle();
    stored.files[name] = "";
    EXPECT_THAT(user_error_of([&] { bundle_from_json(bundle_to_json(stored), "stored"); }),
                HasSubstr("is not the plain name of a file"));
    Json listed = manifest;
    listed["files"].push_back(name);
    write_file(folder / "bundle/bundle.json", listed.dump());
    EXPECT_THAT(user_error_of([&] { read_bundle_folder(folder / "bundle"); }), HasSubstr("is not the plain name"));
  }
  EXPECT_THAT(user_error_of([&] { read_bundle_folder(folder.path()); }), HasSubstr("it has no bundle.json"));
  EXPECT_THAT(user_error_of([&] { read_bundle_folder(folder / "outside.h"); }), HasSubstr("no such folder"));
}

// Stored runs hold this digest, and a replay compares it with today's. The golden tests run the fixture's code.
TEST(BundleFormat, ReadsVersion1) {
  const Bundle bundle =
      bundle_from_json(read_file(STENCILBENCH_SOURCE_DIR "/tests/bundle/fixtures/version-1.json", 100'000), "fixture");
  EXPECT_EQ(bundle.stencil, "apply_diffusion_to_theta_and_exner");
  EXPECT_EQ(bundle_digest(bundle), "562cf844d48ad876cad33bd76f3e6e95");
}

TEST(Preconditions, AreCheckedAgainstCpuScalarsAndMesh) {
  // ICON numbers the pentagons anywhere, so the domains are found from the table.
  const Mesh sphere = load_grid("R2B0");
  int pentagon = 0;
  while (sphere.neighbour(Table::V2E, pentagon, 5) != skip_value) ++pentagon;
  const auto obstacle = [&](const Preconditions& needs, int end) {
    Bundle bundle = full_bundle();
    bundle.preconditions = needs;
    return unmet_precondition(bundle, sphere, {{"nlev", 11}, {"horizontal_start", 0}, {"horizontal_end", end}})
        .value_or("none");
  };
  EXPECT_EQ(obstacle({host_vector_unit().name, {{"nlev", 11}}, {{Table::V2E, 4}}}, 0), "none");
  const std::string foreign = host_supports("neon") ? "avx2" : "neon";
  EXPECT_EQ(obstacle({foreign}, 0), "it needs " + foreign + ", which this CPU lacks");
  EXPECT_EQ(obstacle({"generic", {{"nlev", 80}}}, 0), "it was built for nlev = 80, but here it is 11");
  EXPECT_THAT(obstacle({"generic", {{"depth", 1}}}, 0), HasSubstr("it fixes depth, which is no scalar"));
  EXPECT_THAT(obstacle({"generic", {}, {{Table::V2E, 5}}}, 0), HasSubstr("no skip value in slot 5 of V2E, but"));
  EXPECT_EQ(obstacle({"generic", {}, {{Table::V2E, 5, true}}}, pentagon), "none");
  EXPECT_THAT(obstacle({"generic", {}, {{Table::V2E, 5, true}}}, pentagon + 1), HasSubstr("within the domain"));
}

TEST(Preconditions, AGpuBundleStatesAndChecksItsOffsets) {
  Bundle bundle = full_bundle();
  bundle.backend = Backend::cuda;
  bundle.arch = "h100";
  bundle.plan = {};
  bundle.preconditions = {};
  Json manifest = Json::parse(bundle_to_json(bundle));
  EXPECT_EQ(manifest["preconditions"]["offset_bits"], 32);
  manifest["preconditions"]["offset_bits"] = 64;
  EXPECT_THAT(user_error_of([&] { bundle_from_json(manifest.dump(), "edited"); }), HasSubstr("must be 32"));
  manifest["preconditions"].erase("offset_bits");
  EXPECT_EQ(bundle_from_json(manifest.dump(), "stored earlier"), bundle);

  const Mesh large{.counts = grid_size("R2B9")};
  EXPECT_EQ(unmet_precondition(bundle, large, {{"nlev", 68}}), std::nullopt);
  EXPECT_THAT(unmet_precondition(bundle, large, {{"nlev", 69}}).value_or(""),
              HasSubstr("its offsets have 32 bits, so a field may have 2146435071 values, but vn has 2170554528"));
}

TEST(Preconditions, ArgumentsMustBeTheStencilsOwn) {
  const Bundle bundle = full_bundle();
  std::vector<Argument> offered = {bundle.arguments[1], bundle.arguments[0], {"unused", Role::in}};
  EXPECT_EQ(argument_mismatch(bundle, offered), std::nullopt);
  offered[1].shape = *parse_shape("edge,K+1");
  EXPECT_EQ(argument_mismatch(bundle, offered),
            "it takes 'vn' as 'inout double edge,K', but the stencil has 'inout double edge,K+1'");
  offered[1].role = Role::temporary;
  EXPECT_EQ(argument_mismatch(bundle, offered), "it takes 'vn', which the stencil does not have");
}

}  // namespace
}  // namespace stencilbench
