import shutil

import skeljax
from skeljax.formats.options import ReadOptions
from skeljax.runs.folder import RunFolder
from skeljax.runs.origin import describe_sources


def test_a_run_reads_videos_with_its_own_pose_model_while_that_is_there(run_of, tmp_path, monkeypatch):
    run, weights = RunFolder(shutil.copytree(run_of("paper"), tmp_path / "run")), tmp_path / "heavy.task"
    weights.touch()
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        sources = describe_sources(run, [], ReadOptions(pose_model="heavy.task"))
    run.write("run.json", run.read("run.json") | {"sources": sources})
    assert skeljax.load(run.path).inputs.options.pose_model == str(weights.resolve())
    assert skeljax.load(run.path, pose_model="other.task").inputs.options.pose_model == "other.task"
    weights.unlink()
    assert skeljax.load(run.path).inputs.options.pose_model is None
