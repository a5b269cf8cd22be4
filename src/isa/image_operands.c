// Reads the operands of image instructions, whose sizes follow from their fields and not from their
// rows. An encoding that makes no sense counts as having a stray modifier, so it fails by name.
#include "isa/constants.h"
#include "isa/table.h"

enum { SCALAR_REGISTERS = 128, VECTOR_REGISTERS = 256, FIRST_SEPARATE_BYTE = 8 };

static const struct {
    bool is_emulated;
    uint8_t action, parts;
} kinds[WJ_OPCODE_COUNT] = {
#define TRANSFER(name, action, parts) [WJ_IMAGE_##name] = {true, WJ_IMAGE_##action, parts},
#define ATOMIC(name, atomic) [WJ_IMAGE_ATOMIC_##name] = {true, WJ_IMAGE_UPDATES, 0},
    WJ_IMAGE_TRANSFERS(TRANSFER) WJ_IMAGE_ATOMICS(ATOMIC)};

// The order, and the packing of halves, are those of LLVM's getAddrSizeMIMGOp.
wj_image_address wj_image_address_of(wj_image_form form, wj_image_dim dim) {
    bool has_short_gradients = (form.parts & WJ_WITH_SHORT_GRADIENTS) == WJ_WITH_SHORT_GRADIENTS ||
                               (form.a16 && form.takes_descriptors_dim);
    wj_image_address at = {.gradient_step = has_short_gradients ? 1 : 2, .step = form.a16 ? 1 : 2};
    unsigned axes = wj_axes_of(dim);
    unsigned gradient = form.parts & WJ_WITH_GRADIENTS ? (axes * at.gradient_step + 1) & ~1U : 0;
    unsigned count = form.action == WJ_IMAGE_MEASURES ? 0 : axes + wj_has_layers(dim);
    at.bias = form.parts & WJ_WITH_OFFSETS ? 2 : 0;
    at.gradients[0] = at.bias + (form.parts & WJ_WITH_BIAS ? 2 : 0);
    at.gradients[1] = at.gradients[0] + gradient;
    at.coordinates = at.gradients[1] + gradient;
    at.level = at.coordinates + count * at.step;
    bool has_level = form.parts & (WJ_WITH_LEVEL | WJ_WITH_LEAST_LEVEL);
    at.dwords = (at.level + has_level * at.step + 1) / 2;
    return at;
}

static wj_image_form form_of(const wj_instruction *in) {
    bool has_dim = wj_has_field(in, WJ_FIELD_DIM);
    unsigned shortest = wj_read_field(in, WJ_FIELD_LAYERED) ? WJ_DIM_1D_ARRAY : WJ_DIM_1D;
    wj_image_form form = {.bits = 0};
    form.action = kinds[in->opcode].action;
    form.parts = kinds[in->opcode].parts;
    form.dim = has_dim ? (unsigned)wj_read_field(in, WJ_FIELD_DIM) : shortest;
    form.takes_descriptors_dim = !has_dim;
    form.dmask = wj_read_field(in, WJ_FIELD_DMASK);
    form.a16 = wj_read_field(in, WJ_FIELD_A16);
    form.d16 = wj_read_field(in, WJ_FIELD_D16);
    form.unorm = wj_read_field(in, WJ_FIELD_UNORM);
    return form;
}

static bool set_registers(wj_operand *operand, wj_operand_kind kind, unsigned reg, unsigned dwords,
                          unsigned end) {
    *operand = (wj_operand){
        .reg = reg, .kind = kind, .type = WJ_DATA_B32, .dwords = dwords, .half = {0, 1}};
    return reg + dwords <= end;
}

static bool set_descriptor(wj_instruction *in, wj_operand *operand, wj_field_name field,
                           unsigned dwords) {
    unsigned reg = wj_read_field(in, field);
    return set_registers(operand, WJ_OPERAND_SGPR, reg, dwords, SCALAR_REGISTERS) && reg % 4 == 0;
}

static bool set_data(wj_instruction *in, wj_operand *operand, unsigned dwords) {
    unsigned file = wj_read_field(in, WJ_FIELD_ACC) ? WJ_REG_AGPR0 : 0;
    unsigned reg = file + wj_read_field(in, WJ_FIELD_VDATA) - WJ_SOURCE_VGPR0;
    return set_registers(operand, WJ_OPERAND_VGPR, reg, dwords, file + VECTOR_REGISTERS);
}

