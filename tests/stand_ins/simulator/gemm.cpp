#include "simulator/gemm.hpp"

#include <algorithm>
#include <bit>
#include <plugpu/sdk/matrix_product.hpp>
#include <type_traits>

#include "simulator/engine.hpp"
#include "simulator/memory.hpp"
#include "simulator/streams.hpp"

namespace standin {
namespace {

constexpr int cublas_as_stored = 0;
constexpr int hipblas_as_stored = 111;
constexpr int longest_batch = 65'535;

struct Matrices {
  const void* address;
  std::size_t rows;
  std::size_t columns;
  std::size_t row_step;
  std::size_t column_step;
  std::size_t batch_stride;

  [[nodiscard]] std::size_t at(std::size_t row, std::size_t column) const {
    return row * row_step + column * column_step;
  }

  template <class Value>
  [[nodiscard]] Value* values(const Context& context, std::size_t index) const {
    if (rows == 0 || columns == 0) {
      return nullptr;
    }
    Value* first = static_cast<Value*>(const_cast<void*>(address)) + index * batch_stride;
    return reach(context, first, at(rows - 1, columns - 1) + 1);
  }
};

Matrices operand(const GemmMatrices& given, int operation, int rows, int columns) {
  const bool as_stored = operation == cublas_as_stored || operation == hipblas_as_stored;
  require(rows >= 0 && columns >= 0 && given.stride >= std::max(1, as_stored ? rows : columns),
          Code::invalid_value, "a size or a leading dimension is too small");
  const auto size = [](long long value) { return static_cast<std::size_t>(value); };
  return {given.address,
          size(rows),
          size(columns),
          size(as_stored ? 1 : given.stride),
          size(as_stored ? given.stride : 1),
          size(given.batch_stride)};
}

template <class Factor, class Result>
class QueuedGemm {
 public:
  QueuedGemm(const LibraryHandle& handle, const GemmRequest& request)
      : context_(handle.context),
        a_(operand(request.a, request.a_operation, request.m, request.k)),
        b_(operand(request.b, request.b_operation, request.k, request.n)),
        c_(operand(request.c, cublas_as_stored, request.m, request.n)),
        count_(static_cast<std::size_t>(request.count)),
        alpha_(*static_cast<const Sum*>(request.alpha)),
        beta_(*static_cast<const Sum*>(request.beta)),
        uses_tf32_(request.sums == Sums::tf32),
        rounds_partial_sums_(handle.rounds_partial_sums) {
    require((request.sums == Sums::float64) == std::is_same_v<Sum, double>, Code::invalid_value,
            "the compute type does not go with the factors");
  }

  void operator()() const {
    for (std::size_t index = 0; index < count_; ++index) {
      const auto* a = a_.values<Factor>(*context_, index);
      const auto* b = b_.values<Factor>(*context_, index);
      auto* c = c_.values<Result>(*context_, index);
      for (std::size_t column = 0; column < c_.columns; ++column) {
        for (std::size_t row = 0; row < c_.rows; ++row) {
          Result& result = c[c_.at(row, column)];
          result = alpha_ * sum_at(a, b, row, column) + (beta_ == 0 ? 0 : beta_ * result);
        }
      }
    }
  }

 private:
  using Sum = std::conditional_t<std::is_same_v<Factor, double>, double, float>;

  [[nodiscard]] Sum as_read(Factor value) const {
    if constexpr (std::is_same_v<Factor, float>) {
      constexpr std::uint32_t tf32_bits = 0xFFFFE000;
      if (uses_tf32_) {
        return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & tf32_bits);
      }
    }
    return value;
  }

  // Unless it is told not to, cuBLAS may split a sum, and keep the parts in the result's type.
  Sum sum_at(const Factor* a, const Factor* b, std::size_t row, std::size_t column) const {
    Sum sum = 0;
    for (std::size_t inner = 0; inner < a_.columns; ++inner) {
      if (rounds_partial_sums_ && inner == a_.columns / 2) {
        sum = static_cast<Result>(sum);
      }
      sum += as_read(a[a_.at(row, inner)]) * as_read(b[b_.at(inner, column)]);
    }
    return sum;
  }

  const Context* context_;
  Matrices a_;
  Matrices b_;
  Matrices c_;
  std::size_t count_;
  Sum alpha_;
  Sum beta_;
  bool uses_tf32_;
  bool rounds_partial_sums_;
};

}  // namespace

plugpu_type type_numbered(int number, const TypeNumbers& numbers) {
  if (number == numbers.float16 || number == numbers.bfloat16) {
    return number == numbers.float16 ? PLUGPU_TYPE_FLOAT16 : PLUGPU_TYPE_BFLOAT16;
  }
  require(number == numbers.float32 || number == numbers.float64, Code::invalid_value,
          "this version of the library has no type of that number");
  return number == numbers.float32 ? PLUGPU_TYPE_FLOAT32 : PLUGPU_TYPE_FLOAT64;
}

void queue_gemm(const LibraryHandle& handle, const GemmRequest& request) {
  require(handle.library == Library::blas, Code::invalid_value, "the handle is another library's");
  require(handle.pointer_mode == 0, Code::invalid_value, "the scalars are not in device memory");
  require(request.a.type == request.b.type, Code::invalid_value, "the factors' types differ");
  require(request.count >= 0 && request.count <= longest_batch, Code::invalid_value,
          "the batch does not fit a grid");
  plugpu::sdk::detail::visit_real(request.a.type, [&]<class Factor>(Factor) {
    if (request.c.type == request.a.type) {
      submit(current_stream_at(handle.stream),
             {.run = QueuedGemm<Factor, Factor>(handle, request)});
      return;
    }
    require(sizeof(Factor) < sizeof(float) && request.c.type == PLUGPU_TYPE_FLOAT32,
            Code::invalid_value, "the result's type does not go with the factors");
    if constexpr (sizeof(Factor) < sizeof(float)) {
      submit(current_stream_at(handle.stream), {.run = QueuedGemm<Factor, float>(handle, request)});
    }
  });
}

void gemm(void* handle, int a_operation, int b_operation, int m, int n, int k, const float* alpha,
          const float* a, int a_stride, const float* b, int b_stride, const float* beta, float* c,
          int c_stride) {
  const LibraryHandle& found = on_own_device(handle);
  const auto floats = [](const float* values, int stride) {
    return GemmMatrices{values, PLUGPU_TYPE_FLOAT32, stride, 0};
  };
  queue_gemm(found,
             {a_operation, b_operation, m, n, k, alpha, floats(a, a_stride), floats(b, b_stride),
              beta, floats(c, c_stride), 1, found.uses_tf32 ? Sums::tf32 : Sums::float32});
}

}  // namespace standin
