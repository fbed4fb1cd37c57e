"""The capsules in which Python passes DLPack tensors. A consumer takes one by renaming it."""

import ctypes
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import c_void_p, py_object, pythonapi
from typing import NamedTuple

_is_named = ctypes.PYFUNCTYPE(ctypes.c_int, py_object, c_void_p)(("PyCapsule_IsValid", pythonapi))
_rename = ctypes.PYFUNCTYPE(ctypes.c_int, py_object, c_void_p)(("PyCapsule_SetName", pythonapi))
_open = ctypes.PYFUNCTYPE(c_void_p, py_object, c_void_p)(("PyCapsule_GetPointer", pythonapi))
_wrap = ctypes.PYFUNCTYPE(py_object, c_void_p, c_void_p, c_void_p)(("PyCapsule_New", pythonapi))
# A capsule only points to its name, and may outlive this module at exit.
_lasting = ctypes.CFUNCTYPE(c_void_p, ctypes.c_char_p)(("strdup", ctypes.CDLL(None)))
_Deleter = ctypes.CFUNCTYPE(None, c_void_p)


class Form(NamedTuple):
    name: int
    used_name: int
    deleter_offset: int


VERSIONED = Form(_lasting(b"dltensor_versioned"), _lasting(b"used_dltensor_versioned"), 16)
LEGACY = Form(_lasting(b"dltensor"), _lasting(b"used_dltensor"), 56)

# A capsule that nobody takes must still have its tensor deleted. A destructor written in Python
# cannot do that: it would run while a consumer's exception is pending, or after the interpreter has
# gone. So each capsule waits here until it is taken or abandoned.
_offered: deque[tuple[Form, object]] = deque()


def delete_abandoned() -> None:
    unshared = object()
    with suppress(IndexError):  # Another thread may be emptying the queue too.
        for _ in range(len(_offered)):
            form, capsule = _offered.popleft()
            if not _is_named(capsule, form.name):
                continue
            if sys.getrefcount(capsule) > sys.getrefcount(unshared):
                _offered.append((form, capsule))
            else:
                managed = _open(capsule, form.name)
                _Deleter.from_address(managed + form.deleter_offset)(managed)


def offer(form: Form, managed: c_void_p) -> object:
    delete_abandoned()
    capsule = _wrap(managed, form.name, None)
    _offered.append((form, capsule))
    return capsule


@contextmanager
def consume(capsule: object) -> Iterator[tuple[Form, c_void_p]]:
    """Gives the tensor inside, which stays the capsule's if the `with` block raises."""
    for form in (VERSIONED, LEGACY):
        if _is_named(capsule, form.name):
            yield form, c_void_p(_open(capsule, form.name))
            _rename(capsule, form.used_name)
            return
    raise BufferError("this is no DLPack capsule, or it has been used")
