#include "modules/build.hpp"

#include <plugpu/kernel/cpu_abi.cuh>
#include <plugpu/sdk/error.hpp>
#include <plugpu/sdk/line_directive.hpp>
#include <plugpu/sdk/record.hpp>

#include <algorithm>
#include <charconv>
#include <functional>
#include <numeric>

#include "base/demangling.hpp"
#include "modules/compiler_options.hpp"
#include "modules/image.hpp"
#include "modules/survey.hpp"
#include "modules/system_compiler.hpp"
#include "modules/table_source.hpp"
#include "modules/target.hpp"

namespace plugpu::cpu {
namespace {

Target target_named(std::string_view name) {
  if (const std::optional<Target> target = Target::named(name)) {
    return *target;
  }
  if (!name.starts_with("cpu-")) {
    throw sdk::Error(PLUGPU_WRONG_DEVICE, std::string(name) + " is not a target of the CPU");
  }
  throw sdk::Error(PLUGPU_INVALID_ARGUMENT,
                   "cannot compile for " + std::string(name) +
                       " on this machine. Its targets are \"cpu\", and such as " +
                       Target::best_here(32).name());
}

// From what -fstack-usage wrote: a line for each function, with its bytes after the first tab. It
// does not say who calls whom, so this takes the largest few to be on the stack together.
std::uint64_t frame_bytes(std::string_view usage) {
  constexpr std::size_t most_nested = 16;
  std::vector<std::uint64_t> frames;
  for (auto tab = usage.find('\t'); tab != std::string_view::npos;
       tab = usage.find('\t', usage.find('\n', tab))) {
    std::from_chars(usage.data() + tab + 1, usage.data() + usage.size(), frames.emplace_back());
  }
  std::ranges::sort(frames, std::greater());
  frames.resize(most_nested);
  return std::accumulate(frames.begin(), frames.end(), std::uint64_t{0});
}

// NVRTC and hiprtc refuse too much of it as they compile, too.
void check_static_shared_memory(const Survey& survey) {
  for (const Survey::Kernel& kernel : survey.kernels) {
    if (kernel.static_shared_memory > PLUGPU_CPU_SHARED_MEMORY) {
      throw sdk::Error(PLUGPU_COMPILE_FAILED, "a block can have " +
                                                  std::to_string(PLUGPU_CPU_SHARED_MEMORY) +
                                                  " bytes of shared memory, not the " +
                                                  std::to_string(kernel.static_shared_memory) +
                                                  " of " + core::demangled(kernel.symbol));
    }
  }
}

// See Note [Two passes].
class Build {
 public:
  Build(const Target& target, const plugpu_compile_arguments& arguments)
      : target_(target),
        arguments_(arguments),
        listed_(arguments.kernels, arguments.kernel_count),
        source_(sdk::detail::line_directive(arguments.name) + arguments.source +
                instantiations(listed_)),
        options_(compiler_options(target, {arguments.options, arguments.option_count})) {
    for (const plugpu_source_header& header :
         std::span(arguments.headers, arguments.header_count)) {
      folder_.write(std::string("include/") + header.name,
                    sdk::detail::line_directive(header.name) + header.text);
    }
    options_.insert(options_.begin(), {"-I" + folder_.path_of("include"), "-include",
                                       folder_.path_of("include/plugpu/kernel/cpu_loop.cuh"),
                                       "-ffile-prefix-map=" + folder_.path() + "=plugpu"});
  }

  void run() {
    const Survey survey = read_survey(compile_survey(), listed_);
    check_static_shared_memory(survey);
    const std::string object = compile_with_table(survey);
    const std::uint64_t frames = frame_bytes(folder_.take("output.su").value_or(""));
    const std::string image =
        encode_image({.object = link(object), .target = target_.name(), .frame_bytes = frames});
    for (std::uint32_t index = 0; index < survey.listed.size(); ++index) {
      arguments_.symbol(arguments_.user, index, survey.listed[index].c_str());
    }
    arguments_.code(arguments_.user, image.data(), image.size());
  }

 private:
  [[nodiscard]] SystemCompiler::Result compile(const std::string& text,
                                               const std::vector<std::string>& more,
                                               std::string_view file = "plugpu-source.cpp") const {
    folder_.write(file, text);
    std::vector<std::string> command = options_;
    command.insert(command.end(), more.begin(), more.end());
    command.insert(command.end(), {"-c", folder_.path_of(file)});
    return compiler_.run(std::move(command), folder_);
  }

