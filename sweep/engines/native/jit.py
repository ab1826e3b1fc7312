"""From LLVM text to machine code for this processor."""

import ctypes
import re
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sweep.engines.interface import Declined

_LLVM = threading.Lock()


@dataclass(frozen=True)
class MachineCode:
    """`run` takes the context's address, and frees the GIL. `engine` owns the code."""

    run: Callable[[int], int]
    engine: Any


@lru_cache(maxsize=32)
def machine_code(text: str, entry: str) -> MachineCode:
    try:
        import llvmlite.binding as llvm
    except (ImportError, OSError) as error:
        raise Declined(f"LLVM does not load here ({error})") from None
    with _LLVM:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_default_triple().create_target_machine(
            cpu=llvm.get_host_cpu_name(), features=llvm.get_host_cpu_features().flatten(), jit=True
        )
        module = llvm.parse_assembly(text, llvm.create_context())
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        # Loops in games are short: vectors and unrolling only add to the wait after each edit.
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_interleaving = False
        tuning.loop_unrolling = False
        passes = llvm.create_pass_builder(machine, tuning)
        passes.getModulePassManager().run(module, passes)
        engine = llvm.create_mcjit_compiler(module, machine)
        if sys.platform == "win32":
            llvm.load_library_permanently("ucrtbase.dll")
        for name in re.findall(r"declare \w+ @(\w+)\(", text):
            if not llvm.address_of_symbol(name):  # LLVM would end the process
                raise Declined(f"the C library's {name}() can't be found here")
        engine.finalize_object()
        signature = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
        return MachineCode(signature(engine.get_function_address(entry)), engine)
