#include "gpu/context_layouts.h"

#define BIT(n) (1U << (n))

#define INSTINCT                                                                                   \
    .gap = 64, .sgprs = 112, .state_words = 1, .lds_shift = 9, .state = BIT(31) | 7 << 6,          \
    .has_scratch = BIT(15), .is_first = BIT(17), .is_last = BIT(16), .mode = 9, .control = 9
#define RADEON                                                                                     \
    .sgprs = 128, .state_words = 2, .lds_shift = 10, .state = BIT(31), .wave32 = BIT(24),          \
    .has_scratch = BIT(11), .is_first = BIT(12), .is_last = BIT(29), .mode = 8, .flat_scratch = 9
// STATUS, MODE and TRAPSTS. The last has a bit for a step only on later chips.
#define BEFORE_RDNA4(after_step)                                                                   \
    .status = WJ_SAVED_STATE, .steps = BIT(11), .heeds_watches = BIT(19), .scc = BIT(0),           \
    .halt = BIT(13),                                                                               \
    .flags = {BIT(7), BIT(12), BIT(13), BIT(14), after_step, BIT(8) | BIT(28), BIT(8), BIT(11)}

static const wj_context_layout layouts[] = {
    {WJ_GROUP_CDNA3_ON, INSTINCT, BEFORE_RDNA4(BIT(25)), .packet = 11, .packet_shift = 6,
     .marked = 11},
    {WJ_GROUP_GFX9, INSTINCT, BEFORE_RDNA4(0), .packet = 6, .parked_pc = 7},
    {WJ_GROUP_GFX10, RADEON, BEFORE_RDNA4(0), .control = 8, .packet = 6, .parked_pc = 7},
    {WJ_GROUP_GFX11, RADEON, BEFORE_RDNA4(BIT(20)), .control = 8, .packet = 6, .parked_pc = 7},
    {WJ_GROUP_GFX12, RADEON, .status = 13, .control = 12, .steps = BIT(9), .heeds_watches = BIT(7),
     .scc = BIT(9), .halt = BIT(14),
     .flags = {BIT(0), BIT(1), BIT(2), BIT(3), BIT(11), BIT(4) | BIT(12), BIT(4), BIT(6)},
     .packet = 8, .parked_pc = 10, .marked = 8},
};

const wj_context_layout *wj_context_layout_of(wj_target target) {
    const wj_context_layout *layout = layouts;
    while (!(layout->targets >> target & 1))
        layout++;
    return layout;
}
