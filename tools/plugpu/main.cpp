#include <plugpu/c/version.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <string>

#include "bench.hpp"
#include "check/check.hpp"
#include "check/isolation.hpp"
#include "compile.hpp"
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
  plugpu compile k.cu -t sm_90 -t gfx90a -t cpu -o k.plugpu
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

constexpr const char* compile_footer = R"(Targets:
  sm_90, compute_80    machine code or PTX for NVIDIA's GPUs; needs NVRTC
  gfx90a               code for AMD's GPUs; needs hiprtc
  cpu                  code for processors like this one; needs a C++ compiler
  source               the source itself, for a device that nothing else fits

Examples:
  plugpu compile k.cu --target sm_90 --target gfx90a --target cpu -o k.plugpu
  plugpu compile k.cu -t sm_80 -k 'scale<float>' -o k.plugpu -- --use_fast_math
  plugpu compile k.cu -t cpu --embed kernels -o kernels.h --depfile kernels.d)";

CLI::Validator identifier_validator() {
  return {[](const std::string& text) {
            const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
            return !text.empty() && std::ranges::all_of(text, is_word) &&
                           std::isdigit(static_cast<unsigned char>(text.front())) == 0
                       ? std::string()
                       : "'" + text + "' is not a name that C allows";
          },
          ""};
}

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
    add_compile();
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
                 "name a command: devices, doctor, check, bench or compile\nTry 'plugpu --help'.");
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

  void add_compile() {
    CLI::App* compile = app_.add_subcommand("compile", "Build a bundle of kernels, with no GPU")
                            ->group("Commands")
                            ->footer(compile_footer);
    compile->add_option("SOURCE", compile_.source, "A file of CUDA C++")->required()->type_name("");
    compile->add_option("OPTION", compile_.compiler_options, "After --, for every compiler")
        ->type_name("");
    compile->add_option("-o,--output", compile_.output, "Write the bundle here")
        ->required()
        ->type_name("FILE");
    const auto add_list = [compile](const char* flags, auto& list, const char* type,
                                    const char* help) {
      return compile->add_option(flags, list, help)->allow_extra_args(false)->type_name(type);
    };
    add_list("-t,--target", compile_.targets, "NAME", "Compile for this too")
        ->delimiter(',')
        ->required();
    add_list("-k,--kernel", compile_.kernels, "NAME", "Instantiate this template");
    add_list("-I", folders_, "FOLDER", "Look for included files here");
    add_list("-D", macros_, "NAME[=VALUE]", "Define a macro");
    compile
        ->add_option("--embed", compile_.array_name, "Write a C header with an array of this name")
        ->check(identifier_validator())
        ->type_name("NAME");
    compile->add_option("--depfile", compile_.depfile, "List the included files, for Make or Ninja")
        ->type_name("FILE");
    compile->callback([this] {
      std::vector<std::string>& options = compile_.compiler_options;
      if (!options.empty() && !options.front().starts_with('-')) {
        throw CLI::ValidationError("a bundle has one source: let it #include " + options.front());
      }
      std::ranges::for_each(folders_, [&](const auto& it) { options.push_back("-I" + it); });
      std::ranges::for_each(macros_, [&](const auto& it) { options.push_back("-D" + it); });
      run_compile(compile_);
    });
  }

  CLI::App app_{"Lists, diagnoses, checks and measures devices, and compiles kernels for them.",
                "plugpu"};
  Format format_ = Format::text;
  CheckOptions check_;
  BenchOptions bench_;
  CompileOptions compile_;
  std::vector<std::string> folders_;
  std::vector<std::string> macros_;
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
