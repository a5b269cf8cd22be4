"""Which model checks each row of the opcode table."""

import re

from instructions.harness import dialect

from . import (
    buffer_formats,
    buffers,
    control,
    dual,
    flat,
    images,
    lanes,
    lds,
    lds_pairs,
    matrix,
    scalar_alu,
    scalar_floats,
    scalar_memory,
    small_conversions,
    tiles,
    transposes,
    truth_tables,
    vector_alu,
    wave_transfers,
)

# Rows that are checked by the tests of whole kernels.
ELSEWHERE = {
    "s_endpgm": "test_kernels.py",
    "s_endpgm_saved": "test_kernels.py",
    "s_setkill": "test_kernels.py",
    "s_sendmsg": "test_kernels.py",
    "s_memtime": "test_kernels.py",
    "s_memrealtime": "test_kernels.py",
    "s_sendmsg_rtn_b32": "test_kernels.py",
    "s_sendmsg_rtn_b64": "test_kernels.py",
    "s_get_waveid_in_workgroup": "test_start_state.py",
    "s_trap": "test_faults.py",
    "s_sethalt": "test_faults.py",
    "s_sendmsghalt": "test_faults.py",
    "v_illegal": "test_faults.py",
    "s_code_end": "test_faults.py",
    **dict.fromkeys(
        ("s_barrier_signal", "s_barrier_signal_isfirst", "s_barrier_wait", "s_get_barrier_state"),
        "test_split_barriers.py",
    ),
    **dict.fromkeys(("ds_gws_init", "ds_gws_barrier"), "test_wave_sync.py"),
    **{f"ds_gws_sema_{name}": "test_wave_sync.py" for name in ("v", "br", "p", "release_all")},
}

# Rows with no meaning. test_faults.py checks that each fails by name.
UNSUPPORTED = {
    r"image_bvh.*|ds_bvh_.*": "ray tracing is not emulated",
    rf"(?!({images.PATTERN})$)image_.*": "depths, multisampling and packed texels are for graphics",
    r"exp|v_interp_.*|lds_\w+_load|v_screen_partition_4se_b32": "only for graphics",
    r"\w+_ordered_.*|ds_\w+_gs_reg_rtn": "keeps the order or the counters of graphics waves",
}

# A row belongs to the first family that matches. Each gives cases for (target, mnemonic, rng).
FAMILIES = {
    "control": ("|".join(control.MODELS), control.cases),
    "lanes": ("|".join(lanes.MODELS), lanes.cases),
    "scalar_memory": (r"s_(buffer_|scratch_)?(load|store|atomic)_.*", scalar_memory.cases),
    "scalar_floats": (scalar_floats.PATTERN, scalar_floats.cases),
    "scalar_alu": (r"s_.*", scalar_alu.cases),
    "wave_transfers": (wave_transfers.PATTERN, wave_transfers.cases),
    "dual": (r"v_dual_.*", dual.cases),
    "transposes": (transposes.PATTERN, transposes.cases),
    "lds_pairs": (lds_pairs.PATTERN, lds_pairs.cases),
    "lds": (r"ds_.*", lds.cases),
    "flat": (r"flat_.*", flat.cases),
    "global": (r"global_.*", flat.cases),
    "scratch": (r"scratch_.*", flat.cases),
    "buffer_formats": (r"t?buffer_.*_format_.*", buffer_formats.cases),
    "buffers_from_lds": ("buffer_store_lds_dword", buffers.cases_from_lds),
    "buffers": (r"buffer_.*", buffers.cases),
    "images": (images.PATTERN, images.cases),
    "tiles": (tiles.PATTERN, tiles.cases),
    "matrix": (r"v_mfma_.*", matrix.cases),
    "truth_tables": (truth_tables.PATTERN, truth_tables.cases),
    "compare": (r"v_cmp.*", vector_alu.cases),
    "packed": (r"v_(pk_|dot|fma_mix).*", vector_alu.cases),
    "small_conversions": (small_conversions.PATTERN, small_conversions.cases),
    "convert": (r"v_cvt_.*", vector_alu.cases),
    "vector_f16": (r"v_.*_f16", vector_alu.cases),
    "vector_f32": (r"v_.*_f32", vector_alu.cases),
    "vector_f64": (r"v_.*_f64", vector_alu.cases),
    "vector_integer": (r"v_.*", vector_alu.cases),
}


def table_rows(target):
    """Dual issue needs wave32."""
    names = dialect.names(target.name)
    return [name for name in names if target.lanes == 32 or not name.startswith("v_dual_")]


def is_unsupported(mnemonic):
    return any(re.fullmatch(pattern, mnemonic) for pattern in UNSUPPORTED)


def family_of(mnemonic):
    if mnemonic in ELSEWHERE or is_unsupported(mnemonic):
        return None
    return next(
        (name for name, (pattern, _) in FAMILIES.items() if re.fullmatch(pattern, mnemonic)), None
    )


def members(target, family):
    return tuple(mnemonic for mnemonic in table_rows(target) if family_of(mnemonic) == family)


def cases(target, family, mnemonics, rng_for):
    """Pairs of a mnemonic and one of its cases."""
    make = FAMILIES[family][1]
    # The vector forms of a whole family are found in one call of the assembler.
    extra = (mnemonics,) if make is vector_alu.cases else ()
    return [
        (name, case) for name in mnemonics for case in make(target, name, rng_for(name), *extra)
    ]
