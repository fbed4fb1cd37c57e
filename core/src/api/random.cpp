#include <cstring>
#include <plugpu/sdk/float_environment.hpp>

#include "api/objects.hpp"
#include "ops/distribution.hpp"
#include "ops/draw.hpp"
#include "platform/entropy.hpp"

using namespace plugpu::core;

namespace {

Generator read_generator(const plugpu_generator* stored) {
  Generator generator;
  std::memcpy(static_cast<void*>(&generator), &required(stored, "generator"), sizeof generator);
  if (generator.tag != Generator::expected_tag) {
    fail(PLUGPU_INVALID_HANDLE, "the generator has not been initialized");
  }
  if (generator.shared != nullptr) {
    running(*generator.shared->backend);
  }
  return generator;
}

void write_generator(plugpu_generator* stored, const Generator& generator, const char* name) {
  std::memcpy(&required(stored, name), &generator, sizeof generator);
}

GeneratorState state_of_generator(const plugpu_generator* stored) {
  Generator generator = read_generator(stored);
  return *OpenGenerator(generator);
}

// Threads may share one handle to a default generator, so that is never written. Only what reaches
// a plugin is refused inside a host function.
template <typename Change>
plugpu_status change_generator(const char* operation, plugpu_generator* stored, Change change) {
  return host_entry(operation, [&] {
    Generator generator = read_generator(stored);
    if (generator.shared != nullptr && HostFunctionScope::active()) {
      refuse_in_host_function();
    }
    change(generator);
    if (generator.shared == nullptr) {
      write_generator(stored, generator, "generator");
    }
  });
}

void draw_values(Generator& generator, plugpu_draw request, plugpu_device device, void* values,
                 size_t count) {
  if (device != PLUGPU_HOST && HostFunctionScope::active()) {
    refuse_in_host_function();
  }
  const Place destination = place_of(device, values);
  request.count = count;
  if (count != 0) {
    draw(generator, request, destination);
  }
}

// Parameters are converted and judged alike whatever rounding or flushing the program has set.
template <typename Real>
plugpu_draw described(plugpu_draw (*distribution)(plugpu_type, double, double), plugpu_type type,
                      Real a, Real b) {
  const plugpu::sdk::DefaultFloatEnvironment environment;
  const volatile Real first = a;  // Or widening a subnormal float could come before.
  const volatile Real second = b;
  return distribution(type, first, second);
}

}  // namespace

plugpu_status plugpu_generator_init(plugpu_generator* generator, uint64_t seed,
                                    uint64_t subsequence) {
  return host_entry(__func__, [&] {
    write_generator(generator, {.own = {.seed = seed, .subsequence = subsequence}}, "generator");
  });
}

plugpu_status plugpu_device_default_generator(plugpu_device device, plugpu_generator* generator) {
  return host_entry(__func__, [&] {
    write_generator(generator, {.shared = &from_handle(device), .own = {}}, "generator");
  });
}

plugpu_status plugpu_generator_snapshot(const plugpu_generator* generator,
                                        plugpu_generator* snapshot) {
  return host_entry(__func__, [&] {
    write_generator(snapshot, {.own = state_of_generator(generator)}, "snapshot");
  });
}

plugpu_status plugpu_generator_get(const plugpu_generator* generator, uint64_t* seed,
                                   uint64_t* subsequence, uint64_t* offset) {
  return host_entry(__func__, [&] {
    const GeneratorState state = state_of_generator(generator);
    for (const auto& [output, value] :
         {std::pair(seed, state.seed), std::pair(offset, state.offset),
          std::pair(subsequence, state.subsequence)}) {
      if (output != nullptr) {
        *output = value;
      }
    }
  });
}

plugpu_status plugpu_generator_manual_seed(plugpu_generator* generator, uint64_t seed) {
  return change_generator(__func__, generator, [&](Generator& one) { manual_seed(one, seed); });
}

