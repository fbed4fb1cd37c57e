#include "cuda_hip/compiler.hpp"

#include <sys/stat.h>
#include <plugpu/detail/text.hpp>
#include <plugpu/sdk/host.hpp>
#include <plugpu/sdk/line_directive.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iterator>
#include <memory>
#include <span>
#include <string_view>

#include "cuda_hip/compiler_scope.hpp"
#include "cuda_hip/result.hpp"
#include "cuda_hip/vendor_library.hpp"
#include "platform/kernel_cache.hpp"

namespace plugpu::cuda_hip {
namespace {

// NVRTC and hiprtc share these numbers.
constexpr int compiler_out_of_memory = 1;
constexpr int compiler_invalid_option = 5;
constexpr int compiler_error_in_source = 6;

bool has_option(const std::vector<std::string>& options,
                std::initializer_list<std::string_view> names) {
  return std::any_of(options.begin(), options.end(), [names](const std::string& option) {
    return std::any_of(names.begin(), names.end(),
                       [&option](std::string_view name) { return option.starts_with(name); });
  });
}

// NVRTC takes its long options with one dash too.
void add_option(std::vector<std::string>& options, const CompilerSpec& spec,
                std::string_view option) {
  const auto spelling = std::ranges::find_if(spec.spellings, [option](const OptionSpelling& it) {
    return it.common == option || (it.common.starts_with("--") && it.common.substr(1) == option);
  });
  if (spelling == spec.spellings.end()) {
    options.emplace_back(option);
    return;
  }
  std::ranges::copy_if(spelling->own, std::back_inserter(options),
                       [](const char* word) { return word != nullptr; });
}

}  // namespace

Compiler::Compiler(const CompilerSpec& spec, const sdk::SharedLibrary& library,
                   std::vector<std::string> include_folders)
    : calls_(spec, library),
      path_(real_path(library)),
      include_folders_(std::move(include_folders)),
      lifetime_(spec.name) {
  if (calls_.missing() != nullptr) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, path_ + " has no " + calls_.missing());
  }
  int major = 0;
  int minor = 0;
  check(calls_.version(&major, &minor));
  version_ = std::to_string(major) + "." + std::to_string(minor);
  has_own_cache_ =
      spec.no_cache_option != nullptr && std::array{major, minor} >= spec.no_cache_since;
  // hiprtc has reported the same version for years, so its file's size and time tell builds apart.
  struct stat facts {};
  stat(path_.c_str(), &facts);
  identity_ = version_ + " " + path_ + " " + std::to_string(facts.st_size) + " " +
              std::to_string(facts.st_mtim.tv_sec);
}

std::string Compiler::compile(const plugpu_compile_arguments& arguments,
                              const std::string& target) const {
  Outcome outcome = call_library(arguments, target);
  if (arguments.log != nullptr && !outcome.log.empty()) {
    arguments.log(arguments.user, outcome.log.c_str());
  }
  check(outcome.result);
  if (outcome.code.empty()) {
    throw sdk::Error(PLUGPU_COMPILE_FAILED,
                     std::string(calls_.spec.name) + " makes no machine code with these options");
  }
  for (std::uint32_t index = 0; index < outcome.symbols.size(); ++index) {
    if (arguments.symbol != nullptr && !outcome.symbols[index].empty()) {
      arguments.symbol(arguments.user, index, outcome.symbols[index].c_str());
    }
  }
  sdk::log(PLUGPU_LOG_DEBUG, std::string(arguments.name) + " was compiled by " + path_);
  return std::move(outcome.code);
}

std::string Compiler::compile_built_in(const char* source, const std::string& target) const {
  auto job = sdk::make_record<plugpu_compile_arguments>();
  job.source = source;
  job.name = "plugpu_kernels.cu";
  job.log = [](void* /*user*/, const char* text) { sdk::host().log(PLUGPU_LOG_INFO, text); };

  const std::string key = identity_ + '\n' + target + '\n' + source;
  const core::KernelCache cache(core::KernelCache::folder_for(sdk::setting("cache_dir")));
  if (auto code = cache.find(key)) {
    sdk::log(PLUGPU_LOG_DEBUG, std::string(job.name) + " came from the kernel cache");
    return std::move(*code);
  }
  std::string code = compile(job, target);
  cache.store(key, code);
  return code;
}

