"""What a released manual has told users to import is still there."""

from importlib import import_module

import pytest

SHOWN = {
    "minisvm": "SVC NuSVC SVR NuSVR OneClassSVM TwinSVC TwinSVR LinearSVC LinearSVR solve_qp "
    "certify ConvergenceWarning cross_validate grid_search tune read_data load save export kernels",
    "minisvm.estimators.kernel_model": "KernelModel",
    "minisvm.estimators.regressors": "Regressor",
    "minisvm.formats.data": "read_dataset",
    "minisvm.formulations.machine": "Machine",
    "minisvm.kernels": "linear polynomial rbf sigmoid",
    "minisvm.qp.active_set": "active_set",
    "minisvm.qp.certificate": "judge kkt_violation",
    "minisvm.qp.matrices": "Dense",
    "minisvm.qp.problem": "Point Problem",
    "minisvm.qp.smo": "smo",
}


@pytest.mark.parametrize("name", SHOWN)
def test_the_names_that_the_manual_imports_exist(name):
    module = import_module(name)
    assert [each for each in SHOWN[name].split() if not hasattr(module, each)] == []
