import json
import subprocess
import sys

import pytest

from tests.project import command, made_up_pairs, write_recipe


def test_build_and_verify_report_in_json_and_by_exit_status(tmp_path):
    write_recipe(tmp_path, made_up_pairs(10))
    built = json.loads(command("build", "--json", cwd=tmp_path).stdout)
    assert (built["status"], built["verdict"]) == ("published", "underpowered")
    assert "Nothing changed" in command("build", cwd=tmp_path).stdout
    assert command("verify", "datasets/set/latest", "--expect", built["digest"], cwd=tmp_path).returncode == 0
    (tmp_path / "datasets/set/v1/notes.txt").write_text("extra")
    failed = command("verify", "datasets/set/v1", cwd=tmp_path)
    assert (failed.returncode, "notes.txt is not in the manifest" in failed.stdout) == (1, True)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"pears": 3}, 'did you mean "pairs"'),
        ({"sources": [{"path": "texts.jsonl", "text": "body"}]}, '"body"'),
        ({"sources": [{"path": "texts.jsonl"}, {"path": "empty.txt"}]}, "empty.txt"),
        ({"sources": [{"path": "broken.parquet"}]}, "broken.parquet"),
        (
            {
                "generators": [
                    {
                        "name": "g",
                        "provider": "openai",
                        "model": "m",
                        "base_url": "http://127.0.0.1:9/v1",
                        "api_key_env": "NO_SUCH_KEY",
                    }
                ]
            },
            "NO_SUCH_KEY",
        ),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(tmp_path, keys, cause):
    (tmp_path / "empty.txt").touch()
    (tmp_path / "broken.parquet").write_text("not parquet")
    result = command("build", write_recipe(tmp_path, made_up_pairs(3), **keys))
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr
    assert not list(tmp_path.glob("datasets/set/v*"))


def test_the_starter_recipe_plans_and_is_never_overwritten(tmp_path):
    assert command("init", cwd=tmp_path).returncode == 0
    assert json.loads(command("plan", "--json", cwd=tmp_path).stdout)["requests"] == 200
    assert command("init", cwd=tmp_path).returncode == 2


def test_help_loads_no_heavy_library():
    script = (
        "import sys, evenhand.cli.main; print({'numpy', 'pyarrow', 'pydantic', 'prefect'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
