#include <hip/hip_runtime.h>

#include "cases.h"

#include <vector>

// Not a multiple of any workgroup or page.
constexpr size_t count = 100003;

template <typename T> static T *upload(const std::vector<T> &values) {
    T *device = nullptr;
    HIP(hipMalloc(&device, count * sizeof(T)));
    HIP(hipMemcpy(device, values.data(), count * sizeof(T), hipMemcpyHostToDevice));
    return device;
}

template <typename T> static std::vector<T> download(const T *device) {
    std::vector<T> values(count);
    HIP(hipMemcpy(values.data(), device, count * sizeof(T), hipMemcpyDeviceToHost));
    return values;
}

// Each process has values of its own, so that another's memory would be noticed.
template <typename T> static std::vector<T> pattern(unsigned step) {
    std::vector<T> values(count);
    for (size_t i = 0; i < count; i++)
        values[i] = T(1 + (i * step + getpid()) % 1000003);
    return values;
}

__global__ void vector_add(const float *a, const float *b, float *sum) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        sum[i] = a[i] + b[i];
}

static void correct_result() {
    std::vector<float> a = pattern<float>(3), b = pattern<float>(7919);
    float *device = upload(std::vector<float>(count));
    vector_add<<<count / 256 + 1, 256>>>(upload(a), upload(b), device);
    HIP(hipGetLastError());
    std::vector<float> sum = download(device);
    for (size_t i = 0; i < count; i++)
        EXPECT(sum[i] == a[i] + b[i]);
}

template <typename T> static void round_trip() {
    std::vector<T> values = pattern<T>(31);
    EXPECT(download(upload(values)) == values);
}

static void device_to_device() {
    std::vector<int> source = pattern<int>(5), expected = pattern<int>(11);
    int *from = upload(source), *to = upload(expected);
    HIP(hipMemcpy(to + 1, from + 3, (count - 4) * sizeof(int), hipMemcpyDeviceToDevice));
    std::copy(source.begin() + 3, source.end() - 1, expected.begin() + 1);
    EXPECT(download(to) == expected && download(from) == source);
}

int main(int, char **arguments) {
    return run_case(arguments, {{"HipVectorAddTest.CorrectResult", correct_result},
                                {"HipMemcpyTest.RoundTripFloat", round_trip<float>},
                                {"HipMemcpyTest.RoundTripInt", round_trip<int>},
                                {"HipMemcpyTest.DeviceToDevice", device_to_device}});
}
