// The device maths library in double. Each bound is OpenCL's, plus one for the host's own error.
#include "expressions.h"

int main() {
    WITHIN(double, 5, -10, 10, std::sin(a));
    WITHIN(double, 5, -1e18, 1e18, std::cos(a));
    WITHIN(double, 6, -100, 100, std::tan(a));
    WITHIN(double, 5, -1, 1, std::asin(a));
    WITHIN(double, 7, -5, 5, std::atan2(a, b));
    WITHIN(double, 4, -100, 88, std::exp(a));
    WITHIN(double, 4, -1, 1, std::expm1(a));
    WITHIN(double, 4, 0, 1000, std::log(a));
    WITHIN(double, 17, 0, 12, std::pow(a, b));
    WITHIN(double, 6, -4, 4, std::tanh(a));
    WITHIN(double, 17, -3, 3, std::erf(a));
    WITHIN(double, 5, -1e6, 1e6, std::hypot(a, b));
    WITHIN(double, 0, -1e4, 1e4, std::fmod(a, b / 64));
    CHECK_EXPRESSION(double, any_operands<double>(), 4, std::log2(a), std::log2(a));
    CHECK_EXPRESSION(double, any_operands<double>(), 4, std::exp2(a), std::exp2(a));
    return finish();
}