plugpu_status plugpu_generator_seed_from_entropy(plugpu_generator* generator, uint64_t* seed) {
  return change_generator(__func__, generator, [&](Generator& one) {
    const std::uint64_t chosen = system_entropy();
    manual_seed(one, chosen);
    if (seed != nullptr) {
      *seed = chosen;
    }
  });
}

plugpu_status plugpu_generator_set_subsequence(plugpu_generator* generator, uint64_t subsequence) {
  return change_generator(__func__, generator, [&](Generator& one) {
    OpenGenerator {
      one
    } -> subsequence = subsequence;
  });
}

plugpu_status plugpu_generator_set_offset(plugpu_generator* generator, uint64_t offset) {
  return change_generator(__func__, generator, [&](Generator& one) {
    OpenGenerator {
      one
    } -> offset = offset;
  });
}

plugpu_status plugpu_generator_skip(plugpu_generator* generator, uint64_t count) {
  return change_generator(__func__, generator, [&](Generator& one) { take_values(one, count); });
}

plugpu_status plugpu_generator_bits(plugpu_generator* generator, plugpu_device device,
                                    uint32_t* values, size_t count) {
  return change_generator(__func__, generator, [&](Generator& one) {
    draw_values(one, bits_distribution(), device, values, count);
  });
}

plugpu_status plugpu_generator_uniform_f32(plugpu_generator* generator, plugpu_device device,
                                           float* values, size_t count, float low, float high) {
  return change_generator(__func__, generator, [&](Generator& one) {
    draw_values(one, described(uniform_distribution, PLUGPU_TYPE_FLOAT32, low, high), device,
                values, count);
  });
}

plugpu_status plugpu_generator_normal_f32(plugpu_generator* generator, plugpu_device device,
                                          float* values, size_t count, float mean,
                                          float deviation) {
  return change_generator(__func__, generator, [&](Generator& one) {
    draw_values(one, described(normal_distribution, PLUGPU_TYPE_FLOAT32, mean, deviation), device,
                values, count);
  });
}

plugpu_status plugpu_generator_uniform(plugpu_generator* generator, plugpu_device device,
                                       plugpu_type type, void* values, size_t count, double low,
                                       double high) {
  return change_generator(__func__, generator, [&](Generator& one) {
    draw_values(one, described(uniform_distribution, type, low, high), device, values, count);
  });
}

plugpu_status plugpu_generator_normal(plugpu_generator* generator, plugpu_device device,
                                      plugpu_type type, void* values, size_t count, double mean,
                                      double deviation) {
  return change_generator(__func__, generator, [&](Generator& one) {
    draw_values(one, described(normal_distribution, type, mean, deviation), device, values, count);
  });
}

plugpu_status plugpu_generator_save(const plugpu_generator* generator, void* bytes, size_t capacity,
                                    size_t* size) {
  return host_entry(__func__, [&] {
    const auto saved = encode_generator(state_of_generator(generator));
    required(size, "size") = saved.size();
    if (bytes == nullptr) {
      return;
    }
    if (capacity < saved.size()) {
      fail(PLUGPU_INVALID_ARGUMENT, "a generator's state needs {} bytes, and there is room for {}",
           saved.size(), capacity);
    }
    std::memcpy(bytes, saved.data(), saved.size());
  });
}

plugpu_status plugpu_generator_load(plugpu_generator* generator, const void* bytes, size_t size) {
  return change_generator(__func__, generator, [&](Generator& one) {
    const GeneratorState state =
        decode_generator({static_cast<const std::byte*>(bytes), bytes != nullptr ? size : 0});
    *OpenGenerator{one} = state;
  });
}

plugpu_status plugpu_backend_manual_seed(plugpu_backend backend, uint64_t seed) {
  return entry(__func__, [&] {
    Backend& record = from_handle(backend);
    if (try_start(record)) {
      Generator generator{.shared = &current_device(record), .own = {}};
      manual_seed(generator, seed);
    }
  });
}

plugpu_status plugpu_backend_manual_seed_all(plugpu_backend backend, uint64_t seed) {
  return entry(__func__, [&] { manual_seed_all(from_handle(backend), seed); });
}
