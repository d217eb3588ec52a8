"""Stands between raywalk and the Vulkan loader, to watch calls and to make chosen ones fail."""

import collections

from engine.gpu import api, commands, device

LOST, NO_MEMORY = api.vk.VK_ERROR_DEVICE_LOST, api.vk.VK_ERROR_OUT_OF_DEVICE_MEMORY


class FaultyDriver:
    def __init__(self, monkeypatch):
        self.calls = collections.Counter()
        self.rule = lambda name, *args: 0
        self._real = api.lib
        for module in (api, commands, device):
            monkeypatch.setattr(module, "lib", self)

    def fail_once(self, function, result, after=0):
        at = self.calls[function] + after + 1
        self.rule = lambda name, *_: result if name == function and self.calls[name] == at else 0

    def keep_failing(self, function, result, after=0):
        """For allocations, of which a single failure is made good from another heap."""
        last_good = self.calls[function] + after
        self.rule = lambda name, *_: result if name == function and self.calls[name] > last_good else 0

    def refuse_allocations_over(self, size):
        def rule(name, *args):
            return NO_MEMORY if name == "vkAllocateMemory" and args[1].allocationSize > size else 0

        self.rule = rule

    def __getattr__(self, name):
        real = getattr(self._real, name)

        def function(*args):
            self.calls[name] += 1
            result = self.rule(name, *args)
            if result and name == "vkWaitForFences":
                real(*args[:-1], 2**63)  # the real device is not lost, and must not be left at work
            return result or real(*args)

        return function if callable(real) else real
