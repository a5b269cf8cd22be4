#include "compiler/ptx/translate.h"

#include "compiler/ptx/block.h"
#include "compiler/ptx/lanes.h"
#include "compiler/ptx/ordering.h"
#include "compiler/ptx/reach.h"
#include "compiler/ptx/start.h"
#include "ir/kernel/calls.h"
#include "util/util.h"

#include <stdlib.h>
#include <string.h>

// The driver takes about a minute to compile this many.
enum { MOST_LINES = 400000 };

static const char runtime[] =
#include "compiler/ptx/runtime.inc"
    ;

wj_ptx_request wj_ptx_request_for(const wj_backend_config *config, const wj_launch *launch,
                                  const wj_setup *setup, const wj_kernel_info *info) {
    wj_ptx_request request;
    memset(&request, 0, sizeof request);
    memcpy(&request.setup, setup, sizeof *setup);
    request.setup.private_bytes = setup->private_bytes != 0;
    request.setup.dispatch_bits = 0;
    for (unsigned i = 0; i < WJ_MAX_USER_SCALARS; i++)
        request.setup.user_scalars[i] *= i - setup->scratch_buffer_register < 4;
    request.lds_aperture = config->lds_aperture;
    request.scratch_aperture = config->scratch_aperture;
    request.target = config->target;
    request.lanes = info->code.lanes;
    request.vector_registers = WJ_MIN(info->vgprs, WJ_VREG_SHADOWS);
    request.compute_units = config->compute_units;
    request.shader_clock_hz = config->shader_clock_hz;
    request.wall_clock_hz = config->wall_clock_hz;
    for (unsigned axis = 0; axis < 3; axis++) {
        request.workgroup[axis] = launch->workgroup[axis];
        request.has_partial_workgroups |= launch->grid[axis] % launch->workgroup[axis] != 0;
    }
    return request;
}

// What was spilled is taken for a return address, unless it is called.
static bool jumps_to_data(const wj_kernel_ir *kernel, const wj_kernel_traits *traits,
                          bool has_untraced_call) {
    bool found = false;
    for (uint32_t i = 1; i < kernel->block_count; i++) {
        const wj_kernel_block *block = &kernel->blocks[i];
        unsigned flags = traits->by_block[i][block->first_dword[block->ir.exit.value]].flags;
        if (block->ir.exit.kind == WJ_EXIT_INDIRECT)
            found |= !block->successors.count || flags & WJ_IS_DATA ||
                     (flags & WJ_IS_SPILLED && has_untraced_call &&
                      wj_leaves_return_address(&block->ir));
    }
    return found;
}

typedef struct {
    FILE *file;
    char *text;
    size_t size;
} stream;

static FILE *open_stream(stream *s) {
    return s->file = wj_require_memory(open_memstream(&s->text, &s->size));
}

static char *close_stream(stream *s) {
    return wj_require_memory(fclose(s->file) == 0 ? s->text : NULL);
}

// Left to itself, the assembler takes twice what it needs, for the sake of calls that seldom
// happen.
static unsigned most_registers(const wj_ptx_emitter *e) {
    enum { IN_MULTIPROCESSOR = 65536, MOST = 255, GRANULE = 8, FEWEST = 32, BESIDE_VECTORS = 24 };
    bool is_used[WJ_KERNEL_REGISTERS] = {false};
    unsigned wanted = BESIDE_VECTORS;
    for (wj_def def = 0; def < e->kernel->definition_count; def++)
        is_used[e->kernel->definitions[def].reg] |= e->demand->by_definition[def] != 0;
    for (unsigned reg = WJ_FIRST_VECTOR; reg < WJ_KERNEL_REGISTERS; reg++)
        wanted += is_used[reg] * e->halves;
    unsigned warps = (unsigned)wj_round_up(wj_ptx_waves(e->request), 4); // It has four quarters.
    unsigned room = IN_MULTIPROCESSOR / (WJ_WARP * warps) / GRANULE * GRANULE;
    return WJ_MIN(WJ_MAX((unsigned)wj_round_up(wanted, GRANULE), FEWEST * e->halves),
                  WJ_MIN(room, (unsigned)MOST));
}

