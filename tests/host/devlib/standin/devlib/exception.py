# SPDX-License-Identifier: GPL-2.0-or-later


class TargetStableError(Exception):
    pass


class HostError(Exception):
    pass
