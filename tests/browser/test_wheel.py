import os
import subprocess
import sys

import pandas as pd
import pytest

from tests.conftest import ROOT
from tests.helpers import long_table

pytestmark = pytest.mark.slow


def test_the_wheel_does_the_main_job_away_from_the_checkout(
    serve, visit, small, tiny_encoder, tmp_path
):
    def run(*command, cwd=tmp_path):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.check_output(command, cwd=cwd, env=environment, text=True)

    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    install = "install", "--no-deps", "--no-index", "--no-compile", "--target", "site"
    run(sys.executable, "-m", "pip", *install, next(tmp_path.glob("*.whl")))
    where = run(sys.executable, "-c", "import dissensus; print(dissensus.__file__)")
    assert where.startswith(str(tmp_path / "site"))
    assert not {"core", "pages"} & {path.name for path in (tmp_path / "site").iterdir()}

    command = tmp_path / "site" / "bin" / "dissensus"
    long_table(small).to_csv(tmp_path / "labels.csv", index=False)
    run(command, "import", "labels.csv", "--name", "mine")
    run(command, "train", "mine", "--name", "r", "--model", "multi-task", "--encoder", tiny_encoder)
    run(command, "predict", "r", "labels.csv", "--out", "scored.csv")
    assert pd.read_csv(tmp_path / "scored.csv")["prediction"].nunique() == 2
    packaged = [
        path for path in (ROOT / "core").rglob("*") if path.suffix in (".html", ".css", ".js")
    ]
    assert all((tmp_path / "site" / path.relative_to(ROOT / "core")).exists() for path in packaged)

    tab = visit(serve(PYTHONPATH=str(tmp_path / "site")).start())
    tab.open("review?dataset=mine")
    tab.shows("expects people to disagree on most")
