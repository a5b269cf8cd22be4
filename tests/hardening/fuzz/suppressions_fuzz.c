// Reads a file of suppressions, and tries them on a finding.
#include "fuzz.h"
#include "report/suppressions.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static json_object *finding;
    if (!finding)
        finding = json_tokener_parse(
            "{'kind': 'lds-race', 'check': 'race', 'sides': [{'kernel': 'aaaaaaaaaaaaaaaaaaaab()',"
            "'frames': [{'function': 'step', 'file': '/src/sum.hip', 'line': 12}]}]}");
    REQUIRE(finding);
    wj_suppressions suppressions = {0};
    if (wj_suppressions_read(&suppressions, as_file((input){data, size})))
        (void)wj_is_suppressed(&suppressions, finding);
    return 0;
}
