"""From LLVM text to machine code for this processor, by way of the cache."""

import ctypes
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sweep.cache import cached
from sweep.engines.interface import Declined
from sweep.engines.native import libm
from sweep.engines.native.library.machine import LIBM_PREFIX

_LLVM = threading.Lock()


@dataclass(frozen=True)
class MachineCode:
    """`run` takes the context's address, and frees the GIL. It lasts only as long as this does."""

    run: Callable[[int], int]
    engine: Any


@lru_cache(maxsize=32)
def machine_code(text: str, entry: str) -> MachineCode:
    try:
        import llvmlite.binding as llvm
    except (ImportError, OSError) as error:
        if isinstance(error, ModuleNotFoundError):
            advice = "an Intel Mac gets it with Python 3.13 or older"
            raise Declined(f"llvmlite, the compiler, is not installed ({advice})") from None
        raise Declined(f"LLVM does not load here ({error})") from None
    with _LLVM:
        for name in libm.ARITIES:
            if f"@{LIBM_PREFIX}{name}(" in text:
                llvm.add_symbol(LIBM_PREFIX + name, libm.address(name))
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
        machine = llvm.Target.from_default_triple().create_target_machine(
            cpu=cpu, features=features, opt=2, jit=True
        )
        key = text, machine.triple, cpu, features, llvm.llvm_version_info
        compiled = cached(key, lambda: _object_code(llvm, machine, text))
        context = llvm.create_context()
        engine = llvm.create_mcjit_compiler(_module(llvm, machine, "", context), machine)
        engine.add_object_file(llvm.ObjectFileRef.from_data(compiled))
        engine.finalize_object()
        signature = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
        code = MachineCode(signature(engine.get_function_address(entry)), engine)
        # Not at exit, when a thread may still be running the code.
        weakref.finalize(code, _free, engine, context).atexit = False
        return code


def _module(llvm: Any, machine: Any, text: str, context: Any) -> Any:
    module = llvm.parse_assembly(text, context)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    return module


def _object_code(llvm: Any, machine: Any, text: str) -> bytes:
    """It holds no address of this process, so a later one can load it."""
    with llvm.create_context() as context, _module(llvm, machine, text, context) as module:
        module.verify()
        # Loops in games are short: vectors and unrolling only add to the wait after each edit.
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_interleaving = False
        tuning.loop_unrolling = False
        with (
            llvm.create_pass_builder(machine, tuning) as passes,
            passes.getModulePassManager() as manager,
        ):
            manager.run(module, passes)
        return bytes(machine.emit_object(module))


def _free(engine: Any, context: Any) -> None:
    """Left to itself, the garbage collector may free the context first, and LLVM then crashes."""
    engine.close()
    context.close()
