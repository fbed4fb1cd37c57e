#include "cuda.hpp"

#ifdef PLUGPU_BENCH_CUDA
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <curand.h>
#include <dlfcn.h>
#endif

namespace plugpu::bench {

#ifdef PLUGPU_BENCH_CUDA

namespace {

// The driver, the runtime, cuRAND and cuBLAS all use 0 for success.
template <class Code>
void require_success(Code code, const char* call) {
  if (code != Code{}) {
    throw std::runtime_error(std::string(call) + " failed with code " + std::to_string(code));
  }
}

#define PLUGPU_BENCH_CALL(function, ...) require_success(function(__VA_ARGS__), #function)

// Not linked, or the program could not start on a machine without the driver.
template <class Function>
Function driver_entry(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* entry = driver != nullptr ? dlsym(driver, name) : nullptr;
  if (entry == nullptr) {
    throw Unavailable(std::string("the CUDA driver has no ") + name);
  }
  return reinterpret_cast<Function>(entry);
}

// It lasts as long as the process, so it releases nothing.
class LinkedCuda final : public Cuda {
 public:
  LinkedCuda() {
    if (const cudaError_t code = cudaSetDevice(0); code != cudaSuccess) {
      throw Unavailable(std::string("the CUDA runtime says: ") + cudaGetErrorString(code));
    }
    PLUGPU_BENCH_CALL(cudaStreamCreateWithFlags, &stream_, cudaStreamNonBlocking);
    PLUGPU_BENCH_CALL(curandCreateGenerator, &generator_, CURAND_RNG_PSEUDO_PHILOX4_32_10);
    PLUGPU_BENCH_CALL(curandSetStream, generator_, stream_);
    PLUGPU_BENCH_CALL(cublasCreate, &blas_);
    PLUGPU_BENCH_CALL(cublasSetStream, blas_, stream_);

    const auto find_kernel = driver_entry<decltype(&cuModuleGetFunction)>("cuModuleGetFunction");
    CUmodule module = nullptr;
    PLUGPU_BENCH_CALL(load_, &module, empty_kernel_ptx);
    PLUGPU_BENCH_CALL(find_kernel, &kernel_, module, empty_kernel_name);
  }

  void launch_empty_kernel() override {
    PLUGPU_BENCH_CALL(launch_, kernel_, 1, 1, 1, 1, 1, 1, 0, stream_, nullptr, nullptr);
  }
  void launch(void* kernel, void** arguments) override {
    PLUGPU_BENCH_CALL(launch_, static_cast<CUfunction>(kernel), 1, 1, 1, 1, 1, 1, 0, stream_,
                      arguments, nullptr);
  }
  void load(const void* image) override {
    PLUGPU_BENCH_CALL(load_, &modules_.emplace_back(), image);
  }
  void unload_all() override {
    for (; !modules_.empty(); modules_.pop_back()) {
      PLUGPU_BENCH_CALL(unload_, modules_.back());
    }
  }
  void uniform(float* values, std::size_t count) override {
    PLUGPU_BENCH_CALL(curandGenerateUniform, generator_, values, count);
  }
  void normal(float* values, std::size_t count) override {
    PLUGPU_BENCH_CALL(curandGenerateNormal, generator_, values, count, 0.0F, 1.0F);
  }
  // In cuBLAS's default mode, and with b on the left, since it is column-major.
  void gemm(const SquareProducts& products) override {
    const auto [kind, side, count, a, b, c] = products;
    const cudaDataType narrow = kind == PLUGPU_TYPE_FLOAT16 ? CUDA_R_16F : CUDA_R_16BF;
    const cudaDataType type = kind == PLUGPU_TYPE_FLOAT32 ? CUDA_R_32F : narrow;
    const float alpha = 1;
    const float beta = 0;
    const long long apart = static_cast<long long>(side) * side;
    if (count == 1) {
      PLUGPU_BENCH_CALL(cublasGemmEx, blas_, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &alpha, b,
                        type, side, a, type, side, &beta, c, type, side, CUBLAS_COMPUTE_32F,
                        CUBLAS_GEMM_DEFAULT);
    } else {
      PLUGPU_BENCH_CALL(cublasGemmStridedBatchedEx, blas_, CUBLAS_OP_N, CUBLAS_OP_N, side, side,
                        side, &alpha, b, type, side, apart, a, type, side, apart, &beta, c, type,
                        side, apart, count, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    }
  }
  void memset(void* memory, std::size_t size) override {
    PLUGPU_BENCH_CALL(cudaMemsetAsync, memory, 1, size, stream_);
  }
  void copy_async(void* destination, const void* source, std::size_t size) override {
    PLUGPU_BENCH_CALL(cudaMemcpyAsync, destination, source, size, cudaMemcpyDefault, stream_);
  }
  void copy_rows_async(void* destination, std::size_t destination_stride, const void* source,
                       std::size_t source_stride, std::size_t row_size, std::size_t rows) override {
    PLUGPU_BENCH_CALL(cudaMemcpy2DAsync, destination, destination_stride, source, source_stride,
                      row_size, rows, cudaMemcpyDefault, stream_);
  }
  void copy(void* destination, const void* source, std::size_t size) override {
    PLUGPU_BENCH_CALL(cudaMemcpy, destination, source, size, cudaMemcpyDefault);
  }
  float norm(const float* values, std::size_t count) override {
    float result = 0;
    PLUGPU_BENCH_CALL(cublasSnrm2, blas_, static_cast<int>(count), values, 1, &result);
    return result;
  }

  // cudaMemcpy may return while the default stream is still moving its last piece.
  void synchronize() override {
    PLUGPU_BENCH_CALL(cudaStreamSynchronize, stream_);
    PLUGPU_BENCH_CALL(cudaStreamSynchronize, nullptr);
  }

 private:
  decltype(&cuLaunchKernel) launch_ = driver_entry<decltype(&cuLaunchKernel)>("cuLaunchKernel");
  decltype(&cuModuleLoadData) load_ = driver_entry<decltype(&cuModuleLoadData)>("cuModuleLoadData");
  decltype(&cuModuleUnload) unload_ = driver_entry<decltype(&cuModuleUnload)>("cuModuleUnload");
  std::vector<CUmodule> modules_;
  cudaStream_t stream_ = nullptr;
  curandGenerator_t generator_ = nullptr;
  cublasHandle_t blas_ = nullptr;
  CUfunction kernel_ = nullptr;
};

}  // namespace

Cuda& cuda() {
  static LinkedCuda peer;
  return peer;
}

#else

Cuda& cuda() {
  throw Unavailable("the build found no CUDA Toolkit with cuRAND and cuBLAS");
}

#endif

}  // namespace plugpu::bench
