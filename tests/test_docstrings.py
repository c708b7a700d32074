import doctest
import inspect
import re

import pytest

import featviz_widget as fv

ENTRY_POINTS = [name for name in fv.__all__ if name[0].islower()] + ["KerasCallback", "CompatibleProjection"]


def members():
    """Everything public that we wrote, less the hooks that a framework calls."""
    for name in fv.__all__:
        yield name, (value := getattr(fv, name))
        for key, member in vars(value).items() if inspect.isclass(value) else ():
            if not key.startswith(("_", "on_", "teardown")) and (callable(member) or hasattr(member, "__set__")):
                yield f"{name}.{key}", member


@pytest.mark.parametrize(("name", "member"), list(members()), ids=[name for name, _ in members()])
def test_the_docstring_gives_every_parameter_and_what_is_returned(name, member):
    text = inspect.getdoc(member)
    assert text
    if not (inspect.isfunction(member) or name in ENTRY_POINTS):
        return
    signature = inspect.signature(member)
    section = text.partition("Parameters\n----------\n")[2]
    listed = {
        word for line in re.findall(r"^[\w*][\w*, ]*", section, re.MULTILINE) for word in re.findall(r"\w+", line)
    }
    assert set(signature.parameters) - {"self"} <= listed
    assert "Returns\n-------" in text or signature.return_annotation is None or inspect.isclass(member)


@pytest.mark.parametrize("name", ENTRY_POINTS)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(getattr(fv, name)), {}, name, None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed
