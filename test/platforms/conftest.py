"""Tests of the packages in dist/. ./dev platforms writes those, and names them here."""

import os


def pytest_collection_modifyitems(config, items):
    """Keeps the tests whose `target`, a parameter or their module's, was asked for."""
    wanted = os.environ["MODEL_MLIR_PLATFORMS"].split()

    def target_of(item):
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        return parameters.get("target") or item.module.TARGET

    config.hook.pytest_deselected(items=[x for x in items if target_of(x) not in wanted])
    items[:] = [item for item in items if target_of(item) in wanted]
