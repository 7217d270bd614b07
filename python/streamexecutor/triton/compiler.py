# SPDX-License-Identifier: Apache-2.0
"""Triton asks each back end for a compiler. Ours leaves all to NVIDIA's."""

from typing import Any, NoReturn

from triton.backends.compiler import BaseBackend


class NoCompiler(BaseBackend):
    @staticmethod
    def supports_target(target: object) -> bool:
        return False

    def _refuse(self, *arguments: Any) -> NoReturn:
        raise NotImplementedError("this back end supports no target")

    hash = parse_options = add_stages = load_dialects = get_module_map = _refuse