std::vector<std::string> Compiler::options_for(const plugpu_compile_arguments& arguments,
                                               const std::string& target) const {
  std::vector<std::string> options;
  for (const char* option : std::span(arguments.options, arguments.option_count)) {
    add_option(options, calls_.spec, option);
  }
  if (!has_option(options,
                  {"-arch", "--gpu-architecture", "--offload-arch", "--amdgpu-target", "-mcpu"})) {
    options.push_back(calls_.spec.architecture_option + target);
  } else if (!calls_.spec.survives_unknown_architecture) {
    throw sdk::Error(PLUGPU_INVALID_ARGUMENT, std::string(calls_.spec.name) + " compiles for " +
                                                  target + " here. Leave the architecture out");
  }
  // The two compilers default to different standards, and a source should work with both.
  if (!has_option(options, {"-std", "--std"})) {
    options.emplace_back("-std=c++17");
  }
  if (calls_.spec.standing_option != nullptr) {
    options.emplace_back(calls_.spec.standing_option);
  }
  for (const std::string& folder : include_folders_) {
    options.push_back("-I" + folder);
  }
  // The compiler's own cache is in the home folder too.
  if (const char* home = std::getenv("HOME");
      has_own_cache_ && home != nullptr && core::is_root_in_users_folder(home)) {
    options.emplace_back(calls_.spec.no_cache_option);
  }
  return options;
}

void* Compiler::create_program(const plugpu_compile_arguments& arguments) const {
  const bool from_files = calls_.spec.compiles_from_files;
  const auto named = [from_files](const char* name, const char* text) {
    return from_files ? sdk::detail::line_directive(name) + text : text;
  };
  std::vector<std::string> texts;
  std::vector<const char*> names;
  for (const plugpu_source_header& header : std::span(arguments.headers, arguments.header_count)) {
    texts.push_back(named(header.name, header.text));
    names.push_back(header.name);
  }
  void* program = nullptr;
  check(calls_.create(&program, named(arguments.name, arguments.source).c_str(),
                      from_files ? "plugpu-source.cu" : arguments.name,
                      static_cast<int>(names.size()), detail::c_texts(texts).data(), names.data()));
  return program;
}

// No callback of the program's may run in here, where a fork would wait for it.
Compiler::Outcome Compiler::call_library(const plugpu_compile_arguments& arguments,
                                         const std::string& target) const {
  const std::vector<std::string> options = options_for(arguments, target);
  const std::span kernels(arguments.kernels, arguments.kernel_count);
  const LibraryLifetime::Call call(lifetime_, LibraryLifetime::Use::compile);
  const CompilerScope scope;
  void* program = create_program(arguments);
  const std::unique_ptr<void*, decltype(calls_.destroy)> owner(&program, calls_.destroy);
  for (const char* kernel : kernels) {
    check(calls_.add_kernel(program, kernel));
  }

  Outcome outcome;
  outcome.result =
      calls_.compile(program, static_cast<int>(options.size()), detail::c_texts(options).data());
  std::size_t size = 0;
  if (calls_.log_size(program, &size) == 0 && size > 1) {
    outcome.log.resize(size);
    if (calls_.log(program, outcome.log.data()) != 0) {
      outcome.log.clear();
    }
  }
  if (outcome.result != 0) {
    return outcome;
  }
  const bool is_ptx = target.starts_with("compute_") && calls_.ptx != nullptr;
  check((is_ptx ? calls_.ptx_size : calls_.code_size)(program, &size));
  outcome.code.resize(size);
  if (size != 0) {
    check((is_ptx ? calls_.ptx : calls_.code)(program, outcome.code.data()));
  }
  for (const char* kernel : kernels) {
    // ROCm 5 knows a name only as its demangler spells it. The core finds the others.
    const char* symbol = nullptr;
    const bool is_known = calls_.kernel_symbol(program, kernel, &symbol) == 0 && symbol != nullptr;
    outcome.symbols.emplace_back(is_known ? symbol : "");
  }
  return outcome;
}

void Compiler::check(int result) const {
  if (result == 0) {
    return;
  }
  plugpu_status status = PLUGPU_VENDOR_ERROR;
  if (result == compiler_error_in_source || result == compiler_invalid_option) {
    status = PLUGPU_COMPILE_FAILED;
  } else if (result == compiler_out_of_memory) {
    status = PLUGPU_OUT_OF_MEMORY;
  }
  const std::string text = std::string(calls_.spec.name) + " failed";
  throw sdk::Error(status, vendor_words(text.c_str(), calls_.error_text(result), result), result);
}

}  // namespace plugpu::cuda_hip
