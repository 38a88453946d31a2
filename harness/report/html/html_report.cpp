#include "report/html/html_report.hpp"

#include <fmt/core.h>

#include "report/escaping.hpp"
#include "report/html/case_entry.hpp"
#include "report/html/markup.hpp"

namespace stencilbench::inline report {
namespace {

constexpr const char* report_style =
#include "report.css.inc"
    ;
constexpr const char* report_script =
#include "report.js.inc"
    ;

constexpr const char* report_page = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>stencilbench: run {run}</title>
<style>{style}</style>
</head>
<body>
<header><h1>stencilbench: run {run}</h1>
<nav><a href="#summary">Summary</a> <a href="#plots">Plots</a> <a href="#table">Cases</a></nav></header>
<main>
<section id="summary">{summary}</section>
<section id="plots"><h2>Plots</h2>{plots}</section>
<section id="table"><h2>Cases</h2>{table}</section>
</main>
<script>{script}</script>
</body>
</html>
)";

std::string picture_markup(const ReportFigure& figure) {
  return fmt::format(R"html(<picture><source media="(max-width: 700px)" srcset="{}">)html"
                     R"html(<source media="(max-width: 1100px)" srcset="{}"><img alt="{}" src="{}"></picture>)html",
                     svg_data_url(figure.svgs.at(0)), svg_data_url(figure.svgs.at(1)), xml_text(figure.title),
                     svg_data_url(figure.svgs.at(2)));
}

std::string plots_section(const ReportContent& content) {
  std::string text;
  for (const ReportFigure& figure : content.figures) {
    text += fmt::format("<details{}><summary>{} {}</summary>{}</details>\n", text.empty() ? " open" : "",
                        xml_text(figure.title), html_element("span", figure.caption, "remark"), picture_markup(figure));
  }
  if (!content.left_out.empty()) {
    const std::string reasons = html_list(content.left_out, "remark");
    text += text.empty() ? reasons : html_details("Figures that this run does not allow", reasons);
  }
  return text;
}

}  // namespace

std::string html_report(const ReportContent& content) {
  const std::vector<CaseEntry> entries = case_entries(content);
  return fmt::format(fmt::runtime(report_page), fmt::arg("run", content.run.info.id), fmt::arg("style", report_style),
                     fmt::arg("summary", summary_section(content, entries)), fmt::arg("plots", plots_section(content)),
                     fmt::arg("table", table_section(content, entries)), fmt::arg("script", report_script));
}

}  // namespace stencilbench::inline report
