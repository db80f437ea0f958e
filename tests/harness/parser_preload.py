"""Prepares parser_preload.c, which saves each Babelfish connection the parser's warm-up."""

import os
import pathlib
import re
import shlex
import shutil
import subprocess

from .relay import BINARY, ENVIRONMENT

COMMENT_OR_LITERAL = re.compile(r"--[^\n]*|'((?:[^']|'')*)'")
MIN_BATCH_LENGTH = 40


def list_batches(sql):
    """Returns `sql` and, recursively, its string literals, which hold the dynamic SQL."""
    batches = [sql]
    for literal in COMMENT_OR_LITERAL.findall(sql):
        if len(literal) >= MIN_BATCH_LENGTH:
            batches += list_batches(literal.replace("''", "'"))
    return batches


def prepare_module(home, output_directory):
    """Returns the module's path, and the environment variables that the postmaster needs."""
    module_path = output_directory / "parser_preload.so"
    compiler = shlex.split(os.environ.get("CC") or shutil.which("gcc-16") or "gcc")
    library_path = next(home.glob("lib*/**/babelfishpg_tsql.so"))
    subprocess.run([*compiler, "-std=gnu23", "-shared", "-fPIC", "-o", module_path,
                    f"-Wl,-rpath,{library_path.parent}", pathlib.Path(__file__).with_suffix(".c")],
                   check=True)
    script = subprocess.check_output([BINARY, "install", "--print"], env=ENVIRONMENT, text=True)
    batches_path = output_directory / "batches.sql"
    # Babelfish's own input stream converts to upper case for the lexer.
    batches_path.write_text("\0".join(list_batches(script.upper())))
    return module_path, {"PARSER_PRELOAD_BATCHES": str(batches_path)}
