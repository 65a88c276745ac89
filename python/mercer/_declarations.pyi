# The module itself is generated from the public headers, by declare.py.
from typing import Any

ffi: Any
