#include "json_output.hpp"

#include <plugpu/c/error.h>
#include <plugpu/c/version.h>

#include <nlohmann/json.hpp>
#include <plugpu/doctor.hpp>

#include "bench.hpp"
#include "check/results.hpp"
#include "devices.hpp"
#include "text/units.hpp"

namespace plugpu::command {
namespace {

using Json = nlohmann::ordered_json;

// ASCII only, so that C1 controls are escapes too. Bytes that are not UTF-8 become U+FFFD.
std::string serialize(const Json& document) {
  constexpr int indent = 2;
  constexpr bool ensure_ascii = true;
  return document.dump(indent, ' ', ensure_ascii, Json::error_handler_t::replace) + '\n';
}

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json size_or_null(std::optional<std::uint64_t> size) {
  return size ? Json(*size) : Json();
}

Json json_of(const ListedBackend& backend) {
  return {{"name", backend.name},
          {"available", backend.status == PLUGPU_OK},
          {"status", plugpu_status_name(backend.status)},
          {"reason", backend.reason},
          {"device_count", backend.device_count},
          {"accelerator", backend.accelerator},
          {"plugin", text_or_null(backend.plugin)},
          {"driver_version", text_or_null(backend.driver_version)},
          {"runtime_version", text_or_null(backend.runtime_version)}};
}

Json json_of_kind(plugpu_device_kind kind) {
  switch (kind) {
    case 0:  // The device could not be asked.
      return {};
    case PLUGPU_DEVICE_KIND_CPU:
      return "cpu";
    case PLUGPU_DEVICE_KIND_GPU:
      return "gpu";
    default:
      return "other";
  }
}

Json json_of(const ListedDevice& device) {
  const plugpu_device_info& info = device.info;
  return {{"id", device.id},
          {"backend", device.backend},
          {"index", device.index},
          {"name", std::string(info.name)},
          {"kind", json_of_kind(info.kind)},
          {"memory_total", size_or_null(device.memory_total)},
          {"memory_free", size_or_null(device.memory_free)},
          {"max_allocation", info.max_allocation != 0 ? Json(info.max_allocation) : Json()},
          {"architecture", text_or_null(info.architecture)},
          {"uuid", text_or_null(info.uuid)},
          {"pci_address", text_or_null(info.pci_address)},
          {"integrated", (info.flags & PLUGPU_DEVICE_INTEGRATED) != 0},
          {"multiprocessor_count", info.multiprocessor_count},
          {"warp_size", info.warp_size},
          {"max_threads_per_block", info.max_threads_per_block},
          {"error", text_or_null(device.error)}};
}

Json json_of(const Report::FolderRow& row) {
  return {{"path", row.path},
          {"origin", row.origin},
          {"searched", row.searched},
          {"reason", row.reason},
          {"fix", row.fix}};
}

Json json_of(const Report::PluginRow& row) {
  return {{"path", row.path},     {"backend", row.backend}, {"verdict", row.verdict},
          {"reason", row.reason}, {"fix", row.fix},         {"version", text_or_null(row.version)}};
}

Json json_of(const Report::BackendRow& row) {
  return {{"name", row.name},
          {"available", row.status == Status::ok},
          {"status", to_string(row.status)},
          {"reason", row.reason},
          {"fix", row.fix},
          {"device_count", row.device_count},
          {"plugin", text_or_null(row.path)},
          {"driver_version",
           text_or_null(version_text(row.driver_version.major, row.driver_version.minor))},
          {"runtime_version",
           text_or_null(version_text(row.runtime_version.major, row.runtime_version.minor))}};
}

Json json_of(const Report::LibraryRow& row) {
  return {{"backend", row.backend},
          {"name", row.name},
          {"path", text_or_null(row.path)},
          {"detail", row.detail}};
}

Json json_of(const Report::VariableRow& row) {
  return {{"name", row.name},
          {"value", row.value},
          {"backend", text_or_null(row.backend)},
          {"effect", row.effect}};
}

Json json_of(const std::string& note) {
  return note;
}

Json json_of(const CaseResult& result) {
  return {{"name", result.which->name()},
          {"result", conformance::verdict_name(result.run.outcome.verdict)},
          {"reason", result.run.outcome.reason},
          {"output", result.run.output},
          {"seconds", result.run.seconds}};
}

Json json_of(const Measurement& measurement) {
  const auto figure = [&](double value) { return measurement.samples > 0 ? Json(value) : Json(); };
  return {{"id", measurement.id},
          {"title", measurement.title},
          {"unit", measurement.unit},
          {"median", figure(measurement.median)},
          {"lowest", figure(measurement.lowest)},
          {"highest", figure(measurement.highest)},
          {"samples", measurement.samples},
          {"error", text_or_null(measurement.error)}};
}

template <class Row>
Json array_of(const std::vector<Row>& rows) {
  Json array = Json::array();
  for (const Row& row : rows) {
    array.push_back(json_of(row));
  }
  return array;
}

}  // namespace

std::string json_document(const Listing& listing) {
  return serialize(
      {{"backends", array_of(listing.backends)}, {"devices", array_of(listing.devices)}});
}

std::string json_document(const Report& report) {
  return serialize({{"version", plugpu_version_string()},
                    {"folders", array_of(report.folders)},
                    {"plugins", array_of(report.plugins)},
                    {"backends", array_of(report.backends)},
                    {"libraries", array_of(report.libraries)},
                    {"variables", array_of(report.variables)},
                    {"notes", array_of(report.notes)}});
}

std::string json_document(const CheckResults& results) {
  return serialize({{"ok", results.passed()},
                    {"error", text_or_null(results.error)},
                    {"device", text_or_null(results.device)},
                    {"device_name", text_or_null(results.device_name)},
                    {"plugin", text_or_null(results.plugin)},
                    {"passed", results.count(conformance::Verdict::passed)},
                    {"failed", results.count(conformance::Verdict::failed)},
                    {"skipped", results.count(conformance::Verdict::skipped)},
                    {"cases", array_of(results.cases)}});
}

std::string json_document(const BenchResults& results) {
  return serialize({{"device", results.device},
                    {"device_name", results.device_name},
                    {"bytes", results.bytes},
                    {"measurements", array_of(results.measurements)}});
}

}  // namespace plugpu::command
