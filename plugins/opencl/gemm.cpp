#include "gemm.hpp"

#include <algorithm>
#include <climits>
#include <string>
#include <utility>

#include "clblast.hpp"
#include "exit_delay.hpp"
#include "memory.hpp"

namespace plugpu::opencl {
namespace {

// One matrix of each product, as it is stored. All is counted in elements.
struct Matrices {
  std::size_t rows;
  std::size_t columns;
  std::size_t stride;
  std::size_t batch_stride;
  BufferRef buffer = {};
  std::size_t offset = 0;

  [[nodiscard]] std::size_t offset_of(std::size_t product) const {
    return offset + product * batch_stride;
  }

  // CLBlast's batched product may use a matrix without gaps in place, and then takes for granted
  // that the batch begins its buffer and has no gaps either.
  [[nodiscard]] bool suit_a_batch() const {
    return stride != columns || (offset == 0 && batch_stride == rows * columns);
  }
};

Matrices stored_matrices(std::size_t rows, std::size_t columns, std::uint32_t transpose_flag,
                         std::size_t stride, std::size_t batch_stride) {
  if (transpose_flag != 0) {
    std::swap(rows, columns);
  }
  return {.rows = rows, .columns = columns, .stride = stride, .batch_stride = batch_stride};
}

template <typename Real>
class Product {
 public:
  Product(Stream& stream, const Clblast::Routines<Real>& routines,
          const plugpu_matrix_product& product)
      : stream_(stream),
        routines_(routines),
        p_(product),
        a_(stored_matrices(p_.m, p_.k, p_.flags & PLUGPU_GEMM_TRANSPOSE_A, p_.a_stride,
                           p_.a_batch_stride)),
        b_(stored_matrices(p_.k, p_.n, p_.flags & PLUGPU_GEMM_TRANSPOSE_B, p_.b_stride,
                           p_.b_batch_stride)),
        c_(stored_matrices(p_.m, p_.n, 0, p_.c_stride, p_.c_batch_stride)) {
    place(c_, p_.c);
    if (p_.k == 0 || p_.alpha == 0) {
      use_zeros();
    } else {
      place(a_, p_.a);
      place(b_, p_.b);
    }
  }

  void queue() {
    cl_command_queue queue = stream_.queue();
    const auto transpose = [this](std::uint32_t flag) {
      return (p_.flags & flag) != 0 ? Clblast::transposed : Clblast::plain;
    };
    const Clblast::Transpose a = transpose(PLUGPU_GEMM_TRANSPOSE_A);
    const Clblast::Transpose b = transpose(PLUGPU_GEMM_TRANSPOSE_B);
    const auto alpha = static_cast<Real>(p_.alpha);
    const auto beta = static_cast<Real>(p_.beta);
    if (p_.batch_count > 1 && a_.suit_a_batch() && b_.suit_a_batch() && c_.suit_a_batch()) {
      check_clblast(routines_.gemm_batched(
          Clblast::row_major, a, b, p_.m, p_.n, p_.k, alpha, a_.buffer.get(), a_.offset, a_.stride,
          a_.batch_stride, b_.buffer.get(), b_.offset, b_.stride, b_.batch_stride, beta,
          c_.buffer.get(), c_.offset, c_.stride, c_.batch_stride, p_.batch_count, &queue, nullptr));
      return;
    }
    for (std::size_t index = 0; index < p_.batch_count; ++index) {
      check_clblast(routines_.gemm(Clblast::row_major, a, b, p_.m, p_.n, p_.k, alpha,
                                   a_.buffer.get(), a_.offset_of(index), a_.stride, b_.buffer.get(),
                                   b_.offset_of(index), b_.stride, beta, c_.buffer.get(),
                                   c_.offset_of(index), c_.stride, &queue, nullptr));
    }
  }

 private:
  void place(Matrices& matrices, const void* address) const {
    const Location found = Memory::of(stream_.device()).locate(address);
    const std::size_t ragged = found.offset % stream_.device().facts().info.alignment;
    matrices.buffer = found.allocation->buffer_from(found.offset - ragged);
    matrices.offset = ragged / sizeof(Real);
    if (matrices.offset_of(p_.batch_count - 1) + matrices.rows * matrices.stride > INT_MAX) {
      throw sdk::Error(PLUGPU_UNSUPPORTED, "CLBlast takes no matrix of 2^31 elements or more");
    }
  }

  // To scale c alone: CLBlast refuses a k of 0, and with an alpha of 0 lets a NaN in a or b
  // through.
  void use_zeros() {
    const Real zero = 0;
    const std::size_t size = std::max(p_.m, p_.n) * sizeof zero;
    const BufferRef zeros = stream_.device().make_buffer(size);
    stream_.enqueue("clEnqueueFillBuffer", cl.EnqueueFillBuffer, zeros.get(), &zero, sizeof zero,
                    std::size_t{0}, size);
    p_.k = 1;
    p_.alpha = 0;
    p_.flags = 0;
    a_ = {.rows = p_.m, .columns = 1, .stride = 1, .batch_stride = 0, .buffer = zeros};
    b_ = {.rows = 1, .columns = p_.n, .stride = p_.n, .batch_stride = 0, .buffer = zeros};
  }

  // Its statuses are OpenCL's, and more.
  static void check_clblast(int status) { check(status, "CLBlast's gemm"); }

  Stream& stream_;
  const Clblast::Routines<Real>& routines_;
  plugpu_matrix_product p_;
  Matrices a_;
  Matrices b_;
  Matrices c_;
};

}  // namespace

void multiply_matrices(Stream& stream, const plugpu_matrix_product& product) {
  const Clblast& clblast = Clblast::open();
  const DriverWork work;
  if (product.factor_type == PLUGPU_TYPE_FLOAT32) {
    Product<float>(stream, clblast.floats, product).queue();
  } else if (product.factor_type == PLUGPU_TYPE_FLOAT64 && stream.device().facts().has_doubles) {
    Product<double>(stream, clblast.doubles, product).queue();
  } else {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "CLBlast has no such product for this device");
  }
}

}  // namespace plugpu::opencl
