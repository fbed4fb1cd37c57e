#include "waits.hpp"

namespace plugpu::python {
namespace {

using Texts = std::initializer_list<std::pair<const char*, std::string_view>>;

nb::dict row_of(Texts texts) {
  nb::dict row;
  for (const auto& [key, text] : texts) {
    row[key] = foreign_text(text);
  }
  return row;
}

nb::dict row_of(const Report::FolderRow& it) {
  nb::dict row =
      row_of({{"path", it.path}, {"origin", it.origin}, {"reason", it.reason}, {"fix", it.fix}});
  row["searched"] = it.searched;
  return row;
}

nb::dict row_of(const Report::PluginRow& it) {
  return row_of({{"path", it.path},
                 {"backend", it.backend},
                 {"verdict", it.verdict},
                 {"reason", it.reason},
                 {"fix", it.fix},
                 {"version", it.version}});
}

nb::dict row_of(const Report::BackendRow& it) {
  nb::dict row = row_of({{"name", it.name},
                         {"status", to_string(it.status)},
                         {"path", it.path},
                         {"reason", it.reason},
                         {"fix", it.fix}});
  row["device_count"] = it.device_count;
  row["driver_version"] = std::pair(it.driver_version.major, it.driver_version.minor);
  row["runtime_version"] = std::pair(it.runtime_version.major, it.runtime_version.minor);
  return row;
}

nb::dict row_of(const Report::LibraryRow& it) {
  return row_of(
      {{"backend", it.backend}, {"name", it.name}, {"path", it.path}, {"detail", it.detail}});
}

nb::dict row_of(const Report::VariableRow& it) {
  return row_of(
      {{"backend", it.backend}, {"name", it.name}, {"value", it.value}, {"effect", it.effect}});
}

nb::list rows_of(const auto& rows) {
  nb::list list;
  for (const auto& row : rows) {
    list.append(row_of(row));
  }
  return list;
}

nb::dict examine() {
  const Report report = without_gil(doctor);
  nb::dict result;
  result["folders"] = rows_of(report.folders);
  result["plugins"] = rows_of(report.plugins);
  result["backends"] = rows_of(report.backends);
  result["libraries"] = rows_of(report.libraries);
  result["variables"] = rows_of(report.variables);
  result["notes"] = report.notes;
  return result;
}

}  // namespace

void bind_doctor(nb::module_& module) {
  module.def("doctor", examine,
             "Why each plugin and backend works or does not, as lists of rows. Drivers run only in "
             "child processes. The command `plugpu doctor` prints the same.");
}

}  // namespace plugpu::python
