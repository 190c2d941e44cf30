import textwrap

import pytest

from tests.loopback import Cluster

STUDY = """
instances = ["in/*.txt"]
[params]
x = {{ default = 20, low = 0, high = 100, type = "int" }}
[command]
direction = "minimize"
{}
"""


class Project:
    def __init__(self, home):
        self.home = home
        for number in range(4):
            self.write(f"in/{number}.txt", f"{number + 3}\n")

    def write(self, name, text=""):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        if text.startswith("#!"):
            path.chmod(0o755)
        return path

    def study(self, commands):
        return self.write("study.toml", STUDY.format(textwrap.dedent(commands)))

    def shell_study(self, first="", more=""):
        """`first` runs before the solver prints its score."""
        score = "echo Score = $((1000 + (x - 70) * (x - 70) + $(cat) + SEED % 7))"
        self.write("solver.sh", f"{first}\n{score}")
        return self.study(f'run = "sh solver.sh"\n{more}')


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path / "my 焼きなまし")


@pytest.fixture(scope="module")
def _clusters():
    pytest.importorskip("distributed")
    started = []
    yield started
    for cluster in started:
        cluster.close()


@pytest.fixture
def empty_cluster(_clusters, tmp_path_factory):
    if not _clusters or _clusters[-1].workers:
        _clusters.append(Cluster(tmp_path_factory.mktemp("cluster")))
    return _clusters[-1]


@pytest.fixture
def cluster(_clusters, request):
    """Starting one is slow, so tests share it for as long as its scheduler lives."""
    if not (_clusters and _clusters[-1].workers and _clusters[-1].scheduler.poll() is None):
        cluster = request.getfixturevalue("empty_cluster")
        cluster.add_worker("a", nanny=True)
        cluster.add_worker("b")
        cluster.wait_for_workers()
    return _clusters[-1]
