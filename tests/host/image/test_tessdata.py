"""The OCR models in the image."""

from pathlib import Path

import pytest

from sandboxx.image import roots, tessdata
from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import ConfigError


def models_in(root):
    return {path.name: path.read_text() for path in Path(root, "opt/sandboxx/tessdata").iterdir()}


def test_the_image_follows_the_models(older_home, tmp_path, monkeypatch):
    data = tmp_path / "5/tessdata"
    monkeypatch.setattr(tessdata, "SYSTEM_FOLDERS", (f"{tmp_path}/*/tessdata",))
    without = roots.ensure(True, Deadline())
    assert models_in(without) == {}

    (data / "script").mkdir(parents=True)
    (data / "script/Latin.traineddata").write_text("letters")
    (data / "deu.traineddata").write_text("Wörter")
    (data / "deu.traineddata").chmod(0o600)
    assert roots.current_name() is None
    root = roots.ensure(True, Deadline())
    assert models_in(root) == {"Latin.traineddata": "letters", "deu.traineddata": "Wörter"}
    assert roots.current_name(data) == roots.image_name(root) != roots.image_name(without)
    assert (data / "deu.traineddata").stat().st_mode & 0o777 == 0o600

    (data / "deu.traineddata").write_text("andere Wörter")
    assert roots.current_name() is None


@pytest.mark.parametrize("name", ["absent", "empty", "file"])
def test_a_wrong_folder_is_named(tmp_path, name):
    (tmp_path / "empty").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(ConfigError, match=f"{name} is not a folder that holds"):
        roots.ensure(True, Deadline(), tmp_path / name)
