#include "diagnosis.hpp"

#include <plugpu/doctor.hpp>
#include <string>
#include <string_view>

#include "devices.hpp"
#include "json_output.hpp"
#include "text/table.hpp"
#include "text/units.hpp"

namespace plugpu::command {
namespace {

void add_fix(Table& table, std::string_view fix) {
  if (!fix.empty()) {
    table.add_note("Fix: " + std::string(fix));
  }
}

std::string folders_section(const Report& report) {
  Table table({{"FOLDER"}, {"FROM"}, {"PATH"}});
  for (const Report::FolderRow& row : report.folders) {
    table.add_row({row.searched ? Table::Cell{"searched", Style::good}
                                : Table::Cell{"skipped", Style::caution},
                   {row.origin == "plugin_path" ? "PLUGPU_PLUGIN_PATH" : row.origin},
                   {row.path}});
    table.add_note(row.reason, Style::faint);
    add_fix(table, row.fix);
  }
  return table.render();
}

Style style_of_verdict(std::string_view verdict) {
  if (verdict == "loaded") {
    return Style::good;
  }
  return verdict == "rejected" ? Style::bad : Style::caution;
}

std::string plugins_section(const Report& report) {
  if (report.plugins.empty()) {
    return paragraph("No file in these folders is named plugpu-BACKEND.so.", 0, Style::bad);
  }
  Table table({{"PLUGIN"}, {"BACKEND"}, {"VERSION"}, {"FILE"}});
  for (const Report::PluginRow& row : report.plugins) {
    table.add_row(
        {{row.verdict, style_of_verdict(row.verdict)}, {row.backend}, {row.version}, {row.path}});
    table.add_note(row.reason, Style::faint);
    add_fix(table, row.fix);
  }
  return table.render();
}

std::string backends_section(const Report& report) {
  Table table = make_backend_table();
  for (const Report::BackendRow& row : report.backends) {
    add_backend_row(
        table,
        {.name = row.name,
         .status = static_cast<plugpu_status>(row.status),
         .reason = row.reason,
         .plugin = row.path,
         .device_count = row.device_count,
         .driver_version = version_text(row.driver_version.major, row.driver_version.minor),
         .runtime_version = version_text(row.runtime_version.major, row.runtime_version.minor)});
    add_fix(table, row.fix);
  }
  return table.render();
}

std::string libraries_section(const Report& report) {
  Table table({{"BACKEND"}, {"LIBRARY"}, {"VERSION"}, {"FILE"}});
  for (const Report::LibraryRow& row : report.libraries) {
    const bool detail_is_version = !row.path.empty() && row.detail.find(' ') == std::string::npos;
    table.add_row(
        {{row.backend},
         {row.name},
         {detail_is_version ? row.detail : ""},
         row.path.empty() ? Table::Cell{"not found", Style::caution} : Table::Cell{row.path}});
    table.add_note(detail_is_version ? "" : row.detail, Style::faint);
  }
  return table.render();
}

std::string variables_section(const Report& report) {
  Table table({{"READ BY"}, {"VARIABLE"}});
  for (const Report::VariableRow& row : report.variables) {
    table.add_row({{!row.backend.empty() ? row.backend : "plugpu"}, {row.name + '=' + row.value}});
    table.add_note(row.effect, Style::faint);
  }
  return table.render();
}

std::string doctor_text(const Report& report) {
  std::string text =
      folders_section(report) + '\n' + plugins_section(report) + '\n' + backends_section(report);
  if (!report.libraries.empty()) {
    text += '\n' + libraries_section(report);
  }
  if (!report.variables.empty()) {
    text += '\n' + variables_section(report);
  }
  for (const std::string& note : report.notes) {
    text += '\n' + paragraph(note, 0, Style::caution);
  }
  return text;
}

}  // namespace

void run_doctor(Format format) {
  show_progress(0, 1, "examining plugins and drivers");
  const Report report = doctor();
  print(format == Format::json ? json_document(report) : doctor_text(report));
}

}  // namespace plugpu::command
