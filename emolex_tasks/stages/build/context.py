"""What a stage is given: the plan, its method and inputs, and where the earlier stages left their output."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from emolex_tasks.config.workspace import Workspace
from emolex_tasks.methods.base import Method, create_method
from emolex_tasks.stages.build.inputs import BuildInputs, read_inputs
from emolex_tasks.stages.build.plan import Plan

BASELINES = ("pmi-seeds", "pmi-emoticons", "depechemood", "mlrw-seeds", "mlrw-emoticons", "mlrw")


@dataclass(frozen=True)
class Build:
    workspace: Workspace
    plan: Plan

    @cached_property
    def method(self) -> Method:
        return create_method(self.plan.settings)

    @cached_property
    def inputs(self) -> BuildInputs:
        return read_inputs(self.workspace, self.plan, self.method.needs)

    def folder(self, stage: str) -> Path:
        return self.workspace.work / stage / f"{self.plan.lang}-{self.plan.fingerprints[stage]}"

    def methods(self, **tuned: Any) -> dict[str, Method]:
        """By name: the build's own method, then any baselines, which share its counts."""
        settings = self.plan.settings.model_copy(update=tuned)
        methods = {settings.method: create_method(settings)}
        for name in BASELINES if settings.baselines else ():
            baseline = create_method(
                settings.model_copy(update={"method": name, "prior": None, "by_pos": False})
            )
            if baseline.needs.counts == self.method.needs.counts:
                methods.setdefault(name, baseline)
        return methods