// The instruction's last bytes may each name a further register. The last register that is named
// starts a run of all the rest.
static bool read_address(wj_instruction *in) {
    wj_image_form form = in->image.form;
    unsigned vaddr_byte = wj_forms[in->form].fields[WJ_FIELD_VADDR].parts[0].first / 8U;
    unsigned byte = WJ_MAX(vaddr_byte + 1, (unsigned)FIRST_SEPARATE_BYTE);
    unsigned reg = wj_read_field(in, WJ_FIELD_VADDR) - WJ_SOURCE_VGPR0;
    unsigned most =
        wj_image_address_of(form, form.takes_descriptors_dim ? WJ_DIM_3D : form.dim).dwords;
    set_registers(&in->address, WJ_OPERAND_VGPR, reg, 1, VECTOR_REGISTERS);
    for (; in->image.address_count < most && reg < VECTOR_REGISTERS; byte++) {
        in->image.address[in->image.address_count++] = reg;
        reg = byte < 4U * in->word_count ? wj_field(in->words[byte / 4], byte % 4 * 8, 8) : reg + 1;
    }
    return in->image.address_count >= wj_image_address_of(form, form.dim).dwords;
}

static bool read_atomic_data(wj_instruction *in) {
    wj_image_form form = in->image.form;
    bool compares = in->opcode == WJ_IMAGE_ATOMIC_CMPSWAP || in->opcode == WJ_IMAGE_ATOMIC_FCMPSWAP;
    bool is_narrow = in->opcode == WJ_IMAGE_ATOMIC_ADD_FLT ||
                     in->opcode == WJ_IMAGE_ATOMIC_PK_ADD_F16 ||
                     in->opcode == WJ_IMAGE_ATOMIC_PK_ADD_BF16;
    unsigned dwords = __builtin_popcount(form.dmask), result = dwords >> compares;
    bool is_whole = form.dmask == wj_low_bits(result << compares) && result &&
                    result <= (is_narrow ? 1 : 2) && !form.d16;
    return is_whole && set_data(in, &in->data, dwords) &&
           (!in->glc || set_data(in, &in->dst[0], result));
}

static bool read_data(wj_instruction *in) {
    wj_image_form form = in->image.form;
    unsigned count = __builtin_popcount(form.dmask);
    if (form.action == WJ_IMAGE_UPDATES)
        return read_atomic_data(in);
    if (form.action == WJ_IMAGE_GATHERS)
        count = count == 1 ? 4 : 0;
    unsigned dwords = form.d16 ? (count + 1) / 2 : count;
    if (!count || (form.action == WJ_IMAGE_MEASURES && form.d16))
        return false;
    return form.action == WJ_IMAGE_WRITES ? set_data(in, &in->data, dwords)
                                          : set_data(in, &in->dst[0], dwords + in->tfe);
}

// Samples got their own counter and their own form together, in the encoding that has a scope.
bool wj_counts_as_sample(const wj_instruction *in) {
    return in->family == WJ_FAMILY_IMAGE && in->image.form.action >= WJ_IMAGE_SAMPLES &&
           in->has_scope;
}

void wj_decode_image(wj_instruction *in) {
    if (!kinds[in->opcode].is_emulated)
        return;
    wj_image_form form = in->image.form = form_of(in);
    in->tfe = wj_read_field(in, WJ_FIELD_TFE);
    wj_read_cache_policy(in, form.action == WJ_IMAGE_UPDATES);
    bool makes_sense = form.dim < WJ_DIM_MULTISAMPLED && read_address(in) && read_data(in) &&
                       set_descriptor(in, &in->base, WJ_FIELD_SBASE, 8) &&
                       (form.action < WJ_IMAGE_SAMPLES ||
                        set_descriptor(in, &in->scalar_offset, WJ_FIELD_SOFFSET, 4));
    in->has_stray_modifier |= !makes_sense;
    in->source_count = makes_sense ? (uint8_t)(&in->data - in->src + 1) : 0;
    in->destination_count = makes_sense && in->dst[0].kind;
}
