"""Each case that reaches componentize-py takes seconds, so there are few."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

MAIN = Path(__file__).parent.parent / "build" / "main.py"

TOOL = '''from plugpen_sdk import tool

@tool
def sample({parameters}):
    """Do it."""
    {body}
'''


def tool(parameters="", body="pass"):
    return TOOL.format(parameters=parameters, body=body)


class Build(unittest.TestCase):
    def build(self, files):
        self.project = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in {"pyproject.toml": "", **files}.items():
            (self.project / name).write_bytes(text.encode())
        environment = {**os.environ, "PRIVATE": "a variable's value", "PIP_NO_INDEX": "1"}
        command = [sys.executable, "-B", MAIN, "plugin.wasm"]
        return subprocess.run(
            command, cwd=self.project, env=environment, capture_output=True, text=True, check=False
        )

    def assert_fails(self, files, *parts):
        result = self.build(files)
        assert (result.returncode, result.stdout) == (1, "")
        for part in parts:
            assert part in result.stderr, result.stderr
        assert not (self.project / "plugin.wasm").exists()

    def test_a_component_holds_its_code_and_nothing_else_of_the_machine(self):
        files = {
            "plugin.py": "\ufeffimport os, helper\r\n" + tool().replace("\n", "\r\n"),
            "helper.py": "WORD = 'the helper is in'",
            "unused.py": "KEY = 'a module that is not imported'",
            ".env": "KEY=a secret file's value",
        }
        result = self.build(files)
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
        left = {path.name for path in self.project.iterdir()} - files.keys()
        assert left == {"pyproject.toml", ".plugpen-build", "plugin.wasm"}
        component = (self.project / "plugin.wasm").read_bytes()
        assert b"the helper is in" in component
        for private in [
            self.project,
            MAIN.parent,
            sys.prefix,
            "unused.py",
            "file's value",
            "variable's value",
        ]:
            assert str(private).encode() not in component, private

    def test_a_syntax_error_has_its_place(self):
        files = {"plugin.py": "import helper", "helper.py": "x = 1\ndef f(:"}
        self.assert_fails(files, 'File "helper.py", line 2', "SyntaxError")

    def test_a_missing_import_is_found_inside_a_function(self):
        files = {"plugin.py": tool(body="import ssl")}
        self.assert_fails(files, 'File "plugin.py", line 6', "plugpen_sdk.http")

    def test_an_unsupported_hint_names_the_parameter(self):
        files = {"plugin.py": tool("data: bytes")}
        self.assert_fails(files, 'File "plugin.py", line 3: tool `sample`: `data`: `bytes` has no')

    def test_a_project_that_is_not_set_up_says_what_to_write(self):
        self.assert_fails({}, "there is no plugin.py")
        for text, part in [
            ("[project", "pyproject.toml cannot be read"),
            ("[tool.plugpen]\nmodule = '../a'", "takes only `module`"),
            ("[project]\ndependencies = 'idna'", "must be a list"),
            ("project = 1", "must be a list"),
            ("[project]\ndependencies = ['numpy']", "pure-Python wheel"),
        ]:
            with self.subTest(text):
                self.assert_fails({"plugin.py": tool(), "pyproject.toml": text}, part)
