// CLBlast, opened at run time. Its calls are declared here, so that building needs none of it.
#pragma once

#include <plugpu/abi/types.h>

#include <cstddef>
#include <string>

#include "calls.hpp"

namespace plugpu::opencl {

class Clblast {
 public:
  static constexpr const char* name = "CLBlast";

  // As in clblast_c.h.
  enum Layout : int { row_major = 101 };
  enum Transpose : int { plain = 111, transposed = 112 };

  template <typename Real>
  struct Routines {
    using Size = std::size_t;

    int (*gemm)(Layout, Transpose a, Transpose b, Size m, Size n, Size k, Real alpha,  //
                cl_mem, Size a_offset, Size a_stride,                                  //
                cl_mem, Size b_offset, Size b_stride, Real beta,                       //
                cl_mem, Size c_offset, Size c_stride, cl_command_queue*, cl_event*);
    int (*gemm_batched)(Layout, Transpose a, Transpose b, Size m, Size n, Size k, Real alpha,  //
                        cl_mem, Size a_offset, Size a_stride, Size a_batch_stride,             //
                        cl_mem, Size b_offset, Size b_stride, Size b_batch_stride, Real beta,  //
                        cl_mem, Size c_offset, Size c_stride, Size c_batch_stride,             //
                        Size batch_count, cl_command_queue*, cl_event*);
  };

  // PLUGPU_UNSUPPORTED if it is not installed.
  static const Clblast& open();

  std::string path;
  plugpu_library_info info;
  Routines<float> floats;
  Routines<double> doubles;
};

}  // namespace plugpu::opencl
