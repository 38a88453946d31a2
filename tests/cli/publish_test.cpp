#include "cli/cli_fixture.hpp"
#include "report/plots/gnuplot.hpp"
#include "testing/environment.hpp"

namespace stencilbench {
namespace {

TEST_F(Cli, ReportShowsDecisionsAndTheDiffWithoutGnuplot) {
  fine("run mine.stencil" + quick);
  fine("baseline save main");
  EXPECT_EQ(fine("report --baseline main --out first"), "first/index.html\n");
  EXPECT_THAT(read("first/index.html"), AllOf(HasSubstr("t into b"), HasSubstr("there is nothing to compare with")));

  write("mine.stencil", replaced(fast_stencil(), "t[c,k] + 1", "t[c,k] + 1234.5"));
  fine("run mine.stencil" + quick);
  const Reply reply = call("report --out second", "PATH=/nowhere");
  EXPECT_EQ(reply.status, 0) << reply;
  EXPECT_THAT(reply.err, HasSubstr("no plots"));
  EXPECT_THAT(read("second/index.html"), AllOf(HasSubstr("the previous run: run 1"), HasSubstr("no plots"),
                                               ContainsRegex("<ins>[^<]*1234\\.5"), HasSubstr("2 runs; the ring")));
  fine("report 2 --baseline main --out third");
  EXPECT_THAT(read("third/index.html"), HasSubstr("the baseline &#39;main&#39;: run 1"));

  EXPECT_THAT(refusal("plot --out none", "PATH=/nowhere"), HasSubstr("gnuplot"));
  EXPECT_THAT(call("doctor", "PATH=/nowhere").out, ContainsRegex("absent +gnuplot"));
  EXPECT_THAT(refusal("report --baseline mian --out none"), HasSubstr("Did you mean 'main'?"));
  EXPECT_THAT(refusal("report 9 --out none"), HasSubstr("9"));
  EXPECT_THAT(refusal("report --out mine.stencil"), HasSubstr("is not a folder"));
  EXPECT_FALSE(has("none"));
}

TEST_F(Cli, ImportStatesConditionsAndChangesThemOnlyWhenTold) {
  write("icon.csv", "name,time_ms\ntimer=1,2\nother,3\n");
  write("names.txt", "\xEF\xBB\xBF# ICON's timers\r\n\r\ntimer=1 = mine.default  # the whole step\r\n");
  write("bad.txt", "other=a\ntimer\n");
  EXPECT_THAT(refusal("import icon.csv --map othr=mine"), HasSubstr("Did you mean 'other'?"));
  EXPECT_THAT(refusal("import icon.csv --map-file bad.txt"), HasSubstr("bad.txt: line 2: expected NAME=STENCIL"));
  EXPECT_THAT(refusal("import icon.csv --map other=a --map other=b"), HasSubstr("already mapped to 'a'"));
  EXPECT_THAT(refusal("import icon.csv --map 'o*=a' --map '*r=b'"), HasSubstr("matches both"));
  EXPECT_THAT(refusal("import icon.csv --map-file /dev/null"), HasSubstr("/dev/null: "));
  EXPECT_THAT(refusal("import icon.csv --grid absent.nc"), HasSubstr("absent.nc"));
  EXPECT_THAT(refusal("import icon.csv --directives cuda"), HasSubstr("openacc"));
  EXPECT_FALSE(has("results"));

  fine("import icon.csv --grid r02b01 --levels 64 --map-file names.txt");
  EXPECT_THAT(fine("import icon.csv"), HasSubstr("already stored as run 1."));
  EXPECT_THAT(refusal("import icon.csv --grid ch1"), AllOf(HasSubstr("--grid 'R2B1'"), HasSubstr("--replace")));
  fine("import icon.csv --grid ch1 --device h100 --replace");
  fine("report --out site");
  EXPECT_THAT(read("site/index.html"),
              AllOf(HasSubstr("Device: h100. Grid: ch1, 64 levels."), HasSubstr("<dd>mine.default</dd>")));
}

TEST_F(Cli, PlotWritesEachFormatAndRefusesARatioAcrossDevices) {
  SKIP_WITHOUT_GNUPLOT();
  fine("run mine.stencil --set factor=1,2,3" + quick);
  const std::string listing = fine("plot --out \"it's \\`here\\`\"");
  EXPECT_THAT(listing, AllOf(HasSubstr("/sweep-factor-mine.default-cpu-R2B1-L64-warm"), HasSubstr("Left out: fusion: "),
                             HasSubstr("no stencil has both a time and a reference time")));
  for (const char* extension : {"svg", "png", "pdf", "csv", "gp"})
    EXPECT_GT(read(listing.substr(0, listing.find('{')) + extension).size(), 300) << extension;
  EXPECT_THAT(refusal("plot --history nothing"), HasSubstr("matches no timed case"));

  write("icon.csv", "name,time_ms\nmine,2\n");
  fine("import icon.csv --grid R2B1 --levels 64 --device h100 --directives OpenACC");
  EXPECT_THAT(refusal("plot --out none"), HasSubstr("run 2 allows no figure"));
  EXPECT_THAT(refusal("plot --reference 2 --out none"),
              AllOf(HasSubstr("against 'h100'"), HasSubstr("--allow-mismatch")));
  EXPECT_FALSE(has("none"));
  const std::string insisted = fine("plot --reference 2 --allow-mismatch --out talk");
  EXPECT_THAT(read(insisted.substr(0, insisted.find('{')) + "svg"),
              AllOf(HasSubstr("Speedup over the OpenACC times of run 2"), HasSubstr("NOT LIKE FOR LIKE")));
}

TEST_F(Cli, PlotSetsOneImportedFileOverAnotherForATalk) {
  SKIP_WITHOUT_GNUPLOT();
  write("dace.csv", "name,time_ms\nvn.default,2\nw,1\nlone,1\n");
  write("icon.csv", "name,time_ms\nvn.default,3\nw,4\n");
  fine("import dace.csv");
  EXPECT_THAT(refusal("plot dace.csv --reference icon.csv"), HasSubstr("icon.csv: the file has not been imported"));
  fine("import icon.csv");
  EXPECT_EQ(fine("plot --reference 2 --out plain"), "plain/speedup.{svg,png,pdf,csv,gp}\n");
  fine("plot dace.csv --reference ./icon.csv --out talk --title 'On `GPUs`' --sort --skip-empty --short-names");
  EXPECT_THAT(read("talk/speedup.csv"),
              AllOf(ContainsRegex("\"w\",\"dace.csv\",4,.*\"vn\",\"dace.csv\",1.5,"), Not(HasSubstr("lone"))));
  EXPECT_THAT(read("talk/speedup.svg"), AllOf(HasSubstr("On `GPUs`"), HasSubstr("Speedup of dace.csv over icon.csv")));
  EXPECT_THAT(refusal("plot --reference 2 --figure speedups"), HasSubstr("Did you mean 'speedup'?"));
  EXPECT_THAT(refusal("plot --over foreign"), HasSubstr("no implementation 'foreign'"));
}

TEST_F(Cli, ExplainBreaksItsLongLines) {
  const std::string text = fine("explain apply_diffusion_to_vn.lam --grid R2B0");
  EXPECT_THAT(split(text, '\n'), ::testing::Each(::testing::SizeIs(::testing::Le(100))));
  EXPECT_THAT(text, HasSubstr("z_nabla4_e2 into vn?"));
}

}  // namespace
}  // namespace stencilbench
