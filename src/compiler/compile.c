#include "compiler/compile.h"

#include "compiler/llvm/generate.h"
#include "exec/request.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Support.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>
#include <string.h>

#define TRIPLE "x86_64-unknown-linux-gnu"
// The specialiser has done the rest, and further passes gain nothing for the time that they take.
#define PASSES "function(mem2reg,early-cse,adce)"

static const struct {
    const char *cpu;
    wj_host host;
} kinds[WJ_SIMD_COUNT] = {
    [WJ_SIMD_AVX2] = {"x86-64-v3", {.lanes = 8, .registers = 16}},
    [WJ_SIMD_AVX512] = {"x86-64-v4", {.lanes = 16, .registers = 32, .has_masks = true}},
};

static void start_llvm(void) {
    // The order of the GPU code keeps few values live, so LLVM is not to find another.
    static const char *const options[] = {"wavejit-compiler",
                                          "-enable-misched=false",
                                          "-pre-RA-sched=source",
                                          "-disable-lsr",
                                          "-combiner-store-merging=false",
                                          "-enable-tail-merge=false",
                                          "-x86-cmov-converter=false"};
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeX86AsmParser();
    LLVMParseCommandLineOptions(WJ_COUNT(options), options, NULL);
}

static LLVMTargetMachineRef machine_for(wj_simd simd) {
    static LLVMTargetMachineRef machines[WJ_SIMD_COUNT];
    static LLVMTargetRef target;
    if (!target) {
        start_llvm();
        target = LLVMGetTargetFromName("x86-64");
    }
    if (!machines[simd])
        machines[simd] =
            LLVMCreateTargetMachine(target, TRIPLE, kinds[simd].cpu, "", LLVMCodeGenLevelDefault,
                                    LLVMRelocPIC, LLVMCodeModelSmall);
    return machines[simd];
}

static char *take_message(char *message) {
    char *copy = strdup(message);
    LLVMDisposeMessage(message);
    return copy;
}

// Gives the file with a null byte after it.
static char *emit(LLVMTargetMachineRef machine, LLVMModuleRef module, LLVMCodeGenFileType type,
                  size_t *size, char **error) {
    LLVMMemoryBufferRef buffer;
    char *message;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &message, &buffer)) {
        *error = take_message(message);
        return NULL;
    }
    *size = LLVMGetBufferSize(buffer);
    char *bytes = memcpy(wj_allocate(*size + 1, 1), LLVMGetBufferStart(buffer), *size);
    LLVMDisposeMemoryBuffer(buffer);
    return bytes;
}

static char *print_unit(const wj_unit *unit) {
    const wj_block *blocks[] = {&unit->enter, &unit->body, &unit->leave};
    static const char *const titles[] = {"enter", "body", "leave"};
    static const char *const scopes[] = {"a wave", "a cohort", "a workgroup"};
    char *text = NULL;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    for (unsigned i = 0; file && i < WJ_COUNT(blocks); i++) {
        if (!blocks[i]->node_count)
            continue;
        (void)fprintf(file, "%s, for %s with %s EXEC:\n", titles[i], scopes[unit->scope],
                      unit->full ? "a full" : "any");
        wj_block_print(blocks[i], file);
    }
    if (file)
        (void)fclose(file);
    return text;
}

static void compile_module(LLVMModuleRef module, wj_simd simd, bool with_text, wj_compiled *out) {
    LLVMTargetMachineRef machine = machine_for(simd);
    char *message;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message)) {
        out->error = take_message(message);
        return;
    }
    LLVMDisposeMessage(message);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMConsumeError(LLVMRunPasses(module, PASSES, machine, options));
    LLVMDisposePassBuilderOptions(options);
    if (with_text) {
        LLVMModuleRef copy = LLVMCloneModule(module);
        out->llvm_ir = take_message(LLVMPrintModuleToString(module));
        out->assembly = emit(machine, copy, LLVMAssemblyFile, &(size_t){0}, &out->error);
        LLVMDisposeModule(copy);
    }
    if (!out->error)
        out->object = emit(machine, module, LLVMObjectFile, &out->object_size, &out->error);
}

bool wj_compile(const void *request, size_t size, bool with_text, wj_compiled *out) {
    wj_unit unit;
    wj_simd simd;
    bool has_vnni;
    *out = (wj_compiled){0};
    if (wj_request_decode(request, size, &unit, &simd, &has_vnni)) {
        wj_host host = kinds[simd].host;
        host.has_vnni = has_vnni;
        LLVMContextRef context = LLVMContextCreate();
        LLVMModuleRef module = LLVMModuleCreateWithNameInContext("wavejit", context);
        LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine_for(simd));
        LLVMSetTarget(module, TRIPLE);
        LLVMSetModuleDataLayout(module, layout);
        LLVMDisposeTargetData(layout);
        wj_generate(module, WJ_UNIT_SYMBOL, &unit, host);
        out->wave_ir = with_text ? print_unit(&unit) : NULL;
        compile_module(module, simd, with_text, out);
        LLVMContextDispose(context);
    } else {
        out->error = strdup("the request is malformed");
    }
    wj_unit_free(&unit);
    return out->object;
}

void wj_compiled_free(wj_compiled *compiled) {
    free(compiled->object);
    free(compiled->llvm_ir);
    free(compiled->assembly);
    free(compiled->wave_ir);
    free(compiled->error);
    *compiled = (wj_compiled){0};
}
