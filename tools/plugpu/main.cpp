#include <plugpu/c/version.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <string>

#include "bench.hpp"
#include "check/check.hpp"
#include "check/isolation.hpp"
#include "devices.hpp"
#include "diagnosis.hpp"
#include "exit_code.hpp"
#include "text/terminal.hpp"

namespace plugpu::command {
namespace {

constexpr std::size_t help_column = 24;
constexpr std::size_t most_jobs = 256;
constexpr double longest_seconds = 1e6;

constexpr const char* main_footer = R"(Examples:
  plugpu devices                  What can I run on?
  plugpu doctor                   Why is my GPU not there?
  plugpu check cuda               Does this backend behave as it must?
  plugpu bench gpu:0              How fast is it?
  plugpu check --help             The options of one command

Exit codes:
  0  success
  1  a case or an operation failed, or the output could not be written
  2  the command line is wrong
  3  there is no such device, or the plugin file was rejected

See 'man plugpu' for the JSON keys and the environment variables.)";

constexpr const char* devices_footer = R"(Examples:
  plugpu devices
  plugpu devices --json | jq -r '.devices[].id'
  PLUGPU_BACKENDS=cuda plugpu devices)";

constexpr const char* doctor_footer = R"(Examples:
  plugpu doctor
  plugpu doctor --json | jq '.plugins[] | select(.verdict == "rejected")'
  PLUGPU_PLUGIN_PATH=/opt/acme/plugins plugpu doctor)";

constexpr const char* check_footer = R"(Examples:
  plugpu check hip
  plugpu check cuda:1 --peer hip:0
  plugpu check build/plugpu-acme.so --case events: --case copies:

Exits with 0 only if there was a device, and every case that applies passed.)";

constexpr const char* bench_footer = R"(Examples:
  plugpu bench
  plugpu bench cuda:1 --size 1GiB --json)";

// CLI::Range would let NaN through.
CLI::Validator seconds_validator() {
  return {[](const std::string& text) {
            const double seconds = std::strtod(text.c_str(), nullptr);
            return seconds > 0 && seconds <= longest_seconds
                       ? std::string()
                       : "'" + text + "' is not a number of seconds above 0 and up to a million";
          },
          ""};
}

// Leaves out which options exclude each other: that crowds the help, and the error says it.
class BriefFormatter : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_size() == 0 ? "" : ' ' + option->get_type_name();
  }
};

class CommandLine {
 public:
  CommandLine() {
    app_.formatter(std::make_shared<BriefFormatter>());
    app_.get_formatter()->column_width(help_column);
    app_.get_formatter()->label("SUBCOMMAND", "COMMAND");
    app_.set_help_flag("-h,--help", "Show this help");
    app_.set_version_flag("-V,--version", std::string("plugpu ") + plugpu_version_string(),
                          "Show the version");
    app_.require_subcommand(0, 1);
    add_command("devices", "List the devices and backends", devices_footer)->callback([this] {
      list_devices(format_);
    });
    add_command("doctor", "Explain why each plugin loads or does not", doctor_footer)
        ->callback([this] { run_doctor(format_); });
    add_check();
    add_bench();
    app_.footer(main_footer);
  }

  ExitCode run(int count, char** arguments) {
    try {
      app_.parse(count, arguments);
    } catch (const CLI::CallForHelp&) {
      print(app_.help());
      return ExitCode::success;
    } catch (const CLI::CallForVersion& version) {
      print(std::string(version.what()) + '\n');
      return ExitCode::success;
    } catch (const CLI::ParseError& error) {
      throw Stop(ExitCode::usage, std::string(error.what()) + "\nTry 'plugpu --help'.");
    }
    if (app_.get_subcommands().empty()) {
      throw Stop(ExitCode::usage,
                 "name a command: devices, doctor, check or bench\nTry 'plugpu --help'.");
    }
    return exit_code_;
  }

 private:
  CLI::App* add_command(const char* name, const char* summary, const char* footer) {
    CLI::App* command = app_.add_subcommand(name, summary)->group("Commands")->footer(footer);
    command->add_flag_callback(
        "--json", [this] { format_ = Format::json; }, "Write JSON");
    return command;
  }

  void add_check() {
    CLI::App* check =
        add_command("check", "Run the conformance cases on a backend or a file", check_footer);
    check
        ->add_option("TARGET", check_.target, "A backend (cuda), a device (gpu:1) or a plugin file")
        ->type_name("");
    check
        ->add_flag_callback(
            "--tap", [this] { format_ = Format::tap; }, "Write TAP")
        ->excludes("--json");
    check->add_option("-d,--device", check_.device, "Check the device of this index (default 0)")
        ->check(CLI::Range(0, INT32_MAX).description(""))
        ->type_name("N");
    check->add_option("--peer", check_.peer, "The device of another backend (default cpu:0)")
        ->type_name("DEVICE");
    check->add_option("-c,--case", check_.only, "Run only the cases with TEXT in their names")
        ->allow_extra_args(false);
    check->add_option("--skip", check_.skip, "Skip the cases with TEXT in their names")
        ->allow_extra_args(false);
    check->add_option("-t,--timeout", check_.timeout_seconds, "Each case's deadline (default 60)")
        ->check(seconds_validator())
        ->type_name("SECONDS");
    check->add_option("-j,--jobs", check_.jobs, "Run this many cases at once (default 4)")
        ->check(CLI::Range(std::size_t{1}, most_jobs).description(""))
        ->type_name("N");
    const CLI::Option* list = check->add_flag("--list")
                                  ->description("List the cases, and run none")
                                  ->excludes("--json", "--tap");
    check->callback([this, list] {
      if (list->count() > 0) {
        list_cases(check_);
      } else if (check_.target.empty()) {
        throw CLI::RequiredError("a backend or a plugin file to check");
      } else {
        exit_code_ = run_check(check_, format_);
      }
    });
  }

  void add_bench() {
    constexpr bool kilo_is_1000 = true;
    CLI::App* bench =
        add_command("bench", "Measure copies, latency and random numbers", bench_footer);
    bench->add_option("DEVICE", bench_.device, "The device (default: the first GPU, or the CPU)")
        ->type_name("");
    bench->add_option("--size", bench_.bytes, "Of each array (default 256MiB, if there is room)")
        ->transform(CLI::AsSizeValue(kilo_is_1000).description(""))
        ->check(CLI::Range(std::uint64_t{sizeof(float)}, std::uint64_t{INT64_MAX}).description(""))
        ->type_name("SIZE");
    bench->add_option("--time", bench_.seconds_each, "Spent on each measurement (default 0.25)")
        ->check(seconds_validator())
        ->type_name("SECONDS");
    bench->callback([this] { run_bench(bench_, format_); });
  }

  CLI::App app_{"Lists, diagnoses, checks and measures the devices that plugpu finds.", "plugpu"};
  Format format_ = Format::text;
  CheckOptions check_;
  BenchOptions bench_;
  ExitCode exit_code_ = ExitCode::success;
};

}  // namespace
}  // namespace plugpu::command

int main(int argc, char** argv) {
  namespace command = plugpu::command;
  command::claim_stdout();
  try {
    return static_cast<int>(command::CommandLine().run(argc, argv));
  } catch (const command::Interrupted& interrupted) {
    command::erase_progress();
    std::raise(interrupted.signal);
  } catch (const command::Stop& stop) {
    command::print_error(stop.what());
    return static_cast<int>(stop.code());
  } catch (const std::exception& error) {
    command::print_error(error.what());
  }
  return static_cast<int>(command::ExitCode::failure);
}
