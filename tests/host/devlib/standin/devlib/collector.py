# SPDX-License-Identifier: GPL-2.0-or-later

import logging
from typing import Any, NamedTuple


class CollectorBase:
    def __init__(self, target: Any) -> None:
        self.target = target
        self.logger = logging.getLogger(type(self).__name__)

    def __enter__(self: Any) -> Any:
        self.reset()
        self.start()
        return self

    def __exit__(self: Any, *unused: Any) -> None:
        self.stop()


class CollectorOutputEntry(NamedTuple):
    path: str
    path_kind: str


class CollectorOutput(list[CollectorOutputEntry]):
    pass