  // A source without the prelude may use what NVRTC has built in, such as sqrtf, or may define the
  // prelude's names itself. So it gets the prelude only if it does better with it.
  std::string compile_survey() {
    SystemCompiler::Result result = compile(source_, survey_options());
    if (!result.output && source_.find("plugpu/kernel.cuh") == std::string::npos) {
      source_.insert(0, "#include <plugpu/kernel.cuh>\n");
      SystemCompiler::Result second = compile(source_, survey_options());
      if (second.output || second.messages.size() < result.messages.size()) {
        result = std::move(second);
      }
    }
    return output_of(std::move(result));
  }

  // Most sources need one pass here. Each further one mends what the last stumbled on.
  [[nodiscard]] std::string compile_with_table(Survey survey) const {
    std::vector<std::string> more{"-w", "-fno-access-control", "-fno-lto", "-fstack-usage"};
    if (survey.is_by_gcc) {
      // For an `extern __shared__` in a template, g++ 12 would call an initializer that is null.
      more.emplace_back("-fno-extern-tls-init");
#ifdef __x86_64__
      // And it would call __tls_get_addr in inner loops. See Note [Touching the thread-locals].
      more.emplace_back("-mtls-dialect=gnu2");
#endif
    }
    const auto attempt = [&] { return compile(source_ + table_source(survey), more); };
    SystemCompiler::Result result = attempt();
    // Most `extern "C"` kernels are global and not overloaded.
    if (!result.output && std::ranges::any_of(survey.kernels, [](const Survey::Kernel& kernel) {
          return !kernel.symbol.starts_with("_Z");
        })) {
      learn_c_kernels(survey);
      result = attempt();
    }
    while (!result.output && respell_kernels(survey, result.messages)) {
      if (std::ranges::count(survey.kernels, Survey::Spelling::symbol_and_parameters,
                             &Survey::Kernel::spelling) != 0) {
        more.emplace_back("-D__PLUGPU_CPU_KEEP_KERNELS__");
      }
      result = attempt();
    }
    // g++ refuses a recursive function that is `__forceinline__`, and NVRTC does not.
    if (!result.output && result.messages.find("always_inline") != std::string::npos) {
      more.emplace_back("-D__PLUGPU_CPU_FREE_INLINING__");
      result = attempt();
    }
    return output_of(std::move(result));
  }

  void learn_c_kernels(Survey& survey) const {
    std::vector<std::string> preprocess = survey_options();
    preprocess.insert(preprocess.end(), {"-E", "-w"});
    const std::string text = without_c_linkage(output_of(compile(source_, preprocess)));
    if (const auto object = compile(text, survey_options(), "plugpu-source.ii").output) {
      learn_cpp_symbols(survey, read_survey(*object, {}));
    }
  }

  // Apart from compiling, so that no option adds a sanitizer's runtime, which must be the
  // program's own, or code that sets the floating-point mode of whoever loads it.
  [[nodiscard]] std::string link(const std::string& object) const {
    folder_.write("kernels.o", object);
    std::vector<std::string> command{"-shared", "-Wl,--as-needed", "-Wl,-Bsymbolic",
                                     "-Wl,-z,noexecstack", folder_.path_of("kernels.o")};
    if (std::ranges::none_of(options_, [](auto& it) { return it.starts_with("-fsanitize="); })) {
      command.emplace_back("-Wl,-z,defs");
    }
    return output_of(compiler_.run(std::move(command), folder_));
  }

  [[nodiscard]] std::string output_of(SystemCompiler::Result result) const {
    if (!result.messages.empty()) {
      arguments_.log(arguments_.user, result.messages.c_str());
    }
    if (!result.output) {
      throw sdk::Error(PLUGPU_COMPILE_FAILED, compiler_.path() + " could not compile " +
                                                  arguments_.name + " for " + target_.name());
    }
    return std::move(*result.output);
  }

  Target target_;
  const plugpu_compile_arguments& arguments_;
  std::span<const char* const> listed_;
  std::string source_;
  std::vector<std::string> options_;
  SystemCompiler compiler_;
  WorkFolder folder_;
};

}  // namespace

plugpu_compiler_info identify_compiler(std::string_view target) {
  auto info = sdk::make_record<plugpu_compiler_info>();
  if (target == "cpu") {
    sdk::write_text(info.targets,
                    Target{.warp_size = 32}.name() + ' ' + Target{.warp_size = 64}.name());
  } else {
    sdk::write_text(info.targets, target_named(target).name());
  }
  sdk::write_text(info.identity, PLUGPU_PLUGIN_VERSION " " + SystemCompiler().identity());
  return info;
}

void build_image(std::string_view target, const plugpu_compile_arguments& arguments) {
  Build(target_named(target), arguments).run();
}

}  // namespace plugpu::cpu
