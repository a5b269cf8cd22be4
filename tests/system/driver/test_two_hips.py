"""A process may load two releases of HIP, and each caller must reach the one it was bound to."""

import pytest

import harness

RUNTIME = """
int hipInit(unsigned flags) { return flags; }
int hipStreamQuery(void *stream) { return RELEASE; }
int hipStreamGetFlags(void *stream, unsigned *flags) { return 0; }
"""
PLUGIN = """
int hipStreamQuery(void *stream);
int query(void) { return hipStreamQuery(0) + 100; }
"""
MAIN = """
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char **argv) {
    int (*queries[4])(void);
    for (int i = 1; i < argc; i++) {
        int scope = argv[i][0] == 'g' ? RTLD_GLOBAL : RTLD_LOCAL;
        void *plugin = dlopen(argv[i] + 1, RTLD_NOW | scope);
        queries[i] = dlsym(plugin, "query");
        if (argv[i][0] == 'c') {
            printf("%d\\n", queries[i]() - 100);
            dlclose(plugin);
        }
    }
    for (int i = 1; i < argc; i++)
        if (argv[i][0] != 'c')
            printf("%d\\n", queries[i]() - 100);
}
"""


def compile_text(text, output, *flags):
    source = output.with_suffix(".c")
    source.write_text(text)
    harness.execute(["cc", source, "-o", output, *flags]).check()
    return output


@pytest.mark.parametrize("options", [[], ["--check", "race"]], ids=["plain", "checked"])
@pytest.mark.parametrize("scopes", ["ll", "lg", "gl", "cl"])
def test_calls_go_where_they_would_without_wavejit(tmp_path, scopes, options):
    arguments = []
    for release, scope in zip((6, 7), scopes, strict=True):
        shared = "-shared", "-fPIC", f"-DRELEASE={release}"
        runtime = compile_text(RUNTIME, tmp_path / f"libamdhip64.so.{release}", *shared)
        plugin = compile_text(PLUGIN, tmp_path / f"plugin{release}.so", *shared, runtime)
        arguments.append(f"{scope}{plugin}")
    command = compile_text(MAIN, tmp_path / "main"), *arguments
    expected = harness.execute(command).check().stdout
    assert expected == ("6\n6\n" if scopes == "gl" else "6\n7\n")
    assert harness.run(*command, options=options).check().stdout == expected
