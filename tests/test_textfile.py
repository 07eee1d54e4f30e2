import random
import tomllib

import pytest

from notifier import tomltext
from notifier.errors import InputError
from notifier.textfile import read_text, read_toml
from notifier.tomllines import find_lines

TEXT = "name = “Zoë” – €5\nsecond line\n"


@pytest.fixture
def toml(tmp_path):
    def read(text):
        (tmp_path / "a.toml").write_text(text, encoding="utf-8")
        return read_toml(tmp_path / "a.toml")

    return read


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_is_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "a").write_bytes(TEXT.replace("\n", newline).encode(encoding))
    assert read_text(tmp_path / "a", 1000) == TEXT


def test_a_line_added_in_another_encoding_spoils_no_other(tmp_path):
    (tmp_path / "a").write_bytes("Lazić\n".encode() + "Müller\n".encode("cp1252"))
    assert read_text(tmp_path / "a", 1000) == "Lazić\nMüller\n"


def test_the_size_limit_is_exact(tmp_path):
    (tmp_path / "a").write_text("x" * 10)
    assert read_text(tmp_path / "a", 10) == "x" * 10
    with pytest.raises(InputError, match="limit of 9 bytes"):
        read_text(tmp_path / "a", 9)


@pytest.mark.parametrize(
    "data", [b"PK\x03\x04\x14\x00\x06\x00\x08abcdefgh", b"{\\rtf1\\ansi a}", b"\xff\xfea\x00b"]
)
def test_a_document_that_is_not_plain_text_is_refused(tmp_path, data):
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(InputError, match="plain text"):
        read_text(tmp_path / "a", 1000)


def test_a_path_that_cannot_be_read_is_named(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    for name, cause in (("gone", "no such file"), ("", "folder"), ("loop", "cannot be read")):
        with pytest.raises(InputError, match=cause) as caught:
            read_text(tmp_path / name, 1000)
        assert str(tmp_path / name) in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "a = [“it’s”, “b”]",
        "a = [‘it’s’, ‘b’] # ‘note’",
        "a = [„it’s“, «b»]",
        'a = ["it’s”, "b"]',
        'a = [“it’s", "b”]',
        'a\u00a0=\u00a0[\n\u00a0\u00a0"it’s",\u200b\n\u3000"b"\u00a0]',
        '```toml\na = ["it’s", "b"]\n```\n',
    ],
)
def test_a_word_processors_quotes_and_spaces_are_understood(toml, text):
    assert toml(text) == {"a": ["it’s", "b"]}


def test_curly_quotes_inside_a_text_stay(toml):
    text = 'a = "the “best”, or\u00a0not"\nb = “the “best” one”\nc = """\n“x”\n"""'
    assert toml(text) == {"a": "the “best”, or\u00a0not", "b": "the “best” one", "c": "“x”\n"}


@pytest.mark.parametrize(
    ("broken", "fix"),
    [
        ("b = hunter2", "quotes around it"),
        ("b = 0704.0001", "quotes around it"),
        ('b = "hunter2', "quote is never closed"),
        ("b = 'hunter2", "quote is never closed"),
        ("b = “hunter2", "quotes around it"),
        ('b = ["hunter2" "x"]', "comma"),
        ("b = ['hunter2' 'x']", "comma"),
        ("b = [“hunter2” “x”]", "comma"),
        ('b = """hunter2', "quote is never closed"),
        ('b = ["hunter2"', "never closed"),
        ('b = ["hunter2",', "never closed"),
        ('b = "hunter2", "x"', "need brackets"),
        ('b: "hunter2"', 'key = "value"'),
        ('b = "C:\\hunter2"', "backslash"),
        ('a = "hunter2"', "already set"),
        ("[[b]", "header"),
        ("b =", "missing"),
        ("b = #hunter2", "quotes around it"),
        ("// hunter2", "starts with #"),
        ('b = { c = "hunter2",', "one line"),
    ],
)
@pytest.mark.parametrize("after", ["", '\n\n# note\nz = "last"\n', '\n\n[[z]]\ny = "last"\n'])
def test_a_syntax_error_has_its_line_and_a_fix_but_no_value(toml, broken, fix, after):
    with pytest.raises(InputError, match=r"a\.toml, line 2: ") as caught:
        toml(f"a = 1\n{broken}{after}")
    assert fix in str(caught.value)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "text",
    ["a = " + "[" * 5000, "a = " + "{b=" * 5000, "a." * 5000 + "a = 1", '"a".' * 5000 + "a = 1"],
    ids=["lists", "tables", "key", "quoted key"],
)
def test_deep_nesting_is_refused(toml, text):
    with pytest.raises(InputError, match="line 2: nested more than 16"):
        toml(f"# note\n{text}")


def test_brackets_and_dots_in_text_are_not_nesting(toml):
    assert toml(f'a = "{"[." * 99}" # {"[." * 99}') == {"a": "[." * 99}


def test_too_many_values_or_digits_are_refused(toml, monkeypatch):
    with pytest.raises(InputError, match="too many digits"):
        toml("a = " + "9" * 5000)
    monkeypatch.setattr(tomltext, "MAX_VALUES", 50)
    with pytest.raises(InputError, match="more than 50 values"):
        toml(f"a = {list(range(60))}")
    monkeypatch.setattr(tomltext, "MAX_LINES", 50)
    with pytest.raises(InputError, match="more than 50 lines"):
        toml("# note\n" * 51)


def test_every_value_is_found_on_its_line():
    # Each number is the line that it stands on.
    forms = [
        "[[t]]\nv = @",
        '[[ "t" ]] # [x]\nv = [\n @, # ], "\n\n [@, @], { "a.b" = @, c.d = [\n@] },\n]',
        '[[t]]\ns = """\n[[t]]\n\\""" ""\n"""\n\'k = #\' = @\nwhen = 2026-07-20 09:00:00',
        "[[t]]\n[[t.u]]\nv = @\n[[t.u]]\nv = @\n[t.u.w]\nv = @\ne = []\nf = {}\ng = @",
        "[[t]]\ns = '''a\n'b''''\nv = @",
    ]

    def numbers(data, place=()):
        if isinstance(data, int):
            yield place, data
        elif isinstance(data, dict | list):
            for key, value in data.items() if isinstance(data, dict) else enumerate(data):
                yield from numbers(value, (*place, key))

    lines = "\n".join(random.Random(1).choices(forms, k=60)).split("\n")
    text = "\n".join(line.replace("@", str(n)) for n, line in enumerate(lines, 1))
    expected = dict(numbers(tomllib.loads(text)))
    assert len(expected) > 100
    assert find_lines(text, expected) == expected
