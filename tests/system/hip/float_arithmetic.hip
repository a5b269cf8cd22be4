// IEEE operations on float, bit for bit, with subnormals, infinities and signed zeros.
#include "expressions.h"

int main() {
    EXACT(float, a + b);
    EXACT(float, -a *std::fabs(b) - c);
    EXACT(float, a / b);
    EXACT(float, std::fma(a, b, -c));
    EXACT(float, std::floor(a));
    EXACT(float, std::ceil(a) - std::trunc(b));
    EXACT(float, std::rint(a));
    EXACT(float, std::copysign(a, b));
    EXACT(float, std::ldexp(a, b > -300 && b < 300 ? int(b) : 1));
    // Which of two zeros is the lesser is left open, and adding zero hides it.
    EXACT(float, std::fmin(a, std::fmax(b, c)) + 0);
    EXACT(float, (a < b) + 2 * !(a >= c) + 4 * (b == c) + 8 * (a != b));
    EXACT(float, std::isnan(a) + 2 * std::isinf(b) + 4 * std::isfinite(c));
    CHECK_EXPRESSION(float, any_operands<float>(), 1, std::sqrt(a), std::sqrt(a));
    return finish();
}
