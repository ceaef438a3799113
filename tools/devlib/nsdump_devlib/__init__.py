# SPDX-License-Identifier: GPL-2.0-or-later
"""A devlib collector that records a target with ``nsdump record``."""

from .collector import IncompleteCaptureError, NsdumpCollector, RecorderError

__all__ = ["IncompleteCaptureError", "NsdumpCollector", "RecorderError"]