static void write_head(const wj_ptx_emitter *e, FILE *out) {
    fprintf(out, ".version 7.0\n.target sm_70\n.address_size 64\n%s", runtime);
    fprintf(out, ".visible .entry kernel(.param .align 8 .b8 launch[%u]) .maxnreg %u {\n",
            WJ_PTX_ARGUMENTS + (unsigned)wj_round_up(e->needs->argument_bytes, 8),
            e->needs->registers);
    fprintf(out, ".reg .b32 %%s<%u>, %%v<%u>, %%lane, %%own, %%shared, %%rounds;\n",
            WJ_FIRST_VECTOR, 2 * WJ_VREG_SHADOWS);
    fprintf(out, ".reg .pred %%m<%u>, %s, %s;\n.reg .b64 %%scratch;\n", WJ_FIRST_VECTOR, wj_ptx_yes,
            wj_ptx_no);
    fputs(".reg .b32 %turn, %last_turn, %patience;\n.reg .pred %is_free;\n", out);
    wj_ptx_declare(e->t, out);
}

// Gives NULL if it grows too long.
static char *write_module(wj_ptx_emitter *e, const wj_ordering *ordering) {
    enum { START, HOT, COLD, PARTS };
    stream parts[PARTS], whole;
    e->t->out = e->hot = open_stream(&parts[HOT]);
    e->cold = open_stream(&parts[COLD]);
    for (uint32_t i = 1; i < e->kernel->block_count && e->t->lines <= MOST_LINES; i++)
        if (e->kernel->blocks[i].predecessors.count)
            wj_ptx_block(e, i, ordering->by_block[i]);
    wj_ptx_forget(e->t);
    e->t->out = open_stream(&parts[START]);
    wj_ptx_start(e);
    e->needs->registers = most_registers(e);
    write_head(e, open_stream(&whole));
    for (unsigned i = 0; i < PARTS; i++) {
        fputs(close_stream(&parts[i]), whole.file);
        free(parts[i].text);
    }
    fputs("}\n", whole.file);
    char *text = close_stream(&whole);
    if (e->t->lines <= MOST_LINES)
        return text;
    free(text);
    return NULL;
}

static char *emit(const wj_ptx_request *request, const wj_ptx_code *code,
                  const wj_kernel_ir *kernel, const wj_kernel_traits *traits, wj_ptx_needs *needs) {
    wj_demand demand = wj_find_demand(kernel, traits);
    wj_ordering ordering = wj_plan_ordering(kernel, traits, request, code);
    wj_ptx_text text;
    wj_ptx_begin(&text);
    wj_ptx_emitter e = {.t = &text,
                        .request = request,
                        .needs = needs,
                        .kernel = kernel,
                        .kernel_traits = traits,
                        .demand = &demand,
                        .halves = request->lanes / WJ_WARP,
                        .takes_turns = ordering.takes_turns};
    char *module = write_module(&e, &ordering);
    for (unsigned i = 0; i < traits->origin_count; i++)
        needs->origins[i] = 4 * traits->origins[i];
    needs->may_wait = traits->may_wait && needs->observes;
    wj_ptx_end(&text);
    wj_ordering_free(&ordering, kernel);
    wj_demand_free(&demand, kernel);
    return module;
}

char *wj_ptx_translate(const wj_ptx_request *request, wj_ptx_code code, wj_ptx_needs *needs,
                       const char **problem) {
    wj_kernel_ir kernel;
    char *module = NULL;
    *needs = (wj_ptx_needs){0};
    bool has_untraced_call;
    *problem = wj_ptx_lift_kernel(request, code, &kernel, &has_untraced_call);
    if (!*problem) {
        wj_start_traits *start = wj_allocate(1, sizeof *start);
        wj_ptx_describe_start(request, start);
        wj_kernel_traits traits = wj_find_traits(&kernel, start);
        if (jumps_to_data(&kernel, &traits, has_untraced_call))
            *problem = "it calls through a pointer";
        else if (!(module = emit(request, &code, &kernel, &traits, needs)))
            *problem = "it is too large";
        wj_kernel_traits_free(&traits, &kernel);
        free(start);
    }
    wj_kernel_ir_free(&kernel);
    return module;
}
