// IEEE operations on double, bit for bit, with subnormals, infinities and signed zeros.
#include "expressions.h"

int main() {
    EXACT(double, a + b);
    EXACT(double, -a *std::fabs(b) - c);
    EXACT(double, a / b);
    EXACT(double, std::fma(a, b, -c));
    EXACT(double, std::floor(a));
    EXACT(double, std::ceil(a) - std::trunc(b));
    EXACT(double, std::rint(a));
    EXACT(double, std::copysign(a, b));
    EXACT(double, std::ldexp(a, b > -300 && b < 300 ? int(b) : 1));
    // Which of two zeros is the lesser is left open, and adding zero hides it.
    EXACT(double, std::fmin(a, std::fmax(b, c)) + 0);
    EXACT(double, (a < b) + 2 * !(a >= c) + 4 * (b == c) + 8 * (a != b));
    EXACT(double, std::isnan(a) + 2 * std::isinf(b) + 4 * std::isfinite(c));
    CHECK_EXPRESSION(double, any_operands<double>(), 1, std::sqrt(a), std::sqrt(a));
    return finish();
}
