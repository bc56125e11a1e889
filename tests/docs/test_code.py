"""Each page's commands and Python are run in order in the prepared project, or else checked against the real ones."""

import ast
import doctest
import inspect
import re
import shlex
import sys
from contextlib import chdir
from functools import wraps
from itertools import takewhile
from tempfile import mkdtemp

import pytest

import evenhand
from evenhand.cli.main import app, main
from tests.docs.pages import PAGES, ROOT, blocks

# A real model, a server, a download, or a placeholder that has no value here.
NEEDS_MORE = re.compile(
    r"(?<!/)\b(demo|serve|topics|bayes|prefect|ray|fine.tune)|claims-\w+\.yaml"
    r"|://|detector[ =]\"?[\w.-]+/|\b[A-Z]{3,}\b"
)


def commands(text):
    """The arguments of each line that starts evenhand. Where there are prompts, other lines are output."""
    prompt = r"\$ " if re.search(r"(?m)^\$ ", text) else "(?:#   )?"
    for line in re.findall(rf"(?m)^{prompt}(?:\w+=\S+ )*(?:\S+/)?evenhand (.*)", text.replace("\\\n", " ")):
        yield list(takewhile(lambda word: word[0] not in "|&>", shlex.split(line, comments=True)))


def status_of(arguments, *, parse_only):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:
        patch.setattr(sys, "argv", ["evenhand", *arguments])
        patch.setattr("evenhand.cli.main.prepare", lambda _: None)  # it needs a process of its own
        for each in app.registered_commands if parse_only else ():
            patch.setattr(each, "callback", wraps(each.callback)(lambda **_: None))
        with chdir(mkdtemp(dir=".") if arguments[0] == "init" else "."):
            main()
    return ended.value.code


def check_calls(source):
    """Each use of the package names something that it has, with arguments that it takes."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and re.fullmatch(r"evenhand\.\w+", ast.unparse(node.func)):
            signature = inspect.signature(getattr(evenhand, node.func.attr))
            signature.bind(*node.args, **{each.arg: each.value for each in node.keywords})


def run_python(block, text, names):
    session = doctest.DocTestParser().get_doctest(text, names, block.place, None, 0)
    check_calls("".join(each.source for each in session.examples) or text)
    if "parse" in block.marks or NEEDS_MORE.search(re.sub(r"(?m)#.*|\b[A-Z]{3,}\b", "", text)):
        return
    if session.examples:
        assert not doctest.DocTestRunner().run(session).failed, block.place
    else:
        exec(compile(text, block.place, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs(project, page):
    names = {"evenhand": evenhand, "my_detector": lambda texts: [len(text) / 1000 for text in texts]}
    for block in blocks(page):
        text = project.fill(block.text)
        if block.language == "python":
            run_python(block, text, names)
        for arguments in commands(text) if block.language in ("", "sh", "bash", "console") else ():
            parse_only = "parse" in block.marks or bool(NEEDS_MORE.search(" ".join(arguments)))
            assert status_of(arguments, parse_only=parse_only) == 0, f"{block.place}: {arguments}"


def test_the_commands_in_the_examples_comments_parse():
    lines = [
        line for path in ROOT.glob("examples/*.yaml") for line in commands(path.read_text(encoding="utf-8"))
    ]
    assert lines
    assert [line for line in lines if status_of(line[:2], parse_only=True)] == []


def test_a_wrong_example_would_fail(project):
    assert status_of(["verify", "datasets/christie", "--rebiuld"], parse_only=True) == 2
    assert status_of(["verify", "datasets/none"], parse_only=False) == 2
    with pytest.raises(TypeError, match="rebiuld"):
        check_calls("evenhand.verify('x', rebiuld=True)")
