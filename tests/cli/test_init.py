import pytest

from sdpstudy import InputError
from sdpstudy.cli import init


def test_everything_is_copied_and_nothing_overwritten(tmp_path, capsys):
    folder = tmp_path / "new folder"
    assert init.main([str(folder)]) == 0
    assert (folder / "peng_wei.yaml").is_file()
    assert (folder / "slurm" / "launch.sh").is_file()
    assert list(folder.glob("analysis/*.ipynb"))

    (folder / "peng_wei.py").write_text("mine")
    assert init.main([str(folder)]) == 0
    assert (folder / "peng_wei.py").read_text() == "mine"
    assert f"kept   {folder / 'peng_wei.py'}" in capsys.readouterr().out


def test_a_file_in_the_way_is_named(tmp_path):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(InputError, match=r"Cannot write .*taken"):
        init.main([str(tmp_path / "taken")])
