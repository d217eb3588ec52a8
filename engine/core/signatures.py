"""What functions and classes declare. Annotations may name things that only a type checker imports."""

import inspect
from annotationlib import Format, get_annotations
from collections.abc import Callable
from typing import Any


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def annotated_names(owner: type) -> list[str]:
    return [name for base in owner.__mro__ for name in get_annotations(base, format=Format.FORWARDREF)]
